pkg_check_modules(XML REQUIRED IMPORTED_TARGET GLOBAL libxml-2.0)
rg_add_library(rg_cluster_call PUBLIC rg_hbase_wire rg_base_net PRIVATE PkgConfig::XML)
