find_path(MRUBY_INCLUDE_DIR mruby.h REQUIRED)
find_library(MRUBY_LIBRARY libmruby.a REQUIRED)
find_program(MRBC mrbc REQUIRED)
find_program(MRUBY_CONFIG mruby-config REQUIRED)
pkg_check_modules(SCRIPT REQUIRED IMPORTED_TARGET libpcre2-8 libcrypto)

# In the order of loading. Without debug information, the prelude stays out of backtraces.
set(prelude shell kernel numbers strings regexp format collections time io libraries java layout)
list(TRANSFORM prelude REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/prelude/\\0.rb")
add_custom_command(OUTPUT rg-prelude.c COMMAND ${MRBC} -Brg_prelude -o rg-prelude.c ${prelude} DEPENDS ${prelude})

rg_add_library(rg_script PUBLIC rg_model rg_filter PRIVATE ${MRUBY_LIBRARY} PkgConfig::SCRIPT m)
target_sources(rg_script PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/rg-prelude.c)
target_include_directories(rg_script SYSTEM PRIVATE ${MRUBY_INCLUDE_DIR})

# The layout of mruby's structs depends on the options that it was built with.
execute_process(COMMAND ${MRUBY_CONFIG} --cflags OUTPUT_VARIABLE mruby_flags COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "-DMRB_[A-Z0-9_=]+" mruby_options "${mruby_flags}")
target_compile_definitions(rg_script PRIVATE MRB_NO_PRESYM ${mruby_options})

# See rg-mruby-patches.c.
target_link_options(rg_script INTERFACE LINKER:--undefined=__wrap_mrb_float_read)
foreach(name mrb_word_boxing_float_value mrb_word_boxing_value_float mrb_float_read mrb_read_float mrb_str_aref)
  target_link_options(rg_script INTERFACE LINKER:--wrap=${name})
endforeach()
