rg_add_library(rg_rpc_admin PUBLIC rg_rpc_data)
