find_package(OpenSSL 3.0 REQUIRED)
rg_add_library(rg_base_net PUBLIC rg_base PRIVATE OpenSSL::SSL)
