/* rg-scan-reply.h: fills one reply from a scanner.
 * Threads: the one that has the call and the scanner. */
#pragma once

#include "server/scanners/rg-leases.h"

G_BEGIN_DECLS

/* Like rg_scanner_fetch(), but stops only at a limit of @page or at the end of the scan. It fetches in short time
 * slices, and fails with RG_ERROR_IO between two of them if the call has been abandoned. */
gboolean rg_scan_reply_fill(RgScanner *scanner, RgCall *call, RgFetch *page, RgSink *sink, GError **error);

/* The same for a lease, whose scanner is freed at the end of the scan. If a failure loses rows that were already
 * fetched, every later page fails too. */
gboolean rg_scan_reply_fill_leased(RgLease *lease, RgCall *call, RgFetch *page, RgSink *sink, GError **error);

/* Makes every later page fail: rows were taken from the scanner, and @cause kept them from the client. */
void rg_lease_mark_failed(RgLease *lease, const GError *cause);

/* For long loops other than scans: fails if the call has been abandoned. It checks once per time slice, so a short call
 * is answered even if its client has half-closed the socket. @next_check_us starts as 0. */
gboolean rg_call_check_abandoned(RgCall *call, gint64 *next_check_us, GError **error);

G_END_DECLS
