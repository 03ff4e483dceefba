#include "store/leveldb/rg-local-scanner.h"

#include "base/rg-clock.h"
#include "store/filter/rg-filter.h"

enum { PREFETCH_MIN_ROWS = 4096, PREFETCH_MIN_ROWS_PER_MATCH = 32 };

void rg_local_scanner_move_to(RgLocalScanner *self, RgSlice row, gboolean inclusive) {
  rg_string_assign(self->position, row);
  self->position_inclusive = inclusive;
}

gboolean rg_local_scanner_is_past_stop(const RgLocalScanner *self, RgSlice row) {
  if (self->scan.stop.len == 0)
    return FALSE;
  int order = rg_slice_compare(row, self->scan.stop);
  return order == 0 ? !self->scan.stop_inclusive : (order < 0) == self->scan.reversed;
}

static void release_region(RgLocalScanner *self) {
  g_clear_pointer(&self->prefetched, rg_filter_prefetcher_free);
  rg_read_view_close(&self->view);
  g_clear_pointer(&self->region, rg_region_unref);
}

/* As in HBase, a filter's state is reset in each region. Only user-chosen boundaries count, so that automatic splits do
 * not change a scan's result. */
static void cross_boundary(RgLocalScanner *self, const RgRegion *above) {
  if (above->spec.boundary != RG_BOUNDARY_USER)
    return;
  g_clear_pointer(&self->filter, rg_filter_run_free);
  rg_row_limit_end_page(&self->limit);
  self->finished |= self->limit.reached;
}

void rg_local_scanner_leave_region(RgLocalScanner *self) {
  gboolean reversed = self->scan.reversed;
  RgSlice edge = reversed ? self->region->spec.start : self->region->spec.end;
  gboolean stops_at_edge = reversed && rg_slice_equal(edge, self->scan.stop);
  self->finished |= edge.len == 0 || stops_at_edge || rg_local_scanner_is_past_stop(self, edge);
  rg_local_scanner_move_to(self, edge, !reversed);
  if (reversed)
    cross_boundary(self, self->region);
  release_region(self);
}

static RgRegion *region_at_position(const RgLocalScanner *self, const RgTable *table) {
  RgSlice row = rg_slice_of_string(self->position);
  if (self->scan.reversed && row.len == 0)
    return rg_table_region(table, table->regions->len - 1);
  guint index = rg_table_locate(table, row);
  gboolean below = self->scan.reversed && !self->position_inclusive &&
                   rg_slice_equal(row, rg_table_region(table, index)->spec.start);
  return rg_table_region(table, index - below);
}

static gboolean follow_schema(RgLocalScanner *self, RgCompiledSchema *compiled, GError **error) {
  if (compiled == self->compiled)
    return TRUE;
  if (self->scan.batch > 0 && self->scan.query.filter && rg_filter_needs_whole_rows(self->scan.query.filter))
    return rg_fail(error, RG_ERROR_INCOMPATIBLE_FILTER,
                   "Cannot set batch on a scan using a filter that needs whole rows: leave out one or the other");
  g_clear_pointer(&self->prefetched, rg_filter_prefetcher_free);
  g_clear_pointer(&self->prefetcher, rg_filter_prefetcher_free);
  if (!rg_read_plan_init(&self->plan, &self->scan.query, compiled->families, compiled->n_families, &self->arena, error))
    return FALSE;
  g_clear_pointer(&self->compiled, rg_compiled_schema_unref);
  self->compiled = rg_compiled_schema_ref(compiled);
  return TRUE;
}

static gboolean enter_region(RgLocalScanner *self, const RgTable *table, GError **error) {
  RgRegion *region = region_at_position(self, table);
  g_autoptr(RgDb) db = rg_lazy_db_for_reading(&region->lazy_db, error);
  if (db == NULL)
    return rg_region_prefix_error(region, error);
  self->region = rg_region_ref(region);
  self->incarnation = table->incarnation;
  if (self->prefetcher != NULL && rg_filter_prefetcher_hand_over(self->prefetcher, region, &self->view, &self->now)) {
    self->prefetched = g_steal_pointer(&self->prefetcher);
  } else {
    g_clear_pointer(&self->prefetcher, rg_filter_prefetcher_free);
    self->view = rg_read_view_open(db);
    self->now = rg_clock_now_ms();
  }
  if (!self->scan.reversed && rg_slice_equal(rg_slice_of_string(self->position), region->spec.start))
    cross_boundary(self, region);
  if (self->filter == NULL && self->scan.query.filter != NULL)
    self->filter = rg_filter_run_new(self->scan.query.filter, self->scan.reversed, TRUE);
  return TRUE;
}

static gboolean is_selective(const RgLocalScanner *self) {
  return self->scan.query.filter != NULL && self->scan.batch == 0 && self->rows_seen >= PREFETCH_MIN_ROWS &&
         self->rows_seen / PREFETCH_MIN_ROWS_PER_MATCH >= self->rows_delivered &&
         rg_filter_prefetcher_suits(self->scan.query.filter);
}

static void start_prefetcher(RgLocalScanner *self, const RgTable *table) {
  gboolean reversed = self->scan.reversed;
  RgSlice edge = reversed ? self->region->spec.start : self->region->spec.end;
  guint index;
  if (self->prefetcher == NULL && is_selective(self) && edge.len > 0 && !rg_local_scanner_is_past_stop(self, edge) &&
      rg_table_find_region(table, self->region, &index))
    self->prefetcher =
        rg_filter_prefetcher_new(rg_table_region(table, reversed ? index - 1 : index + 1), &self->plan, reversed);
  if (self->prefetcher != NULL)
    rg_filter_prefetcher_start(self->prefetcher);
}

gboolean rg_local_scanner_prepare(RgLocalScanner *self, GError **error) {
  g_autoptr(RgTable) table = self->scan.even_disabled
                                 ? rg_local_find_table(self->store, self->table_name, error)
                                 : rg_local_find_enabled_table(self->store, self->table_name, error);
  if (table == NULL)
    return FALSE;
  if (self->in_row)
    return TRUE;
  if (self->incarnation != table->incarnation)
    release_region(self);
  if (!follow_schema(self, table->compiled, error) || (self->region == NULL && !enter_region(self, table, error)))
    return FALSE;
  start_prefetcher(self, table);
  return TRUE;
}

void rg_local_scanner_end_fetch(RgLocalScanner *self) {
  if (self->prefetcher != NULL)
    rg_filter_prefetcher_stop(self->prefetcher);
  if (self->failure != NULL || self->finished) {
    g_clear_pointer(&self->prefetcher, rg_filter_prefetcher_free);
    release_region(self);
  }
}

static gsize held_bytes(const RgScanner *base) {
  const RgLocalScanner *self = (const RgLocalScanner *)base;
  gsize bytes = sizeof *self + MAX(self->arena.bytes_taken, 512) + self->position->allocated_len;
  for (guint i = 0; self->pending && i < self->pending->n_cells; i++)
    bytes += sizeof(RgCell) + self->pending->cells[i].qualifier.len + self->pending->cells[i].value.len;
  bytes += rg_filter_prefetcher_held_bytes(self->prefetcher) + rg_filter_prefetcher_held_bytes(self->prefetched);
  return bytes + (self->scan.query.filter ? rg_filter_held_bytes(self->scan.query.filter) : 0);
}

static void scanner_free(RgScanner *base) {
  RgLocalScanner *self = (RgLocalScanner *)base;
  g_clear_pointer(&self->prefetcher, rg_filter_prefetcher_free);
  release_region(self);
  g_clear_pointer(&self->filter, rg_filter_run_free);
  g_clear_pointer(&self->scan.query.filter, rg_filter_unref);
  g_clear_pointer(&self->compiled, rg_compiled_schema_unref);
  g_clear_pointer(&self->offset.qualifier, g_bytes_unref);
  g_clear_error(&self->failure);
  g_string_free(self->position, TRUE);
  g_free(self->pending);
  rg_arena_clear(&self->arena);
  g_free(self);
}

RgScanner *rg_local_scan(RgStore *store, RgSlice table, const RgScan *scan, GError **error G_GNUC_UNUSED) {
  static const RgScannerMethods methods = {rg_local_scanner_fetch, held_bytes, scanner_free};
  RgLocalScanner *self = g_new0(RgLocalScanner, 1);
  self->base.methods = &methods;
  self->store = rg_local(store);
  self->table_name = rg_arena_copy(&self->arena, table);
  self->scan = rg_scan_copy(scan, &self->arena);
  self->scan.reversed = scan->reversed != FALSE;
  if (scan->query.filter != NULL)
    rg_filter_ref(scan->query.filter);
  self->limit = rg_row_limit_of(&self->scan);
  self->position = g_string_new(NULL);
  rg_local_scanner_move_to(self, scan->start, scan->start_inclusive);
  return &self->base;
}
