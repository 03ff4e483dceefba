find_package(OpenSSL 3.0 REQUIRED)
find_library(CRYPT crypt REQUIRED)
rg_add_library(rg_access PUBLIC rg_model rg_base_net PRIVATE ${CRYPT} OpenSSL::Crypto)
