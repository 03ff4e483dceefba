rg_add_library(rg_wal PUBLIC rg_disk)
