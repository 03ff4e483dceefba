# All of the program's headers in one translation unit, so that no name stands for two things. Compiling is the test.
# The few headers that declare C++ classes get a second unit.
set(layers base thrift store server clients)
list(TRANSFORM layers REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/rg-*.h")
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${layers})
foreach(header IN LISTS headers)
  file(STRINGS ${PROJECT_SOURCE_DIR}/${header} is_cxx REGEX "^namespace |^class |^#include <[a-z_]+>")
  if(is_cxx)
    string(APPEND cxx_includes "#include \"${header}\"\n")
  else()
    string(APPEND c_includes "#include \"${header}\"\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT all-headers.c CONTENT "${c_includes}\nint main(void) { return 0; }\n")
file(CONFIGURE OUTPUT all-headers.cc CONTENT "${cxx_includes}")

rg_add_test_program(all_headers ${CMAKE_CURRENT_BINARY_DIR}/all-headers.c ${CMAKE_CURRENT_BINARY_DIR}/all-headers.cc)
# Also the include paths that each library keeps private.
foreach(library IN LISTS RG_LIBRARIES)
  target_include_directories(all_headers SYSTEM PRIVATE $<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>)
endforeach()
