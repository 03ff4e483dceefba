#include "store/leveldb/catalog/rg-moment.h"

GArray *rg_table_open_views(const RgTable *table, GError **error) {
  g_autoptr(GArray) views = g_array_new(FALSE, FALSE, sizeof(RgReadView));
  g_array_set_clear_func(views, (GDestroyNotify)rg_read_view_close);
  for (guint i = 0; i < table->regions->len; i++) {
    RgRegion *region = rg_table_region(table, i);
    g_autoptr(RgDb) db = rg_lazy_db_for_reading(&region->lazy_db, error);
    if (db == NULL) {
      rg_region_prefix_error(region, error);
      return NULL;
    }
    RgReadView view = rg_read_view_open_after_commit(db);
    g_array_append_val(views, view);
  }
  return g_steal_pointer(&views);
}

RgMoment *rg_moment_begin(RgCatalog *catalog) {
  rg_lock(rg_catalog_lock(catalog));
  rg_engine_pause_commits(rg_catalog_data_dir(catalog)->engine, TRUE);
  return catalog;
}

void rg_moment_end(RgMoment *self) {
  rg_engine_pause_commits(rg_catalog_data_dir(self)->engine, FALSE);
  rg_unlock(rg_catalog_lock(self));
}
