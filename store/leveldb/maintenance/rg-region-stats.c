#include "store/leveldb/maintenance/rg-region-stats.h"

#include "store/leveldb/rows/rg-key.h"
#include "store/leveldb/rows/rg-row-compactor.h"

enum { MAX_SAMPLES = 1024, N_EXPIRY_BUCKETS = 65 };

/* The rows whose first cell expires in under 2^n milliseconds, but not in half that. */
typedef struct {
  guint64 bytes;
  gint64 first_ms;
} ExpiryBucket;

typedef struct {
  GBytes *row;
  guint64 bytes_before;
} Sample;

typedef struct {
  RgRowCompactor compactor;
  const RgRewriter *rewriter;
  guint64 sample_bytes; /* the least between two samples */
  ExpiryBucket expiries[N_EXPIRY_BUCKETS];
} Collector;

static void sample_clear(gpointer sample) {
  g_bytes_unref(((Sample *)sample)->row);
}

static gboolean stop_if_closing(RgRowCompactor *compactor, GError **error) {
  return rg_rewriter_check_open(((Collector *)compactor)->rewriter, error);
}

/* The size is not known beforehand, so the samples are thinned out as they come. */
static void sample(RgRegionStats *self, Collector *collector, RgSlice row, guint64 bytes_before) {
  GArray *samples = self->samples;
  guint64 last = samples->len ? g_array_index(samples, Sample, samples->len - 1).bytes_before : 0;
  gboolean is_large = collector->compactor.bytes_kept - bytes_before >= collector->sample_bytes;
  if (bytes_before == last || (bytes_before - last < collector->sample_bytes && !is_large))
    return;
  Sample taken = {rg_slice_to_bytes(row), bytes_before};
  g_array_append_val(samples, taken);
  if (samples->len < MAX_SAMPLES)
    return;
  for (guint i = 0; i < samples->len; i++)
    g_array_remove_index(samples, i);
  collector->sample_bytes = MAX(collector->sample_bytes, 2 * bytes_before / MAX_SAMPLES);
}

/* Call it after each row. */
static void count_expiry(Collector *collector, guint64 row_bytes) {
  gint64 at_ms = collector->compactor.first_expiry_ms;
  if (at_ms == 0)
    return;
  collector->compactor.first_expiry_ms = 0;
  ExpiryBucket *bucket = &collector->expiries[g_bit_storage(at_ms - collector->compactor.now)];
  bucket->first_ms = bucket->bytes > 0 ? MIN(bucket->first_ms, at_ms) : at_ms;
  bucket->bytes += row_bytes;
}

/* Some cell of a large region expires at any moment, so wait until an eighth of the bytes may have. */
static gint64 next_garbage_ms(const Collector *collector) {
  if (collector->compactor.markers_too_young > 0)
    return collector->compactor.now;
  guint64 bytes = 0;
  for (guint i = 0; i < N_EXPIRY_BUCKETS; i++) {
    bytes += collector->expiries[i].bytes;
    if (bytes > collector->compactor.bytes_kept / 8)
      return collector->expiries[i].first_ms;
  }
  return G_MAXINT64;
}

/* Seeks from each family's keys to the next family's. */
static gboolean find_deleted_family(RgRegionStats *self, const RgReadView *view, const RgCompiledSchema *compiled,
                                    GError **error) {
  if (compiled->last_family_id == compiled->n_families)
    return TRUE;
  g_autoptr(RgDbCursor) cursor = rg_db_cursor_new(view->db, view->snapshot);
  g_autoptr(GString) key = g_string_new(NULL);
  for (guint32 id = 0; id < compiled->last_family_id && !self->has_deleted_family;) {
    if (!rg_db_cursor_seek(cursor, rg_key_of_head(key, id + 1, rg_slice("", 0)), error))
      return FALSE;
    id = cursor->key.len >= RG_KEY_PREFIX_BYTES ? rg_key_family(cursor->key) : G_MAXUINT32;
    self->has_deleted_family = id <= compiled->last_family_id && !rg_compiled_schema_family_with_id(compiled, id);
  }
  return TRUE;
}

static gboolean read_rows(RgRegionStats *self, Collector *collector, const RgCompiledSchema *compiled, GError **error) {
  g_autoptr(RgRowCursor) cursor = rg_row_cursor_new(collector->compactor.stream.view, &compiled->all_families, FALSE);
  gboolean read = rg_row_cursor_seek(cursor, rg_slice("", 0), TRUE, error);
  while (read && rg_slice_is_set(cursor->row)) {
    guint64 before = collector->compactor.bytes_kept;
    read = rg_row_compactor_compact(&collector->compactor, cursor, NULL, error);
    if (read && collector->compactor.bytes_kept > before) {
      sample(self, collector, cursor->row, before);
      count_expiry(collector, collector->compactor.bytes_kept - before);
    }
    read = read && rg_row_cursor_next(cursor, error);
  }
  return read;
}

gboolean rg_region_stats_collect(RgRegionStats *self, const RgRewriter *rewriter, const RgCompiledSchema *compiled,
                                 RgRegion *region, gint64 purge_before_ms, GError **error) {
  self->samples = g_array_new(FALSE, FALSE, sizeof(Sample));
  g_array_set_clear_func(self->samples, sample_clear);
  g_autoptr(RgDb) db = rg_lazy_db_for_reading(&region->lazy_db, error);
  if (db == NULL)
    return rg_region_prefix_error(region, error);
  g_auto(RgReadView) view = rg_read_view_open(db);
  Collector collector = {
      {rg_wal_clock_ms(rewriter->data_dir->wal), purge_before_ms, {.view = &view}, .progress = stop_if_closing},
      rewriter,
      .sample_bytes = 1};
  gboolean read = read_rows(self, &collector, compiled, error) && find_deleted_family(self, &view, compiled, error);
  self->bytes_read = collector.compactor.bytes_read;
  self->bytes_kept = collector.compactor.bytes_kept;
  self->markers_dropped = collector.compactor.markers_dropped;
  self->garbage_at_ms = next_garbage_ms(&collector);
  rg_row_compactor_clear(&collector.compactor);
  return read || rg_region_prefix_error(region, error);
}

static guint64 distance(const RgRegionStats *self, guint index, guint64 bytes) {
  guint64 at = g_array_index(self->samples, Sample, index).bytes_before;
  return at > bytes ? at - bytes : bytes - at;
}

GPtrArray *rg_region_stats_split_keys(const RgRegionStats *self, guint n_pieces) {
  GPtrArray *split_keys = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  guint nearest = 0;
  for (guint piece = 1; piece < n_pieces && self->samples->len > 0; piece++) {
    guint64 ideal = self->bytes_kept / n_pieces * piece;
    while (nearest + 1 < self->samples->len && distance(self, nearest + 1, ideal) < distance(self, nearest, ideal))
      nearest++;
    GBytes *row = g_array_index(self->samples, Sample, nearest).row;
    if (split_keys->len == 0 || split_keys->pdata[split_keys->len - 1] != row)
      g_ptr_array_add(split_keys, g_bytes_ref(row));
  }
  return split_keys;
}

void rg_region_stats_clear(RgRegionStats *self) {
  g_clear_pointer(&self->samples, g_array_unref);
}
