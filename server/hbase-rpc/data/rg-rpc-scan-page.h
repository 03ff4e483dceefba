/* rg-rpc-scan-page.h: fills one reply to a Scan call from a scanner.
 * Threads: the one that runs the call, and has taken the scanner. */
#pragma once

#include "server/hbase-rpc/call/rg-rpc-call.h"
#include "store/rg-row-buffer.h"

G_BEGIN_DECLS

typedef struct {
  RgLease lease;
  guint64 sequence; /* that the next call must have */
  gsize page_bytes;
  guint extra_cell_bytes; /* as in RgFetch */
  gboolean may_cut_rows;
  gboolean joins_pieces; /* the store cuts rows, though the client has set no batch size */
  gboolean needs_cursor;
  RgRowBuffer rest; /* the cells of a row that did not fit in the last page */
} RgRpcScanner;

/* Answers the ScanRequest of @call, but for the scanner's id and lease. A failure may lose rows of @scanner. */
gboolean rg_rpc_scan_fill_page(RgRpcCall *call, RgRpcScanner *scanner, GError **error);

G_END_DECLS
