pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
rg_add_library(rg_status PUBLIC rg_http rg_scanners PRIVATE PkgConfig::JANSSON)

# rg-status-page.c embeds the page's files, in assembly that link-time optimisation would lose.
file(GLOB page_files CONFIGURE_DEPENDS page/*)
set_source_files_properties(rg-status-page.c PROPERTIES
  OBJECT_DEPENDS "${page_files}"
  COMPILE_OPTIONS -fno-lto
  COMPILE_DEFINITIONS RG_PAGE_DIR="${CMAKE_CURRENT_SOURCE_DIR}/page")
