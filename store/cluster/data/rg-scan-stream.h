/* rg-scan-stream.h: what a scan receives, region after region: whole rows, and pieces where the server has cut one.
 *
 * A server's scanner covers one region, and a reply that is lost cannot be asked for again. So after any retryable
 * error the stream opens a new scanner behind the last whole row. Threads: one at a time. */
#pragma once

#include "store/cluster/call/rg-cluster.h"

G_BEGIN_DECLS

typedef struct RgScanStream RgScanStream;

/* Borrows @table and @scan. Returns: (transfer full) */
RgScanStream *rg_scan_stream_new(RgCluster *cluster, const char *table, const RgScan *scan);
void rg_scan_stream_free(RgScanStream *self);

typedef enum {
  RG_STREAM_PIECE,       /* with cells. Its flag says only that more of its row may follow. */
  RG_STREAM_ROW_RESTART, /* the row of the last piece comes again from its start, if it is still there */
  RG_STREAM_REGION_END,
  RG_STREAM_END,
  RG_STREAM_NOT_YET,
  RG_STREAM_FAILED, /* the stream keeps its place */
} RgScanStreamEvent;

/* @piece is valid until the next call. */
RgScanStreamEvent rg_scan_stream_next(RgScanStream *self, const RgFetch *fetch, RgRow *piece, GError **error);

/* Tell the stream when its caller leaves and returns: the time between counts towards no deadline. */
void rg_scan_stream_suspend(RgScanStream *self);
void rg_scan_stream_resume(RgScanStream *self);

/* The row that the stream has come to. */
RgSlice rg_scan_stream_position(const RgScanStream *self);

gsize rg_scan_stream_held_bytes(const RgScanStream *self);

G_END_DECLS
