#include "server/thrift/admin/rg-admin-service.h"

#include "server/thrift/admin/rg-admin-feed.h"
#include "server/thrift/rg-result.h"
#include "server/thrift/rg-thrift-scanner.h"

enum {
  TABLE = RG_ARG_TABLE,
  KEY = RG_ARG_ROW,
  BACKGROUND = RG_ARG_FIRST_OWN,
  DESCRIPTION,
  MAX_ROWS,
  NAME,
  ON,
  OTHER,
  REGION,
  REGIONS,
  REQUEST,
  ROWS,
  SCANNER,
  SNAPSHOT,
  SWITCH,
  SYNC,
};

enum { RAW_PAGE_BYTES = 4 * 1024 * 1024, RAW_PAGE_US = G_USEC_PER_SEC };

static GByteArray *array_of(GBytes *bytes) {
  return rg_slice_to_array(rg_slice_of_bytes(bytes));
}

/* A fault may quote a path, which need not be UTF-8. */
static char *string_of(const char *text) {
  return text ? g_utf8_make_valid(text, -1) : NULL;
}

/* Takes @items, which is NULL after a failure. */
static gboolean return_all(RgThriftCall *call, GPtrArray *items, gpointer (*describe)(gconstpointer), GError **error) {
  g_autoptr(GPtrArray) owned = items;
  if (owned == NULL)
    return FALSE;
  rg_return_list(call, T_STRUCT, owned->len);
  for (guint i = 0; i < owned->len; i++) {
    if (!rg_return_element(call, describe(owned->pdata[i]), error))
      return FALSE;
  }
  return TRUE;
}

/* ---- Regions ---- */

static gpointer describe_region(gconstpointer item) {
  const RgRegionInfo *info = item;
  AdmRegion *region = g_object_new(ADM_TYPE_REGION, NULL);
  region->name = array_of(info->name);
  region->startKey = array_of(info->start);
  region->endKey = array_of(info->end);
  region->id = info->id;
  region->sizeBytes = (gint64)info->size_bytes;
  region->rowsRead = (gint64)info->rows_read;
  region->rowsWritten = (gint64)info->rows_written;
  region->automatic = info->automatic;
  region->tableCreatedMs = info->table_created_ms;
  region->compacting = info->is_compacting;
  region->compactedMs = info->compacted_ms;
  region->__isset_compacting = region->__isset_compactedMs = TRUE;
  region->fault = string_of(info->fault);
  region->__isset_fault = info->fault != NULL;
  return region;
}

static gboolean list_regions(RgThriftCall *call, GError **error) {
  return return_all(call, rg_store_list_regions(call->store, call->net->table, error), describe_region, error);
}

static gboolean change_regions(RgThriftCall *call, GError **error) {
  RgRegionChange change = {.action = (RgRegionAction)call->method->variant,
                           .table = call->net->table,
                           .region = rg_arg_bytes(call, REGION),
                           .other = rg_arg_bytes(call, OTHER),
                           .key = rg_arg_bytes(call, KEY),
                           .background = rg_arg_flag(call, BACKGROUND)};
  return rg_store_change_regions(call->store, &change, error);
}

static gboolean merge_many_regions(RgThriftCall *call, GError **error) {
  RgWireReader in = rg_arg_reader(call, REGIONS);
  guint count = rg_wire_read_list(&in, T_STRING);
  if (count < 2 || count > RG_MAX_MERGED_REGIONS)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "A merge needs from 2 to %d regions, not %u",
                   RG_MAX_MERGED_REGIONS, count);
  g_autofree RgSlice *names = g_new(RgSlice, count);
  for (guint i = 0; i < count; i++)
    names[i] = rg_wire_read_bytes(&in);
  RgRegionChange change = {RG_REGION_MERGE, call->net->table,  names[0],
                           names[1],        .more = names + 2, .n_more = count - 2};
  return rg_read_check(&in, error) && rg_store_change_regions(call->store, &change, error);
}

/* ---- Snapshots ---- */

static gpointer describe_snapshot(gconstpointer item) {
  const RgSnapshotInfo *info = item;
  AdmSnapshot *snapshot =
      g_object_new(ADM_TYPE_SNAPSHOT, "name", info->name, "table", info->table, "createdMs", info->created_ms,
                   "ttlSeconds", info->ttl_s, "type", info->type, "maxFileBytes", info->max_file_bytes, NULL);
  snapshot->owner = string_of(info->owner);
  snapshot->__isset_owner = info->owner != NULL;
  return snapshot;
}

static gboolean list_snapshots(RgThriftCall *call, GError **error) {
  return return_all(call, rg_store_list_snapshots(call->store, error), describe_snapshot, error);
}

static gboolean change_snapshot(RgThriftCall *call, GError **error) {
  return rg_store_change_snapshot(call->store, (RgSnapshotAction)call->method->variant, rg_arg_bytes(call, SNAPSHOT),
                                  call->net->table, error);
}

static gboolean create_snapshot(RgThriftCall *call, GError **error) {
  RG_AUTO_OBJECT AdmSnapshot *from = rg_arg_object(call, DESCRIPTION, ADM_TYPE_SNAPSHOT, error);
  if (from == NULL)
    return FALSE;
  rg_call_name_table(call->net, rg_slice_of_text(from->table));
  if ((guint)from->type > RG_SNAPSHOT_OF_DISABLED)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "There is no SnapshotType %d", (int)from->type);
  RgSnapshotOptions options = {.ttl_s = from->ttlSeconds,
                               .created_ms = from->createdMs,
                               .type = (RgSnapshotType)from->type,
                               .owner = rg_slice_of_text(from->owner),
                               .max_file_bytes = from->maxFileBytes};
  return rg_store_change_snapshot_with(call->store, RG_SNAPSHOT_TAKE, rg_slice_of_text(from->name),
                                       rg_slice_of_text(from->table), &options, error);
}

/* ---- Exact copies ---- */

static gboolean get_snapshot_layout(RgThriftCall *call, GError **error) {
  g_autoptr(GPtrArray) regions = NULL;
  g_autoptr(RgSchema) schema =
      rg_store_get_snapshot_layout(call->store, rg_arg_bytes(call, SNAPSHOT), call->net->table, &regions, error);
  if (schema == NULL)
    return FALSE;
  RgWireWriter *out = &call->out;
  rg_wire_write_struct_field(out, RG_WIRE_RESULT);
  rg_admin_write_schema(out, schema);
  rg_wire_write_list_field(out, ADM_SNAPSHOT_LAYOUT_REGIONS, T_STRUCT, regions->len);
  for (guint i = 0; i < regions->len; i++) {
    if (!rg_return_element(call, describe_region(regions->pdata[i]), error))
      return FALSE;
  }
  rg_wire_write_struct_end(out);
  return TRUE;
}

static gboolean get_raw_rows(RgThriftCall *call, GError **error) {
  gint64 max_rows = rg_arg_number(call, MAX_ROWS, 0);
  if (max_rows <= 0)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "maxRows must be positive, not %" G_GINT64_FORMAT, max_rows);
  rg_wire_write_struct_field(&call->out, RG_WIRE_RESULT);
  RgRowList list = rg_row_list_begin(call, ADM_RAW_PAGE_ROWS, T_STRUCT, rg_result_put_raw);
  RgFetch page = {.max_rows = (guint)max_rows, .max_bytes = RAW_PAGE_BYTES, .max_time_us = RAW_PAGE_US};
  if (!rg_thrift_scanner_fetch_into(call, (gint32)rg_arg_number(call, SCANNER, 0), &page, &list.sink, error))
    return FALSE;
  rg_row_list_end(&list);
  rg_wire_write_bool_field(&call->out, ADM_RAW_PAGE_FINISHED, page.finished);
  rg_wire_write_struct_end(&call->out);
  return TRUE;
}

static void read_raw_cells(RgWireReader *in, RgBatch *batch) {
  for (guint n = rg_wire_read_list(in, T_STRUCT); n > 0 && !in->fault; n--) {
    RgCell cell = rg_result_read_cell(in);
    RG_READ_REQUIRE(in, cell.timestamp != RG_NO_TIMESTAMP, "timestamp", "RawCell");
    gboolean marker = cell.type == RG_CELL_DELETE_VERSION || cell.type == RG_CELL_DELETE_FAMILY_VERSION ||
                      cell.type == RG_CELL_DELETE_COLUMN || cell.type == RG_CELL_DELETE_FAMILY;
    if (!marker && cell.type != RG_CELL_PUT)
      rg_wire_reader_fail(in, "has a RawCell whose type is none of 4, 8, 10, 12 and 14");
    gboolean of_family = cell.type == RG_CELL_DELETE_FAMILY_VERSION || cell.type == RG_CELL_DELETE_FAMILY;
    if (marker && (cell.value.len > 0 || cell.has_ttl || (of_family && cell.qualifier.len > 0)))
      rg_wire_reader_fail(in, "has a marker with a value or a TTL, or a family's marker with a qualifier");
    rg_batch_add_cell(batch, &cell);
  }
}

static gboolean put_raw_rows(RgThriftCall *call, GError **error) {
  RgBatch *batch = &call->scratch->batch;
  RgWireReader in = rg_arg_reader(call, ROWS);
  for (guint n = rg_wire_read_list(&in, T_STRUCT); n > 0 && !in.fault; n--) {
    RgMutation *mutation = rg_batch_add_row(batch, rg_slice(NULL, 0));
    for (RgWireField field = {0}; rg_wire_read_field(&in, &field);) {
      if (rg_wire_field_is(&field, ADM_RAW_ROW_ROW, T_STRING))
        mutation->row = rg_wire_read_bytes(&in);
      else if (rg_wire_field_is(&field, ADM_RAW_ROW_CELLS, T_LIST))
        read_raw_cells(&in, batch);
      else
        rg_wire_skip_field(&in, &field);
    }
    batch->sync = rg_arg_flag(call, SYNC);
  }
  return rg_read_check(&in, error) && rg_store_write(call->store, call->net->table, batch, error);
}

/* ---- The change feed ---- */

static gboolean get_changes(RgThriftCall *call, GError **error) {
  RgChangeRequest request = {0};
  RgWireReader in = rg_arg_reader(call, REQUEST);
  if (!rg_admin_read_change_request(&in, &request, &call->scratch->arena, error) || !rg_read_check(&in, error))
    return FALSE;
  g_autoptr(RgChangePage) page = rg_store_read_changes(call->store, &request, error);
  if (page == NULL)
    return FALSE;
  g_auto(RgWireWriter) encoded = {.compact = call->out.compact};
  rg_admin_write_change_page(&encoded, page);
  rg_wire_write_field(&call->out, RG_WIRE_RESULT, T_STRUCT);
  /* A reader cannot ask for less than one commit, and would never get past one that is larger than a reply. */
  call->net->max_reply_bytes += encoded.len;
  gboolean returned = rg_return_encoded(call, &encoded, error);
  call->net->max_reply_bytes -= encoded.len;
  return returned;
}

static gboolean remove_follower(RgThriftCall *call, GError **error) {
  RgWireReader in = rg_arg_reader(call, NAME);
  const char *name = rg_admin_read_name(&in, &call->scratch->arena);
  return rg_read_check(&in, error) && rg_store_remove_follower(call->store, name, NULL, error);
}

/* ---- The server ---- */

static AdmFollower *describe_follower(const RgFollowerInfo *from) {
  g_autofree char *name = string_of(from->name);
  RgPositionText position = rg_position_show(from->position);
  return g_object_new(ADM_TYPE_FOLLOWER, "name", name, "position", position.text, "lagBytes", (gint64)from->lag_bytes,
                      "lagMs", from->lag_ms, "expired", from->is_expired, NULL);
}

static AdmRegionEvent *describe_event(const RgRegionEvent *from) {
  AdmRegionEvent *event = g_object_new(ADM_TYPE_REGION_EVENT, NULL);
  event->action = (AdmRegionAction)from->action;
  event->table = g_strdup(from->table);
  event->startKey = array_of(from->start);
  event->endKey = array_of(from->end);
  event->regionsBefore = (gint32)from->regions_before;
  event->regionsAfter = (gint32)from->regions_after;
  event->finishedMs = from->finished_ms;
  event->durationUs = from->duration_us;
  event->pauseUs = from->pause_us;
  return event;
}

static gboolean get_status(RgThriftCall *call, GError **error) {
  g_autoptr(RgStoreStatus) from = rg_store_get_status(call->store, error);
  if (from == NULL)
    return FALSE;
  RG_AUTO_OBJECT AdmStatus *status = g_object_new(ADM_TYPE_STATUS, NULL);
  status->clusterId = g_strdup(from->cluster_id);
  status->memoryBudgetBytes = (gint64)from->memory_budget_bytes;
  status->memtableBytes = (gint64)from->memtable_bytes;
  status->cacheBytes = (gint64)from->cache_bytes;
  status->splits = (gint64)from->splits;
  status->merges = (gint64)from->merges;
  status->sweeps = (gint64)from->major_compactions;
  status->writeStalls = (gint64)from->write_stalls;
  status->writeStallUs = (gint64)from->write_stall_us;
  status->faultyRegions = (gint32)from->faulty_regions;
  status->fault = string_of(from->fault);
  status->__isset_fault = from->fault != NULL;
  status->isCluster = status->__isset_isCluster = from->is_cluster;
  status->version = g_strdup(RG_VERSION);
  for (guint i = 0; i < from->events->len; i++)
    g_ptr_array_add(status->events, describe_event(from->events->pdata[i]));
  for (guint i = 0; i < from->followers->len; i++)
    g_ptr_array_add(status->followers, describe_follower(from->followers->pdata[i]));
  status->__isset_followers = from->followers->len > 0;
  status->__isset_standby = from->standby != NULL;
  if (from->standby != NULL) {
    g_object_unref(status->standby);
    status->standby = describe_follower(from->standby);
  }
  return rg_return_object(call, status);
}

static gboolean get_or_set_switch(RgThriftCall *call, GError **error) {
  gint64 which = rg_arg_number(call, SWITCH, 0);
  if (which < 0 || which >= RG_N_SWITCHES)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "There is no ServerSwitch %" G_GINT64_FORMAT, which);
  gboolean was_on = FALSE;
  gboolean ok = rg_arg_is_declared(call, ON)
                    ? rg_store_set_switch(call->store, (RgSwitch)which, rg_arg_flag(call, ON), &was_on, error)
                    : rg_store_get_switch(call->store, (RgSwitch)which, &was_on, error);
  return ok && rg_return_bool(call, was_on);
}

/* ---- The method table ---- */

/* A table or a region that is absent where one is needed is refused by the store, as an empty name. */
static const RgArgument arguments[] = {
    [TABLE] = {"table", T_STRING, FALSE},
    [KEY] = {"key", T_STRING, FALSE},
    [BACKGROUND] = {"background", T_BOOL, FALSE},
    [DESCRIPTION] = {"description", T_STRUCT, TRUE},
    [MAX_ROWS] = {"maxRows", T_I32, TRUE},
    [NAME] = {"name", T_STRING, TRUE},
    [ON] = {"on", T_BOOL, TRUE},
    [OTHER] = {"other", T_STRING, TRUE},
    [REGION] = {"region", T_STRING, FALSE},
    [REGIONS] = {"regions", T_LIST, TRUE},
    [REQUEST] = {"request", T_STRUCT, TRUE},
    [ROWS] = {"rows", T_LIST, TRUE},
    [SCANNER] = {"scannerId", T_I32, TRUE},
    [SNAPSHOT] = {"snapshot", T_STRING, TRUE},
    [SWITCH] = {"which", T_I32, TRUE},
    [SYNC] = {"sync", T_BOOL, FALSE},
};

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static const RgMethod methods[] = {
    {"listRegions", list_regions, {TABLE}},
    {"splitRegion", change_regions, {TABLE, REGION, KEY}, .variant = RG_REGION_SPLIT},
    {"mergeRegions", change_regions, {TABLE, REGION, OTHER}, .variant = RG_REGION_MERGE},
    {"mergeManyRegions", merge_many_regions, {TABLE, REGIONS}},
    {"truncateRegion", change_regions, {TABLE, REGION}, .variant = RG_REGION_TRUNCATE},
    {"flushRegions", change_regions, {TABLE, REGION}, .variant = RG_REGION_FLUSH},
    {"sweepRegions", change_regions, {TABLE, REGION, BACKGROUND}, .variant = RG_REGION_MAJOR_COMPACT},

    {"takeSnapshot", change_snapshot, {SNAPSHOT, TABLE}, .variant = RG_SNAPSHOT_TAKE},
    {"createSnapshot", create_snapshot, {DESCRIPTION}},
    {"listSnapshots", list_snapshots},
    {"cloneSnapshot", change_snapshot, {SNAPSHOT, TABLE}, .variant = RG_SNAPSHOT_CLONE},
    {"restoreSnapshot", change_snapshot, {SNAPSHOT}, .variant = RG_SNAPSHOT_RESTORE},
    {"deleteSnapshot", change_snapshot, {SNAPSHOT}, .variant = RG_SNAPSHOT_DELETE},

    {"getSnapshotLayout", get_snapshot_layout, {SNAPSHOT, TABLE}},
    {"getRawRows", get_raw_rows, {SCANNER, MAX_ROWS}},
    {"putRawRows", put_raw_rows, {TABLE, ROWS, SYNC}},

    {"getChanges", get_changes, {REQUEST}},
    {"removeFollower", remove_follower, {NAME}},

    {"getStatus", get_status},
    {"getSwitch", get_or_set_switch, {SWITCH}},
    {"setSwitch", get_or_set_switch, {SWITCH, ON}},
};

const RgService rg_admin_service = {"admin", RG_API_ANY, arguments, methods, G_N_ELEMENTS(methods)};
