rg_add_library(rg_catalog PUBLIC rg_region)
