rg_add_subdirectories()
rg_add_library(rg_server_cli PUBLIC rg_net rg_rest rg_rpc rg_status rg_thrift1 rg_thrift2 rg_admin_service rg_leveldb
                                    rg_offline rg_cluster rg_settings)
