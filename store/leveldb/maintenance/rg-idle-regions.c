/* Closing and reopening a region costs as much as hundreds of writes, and leaves a small table file behind. So there
 * are two limits. Above the soft one, only regions that have long been idle are closed. The hard one is what the
 * memory can hold. */
#include "store/leveldb/maintenance/rg-idle-regions.h"

enum {
  SOFT_MEMORY_PER_REGION = 256 * 1024,
  HARD_MEMORY_PER_REGION = 48 * 1024,
  LONG_IDLE_US = 60 * G_USEC_PER_SEC,
};

/* Requests count their rows anyway, so a changed count tells of use at no cost to them. */
static void add_open_regions(GPtrArray *regions, RgCatalog *catalog, RgEntryKind kind, gint64 now_us) {
  g_autoptr(GPtrArray) tables = rg_catalog_list(catalog, kind);
  for (guint i = 0; i < tables->len; i++) {
    const RgTable *table = tables->pdata[i];
    for (guint j = 0; j < table->regions->len; j++) {
      RgRegion *region = rg_table_region(table, j);
      if (!rg_lazy_db_is_open(&region->lazy_db))
        continue;
      guint64 rows = region->rows_read + region->rows_written;
      if (rows != region->rows_seen || region->used_at_us == 0)
        region->used_at_us = now_us;
      region->rows_seen = rows;
      g_ptr_array_add(regions, rg_region_ref(region));
    }
  }
}

static int compare_last_uses(gconstpointer a, gconstpointer b) {
  gint64 left = (*(RgRegion *const *)a)->used_at_us, right = (*(RgRegion *const *)b)->used_at_us;
  return (left > right) - (left < right);
}

gboolean rg_idle_regions_close(RgIdleRegions *self) {
  guint64 soft_limit = self->memory_bytes / SOFT_MEMORY_PER_REGION;
  guint64 hard_limit = self->memory_bytes / HARD_MEMORY_PER_REGION;
  guint64 n_before = self->n_open;
  self->n_open = rg_engine_count_databases(self->engine);
  gboolean is_busy = self->n_open > hard_limit || self->n_open > n_before;
  gint64 now_us = g_get_monotonic_time();
  if (self->n_open <= (now_us < self->next_search_us ? hard_limit : soft_limit))
    return is_busy;
  self->next_search_us = now_us + LONG_IDLE_US;

  g_autoptr(GPtrArray) regions = rg_regions_new();
  add_open_regions(regions, self->catalog, RG_ENTRY_TABLE, now_us);
  add_open_regions(regions, self->catalog, RG_ENTRY_SNAPSHOT, now_us);
  g_ptr_array_sort(regions, compare_last_uses);
  for (guint i = 0; i < regions->len && self->n_open > soft_limit; i++) {
    RgRegion *region = regions->pdata[i];
    gint64 idle_us = now_us - region->used_at_us;
    if (idle_us > 0 && (self->n_open > hard_limit || idle_us >= LONG_IDLE_US) && rg_region_close(region))
      self->n_open--;
  }
  return is_busy;
}
