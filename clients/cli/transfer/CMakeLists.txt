rg_add_subdirectories()
rg_add_library(rg_transfer PUBLIC rg_client rg_followers rg_formats rg_leveldb)
