/* rg-rpc-data.h: the methods of HBase's ClientService. Threads: the one that runs the call. */
#pragma once

#include "server/hbase-rpc/data/rg-rpc-region.h"

G_BEGIN_DECLS

RgRpcHandler rg_rpc_get, rg_rpc_mutate, rg_rpc_multi, rg_rpc_scan;

/* Answers one Get, alone or of a batch. Returns: (transfer none): the result, which has been added to the reply. */
Rpc__Result *rg_rpc_read_row(RgRpcCall *call, const RgRpcRegion *region, const Rpc__Get *message, GError **error);

G_END_DECLS
