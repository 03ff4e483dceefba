find_library(CRYPT crypt REQUIRED)
rg_add_library(rg_access PUBLIC rg_model PRIVATE ${CRYPT})
