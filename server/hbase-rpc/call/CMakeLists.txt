rg_add_library(rg_rpc_call PUBLIC rg_hbase_wire rg_net rg_scanners)
