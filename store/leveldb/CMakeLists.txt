rg_add_library(rg_leveldb PUBLIC rg_model PRIVATE rg_catalog)
rg_add_subdirectories()
