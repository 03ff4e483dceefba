#include "server/hbase-rpc/admin/rg-rpc-admin.h"

static gboolean change(RgRpcCall *call, RgSnapshotAction action, const Rpc__Snapshot *snapshot, GError **error) {
  call->net->table = rg_slice_of_field(snapshot->table);
  return rg_store_change_snapshot(call->store, action, rg_slice_of_field(snapshot->name), call->net->table, error);
}

/* Returns: (transfer full): the table that the snapshot was taken from. */
static char *find_source(RgStore *store, const Rpc__Snapshot *wanted, GError **error) {
  g_autoptr(GPtrArray) snapshots = rg_store_list_snapshots(store, error);
  if (snapshots == NULL)
    return NULL;
  for (guint i = 0; i < snapshots->len; i++) {
    const RgSnapshotInfo *snapshot = snapshots->pdata[i];
    if (rg_rpc_field_is(wanted->name, snapshot->name))
      return g_strdup(snapshot->table);
  }
  g_autofree char *shown = rg_slice_show(rg_slice_of_field(wanted->name));
  g_set_error(error, RG_ERROR, RG_ERROR_SNAPSHOT_NOT_FOUND, "Snapshot '%s' doesn't exist", shown);
  return NULL;
}

gboolean rg_rpc_take_snapshot(RgRpcCall *call, GError **error) {
  return change(call, RG_SNAPSHOT_TAKE, ((const Rpc__SnapshotRequest *)call->request)->snapshot, error);
}

gboolean rg_rpc_delete_snapshot(RgRpcCall *call, GError **error) {
  return change(call, RG_SNAPSHOT_DELETE, ((const Rpc__SnapshotQuestion *)call->request)->snapshot, error);
}

/* Restoring and cloning are one method: the table's name tells them apart. */
gboolean rg_rpc_restore_snapshot(RgRpcCall *call, GError **error) {
  const Rpc__Snapshot *snapshot = ((const Rpc__SnapshotRequest *)call->request)->snapshot;
  g_autofree char *source = find_source(call->store, snapshot, error);
  g_autofree char *target = source ? rg_table_name_parse(rg_slice_of_field(snapshot->table), error) : NULL;
  return target && change(call, g_str_equal(source, target) ? RG_SNAPSHOT_RESTORE : RG_SNAPSHOT_CLONE, snapshot, error);
}

gboolean rg_rpc_is_snapshot_done(RgRpcCall *call, GError **error) {
  g_autofree char *source = find_source(call->store, ((const Rpc__SnapshotQuestion *)call->request)->snapshot, error);
  ((Rpc__Flag *)call->response)->value = TRUE;
  return source != NULL;
}

gboolean rg_rpc_list_snapshots(RgRpcCall *call, GError **error) {
  g_autoptr(GPtrArray) snapshots = rg_store_list_snapshots(call->store, error);
  if (snapshots == NULL)
    return FALSE;
  Rpc__Snapshots *response = call->response;
  response->snapshots = rg_arena_new(&call->arena, Rpc__Snapshot *, snapshots->len);
  for (guint i = 0; i < snapshots->len; i++) {
    const RgSnapshotInfo *info = snapshots->pdata[i];
    Rpc__Snapshot *snapshot = rg_rpc_new(&call->arena, &rpc__snapshot__descriptor);
    snapshot->name = rg_rpc_copy(&call->arena, rg_slice_of_text(info->name));
    RG_RPC_SET(snapshot, table, rg_rpc_copy(&call->arena, rg_slice_of_text(info->table)));
    RG_RPC_SET(snapshot, created_ms, info->created_ms);
    response->snapshots[response->n_snapshots++] = snapshot;
  }
  return TRUE;
}
