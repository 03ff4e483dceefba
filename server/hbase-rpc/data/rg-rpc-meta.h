/* rg-rpc-meta.h: hbase:meta with the columns that HBase's client needs to locate regions. Its rows are in the order
 * of rg_region_name_compare(), not of their bytes. Threads: as any scanner. */
#pragma once

#include "server/hbase-rpc/call/rg-rpc-call.h"
#include "store/hbase-wire/rg-meta-view.h"

G_BEGIN_DECLS

/* Like rg_store_scan(). It obeys the scan's bounds, columns, time range and filter. Returns: (transfer full) */
RgScanner *rg_meta_scan(RgRpcCall *call, const RgScan *scan, GError **error);

/* Like rg_store_get(). */
gboolean rg_meta_get(RgRpcCall *call, const RgGet *get, RgSink *sink, GError **error);

/* Returns: (transfer full) */
RgSchema *rg_meta_describe(void);

/* Returns: (transfer none): its one region, in @arena. */
Rpc__Region *rg_meta_region(RgArena *arena);

G_END_DECLS
