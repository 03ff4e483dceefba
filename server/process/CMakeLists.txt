rg_add_library(rg_process PUBLIC rg_base)
