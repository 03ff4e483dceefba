rg_add_library(rg_region PUBLIC rg_rows)
