#include "store/cluster/admin/rg-master.h"
#include "store/cluster/rg-cluster-private.h"

GPtrArray *rg_cluster_list_namespaces(RgStore *store, GError **error) {
  g_auto(RgMaster) master = rg_master_of(store);
  const Rpc__ListNamespaceDescriptorsResponse *reply = rg_master_call(
      &master, "ListNamespaceDescriptors", NULL, &rpc__list_namespace_descriptors_response__descriptor, error);
  if (reply == NULL)
    return NULL;
  g_autoptr(GPtrArray) spaces = g_ptr_array_new_with_free_func((GDestroyNotify)rg_namespace_free);
  for (gsize i = 0; i < reply->n_namespace_descriptor; i++) {
    RgNamespace *space = rg_rpc_read_namespace(reply->namespace_descriptor[i], error);
    if (space == NULL)
      return NULL;
    g_ptr_array_add(spaces, space);
  }
  return g_steal_pointer(&spaces);
}

GPtrArray *rg_cluster_list_namespaces_in_brief(RgStore *store, GError **error) {
  g_auto(RgMaster) master = rg_master_of(store);
  g_autoptr(GError) failure = NULL;
  const Rpc__ListNamespacesResponse *reply =
      rg_master_call(&master, "ListNamespaces", NULL, &rpc__list_namespaces_response__descriptor, &failure);
  if (g_error_matches(failure, RG_ERROR, RG_ERROR_DO_NOT_RETRY)) /* an old master lacks the method */
    return rg_cluster_list_namespaces(store, error);
  if (reply == NULL) {
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
  }
  g_autoptr(GPtrArray) spaces = g_ptr_array_new_with_free_func((GDestroyNotify)rg_namespace_free);
  for (gsize i = 0; i < reply->n_namespace_name; i++) {
    RgNamespace *space = rg_namespace_new(rg_slice_of_field(reply->namespace_name[i]), error);
    if (space == NULL)
      return NULL;
    g_ptr_array_add(spaces, space);
  }
  return g_steal_pointer(&spaces);
}

static gboolean send_namespace(RgStore *store, const char *method, const RgNamespace *space, GError **error) {
  g_auto(RgMaster) master = rg_master_of(store);
  Rpc__CreateNamespaceRequest request = RPC__CREATE_NAMESPACE_REQUEST__INIT;
  request.namespace_descriptor = rg_rpc_write_namespace(&master.arena, space);
  return rg_master_run(&master, method, &request, error);
}

gboolean rg_cluster_create_namespace(RgStore *store, const RgNamespace *space, GError **error) {
  return send_namespace(store, "CreateNamespace", space, error);
}

gboolean rg_cluster_replace_namespace(RgStore *store, const RgNamespace *space, GError **error) {
  return send_namespace(store, "ModifyNamespace", space, error);
}

gboolean rg_cluster_delete_namespace(RgStore *store, const char *name, GError **error) {
  g_auto(RgMaster) master = rg_master_of(store);
  Rpc__DeleteNamespaceRequest request = RPC__DELETE_NAMESPACE_REQUEST__INIT;
  request.namespace_name = rg_slice_to_field(rg_slice_of_text(name));
  return rg_master_run(&master, "DeleteNamespace", &request, error);
}
