find_library(HTTP_PARSER http_parser REQUIRED)
rg_add_library(rg_net PUBLIC rg_access rg_model rg_base_net Threads::Threads PRIVATE ${HTTP_PARSER})
