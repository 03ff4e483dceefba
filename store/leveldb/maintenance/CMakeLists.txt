rg_add_library(rg_maintenance PUBLIC rg_feed)
