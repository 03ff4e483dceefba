rg_add_library(rg_net PUBLIC rg_access rg_model rg_base_net rg_monitoring)
