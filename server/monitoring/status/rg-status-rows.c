/* /-/page/rows and /-/page/value: a page of the row browser, and one whole value. The server keeps nothing between
 * pages. The query has these fields, of which all but `table` are optional:
 *
 *   start, stop, prefix, filter   base64, as the shell's scan takes them; equal bounds select that one row
 *   columns                       the base64 of each, between commas
 *   reversed, versions, from, to  as in the shell's REVERSED, VERSIONS and TIMERANGE
 *   resume, or after              base64: the page starts at this key, or after it; a reply's `next` gives one
 *   rows, cells, skip             the most rows; the most cells of each, and how many to leave out before those
 *   whole                         values are not cut short */
#include "server/monitoring/status/rg-status-private.h"
#include "server/scanners/rg-scan-reply.h"
#include "store/filter/rg-filter.h"

enum {
  USUAL_ROWS = 20,
  MAX_ROWS = 1000,
  USUAL_CELLS = 50,
  MAX_CELLS = 10000, /* of a row, and at the end of a row, of the page */
  MAX_VALUE_BYTES = 400,
  PAGE_BYTES = 4 * 1024 * 1024,
  PAGE_TIME_US = G_USEC_PER_SEC / 2, /* so that a long search shows its progress, and what it has found */
};

/* ---- The query ---- */

typedef struct {
  RgArena arena;
  RgSlice table;
  RgScan scan; /* owns its filter */
  gint64 max_rows;
  gint64 max_cells;
  gint64 skipped_cells;
  gboolean whole_values;
} Query;

static void clear_query(Query *self) {
  rg_filter_unref(self->scan.query.filter);
  rg_arena_clear(&self->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Query, clear_query)

static RgSlice decode(const char *base64, RgArena *arena) {
  gsize len = 0;
  g_autofree guint8 *bytes = base64 != NULL ? g_base64_decode(base64, &len) : NULL;
  return rg_arena_copy(arena, rg_slice(bytes, len));
}

/* Leaves @number as it is if the field is absent. */
static gboolean read_number(const RgStatusRequest *request, const char *name, gint64 min, gint64 max, gint64 *number,
                            GError **error) {
  const char *text = rg_status_field(request, name);
  return text == NULL || g_ascii_string_to_signed(text, 10, min, max, number, NULL) ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "'%s' must be a number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, name, min, max);
}

static void read_bounds(Query *self, const RgStatusRequest *request) {
  RgScan *scan = &self->scan;
  scan->reversed = rg_status_field(request, "reversed") != NULL;
  rg_scan_set_bounds(scan, decode(rg_status_field(request, "start"), &self->arena),
                     decode(rg_status_field(request, "stop"), &self->arena));
  rg_scan_narrow_to_prefix(scan, decode(rg_status_field(request, "prefix"), &self->arena), &self->arena);
  const char *resume = rg_status_field(request, "resume"), *after = rg_status_field(request, "after");
  if (resume != NULL || after != NULL) {
    scan->start = decode(resume != NULL ? resume : after, &self->arena);
    scan->start_inclusive = resume != NULL;
  }
}

static void read_columns(Query *self, const char *list) {
  g_auto(GStrv) names = g_strsplit(list != NULL ? list : "", ",", -1);
  guint count = g_strv_length(names);
  RgColumn *columns = rg_arena_new(&self->arena, RgColumn, count);
  for (guint i = 0; i < count; i++)
    columns[i] = rg_column_parse(decode(names[i], &self->arena));
  self->scan.query.columns = columns;
  self->scan.query.n_columns = count;
}

static gboolean read_query(Query *self, const RgStatusRequest *request, GError **error) {
  *self = (Query){.scan = rg_scan_default(), .max_rows = USUAL_ROWS, .max_cells = USUAL_CELLS};
  RgQuery *query = &self->scan.query;
  gint64 versions = 1;
  if (!rg_status_require_table(request, &self->table, error) ||
      !read_number(request, "rows", 1, MAX_ROWS, &self->max_rows, error) ||
      !read_number(request, "cells", 1, MAX_CELLS, &self->max_cells, error) ||
      !read_number(request, "skip", 0, G_MAXINT32, &self->skipped_cells, error) ||
      !read_number(request, "versions", 1, G_MAXINT32, &versions, error) ||
      !read_number(request, "from", 0, G_MAXINT64, &query->time.min, error) ||
      !read_number(request, "to", 0, G_MAXINT64, &query->time.max, error))
    return FALSE;
  query->max_versions = (gint32)versions;
  self->whole_values = rg_status_field(request, "whole") != NULL;
  read_bounds(self, request);
  read_columns(self, rg_status_field(request, "columns"));
  RgSlice filter = decode(rg_status_field(request, "filter"), &self->arena);
  if (filter.len > 0 && (query->filter = rg_filter_parse_text(filter, error)) == NULL) {
    g_prefix_error(error, "Filter: "); /* by which the page shows it beside that field */
    return FALSE;
  }
  return TRUE;
}

/* ---- Cells ---- */

static gboolean is_readable(const char *text, const char *end) {
  for (; text < end; text = g_utf8_next_char(text)) {
    if (!g_unichar_isprint(g_utf8_get_char(text)) && *text != '\n' && *text != '\t')
      return FALSE;
  }
  return TRUE;
}

/* Text in any script is shown as it is, and all else as HBase's shell would. */
static json_t *json_of_preview(RgSlice value) {
  const char *text = value.len > 0 ? (const char *)value.data : "";
  gsize len = MIN(value.len, (gsize)MAX_VALUE_BYTES);
  while (len > MAX_VALUE_BYTES - 4 && len < value.len && (value.data[len] & 0xC0) == 0x80)
    len--;
  if (!g_utf8_validate_len(text, len, NULL) || !is_readable(text, text + len)) {
    g_autofree char *shown = rg_slice_show(value);
    return json_string(shown);
  }
  return len < value.len ? json_sprintf("%.*s... (%zu bytes)", (int)len, text, value.len) : json_stringn(text, len);
}

static json_t *json_of_base64(RgSlice bytes) {
  g_autofree char *base64 = g_base64_encode(bytes.data, bytes.len);
  return json_string_nocheck(base64);
}

/* `bytes` has the first @len of the value. The timestamp is text, since JavaScript would round a large one. */
static json_t *describe_cell(const RgCell *cell, gsize len) {
  return json_pack("{so so so so so so}", "family", rg_json_of_bytes(cell->family), "qualifier",
                   rg_json_of_bytes(cell->qualifier), "value", json_of_preview(cell->value), "timestamp",
                   json_sprintf("%" G_GINT64_FORMAT, cell->timestamp), "bytes",
                   json_of_base64(rg_slice(cell->value.data, len)), "size", json_integer(cell->value.len));
}

/* ---- A page ---- */

typedef struct {
  RgSink sink;
  const Query *query;
  json_t *rows;
  gsize n_bytes;
  guint n_cells;

  /* Of the latest row: */
  GString *key;
  json_t *row;
  gint64 n_seen_cells;
  gboolean in_row;   /* the scanner has more pieces of it */
  gboolean has_more; /* it has cells beyond those on the page */
} Page;

static void begin_row(Page *self, RgSlice key) {
  self->row = json_pack("{so s[] sb}", "key", rg_json_of_bytes(key), "cells", "hasMore", FALSE);
  json_array_append_new(self->rows, self->row);
  rg_string_assign(self->key, key);
  self->n_seen_cells = 0;
  self->has_more = FALSE;
}

static gboolean take_piece(RgSink *sink, const RgRow *piece, G_GNUC_UNUSED GError **error) {
  Page *self = (Page *)sink;
  if (!rg_slice_equal(piece->key, rg_slice_of_string(self->key)))
    begin_row(self, piece->key);
  self->in_row = piece->partial;
  json_t *cells = json_object_get(self->row, "cells");
  for (guint i = 0; i < piece->n_cells && !self->has_more; i++) {
    if (self->n_seen_cells++ < self->query->skipped_cells)
      continue;
    self->has_more = (gint64)json_array_size(cells) == self->query->max_cells || self->n_bytes >= PAGE_BYTES;
    if (self->has_more)
      break;
    const RgCell *cell = &piece->cells[i];
    gsize len = self->query->whole_values ? cell->value.len : MIN(cell->value.len, (gsize)MAX_VALUE_BYTES);
    json_array_append_new(cells, describe_cell(cell, len));
    self->n_bytes += cell->qualifier.len + len;
    self->n_cells++;
  }
  json_object_set_new(self->row, "hasMore", json_boolean(self->has_more));
  return TRUE;
}

static gboolean is_full(const Page *self) {
  return (gint64)json_array_size(self->rows) == self->query->max_rows || self->n_cells >= MAX_CELLS ||
         self->n_bytes >= PAGE_BYTES;
}

/* Fetches one row, or as much of it as the page takes. It may find none before @deadline_us, unless that is 0. */
static gboolean fetch_row(Page *self, RgScanner *scanner, RgCall *call, gint64 deadline_us, RgFetch *fetch,
                          GError **error) {
  do {
    gint64 left_us = MAX(deadline_us - g_get_monotonic_time(), 1);
    *fetch = (RgFetch){.max_rows = 1, .max_time_us = deadline_us != 0 && !self->in_row ? left_us : 0};
    if (!rg_scan_reply_fill(scanner, call, fetch, &self->sink, error))
      return FALSE;
  } while (self->in_row && !self->has_more && !fetch->finished);
  return TRUE;
}

/* Returns: (transfer full): where the next page starts, or JSON's null at the end of the scan.
 * A row is read in pieces and a search ends on time, unless the filter needs whole rows or one unbroken scan. */
static json_t *fill_page(Page *self, RgCall *call, GError **error) {
  RgScan scan = self->query->scan;
  gboolean is_unbroken = scan.query.filter != NULL && rg_filter_is_stateful(scan.query.filter);
  if (!is_unbroken && !rg_filter_needs_whole_rows(scan.query.filter))
    scan.batch = (guint)self->query->max_cells + 1;
  g_autoptr(RgScanner) scanner = NULL;
  gint64 deadline_us = g_get_monotonic_time() + PAGE_TIME_US;
  for (;;) {
    RgFetch fetch;
    if ((scanner == NULL && (scanner = rg_store_scan(call->store, self->query->table, &scan, error)) == NULL) ||
        !fetch_row(self, scanner, call, is_unbroken ? 0 : deadline_us, &fetch, error))
      return NULL;
    RgSlice last = rg_slice_of_string(self->key);
    if (fetch.finished || (last.len > 0 && rg_slice_equal(last, scan.stop)))
      return json_null();
    gboolean is_late = !is_unbroken && g_get_monotonic_time() >= deadline_us;
    if (is_late && fetch.n_rows == 0 && fetch.reached.len > 0 && !rg_slice_equal(fetch.reached, last) &&
        !rg_slice_equal(fetch.reached, self->query->scan.start))
      return json_pack("{so}", "resume", rg_json_of_bytes(fetch.reached));
    if (is_full(self) || (is_late && last.len > 0))
      return json_pack("{so}", "after", rg_json_of_bytes(last));
    is_unbroken |= is_late; /* there is no place to resume from, as before a cluster's first reply */
    if (self->in_row) {     /* a new scanner skips the rest of a wide row */
      g_clear_pointer(&scanner, rg_scanner_free);
      scan.start = last;
      scan.start_inclusive = self->in_row = FALSE;
    }
  }
}

gboolean rg_status_show_rows(const RgStatusRequest *request, GError **error) {
  g_auto(Query) query = {0};
  if (!read_query(&query, request, error))
    return FALSE;
  json_auto_t *rows = json_array();
  g_autoptr(GString) key = g_string_new(NULL);
  Page page = {{take_piece}, &query, rows, .key = key};
  json_t *next = fill_page(&page, request->call, error);
  return next != NULL && rg_status_write_json(request,
                                              json_pack("{sO so sb so}", "rows", rows, "lastKey",
                                                        json_of_base64(rg_slice_of_string(key)), "finished",
                                                        json_is_null(next), "next", next),
                                              error);
}

/* ---- One value ---- */

typedef struct {
  RgSink sink;
  RgCall *call;
} ValueSink;

static gboolean take_value(RgSink *sink, const RgRow *row, GError **error) {
  RgCall *call = ((ValueSink *)sink)->call;
  if (row->n_cells == 0)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "There is no such cell: it has been overwritten or deleted");
  if (!rg_call_reserve(call, row->cells->value.len, error))
    return FALSE;
  rg_buffer_append(call->out, row->cells->value.data, row->cells->value.len);
  return TRUE;
}

/* The first cell that the query selects in the row `start`. As an attachment, no browser renders it. */
gboolean rg_status_show_value(const RgStatusRequest *request, GError **error) {
  g_auto(Query) query = {0};
  if (!read_query(&query, request, error))
    return FALSE;
  RgGet get = {query.scan.start, query.scan.query, FALSE};
  ValueSink sink = {{take_value}, request->call};
  if (!rg_store_get(request->call->store, query.table, &get, 1, &sink.sink, error))
    return FALSE;
  rg_http_reply_add_header(request->reply, "Content-Disposition", "attachment");
  return TRUE;
}
