/* The local store's methods that list, flush, split, merge, truncate and compact regions. */
#include "store/leveldb/rg-local-store-private.h"

#include "base/rg-clock.h"
#include "store/leveldb/maintenance/rg-region-rewrite.h"
#include "store/leveldb/maintenance/rg-region-stats.h"
#include "store/rg-table-policy.h"

GPtrArray *rg_local_describe_regions(const RgTable *table) {
  GPtrArray *infos = g_ptr_array_new_with_free_func((GDestroyNotify)rg_region_info_free);
  for (guint i = 0; i < table->regions->len; i++) {
    RgRegion *region = rg_table_region(table, i);
    g_autoptr(GError) fault = NULL;
    RgRegionInfo *info = g_new(RgRegionInfo, 1);
    *info = (RgRegionInfo){
        .name = rg_region_name(region),
        .start = rg_slice_to_bytes(region->spec.start),
        .end = rg_slice_to_bytes(region->spec.end),
        .id = region->spec.id,
        .automatic = region->spec.boundary != RG_BOUNDARY_USER,
        .table_created_ms = table->created_ms,
        .size_bytes = rg_region_size(region),
        .rows_read = region->rows_read,
        .rows_written = region->rows_written,
        .fault = rg_region_check(region, &fault) ? NULL : g_strdup(fault->message),
        .is_compacting = rg_region_is_compacting(region),
        .compacted_ms = rg_region_compacted_ms(region),
    };
    g_ptr_array_add(infos, info);
  }
  return infos;
}

GPtrArray *rg_local_list_regions(RgStore *store, const char *name, GError **error) {
  g_autoptr(RgTable) table = rg_local_find_table(rg_local(store), rg_slice_of_text(name), error);
  return table ? rg_local_describe_regions(table) : NULL;
}

gboolean rg_local_find_region(RgStore *store, RgSlice name, RgSlice row, RgArena *arena, RgRegionRange *span,
                              GError **error) {
  g_autoptr(RgTable) table = rg_local_find_enabled_table(rg_local(store), name, error);
  if (table == NULL)
    return FALSE;
  const RgRegion *region = rg_table_region(table, rg_table_locate(table, row));
  const RgRegionSpec *spec = &region->spec;
  *span = (RgRegionRange){rg_arena_copy(arena, spec->start), rg_arena_copy(arena, spec->end), spec->id,
                          rg_region_is_compacting(region)};
  return TRUE;
}

/* ---- Finding the regions that a request means ---- */

static gboolean find_named(const RgTable *table, RgSlice wanted, guint *index) {
  for (*index = 0; *index < table->regions->len; ++*index) {
    RgSlice name = rg_slice_of_bytes(rg_table_region(table, *index)->name);
    if (rg_slice_equal(wanted, name) || rg_slice_equal(wanted, rg_region_name_hash(name)))
      return TRUE;
  }
  return FALSE;
}

static gboolean refuse_unknown(RgSlice region, GError **error) {
  g_autofree char *shown = rg_slice_show(region);
  return rg_fail(error, RG_ERROR_UNKNOWN_REGION, "There is no region '%s'; it may have been split or merged", shown);
}

static RgTable *find_table(RgLocalStore *self, const RgRegionChange *change, GError **error) {
  if (change->table.len > 0)
    return rg_local_find_table(self, change->table, error);
  g_autoptr(GPtrArray) tables = rg_catalog_list(self->catalog, RG_ENTRY_TABLE);
  guint index;
  for (guint i = 0; i < tables->len; i++) {
    if (find_named(tables->pdata[i], change->region, &index))
      return rg_table_ref(tables->pdata[i]);
  }
  refuse_unknown(change->region, error);
  return NULL;
}

/* Sets the range of the regions that @change is for. */
static gboolean select_regions(const RgTable *table, const RgRegionChange *change, guint *first, guint *end,
                               GError **error) {
  *first = change->key.len > 0 ? rg_table_locate(table, change->key) : 0;
  if (change->region.len > 0 && !find_named(table, change->region, first))
    return refuse_unknown(change->region, error);
  *end = change->region.len > 0 || change->key.len > 0 ? *first + 1 : table->regions->len;
  return TRUE;
}

/* ---- The actions ---- */

static gboolean flush(RgRegion *region, GError **error) {
  g_autoptr(RgDb) db = rg_lazy_db_for_writing(&region->lazy_db, error);
  return (db != NULL && rg_db_flush(db, error)) || rg_region_prefix_error(region, error);
}

static gboolean check_split_key(const RgRegion *region, RgSlice key, GError **error) {
  if (rg_slice_compare(key, region->spec.start) > 0 && rg_region_ends_after(region, key))
    return TRUE;
  g_autofree char *shown = rg_slice_show(key);
  return rg_fail(
      error, RG_ERROR_DO_NOT_RETRY, "Cannot split at '%s': %s", shown,
      rg_slice_equal(key, region->spec.start) ? "a region starts there already" : "it is outside the region");
}

static gboolean split_or_compact(RgLocalStore *self, const RgTable *table, guint index, const RgRegionChange *change,
                                 GError **error) {
  RgRegion *region = rg_table_region(table, index);
  gboolean splits = change->action == RG_REGION_SPLIT, at_key = splits && change->key.len > 0;
  const RgSchema *schema = table->compiled->schema;
  RgSlice key = rg_table_policy_restrict_key(schema, change->key);
  if ((splits && !rg_switches_check_split(&self->switches, schema, error)) ||
      (at_key && !check_split_key(region, key, error)))
    return FALSE;
  gint64 purge_before_ms = rg_clock_now_ms() + (splits ? -RG_MARKER_LIFE_MS : 1);
  g_auto(RgRegionStats) stats = {0};
  if (!rg_region_stats_collect(&stats, &self->rewriter, table->compiled, region, purge_before_ms, error))
    return FALSE;
  g_autoptr(GPtrArray) split_keys = rg_region_stats_split_keys(&stats, splits && !at_key ? 2 : 1);
  rg_table_policy_restrict_keys(schema, region->spec.start, split_keys);
  if (at_key)
    g_ptr_array_add(split_keys, rg_slice_to_bytes(key));
  guint64 bytes = MIN(stats.bytes_kept, rg_region_size(region));
  RgRewriteRequest request = {table, index, 1, split_keys, RG_BOUNDARY_USER, purge_before_ms, bytes};
  return (splits && split_keys->len == 0) || rg_rewriter_run(&self->rewriter, &request, error);
}

static gboolean merge(RgLocalStore *self, const RgTable *table, const RgRegionChange *change, GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_sized_new(table->regions->len);
  for (guint i = 0; i < table->regions->len; i++)
    g_ptr_array_add(names, rg_table_region(table, i)->name);
  RgRewriteRequest request = {table, .purge_before_ms = rg_clock_now_ms() - RG_MARKER_LIFE_MS};
  if (!rg_region_change_locate_merge(change, names, &request.first, &request.count, error) ||
      !rg_switches_check_merge(&self->switches, table->compiled->schema, error))
    return FALSE;
  for (guint i = 0; i < request.count; i++)
    request.expected_bytes += rg_region_size(rg_table_region(table, request.first + i));
  return rg_rewriter_run(&self->rewriter, &request, error);
}

/* Needs the table's lock. Puts one empty region, with the name of the first, in the place of @count. */
static gboolean truncate_regions(RgLocalStore *self, const RgTable *earlier, guint first, guint count, GError **error) {
  const RgRegion *region = rg_table_region(earlier, first);
  RgRegionSpec spec = region->spec;
  spec.end = rg_table_region(earlier, first + count - 1)->spec.end;
  spec.compress = earlier->compiled->compress;
  RgRegion *empty = rg_region_create(self->data_dir, &spec, error);
  if (empty == NULL)
    return FALSE;
  g_autoptr(GPtrArray) regions = rg_regions_new();
  g_ptr_array_add(regions, empty);
  if (!rg_regions_persist(regions, error))
    return FALSE;

  RG_HOLD(rg_catalog_lock(self->catalog));
  g_autoptr(RgTable) table = rg_local_find_enabled_table(self, rg_slice_of_text(spec.table), error);
  if (table == NULL)
    return FALSE;
  if (!rg_table_find_region(table, region, &first))
    return rg_fail(error, RG_ERROR_BUSY, "Table %s was deleted or emptied meanwhile", spec.table);
  g_autoptr(RgTable) changed = rg_table_replace_regions(table, first, count, regions);
  RgChange change = {RG_CHANGE_TRUNCATE_REGION, .name = spec.table, .row = spec.start, .end = spec.end};
  return rg_catalog_commit(self->catalog, RG_ENTRY_TABLE, spec.table, changed, &change, error);
}

/* Needs the table's lock. Returns: (transfer full): the table, in which a region starts at @key. */
static RgTable *split_at(RgLocalStore *self, const char *name, RgSlice key, GError **error) {
  g_autoptr(RgTable) table = rg_local_find_table(self, rg_slice_of_text(name), error);
  guint index = table ? rg_table_locate(table, key) : 0;
  if (table == NULL || rg_slice_equal(rg_table_region(table, index)->spec.start, key))
    return g_steal_pointer(&table);
  g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  g_ptr_array_add(keys, rg_slice_to_bytes(key));
  RgRewriteRequest request = {
      table, index, 1, keys, RG_BOUNDARY_SIZE, RG_PURGE_NO_MARKERS, rg_region_size(rg_table_region(table, index))};
  return rg_rewriter_run(&self->rewriter, &request, error) ? rg_local_find_table(self, rg_slice_of_text(name), error)
                                                           : NULL;
}

gboolean rg_local_truncate_range(RgLocalStore *self, const RgChange *change, GError **error) {
  g_autoptr(RgTableLock) lock G_GNUC_UNUSED = rg_rewriter_lock_table(&self->rewriter, change->name);
  g_autoptr(RgTable) split = split_at(self, change->name, change->row, error);
  g_autoptr(RgTable) table = split ? split_at(self, change->name, change->end, error) : NULL;
  if (table == NULL)
    return FALSE;
  guint first = rg_table_locate(table, change->row);
  guint end = change->end.len > 0 ? rg_table_locate(table, change->end) : table->regions->len;
  return truncate_regions(self, table, first, end - first, error);
}

static gboolean act(RgLocalStore *self, const RgTable *table, guint index, const RgRegionChange *change,
                    GError **error) {
  if (change->action == RG_REGION_FLUSH)
    return flush(rg_table_region(table, index), error);
  if (change->action == RG_REGION_MERGE)
    return merge(self, table, change, error);
  if (change->action == RG_REGION_TRUNCATE)
    return rg_local_check_primary(self, error) && truncate_regions(self, table, index, 1, error);
  if (change->action == RG_REGION_MAJOR_COMPACT && change->background) {
    rg_region_request_compaction(rg_table_region(table, index), rg_clock_now_ms() + 1);
    return TRUE;
  }
  return split_or_compact(self, table, index, change, error);
}

static gboolean change_regions(RgLocalStore *self, const RgRegionChange *change, GError **error) {
  g_autoptr(RgTable) table = find_table(self, change, error);
  guint first, end;
  if (table == NULL || !select_regions(table, change, &first, &end, error))
    return FALSE;
  /* Reload the table after each region, so that a replaced region's disk space is freed at once. Going from the last
   * region to the first keeps the remaining indexes valid. */
  guint64 incarnation = table->incarnation;
  g_autofree char *name = g_strdup(rg_table_name(table));
  for (guint index = end; index-- > first;) {
    if (!act(self, table, index, change, error))
      return FALSE;
    if (change->action == RG_REGION_FLUSH)
      continue;
    rg_table_unref(table);
    table = rg_catalog_find(self->catalog, RG_ENTRY_TABLE, rg_slice_of_text(name));
    if (table == NULL || table->incarnation != incarnation)
      break;
  }
  return TRUE;
}

gboolean rg_local_change_regions(RgStore *store, const RgRegionChange *change, GError **error) {
  RgLocalStore *self = rg_local(store);
  if (change->action == RG_REGION_FLUSH)
    return change_regions(self, change, error);
  /* Set a compaction request under the catalog lock, so that a concurrent rewrite passes it to the new regions. */
  if (change->action == RG_REGION_MAJOR_COMPACT && change->background) {
    RG_HOLD(rg_catalog_lock(self->catalog));
    return change_regions(self, change, error);
  }
  g_autoptr(RgTable) table = find_table(self, change, error);
  if (table == NULL)
    return FALSE;
  g_autofree char *name = g_strdup(rg_table_name(table));
  g_clear_pointer(&table, rg_table_unref); /* or it would keep the regions that are replaced */
  RgRegionChange in_table = *change;
  in_table.table = rg_slice_of_text(name);
  g_autoptr(RgTableLock) lock G_GNUC_UNUSED = rg_rewriter_lock_table(&self->rewriter, name);
  return change_regions(self, &in_table, error);
}
