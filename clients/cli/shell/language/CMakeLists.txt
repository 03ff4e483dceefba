rg_add_library(rg_script PUBLIC rg_model rg_filter m)
