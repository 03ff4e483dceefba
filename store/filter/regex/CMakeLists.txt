pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET GLOBAL libpcre2-8>=10.40)
rg_add_library(rg_regex PUBLIC rg_base PRIVATE PkgConfig::PCRE2)
