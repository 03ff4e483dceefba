/* rg-routes.h: the handler of each route. The table in rg-rest.c maps paths and methods to them.
 * Threads: only the thread that handles the exchange. */
#pragma once

#include "server/rest/rg-exchange.h"

/* rg-route-cluster.c */
void rg_route_version(RgExchange *self);
void rg_route_cluster_version(RgExchange *self);
void rg_route_cluster_status(RgExchange *self);

/* rg-route-namespaces.c */
void rg_route_list_tables(RgExchange *self);
void rg_route_list_namespaces(RgExchange *self);
void rg_route_list_namespace_tables(RgExchange *self);
void rg_route_get_namespace(RgExchange *self);
void rg_route_create_namespace(RgExchange *self);
void rg_route_replace_namespace(RgExchange *self);
void rg_route_delete_namespace(RgExchange *self);

/* rg-route-tables.c */
void rg_route_table_exists(RgExchange *self);
void rg_route_get_schema(RgExchange *self);
void rg_route_put_schema(RgExchange *self);
void rg_route_delete_table(RgExchange *self);
void rg_route_list_regions(RgExchange *self);

/* rg-route-gets.c */
void rg_route_get_row(RgExchange *self);
void rg_route_multiget(RgExchange *self);

/* rg-route-writes.c */
void rg_route_put_rows(RgExchange *self);
void rg_route_delete_row(RgExchange *self);

/* rg-route-scans.c */
void rg_route_scan_prefix(RgExchange *self);
void rg_route_scan_range(RgExchange *self);
void rg_route_open_scanner(RgExchange *self);
void rg_route_read_scanner(RgExchange *self);
void rg_route_close_scanner(RgExchange *self);

/* rg-json-filter.c. Returns: (transfer full): the filter that a scanner describes in JSON, or NULL. */
RgFilter *rg_json_filter_parse(RgExchange *exchange, RgSlice text);
