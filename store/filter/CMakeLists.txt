pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET GLOBAL libpcre2-8>=10.40)

rg_add_protobuf_library(rg_filter_messages filter)
rg_add_library(rg_filter PUBLIC rg_model rg_filter_messages PRIVATE PkgConfig::PCRE2)
# A switch that runs for each cell is quicker as comparisons than as an indirect jump.
target_compile_options(rg_filter PRIVATE -fno-jump-tables)
