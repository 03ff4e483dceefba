rg_add_library(rg_client PUBLIC rg_model rg_filter rg_thrift rg_base_net rg_cluster Threads::Threads)
