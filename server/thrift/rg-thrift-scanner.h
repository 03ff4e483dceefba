/* rg-thrift-scanner.h: the server-side scanners of Thrift 1 and 2, with read-ahead.
 *
 * When a client fetches large pages, the worker reads and encodes the next page while the client decodes the last.
 * Threads: the worker that runs the call. A scanner's lease gives it to one worker at a time. */
#pragma once

#include "server/thrift/rg-row-list.h"

G_BEGIN_DECLS

/* Opens a scanner on the call's table, and writes its id as the result. @put makes one element of each row. */
gboolean rg_thrift_scanner_open(RgThriftCall *call, const RgScan *scan, RgPutRow put, GError **error);

/* Writes the next @n_rows rows as the result: fewer only at the end of the scan. */
gboolean rg_thrift_scanner_fetch(RgThriftCall *call, gint32 id, gint32 n_rows, GError **error);

/* Returns: whether the id was known. */
gboolean rg_thrift_scanner_close(RgThriftCall *call, gint32 id);

/* Fetches a page of a Thrift 2 scanner into @sink. Fails if the scanner holds rows that were read ahead, because
 * those are already encoded as TResults. */
gboolean rg_thrift_scanner_fetch_into(RgThriftCall *call, gint32 id, RgFetch *page, RgSink *sink, GError **error);

/* Writes the first @n_rows rows of a scan of the call's table as the result, without a lease. */
gboolean rg_thrift_scan_once(RgThriftCall *call, const RgScan *scan, gint32 n_rows, RgPutRow put, GError **error);

/* Fails with HBase's exact words for an unknown id. */
gboolean rg_thrift_scanner_fail_unknown(const RgThriftCall *call, GError **error);

G_END_DECLS
