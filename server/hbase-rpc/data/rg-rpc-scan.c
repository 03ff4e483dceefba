/* Scan: one method opens, continues, renews and closes a scanner. A scanner covers the keys that its region had when
 * it was opened, even after a split or a merge; the client then goes on to the next region by itself.
 * A call that fails closes its scanner, and the client opens another after the last row that it has. */
#include "server/hbase-rpc/data/rg-rpc-data.h"
#include "server/scanners/rg-scan-reply.h"
#include "store/hbase-wire/rg-rpc-query.h"
#include "store/rg-row-buffer.h"

enum {
  DEFAULT_PAGE_BYTES = 2 * 1024 * 1024,
  MAX_PAGE_BYTES = 8 * 1024 * 1024,
  PIECE_CELLS = 4096, /* so that a row need not fit in memory */
  /* Far shorter than HBase's, because a client's threads share a connection, whose calls run one at a time. */
  HEARTBEAT_MS = 200,
  NO_LEASE = -1,
};

typedef struct {
  RgLease lease;
  guint64 sequence; /* that the next call must have */
  gsize page_bytes;
  gboolean may_cut_rows;
  gboolean joins_pieces; /* the store cuts rows, though the client has set no batch size */
  gboolean needs_cursor;
  RgRowBuffer rest; /* the cells of a row that did not fit in the last page */
} Scanner;

/* The rows of one reply. */
typedef struct {
  RgSink sink;
  RgRpcCall *call;
  Scanner *scanner;
  Rpc__ScanResponse *response;
  guint n_results;
  guint room;
  guint n_whole_rows;
} Page;

static gsize held_bytes(const RgLease *lease) {
  return ((const Scanner *)lease)->rest.held_bytes;
}

static void clear(RgLease *lease) {
  rg_row_buffer_clear(&((Scanner *)lease)->rest);
}

static const RgLeaseKind kind = {held_bytes, clear};

/* The upper half tells this run of the server from earlier ones, whose scanners a client may still name. */
static guint64 public_id(const RgRpcCall *call, gint32 lease_id) {
  return (guint64)(call->cluster->started_ms & G_MAXINT32) << 32 | (guint32)lease_id;
}

/* ---- Filling a page ---- */

static void *grown(Page *self, const void *items, gsize item_size) {
  void *larger = rg_arena_alloc(&self->call->arena, self->room * item_size);
  return self->n_results > 0 ? memcpy(larger, items, self->n_results * item_size) : larger;
}

static void make_room(Page *self) {
  Rpc__ScanResponse *response = self->response;
  self->room = MAX(16, self->room * 4);
  if (self->call->replies_in_blocks) {
    response->cells_per_result = grown(self, response->cells_per_result, sizeof *response->cells_per_result);
    response->partial_flag_per_result =
        grown(self, response->partial_flag_per_result, sizeof *response->partial_flag_per_result);
  } else {
    response->results = grown(self, response->results, sizeof *response->results);
  }
}

/* Without a batch size, clients expect that only a reply's last result is cut short. */
static gboolean add_piece(Page *self, const RgRow *piece, GError **error) {
  Rpc__ScanResponse *response = self->response;
  self->n_whole_rows += !piece->partial;
  if (self->scanner->joins_pieces && response->n_partial_flag_per_result > 0 &&
      response->partial_flag_per_result[self->n_results - 1]) {
    response->cells_per_result[self->n_results - 1] += piece->n_cells;
    response->partial_flag_per_result[self->n_results - 1] = piece->partial;
    return rg_rpc_call_add_cells(self->call, piece, error);
  }
  if (self->n_results == self->room)
    make_room(self);
  self->n_results++;
  if (!self->call->replies_in_blocks)
    return (response->results[response->n_results++] = rg_rpc_call_add_result(self->call, piece, error)) != NULL;
  response->cells_per_result[response->n_cells_per_result++] = piece->n_cells;
  response->partial_flag_per_result[response->n_partial_flag_per_result++] = piece->partial;
  return rg_rpc_call_add_cells(self->call, piece, error);
}

/* Counts the cells up to and including the one that fills the page. */
static guint count_fitting_cells(const Page *self, const RgRow *row) {
  guint count = 0;
  for (gsize bytes = self->call->cell_bytes; count < row->n_cells && bytes < self->scanner->page_bytes; count++)
    bytes += rg_cell_size(&row->cells[count], row->key);
  return count;
}

/* A row is cut only once the page is full, so the fetch ends with it. */
static gboolean take_row(RgSink *sink, const RgRow *row, GError **error) {
  Page *self = (Page *)sink;
  guint count = self->scanner->may_cut_rows ? count_fitting_cells(self, row) : row->n_cells;
  if (count == row->n_cells)
    return add_piece(self, row, error);
  rg_row_buffer_add(&self->scanner->rest, &(RgRow){row->key, row->cells + count, row->n_cells - count, row->partial});
  return add_piece(self, &(RgRow){row->key, row->cells, count, TRUE}, error);
}

static gint64 heartbeat_us(const RgRpcCall *call, const Rpc__ScanRequest *request) {
  if (!request->client_handles_heartbeats || !request->client_handles_partials)
    return 0;
  return (call->timeout_ms > 0 ? CLAMP(call->timeout_ms / 2, 1, HEARTBEAT_MS) : HEARTBEAT_MS) * (gint64)1000;
}

static void mark_heartbeat(Page *self, RgSlice reached) {
  RG_RPC_SET(self->response, heartbeat_message, TRUE);
  if (!self->scanner->needs_cursor || reached.len == 0)
    return;
  self->response->cursor = rg_rpc_new(&self->call->arena, &rpc__cursor__descriptor);
  self->response->cursor->row = rg_rpc_copy(&self->call->arena, reached);
}

static gboolean fill(Page *self, const Rpc__ScanRequest *request, guint max_results, GError **error) {
  Scanner *scanner = self->scanner;
  if (!rg_row_buffer_is_empty(&scanner->rest) && scanner->lease.failure == NULL) {
    RgRow rest = rg_row_buffer_peek(&scanner->rest, G_MAXUINT);
    RgRow piece = rg_row_buffer_peek(&scanner->rest, count_fitting_cells(self, &rest));
    if (!add_piece(self, &piece, error))
      return FALSE;
    rg_row_buffer_consume(&scanner->rest, piece.n_cells);
  }
  if (self->n_results == max_results || self->call->cell_bytes >= scanner->page_bytes)
    return TRUE;

  RgFetch fetch = {
      .max_rows = max_results - self->n_results,
      .max_bytes = scanner->page_bytes - self->call->cell_bytes,
      .max_time_us = heartbeat_us(self->call, request),
  };
  if (!rg_scan_reply_fill_leased(&scanner->lease, self->call->net, &fetch, &self->sink, error))
    return rg_rpc_error_to_not_serving(error);
  if (!fetch.finished && fetch.n_rows < fetch.max_rows && self->call->cell_bytes < scanner->page_bytes)
    mark_heartbeat(self, fetch.reached);
  return TRUE;
}

/* Sets @continues to whether the scanner is still needed. */
static gboolean answer(RgRpcCall *call, Scanner *scanner, gboolean *continues, GError **error) {
  const Rpc__ScanRequest *request = call->request;
  Page page = {{take_row}, call, scanner, .response = call->response};
  guint max_results = request->has_number_of_rows ? request->number_of_rows : !request->close_scanner;
  if (request->limit_of_rows > 0)
    max_results = MIN(max_results, request->limit_of_rows);
  *continues = FALSE;
  if (max_results > 0 && !request->renew && !fill(&page, request, max_results, error))
    return FALSE;

  page.response->more_results = request->limit_of_rows == 0 || page.n_whole_rows < request->limit_of_rows;
  RG_RPC_SET(page.response, more_results_in_region,
             scanner->lease.scanner != NULL || !rg_row_buffer_is_empty(&scanner->rest));
  *continues = page.response->more_results && page.response->more_results_in_region && !request->close_scanner;
  return TRUE;
}

/* ---- Opening and continuing ---- */

static gboolean prepare(Scanner *self, RgRpcCall *call, const Rpc__ScanRequest *request, GError **error) {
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
  self->may_cut_rows = request->client_handles_partials && !rg_filter_needs_whole_rows(filter);
  self->needs_cursor = request->scan->need_cursor_result;
  self->joins_pieces = self->may_cut_rows && scan.batch == 0 && call->replies_in_blocks;
  if (self->joins_pieces)
    scan.batch = PIECE_CELLS;
  rg_rpc_region_clip(&region, &scan);
  self->lease.kind = &kind;
  self->lease.scanner =
      region.is_meta ? rg_meta_scan(call, &scan, error) : rg_store_scan(call->store, region.table, &scan, error);
  return self->lease.scanner != NULL;
}

static gint32 add_lease(RgRpcCall *call, const Scanner *scanner) {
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
  Scanner scanner = {0};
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

static gboolean check_sequence(Scanner *self, const Rpc__ScanRequest *request, GError **error) {
  if (!request->has_next_call_seq || request->next_call_seq == self->sequence++)
    return TRUE;
  return rg_rpc_fail(error, RG_RPC_ERROR_OUT_OF_ORDER,
                     "Expected nextCallSeq %" G_GUINT64_FORMAT ", but got %" G_GUINT64_FORMAT ": a reply was lost",
                     self->sequence - 1, request->next_call_seq);
}

static gboolean continue_scanner(RgRpcCall *call, const Rpc__ScanRequest *request, GError **error) {
  ((Rpc__ScanResponse *)call->response)->scanner_id = request->scanner_id;
  gint32 id = (gint32)request->scanner_id;
  RgLeases *leases = call->cluster->leases;
  RgLease *lease = public_id(call, id) == request->scanner_id ? rg_leases_take(leases, call->net, &kind, id) : NULL;
  if (lease == NULL)
    return (request->close_scanner && request->number_of_rows == 0) ||
           rg_fail(error, RG_ERROR_UNKNOWN_SCANNER,
                   "Unknown scanner %" G_GUINT64_FORMAT ": it has ended or expired, or the server has restarted",
                   request->scanner_id);
  gboolean continues = FALSE;
  gboolean answered =
      check_sequence((Scanner *)lease, request, error) && answer(call, (Scanner *)lease, &continues, error);
  if (!continues)
    rg_leases_close(leases, call->store, &kind, id);
  rg_lease_release(lease);
  return answered;
}

gboolean rg_rpc_scan(RgRpcCall *call, GError **error) {
  const Rpc__ScanRequest *request = call->request;
  if (!request->has_scanner_id)
    return open_scanner(call, request, error);
  return rg_call_check_login(call->net, error) && continue_scanner(call, request, error);
}
