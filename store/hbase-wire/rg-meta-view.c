/* A table has a row for its state, keyed by its name, and then a row for each region. The scanner lists all regions
 * of a table at once, so they cover its keys exactly even if they split or merge between two fetches. */
#include "store/hbase-wire/rg-meta-view.h"

#include "store/filter/rg-filter-run.h"
#include "store/filter/rg-filter.h"
#include "store/hbase-wire/rg-rpc-schema.h"
#include "store/rg-backend.h"

enum { REGION_INFO_BYTES = 256, MIN_CELLS = 8 };

typedef struct {
  RgScanner base;
  RgStore *store;
  RgArena arena;
  RgScan scan;
  RgFilterRun *filter; /* nullable */
  RgMetaFormat format;

  GPtrArray *tables; /* the names of those still to come, the next one last */
  RgSchema *table;
  GPtrArray *regions;
  gboolean is_placeholder;
  GPtrArray *spaces; /* in hbase:namespace, in place of all the above */
  guint rows_left;   /* of that table, or of the namespaces */
  gsize held_bytes;
} Scanner;

/* ---- Rows ---- */

void rg_meta_row_add(RgMetaRow *row, const char *column, RgSlice value) {
  RgColumn name = rg_column_parse(rg_slice_of_text(column));
  if (row->n_cells == 0 || (row->n_cells >= MIN_CELLS && (row->n_cells & (row->n_cells - 1)) == 0)) { /* full */
    RgCell *cells = rg_arena_new(&row->arena, RgCell, MAX(2 * row->n_cells, (guint)MIN_CELLS));
    row->cells = row->n_cells > 0 ? memcpy(cells, row->cells, row->n_cells * sizeof *cells) : cells;
  }
  row->cells[row->n_cells++] =
      (RgCell){name.family, name.qualifier, rg_arena_copy(&row->arena, value), row->timestamp, .type = RG_CELL_PUT};
}

/* ---- Selecting ---- */

/* rg_region_name_compare() takes a table's state row as equal to "table,,", which clients use as a bound. The length
 * breaks that tie. */
static gboolean is_within(const Scanner *self, RgSlice key, RgSlice bound, gboolean inclusive,
                          gboolean bound_is_upper) {
  if (bound.len == 0)
    return TRUE;
  int order = self->format.is_for_rpc ? rg_region_name_compare(key, bound) : rg_slice_compare(key, bound);
  if (order == 0)
    order = (key.len > bound.len) - (key.len < bound.len);
  return order == 0 ? inclusive : (order < 0) == bound_is_upper;
}

static gboolean is_within_scan(const Scanner *self, RgSlice key) {
  const RgScan *scan = &self->scan;
  return is_within(self, key, scan->start, scan->start_inclusive, scan->reversed) &&
         is_within(self, key, scan->stop, scan->stop_inclusive, !scan->reversed);
}

static gboolean is_asked_for(const RgQuery *query, const RgCell *cell) {
  gboolean named = query->n_columns == 0;
  for (const RgColumn *column = query->columns; !named && column < query->columns + query->n_columns; column++)
    named = rg_slice_equal(column->family, cell->family) &&
            (!rg_slice_is_set(column->qualifier) || rg_slice_equal(column->qualifier, cell->qualifier));
  return named && cell->timestamp >= query->time.min && cell->timestamp < query->time.max;
}

static void select_cells(Scanner *self, RgMetaRow *row) {
  RgFilterRun *filter = self->filter;
  guint n_offered = row->n_cells;
  row->n_cells = 0;
  if (filter != NULL && (rg_filter_run_finished(filter) || !rg_filter_run_begin_row(filter, row->key)))
    return;
  for (guint i = 0; i < n_offered && !(filter != NULL && rg_filter_run_finished(filter)); i++) {
    RgCell cell = row->cells[i];
    if (!is_asked_for(&self->scan.query, &cell))
      continue;
    RgCellDecision decision = filter ? rg_filter_run_offer(filter, &cell) : RG_CELL_INCLUDE;
    if (decision == RG_CELL_NEXT_FAMILY)
      break;
    cell.value = rg_arena_copy(&row->arena, cell.value);
    if (decision == RG_CELL_INCLUDE || decision == RG_CELL_INCLUDE_AND_NEXT_COLUMN)
      row->cells[row->n_cells++] = cell;
  }
  if (filter != NULL && !rg_filter_run_end_row(filter, row->cells, &row->n_cells))
    row->n_cells = 0;
}

/* These two leave @row without cells if the next row is not wanted. */
static void read_meta_row(Scanner *self, RgMetaRow *row) {
  guint left = --self->rows_left;
  guint index = self->scan.reversed ? left : self->regions->len - left;
  const RgRegionInfo *region = index > 0 ? self->regions->pdata[index - 1] : NULL;
  if (self->is_placeholder) /* omit the state row, so that the lookup ends with its first page */
    self->rows_left = 0;
  row->key = region ? rg_slice_of_bytes(region->name) : rg_slice_of_text(self->table->name);
  row->n_cells = 0;
  if ((region == NULL && !self->format.is_for_rpc) || !is_within_scan(self, row->key))
    return;
  rg_arena_reset(&row->arena);
  row->timestamp = region ? region->id : 0;
  self->format.describe(self->format.data, self->table, region, row);
  select_cells(self, row);
}

static void read_namespace_row(Scanner *self, RgMetaRow *row) {
  guint left = --self->rows_left;
  const RgNamespace *space = self->spaces->pdata[self->scan.reversed ? left : self->spaces->len - 1 - left];
  row->key = rg_slice_of_text(space->name);
  row->n_cells = 0;
  if (!is_within_scan(self, row->key))
    return;
  rg_arena_reset(&row->arena);
  g_autoptr(GBytes) descriptor = rg_protobuf_pack(rg_rpc_write_namespace(&row->arena, space));
  rg_meta_row_add(row, "info:d", rg_slice_of_bytes(descriptor));
  select_cells(self, row);
}

/* ---- Tables ---- */

static RgSlice table_of(RgSlice key) {
  const guint8 *comma = key.len > 0 ? memchr(key.data, ',', key.len) : NULL;
  return comma ? rg_slice(key.data, (gsize)(comma - key.data)) : key;
}

static int compare_names(gconstpointer a, gconstpointer b, gpointer reversed) {
  int order = rg_order_texts(a, b);
  return reversed ? order : -order;
}

static gboolean choose_tables(Scanner *self, GError **error) {
  RgSlice low = table_of(self->scan.reversed ? self->scan.stop : self->scan.start);
  RgSlice high = table_of(self->scan.reversed ? self->scan.start : self->scan.stop);
  /* Clients end one table's rows at its name and a space. */
  RgSlice last = rg_slice(high.data, high.len - (high.len > 0 && high.data[high.len - 1] == ' '));
  if (self->format.is_for_rpc && low.len > 0 && rg_slice_equal(low, last)) {
    g_ptr_array_add(self->tables, g_strndup((const char *)low.data, low.len));
    return TRUE;
  }
  g_autoptr(GPtrArray) schemas = rg_store_list_tables_in_brief(self->store, error);
  for (guint i = 0; schemas != NULL && i < schemas->len; i++) {
    const char *name = ((const RgSchema *)schemas->pdata[i])->name;
    gboolean is_in_range = rg_slice_compare(rg_slice_of_text(name), low) >= 0 &&
                           (high.len == 0 || rg_slice_compare(rg_slice_of_text(name), high) <= 0);
    if (is_in_range || !self->format.is_for_rpc) /* bounds that compare as bytes need not name a table */
      g_ptr_array_add(self->tables, g_strdup(name));
  }
  g_ptr_array_sort_with_data(self->tables, compare_names, GINT_TO_POINTER(self->scan.reversed));
  return schemas != NULL;
}

static void use_one_region(Scanner *self, const char *name) {
  g_clear_pointer(&self->table, rg_schema_free);
  self->table = rg_schema_new(rg_slice_of_text(name), NULL);
  self->table->enabled = TRUE;
  RgRegionInfo *region = g_new(RgRegionInfo, 1);
  *region = (RgRegionInfo){.name = rg_region_name_new(name, rg_slice("", 0), 1),
                           .start = g_bytes_new(NULL, 0),
                           .end = g_bytes_new(NULL, 0),
                           .id = 1};
  self->regions = g_ptr_array_new_with_free_func((GDestroyNotify)rg_region_info_free);
  g_ptr_array_add(self->regions, region);
}

/* A table that does not exist has no rows.
 *
 * HBase's client retries a failed region lookup for minutes, whatever the error. So a table that it may not read, or
 * that may not exist, gets one placeholder region. The call to that region is then refused, and is not retried. */
static gboolean enter_next_table(Scanner *self, GError **error) {
  g_autofree char *name = g_ptr_array_steal_index(self->tables, self->tables->len - 1);
  g_clear_pointer(&self->table, rg_schema_free);
  g_clear_pointer(&self->regions, g_ptr_array_unref);
  g_autoptr(GError) failure = NULL;
  self->table = rg_store_describe_table_in_brief(self->store, rg_slice_of_text(name), &failure);
  self->regions = self->table ? rg_store_list_regions(self->store, rg_slice_of_text(name), &failure) : NULL;
  self->is_placeholder =
      self->format.is_for_rpc && self->scan.reversed && g_error_matches(failure, RG_ERROR, RG_ERROR_ACCESS_DENIED);
  if (self->is_placeholder || rg_namespace_view_applies(rg_slice_of_text(name), failure))
    use_one_region(self, name);
  if (self->regions == NULL)
    return rg_error_is_argument(failure) || g_error_matches(failure, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND) ||
           rg_fail_with(error, g_steal_pointer(&failure));
  self->rows_left = self->regions->len + 1;
  self->held_bytes = 0;
  for (guint i = 0; i < self->regions->len; i++)
    self->held_bytes += REGION_INFO_BYTES + 3 * g_bytes_get_size(((RgRegionInfo *)self->regions->pdata[i])->start);
  return TRUE;
}

/* ---- The scanner ---- */

static gboolean deliver_rows(Scanner *self, RgMetaRow *row, RgFetch *fetch, RgSink *sink, GError **error) {
  while (!(fetch->finished = self->rows_left == 0 && self->tables->len == 0) && !rg_fetch_is_full(fetch)) {
    if (self->rows_left == 0) {
      if (!enter_next_table(self, error))
        return FALSE;
      continue;
    }
    (self->spaces ? read_namespace_row : read_meta_row)(self, row);
    if (self->filter != NULL && rg_filter_run_error(self->filter) != NULL)
      return rg_fail_with(error, g_error_copy(rg_filter_run_error(self->filter)));
    if (row->n_cells == 0)
      continue;
    RgRow found = {row->key, row->cells, row->n_cells, FALSE};
    if (!sink->take_row(sink, &found, error))
      return FALSE;
    rg_fetch_count_row(fetch, &found);
  }
  return TRUE;
}

static gboolean fetch_rows(RgScanner *base, RgFetch *fetch, RgSink *sink, GError **error) {
  RgMetaRow row = {0};
  gboolean fetched = deliver_rows((Scanner *)base, &row, fetch, sink, error);
  rg_arena_clear(&row.arena);
  return fetched;
}

static gsize held_bytes(const RgScanner *base) {
  const Scanner *self = (const Scanner *)base;
  return sizeof *self + self->arena.bytes_taken + self->held_bytes + self->tables->len * (gsize)REGION_INFO_BYTES +
         rg_filter_held_bytes(self->scan.query.filter);
}

static void scanner_free(RgScanner *base) {
  Scanner *self = (Scanner *)base;
  g_clear_pointer(&self->filter, rg_filter_run_free);
  rg_filter_unref(self->scan.query.filter);
  g_clear_pointer(&self->table, rg_schema_free);
  g_clear_pointer(&self->regions, g_ptr_array_unref);
  g_clear_pointer(&self->spaces, g_ptr_array_unref);
  g_ptr_array_unref(self->tables);
  if (self->format.free_data != NULL)
    self->format.free_data((gpointer)self->format.data);
  rg_arena_clear(&self->arena);
  g_free(self);
}

static Scanner *scanner_new(RgStore *store, const RgScan *scan, RgMetaFormat format) {
  static const RgScannerMethods methods = {fetch_rows, held_bytes, scanner_free};
  Scanner *self = g_new0(Scanner, 1);
  self->base.methods = &methods;
  self->store = store;
  self->scan = rg_scan_copy(scan, &self->arena);
  self->scan.reversed = scan->reversed != FALSE;
  if (scan->query.filter != NULL)
    self->filter = rg_filter_run_new(rg_filter_ref(scan->query.filter), self->scan.reversed, FALSE);
  self->format = format;
  self->tables = g_ptr_array_new_with_free_func(g_free);
  return self;
}

RgScanner *rg_meta_view_scan(RgStore *store, const RgScan *scan, RgMetaFormat format, GError **error) {
  g_autoptr(RgScanner) scanner = &scanner_new(store, scan, format)->base;
  return choose_tables((Scanner *)scanner, error) ? g_steal_pointer(&scanner) : NULL;
}

gboolean rg_namespace_view_applies(RgSlice table, const GError *failure) {
  return g_error_matches(failure, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND) &&
         rg_slice_equal(table, rg_slice_of_text(RG_NAMESPACE_TABLE));
}

RgScanner *rg_namespace_view_scan(RgStore *store, const RgScan *scan, GError **error) {
  GPtrArray *spaces = rg_store_list_namespaces(store, error);
  if (spaces == NULL)
    return NULL;
  Scanner *self = scanner_new(store, scan, (RgMetaFormat){0});
  self->spaces = spaces;
  self->rows_left = spaces->len;
  self->held_bytes = spaces->len * (gsize)REGION_INFO_BYTES;
  return &self->base;
}
