/* rg-rpc-data.h: the methods that read and write rows, and the views of the catalog that they serve.
 * Threads: the one that runs the call. */
#pragma once

#include "server/hbase-rpc/data/rg-rpc-region.h"
#include "store/hbase-wire/rg-meta-view.h"

G_BEGIN_DECLS

RgRpcHandler rg_rpc_get, rg_rpc_mutate, rg_rpc_multi, rg_rpc_scan, rg_rpc_replicate;

/* Answers one Get, alone or of a batch. Returns: (transfer none): the result, which has been added to the reply. */
Rpc__Result *rg_rpc_read_row(RgRpcCall *call, const RgRpcRegion *region, const Rpc__Get *message, gboolean in_block,
                             GError **error);

/* ---- hbase:namespace and hbase:meta. The latter's rows are in the order of rg_region_name_compare(). ---- */

/* Like rg_store_scan(). It obeys the scan's bounds, columns, time range and filter. Returns: (transfer full) */
RgScanner *rg_view_scan(RgRpcCall *call, RgSlice table, const RgScan *scan, GError **error);

/* Like rg_store_get(). */
gboolean rg_view_get(RgRpcCall *call, RgSlice table, const RgGet *get, RgSink *sink, GError **error);

/* Returns: (transfer full) */
RgSchema *rg_meta_describe(void);
RgSchema *rg_namespace_view_describe(void);

/* Returns: (transfer full): @region as a cell of hbase:meta holds it. @arena is for scratch. */
GBytes *rg_meta_pack_region(RgArena *arena, const char *table, const RgRegionInfo *region);

/* Returns: (transfer none): hbase:meta's one region, in @arena. */
Rpc__RegionInfo *rg_meta_region(RgArena *arena);

G_END_DECLS
