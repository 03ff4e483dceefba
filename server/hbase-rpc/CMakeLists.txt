rg_add_subdirectories()
rg_add_library(rg_rpc PUBLIC rg_rpc_data rg_rpc_admin)
