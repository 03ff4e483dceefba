/* The argument checks that every back end shares. */
#include "store/rg-backend.h"

#include <stdlib.h>

static int compare_schemas(const void *a, const void *b) {
  return rg_table_name_compare((*(RgSchema *const *)a)->name, (*(RgSchema *const *)b)->name);
}

static int compare_namespaces(const void *a, const void *b) {
  return strcmp((*(RgNamespace *const *)a)->name, (*(RgNamespace *const *)b)->name);
}

static int compare_snapshots(const void *a, const void *b) {
  return strcmp((*(RgSnapshotInfo *const *)a)->name, (*(RgSnapshotInfo *const *)b)->name);
}

static GPtrArray *sort_list(GPtrArray *list, GCompareFunc compare) {
  if (list != NULL)
    g_ptr_array_sort(list, compare);
  return list;
}

void rg_store_free(RgStore *self) {
  self->methods->free(self);
}

gboolean rg_store_supports(RgStore *self, guint capabilities) {
  return (self->methods->capabilities(self) & capabilities) == capabilities;
}

gboolean rg_store_get(RgStore *self, RgSlice table, const RgGet *gets, guint n_gets, RgSink *sink, GError **error) {
  for (guint i = 0; i < n_gets; i++) {
    if (!rg_row_key_check(gets[i].row, error) || !rg_query_check(&gets[i].query, error))
      return FALSE;
  }
  return n_gets == 0 ? rg_table_name_check(table, error) : self->methods->get(self, table, gets, n_gets, sink, error);
}

gboolean rg_store_write(RgStore *self, RgSlice table, RgBatch *batch, GError **error) {
  if (batch->n_mutations == 0)
    return rg_table_name_check(table, error);
  for (guint i = 0; i < batch->n_mutations; i++) {
    RgMutation *mutation = &batch->mutations[i];
    mutation->applied = FALSE;
    g_clear_error(&mutation->error);
    g_clear_pointer(&mutation->result, g_free);
  }
  return rg_batch_check(batch, error) && self->methods->write(self, table, batch, error);
}

static gboolean check_reads_snapshot(RgStore *self, RgSlice snapshot, GError **error) {
  return rg_snapshot_name_check(snapshot, error) &&
         (self->methods->get_snapshot_layout != NULL ||
          rg_fail(error, RG_ERROR_UNSUPPORTED, "HBase has no call that reads a snapshot: clone it first"));
}

RgScanner *rg_store_scan(RgStore *self, RgSlice table, const RgScan *scan, GError **error) {
  if (!rg_table_name_check(table, error) || !rg_scan_check(scan, error) ||
      (rg_slice_is_set(scan->snapshot) && !check_reads_snapshot(self, scan->snapshot, error)))
    return NULL;
  return self->methods->scan(self, table, scan, error);
}

gboolean rg_scanner_fetch(RgScanner *self, RgFetch *fetch, RgSink *sink, GError **error) {
  fetch->n_rows = 0;
  fetch->n_bytes = 0;
  fetch->deadline_us = fetch->max_time_us > 0 ? g_get_monotonic_time() + fetch->max_time_us : 0;
  fetch->finished = fetch->filter_finished = FALSE;
  fetch->n_visited_rows = fetch->n_ending_rows = 0;
  return self->methods->fetch(self, fetch, sink, error);
}

gsize rg_scanner_held_bytes(const RgScanner *self) {
  return self->methods->held_bytes(self);
}

void rg_scanner_free(RgScanner *self) {
  self->methods->free(self);
}

GPtrArray *rg_store_list_tables(RgStore *self, GError **error) {
  return sort_list(self->methods->list_tables(self, error), compare_schemas);
}

static RgTableStats *add_up_regions(const RgSchema *schema, const GPtrArray *regions) {
  RgTableStats *stats = rg_table_stats_new(schema);
  stats->regions = regions->len;
  for (guint i = 0; i < regions->len; i++) {
    const RgRegionInfo *region = regions->pdata[i];
    stats->faulty_regions += region->fault != NULL;
    stats->size_bytes += region->size_bytes;
    stats->rows_read += region->rows_read;
    stats->rows_written += region->rows_written;
  }
  return stats;
}

GPtrArray *rg_store_list_table_stats(RgStore *self, GError **error) {
  if (self->methods->list_table_stats != NULL)
    return self->methods->list_table_stats(self, error);
  g_autoptr(GPtrArray) schemas = self->methods->list_tables(self, error);
  if (schemas == NULL)
    return NULL;
  g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func((GDestroyNotify)rg_table_stats_free);
  for (guint i = 0; i < schemas->len; i++) {
    const RgSchema *schema = schemas->pdata[i];
    g_autoptr(GError) failure = NULL;
    g_autoptr(GPtrArray) regions = self->methods->list_regions(self, schema->name, &failure);
    if (regions != NULL) {
      g_ptr_array_add(list, add_up_regions(schema, regions));
    } else if (!g_error_matches(failure, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND)) { /* or deleted since it was listed */
      g_propagate_error(error, g_steal_pointer(&failure));
      return NULL;
    }
  }
  return g_steal_pointer(&list);
}

RgSchema *rg_store_describe_table(RgStore *self, RgSlice table, GError **error) {
  g_autofree char *name = rg_table_name_parse(table, error);
  return name ? self->methods->describe_table(self, name, error) : NULL;
}

GPtrArray *rg_store_list_tables_in_brief(RgStore *self, GError **error) {
  if (self->methods->list_tables_in_brief == NULL)
    return rg_store_list_tables(self, error);
  return sort_list(self->methods->list_tables_in_brief(self, error), compare_schemas);
}

RgSchema *rg_store_describe_table_in_brief(RgStore *self, RgSlice table, GError **error) {
  if (self->methods->describe_table_in_brief == NULL)
    return rg_store_describe_table(self, table, error);
  g_autofree char *name = rg_table_name_parse(table, error);
  return name ? self->methods->describe_table_in_brief(self, name, error) : NULL;
}

static gboolean sort_split_keys(RgSlice *keys, guint n_keys, GError **error) {
  if (n_keys > RG_MAX_SPLIT_KEYS)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "A table can be created with at most %d split keys, not %u",
                   RG_MAX_SPLIT_KEYS, n_keys);
  if (n_keys > 1)
    qsort(keys, n_keys, sizeof *keys, rg_order_slices);
  for (guint i = 0; i < n_keys; i++) {
    if (keys[i].len == 0)
      return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "Empty split key must not be passed in the split keys");
    if (!rg_row_key_check(keys[i], error))
      return FALSE;
    if (i > 0 && rg_slice_equal(keys[i - 1], keys[i])) {
      g_autofree char *shown = rg_slice_show(keys[i]);
      return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "All split keys must be unique, found duplicate: '%s'", shown);
    }
  }
  return TRUE;
}

gboolean rg_store_create_table(RgStore *self, const RgSchema *schema, const RgSlice *split_keys, guint n_split_keys,
                               GError **error) {
  g_autofree RgSlice *sorted = g_memdup2(split_keys, n_split_keys * sizeof *split_keys);
  return sort_split_keys(sorted, n_split_keys, error) && rg_schema_check(schema, error) &&
         self->methods->create_table(self, schema, sorted, n_split_keys, error);
}

/* HBase has no call for a table's attributes alone, so the schema is read just before it is replaced. */
static gboolean set_attributes_remotely(RgStore *self, const char *name, const RgSettings *attributes, GError **error) {
  g_autoptr(RgSchema) schema = rg_store_describe_table(self, rg_slice_of_text(name), error);
  if (schema == NULL)
    return FALSE;
  rg_settings_set_all(schema->attributes, attributes);
  return self->methods->change_table(self, name, &(RgTableChange){RG_TABLE_REPLACE_SCHEMA, .schema = schema}, error);
}

gboolean rg_store_change_table(RgStore *self, RgSlice table, const RgTableChange *change, GError **error) {
  g_autofree char *name = rg_table_name_parse(table, error);
  if (name == NULL || (change->family && !rg_family_check(change->family, error)))
    return FALSE;
  if (change->action == RG_TABLE_SET_ATTRIBUTES && !rg_store_supports(self, RG_STORE_LOCAL_DATA))
    return set_attributes_remotely(self, name, change->schema->attributes, error);
  if (change->action == RG_TABLE_SET_TRACKER && !rg_tracker_check(change->tracker, error))
    return FALSE;
  return self->methods->change_table(self, name, change, error);
}

GPtrArray *rg_store_list_namespaces(RgStore *self, GError **error) {
  return sort_list(self->methods->list_namespaces(self, error), compare_namespaces);
}

GPtrArray *rg_store_list_namespaces_in_brief(RgStore *self, GError **error) {
  if (self->methods->list_namespaces_in_brief == NULL)
    return rg_store_list_namespaces(self, error);
  return sort_list(self->methods->list_namespaces_in_brief(self, error), compare_namespaces);
}

/* @spaces is NULL after a failure. */
static RgNamespace *steal_namespace(GPtrArray *spaces, RgSlice name, GError **error) {
  if (spaces == NULL)
    return NULL;
  for (guint i = 0; i < spaces->len; i++) {
    const RgNamespace *space = spaces->pdata[i];
    if (rg_slice_equal(rg_slice_of_text(space->name), name))
      return g_ptr_array_steal_index(spaces, i);
  }
  g_autofree char *shown = rg_slice_show(name);
  g_set_error(error, RG_ERROR, RG_ERROR_NAMESPACE_NOT_FOUND, "%s: there is no such namespace", shown);
  return NULL;
}

RgNamespace *rg_store_describe_namespace_in_brief(RgStore *self, RgSlice name, GError **error) {
  g_autoptr(GPtrArray) spaces = rg_store_list_namespaces_in_brief(self, error);
  return steal_namespace(spaces, name, error);
}

/* A cluster leaves the namespaces that the caller does not administer out of the full list. */
RgNamespace *rg_store_describe_namespace(RgStore *self, RgSlice name, GError **error) {
  g_autoptr(GPtrArray) spaces = rg_store_list_namespaces(self, error);
  if (spaces == NULL || self->methods->list_namespaces_in_brief == NULL || rg_store_supports(self, RG_STORE_LOCAL_DATA))
    return steal_namespace(spaces, name, error);
  RgNamespace *space = steal_namespace(spaces, name, NULL);
  g_autoptr(RgNamespace) hidden = space ? NULL : rg_store_describe_namespace_in_brief(self, name, error);
  if (hidden != NULL)
    g_set_error(error, RG_ERROR, RG_ERROR_ACCESS_DENIED,
                "Insufficient permissions: the cluster describes the namespace %s only to its admins", hidden->name);
  return space;
}

gboolean rg_store_create_namespace(RgStore *self, const RgNamespace *space, GError **error) {
  return self->methods->create_namespace(self, space, error);
}

gboolean rg_store_replace_namespace(RgStore *self, const RgNamespace *space, GError **error) {
  return self->methods->replace_namespace(self, space, error);
}

gboolean rg_store_delete_namespace(RgStore *self, RgSlice name, GError **error) {
  g_autoptr(RgNamespace) space = rg_store_describe_namespace_in_brief(self, name, error);
  return space && self->methods->delete_namespace(self, space->name, error);
}

GPtrArray *rg_store_list_regions(RgStore *self, RgSlice table, GError **error) {
  g_autofree char *name = rg_table_name_parse(table, error);
  return name ? self->methods->list_regions(self, name, error) : NULL;
}

gboolean rg_store_find_region(RgStore *self, RgSlice table, RgSlice row, RgArena *arena, RgRegionRange *range,
                              GError **error) {
  if (self->methods->find_region == NULL)
    return rg_fail(error, RG_ERROR_UNSUPPORTED, "This store cannot find the region of a row");
  return self->methods->find_region(self, table, row, arena, range, error);
}

gboolean rg_store_change_regions(RgStore *self, const RgRegionChange *change, GError **error) {
  if (change->action == RG_REGION_MERGE && (change->region.len == 0 || change->other.len == 0))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "A merge needs the names of two regions");
  if (change->n_more > RG_MAX_MERGED_REGIONS - 2)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "At most %d regions can be merged at once", RG_MAX_MERGED_REGIONS);
  if (change->action == RG_REGION_TRUNCATE && change->region.len == 0)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "Truncating needs the name of a region");
  if ((change->table.len > 0 || change->region.len == 0) && !rg_table_name_check(change->table, error))
    return FALSE;
  if (change->key.len > 0 && !rg_row_key_check(change->key, error))
    return FALSE;
  return self->methods->change_regions(self, change, error);
}

GPtrArray *rg_store_list_snapshots(RgStore *self, GError **error) {
  return sort_list(self->methods->list_snapshots(self, error), compare_snapshots);
}

gboolean rg_store_change_snapshot(RgStore *self, RgSnapshotAction action, RgSlice snapshot, RgSlice table,
                                  GError **error) {
  return rg_store_change_snapshot_with(self, action, snapshot, table, &(RgSnapshotOptions){0}, error);
}

gboolean rg_store_change_snapshot_with(RgStore *self, RgSnapshotAction action, RgSlice snapshot, RgSlice table,
                                       const RgSnapshotOptions *options, GError **error) {
  if (!rg_snapshot_name_check(snapshot, error) ||
      (options->tracker.len > 0 && !rg_tracker_check(options->tracker, error)))
    return FALSE;
  if (options->owner.len > RG_MAX_NAME_BYTES)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "A snapshot's owner can have at most %d bytes", RG_MAX_NAME_BYTES);
  gboolean needs_table = action == RG_SNAPSHOT_TAKE || action == RG_SNAPSHOT_CLONE;
  g_autofree char *table_name = needs_table ? rg_table_name_parse(table, error) : NULL;
  if (needs_table && table_name == NULL)
    return FALSE;
  g_autofree char *snapshot_name = g_strndup((const char *)snapshot.data, snapshot.len);
  return self->methods->change_snapshot(self, action, snapshot_name, table_name, options, error);
}

RgSnapshotInfo *rg_store_describe_snapshot(RgStore *self, RgSlice snapshot, GError **error) {
  g_autoptr(GPtrArray) snapshots = rg_store_list_snapshots(self, error);
  if (snapshots == NULL)
    return NULL;
  for (guint i = 0; i < snapshots->len; i++) {
    if (rg_slice_equal(snapshot, rg_slice_of_text(((const RgSnapshotInfo *)snapshots->pdata[i])->name)))
      return g_ptr_array_steal_index(snapshots, i);
  }
  g_autofree char *shown = rg_slice_show(snapshot);
  g_set_error(error, RG_ERROR, RG_ERROR_SNAPSHOT_NOT_FOUND, "Snapshot '%s' does not exist", shown);
  return NULL;
}

RgSchema *rg_store_get_snapshot_layout(RgStore *self, RgSlice snapshot, RgSlice table, GPtrArray **regions,
                                       GError **error) {
  g_autofree char *table_name = rg_table_name_parse(table, error);
  if (table_name == NULL || !check_reads_snapshot(self, snapshot, error))
    return NULL;
  g_autofree char *snapshot_name = g_strndup((const char *)snapshot.data, snapshot.len);
  return self->methods->get_snapshot_layout(self, snapshot_name, table_name, regions, error);
}

gboolean rg_store_get_switch(RgStore *self, RgSwitch which, gboolean *is_on, GError **error) {
  return self->methods->get_switch(self, which, is_on, error);
}

gboolean rg_store_set_switch(RgStore *self, RgSwitch which, gboolean on, gboolean *was_on, GError **error) {
  return self->methods->set_switch(self, which, on, was_on, error);
}

RgStoreStatus *rg_store_get_status(RgStore *self, GError **error) {
  return self->methods->get_status(self, error);
}

static gboolean check_feed(RgStore *self, const char *follower, GError **error) {
  if (self->methods->read_changes == NULL)
    return rg_fail(error, RG_ERROR_UNSUPPORTED, "An HBase cluster has no change feed: use HBase's replication");
  return follower == NULL || rg_follower_name_check(follower, error);
}

RgChangePage *rg_store_read_changes(RgStore *self, const RgChangeRequest *request, GError **error) {
  if (!check_feed(self, request->follower, error))
    return NULL;
  if (request->base != NULL && (request->from_now || rg_position_is_set(request->since))) {
    g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "A base is of the present, so it takes no position");
    return NULL;
  }
  g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(g_free);
  for (const char *const *table = request->tables; table != NULL && *table != NULL; table++) {
    char *name = rg_table_name_parse(rg_slice_of_text(*table), error);
    if (name == NULL)
      return NULL;
    g_ptr_array_add(tables, name);
  }
  g_ptr_array_add(tables, NULL);
  RgChangeRequest canonical = *request;
  canonical.tables = tables->len > 1 ? (const char *const *)tables->pdata : NULL;
  return self->methods->read_changes(self, &canonical, error);
}

gboolean rg_store_remove_follower(RgStore *self, const char *name, const char *owner, GError **error) {
  return check_feed(self, name, error) && self->methods->remove_follower(self, name, owner, error);
}
