/* The RgScanner of a cluster. A server cuts a row wherever its reply is full. This scanner joins those pieces, and
 * cuts them again if the scan has a batch size. It copies cells only if their row or batch may span two pieces. */
#include "store/cluster/data/rg-scan-stream.h"
#include "store/cluster/rg-cluster-private.h"
#include "store/filter/rg-filter.h"
#include "store/rg-row-limit.h"

typedef struct {
  RgScanner base;
  char *table;
  RgArena arena;
  RgScan scan;
  RgRowLimit limit;
  RgScanStream *stream; /* NULL once the scan has ended */
  GError *failure;

  RgRow piece;  /* what is left of the stream's last one */
  GArray *held; /* of RgCell: the start of the next row or batch */
  RgSlice held_key;
  RgArena held_bytes;
  RgRow *last_delivered; /* nullable: the last cell delivered, if its row continues */
  gboolean is_repeating; /* the stream has started that row again */

  /* During a fetch: */
  RgFetch *fetch;
  RgSink *sink;
  gboolean is_fetch_over;
} Scanner;

static gboolean deliver(Scanner *self, const RgRow *row, GError **error) {
  g_clear_pointer(&self->last_delivered, g_free);
  self->is_repeating = FALSE;
  if (row->partial)
    self->last_delivered = rg_row_copy(&(RgRow){row->key, &row->cells[row->n_cells - 1], 1, TRUE});
  rg_row_limit_count(&self->limit, row);
  rg_fetch_count_row(self->fetch, row);
  self->is_fetch_over = rg_fetch_is_full(self->fetch);
  return self->sink->take_row(self->sink, row, error);
}

/* ---- Held cells ---- */

static void drop_held(Scanner *self) {
  g_array_set_size(self->held, 0);
  rg_arena_clear(&self->held_bytes);
}

static gboolean deliver_held(Scanner *self, gboolean partial, GError **error) {
  RgRow row = {self->held_key, (const RgCell *)self->held->data, self->held->len, partial};
  gboolean delivered = row.n_cells == 0 || deliver(self, &row, error);
  drop_held(self);
  return delivered;
}

static gboolean hold(Scanner *self, const RgRow *row, GError **error) {
  RgArena *bytes = &self->held_bytes;
  if (self->held->len == 0)
    self->held_key = rg_arena_copy(bytes, row->key);
  for (guint i = 0; i < row->n_cells; i++) {
    RgCell cell = row->cells[i];
    cell.family = rg_arena_copy(bytes, cell.family);
    cell.qualifier = rg_arena_copy(bytes, cell.qualifier);
    cell.value = rg_arena_copy(bytes, cell.value);
    g_array_append_val(self->held, cell);
  }
  if (bytes->bytes_taken + self->held->len * sizeof(RgCell) <= RG_MAX_CLUSTER_REPLY_BYTES)
    return TRUE;
  g_autofree char *shown = rg_slice_show(row->key);
  return rg_fail(error, RG_ERROR_RESULT_TOO_LARGE, "The row '%s' has more than %d MiB: scan it with a batch size",
                 shown, RG_MAX_CLUSTER_REPLY_BYTES >> 20);
}

/* ---- Pieces ---- */

static RgRow cut(RgRow *piece, guint count) {
  RgRow front = {piece->key, piece->cells, count, count < piece->n_cells};
  piece->cells += count;
  piece->n_cells -= count;
  return front;
}

static void skip_delivered_cells(Scanner *self) {
  RgRow *piece = &self->piece;
  if (!self->is_repeating || !rg_slice_equal(piece->key, self->last_delivered->key))
    return;
  const RgCell *last = self->last_delivered->cells;
  while (piece->n_cells > 0) {
    int order = rg_slice_compare(piece->cells->family, last->family);
    if ((order ? order : rg_cell_compare(piece->cells, last)) > 0)
      return;
    cut(piece, 1);
  }
}

/* Delivers at most one row or batch. A full batch is held until it is known whether more of its row follows. */
static gboolean use_piece(Scanner *self, GError **error) {
  RgRow *piece = &self->piece;
  guint n_held = self->held->len, room = (self->scan.batch ? self->scan.batch : G_MAXUINT) - n_held;
  if (n_held > 0 && (room == 0 || !rg_slice_equal(piece->key, self->held_key)))
    return deliver_held(self, rg_slice_equal(piece->key, self->held_key), error);
  RgRow front = cut(piece, MIN(room, piece->n_cells));
  gboolean is_complete = front.partial || !piece->partial;
  if (n_held == 0 && is_complete)
    return deliver(self, &front, error);
  return hold(self, &front, error) && (!is_complete || deliver_held(self, front.partial, error));
}

/* Sets @error if the fetch can be repeated from the same position. Otherwise sets the scanner's permanent failure. */
static gboolean advance(Scanner *self, GError **error) {
  if (self->piece.n_cells > 0)
    return use_piece(self, &self->failure);
  RgFetch *fetch = self->fetch;
  RgRow piece;
  switch (rg_scan_stream_next(self->stream, fetch, &piece, fetch->n_rows > 0 ? &self->failure : error)) {
    case RG_STREAM_PIECE:
      self->piece = piece;
      skip_delivered_cells(self);
      return TRUE;
    case RG_STREAM_ROW_RESTART:
      drop_held(self);
      self->is_repeating = self->last_delivered != NULL;
      return TRUE;
    case RG_STREAM_REGION_END:
      if (!deliver_held(self, FALSE, &self->failure))
        return FALSE;
      rg_row_limit_end_page(&self->limit);
      return TRUE;
    case RG_STREAM_END:
      g_clear_pointer(&self->stream, rg_scan_stream_free);
      return TRUE;
    case RG_STREAM_NOT_YET:
      self->is_fetch_over = TRUE;
      return TRUE;
    default:
      return FALSE;
  }
}

/* ---- The scanner ---- */

static gboolean fetch_rows(RgScanner *base, RgFetch *fetch, RgSink *sink, GError **error) {
  Scanner *self = (Scanner *)base;
  if (self->scan.batch > 0 && rg_filter_needs_whole_rows(self->scan.query.filter))
    return rg_fail(error, RG_ERROR_INCOMPATIBLE_FILTER,
                   "Cannot set batch on a scan using a filter that needs whole rows: leave out one or the other");
  self->fetch = fetch;
  self->sink = sink;
  self->is_fetch_over = FALSE;
  gboolean fetched = self->failure == NULL;
  if (self->stream != NULL)
    rg_scan_stream_resume(self->stream);
  while (fetched && self->stream != NULL && !self->limit.reached && !self->is_fetch_over)
    fetched = advance(self, error);

  if (self->failure != NULL || self->limit.reached)
    g_clear_pointer(&self->stream, rg_scan_stream_free);
  if (self->failure != NULL)
    g_propagate_error(error, g_error_copy(self->failure));
  fetch->finished = fetched && self->stream == NULL;
  if (self->stream != NULL) {
    rg_scan_stream_suspend(self->stream);
    fetch->reached = rg_scan_stream_position(self->stream);
  }
  return fetched;
}

static gsize held_bytes(const RgScanner *base) {
  const Scanner *self = (const Scanner *)base;
  return sizeof *self + self->arena.bytes_taken + self->held_bytes.bytes_taken + self->held->len * sizeof(RgCell) +
         rg_filter_held_bytes(self->scan.query.filter) + (self->stream ? rg_scan_stream_held_bytes(self->stream) : 0);
}

static void scanner_free(RgScanner *base) {
  Scanner *self = (Scanner *)base;
  g_clear_pointer(&self->stream, rg_scan_stream_free);
  g_clear_error(&self->failure);
  g_array_unref(self->held);
  rg_arena_clear(&self->held_bytes);
  g_free(self->last_delivered);
  rg_filter_unref(self->scan.query.filter);
  rg_arena_clear(&self->arena);
  g_free(self->table);
  g_free(self);
}

RgScanner *rg_cluster_scan(RgStore *store, RgSlice table, const RgScan *scan, GError **error) {
  static const RgScannerMethods methods = {fetch_rows, held_bytes, scanner_free};
  char *name = rg_cluster_check_read(scan->query.options, error) ? rg_table_name_parse(table, error) : NULL;
  if (name == NULL)
    return NULL;
  Scanner *self = g_new0(Scanner, 1);
  self->base.methods = &methods;
  self->table = name;
  self->scan = rg_scan_copy(scan, &self->arena);
  self->scan.query.options = rg_query_options_copy(scan->query.options, &self->arena);
  rg_filter_ref(scan->query.filter);
  self->limit = rg_row_limit_of(&self->scan);
  self->held = g_array_new(FALSE, FALSE, sizeof(RgCell));
  self->stream = rg_scan_stream_new(rg_cluster_of(store), name, &self->scan);
  return &self->base;
}
