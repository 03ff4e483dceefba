#include "store/leveldb/rg-local-store-private.h"

#include "base/rg-clock.h"
#include "store/leveldb/rows/rg-key.h"
#include "store/leveldb/rows/rg-row-reader.h"

/* What the gets of one call share. */
typedef struct {
  const RgTable *table;
  RgRowReader reader;
  RgReadPlan plan;
  GString *key;
} Getter;

static gboolean read_cells(Getter *self, const RgGet *get, const RgReadView *view, GError **error) {
  RgRowReader *reader = &self->reader;
  RgSlice *heads = rg_arena_new(&reader->arena, RgSlice, self->plan.n_families);
  for (guint i = 0; i < self->plan.n_families; i++) {
    RgSlice key = rg_key_of_head(self->key, self->plan.families[i].family->id, get->row);
    if (!rg_db_get(view->db, view->snapshot, key, &reader->arena, &heads[i], error))
      return FALSE;
  }
  RgRowOffset offset = {0};
  gboolean stops_early = get->first_cell_only && reader->filter == NULL;
  reader->stream.view = view;
  gboolean read = rg_row_reader_read(reader, get->row, heads, &offset, stops_early ? 0 : G_MAXUINT, error);
  g_clear_pointer(&offset.qualifier, g_bytes_unref);
  rg_cell_stream_clear(&reader->stream);
  return read && rg_row_reader_end_row(reader, error);
}

static gboolean read_row(Getter *self, const RgGet *get, GError **error) {
  RgRowReader *reader = &self->reader;
  const RgCompiledSchema *compiled = self->table->compiled;
  rg_row_reader_reset(reader);
  if (!rg_read_plan_init(&self->plan, &get->query, compiled->families, compiled->n_families, &reader->arena, error))
    return FALSE;
  g_autoptr(RgFilterRun) filter = get->query.filter ? rg_filter_run_new(get->query.filter, FALSE, TRUE) : NULL;
  reader->filter = filter;
  if (filter && (rg_filter_run_finished(filter) || !rg_filter_run_begin_row(filter, get->row)))
    return rg_row_reader_check_filter(reader, error);

  RgRegion *region = rg_table_region(self->table, rg_table_locate(self->table, get->row));
  atomic_fetch_add_explicit(&region->rows_read, 1, memory_order_relaxed);
  g_autoptr(RgDb) db = rg_lazy_db_for_reading(&region->lazy_db, error);
  if (db == NULL)
    return rg_region_prefix_error(region, error);
  g_auto(RgReadView) view = rg_read_view_open(db);
  return read_cells(self, get, &view, error) || rg_region_prefix_error(region, error);
}

gboolean rg_local_get(RgStore *store, RgSlice table_name, const RgGet *gets, guint n_gets, RgSink *sink,
                      GError **error) {
  g_autoptr(RgTable) table = rg_local_find_enabled_table(rg_local(store), table_name, error);
  if (table == NULL)
    return FALSE;
  g_autoptr(GString) key = g_string_new(NULL);
  Getter getter = {.table = table, .key = key};
  RgRowReader *reader = &getter.reader;
  *reader = (RgRowReader){&getter.plan, .now = rg_clock_now_ms(), .max_bytes = rg_local_max_row_bytes(rg_local(store))};

  gboolean done = TRUE;
  for (const RgGet *get = gets; done && get < gets + n_gets; get++) {
    done = read_row(&getter, get, error);
    guint n_cells = get->first_cell_only ? MIN(reader->n_cells, 1) : reader->n_cells;
    done = done && sink->take_row(sink, &(RgRow){get->row, reader->cells, n_cells, FALSE}, error);
  }
  rg_row_reader_clear(reader);
  return done;
}
