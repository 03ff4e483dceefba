/* rg-scan-stream.h: the results of a scan as they come from the servers, region after region: whole rows, and pieces
 * (partial results) where a server has cut a row.
 *
 * A server's scanner covers one region, and cannot repeat a lost reply. So after a retryable error the stream opens a
 * new scanner after the last whole row, unless the server was only too busy to take the request.
 * Threads: one at a time. */
#pragma once

#include "store/cluster/call/rg-cluster.h"

G_BEGIN_DECLS

typedef struct RgScanStream RgScanStream;

/* Borrows @table and @scan. Returns: (transfer full) */
RgScanStream *rg_scan_stream_new(RgCluster *cluster, const char *table, const RgScan *scan);
void rg_scan_stream_free(RgScanStream *self);

typedef enum {
  RG_STREAM_PIECE,       /* it has cells; `partial` means that more of its row may follow */
  RG_STREAM_ROW_RESTART, /* the row of the last piece comes again from its start, if it is still there */
  RG_STREAM_REGION_END,
  RG_STREAM_END,
  RG_STREAM_NOT_YET,
  RG_STREAM_FAILED, /* the stream keeps its place */
} RgScanStreamEvent;

/* @fetch says how many rows to ask for, how long to wait, and whether another region may be opened. @piece is valid
 * until the next call. */
RgScanStreamEvent rg_scan_stream_next(RgScanStream *self, const RgFetch *fetch, RgRow *piece, GError **error);

/* Call these at the end and the start of a fetch. The time between fetches counts towards no deadline. */
void rg_scan_stream_suspend(RgScanStream *self);
void rg_scan_stream_resume(RgScanStream *self);

/* The row that the stream has come to. */
RgSlice rg_scan_stream_position(const RgScanStream *self);

gsize rg_scan_stream_held_bytes(const RgScanStream *self);

G_END_DECLS
