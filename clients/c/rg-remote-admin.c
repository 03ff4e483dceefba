/* Regions, snapshots, switches and status: the calls of the `Admin` service. */
#include "clients/c/rg-remote-private.h"
#include "thrift/rg-generated.h"

/* Converts a generated struct to the store's type. Returns: (transfer full) */
typedef void *(*Convert)(const void *object, const char *table);

static gboolean need_admin(RgStore *store, const char *what, GError **error) {
  const RgRemoteStore *self = (const RgRemoteStore *)store;
  return self->has_admin ||
         rg_fail(error, RG_ERROR_UNSUPPORTED, "%s is HBase's Thrift gateway, which cannot %s. Use HBase's own shell",
                 self->pool.route.address, what);
}

static GBytes *bytes_of(const GByteArray *array) {
  return rg_slice_to_bytes(rg_slice_of_array(array));
}

static GPtrArray *read_list(RgThriftConnection *conn, GType type, Convert convert, GDestroyNotify destroy,
                            const char *table, GError **error) {
  g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(destroy);
  for (guint n = rg_wire_read_list(&conn->in, T_STRUCT); n > 0 && conn->in.fault == NULL; n--) {
    g_autoptr(GObject) object = rg_generated_read(&conn->in, type, NULL);
    if (object == NULL)
      rg_wire_reader_fail(&conn->in, "lacks a required field");
    else
      g_ptr_array_add(items, convert(object, table));
  }
  return rg_thrift_connection_check_reply(conn, error) ? g_steal_pointer(&items) : NULL;
}

static GPtrArray *call_for_list(RgThriftConnection *conn, GType type, Convert convert, GDestroyNotify destroy,
                                const char *table, GError **error) {
  return rg_thrift_connection_call(conn, T_LIST, error) ? read_list(conn, type, convert, destroy, table, error) : NULL;
}

static void *convert_region(const void *object, G_GNUC_UNUSED const char *table) {
  const AdmRegion *from = object;
  RgRegionInfo *region = g_new(RgRegionInfo, 1);
  *region = (RgRegionInfo){.name = bytes_of(from->name),
                           .start = bytes_of(from->startKey),
                           .end = bytes_of(from->endKey),
                           .id = from->id,
                           .size_bytes = (guint64)from->sizeBytes,
                           .rows_read = (guint64)from->rowsRead,
                           .rows_written = (guint64)from->rowsWritten,
                           .fault = g_strdup(from->fault),
                           .automatic = from->automatic,
                           .table_created_ms = from->tableCreatedMs,
                           .is_compacting = from->compacting,
                           .compacted_ms = from->compactedMs};
  return region;
}

static void *convert_location(const void *object, const char *table) {
  const Hb2THRegionInfo *from = ((const Hb2THRegionLocation *)object)->regionInfo;
  RgRegionInfo *region = g_new(RgRegionInfo, 1);
  *region = (RgRegionInfo){.start = bytes_of(from->startKey), .end = bytes_of(from->endKey), .id = from->regionId};
  region->name = rg_region_name_new(table, rg_slice_of_bytes(region->start), region->id);
  return region;
}

static int compare_regions(const void *a, const void *b) {
  return g_bytes_compare((*(RgRegionInfo *const *)a)->start, (*(RgRegionInfo *const *)b)->start);
}

/* HBase lists each replica of a region, and nothing for a table that does not exist. */
static GPtrArray *list_locations(RgStore *store, const char *table, GError **error) {
  g_autoptr(RgThriftConnection) conn = rg_remote_begin_on(store, "getAllRegionLocations", rg_slice_of_text(table));
  g_autoptr(GPtrArray) regions = call_for_list(conn, HB2_TYPE_T_H_REGION_LOCATION, convert_location,
                                               (GDestroyNotify)rg_region_info_free, table, error);
  if (regions == NULL)
    return NULL;
  if (regions->len == 0) {
    g_set_error(error, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND, "%s: there is no such table", table);
    return NULL;
  }
  g_ptr_array_sort(regions, compare_regions);
  for (guint i = regions->len - 1; i > 0; i--) {
    if (compare_regions(&regions->pdata[i - 1], &regions->pdata[i]) == 0)
      g_ptr_array_remove_index(regions, i);
  }
  return g_steal_pointer(&regions);
}

GPtrArray *rg_remote_list_regions(RgStore *store, const char *table, GError **error) {
  if (!((RgRemoteStore *)store)->has_admin)
    return list_locations(store, table, error);
  g_autoptr(RgThriftConnection) conn = rg_remote_begin_on(store, "listRegions", rg_slice_of_text(table));
  return call_for_list(conn, ADM_TYPE_REGION, convert_region, (GDestroyNotify)rg_region_info_free, table, error);
}

static gboolean merge_many_regions(RgStore *store, const RgRegionChange *change, GError **error) {
  g_autoptr(RgThriftConnection) conn = rg_remote_begin_on(store, "mergeManyRegions", change->table);
  conn->not_idempotent = TRUE;
  rg_wire_write_list_field(&conn->out, ADM_MERGE_MANY_REGIONS_ARG_REGIONS, T_STRING, 2 + change->n_more);
  rg_wire_write_bytes(&conn->out, change->region);
  rg_wire_write_bytes(&conn->out, change->other);
  for (guint i = 0; i < change->n_more; i++)
    rg_wire_write_bytes(&conn->out, change->more[i]);
  return rg_thrift_connection_call(conn, T_VOID, error);
}

gboolean rg_remote_change_regions(RgStore *store, const RgRegionChange *change, GError **error) {
  static const char *const methods[] = {[RG_REGION_SPLIT] = "splitRegion",
                                        [RG_REGION_MERGE] = "mergeRegions",
                                        [RG_REGION_FLUSH] = "flushRegions",
                                        [RG_REGION_MAJOR_COMPACT] = "sweepRegions",
                                        [RG_REGION_TRUNCATE] = "truncateRegion"};
  if (!need_admin(store, "split, merge, flush, compact or truncate regions", error))
    return FALSE;
  if (change->n_more > 0)
    return merge_many_regions(store, change, error);
  g_autoptr(RgThriftConnection) conn = rg_remote_begin_on(store, methods[change->action], change->table);
  conn->not_idempotent = change->action != RG_REGION_FLUSH && change->action != RG_REGION_MAJOR_COMPACT;
  rg_wire_write_bytes_field(&conn->out, ADM_SPLIT_REGION_ARG_REGION, change->region);
  if (change->action == RG_REGION_MAJOR_COMPACT)
    rg_wire_write_bool_field(&conn->out, ADM_SWEEP_REGIONS_ARG_BACKGROUND, change->background);
  else if (change->action == RG_REGION_SPLIT || change->action == RG_REGION_MERGE)
    rg_wire_write_bytes_field(&conn->out, ADM_SPLIT_REGION_ARG_KEY,
                              change->action == RG_REGION_SPLIT ? change->key : change->other);
  return rg_thrift_connection_call(conn, T_VOID, error);
}

static void *convert_snapshot(const void *object, G_GNUC_UNUSED const char *table) {
  const AdmSnapshot *from = object;
  RgSnapshotInfo *snapshot = g_new(RgSnapshotInfo, 1);
  *snapshot = (RgSnapshotInfo){.name = g_strdup(from->name ? from->name : ""),
                               .table = g_strdup(from->table ? from->table : ""),
                               .created_ms = from->createdMs,
                               .ttl_s = from->ttlSeconds,
                               .type = (RgSnapshotType)MIN((guint)from->type, RG_SNAPSHOT_OF_DISABLED),
                               .owner = g_strdup(from->owner),
                               .max_file_bytes = from->maxFileBytes};
  return snapshot;
}

GPtrArray *rg_remote_list_snapshots(RgStore *store, GError **error) {
  if (!need_admin(store, "list snapshots", error))
    return NULL;
  g_autoptr(RgThriftConnection) conn = rg_remote_begin(store, "listSnapshots", RG_NO_TABLE);
  return call_for_list(conn, ADM_TYPE_SNAPSHOT, convert_snapshot, (GDestroyNotify)rg_snapshot_info_free, NULL, error);
}

RgSchema *rg_remote_get_snapshot_layout(RgStore *store, const char *snapshot, const char *table, GPtrArray **regions,
                                        GError **error) {
  if (!need_admin(store, "read snapshots", error))
    return NULL;
  g_autoptr(RgThriftConnection) conn = rg_remote_begin(store, "getSnapshotLayout", rg_slice_of_text(table));
  rg_wire_write_bytes_field(&conn->out, ADM_GET_SNAPSHOT_LAYOUT_ARG_SNAPSHOT, rg_slice_of_text(snapshot));
  rg_wire_write_bytes_field(&conn->out, ADM_GET_SNAPSHOT_LAYOUT_ARG_TABLE, rg_slice_of_text(table));
  g_autoptr(RgSchema) schema =
      rg_thrift_connection_call(conn, T_STRUCT, error) ? rg_remote_read_schema(conn->in, table, error) : NULL;
  if (schema == NULL)
    return NULL;
  conn->in = rg_remote_find_field(conn->in, ADM_SNAPSHOT_LAYOUT_REGIONS, T_LIST);
  *regions = read_list(conn, ADM_TYPE_REGION, convert_region, (GDestroyNotify)rg_region_info_free, table, error);
  return *regions ? g_steal_pointer(&schema) : NULL;
}

static gboolean create_snapshot(RgStore *store, const char *snapshot, const char *table,
                                const RgSnapshotOptions *options, GError **error) {
  g_autoptr(RgThriftConnection) conn = rg_remote_begin(store, "createSnapshot", rg_slice_of_text(table));
  conn->not_idempotent = TRUE;
  RgWireWriter *out = &conn->out;
  rg_wire_write_struct_field(out, ADM_CREATE_SNAPSHOT_ARG_DESCRIPTION);
  rg_wire_write_bytes_field(out, ADM_SNAPSHOT_NAME, rg_slice_of_text(snapshot));
  rg_wire_write_bytes_field(out, ADM_SNAPSHOT_TABLE, rg_slice_of_text(table));
  rg_wire_write_i64_field(out, ADM_SNAPSHOT_CREATED_MS, options->created_ms);
  rg_wire_write_i64_field(out, ADM_SNAPSHOT_TTL_SECONDS, options->ttl_s);
  rg_wire_write_i32_field(out, ADM_SNAPSHOT_TYPE, (gint32)options->type);
  if (options->owner.len > 0)
    rg_wire_write_bytes_field(out, ADM_SNAPSHOT_OWNER, options->owner);
  rg_wire_write_i64_field(out, ADM_SNAPSHOT_MAX_FILE_BYTES, options->max_file_bytes);
  rg_wire_write_struct_end(out);
  return rg_thrift_connection_call(conn, T_VOID, error);
}

gboolean rg_remote_change_snapshot(RgStore *store, RgSnapshotAction action, const char *snapshot, const char *table,
                                   const RgSnapshotOptions *options, GError **error) {
  static const char *const methods[] = {[RG_SNAPSHOT_TAKE] = "takeSnapshot",
                                        [RG_SNAPSHOT_CLONE] = "cloneSnapshot",
                                        [RG_SNAPSHOT_RESTORE] = "restoreSnapshot",
                                        [RG_SNAPSHOT_DELETE] = "deleteSnapshot"};
  if (!need_admin(store, "work with snapshots", error))
    return FALSE;
  if (options->tracker.len > 0)
    return rg_fail(error, RG_ERROR_UNSUPPORTED, "The store file tracker cannot be changed over Thrift");
  /* Older servers have only takeSnapshot, which will do without options. The type changes no data. */
  if (action == RG_SNAPSHOT_TAKE) {
    g_autoptr(GError) failure = NULL;
    if (create_snapshot(store, snapshot, table, options, &failure))
      return TRUE;
    if (failure->code != RG_ERROR_UNSUPPORTED || options->ttl_s > 0 || options->created_ms || options->owner.len ||
        options->max_file_bytes)
      return rg_fail_with(error, g_steal_pointer(&failure));
  }
  g_autoptr(RgThriftConnection) conn = rg_remote_begin(store, methods[action], rg_slice_of_text(table));
  conn->not_idempotent = TRUE;
  rg_wire_write_bytes_field(&conn->out, ADM_TAKE_SNAPSHOT_ARG_SNAPSHOT, rg_slice_of_text(snapshot));
  if (table != NULL)
    rg_wire_write_bytes_field(&conn->out, ADM_TAKE_SNAPSHOT_ARG_TABLE, rg_slice_of_text(table));
  return rg_thrift_connection_call(conn, T_VOID, error);
}

/* Sets the switch to *@on unless that is NULL. */
static gboolean call_switch(RgStore *store, RgSwitch which, const gboolean *on, gboolean *was_on, GError **error) {
  if (!need_admin(store, "read or set the switches", error))
    return FALSE;
  g_autoptr(RgThriftConnection) conn = rg_remote_begin(store, on ? "setSwitch" : "getSwitch", RG_NO_TABLE);
  rg_wire_write_i32_field(&conn->out, ADM_SET_SWITCH_ARG_WHICH, (gint32)which);
  if (on != NULL)
    rg_wire_write_bool_field(&conn->out, ADM_SET_SWITCH_ARG_ON, *on);
  if (!rg_thrift_connection_call(conn, T_BOOL, error))
    return FALSE;
  *was_on = conn->flag;
  return TRUE;
}

gboolean rg_remote_get_switch(RgStore *store, RgSwitch which, gboolean *is_on, GError **error) {
  return call_switch(store, which, NULL, is_on, error);
}

gboolean rg_remote_set_switch(RgStore *store, RgSwitch which, gboolean on, gboolean *was_on, GError **error) {
  return call_switch(store, which, &on, was_on, error);
}

static RgRegionEvent *convert_event(const AdmRegionEvent *from) {
  RgRegionEvent *event = g_new(RgRegionEvent, 1);
  *event = (RgRegionEvent){.action = (RgRegionAction)MIN((guint)from->action, RG_REGION_MAJOR_COMPACT),
                           .table = g_strdup(from->table ? from->table : ""),
                           .start = bytes_of(from->startKey),
                           .end = bytes_of(from->endKey),
                           .regions_before = (guint)from->regionsBefore,
                           .regions_after = (guint)from->regionsAfter,
                           .finished_ms = from->finishedMs,
                           .duration_us = from->durationUs,
                           .pause_us = from->pauseUs};
  return event;
}

static RgFollowerInfo *convert_follower(const AdmFollower *from) {
  RgFollowerInfo *follower = g_new(RgFollowerInfo, 1);
  *follower = (RgFollowerInfo){g_strdup(from->name ? from->name : ""), .lag_bytes = (guint64)from->lagBytes,
                               .lag_ms = from->lagMs, .is_expired = from->expired};
  rg_position_parse(rg_slice_of_text(from->position), &follower->position, NULL);
  return follower;
}

RgStoreStatus *rg_remote_get_status(RgStore *store, GError **error) {
  if (!need_admin(store, "report the cluster's status", error))
    return NULL;
  g_autoptr(RgThriftConnection) conn = rg_remote_begin(store, "getStatus", RG_NO_TABLE);
  RG_AUTO_OBJECT AdmStatus *from =
      rg_thrift_connection_call(conn, T_STRUCT, error) ? rg_generated_read(&conn->in, ADM_TYPE_STATUS, error) : NULL;
  if (from == NULL)
    return NULL;
  RgStoreStatus *status = rg_store_status_new();
  status->cluster_id = g_strdup(from->clusterId ? from->clusterId : "");
  status->is_cluster = from->isCluster;
  status->memory_budget_bytes = (guint64)from->memoryBudgetBytes;
  status->memtable_bytes = (guint64)from->memtableBytes;
  status->cache_bytes = (guint64)from->cacheBytes;
  status->splits = (guint64)from->splits;
  status->merges = (guint64)from->merges;
  status->major_compactions = (guint64)from->sweeps;
  status->write_stalls = (guint64)from->writeStalls;
  status->write_stall_us = (guint64)from->writeStallUs;
  status->faulty_regions = (guint)from->faultyRegions;
  status->fault = g_strdup(from->fault);
  for (guint i = 0; i < from->events->len; i++)
    g_ptr_array_add(status->events, convert_event(from->events->pdata[i]));
  for (guint i = 0; i < from->followers->len; i++)
    g_ptr_array_add(status->followers, convert_follower(from->followers->pdata[i]));
  status->standby = from->__isset_standby ? convert_follower(from->standby) : NULL;
  return status;
}
