/* A snapshot is a table with regions of its own. Taking, cloning and restoring one each copy regions, and then commit
 * one record, so a crash leaves the old state or the new. Files are never shared through hard links: LevelDB may
 * reuse a file's number, and would then empty the shared file. */
#include "store/leveldb/rg-local-store-private.h"

#include "base/rg-clock.h"
#include "store/leveldb/catalog/rg-snapshot-record.h"
#include "store/leveldb/rows/rg-key.h"

enum { BATCH_BYTES = 256 * 1024 };

GPtrArray *rg_local_list_snapshots(RgStore *store, GError **error G_GNUC_UNUSED) {
  RgCatalog *catalog = rg_local(store)->catalog;
  g_autoptr(GPtrArray) names = rg_catalog_list_names(catalog, RG_ENTRY_SNAPSHOT);
  GPtrArray *infos = g_ptr_array_new_with_free_func((GDestroyNotify)rg_snapshot_info_free);
  for (guint i = 0; i < names->len; i++) {
    g_autoptr(RgTable) snapshot = rg_catalog_find(catalog, RG_ENTRY_SNAPSHOT, rg_slice_of_text(names->pdata[i]));
    if (snapshot != NULL)
      g_ptr_array_add(infos, rg_snapshot_record_describe(snapshot, names->pdata[i]));
  }
  return infos;
}

RgTable *rg_local_find_snapshot(RgLocalStore *self, const char *name, const char *source, GError **error) {
  g_autoptr(RgTable) snapshot = rg_catalog_find(self->catalog, RG_ENTRY_SNAPSHOT, rg_slice_of_text(name));
  if (snapshot != NULL && (source == NULL || g_str_equal(source, rg_table_name(snapshot))))
    return g_steal_pointer(&snapshot);
  g_set_error(error, RG_ERROR, RG_ERROR_SNAPSHOT_NOT_FOUND, "Snapshot '%s' does not exist", name);
  return NULL;
}

RgSchema *rg_local_get_snapshot_layout(RgStore *store, const char *name, const char *table, GPtrArray **regions,
                                       GError **error) {
  g_autoptr(RgTable) snapshot = rg_local_find_snapshot(rg_local(store), name, table, error);
  if (snapshot == NULL)
    return NULL;
  RgSchema *schema = rg_schema_copy(snapshot->compiled->schema);
  rg_snapshot_record_unmark(schema);
  *regions = rg_local_describe_regions(snapshot);
  return schema;
}

/* ---- Copying ---- */

/* Leaves out the families that @compiled lacks, whose ids the copy might otherwise give to new ones. */
static gboolean copy_entries(RgLocalStore *self, const RgCompiledSchema *compiled, const RgReadView *view, RgDb *target,
                             GError **error) {
  g_autoptr(RgDbBatch) batch = rg_db_batch_new();
  g_autoptr(RgDbCursor) cursor = rg_db_cursor_new(view->db, view->snapshot);
  if (!rg_db_cursor_seek(cursor, rg_slice("", 0), error))
    return FALSE;
  const RgStoredFamily *family = NULL;
  while (rg_slice_is_set(cursor->key)) {
    guint32 id = cursor->key.len >= RG_KEY_PREFIX_BYTES ? rg_key_family(cursor->key) : 0;
    if (family == NULL || family->id != id)
      family = rg_compiled_schema_family_with_id(compiled, id);
    if (family != NULL)
      rg_db_batch_put(batch, cursor->key, cursor->value);
    if (rg_db_batch_size(batch) > BATCH_BYTES &&
        !(rg_engine_wait_for_room(self->data_dir->engine, error) && rg_db_write(target, batch, error)))
      return FALSE;
    if (!rg_db_cursor_step(cursor, error))
      return FALSE;
  }
  return rg_db_write(target, batch, error) && rg_db_flush(target, error) && rg_db_persist(target, error);
}

static RgRegion *copy_region(RgLocalStore *self, const RgCompiledSchema *compiled, const RgReadView *view,
                             const RgRegionSpec *spec, GError **error) {
  g_autoptr(RgRegion) copy = rg_region_create(self->data_dir, spec, error);
  if (copy == NULL || !copy_entries(self, compiled, view, copy->lazy_db.db, error))
    return NULL;
  g_clear_pointer(&copy->row_bloom, rg_row_bloom_free); /* it has seen none of the rows */
  copy->garbage_at_ms = 0;
  rg_region_close(copy);
  return g_steal_pointer(&copy);
}

/* Returns: (transfer full): a view of each region. They are opened together, to show nearly the same moment. */
static GArray *open_views(const RgTable *table, GError **error) {
  g_autoptr(GArray) views = g_array_new(FALSE, FALSE, sizeof(RgReadView));
  g_array_set_clear_func(views, (GDestroyNotify)rg_read_view_close);
  for (guint i = 0; i < table->regions->len; i++) {
    RgRegion *region = rg_table_region(table, i);
    g_autoptr(RgDb) db = rg_lazy_db_for_reading(&region->lazy_db, error);
    if (db == NULL) {
      rg_region_prefix_error(region, error);
      return NULL;
    }
    RgReadView view = rg_read_view_open(db);
    g_array_append_val(views, view);
  }
  return g_steal_pointer(&views);
}

/* Returns: (transfer full): regions for the table @name, which are on the disk but not in the catalog. */
static GPtrArray *copy_regions(RgLocalStore *self, const RgTable *source, const GArray *views, const char *name,
                               GError **error) {
  guint64 bytes = 0;
  for (guint i = 0; i < views->len; i++)
    bytes += rg_db_size(g_array_index(views, RgReadView, i).db);
  if (!rg_regions_check_room(self->data_dir, bytes, error))
    return NULL;
  g_autoptr(GPtrArray) regions = rg_regions_new();
  for (guint i = 0; i < views->len; i++) {
    RgRegionSpec spec = rg_table_region(source, i)->spec;
    spec.table = name;
    spec.compress = source->compiled->compress;
    RgRegion *copy = copy_region(self, source->compiled, &g_array_index(views, RgReadView, i), &spec, error);
    if (copy == NULL) {
      rg_region_prefix_error(rg_table_region(source, i), error);
      return NULL;
    }
    g_ptr_array_add(regions, copy);
  }
  return rg_regions_persist(regions, error) ? g_steal_pointer(&regions) : NULL;
}

/* ---- The actions. Each checks before the copy, to fail early, and again under the lock. ---- */

static gboolean check_new_snapshot(RgLocalStore *self, const char *name, GError **error) {
  g_autoptr(RgTable) existing = rg_local_find_snapshot(self, name, NULL, NULL);
  return existing == NULL || rg_fail(error, RG_ERROR_SNAPSHOT_EXISTS, "Snapshot '%s' already exists", name);
}

/* Finds the table and opens its views under the lock, so that they show no cell of another schema. */
static GArray *freeze(RgLocalStore *self, const char *name, RgTable **table, GError **error) {
  RG_HOLD(rg_catalog_lock(self->catalog));
  *table = rg_local_find_table(self, rg_slice_of_text(name), error);
  return *table ? open_views(*table, error) : NULL;
}

static gboolean take(RgLocalStore *self, const char *name, const char *table_name, const RgSnapshotOptions *options,
                     GError **error) {
  g_autoptr(RgTable) earlier = rg_local_find_table(self, rg_slice_of_text(table_name), error), table = NULL;
  if (earlier == NULL || !check_new_snapshot(self, name, error))
    return FALSE;
  /* Opening regions is slow, so do it before the lock is taken. */
  g_autoptr(GArray) keep_open = open_views(earlier, error);
  g_autoptr(GArray) views = keep_open ? freeze(self, table_name, &table, error) : NULL;
  gint64 created_ms = options->created_ms != 0 ? options->created_ms : rg_clock_now_ms();
  g_autoptr(GPtrArray) regions = views ? copy_regions(self, table, views, table_name, error) : NULL;
  if (regions == NULL)
    return FALSE;
  g_autoptr(RgSchema) schema = rg_schema_copy(table->compiled->schema);
  rg_snapshot_record_mark(schema, options);
  g_autoptr(RgCompiledSchema) compiled = rg_compiled_schema_new(schema, FALSE, table->compiled);
  g_autoptr(RgTable) snapshot = rg_table_new(compiled, regions, created_ms);
  RG_HOLD(rg_catalog_lock(self->catalog));
  if (!check_new_snapshot(self, name, error) ||
      !rg_catalog_commit(self->catalog, RG_ENTRY_SNAPSHOT, name, snapshot, error))
    return FALSE;
  if (options->ttl_s > 0)
    rg_maintenance_visit_snapshots(self->maintenance);
  return TRUE;
}

/* A restore may replace a disabled table, to which it sets @replaced. */
static gboolean check_destination(RgLocalStore *self, const char *name, gboolean restores, RgTable **replaced,
                                  GError **error) {
  g_clear_pointer(replaced, rg_table_unref);
  *replaced = rg_catalog_find(self->catalog, RG_ENTRY_TABLE, rg_slice_of_text(name));
  if (*replaced == NULL || !restores)
    return rg_local_check_new_table(self, name, error);
  return !(*replaced)->compiled->schema->enabled ||
         rg_fail(error, RG_ERROR_TABLE_NOT_DISABLED, "%s must be disabled before it can be restored", name);
}

static GPtrArray *copy_snapshot(RgLocalStore *self, const RgTable *snapshot, const char *name, GError **error) {
  g_autoptr(GArray) views = open_views(snapshot, error);
  GPtrArray *regions = views ? copy_regions(self, snapshot, views, name, error) : NULL;
  g_clear_pointer(&views, g_array_unref);
  for (guint i = 0; i < snapshot->regions->len; i++)
    rg_region_close(rg_table_region(snapshot, i));
  return regions;
}

/* A NULL @clone_name restores. */
static gboolean clone_or_restore(RgLocalStore *self, const RgTable *snapshot, const char *clone_name, RgSlice tracker,
                                 GError **error) {
  const char *name = clone_name ? clone_name : rg_table_name(snapshot);
  g_autoptr(RgTable) replaced = NULL; /* outlives the lock, as its last reference may remove many files */
  if (!check_destination(self, name, clone_name == NULL, &replaced, error))
    return FALSE;
  g_autoptr(GPtrArray) regions = copy_snapshot(self, snapshot, name, error);
  g_autoptr(RgSchema) schema = rg_schema_copy(snapshot->compiled->schema);
  g_free(schema->name);
  schema->name = g_strdup(name);
  rg_snapshot_record_unmark(schema);
  if (tracker.len > 0)
    rg_tracker_set(schema->attributes, tracker);

  RG_HOLD(rg_catalog_lock(self->catalog));
  if (regions == NULL || !check_destination(self, name, clone_name == NULL, &replaced, error))
    return FALSE;
  g_autoptr(RgCompiledSchema) compiled = rg_compiled_schema_new(schema, replaced == NULL, snapshot->compiled);
  g_autoptr(RgTable) table = rg_table_new(compiled, regions, rg_clock_now_ms());
  rg_local_log_warning(schema);
  return rg_catalog_commit(self->catalog, RG_ENTRY_TABLE, name, table, error);
}

static gboolean delete_snapshot(RgLocalStore *self, const char *name, const char *source, GError **error) {
  g_autoptr(RgTable) snapshot = NULL; /* outlives the lock, as above */
  RG_HOLD(rg_catalog_lock(self->catalog));
  snapshot = rg_local_find_snapshot(self, name, source, error);
  return snapshot != NULL && rg_catalog_commit(self->catalog, RG_ENTRY_SNAPSHOT, name, NULL, error);
}

gboolean rg_local_change_snapshot(RgStore *store, RgSnapshotAction action, const char *name, const char *table,
                                  const RgSnapshotOptions *options, GError **error) {
  RgLocalStore *self = rg_local(store);
  if (action == RG_SNAPSHOT_TAKE)
    return take(self, name, table, options, error);
  if (action == RG_SNAPSHOT_DELETE)
    return delete_snapshot(self, name, options->source, error);
  g_autoptr(RgTable) snapshot = rg_local_find_snapshot(self, name, options->source, error);
  if (snapshot != NULL && rg_snapshot_record_expiry_ms(snapshot) < rg_clock_now_ms())
    return rg_fail(error, RG_ERROR_SNAPSHOT_EXPIRED, "The TTL of snapshot '%s' has expired", name);
  return snapshot &&
         clone_or_restore(self, snapshot, action == RG_SNAPSHOT_CLONE ? table : NULL, options->tracker, error);
}
