# What `cmake --install` copies, and how CPack makes a Debian package of the same.

# These work under any prefix, so the wheel and the tarball have them too.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME portable)
install(TARGETS rowgate DESTINATION bin)
file(GLOB idl_files thrift/*.thrift)
install(FILES ${idl_files} DESTINATION share/rowgate/thrift)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/completion.bash DESTINATION share/bash-completion/completions RENAME rowgate)
install(DIRECTORY ${CMAKE_CURRENT_LIST_DIR}/monitoring DESTINATION share/rowgate)
install(FILES README.md DESTINATION share/doc/rowgate)
install(DIRECTORY docs DESTINATION share/doc/rowgate)
# These are linked in, and their licences ask that binaries carry them.
foreach(name leveldb mruby)
  install(FILES /usr/share/doc/lib${name}-dev/copyright DESTINATION share/doc/rowgate RENAME copyright.${name} OPTIONAL)
endforeach()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME system)
install(CODE "set(ROWGATE \"$<TARGET_FILE:rowgate>\")")
install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/install-generated.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The rowgate project <rowgate@localhost>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "HBase's gateways and its store in one small program")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Programs written for HBase's Thrift, REST and Java clients work unchanged,
with no JVM and no ZooKeeper. rowgate keeps its tables in LevelDB, or stands
in front of a real HBase cluster. It includes HBase's shell language, and
commands to import, export, copy and back up tables.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS adduser)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, ca-certificates, krb5-user")
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/*)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES ON)
include(CPack)
