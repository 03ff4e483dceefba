#include "store/cluster/call/rg-location-cache.h"

#include "base/rg-search.h"

/* The cache is emptied at this size, which also evicts the tables that other clients have deleted. */
enum { MAX_CACHE_BYTES = 32 * 1024 * 1024, OVERHEAD_BYTES = 128 };

struct RgLocationCache {
  RgLock lock;
  GHashTable *tables; /* for each name, a GPtrArray of RgLocation: in key order, and without overlaps */
  gsize added_bytes;
};

RgLocationCache *rg_location_cache_new(void) {
  RgLocationCache *self = g_new0(RgLocationCache, 1);
  self->tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
  return self;
}

void rg_location_cache_free(RgLocationCache *self) {
  g_hash_table_unref(self->tables);
  g_free(self);
}

/* How many of @locations start before @row or, with RG_LOCATE_AT, at it. */
static guint count_before(const GPtrArray *locations, RgSlice row, RgLocateMode mode) {
  if (mode == RG_LOCATE_BELOW && row.len == 0)
    return locations->len;
  int limit = mode == RG_LOCATE_AT ? 1 : 0;
  return RG_LOWER_BOUND(i, locations->len,
                        rg_slice_compare(((const RgLocation *)locations->pdata[i])->start, row) < limit);
}

RgLocation *rg_location_cache_lookup(RgLocationCache *self, const char *table, RgSlice row, RgLocateMode mode,
                                     gboolean *must_reload) {
  RG_HOLD(&self->lock);
  const GPtrArray *locations = g_hash_table_lookup(self->tables, table);
  guint count = locations ? count_before(locations, row, mode) : 0;
  RgLocation *location = count > 0 ? locations->pdata[count - 1] : NULL;
  if (location == NULL || !rg_location_holds(location, row, mode))
    return NULL;
  *must_reload = location->is_stale && !location->is_reloading;
  location->is_reloading |= *must_reload;
  return rg_location_ref(location);
}

void rg_location_cache_end_reload(RgLocationCache *self, RgLocation *location) {
  RG_HOLD(&self->lock);
  location->is_reloading = FALSE;
}

void rg_location_cache_insert(RgLocationCache *self, const char *table, RgLocation *location) {
  RG_HOLD(&self->lock);
  location->is_stale = !location->open;
  self->added_bytes += OVERHEAD_BYTES + location->name.len + location->start.len + location->end.len;
  if (self->added_bytes > MAX_CACHE_BYTES) {
    g_hash_table_remove_all(self->tables);
    self->added_bytes = 0;
  }
  GPtrArray *locations = g_hash_table_lookup(self->tables, table);
  if (locations == NULL)
    g_hash_table_insert(self->tables, g_strdup(table),
                        locations = g_ptr_array_new_with_free_func((GDestroyNotify)rg_location_unref));
  guint first = count_before(locations, location->start, RG_LOCATE_AT);
  if (first > 0 && rg_location_holds(locations->pdata[first - 1], location->start, RG_LOCATE_AT))
    first--;
  guint end = count_before(locations, location->end, RG_LOCATE_BELOW);
  if (end > first)
    g_ptr_array_remove_range(locations, first, end - first);
  g_ptr_array_insert(locations, (gint)first, rg_location_ref(location));
}

void rg_location_cache_refresh(RgLocationCache *self, const char *table, const GPtrArray *current) {
  RG_HOLD(&self->lock);
  GPtrArray *locations = g_hash_table_lookup(self->tables, table);
  for (guint i = locations ? locations->len : 0; i-- > 0;) {
    const RgLocation *cached = locations->pdata[i];
    guint count = count_before(current, cached->start, RG_LOCATE_AT);
    const RgLocation *now = count > 0 ? current->pdata[count - 1] : NULL;
    if (now == NULL || !now->open || now->node != cached->node || !rg_slice_equal(now->name, cached->name))
      g_ptr_array_remove_index(locations, i);
  }
}

/* If the server is down, all of the table's regions on it are marked. That is done only on a location's first
 * failure, since every task of a batch reports the same one, and a table may have many regions. */
void rg_location_cache_invalidate(RgLocationCache *self, const char *table, RgLocation *location,
                                  const GError *failure) {
  gboolean is_down = rg_retryable_is_server_down(failure);
  if (!is_down && !rg_retryable_is(failure, RG_RETRYABLE_MOVED) && !rg_retryable_is(failure, RG_RETRYABLE_FAILED))
    return;
  RG_HOLD(&self->lock);
  GPtrArray *locations = is_down && !location->is_stale ? g_hash_table_lookup(self->tables, table) : NULL;
  location->is_stale = TRUE;
  for (guint i = 0; locations != NULL && i < locations->len; i++) {
    RgLocation *cached = locations->pdata[i];
    cached->is_stale |= cached->node == location->node;
  }
}

void rg_location_cache_forget(RgLocationCache *self, const char *table) {
  RG_HOLD(&self->lock);
  g_hash_table_remove(self->tables, table);
}
