rg_add_library(rg_monitoring PUBLIC rg_base)
rg_add_subdirectories()
