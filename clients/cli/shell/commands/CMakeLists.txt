pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
rg_add_library(rg_shell_commands PUBLIC rg_script rg_shell_java PRIVATE rg_client PkgConfig::JANSSON)
