pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)
rg_add_subdirectories()
rg_add_library(rg_shell PUBLIC rg_shell_commands rg_client rg_leveldb PRIVATE PkgConfig::EDIT)
