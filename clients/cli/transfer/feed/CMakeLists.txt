pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
rg_add_library(rg_followers PUBLIC rg_client rg_leveldb PRIVATE rg_disk PkgConfig::ZSTD)
