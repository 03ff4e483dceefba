rg_add_library(rg_monitoring PUBLIC rg_model)
rg_add_subdirectories()
