#include "store/cluster/admin/rg-master.h"
#include "store/cluster/rg-cluster-private.h"

static char *text_of(ProtobufCBinaryData field) {
  return g_utf8_make_valid((const char *)rg_slice_of_field(field).data, (gssize)field.len);
}

GPtrArray *rg_cluster_list_snapshots(RgStore *store, GError **error) {
  g_auto(RgMaster) master = rg_master_of(store);
  const Rpc__GetCompletedSnapshotsResponse *reply =
      rg_master_call(&master, "GetCompletedSnapshots", NULL, &rpc__get_completed_snapshots_response__descriptor, error);
  if (reply == NULL)
    return NULL;
  GPtrArray *infos = g_ptr_array_new_with_free_func((GDestroyNotify)rg_snapshot_info_free);
  for (gsize i = 0; i < reply->n_snapshots; i++) {
    const Rpc__SnapshotDescription *snapshot = reply->snapshots[i];
    RgSnapshotInfo *info = g_new(RgSnapshotInfo, 1);
    RgSnapshotOptions options = rg_rpc_read_snapshot_options(snapshot);
    *info = (RgSnapshotInfo){text_of(snapshot->name),
                             text_of(snapshot->table),
                             options.created_ms,
                             options.ttl_s,
                             options.type,
                             snapshot->has_owner ? text_of(snapshot->owner) : NULL,
                             options.max_file_bytes};
    g_ptr_array_add(infos, info);
  }
  return infos;
}

/* ---- Taking ---- */

static gboolean probe_snapshot(RgCluster *cluster, void *question, RgArena *arena, gboolean *done, GError **error) {
  RgClusterCall call = {
      .method = "IsSnapshotDone", .request = question, &rpc__is_balancer_enabled_response__descriptor};
  const Rpc__IsBalancerEnabledResponse *reply = rg_cluster_call_master(cluster, &call, arena, error);
  *done = reply != NULL && reply->enabled;
  return reply != NULL;
}

static gboolean take(RgMaster *master, const char *name, const char *table, const RgSnapshotOptions *options,
                     GError **error) {
  RgTableState state;
  if (!rg_cluster_table_state(master->cluster, table, &state, error))
    return FALSE;
  Rpc__SnapshotRequest request = RPC__SNAPSHOT_REQUEST__INIT;
  request.snapshot = rg_rpc_write_snapshot(&master->arena, name, table, options);
  const Rpc__SnapshotResponse *started =
      rg_master_start(master, "Snapshot", &request, &rpc__snapshot_response__descriptor, error);
  if (started == NULL)
    return FALSE;
  if (started->has_proc_id)
    return rg_master_await_procedure(master, "The snapshot", (guint64)started->proc_id, error);
  Rpc__DeleteSnapshotRequest question = RPC__DELETE_SNAPSHOT_REQUEST__INIT;
  question.snapshot = request.snapshot;
  return rg_master_await(master, "The snapshot", probe_snapshot, &question, error);
}

/* ---- Using ---- */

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

static gboolean restore_or_clone(RgMaster *master, const char *name, const char *table,
                                 const RgSnapshotOptions *options, GError **error) {
  Rpc__RestoreSnapshotRequest request = RPC__RESTORE_SNAPSHOT_REQUEST__INIT;
  request.snapshot = rg_rpc_write_snapshot(&master->arena, name, table, &(RgSnapshotOptions){0});
  RG_RPC_SET(&request, restore_acl, options->restores_acl);
  if (options->tracker.len > 0)
    RG_RPC_SET(&request, custom_sft, rg_slice_to_field(options->tracker));
  if (!rg_master_run(master, "RestoreSnapshot", &request, error))
    return FALSE;
  rg_location_cache_forget(master->cluster->locator.cache, table);
  return TRUE;
}

/* This request has no nonce, so it must not be resent. */
static gboolean delete_snapshot(RgMaster *master, const char *name, const char *table, GError **error) {
  Rpc__DeleteSnapshotRequest request = RPC__DELETE_SNAPSHOT_REQUEST__INIT;
  request.snapshot = rg_rpc_write_snapshot(&master->arena, name, table, &(RgSnapshotOptions){0});
  RgClusterCall call = {
      .method = "DeleteSnapshot", .request = &request, &rpc__empty_msg__descriptor, .not_idempotent = TRUE};
  return rg_cluster_call_master(master->cluster, &call, &master->arena, error) != NULL;
}

gboolean rg_cluster_change_snapshot(RgStore *store, RgSnapshotAction action, const char *snapshot, const char *table,
                                    const RgSnapshotOptions *options, GError **error) {
  g_auto(RgMaster) master = rg_master_of(store);
  if (action == RG_SNAPSHOT_TAKE)
    return take(&master, snapshot, table, options, error);
  g_autoptr(RgSnapshotInfo) info = rg_store_describe_snapshot(store, rg_slice_of_text(snapshot), error);
  if (info == NULL)
    return FALSE;
  if (options->source != NULL && !g_str_equal(options->source, info->table))
    return rg_fail(error, RG_ERROR_SNAPSHOT_NOT_FOUND, "Snapshot '%s' has just been replaced", snapshot);
  if (action == RG_SNAPSHOT_DELETE)
    return delete_snapshot(&master, snapshot, info->table, error);
  gboolean restores = action == RG_SNAPSHOT_RESTORE;
  g_autofree char *target = rg_table_name_parse(rg_slice_of_text(restores ? info->table : table), error);
  return target != NULL && check_destination(&master, target, restores, error) &&
         restore_or_clone(&master, snapshot, target, options, error);
}
