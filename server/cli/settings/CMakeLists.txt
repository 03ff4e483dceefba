rg_add_library(rg_settings PUBLIC rg_base)
