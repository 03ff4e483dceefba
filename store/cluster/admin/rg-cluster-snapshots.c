#include "store/cluster/admin/rg-master.h"
#include "store/cluster/rg-cluster-private.h"

static char *text_of(ProtobufCBinaryData field) {
  return g_utf8_make_valid((const char *)rg_slice_of_field(field).data, (gssize)field.len);
}

GPtrArray *rg_cluster_list_snapshots(RgStore *store, GError **error) {
  g_auto(RgMaster) master = rg_master_of(store);
  const Rpc__Snapshots *reply =
      rg_master_call(&master, "GetCompletedSnapshots", NULL, &rpc__snapshots__descriptor, error);
  if (reply == NULL)
    return NULL;
  GPtrArray *infos = g_ptr_array_new_with_free_func((GDestroyNotify)rg_snapshot_info_free);
  for (gsize i = 0; i < reply->n_snapshots; i++) {
    const Rpc__Snapshot *snapshot = reply->snapshots[i];
    RgSnapshotInfo *info = g_new(RgSnapshotInfo, 1);
    *info = (RgSnapshotInfo){text_of(snapshot->name), text_of(snapshot->table), snapshot->created_ms};
    g_ptr_array_add(infos, info);
  }
  return infos;
}

static Rpc__Snapshot *write_snapshot(RgMaster *master, const char *name, const char *table) {
  Rpc__Snapshot *snapshot = rg_rpc_new(&master->arena, &rpc__snapshot__descriptor);
  snapshot->name = rg_slice_to_field(rg_slice_of_text(name));
  RG_RPC_SET(snapshot, table, rg_slice_to_field(rg_slice_of_text(table)));
  return snapshot;
}

/* ---- Taking ---- */

static gboolean probe_snapshot(RgCluster *cluster, void *question, RgArena *arena, gboolean *done, GError **error) {
  RgClusterCall call = {.method = "IsSnapshotDone", .request = question, &rpc__flag__descriptor};
  const Rpc__Flag *reply = rg_cluster_call_master(cluster, &call, arena, error);
  *done = reply != NULL && reply->value;
  return reply != NULL;
}

static gboolean take(RgMaster *master, const char *name, const char *table, GError **error) {
  RgTableState state;
  if (!rg_cluster_table_state(master->cluster, table, &state, error))
    return FALSE;
  Rpc__SnapshotRequest request = RPC__SNAPSHOT_REQUEST__INIT;
  request.snapshot = write_snapshot(master, name, table);
  const Rpc__SnapshotStart *started =
      rg_master_start(master, "Snapshot", &request, &rpc__snapshot_start__descriptor, error);
  if (started == NULL)
    return FALSE;
  if (started->has_procedure)
    return rg_master_await_procedure(master, "The snapshot", started->procedure, error);
  Rpc__SnapshotQuestion question = RPC__SNAPSHOT_QUESTION__INIT;
  question.snapshot = request.snapshot;
  return rg_master_await(master, "The snapshot", probe_snapshot, &question, error);
}

/* ---- Using ---- */

/* Returns: (transfer full): the table that the snapshot was taken from. */
static char *find_source(RgStore *store, const char *name, GError **error) {
  g_autoptr(GPtrArray) snapshots = rg_cluster_list_snapshots(store, error);
  if (snapshots == NULL)
    return NULL;
  for (guint i = 0; i < snapshots->len; i++) {
    const RgSnapshotInfo *snapshot = snapshots->pdata[i];
    if (g_str_equal(snapshot->name, name))
      return rg_table_name_parse(rg_slice_of_text(snapshot->table), error);
  }
  g_set_error(error, RG_ERROR, RG_ERROR_SNAPSHOT_NOT_FOUND, "Snapshot '%s' does not exist", name);
  return NULL;
}

/* To the master a clone is a restore: it would replace a disabled table of the clone's name. */
static gboolean check_destination(RgMaster *master, const char *table, gboolean may_replace, GError **error) {
  RgTableState state;
  g_autoptr(GError) failure = NULL;
  if (!rg_cluster_table_state(master->cluster, table, &state, &failure))
    return g_error_matches(failure, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND) ||
           rg_fail_with(error, g_steal_pointer(&failure));
  if (!may_replace)
    return rg_fail(error, RG_ERROR_TABLE_EXISTS, "%s: the table already exists", table);
  return state == RG_STATE_DISABLED ||
         rg_fail(error, RG_ERROR_TABLE_NOT_DISABLED, "%s must be disabled before it can be restored", table);
}

static gboolean restore_or_clone(RgMaster *master, const char *name, const char *table, gboolean may_replace,
                                 GError **error) {
  Rpc__SnapshotRequest request = RPC__SNAPSHOT_REQUEST__INIT;
  request.snapshot = write_snapshot(master, name, table);
  if (!check_destination(master, table, may_replace, error) ||
      !rg_master_run(master, "RestoreSnapshot", &request, error))
    return FALSE;
  rg_location_cache_forget(master->cluster->locator.cache, table);
  return TRUE;
}

/* This request has no nonce, so it must not be resent. */
static gboolean delete_snapshot(RgMaster *master, const char *name, const char *table, GError **error) {
  Rpc__SnapshotQuestion request = RPC__SNAPSHOT_QUESTION__INIT;
  request.snapshot = write_snapshot(master, name, table);
  RgClusterCall call = {
      .method = "DeleteSnapshot", .request = &request, &rpc__empty_msg__descriptor, .not_idempotent = TRUE};
  return rg_cluster_call_master(master->cluster, &call, &master->arena, error) != NULL;
}

gboolean rg_cluster_change_snapshot(RgStore *store, RgSnapshotAction action, const char *snapshot, const char *table,
                                    GError **error) {
  g_auto(RgMaster) master = rg_master_of(store);
  if (action == RG_SNAPSHOT_TAKE)
    return take(&master, snapshot, table, error);
  g_autofree char *source = find_source(store, snapshot, error);
  if (source == NULL)
    return FALSE;
  if (action == RG_SNAPSHOT_DELETE)
    return delete_snapshot(&master, snapshot, source, error);
  gboolean restores = action == RG_SNAPSHOT_RESTORE;
  return restore_or_clone(&master, snapshot, restores ? source : table, restores, error);
}
