pkg_check_modules(REST_CODECS REQUIRED IMPORTED_TARGET GLOBAL jansson libxml-2.0)
rg_add_protobuf_library(rg_rest_messages rest)
rg_add_library(rg_rest PUBLIC rg_http rg_scanners PRIVATE rg_filter rg_rest_messages PkgConfig::REST_CODECS)
