find_library(HTTP_PARSER http_parser REQUIRED)
rg_add_library(rg_http PUBLIC rg_net PRIVATE ${HTTP_PARSER})
