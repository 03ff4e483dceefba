#include "server/rest/rg-pager.h"

#include "server/rest/rg-cell-writer.h"
#include "server/scanners/rg-scan-reply.h"
#include "store/rg-row-buffer.h"

enum {
  CHUNK_BYTES = 256 * 1024,
  FETCH_BYTES = 128 * 1024,
  FETCH_TIME_US = 100 * 1000,
  /* A reply that has cells is buffered for at most this long before streaming starts. Until then, an error can still
   * be reported with an HTTP status. */
  STREAM_AFTER_US = 2500 * 1000,
};

typedef struct {
  RgLease lease;
  char *table;
  guint64 batch;
  RgRowBuffer rows; /* fetched, but not yet sent */
} Cursor;

/* ---- The cursor ---- */

static gsize cursor_held_bytes(const RgLease *lease) {
  return ((const Cursor *)lease)->rows.held_bytes;
}

static void cursor_clear(RgLease *lease) {
  Cursor *self = (Cursor *)lease;
  rg_row_buffer_clear(&self->rows);
  g_free(self->table);
}

static const RgLeaseKind cursor_kind = {cursor_held_bytes, cursor_clear};

/* As in HBase, a missing table is reported by the first read. */
static Cursor *cursor_new(RgExchange *exchange, const RgScan *scan) {
  RgScanner *scanner = rg_store_scan(exchange->call->store, exchange->table, scan, &exchange->error);
  if (scanner == NULL && !g_error_matches(exchange->error, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND))
    return NULL;
  Cursor *self = g_new0(Cursor, 1);
  self->lease.failure = g_steal_pointer(&exchange->error);
  self->lease.kind = &cursor_kind;
  self->lease.scanner = scanner;
  self->table = rg_table_name_parse(exchange->table, NULL);
  return self;
}

static gboolean cursor_has_ended(const Cursor *self) {
  return rg_row_buffer_is_empty(&self->rows) && self->lease.scanner == NULL && self->lease.failure == NULL;
}

/* Fetches for up to FETCH_TIME_US, unless rows are still buffered. Reports a failure stored in the lease. */
static gboolean cursor_refill(Cursor *self, RgCall *call, guint64 max_rows, GError **error) {
  if (self->lease.failure == NULL && (!rg_row_buffer_is_empty(&self->rows) || self->lease.scanner == NULL))
    return TRUE;
  RgFetch fetch = {.max_rows = MIN(max_rows, G_MAXINT32), .max_bytes = FETCH_BYTES, .max_time_us = FETCH_TIME_US};
  return rg_scan_reply_fill_leased(&self->lease, call, &fetch, rg_row_buffer_sink(&self->rows), error);
}

/* ---- Pages ---- */

/* The page of a stateless scan owns its cursor. The page of a scanner takes the lease again for each chunk, so that
 * a client that reads slowly does not keep the lease taken. */
typedef struct {
  RgHttpStream stream;
  Cursor *own_cursor;
  RgLeases *leases;
  const RgStore *opener;
  gint32 id;
  RgCellWriter writer;
  RgPageSize remaining;
  gboolean is_sent;
  gboolean has_cells;
} Page;

static gboolean page_is_complete(const Page *self, const Cursor *cursor) {
  return self->remaining.max_cells == 0 || self->remaining.max_rows == 0 || cursor_has_ended(cursor);
}

/* Writes the rows of one fetch, as far as the page has room. */
static gboolean page_advance(Page *self, Cursor *cursor, RgCall *call, GError **error) {
  if (!cursor_refill(cursor, call, MIN(self->remaining.max_cells, self->remaining.max_rows), error))
    return FALSE;
  while (!rg_row_buffer_is_empty(&cursor->rows) && !page_is_complete(self, cursor)) {
    RgRow row = rg_row_buffer_peek(&cursor->rows, self->remaining.max_cells);
    if (!rg_cell_writer_add(&self->writer, call, &row, error))
      return FALSE;
    rg_row_buffer_consume(&cursor->rows, row.n_cells);
    self->remaining.max_cells -= row.n_cells;
    self->remaining.max_rows--;
    self->has_cells = TRUE;
  }
  return TRUE;
}

static gboolean page_end_chunk(Page *self, const Cursor *cursor, RgCall *call) {
  self->writer.has_frame = FALSE;
  if (page_is_complete(self, cursor))
    rg_cell_writer_finish(&self->writer, call);
  return page_is_complete(self, cursor);
}

static gboolean page_next(RgHttpStream *stream, RgCall *call, gboolean *finished, GError **error) {
  Page *self = (Page *)stream;
  Cursor *cursor =
      self->own_cursor ? self->own_cursor : (Cursor *)rg_leases_take(self->leases, call, &cursor_kind, self->id);
  if (cursor == NULL)
    return rg_fail(error, RG_ERROR_UNKNOWN_SCANNER, "The scanner was closed, or has expired");
  gboolean advanced = page_advance(self, cursor, call, error);
  *finished = advanced && page_end_chunk(self, cursor, call);
  self->is_sent = *finished;
  if (cursor != self->own_cursor)
    rg_lease_release(&cursor->lease);
  return advanced;
}

static void page_free(RgHttpStream *stream) {
  Page *self = (Page *)stream;
  /* The page was not sent in full. Close the scanner, or its next page would silently skip the lost cells. */
  if (self->own_cursor == NULL && self->has_cells && !self->is_sent)
    rg_leases_close(self->leases, self->opener, &cursor_kind, self->id, NULL);
  if (self->own_cursor != NULL)
    rg_lease_free(&self->own_cursor->lease);
  g_free(self);
}

static Page *page_new(const RgExchange *exchange, RgPageSize size) {
  Page *self = g_new(Page, 1);
  *self = (Page){.stream = {page_next, page_free}, .writer = {.format = exchange->reply_format}, .remaining = size};
  return self;
}

/* Writes the first chunk, and leaves any others to the reply's stream. Takes ownership of @self. Returns: whether
 * the page has any cell. */
static gboolean page_send(Page *self, Cursor *cursor, RgExchange *exchange) {
  RgCall *call = exchange->call;
  gint64 deadline_us = g_get_monotonic_time() + STREAM_AFTER_US, next_check_us = 0;
  while (page_advance(self, cursor, call, &exchange->error) && !page_is_complete(self, cursor)) {
    if (!rg_call_check_abandoned(call, &next_check_us, &exchange->error) ||
        call->out->len - exchange->reply->body_start >= CHUNK_BYTES ||
        (self->has_cells && g_get_monotonic_time() > deadline_us))
      break;
  }
  gboolean has_cells = self->has_cells;
  self->is_sent = rg_exchange_ok(exchange) && page_end_chunk(self, cursor, call);
  if (self->is_sent || !rg_exchange_ok(exchange))
    page_free(&self->stream);
  else
    exchange->reply->stream = &self->stream;
  return has_cells;
}

/* ---- Raw values ---- */

static void add_base64_header(RgExchange *exchange, const char *name, RgSlice bytes) {
  g_autofree char *base64 = g_base64_encode(bytes.data, bytes.len);
  rg_http_reply_add_header(exchange->reply, name, base64);
}

/* Returns: whether there was a cell. */
static gboolean send_next_value(RgExchange *exchange, Cursor *cursor) {
  gint64 next_check_us = 0;
  do {
    if (!cursor_refill(cursor, exchange->call, 1, &exchange->error) || cursor_has_ended(cursor))
      return FALSE;
  } while (rg_row_buffer_is_empty(&cursor->rows) &&
           rg_call_check_abandoned(exchange->call, &next_check_us, &exchange->error));
  if (!rg_exchange_ok(exchange))
    return FALSE;
  RgRow row = rg_row_buffer_peek(&cursor->rows, 1);
  if (!rg_exchange_send_value(exchange, row.cells, &exchange->error))
    return FALSE;
  add_base64_header(exchange, "X-Row", row.key);
  add_base64_header(exchange, "X-Column", rg_cell_column(row.cells, &exchange->arena));
  rg_row_buffer_consume(&cursor->rows, 1);
  return TRUE;
}

/* ---- Stateless scans ---- */

gboolean rg_pager_send_scan(RgExchange *exchange, const RgScan *scan, guint64 max_rows, gboolean framed) {
  Cursor *cursor = cursor_new(exchange, scan);
  if (cursor == NULL)
    return FALSE;
  if (exchange->reply_format == RG_RAW) {
    gboolean found = max_rows > 0 && send_next_value(exchange, cursor);
    rg_lease_free(&cursor->lease);
    return found;
  }
  Page *page = page_new(exchange, (RgPageSize){G_MAXUINT64, max_rows});
  page->own_cursor = cursor;
  page->writer.framed = framed;
  return page_send(page, cursor, exchange);
}

/* ---- Scanners ---- */

gint32 rg_pager_open(RgExchange *exchange, const RgScan *scan, guint64 batch) {
  Cursor *cursor = cursor_new(exchange, scan);
  if (cursor == NULL)
    return -1;
  cursor->batch = batch;
  return rg_leases_add(exchange->rest->leases, exchange->call, exchange->table, &cursor->lease);
}

static Cursor *take_cursor(RgExchange *exchange, gint32 id) {
  g_autofree char *table = rg_table_name_parse(exchange->table, NULL);
  Cursor *cursor = (Cursor *)rg_leases_take(exchange->rest->leases, exchange->call, &cursor_kind, id);
  if (cursor != NULL && g_strcmp0(cursor->table, table) == 0)
    return cursor;
  if (cursor != NULL)
    rg_lease_release(&cursor->lease);
  rg_exchange_fail(exchange, 404,
                   "This table has no such scanner. It may have been closed or cut off, or have expired");
  return NULL;
}

/* Returns: whether there was a cell. */
static gboolean send_next_cells(RgExchange *exchange, Cursor *cursor, gint32 id, RgPageSize size) {
  Page *page = page_new(exchange, (RgPageSize){size.max_cells ? size.max_cells : cursor->batch, size.max_rows});
  page->leases = exchange->rest->leases;
  page->opener = exchange->call->store;
  page->id = id;
  return page_send(page, cursor, exchange);
}

void rg_pager_send_page(RgExchange *exchange, gint32 id, RgPageSize size) {
  Cursor *cursor = take_cursor(exchange, id);
  if (cursor == NULL)
    return;
  gboolean has_cells;
  if (rg_exchange_method_is(exchange, "HEAD")) /* consume nothing, as HEAD discards the body */
    has_cells = !cursor_has_ended(cursor);
  else if (exchange->reply_format == RG_RAW)
    has_cells = send_next_value(exchange, cursor);
  else
    has_cells = send_next_cells(exchange, cursor, id, size);
  if (g_error_matches(exchange->error, RG_ERROR, RG_ERROR_TABLE_NOT_ENABLED)) {
    g_clear_error(&exchange->error);
    rg_exchange_fail(exchange, 410, "The scanner is gone, as the table %s has been disabled", cursor->table);
    rg_leases_close(exchange->rest->leases, exchange->call->store, &cursor_kind, id, NULL);
  }
  rg_lease_release(&cursor->lease);
  if (!has_cells) {
    exchange->reply->status = 204;
    exchange->call->out->len = exchange->reply->body_start;
  }
}

void rg_pager_close(RgExchange *exchange, gint32 id) {
  Cursor *cursor = take_cursor(exchange, id);
  if (cursor == NULL)
    return;
  rg_leases_close(exchange->rest->leases, exchange->call->store, &cursor_kind, id, NULL);
  rg_lease_release(&cursor->lease);
}
