# LevelDB comes from the first prefix that has it (see CMAKE_PREFIX_PATH), as a static library if there is one.
find_path(LEVELDB_INCLUDE_DIR leveldb/db.h REQUIRED)
find_library(LEVELDB_LIBRARY NAMES libleveldb.a leveldb NAMES_PER_DIR REQUIRED)

# rg-engine.h lists what the engine relies on in this one version. rg_engine_check_version() checks again at run time.
file(STRINGS ${LEVELDB_INCLUDE_DIR}/leveldb/db.h version_lines REGEX "k(Major|Minor)Version = ")
string(REGEX MATCHALL "[0-9]+" version_numbers "${version_lines}")
list(JOIN version_numbers . version)
if(NOT version STREQUAL "1.23")
  message(FATAL_ERROR "rowgate needs LevelDB 1.23, but ${LEVELDB_INCLUDE_DIR} has LevelDB ${version}. "
                      "Configure a new build directory with -DCMAKE_PREFIX_PATH set to where 1.23 is installed.")
endif()

rg_add_library(rg_engine PUBLIC rg_wal PRIVATE ${LEVELDB_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(rg_engine SYSTEM PRIVATE ${LEVELDB_INCLUDE_DIR})

# Upstream builds LevelDB without RTTI, so our subclasses of its classes must not refer to their type information.
# UBSan is the exception: its vptr check needs RTTI throughout, and so a LevelDB that has it, as Debian's does.
if(NOT ROWGATE_SANITIZE MATCHES undefined)
  target_compile_options(rg_engine PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()

set(checksums "its own checksums")
if(LEVELDB_LIBRARY MATCHES "\\.a$")
  find_library(SNAPPY snappy REQUIRED)
  target_link_libraries(rg_engine PRIVATE ${SNAPPY})

  # See rg-table-cache.h. A shared library's calls need no help from the linker: the program's symbol overrides its own.
  set(new_cache _ZN7leveldb11NewLRUCacheEm)
  target_compile_definitions(rg_engine PRIVATE RG_STATIC_LEVELDB)
  target_link_options(rg_engine INTERFACE LINKER:--wrap=${new_cache} LINKER:--undefined=__wrap_${new_cache})

  # Only in a static library can the linker redirect LevelDB's checksum calls to rg-crc32c.cc.
  if(ISAL_FOUND)
    set(checksums "ISA-L's checksums")
    set(extend _ZN7leveldb6crc32c6ExtendEjPKcm)
    target_link_options(rg_engine INTERFACE LINKER:--wrap=${extend} LINKER:--undefined=__wrap_${extend})
  endif()
endif()
message(STATUS "LevelDB ${version}: ${LEVELDB_LIBRARY}, with ${checksums}")
