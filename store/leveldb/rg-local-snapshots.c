/* A snapshot is a table with regions of its own. Taking, cloning and restoring one each copy regions, and then commit
 * one record, so a crash leaves the old state or the new. Files are never shared through hard links: LevelDB may
 * reuse a file's number, and would then empty the shared file. */
#include "store/leveldb/rg-local-store-private.h"

#include "base/rg-clock.h"

enum { BATCH_BYTES = 256 * 1024 };

GPtrArray *rg_local_list_snapshots(RgStore *store, GError **error G_GNUC_UNUSED) {
  RgCatalog *catalog = rg_local(store)->catalog;
  g_autoptr(GPtrArray) names = rg_catalog_list_names(catalog, RG_ENTRY_SNAPSHOT);
  GPtrArray *infos = g_ptr_array_new_with_free_func((GDestroyNotify)rg_snapshot_info_free);
  for (guint i = 0; i < names->len; i++) {
    g_autoptr(RgTable) snapshot = rg_catalog_find(catalog, RG_ENTRY_SNAPSHOT, rg_slice_of_text(names->pdata[i]));
    if (snapshot == NULL)
      continue;
    RgSnapshotInfo *info = g_new(RgSnapshotInfo, 1);
    *info = (RgSnapshotInfo){g_strdup(names->pdata[i]), g_strdup(rg_table_name(snapshot)), snapshot->created_ms};
    g_ptr_array_add(infos, info);
  }
  return infos;
}

/* ---- Copying ---- */

static gboolean copy_entries(RgLocalStore *self, const RgReadView *view, RgDb *target, GError **error) {
  g_autoptr(RgDbBatch) batch = rg_db_batch_new();
  g_autoptr(RgDbCursor) cursor = rg_db_cursor_new(view->db, view->snapshot);
  if (!rg_db_cursor_seek(cursor, rg_slice("", 0), error))
    return FALSE;
  while (rg_slice_is_set(cursor->key)) {
    rg_db_batch_put(batch, cursor->key, cursor->value);
    if (rg_db_batch_size(batch) > BATCH_BYTES &&
        !(rg_engine_wait_for_room(self->data_dir->engine, error) && rg_db_write(target, batch, error)))
      return FALSE;
    if (!rg_db_cursor_next(cursor, error))
      return FALSE;
  }
  return rg_db_write(target, batch, error) && rg_db_end_bulk(target, error) && rg_db_flush(target, error) &&
         rg_db_persist(target, error);
}

static RgRegion *copy_region(RgLocalStore *self, const RgReadView *view, const RgRegionSpec *spec, GError **error) {
  g_autoptr(RgRegion) copy = rg_region_create(self->data_dir, spec, RG_DB_NEW_BULK, error);
  if (copy == NULL || !copy_entries(self, view, copy->lazy_db.db, error))
    return NULL;
  g_clear_pointer(&copy->row_bloom, rg_row_bloom_free); /* it has seen none of the rows */
  rg_region_close(copy);
  return g_steal_pointer(&copy);
}

/* Opens a view of every region before any is copied, so that they show nearly the same moment. */
static GArray *open_views(RgLocalStore *self, const RgTable *table, GError **error) {
  g_autoptr(GArray) views = g_array_new(FALSE, FALSE, sizeof(RgReadView));
  g_array_set_clear_func(views, (GDestroyNotify)rg_read_view_close);
  guint64 bytes = 0;
  for (guint i = 0; i < table->regions->len; i++) {
    RgRegion *region = rg_table_region(table, i);
    g_autoptr(RgDb) db = rg_lazy_db_for_reading(&region->lazy_db, error);
    if (db == NULL) {
      rg_region_prefix_error(region, error);
      return NULL;
    }
    RgReadView view = rg_read_view_open(db);
    g_array_append_val(views, view);
    bytes += rg_db_size(db);
  }
  return rg_regions_check_room(self->data_dir, bytes, error) ? g_steal_pointer(&views) : NULL;
}

/* Returns: (transfer full): a copy of @source under @name, which is on the disk but not in the catalog. */
static RgTable *copy_table(RgLocalStore *self, const RgTable *source, const char *name, gboolean enabled,
                           GError **error) {
  g_autoptr(GArray) views = open_views(self, source, error);
  if (views == NULL)
    return NULL;
  gint64 now = rg_clock_now_ms();
  g_autoptr(GPtrArray) regions = rg_regions_new();
  for (guint i = 0; i < views->len; i++) {
    RgRegionSpec spec = rg_table_region(source, i)->spec;
    spec.table = name;
    spec.compress = source->compiled->compress;
    RgRegion *copy = copy_region(self, &g_array_index(views, RgReadView, i), &spec, error);
    if (copy == NULL) {
      rg_region_prefix_error(rg_table_region(source, i), error);
      return NULL;
    }
    g_ptr_array_add(regions, copy);
  }
  g_autoptr(RgSchema) schema = rg_schema_copy(source->compiled->schema);
  g_free(schema->name);
  schema->name = g_strdup(name);
  g_autoptr(RgCompiledSchema) compiled = rg_compiled_schema_new(schema, enabled, source->compiled);
  return rg_regions_persist(regions, error) ? rg_table_new(compiled, regions, now) : NULL;
}

/* ---- The actions. Each checks before the copy, to fail early, and again under the lock. ---- */

static RgTable *find_snapshot(RgLocalStore *self, const char *name, GError **error) {
  RgTable *snapshot = rg_catalog_find(self->catalog, RG_ENTRY_SNAPSHOT, rg_slice_of_text(name));
  if (snapshot == NULL)
    g_set_error(error, RG_ERROR, RG_ERROR_SNAPSHOT_NOT_FOUND, "Snapshot '%s' does not exist", name);
  return snapshot;
}

static gboolean check_new_snapshot(RgLocalStore *self, const char *name, GError **error) {
  g_autoptr(RgTable) existing = find_snapshot(self, name, NULL);
  return existing == NULL || rg_fail(error, RG_ERROR_SNAPSHOT_EXISTS, "Snapshot '%s' already exists", name);
}

static gboolean take(RgLocalStore *self, const char *name, const char *table_name, GError **error) {
  g_autoptr(RgTable) table = rg_local_find_table(self, rg_slice_of_text(table_name), error);
  if (table == NULL || !check_new_snapshot(self, name, error))
    return FALSE;
  g_autoptr(RgTable) copy = copy_table(self, table, table_name, FALSE, error);
  RG_HOLD(rg_catalog_lock(self->catalog));
  return copy != NULL && check_new_snapshot(self, name, error) &&
         rg_catalog_commit(self->catalog, RG_ENTRY_SNAPSHOT, name, copy, error);
}

/* A restore may replace a disabled table. */
static gboolean check_destination(RgLocalStore *self, const char *name, gboolean restores, gboolean *exists,
                                  GError **error) {
  g_autoptr(RgTable) table = rg_catalog_find(self->catalog, RG_ENTRY_TABLE, rg_slice_of_text(name));
  *exists = table != NULL;
  if (table == NULL || !restores)
    return rg_local_check_new_table(self, name, error);
  return !table->compiled->schema->enabled ||
         rg_fail(error, RG_ERROR_TABLE_NOT_DISABLED, "%s must be disabled before it can be restored", name);
}

/* A NULL @clone_name restores. */
static gboolean clone_or_restore(RgLocalStore *self, const RgTable *snapshot, const char *clone_name, GError **error) {
  const char *name = clone_name ? clone_name : rg_table_name(snapshot);
  gboolean exists;
  if (!check_destination(self, name, clone_name == NULL, &exists, error))
    return FALSE;
  g_autoptr(RgTable) copy = copy_table(self, snapshot, name, !exists, error);
  for (guint i = 0; i < snapshot->regions->len; i++)
    rg_region_close(rg_table_region(snapshot, i));
  RG_HOLD(rg_catalog_lock(self->catalog));
  return copy != NULL && check_destination(self, name, clone_name == NULL, &exists, error) &&
         rg_catalog_commit(self->catalog, RG_ENTRY_TABLE, name, copy, error);
}

gboolean rg_local_change_snapshot(RgStore *store, RgSnapshotAction action, const char *name, const char *table,
                                  GError **error) {
  RgLocalStore *self = rg_local(store);
  if (action == RG_SNAPSHOT_TAKE)
    return take(self, name, table, error);
  g_autoptr(RgTable) snapshot = find_snapshot(self, name, error);
  if (snapshot == NULL)
    return FALSE;
  if (action != RG_SNAPSHOT_DELETE)
    return clone_or_restore(self, snapshot, action == RG_SNAPSHOT_CLONE ? table : NULL, error);
  RG_HOLD(rg_catalog_lock(self->catalog));
  return rg_catalog_commit(self->catalog, RG_ENTRY_SNAPSHOT, name, NULL, error);
}
