pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

# Makes a library of the code for NAME.proto in the current directory. Its header is "DIRECTORY/NAME.pb-c.h".
function(rg_add_protobuf_library target name)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name}.pb-c)
  add_custom_command(
    OUTPUT ${stem}.c ${stem}.h
    COMMAND ${PROTOC_C} --c_out=${CMAKE_CURRENT_BINARY_DIR} ${name}.proto
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS ${name}.proto)
  add_library(${target} STATIC ${stem}.c)
  target_link_libraries(${target} PUBLIC PkgConfig::PROTOBUF_C)
endfunction()

rg_add_library(rg_base PUBLIC PkgConfig::GLIB PkgConfig::PROTOBUF_C Threads::Threads)
rg_add_subdirectories()
