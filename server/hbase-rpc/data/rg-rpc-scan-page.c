#include "server/hbase-rpc/data/rg-rpc-scan-page.h"

#include "server/scanners/rg-scan-reply.h"
#include "store/hbase-wire/rg-cell-block.h"

/* Far shorter than HBase's, so that a scan that finds little does not keep a thread for long. */
enum { HEARTBEAT_MS = 200 };

/* The rows of one reply. */
typedef struct {
  RgSink sink;
  RgRpcCall *call;
  RgRpcScanner *scanner;
  Rpc__ScanResponse *response;
  guint n_results;
  guint room;
  guint n_whole_rows;
  gsize n_bytes; /* counted as the fetch counts, and so without tags */
  RgFetch fetch;
  guint n_fetched_rows; /* whose last cell the fetch delivered */
} Page;

static void *grown(Page *self, const void *items, gsize item_size) {
  void *larger = rg_arena_alloc(&self->call->arena, self->room * item_size);
  return self->n_results > 0 ? memcpy(larger, items, self->n_results * item_size) : larger;
}

static void make_room(Page *self) {
  Rpc__ScanResponse *response = self->response;
  self->room = MAX(16, self->room * 4);
  if (self->call->client.reads_blocks) {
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
  self->n_bytes += rg_cell_block_size(piece) + (gsize)piece->n_cells * self->scanner->extra_cell_bytes;
  if (self->scanner->joins_pieces && response->n_partial_flag_per_result > 0 &&
      response->partial_flag_per_result[self->n_results - 1]) {
    response->cells_per_result[self->n_results - 1] += piece->n_cells;
    response->partial_flag_per_result[self->n_results - 1] = piece->partial;
    return rg_rpc_call_add_cells(self->call, piece, error);
  }
  if (self->n_results == self->room)
    make_room(self);
  self->n_results++;
  if (!self->call->client.reads_blocks)
    return (response->results[response->n_results++] = rg_rpc_call_add_result(self->call, piece, FALSE, error)) != NULL;
  response->cells_per_result[response->n_cells_per_result++] = piece->n_cells;
  response->partial_flag_per_result[response->n_partial_flag_per_result++] = piece->partial;
  return rg_rpc_call_add_cells(self->call, piece, error);
}

/* Counts the cells up to and including the one that fills the page. */
static guint count_fitting_cells(const Page *self, const RgRow *row) {
  guint count = 0;
  for (gsize bytes = self->n_bytes; count < row->n_cells && bytes < self->scanner->page_bytes; count++)
    bytes += rg_cell_size(&row->cells[count], row->key) + self->scanner->extra_cell_bytes;
  return count;
}

/* A row is cut only once the page is full, so the fetch ends with it. */
static gboolean take_row(RgSink *sink, const RgRow *row, GError **error) {
  Page *self = (Page *)sink;
  self->n_fetched_rows += !row->partial;
  guint count = self->scanner->may_cut_rows ? count_fitting_cells(self, row) : row->n_cells;
  if (count == row->n_cells)
    return add_piece(self, row, error);
  rg_row_buffer_add(&self->scanner->rest, &(RgRow){row->key, row->cells + count, row->n_cells - count, row->partial});
  return add_piece(self, &(RgRow){row->key, row->cells, count, TRUE}, error);
}

static gint64 heartbeat_us(const RgRpcCall *call, const Rpc__ScanRequest *request) {
  if (!request->client_handles_heartbeats || !request->client_handles_partials || request->close_scanner)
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
  RgRpcScanner *scanner = self->scanner;
  if (!rg_row_buffer_is_empty(&scanner->rest) && scanner->lease.failure == NULL) {
    RgRow rest = rg_row_buffer_peek(&scanner->rest, G_MAXUINT);
    RgRow piece = rg_row_buffer_peek(&scanner->rest, count_fitting_cells(self, &rest));
    if (!add_piece(self, &piece, error))
      return FALSE;
    rg_row_buffer_consume(&scanner->rest, piece.n_cells);
  }
  if (self->n_results == max_results || self->n_bytes >= scanner->page_bytes)
    return TRUE;

  RgFetch *fetch = &self->fetch;
  *fetch = (RgFetch){
      .max_rows = max_results - self->n_results,
      .max_bytes = scanner->page_bytes - self->n_bytes,
      .max_time_us = heartbeat_us(self->call, request),
      .extra_cell_bytes = scanner->extra_cell_bytes,
  };
  if (!rg_scan_reply_fill_leased(&scanner->lease, self->call->net, fetch, &self->sink, error))
    return rg_rpc_error_to_not_serving(error);
  if (fetch->filter_finished)
    g_clear_pointer(&scanner->lease.scanner, rg_scanner_free);
  else if (!fetch->finished && fetch->n_rows < fetch->max_rows && self->n_bytes < scanner->page_bytes)
    mark_heartbeat(self, fetch->reached);
  return TRUE;
}

static void add_metric(Page *self, const char *name, guint64 value) {
  Rpc__ScanMetrics *metrics = self->response->scan_metrics;
  Rpc__NameInt64Pair *pair = rg_rpc_new(&self->call->arena, &rpc__name_int64_pair__descriptor);
  pair->name = (char *)name;
  pair->value = (gint64)value;
  metrics->metrics[metrics->n_metrics++] = pair;
}

/* LevelDB does not tell its reads apart from its other work, so the read time is that of the whole page. */
static void add_metrics(Page *self, gint64 elapsed_us) {
  self->response->scan_metrics = rg_rpc_new(&self->call->arena, &rpc__scan_metrics__descriptor);
  self->response->scan_metrics->metrics = rg_arena_new(&self->call->arena, Rpc__NameInt64Pair *, 3);
  guint64 n_visited = MAX(self->fetch.n_visited_rows, self->n_fetched_rows);
  /* To HBase, a row whose key ends the scan is filtered but not scanned. */
  add_metric(self, "ROWS_SCANNED", n_visited - self->fetch.n_ending_rows);
  add_metric(self, "ROWS_FILTERED", n_visited - self->n_fetched_rows);
  add_metric(self, "FS_READ_TIME", (guint64)(elapsed_us + 999) / 1000);
}

gboolean rg_rpc_scan_fill_page(RgRpcCall *call, RgRpcScanner *scanner, GError **error) {
  const Rpc__ScanRequest *request = call->request;
  Page page = {{take_row}, call, scanner, .response = call->response};
  guint max_results = request->has_number_of_rows ? request->number_of_rows : !request->close_scanner;
  if (request->limit_of_rows > 0)
    max_results = MIN(max_results, request->limit_of_rows);
  if (max_results > 0 && !request->renew) {
    gint64 started_us = request->track_scan_metrics ? g_get_monotonic_time() : 0;
    if (!fill(&page, request, max_results, error))
      return FALSE;
    if (request->track_scan_metrics)
      add_metrics(&page, g_get_monotonic_time() - started_us);
  }

  /* As in HBase, a filter that has finished ends the scan of later regions too, but only with an empty page. */
  gboolean is_at_limit = request->limit_of_rows > 0 && page.n_whole_rows >= request->limit_of_rows;
  page.response->more_results = !is_at_limit && !(page.fetch.filter_finished && page.n_results == 0);
  RG_RPC_SET(page.response, more_results_in_region,
             scanner->lease.scanner != NULL || !rg_row_buffer_is_empty(&scanner->rest));
  return TRUE;
}
