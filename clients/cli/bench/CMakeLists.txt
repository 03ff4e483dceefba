rg_add_library(rg_bench PUBLIC rg_client m)
