rg_add_subdirectories()
