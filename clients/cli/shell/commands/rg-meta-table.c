#include "clients/cli/shell/commands/rg-meta-table.h"

#include "store/filter/rg-filter-run.h"

typedef struct {
  const RgSession *session;
  const RgScan *scan;
  RgSink *sink;
  RgFilterRun *run; /* nullable */
  guint64 n_rows;
} MetaScan;

gboolean rg_meta_table_is_named(const RgInvocation *call) {
  return !rg_store_supports(rg_store_of(call), RG_STORE_SYSTEM_TABLES) &&
         rg_slice_equal(rg_argument(call, 0), rg_slice_of_text("hbase:meta"));
}

char *rg_region_describe(const RgRegionInfo *region, const RgOutput *output) {
  g_autofree char *hash = rg_output_show(output, rg_region_name_hash(rg_slice_of_bytes(region->name)));
  g_autofree char *name = rg_output_show(output, rg_slice_of_bytes(region->name));
  g_autofree char *start = rg_output_show(output, rg_slice_of_bytes(region->start));
  g_autofree char *end = rg_output_show(output, rg_slice_of_bytes(region->end));
  return g_strdup_printf("{ENCODED => %s, NAME => '%s', STARTKEY => '%s', ENDKEY => '%s'}", hash, name, start, end);
}

char *rg_region_server(const RgRegionInfo *region, const RgSession *session) {
  return region->host ? g_strdup_printf("%s:%u", region->host, region->port) : g_strdup(session->server);
}

static gboolean is_in_range(const RgScan *scan, RgSlice key) {
  int direction = scan->reversed ? -1 : 1;
  return (scan->start.len == 0 || direction * rg_slice_compare(key, scan->start) > -scan->start_inclusive) &&
         (scan->stop.len == 0 || direction * rg_slice_compare(key, scan->stop) < scan->stop_inclusive);
}

static gboolean is_selected(const RgQuery *query, const RgCell *cell) {
  gboolean selected = query->n_columns == 0;
  for (const RgColumn *column = query->columns; !selected && column < query->columns + query->n_columns; column++) {
    selected = rg_slice_equal(column->family, cell->family) &&
               (!rg_slice_is_set(column->qualifier) || rg_slice_equal(column->qualifier, cell->qualifier));
  }
  return selected && cell->timestamp >= query->time.min && cell->timestamp < query->time.max;
}

static gboolean offer_region(MetaScan *self, const RgRegionInfo *region, gboolean enabled, GError **error) {
  RgSlice key = rg_slice_of_bytes(region->name);
  if (!is_in_range(self->scan, key) || (self->scan->limit > 0 && self->n_rows == self->scan->limit) ||
      (self->run && (rg_filter_run_finished(self->run) || !rg_filter_run_begin_row(self->run, key))))
    return TRUE;
  g_autofree char *description = rg_region_describe(region, &self->session->output);
  const char *const columns[][2] = {
      {"regioninfo", description}, {"server", self->session->server}, {"state", enabled ? "OPEN" : "CLOSED"}};
  g_auto(RgArena) arena = {0};
  RgCell cells[G_N_ELEMENTS(columns)];
  guint n_cells = 0;
  RgCellDecision decision = RG_CELL_INCLUDE;
  for (gsize i = 0; i < G_N_ELEMENTS(columns) && decision != RG_CELL_NEXT_FAMILY; i++) {
    RgCell cell = {rg_slice_of_text("info"), rg_slice_of_text(columns[i][0]), rg_slice_of_text(columns[i][1]),
                   .timestamp = region->id, .type = RG_CELL_PUT};
    if (!is_selected(&self->scan->query, &cell))
      continue;
    decision = self->run ? rg_filter_run_offer(self->run, &cell) : RG_CELL_INCLUDE;
    cell.value = rg_arena_copy(&arena, cell.value);
    if (decision == RG_CELL_INCLUDE || decision == RG_CELL_INCLUDE_AND_NEXT_COLUMN)
      cells[n_cells++] = cell;
  }
  if (self->run ? !rg_filter_run_end_row(self->run, cells, &n_cells) : n_cells == 0)
    return TRUE;
  self->n_rows++;
  return self->sink->take_row(self->sink, &(RgRow){key, cells, n_cells, FALSE}, error);
}

static gpointer item_in_order(const GPtrArray *items, guint index, gboolean reversed) {
  return items->pdata[reversed ? items->len - 1 - index : index];
}

static int compare_tables(gconstpointer a, gconstpointer b) {
  return strcmp((*(RgSchema *const *)a)->name, (*(RgSchema *const *)b)->name);
}

gboolean rg_meta_table_scan(const RgInvocation *call, const RgScan *scan, RgSink *sink, GError **error) {
  g_autoptr(GPtrArray) tables = rg_store_list_tables(rg_store_of(call), error);
  if (tables == NULL)
    return FALSE;
  g_ptr_array_sort(tables, compare_tables);
  g_autoptr(RgFilterRun) run = scan->query.filter ? rg_filter_run_new(scan->query.filter, scan->reversed, FALSE) : NULL;
  MetaScan self = {rg_session_of(call), scan, sink, run, 0};
  for (guint i = 0; i < tables->len; i++) {
    const RgSchema *table = item_in_order(tables, i, scan->reversed);
    g_autoptr(GPtrArray) regions = rg_store_list_regions(rg_store_of(call), rg_slice_of_text(table->name), error);
    if (regions == NULL)
      return FALSE;
    for (guint j = 0; j < regions->len; j++) {
      if (!offer_region(&self, item_in_order(regions, j, scan->reversed), table->enabled, error))
        return FALSE;
    }
  }
  const GError *failure = run ? rg_filter_run_error(run) : NULL;
  if (failure != NULL)
    g_propagate_error(error, g_error_copy(failure));
  return failure == NULL;
}
