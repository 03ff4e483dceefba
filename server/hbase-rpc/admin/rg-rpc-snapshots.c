#include "server/hbase-rpc/admin/rg-rpc-admin.h"

enum { MANIFEST_VERSION = 2 };

static gboolean change(RgRpcCall *call, RgSnapshotAction action, const Rpc__SnapshotDescription *snapshot,
                       RgSnapshotOptions options, GError **error) {
  RgSlice table = call->net->table = rg_slice_of_field(snapshot->table);
  return rg_store_change_snapshot_with(call->store, action, rg_slice_of_field(snapshot->name), table, &options, error);
}

gboolean rg_rpc_take_snapshot(RgRpcCall *call, GError **error) {
  const Rpc__SnapshotDescription *snapshot = ((const Rpc__SnapshotRequest *)call->request)->snapshot;
  if (change(call, RG_SNAPSHOT_TAKE, snapshot, rg_rpc_read_snapshot_options(snapshot), error))
    return TRUE;
  if (g_error_matches(*error, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND))
    (*error)->code = RG_ERROR_SNAPSHOT_CREATION;
  return FALSE;
}

gboolean rg_rpc_delete_snapshot(RgRpcCall *call, GError **error) {
  const Rpc__DeleteSnapshotRequest *request = call->request;
  return change(call, RG_SNAPSHOT_DELETE, request->snapshot, (RgSnapshotOptions){0}, error);
}

/* Restoring and cloning are one method: the table's name tells them apart. */
gboolean rg_rpc_restore_snapshot(RgRpcCall *call, GError **error) {
  const Rpc__RestoreSnapshotRequest *request = call->request;
  g_autoptr(RgSnapshotInfo) info =
      rg_store_describe_snapshot(call->store, rg_slice_of_field(request->snapshot->name), error);
  g_autofree char *target = info ? rg_table_name_parse(rg_slice_of_field(request->snapshot->table), error) : NULL;
  if (target == NULL)
    return FALSE;
  RgSnapshotOptions options = {
      .source = info->table, .tracker = rg_slice_of_field(request->custom_sft), .restores_acl = request->restore_acl};
  RgSnapshotAction action = g_str_equal(info->table, target) ? RG_SNAPSHOT_RESTORE : RG_SNAPSHOT_CLONE;
  return change(call, action, request->snapshot, options, error);
}

gboolean rg_rpc_is_snapshot_done(RgRpcCall *call, GError **error) {
  const Rpc__DeleteSnapshotRequest *request = call->request;
  g_autoptr(RgSnapshotInfo) info =
      rg_store_describe_snapshot(call->store, rg_slice_of_field(request->snapshot->name), error);
  *rg_rpc_flag_of(call) = TRUE;
  return info != NULL;
}

gboolean rg_rpc_list_snapshots(RgRpcCall *call, GError **error) {
  g_autoptr(GPtrArray) snapshots = rg_store_list_snapshots(call->store, error);
  if (snapshots == NULL)
    return FALSE;
  Rpc__GetCompletedSnapshotsResponse *response = call->response;
  response->snapshots = rg_arena_new(&call->arena, Rpc__SnapshotDescription *, snapshots->len);
  for (guint i = 0; i < snapshots->len; i++) {
    const RgSnapshotInfo *info = snapshots->pdata[i];
    RgSnapshotOptions options = {info->ttl_s, info->created_ms, info->type, rg_slice_of_text(info->owner),
                                 .max_file_bytes = info->max_file_bytes};
    Rpc__SnapshotDescription *snapshot = rg_rpc_write_snapshot(&call->arena, info->name, info->table, &options);
    RG_RPC_SET(snapshot, version, MANIFEST_VERSION);
    response->snapshots[response->n_snapshots++] = snapshot;
  }
  return TRUE;
}
