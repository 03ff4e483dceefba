pkg_check_modules(FILE_FORMATS REQUIRED IMPORTED_TARGET GLOBAL jansson)
find_library(CSV_LIBRARY csv REQUIRED)

rg_add_protobuf_library(rg_export_messages export)
rg_add_library(rg_formats PUBLIC rg_model PRIVATE rg_export_messages PkgConfig::FILE_FORMATS ${CSV_LIBRARY})
