#include "store/leveldb/maintenance/rg-region-stats.h"

#include "base/rg-clock.h"
#include "store/leveldb/rows/rg-row-compactor.h"

enum { MOST_SAMPLES = 1024 };

typedef struct {
  GBytes *row;
  guint64 bytes_before;
} Sample;

typedef struct {
  RgSweep sweep;
  const RgRewriter *rewriter;
  guint64 sample_bytes; /* the least between two samples */
} Counter;

static void sample_clear(gpointer sample) {
  g_bytes_unref(((Sample *)sample)->row);
}

static gboolean stop_if_closing(RgSweep *sweep, GError **error) {
  return rg_rewriter_check_open(((Counter *)sweep)->rewriter, error);
}

/* The size is not known beforehand, so the samples are thinned out as they come. */
static void sample(RgCensus *self, Counter *counter, RgSlice row, guint64 bytes_before) {
  GArray *samples = self->samples;
  guint64 last = samples->len ? g_array_index(samples, Sample, samples->len - 1).bytes_before : 0;
  gboolean is_large = counter->sweep.bytes_kept - bytes_before >= counter->sample_bytes;
  if (bytes_before == last || (bytes_before - last < counter->sample_bytes && !is_large))
    return;
  Sample taken = {rg_slice_to_bytes(row), bytes_before};
  g_array_append_val(samples, taken);
  if (samples->len < MOST_SAMPLES)
    return;
  for (guint i = 0; i < samples->len; i++)
    g_array_remove_index(samples, i);
  counter->sample_bytes = MAX(counter->sample_bytes, 2 * bytes_before / MOST_SAMPLES);
}

static gboolean read_rows(RgCensus *self, Counter *counter, const RgShape *shape, GError **error) {
  g_auto(RgArena) arena = {0};
  RgPlan plan = rg_plan_everything(shape->families, shape->n_families, &arena);
  g_autoptr(RgRowCursor) cursor = rg_row_cursor_new(counter->sweep.stream.view, &plan, FALSE, NULL);
  gboolean read = rg_row_cursor_seek(cursor, rg_slice("", 0), TRUE, error);
  while (read && rg_slice_is_set(cursor->row)) {
    guint64 before = counter->sweep.bytes_kept;
    read = rg_sweep_row(&counter->sweep, cursor, &plan, NULL, error);
    if (read && counter->sweep.bytes_kept > before)
      sample(self, counter, cursor->row, before);
    read = read && rg_row_cursor_next(cursor, error);
  }
  return read;
}

gboolean rg_census_take(RgCensus *self, const RgRewriter *rewriter, const RgShape *shape, RgRegion *region,
                        gint64 ripe_before_ms, GError **error) {
  self->samples = g_array_new(FALSE, FALSE, sizeof(Sample));
  g_array_set_clear_func(self->samples, sample_clear);
  g_autoptr(RgDb) db = rg_db_slot_for_reading(&region->slot, error);
  if (db == NULL)
    return rg_region_blame(region, error);
  g_auto(RgView) view = rg_view_open(db);
  Counter counter = {{rg_clock_now_ms(), ripe_before_ms, {.view = &view}, .progress = stop_if_closing}, rewriter, 1};
  gboolean read = read_rows(self, &counter, shape, error);
  self->bytes_read = counter.sweep.bytes_read;
  self->bytes_kept = counter.sweep.bytes_kept;
  self->markers_dropped = counter.sweep.markers_dropped;
  self->garbage_at_ms = rg_sweep_next_garbage_ms(&counter.sweep);
  rg_sweep_clear(&counter.sweep);
  return read || rg_region_blame(region, error);
}

static guint64 distance(const RgCensus *self, guint index, guint64 bytes) {
  guint64 at = g_array_index(self->samples, Sample, index).bytes_before;
  return at > bytes ? at - bytes : bytes - at;
}

GPtrArray *rg_census_cuts(const RgCensus *self, guint n_pieces) {
  GPtrArray *cuts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  guint nearest = 0;
  for (guint piece = 1; piece < n_pieces && self->samples->len > 0; piece++) {
    guint64 ideal = self->bytes_kept / n_pieces * piece;
    while (nearest + 1 < self->samples->len && distance(self, nearest + 1, ideal) < distance(self, nearest, ideal))
      nearest++;
    GBytes *row = g_array_index(self->samples, Sample, nearest).row;
    if (cuts->len == 0 || cuts->pdata[cuts->len - 1] != row)
      g_ptr_array_add(cuts, g_bytes_ref(row));
  }
  return cuts;
}

void rg_census_clear(RgCensus *self) {
  g_clear_pointer(&self->samples, g_array_unref);
}
