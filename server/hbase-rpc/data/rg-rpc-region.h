/* rg-rpc-region.h: validates the region that a data call names.
 *
 * The store finds rows by key alone, so a split just after this check is harmless. The check is for the client,
 * which divides scans at the region boundaries that it has cached, and must learn when those are stale.
 * Threads: the one that runs the call. */
#pragma once

#include "server/hbase-rpc/call/rg-rpc-call.h"

G_BEGIN_DECLS

/* It borrows from the call. */
typedef struct {
  RgSlice table;
  RgRegionRange range;
  gboolean is_view; /* of the catalog: hbase:meta or hbase:namespace */
} RgRpcRegion;

/* Fails with RG_RPC_ERROR_NOT_SERVING unless @name, full or encoded, is a current region of an enabled table. */
gboolean rg_rpc_region_find(RgRpcRegion *self, RgRpcCall *call, const Rpc__RegionSpecifier *name, GError **error);

/* Fails with @code unless the region holds @row. */
gboolean rg_rpc_region_check_row(const RgRpcRegion *self, RgSlice row, RgRpcErrorCode code, GError **error);

/* Narrows the bounds of @scan to the region. */
void rg_rpc_region_clip(const RgRpcRegion *self, RgScan *scan);

G_END_DECLS
