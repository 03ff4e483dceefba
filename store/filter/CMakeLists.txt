rg_add_subdirectories()
rg_add_protobuf_library(rg_filter_messages filter)
rg_add_library(rg_filter PUBLIC rg_model rg_filter_messages rg_regex)
# A switch that runs for each cell is quicker as comparisons than as an indirect jump.
target_compile_options(rg_filter PRIVATE -fno-jump-tables)
