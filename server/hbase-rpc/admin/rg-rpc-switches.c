#include "server/hbase-rpc/admin/rg-rpc-admin.h"

enum { WIRE_SPLIT = 0, WIRE_MERGE = 1, MAX_SWITCH_TYPES = 16 };

gboolean rg_rpc_get_switch(RgRpcCall *call, GError **error) {
  return rg_store_get_switch(call->store, (RgSwitch)call->variant, rg_rpc_flag_of(call), error);
}

gboolean rg_rpc_set_switch(RgRpcCall *call, GError **error) {
  const Rpc__SetSnapshotCleanupRequest *request = call->request;
  return rg_store_set_switch(call->store, (RgSwitch)call->variant, request->enabled, rg_rpc_flag_of(call), error);
}

static gboolean check_type(gint32 type, GError **error) {
  return type == WIRE_SPLIT || type == WIRE_MERGE ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "The switch type %d is neither SPLIT nor MERGE", type);
}

static RgSwitch switch_of(gint32 type) {
  return type == WIRE_SPLIT ? RG_SWITCH_SPLIT : RG_SWITCH_MERGE;
}

gboolean rg_rpc_get_region_switch(RgRpcCall *call, GError **error) {
  gint32 type = ((const Rpc__IsSplitOrMergeEnabledRequest *)call->request)->switch_type;
  return check_type(type, error) && rg_store_get_switch(call->store, switch_of(type), rg_rpc_flag_of(call), error);
}

gboolean rg_rpc_set_region_switches(RgRpcCall *call, GError **error) {
  const Rpc__SetSplitOrMergeEnabledRequest *request = call->request;
  if (request->n_switch_types > MAX_SWITCH_TYPES)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "One call can set at most %d switches", MAX_SWITCH_TYPES);
  for (gsize i = 0; i < request->n_switch_types; i++) {
    if (!check_type(request->switch_types[i], error))
      return FALSE;
  }
  Rpc__SetSplitOrMergeEnabledResponse *response = call->response;
  response->n_prev_value = request->n_switch_types;
  response->prev_value = rg_arena_new(&call->arena, protobuf_c_boolean, response->n_prev_value);
  for (gsize i = 0; i < request->n_switch_types; i++) {
    if (!rg_store_set_switch(call->store, switch_of(request->switch_types[i]), request->enabled,
                             &response->prev_value[i], error))
      return FALSE;
  }
  return TRUE;
}

/* It always fails, but with HBase's reason if there is one. */
gboolean rg_rpc_add_peer(RgRpcCall *call, GError **error) {
  gboolean may_modify;
  if (!rg_store_get_switch(call->store, RG_SWITCH_PEER_MODIFICATION, &may_modify, error))
    return FALSE;
  return rg_fail(error, RG_ERROR_UNSUPPORTED,
                 "%sThe method 'AddReplicationPeer' is not supported by rowgate: it does not replicate",
                 may_modify ? "" : "Replication peer modification disabled. ");
}
