#include "server/hbase-rpc/admin/rg-rpc-admin.h"

gboolean rg_rpc_create_namespace(RgRpcCall *call, GError **error) {
  g_autoptr(RgNamespace) space =
      rg_rpc_read_namespace(((const Rpc__CreateNamespaceRequest *)call->request)->namespace_descriptor, error);
  return space != NULL && rg_store_create_namespace(call->store, space, error);
}

gboolean rg_rpc_modify_namespace(RgRpcCall *call, GError **error) {
  g_autoptr(RgNamespace) space =
      rg_rpc_read_namespace(((const Rpc__CreateNamespaceRequest *)call->request)->namespace_descriptor, error);
  return space != NULL && rg_store_replace_namespace(call->store, space, error);
}

gboolean rg_rpc_delete_namespace(RgRpcCall *call, GError **error) {
  const Rpc__DeleteNamespaceRequest *request = call->request;
  return rg_store_delete_namespace(call->store, rg_slice_of_field(request->namespace_name), error);
}

static void answer_with(RgRpcCall *call, RgNamespace *const *spaces, guint n_spaces) {
  Rpc__ListNamespaceDescriptorsResponse *response = call->response;
  response->namespace_descriptor = rg_arena_new(&call->arena, Rpc__NamespaceDescriptor *, n_spaces);
  for (guint i = 0; i < n_spaces; i++)
    response->namespace_descriptor[response->n_namespace_descriptor++] =
        rg_rpc_write_namespace(&call->arena, spaces[i]);
}

gboolean rg_rpc_describe_namespace(RgRpcCall *call, GError **error) {
  const Rpc__GetNamespaceDescriptorRequest *request = call->request;
  g_autoptr(RgNamespace) space =
      rg_store_describe_namespace(call->store, rg_slice_of_field(request->namespace_name), error);
  if (space != NULL)
    answer_with(call, &space, 1);
  return space != NULL;
}

gboolean rg_rpc_list_namespaces(RgRpcCall *call, GError **error) {
  g_autoptr(GPtrArray) spaces =
      (call->variant == RG_RPC_IN_FULL ? rg_store_list_namespaces : rg_store_list_namespaces_in_brief)(call->store,
                                                                                                       error);
  if (spaces == NULL)
    return FALSE;
  if (call->variant == RG_RPC_IN_FULL) {
    answer_with(call, (RgNamespace **)spaces->pdata, spaces->len);
    return TRUE;
  }
  Rpc__ListNamespacesResponse *response = call->response;
  response->namespace_name = rg_arena_new(&call->arena, ProtobufCBinaryData, spaces->len);
  for (guint i = 0; i < spaces->len; i++) {
    const RgNamespace *space = spaces->pdata[i];
    response->namespace_name[response->n_namespace_name++] = rg_rpc_copy(&call->arena, rg_slice_of_text(space->name));
  }
  return TRUE;
}
