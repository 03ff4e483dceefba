/* The local store's methods that list, create, alter, truncate and delete tables. */
#include "store/leveldb/rg-local-store-private.h"

#include "base/rg-clock.h"
#include "store/rg-table-policy.h"

GPtrArray *rg_local_list_tables(RgStore *store, GError **error G_GNUC_UNUSED) {
  g_autoptr(GPtrArray) tables = rg_catalog_list(rg_local(store)->catalog, RG_ENTRY_TABLE);
  GPtrArray *schemas = g_ptr_array_new_with_free_func((GDestroyNotify)rg_schema_free);
  for (guint i = 0; i < tables->len; i++)
    g_ptr_array_add(schemas, rg_schema_copy(((RgTable *)tables->pdata[i])->compiled->schema));
  return schemas;
}

static RgTableStats *measure_table(const RgTable *table) {
  RgTableStats *stats = rg_table_stats_new(table->compiled->schema);
  g_autofree char *warning = rg_table_policy_warning(table->compiled->schema);
  RgRowCounts rows = rg_table_count_rows(table);
  stats->has_warning = warning != NULL;
  stats->rows_read = rows.read;
  stats->rows_written = rows.written;
  stats->regions = table->regions->len;
  for (guint i = 0; i < table->regions->len; i++) {
    stats->size_bytes += rg_region_size(rg_table_region(table, i));
    stats->faulty_regions += !rg_region_check(rg_table_region(table, i), NULL);
  }
  return stats;
}

GPtrArray *rg_local_list_table_stats(RgStore *store, GError **error G_GNUC_UNUSED) {
  g_autoptr(GPtrArray) tables = rg_catalog_list(rg_local(store)->catalog, RG_ENTRY_TABLE);
  GPtrArray *list = g_ptr_array_new_full(tables->len, (GDestroyNotify)rg_table_stats_free);
  for (guint i = 0; i < tables->len; i++)
    g_ptr_array_add(list, measure_table(tables->pdata[i]));
  return list;
}

RgSchema *rg_local_describe_table(RgStore *store, const char *name, GError **error) {
  g_autoptr(RgTable) table = rg_local_find_table(rg_local(store), rg_slice_of_text(name), error);
  return table ? rg_schema_copy(table->compiled->schema) : NULL;
}

gboolean rg_local_check_new_table(RgLocalStore *self, const char *name, GError **error) {
  g_autoptr(RgTable) existing = rg_catalog_find(self->catalog, RG_ENTRY_TABLE, rg_slice_of_text(name));
  if (existing != NULL || g_str_equal(name, RG_SYSTEM_NAMESPACE ":meta"))
    return rg_fail(error, RG_ERROR_TABLE_EXISTS, "%s: the table already exists", name);
  g_autoptr(RgNamespace) space = rg_store_describe_namespace(&self->base, rg_table_name_namespace(name), error);
  return space != NULL;
}

void rg_local_log_warning(const RgSchema *schema) {
  g_autofree char *warning = rg_table_policy_warning(schema);
  if (warning != NULL)
    g_warning("Table %s: %s", schema->name, warning);
}

RgTable *rg_local_make_table(RgLocalStore *self, const RgSchema *schema, gboolean enabled, const RgSplitKey *splits,
                             guint n_splits, GError **error) {
  g_autoptr(RgCompiledSchema) compiled = rg_compiled_schema_new(schema, enabled, NULL);
  g_autoptr(GPtrArray) regions = rg_regions_new();
  RgRegionSpec spec = {schema->name, .id = rg_clock_now_ms(), .compress = compiled->compress};
  for (guint i = 0; i <= n_splits; i++) {
    spec.start = spec.end;
    spec.boundary = i > 0 ? splits[i - 1].boundary : RG_BOUNDARY_USER;
    spec.end = i < n_splits ? splits[i].key : rg_slice("", 0);
    RgRegion *region = rg_region_create(self->data_dir, &spec, error);
    if (region == NULL)
      return NULL;
    g_ptr_array_add(regions, region);
  }
  return rg_regions_persist(regions, error) ? rg_table_new(compiled, regions, spec.id) : NULL;
}

/* A NULL @table drops it. */
static gboolean commit(RgLocalStore *self, RgChangeKind kind, const char *name, RgTable *table, GError **error) {
  return rg_catalog_commit(self->catalog, RG_ENTRY_TABLE, name, table, &(RgChange){kind, .name = name}, error);
}

gboolean rg_local_create_table(RgStore *store, const RgSchema *schema, const RgSlice *split_keys, guint n_split_keys,
                               GError **error) {
  RgLocalStore *self = rg_local(store);
  if (!rg_local_check_primary(self, error) || !rg_local_check_new_table(self, schema->name, error))
    return FALSE;
  g_autofree RgSplitKey *splits = g_new(RgSplitKey, n_split_keys);
  for (guint i = 0; i < n_split_keys; i++)
    splits[i] = (RgSplitKey){split_keys[i], RG_BOUNDARY_USER};
  g_autoptr(RgTable) table = rg_local_make_table(self, schema, TRUE, splits, n_split_keys, error);
  RG_HOLD(rg_catalog_lock(self->catalog));
  if (table == NULL || !rg_local_check_new_table(self, schema->name, error) ||
      !commit(self, RG_CHANGE_CREATE_TABLE, schema->name, table, error))
    return FALSE;
  rg_local_log_warning(schema);
  return TRUE;
}

static gboolean check_disabled(const RgTable *table, GError **error) {
  return !table->compiled->schema->enabled ||
         rg_fail(error, RG_ERROR_TABLE_NOT_DISABLED, "%s is enabled. Disable it first.", rg_table_name(table));
}

/* The boundaries are marked as user-chosen, or they would be merged at once. */
static RgTable *make_emptied_table(RgLocalStore *self, const RgTable *table, gboolean keep_regions, GError **error) {
  guint n_splits = keep_regions ? table->regions->len - 1 : 0;
  g_autofree RgSplitKey *splits = g_new(RgSplitKey, n_splits);
  for (guint i = 0; i < n_splits; i++)
    splits[i] = (RgSplitKey){rg_table_region(table, i)->spec.end, RG_BOUNDARY_USER};
  return rg_local_make_table(self, table->compiled->schema, TRUE, splits, n_splits, error);
}

/* Starts again if the table's schema or state has changed while the new regions were made. */
static gboolean truncate_table(RgLocalStore *self, const char *name, gboolean keep_regions, GError **error) {
  for (;;) {
    g_autoptr(RgTable) table = rg_local_find_table(self, rg_slice_of_text(name), error);
    if (table == NULL || !check_disabled(table, error))
      return FALSE;
    g_autoptr(RgTable) emptied = make_emptied_table(self, table, keep_regions, error);
    if (emptied == NULL)
      return FALSE;
    g_autoptr(RgTable) current = NULL; /* outlives the lock, as its last reference may remove many files */
    RG_HOLD(rg_catalog_lock(self->catalog));
    current = rg_catalog_find(self->catalog, RG_ENTRY_TABLE, rg_slice_of_text(rg_table_name(table)));
    if (current != NULL && current->compiled == table->compiled)
      return commit(self, RG_CHANGE_TRUNCATE_TABLE, rg_table_name(table), emptied, error);
  }
}

/* Applies the new compression setting, and schedules the removal of data that the new schema hides. */
static void apply_schema_to_regions(const RgTable *table, const RgCompiledSchema *compiled) {
  guint n_added = compiled->last_family_id - table->compiled->last_family_id;
  gboolean dropped_family = compiled->n_families < table->compiled->n_families + n_added;
  for (guint i = 0; i < table->regions->len; i++) {
    RgRegion *region = rg_table_region(table, i);
    region->lazy_db.compress = compiled->compress;
    rg_region_expect_garbage(region, rg_clock_now_ms());
    if (dropped_family)
      rg_region_request_compaction(region, RG_PURGE_NO_MARKERS);
  }
  rg_region_notify(rg_table_region(table, 0));
}

gboolean rg_local_commit_schema(RgLocalStore *self, const RgTable *table, RgChangeKind kind, const RgSchema *schema,
                                GError **error) {
  g_autoptr(RgCompiledSchema) compiled = rg_compiled_schema_new(schema, schema->enabled, table->compiled);
  g_autoptr(RgTable) changed = rg_table_derive(table, compiled, table->regions);
  if (!commit(self, kind, rg_table_name(table), changed, error))
    return FALSE;
  if (kind == RG_CHANGE_ALTER_TABLE) {
    apply_schema_to_regions(table, compiled);
    rg_local_log_warning(schema);
  }
  return TRUE;
}

static gboolean set_enabled(RgLocalStore *self, const RgTable *table, gboolean enabled, GError **error) {
  RgSchema schema = *table->compiled->schema;
  schema.enabled = enabled;
  return rg_local_commit_schema(self, table, enabled ? RG_CHANGE_ENABLE_TABLE : RG_CHANGE_DISABLE_TABLE, &schema,
                                error);
}

static gboolean change_family(RgSchema *schema, const RgTableChange *change, GError **error) {
  RgSlice name = change->family ? rg_slice_of_text(change->family->name) : change->family_name;
  g_autofree char *shown = rg_slice_show(name);
  gboolean existed = rg_schema_remove_family(schema, name);
  if (existed == (change->action == RG_TABLE_ADD_FAMILY))
    return rg_fail(error, RG_ERROR_INVALID_FAMILY_OPERATION, "Column family '%s' %s in table %s", shown,
                   existed ? "already exists" : "does not exist", schema->name);
  if (change->action != RG_TABLE_DELETE_FAMILY)
    return rg_schema_add_family(schema, rg_family_copy(change->family), error);
  return schema->families->len > 0 ||
         rg_fail(error, RG_ERROR_INVALID_FAMILY_OPERATION,
                 "Family '%s' is the only column family in table %s, so it cannot be deleted", shown, schema->name);
}

static gboolean alter(RgLocalStore *self, const RgTable *table, const RgTableChange *change, GError **error) {
  gboolean whole = change->action == RG_TABLE_REPLACE_SCHEMA;
  g_autoptr(RgSchema) schema = rg_schema_copy(whole ? change->schema : table->compiled->schema);
  g_free(schema->name);
  schema->name = g_strdup(rg_table_name(table));
  if (change->action == RG_TABLE_SET_ATTRIBUTES)
    rg_settings_set_all(schema->attributes, change->schema->attributes);
  else if (!whole && !change_family(schema, change, error))
    return FALSE;
  schema->enabled = table->compiled->schema->enabled;
  return rg_schema_check(schema, error) && rg_local_commit_schema(self, table, RG_CHANGE_ALTER_TABLE, schema, error);
}

static gboolean set_tracker(RgLocalStore *self, const RgTable *table, const RgTableChange *change, GError **error) {
  g_autoptr(RgSchema) schema = rg_schema_copy(table->compiled->schema);
  RgFamily *family = rg_schema_find_family(schema, change->family_name);
  if (family == NULL && rg_slice_is_set(change->family_name)) {
    g_autofree char *shown = rg_slice_show(change->family_name);
    return rg_fail(error, RG_ERROR_NO_SUCH_FAMILY, "Column family %s does not exist in table %s", shown, schema->name);
  }
  rg_tracker_set(family ? family->configuration : schema->attributes, change->tracker);
  return alter(self, table, &(RgTableChange){RG_TABLE_REPLACE_SCHEMA, .schema = schema}, error);
}

gboolean rg_local_change_table(RgStore *store, const char *name, const RgTableChange *change, GError **error) {
  RgLocalStore *self = rg_local(store);
  if (!rg_local_check_primary(self, error))
    return FALSE;
  if (change->action == RG_TABLE_TRUNCATE || change->action == RG_TABLE_TRUNCATE_KEEP_REGIONS)
    return truncate_table(self, name, change->action != RG_TABLE_TRUNCATE, error);
  g_autoptr(RgTable) table = NULL; /* outlives the lock, as its last reference may remove many files */
  RG_HOLD(rg_catalog_lock(self->catalog));
  gboolean must_be_enabled = change->action == RG_TABLE_DISABLE || change->action == RG_TABLE_SET_TRACKER;
  table = must_be_enabled ? rg_local_find_enabled_table(self, rg_slice_of_text(name), error)
                          : rg_local_find_table(self, rg_slice_of_text(name), error);
  if (table == NULL)
    return FALSE;
  switch (change->action) {
    case RG_TABLE_DISABLE:
      return set_enabled(self, table, FALSE, error);
    case RG_TABLE_ENABLE:
      if (table->compiled->schema->enabled)
        return rg_fail(error, RG_ERROR_TABLE_NOT_DISABLED, "tableName=%s, state=ENABLED: it is enabled already", name);
      return set_enabled(self, table, TRUE, error);
    case RG_TABLE_DELETE:
      return check_disabled(table, error) && commit(self, RG_CHANGE_DROP_TABLE, name, NULL, error);
    case RG_TABLE_SET_TRACKER:
      return set_tracker(self, table, change, error);
    default:
      return alter(self, table, change, error);
  }
}
