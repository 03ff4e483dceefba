rg_add_library(rg_shell_java PUBLIC rg_script)
