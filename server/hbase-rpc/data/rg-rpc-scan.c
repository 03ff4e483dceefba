/* Scan: one method opens, continues, renews and closes a scanner. A scanner covers the keys that its region had when
 * it was opened, even after a split or a merge; the client then goes on to the next region by itself.
 * A call that fails closes its scanner, and the client opens another after the last row that it has. */
#include <stdatomic.h>

#include "server/hbase-rpc/data/rg-rpc-data.h"
#include "server/hbase-rpc/data/rg-rpc-scan-page.h"
#include "store/hbase-wire/rg-rpc-frame.h"
#include "store/hbase-wire/rg-rpc-query.h"

enum {
  DEFAULT_PAGE_BYTES = 2 * 1024 * 1024,
  MAX_PAGE_BYTES = 8 * 1024 * 1024,
  PIECE_CELLS = 4096,            /* so that a row need not fit in memory */
  JAVA_CELL_OVERHEAD_BYTES = 28, /* what a cell takes on HBase's heap, beyond rg_cell_size() */
  MAX_REPLY_HEADER_BYTES = 32,
  NO_LEASE = -1,
  N_EXHAUSTED = 4096,
};

/* The ids of recent scanners that reached the end of their region. Old clients ask once more, for an empty page. */
static _Atomic guint64 exhausted[N_EXHAUSTED];

static gsize held_bytes(const RgLease *lease) {
  return ((const RgRpcScanner *)lease)->rest.held_bytes;
}

static void clear(RgLease *lease) {
  rg_row_buffer_clear(&((RgRpcScanner *)lease)->rest);
}

static const RgLeaseKind kind = {held_bytes, clear};

/* The upper half tells this run of the server from earlier ones, whose scanners a client may still name. */
static guint64 public_id(const RgRpcCall *call, gint32 lease_id) {
  return (guint64)call->cluster->run_id << 32 | (guint32)lease_id;
}

/* Sets @continues to whether the scanner is still needed. */
static gboolean answer(RgRpcCall *call, RgRpcScanner *scanner, gboolean *continues, GError **error) {
  const Rpc__ScanRequest *request = call->request;
  Rpc__ScanResponse *response = call->response;
  *continues = FALSE;
  if (!rg_rpc_scan_fill_page(call, scanner, error))
    return FALSE;
  /* Were the reply to fail later, a client that does not number its calls would retry, and miss this page. */
  if (request->has_scanner_id && !request->has_next_call_seq &&
      !rg_call_reserve(call->net, rg_rpc_frame_head_size(NULL, response) + MAX_REPLY_HEADER_BYTES, error))
    return FALSE;
  *continues = response->more_results && response->more_results_in_region && !request->close_scanner;
  return TRUE;
}

/* ---- Opening and continuing ---- */

static gboolean prepare(RgRpcScanner *self, RgRpcCall *call, const Rpc__ScanRequest *request, GError **error) {
  RgRpcRegion region;
  if (!rg_rpc_region_find(&region, call, request->region, error))
    return FALSE;
  RgScan scan;
  gboolean parsed = rg_rpc_read_scan(request->scan, &call->arena, &scan, error);
  g_autoptr(RgFilter) filter = scan.query.filter;
  if (!parsed)
    return FALSE;
  call->net->row = scan.start;

  gsize asked = request->scan->max_result_size > 0 ? (gsize)request->scan->max_result_size : DEFAULT_PAGE_BYTES;
  self->page_bytes = MIN(asked, MIN(call->net->max_reply_bytes / 4, (gsize)MAX_PAGE_BYTES));
  /* Only a client that takes partial results can tell where a page ends. */
  self->extra_cell_bytes = request->scan->allow_partial_results ? JAVA_CELL_OVERHEAD_BYTES : 0;
  /* A call that closes its scanner cannot ask for the rest of a row. */
  self->may_cut_rows =
      request->client_handles_partials && !request->close_scanner && !rg_filter_needs_whole_rows(filter);
  self->needs_cursor = request->scan->need_cursor_result;
  self->joins_pieces = self->may_cut_rows && scan.batch == 0 && call->client.reads_blocks;
  if (self->joins_pieces)
    scan.batch = PIECE_CELLS;
  scan.counts_rows = request->track_scan_metrics;
  rg_rpc_region_clip(&region, &scan);
  self->lease.kind = &kind;
  self->lease.scanner = region.is_view ? rg_view_scan(call, region.table, &scan, error)
                                       : rg_store_scan(call->store, region.table, &scan, error);
  return self->lease.scanner != NULL;
}

static gint32 add_lease(RgRpcCall *call, const RgRpcScanner *scanner) {
  RgSlice table = call->net->table;
  gboolean is_meta = rg_slice_equal(table, rg_slice_of_text(RG_META_TABLE));
  return rg_leases_add(call->cluster->leases, call->net, is_meta ? rg_slice(NULL, 0) : table,
                       g_memdup2(scanner, sizeof *scanner));
}

/* A scan that ends with its first page takes no lease. An unauthenticated client may run only such a scan, which is
 * enough for a region lookup. */
static gboolean open_scanner(RgRpcCall *call, const Rpc__ScanRequest *request, GError **error) {
  if (request->region == NULL || request->scan == NULL)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A Scan call needs either a scanner id, or a region and a scan");
  RgRpcScanner scanner = {0};
  gboolean continues = FALSE;
  gboolean answered = prepare(&scanner, call, request, error) && answer(call, &scanner, &continues, error);
  if (continues && !rg_call_check_login(call->net, error))
    answered = continues = FALSE;
  gint32 id = continues ? add_lease(call, &scanner) : NO_LEASE;
  ((Rpc__ScanResponse *)call->response)->scanner_id = public_id(call, id);
  if (!continues) {
    g_clear_pointer(&scanner.lease.scanner, rg_scanner_free);
    g_clear_error(&scanner.lease.failure);
    clear(&scanner.lease);
  }
  return answered;
}

static gboolean check_sequence(RgRpcScanner *self, const Rpc__ScanRequest *request, GError **error) {
  if (!request->has_next_call_seq || request->next_call_seq == self->sequence++)
    return TRUE;
  return rg_rpc_fail(error, RG_RPC_ERROR_OUT_OF_ORDER,
                     "Expected nextCallSeq %" G_GUINT64_FORMAT ", but got %" G_GUINT64_FORMAT ": a reply was lost",
                     self->sequence - 1, request->next_call_seq);
}

/* A client that numbers its calls knows where a region ends, so it is retrying a lost reply, and must start again. */
static gboolean answer_without_scanner(RgRpcCall *call, const Rpc__ScanRequest *request, GError **error) {
  Rpc__ScanResponse *response = call->response;
  guint64 id = request->scanner_id;
  if (request->close_scanner && request->number_of_rows == 0)
    return TRUE;
  if (request->has_next_call_seq || id == 0 || (id != public_id(call, NO_LEASE) && id != exhausted[id % N_EXHAUSTED]))
    return rg_fail(error, RG_ERROR_UNKNOWN_SCANNER,
                   "Unknown scanner %" G_GUINT64_FORMAT ": it has ended or expired, or the server has restarted", id);
  response->more_results = TRUE;
  RG_RPC_SET(response, more_results_in_region, FALSE);
  return TRUE;
}

static gboolean continue_scanner(RgRpcCall *call, const Rpc__ScanRequest *request, GError **error) {
  Rpc__ScanResponse *response = call->response;
  response->scanner_id = request->scanner_id;
  gint32 id = (gint32)request->scanner_id;
  RgLeases *leases = call->cluster->leases;
  RgLease *lease = public_id(call, id) == request->scanner_id ? rg_leases_take(leases, call->net, &kind, id) : NULL;
  if (lease == NULL)
    return answer_without_scanner(call, request, error);
  if (call->net->table.len == 0) /* see add_lease() */
    call->net->table = rg_slice_of_text(RG_META_TABLE);
  gboolean continues = FALSE;
  gboolean answered =
      check_sequence((RgRpcScanner *)lease, request, error) && answer(call, (RgRpcScanner *)lease, &continues, error);
  if (answered && !response->more_results_in_region)
    exhausted[request->scanner_id % N_EXHAUSTED] = request->scanner_id;
  if (!continues)
    rg_leases_close(leases, call->store, &kind, id, NULL);
  rg_lease_release(lease);
  return answered;
}

gboolean rg_rpc_scan(RgRpcCall *call, GError **error) {
  const Rpc__ScanRequest *request = call->request;
  /* The asynchronous client renews a paused scanner after half of this time. */
  gint64 lease_ms = rg_leases_timeout_us(call->cluster->leases) / 1000;
  RG_RPC_SET((Rpc__ScanResponse *)call->response, ttl, (guint32)CLAMP(lease_ms, 1, G_MAXINT32));
  if (!request->has_scanner_id)
    return open_scanner(call, request, error);
  return rg_call_check_login(call->net, error) && continue_scanner(call, request, error);
}
