/* The routes for stateless scans and for scanners. */
#include "server/rest/rest.pb-c.h"
#include "server/rest/rg-cell-writer.h"
#include "server/rest/rg-document.h"
#include "server/rest/rg-pager.h"
#include "server/rest/rg-routes.h"
#include "store/filter/rg-filter.h"

/* ---- GET /table/prefix* and /table/start,end ---- */

static void read_column_parameters(RgExchange *self, RgQuery *query) {
  RgSlice parameters = self->request->query;
  RgColumn *columns = rg_arena_new(&self->arena, RgColumn, parameters.len / strlen("column="));
  guint n_columns = 0;
  for (RgSlice text; rg_slice_is_set(text = rg_query_string_next(&parameters, "column"));) {
    if (text.len > 0)
      columns[n_columns++] = rg_exchange_column(self, text);
  }
  query->columns = columns;
  query->n_columns = n_columns;
}

static void read_query_parameters(RgExchange *self, RgQuery *query) {
  read_column_parameters(self, query);
  rg_exchange_columns(self, self->path[2], query);
  query->time.min = rg_exchange_number_parameter(self, "starttime", 0, G_MAXINT64, 0);
  query->time.max = rg_exchange_number_parameter(self, "endtime", 0, G_MAXINT64, G_MAXINT64);
  rg_exchange_time_range(self, self->path[3], query);
  gint64 versions = rg_exchange_number_parameter(self, "v", 1, G_MAXINT32, 1);
  query->max_versions = (gint32)rg_exchange_number_parameter(self, "maxversions", 1, G_MAXINT32, versions);
  RgSlice caches_blocks = rg_exchange_parameter(self, "cacheblocks");
  RgQueryOptions options = {.skips_block_cache = (caches_blocks.len > 0 && !rg_http_text_is(caches_blocks, "true")) ||
                                                 rg_slice_is_set(rg_exchange_parameter(self, "nocache"))};
  query->options = rg_query_options_keep(&options, &self->arena);
}

static RgScan read_scan(RgExchange *self, RgFilter *filter, RgSlice start, RgSlice end) {
  RgScan scan = rg_scan_default();
  scan.query.filter = filter;
  read_query_parameters(self, &scan.query);
  scan.reversed = rg_exchange_flag_parameter(self, "reversed");
  gint64 batch = rg_exchange_number_parameter(self, "batchsize", -1, G_MAXINT32, 0);
  scan.batch = (guint)MAX(batch, 0);
  rg_scan_set_bounds(&scan, rg_exchange_key(self, start), rg_exchange_key(self, end));
  return scan;
}

/* With @like_get, the answer is one CellSet, or the first value raw, or 404. */
static void send_scan(RgExchange *self, const RgScan *scan, gboolean like_get) {
  guint64 limit = (guint64)rg_exchange_number_parameter(self, "limit", 0, G_MAXINT64, G_MAXINT64);
  if (!rg_exchange_choose_reply(self, like_get ? RG_CELL_FORMATS "r" : RG_CELL_FORMATS) ||
      !rg_exchange_check_raw_reply(self, &scan->query))
    return;
  if (!rg_pager_send_scan(self, scan, limit, !like_get) && like_get)
    rg_exchange_fail(self, 404, "Not found: no row in '%s' has such cells", rg_exchange_show(self, self->path[1]));
}

void rg_route_scan_prefix(RgExchange *self) {
  g_autoptr(RgFilter) filter = rg_exchange_filter_parameter(self);
  RgScan scan = read_scan(self, filter, rg_exchange_parameter(self, "startrow"), rg_exchange_parameter(self, "endrow"));
  RgSlice prefix = rg_exchange_key(self, rg_slice(self->path[1].data, self->path[1].len - 1));
  rg_scan_narrow_to_prefix(&scan, prefix, &self->arena);
  send_scan(self, &scan, self->path[2].len > 0 || self->path[3].len > 0);
}

void rg_route_scan_range(RgExchange *self) {
  if (rg_exchange_parameter(self, "startrow").len > 0 || rg_exchange_parameter(self, "endrow").len > 0)
    rg_exchange_fail(self, 400, "The path names a range of rows, so startrow and endrow cannot");
  g_autoptr(RgFilter) filter = rg_exchange_filter_parameter(self);
  RgSlice end = self->path[1];
  RgSlice start = rg_slice_cut(&end, ',');
  RgScan scan = read_scan(self, filter, start, end);
  send_scan(self, &scan, TRUE);
}

/* ---- Scanners ---- */

static void read_scanner(RgExchange *self, json_t *document, RgScan *scan) {
  RgQuery *query = &scan->query;
  rg_scan_set_bounds(scan, rg_document_bytes_at(self, document, "startRow"),
                     rg_document_bytes_at(self, document, "endRow"));
  query->time.min = rg_document_number_at(self, document, "startTime", 0, G_MAXINT64, 0);
  query->time.max = rg_document_number_at(self, document, "endTime", 0, G_MAXINT64, G_MAXINT64);
  query->max_versions = (gint32)rg_document_number_at(self, document, "maxVersions", 1, G_MAXINT32, G_MAXINT32);
  json_t *names = json_object_get(document, "column");
  RgColumn *columns = rg_arena_new(&self->arena, RgColumn, rg_document_count(names));
  for (; query->n_columns < rg_document_count(names); query->n_columns++)
    columns[query->n_columns] =
        rg_column_parse(rg_document_bytes(self, rg_document_item(names, query->n_columns), "column"));
  query->columns = columns;
}

static const RgQueryOptions *read_scanner_options(RgExchange *self, json_t *document) {
  RgQueryOptions options = {.skips_block_cache = !rg_document_flag_at(self, document, "cacheBlocks", TRUE)};
  json_t *list = json_object_get(document, "labels");
  guint n_labels = (guint)rg_document_count(list);
  RgSlice *labels = rg_arena_new(&self->arena, RgSlice, n_labels);
  for (guint i = 0; i < n_labels; i++)
    labels[i] = rg_document_text(self, rg_document_item(list, i), "A label");
  if (n_labels > 0)
    rg_attribute_list_add_labels(&options.attributes, labels, n_labels, &self->arena);
  return rg_query_options_keep(&options, &self->arena);
}

static gboolean ignore_row(G_GNUC_UNUSED RgSink *sink, G_GNUC_UNUSED const RgRow *row, G_GNUC_UNUSED GError **error) {
  return TRUE;
}

/* Rejects an unknown family when the scanner is opened; the first fetch reports any other failure. It asks by a get
 * that finds nothing, as a cluster's schema would need its master, and more rights than reading. */
static gboolean check_families(RgExchange *self, const RgScan *scan) {
  RgGet get = {.row = scan->start.len > 0 ? scan->start : rg_slice("", 1), .query = rg_query_default()};
  get.query.columns = scan->query.columns;
  get.query.n_columns = scan->query.n_columns;
  get.query.time.max = 0;
  if (get.query.n_columns > 0 &&
      !rg_store_get(self->call->store, self->table, &get, 1, &(RgSink){ignore_row}, &self->error) &&
      !g_error_matches(self->error, RG_ERROR, RG_ERROR_NO_SUCH_FAMILY))
    g_clear_error(&self->error);
  return rg_exchange_ok(self);
}

void rg_route_open_scanner(RgExchange *self) {
  static const RgDocumentType type = {"Scanner", &rest__scanner__descriptor};
  static const char *const fields[] = {"startRow",    "endRow", "column",  "batch",       "startTime", "endTime",
                                       "maxVersions", "filter", "caching", "cacheBlocks", "labels",    NULL};
  g_autoptr(json_t) document = rg_document_read(self, &type, NULL);
  if (document == NULL || !rg_document_check_object(self, document, "A Scanner", fields))
    return;
  RgScan scan = rg_scan_default();
  read_scanner(self, document, &scan);
  scan.query.options = read_scanner_options(self, document);
  gint64 batch = rg_document_number_at(self, document, "batch", -1, G_MAXINT64, 0);
  rg_document_number_at(self, document, "caching", G_MININT32, G_MAXINT32, 0); /* it cannot change the answer */
  RgSlice filter_text = rg_document_text_at(self, document, "filter");
  g_autoptr(RgFilter) filter = filter_text.len > 0 ? rg_json_filter_parse(self, filter_text) : NULL;
  scan.query.filter = filter;
  if (!rg_exchange_ok(self) || !check_families(self, &scan))
    return;
  gint32 id = rg_pager_open(self, &scan, batch > 0 ? (guint64)batch : G_MAXUINT64);
  g_autofree char *suffix = g_strdup_printf("/%d", id);
  if (id >= 0)
    rg_exchange_created(self, suffix);
}

/* Returns -1, which is never a scanner's id, if the path has no valid id. */
static gint32 read_scanner_id(RgExchange *self) {
  guint64 id;
  return g_ascii_string_to_unsigned(rg_exchange_show(self, self->path[2]), 10, 0, G_MAXINT32, &id, NULL) ? (gint32)id
                                                                                                         : -1;
}

void rg_route_read_scanner(RgExchange *self) {
  gint64 max_cells = rg_exchange_number_parameter(self, "c", -1, G_MAXINT64, 0);
  gint64 max_rows = rg_exchange_number_parameter(self, "n", -1, G_MAXINT64, 0);
  RgPageSize size = {(guint64)MAX(max_cells, 0), max_rows > 0 ? (guint64)max_rows : G_MAXUINT64};
  if (rg_exchange_choose_reply(self, RG_CELL_FORMATS "r"))
    rg_pager_send_page(self, read_scanner_id(self), size);
}

void rg_route_close_scanner(RgExchange *self) {
  rg_pager_close(self, read_scanner_id(self));
}
