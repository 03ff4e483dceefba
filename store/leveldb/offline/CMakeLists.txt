rg_add_library(rg_offline PUBLIC rg_model PRIVATE rg_catalog)
