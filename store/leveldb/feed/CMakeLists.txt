rg_add_library(rg_feed PUBLIC rg_catalog)
