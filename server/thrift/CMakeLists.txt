rg_add_library(rg_thrift_server PUBLIC rg_scanners rg_http rg_thrift rg_filter rg_model)
rg_add_subdirectories()
