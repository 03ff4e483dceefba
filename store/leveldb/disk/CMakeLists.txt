rg_add_library(rg_disk PUBLIC rg_model)

pkg_check_modules(ISAL IMPORTED_TARGET GLOBAL libisal)
if(ISAL_FOUND)
  target_compile_definitions(rg_disk PRIVATE RG_USE_ISAL)
  target_link_libraries(rg_disk PRIVATE PkgConfig::ISAL)
endif()
