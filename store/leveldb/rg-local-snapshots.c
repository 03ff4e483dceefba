/* A snapshot is a table with regions of its own. Taking, cloning and restoring one each copy regions, and then commit
 * one record, so a crash leaves the old state or the new. Files are never shared through hard links: LevelDB may
 * reuse a file's number, and would then empty the shared file. */
#include "store/leveldb/rg-local-store-private.h"

#include "base/rg-clock.h"
#include "store/leveldb/catalog/rg-moment.h"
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

/* Returns: (transfer full): a snapshot of @table that has no regions yet. */
static RgTable *describe_snapshot(const RgTable *table, const RgSnapshotOptions *options) {
  g_autoptr(RgSchema) schema = rg_schema_copy(table->compiled->schema);
  rg_snapshot_record_mark(schema, options);
  g_autoptr(RgCompiledSchema) compiled = rg_compiled_schema_new(schema, FALSE, table->compiled);
  g_autoptr(GPtrArray) none = rg_regions_new();
  return rg_table_new(compiled, none, options->created_ms != 0 ? options->created_ms : rg_clock_now_ms());
}

static RgTable *fill_snapshot(RgLocalStore *self, const RgTable *bare, const RgTable *table, const GArray *views,
                              GError **error) {
  g_autoptr(GPtrArray) regions = copy_regions(self, table, views, rg_table_name(table), error);
  return regions ? rg_table_new(bare->compiled, regions, bare->created_ms) : NULL;
}

RgTable *rg_local_copy_to_snapshot(RgLocalStore *self, const RgChange *change, GError **error) {
  g_autoptr(RgTable) table = rg_local_find_table(self, rg_slice_of_text(change->name), error);
  g_autoptr(GArray) views = table ? rg_table_open_views(table, error) : NULL;
  g_autoptr(RgTable) bare = views ? describe_snapshot(table, change->options) : NULL;
  return bare ? fill_snapshot(self, bare, table, views, error) : NULL;
}

static GPtrArray *copy_snapshot(RgLocalStore *self, const RgTable *snapshot, const char *name, GError **error) {
  g_autoptr(GArray) views = rg_table_open_views(snapshot, error);
  GPtrArray *regions = views ? copy_regions(self, snapshot, views, name, error) : NULL;
  g_clear_pointer(&views, g_array_unref);
  for (guint i = 0; i < snapshot->regions->len; i++)
    rg_region_close(rg_table_region(snapshot, i));
  return regions;
}

static RgTable *table_of_snapshot(const RgTable *snapshot, const RgSchema *schema, GPtrArray *regions) {
  g_autoptr(RgCompiledSchema) compiled = rg_compiled_schema_new(schema, schema->enabled, snapshot->compiled);
  rg_local_log_warning(schema);
  return rg_table_new(compiled, regions, rg_clock_now_ms());
}

RgTable *rg_local_copy_from_snapshot(RgLocalStore *self, const RgChange *change, GError **error) {
  g_autoptr(RgTable) snapshot = rg_local_find_snapshot(self, change->snapshot, NULL, error);
  g_autoptr(GPtrArray) regions = snapshot ? copy_snapshot(self, snapshot, change->name, error) : NULL;
  return regions ? table_of_snapshot(snapshot, change->schema, regions) : NULL;
}

/* ---- The actions. Each checks before the copy, to fail early, and again under the lock. ---- */

static gboolean check_new_snapshot(RgLocalStore *self, const char *name, GError **error) {
  g_autoptr(RgTable) existing = rg_local_find_snapshot(self, name, NULL, NULL);
  g_autoptr(RgTable) pending = rg_catalog_find(self->catalog, RG_ENTRY_PENDING_SNAPSHOT, rg_slice_of_text(name));
  return (existing == NULL && (pending == NULL || !pending->is_being_taken)) ||
         rg_fail(error, RG_ERROR_SNAPSHOT_EXISTS, "Snapshot '%s' already exists", name);
}

/* Sets @table and its @views. Returns: (transfer full): the pending snapshot. */
static RgTable *begin_taking(RgLocalStore *self, const RgChange *change, RgTable **table, GArray **views,
                             GError **error) {
  g_autoptr(RgMoment) moment G_GNUC_UNUSED = rg_moment_begin(self->catalog);
  *table = rg_local_find_table(self, rg_slice_of_text(change->name), error);
  *views = *table && check_new_snapshot(self, change->snapshot, error) ? rg_table_open_views(*table, error) : NULL;
  g_autoptr(RgTable) pending = *views ? describe_snapshot(*table, change->options) : NULL;
  if (pending == NULL ||
      !rg_catalog_apply(self->catalog, RG_ENTRY_PENDING_SNAPSHOT, change->snapshot, pending, change, error))
    return NULL;
  pending->is_being_taken = TRUE;
  return g_steal_pointer(&pending);
}

static gboolean take(RgLocalStore *self, const char *name, const char *table_name, const RgSnapshotOptions *options,
                     GError **error) {
  g_autoptr(RgTable) earlier = rg_local_find_table(self, rg_slice_of_text(table_name), error), table = NULL;
  if (earlier == NULL || !check_new_snapshot(self, name, error))
    return FALSE;
  g_autoptr(GArray) keep_open = rg_table_open_views(earlier, error), views = NULL;
  RgChange change = {RG_CHANGE_TAKE_SNAPSHOT, .name = table_name, .snapshot = name, .options = options};
  g_autoptr(RgTable) pending = keep_open ? begin_taking(self, &change, &table, &views, error) : NULL;
  if (pending == NULL)
    return FALSE;
  g_autoptr(RgTable) snapshot = fill_snapshot(self, pending, table, views, error);
  RG_HOLD(rg_catalog_lock(self->catalog));
  gboolean taken = snapshot != NULL && rg_catalog_apply(self->catalog, RG_ENTRY_SNAPSHOT, name, snapshot, NULL, error);
  pending->is_being_taken = FALSE;
  rg_snapshot_records_settle(self->catalog);
  if (options->ttl_s > 0)
    rg_maintenance_visit_snapshots(self->maintenance);
  return taken && rg_catalog_sync(self->catalog, error);
}

/* A restore may replace a disabled table, to which it sets @replaced. */
static gboolean check_destination(RgLocalStore *self, const RgChange *change, RgTable **replaced, GError **error) {
  g_clear_pointer(replaced, rg_table_unref);
  *replaced = rg_catalog_find(self->catalog, RG_ENTRY_TABLE, rg_slice_of_text(change->name));
  if (*replaced == NULL || change->kind == RG_CHANGE_CLONE_SNAPSHOT)
    return rg_local_check_new_table(self, change->name, error);
  return !(*replaced)->compiled->schema->enabled ||
         rg_fail(error, RG_ERROR_TABLE_NOT_DISABLED, "%s must be disabled before it can be restored", change->name);
}

/* A follower copies the snapshot when it comes to the commit. */
static gboolean check_still_there(RgLocalStore *self, const char *name, const RgTable *snapshot, GError **error) {
  g_autoptr(RgTable) current = rg_local_find_snapshot(self, name, NULL, NULL);
  return current == snapshot ||
         rg_fail(error, RG_ERROR_SNAPSHOT_NOT_FOUND, "Snapshot '%s' was deleted meanwhile", name);
}

static gboolean clone_or_restore(RgLocalStore *self, const RgTable *snapshot, const RgChange *change, RgSlice tracker,
                                 GError **error) {
  g_autoptr(RgTable) replaced = NULL; /* outlives the lock, as its last reference may remove many files */
  if (!check_destination(self, change, &replaced, error))
    return FALSE;
  g_autoptr(GPtrArray) regions = copy_snapshot(self, snapshot, change->name, error);
  g_autoptr(RgSchema) schema = rg_schema_copy(snapshot->compiled->schema);
  g_free(schema->name);
  schema->name = g_strdup(change->name);
  rg_snapshot_record_unmark(schema);
  if (tracker.len > 0)
    rg_tracker_set(schema->attributes, tracker);

  RG_HOLD(rg_catalog_lock(self->catalog));
  if (regions == NULL || !check_destination(self, change, &replaced, error) ||
      !check_still_there(self, change->snapshot, snapshot, error))
    return FALSE;
  schema->enabled = replaced == NULL;
  g_autoptr(RgTable) table = table_of_snapshot(snapshot, schema, regions);
  return rg_catalog_commit(self->catalog, RG_ENTRY_TABLE, change->name, table, change, error);
}

static gboolean delete_snapshot(RgLocalStore *self, const char *name, const char *source, GError **error) {
  g_autoptr(RgTable) snapshot = NULL; /* outlives the lock, as above */
  RG_HOLD(rg_catalog_lock(self->catalog));
  snapshot = rg_local_find_snapshot(self, name, source, error);
  if (snapshot == NULL)
    return FALSE;
  RgChange change = {RG_CHANGE_DELETE_SNAPSHOT, .name = rg_table_name(snapshot), .snapshot = name};
  return rg_catalog_commit(self->catalog, RG_ENTRY_SNAPSHOT, name, NULL, &change, error);
}

gboolean rg_local_change_snapshot(RgStore *store, RgSnapshotAction action, const char *name, const char *table,
                                  const RgSnapshotOptions *options, GError **error) {
  RgLocalStore *self = rg_local(store);
  if (!rg_local_check_primary(self, error))
    return FALSE;
  if (action == RG_SNAPSHOT_TAKE)
    return take(self, name, table, options, error);
  if (action == RG_SNAPSHOT_DELETE)
    return delete_snapshot(self, name, options->source, error);
  g_autoptr(RgTable) snapshot = rg_local_find_snapshot(self, name, options->source, error);
  if (snapshot == NULL)
    return FALSE;
  if (rg_snapshot_record_expiry_ms(snapshot) < rg_clock_now_ms())
    return rg_fail(error, RG_ERROR_SNAPSHOT_EXPIRED, "The TTL of snapshot '%s' has expired", name);
  gboolean clones = action == RG_SNAPSHOT_CLONE;
  RgChange change = {clones ? RG_CHANGE_CLONE_SNAPSHOT : RG_CHANGE_RESTORE_SNAPSHOT,
                     .name = clones ? table : rg_table_name(snapshot), .snapshot = name};
  return clone_or_restore(self, snapshot, &change, options->tracker, error);
}
