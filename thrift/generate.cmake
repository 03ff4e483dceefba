# Generates the c_glib structs of one IDL file, and patches the defects of Thrift's generator.
#
#   cmake -DTHRIFT=compiler -DIDL=file.thrift -DSTEM=hb1_hbase1_types -DOUT=directory -P generate.cmake
#
# A patch that no longer matches fails the build, as the defect may have changed shape rather than gone.

function(patch why pattern replacement)
  if(NOT code MATCHES "${pattern}")
    message(FATAL_ERROR "The patch '${why}' does not match the code that ${THRIFT} generates from ${IDL}")
  endif()
  string(REGEX REPLACE "${pattern}" "${replacement}" code "${code}")
  set(code "${code}" PARENT_SCOPE)
endfunction()

# The service is left out. Its processor would be five times the code of the structs, and calls are dispatched by
# the method tables in server/.
get_filename_component(name ${IDL} NAME)
set(work ${OUT}/${STEM}.work)
file(READ ${IDL} idl)
string(REGEX REPLACE "\n(/\\*\\*[^\n]*\n)?service .*" "\n" idl "${idl}")
file(WRITE ${work}/${name} "${idl}")
execute_process(COMMAND ${THRIFT} --gen c_glib -out ${work} ${work}/${name} COMMAND_ERROR_IS_FATAL ANY)
file(READ ${work}/${STEM}.h header)
file(READ ${work}/${STEM}.c code)

patch("include the helpers" "(#include \"${STEM}.h\")" "\\1\n#include \"thrift/rg-patch.h\"")

patch("chain finalizers, or every object leaks"
      "\n}\n\n(static void\n[a-z0-9_]+_class_init)"
      "\n  G_OBJECT_CLASS (g_type_class_peek (THRIFT_TYPE_STRUCT))->finalize (object);\n}\n\n\\1")

patch("register each type once, or concurrent first uses crash"
      "static GType type = 0;[ \n]*if \\(type == 0\\)"
      "static gsize type = 0;\n\n  if (g_once_init_enter (&type))")
patch("publish each type" "type = (g_type_register_static [^;]*);" "g_once_init_leave (&type, \\1);")

patch("free a repeated binary field as the GByteArray that it is" "g_free\\(this_object->" "rg_patch_free(this_object->")

if(idl MATCHES "required ")
  patch("name the required field that is missing"
        "(if \\(!isset_([A-Za-z]+)\\)[^\"]*)\"missing field\""
        "\\1\"Required field '\\2' was not present!\"")
endif()

if(idl MATCHES "map<binary")
  patch("hash binary keys by their bytes, or maps lose entries"
        "g_str_hash, g_str_equal, thrift_string_free"
        "rg_patch_hash_binary, rg_patch_equal_binary, thrift_string_free")
  patch("keep a map's keys off the stack" "([A-Za-z]+ \\*\\*) keys;" "g_autofree \\1 keys = NULL;")
endif()

# The generator lists a map's keys in hash order, and in quadratic time.
set(listing "if \\(this_object->([A-Za-z]+)\\)[^;]*thrift_hash_table_get_keys[^;]*;[^;]*;[ \n]*keys = g_newa \\(")
set(copying " \\*, key_count\\);[^;]*;[^;]*;[^;]*;[ \n]*g_list_free \\(key_list\\);")
if(idl MATCHES "map<binary")
  patch("sort binary keys" "${listing}GByteArray${copying}"
        "keys = rg_patch_sorted_binaries (this_object->\\1, &key_count);")
endif()
if(idl MATCHES "map<string")
  patch("sort string keys" "${listing}gchar${copying}" "keys = rg_patch_sorted_strings (this_object->\\1, &key_count);")
endif()

# The generator drops the defaults of enum fields.
string(REGEX MATCHALL "[A-Za-z]+ = T[A-Za-z]+\\.[A-Z_]+" defaults "${idl}")
foreach(default IN LISTS defaults)
  string(REGEX MATCH "([A-Za-z]+) = [A-Za-z]+\\.([A-Z_]+)" default "${default}")
  set(field ${CMAKE_MATCH_1})
  string(REGEX MATCH "\n  ${CMAKE_MATCH_2} = ([0-9]+)" number "${idl}")
  patch("give ${field} its default" "( object->__isset_${field} = FALSE;)" "\\1 object->${field} = ${CMAKE_MATCH_1};")
endforeach()

# The helpers of enums ignore the namespace, and both HBase services have a TThriftServerType.
string(REGEX MATCH "^[a-z0-9]+" prefix ${STEM})
patch("give enum helpers the namespace" "toString_" "${prefix}_to_string_")
string(REPLACE "toString_" "${prefix}_to_string_" header "${header}")

file(WRITE ${OUT}/${STEM}.h "${header}")
file(WRITE ${OUT}/${STEM}.c "${code}")
file(REMOVE_RECURSE ${work})
