rg_add_library(rg_rpc_data PUBLIC rg_rpc_call)
