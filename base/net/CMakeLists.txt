find_package(OpenSSL 3.0 REQUIRED)
pkg_check_modules(KERBEROS REQUIRED IMPORTED_TARGET GLOBAL krb5-gssapi krb5)
rg_add_library(rg_base_net PUBLIC rg_base PRIVATE OpenSSL::SSL PkgConfig::KERBEROS)
