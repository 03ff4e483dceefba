pkg_check_modules(THRIFT_C_GLIB REQUIRED IMPORTED_TARGET GLOBAL thrift_c_glib)
find_program(THRIFT_COMPILER thrift REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(out ${CMAKE_CURRENT_BINARY_DIR}/generated)
foreach(stem hb1_hbase1_types hb2_hbase2_types adm_admin_types)
  string(REGEX REPLACE ".*_(.*)_types" "${CMAKE_CURRENT_SOURCE_DIR}/\\1.thrift" idl ${stem})
  add_custom_command(
    OUTPUT ${out}/${stem}.c ${out}/${stem}.h
    COMMAND ${CMAKE_COMMAND} -DTHRIFT=${THRIFT_COMPILER} -DIDL=${idl} -DSTEM=${stem} -DOUT=${out}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/generate.cmake
    DEPENDS ${idl} generate.cmake)
  list(APPEND generated ${out}/${stem}.c ${out}/${stem}.h)
  list(APPEND idls ${idl})
endforeach()

add_custom_command(
  OUTPUT ${out}/field_ids.h
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/field_ids.py ${THRIFT_COMPILER} ${out}/field_ids.h ${idls}
  DEPENDS ${idls} field_ids.py)

# Generated code runs only for schemas and status, so it is built for a short build, not for speed.
set_source_files_properties(${generated} PROPERTIES COMPILE_OPTIONS "-O1;-w;-fno-lto")

rg_add_library(rg_thrift PUBLIC rg_base PkgConfig::THRIFT_C_GLIB)
target_sources(rg_thrift PRIVATE ${generated} ${out}/field_ids.h)
