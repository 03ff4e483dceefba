rg_add_library(rg_model PUBLIC rg_base)
rg_add_subdirectories()
