/* The connection registry, and the cluster's status. This one server is the master and the only region server. */
#include "server/hbase-rpc/admin/rg-rpc-admin.h"
#include "server/hbase-rpc/data/rg-rpc-data.h"

/* The release whose answers rowgate gives. Tools parse it to choose their calls. */
#define HBASE_VERSION "2.6.1-rowgate-" RG_VERSION

enum { PROCEDURE_NOT_FOUND = 0, PROCEDURE_FINISHED = 2 };

static Rpc__ServerName *this_server(RgRpcCall *call) {
  return rg_rpc_cluster_server(call->cluster, call->net, &call->arena);
}

static Rpc__ClusterId *text_message(RgRpcCall *call, const char *text) {
  Rpc__ClusterId *message = rg_rpc_new(&call->arena, &rpc__cluster_id__descriptor);
  message->cluster_id = rg_rpc_copy_text(&call->arena, text);
  return message;
}

gboolean rg_rpc_get_flag(RgRpcCall *call, GError **error G_GNUC_UNUSED) {
  ((Rpc__Flag *)call->response)->value = call->variant;
  return TRUE;
}

gboolean rg_rpc_get_procedure_result(RgRpcCall *call, GError **error G_GNUC_UNUSED) {
  gboolean is_ours = ((const Rpc__Number *)call->request)->value == RG_RPC_FINISHED_PROCEDURE;
  ((Rpc__Number *)call->response)->value = is_ours ? PROCEDURE_FINISHED : PROCEDURE_NOT_FOUND;
  return TRUE;
}

gboolean rg_rpc_get_cluster_id(RgRpcCall *call, GError **error) {
  Rpc__ClusterId *response = call->response;
  response->cluster_id = rg_rpc_cluster_id(call->store, &call->arena, error);
  return response->cluster_id != NULL;
}

gboolean rg_rpc_get_server(RgRpcCall *call, GError **error G_GNUC_UNUSED) {
  ((Rpc__GetActiveMasterResponse *)call->response)->server_name = this_server(call);
  return TRUE;
}

gboolean rg_rpc_get_masters(RgRpcCall *call, GError **error G_GNUC_UNUSED) {
  Rpc__GetMastersResponse *response = call->response;
  response->master_servers = rg_arena_new(&call->arena, Rpc__GetMastersResponseEntry *, 1);
  Rpc__GetMastersResponseEntry *master = response->master_servers[response->n_master_servers++] =
      rg_rpc_new(&call->arena, &rpc__get_masters_response_entry__descriptor);
  master->server_name = this_server(call);
  master->is_active = TRUE;
  return TRUE;
}

gboolean rg_rpc_get_meta_locations(RgRpcCall *call, GError **error G_GNUC_UNUSED) {
  Rpc__GetMetaRegionLocationsResponse *response = call->response;
  response->meta_locations = rg_arena_new(&call->arena, Rpc__RegionLocation *, 1);
  Rpc__RegionLocation *location = response->meta_locations[response->n_meta_locations++] =
      rg_rpc_new(&call->arena, &rpc__region_location__descriptor);
  location->region_info = rg_meta_region(&call->arena);
  location->server_name = this_server(call);
  return TRUE;
}

/* The shell's `alter` waits on these. */
static gboolean count_regions(RgRpcCall *call, Rpc__ClusterStatus *status, GError **error) {
  g_autoptr(GPtrArray) schemas = rg_store_list_tables(call->store, error);
  if (schemas == NULL)
    return FALSE;
  status->tables = rg_arena_new(&call->arena, Rpc__TableRegionCounts *, schemas->len);
  for (guint i = 0; i < schemas->len; i++) {
    const RgSchema *schema = schemas->pdata[i];
    g_autoptr(GPtrArray) regions = rg_store_list_regions(call->store, rg_slice_of_text(schema->name), NULL);
    if (regions == NULL) /* it has just been dropped */
      continue;
    Rpc__TableRegionCounts *entry = rg_rpc_new(&call->arena, &rpc__table_region_counts__descriptor);
    entry->table = rg_rpc_write_table_name(&call->arena, schema->name);
    entry->counts = rg_rpc_new(&call->arena, &rpc__region_counts__descriptor);
    entry->counts->total = *(schema->enabled ? &entry->counts->open : &entry->counts->closed) = regions->len;
    status->tables[status->n_tables++] = entry;
  }
  return TRUE;
}

gboolean rg_rpc_get_cluster_status(RgRpcCall *call, GError **error) {
  g_autoptr(RgStoreStatus) health = rg_store_get_status(call->store, error);
  Rpc__ServerLoad *load = rg_rpc_new(&call->arena, &rpc__server_load__descriptor);
  if (health == NULL || !(load->regions = rg_rpc_measure_regions(call, rg_slice(NULL, 0), &load->n_regions, error)))
    return FALSE;
  load->used_mib = (guint32)((health->memtable_bytes + health->cache_bytes) >> 20);
  load->max_mib = (guint32)(health->memory_budget_bytes >> 20);
  for (gsize i = 0; i < load->n_regions; i++)
    load->requests += load->regions[i]->reads + load->regions[i]->writes;

  Rpc__ClusterStatus *status = rg_rpc_new(&call->arena, &rpc__cluster_status__descriptor);
  status->version = text_message(call, HBASE_VERSION);
  status->cluster_id = text_message(call, health->cluster_id);
  status->server = rg_rpc_new(&call->arena, &rpc__live_server__descriptor);
  status->master = status->server_name = status->server->name = this_server(call);
  status->server->load = load;
  ((Rpc__ClusterStatusResponse *)call->response)->status = status;
  return count_regions(call, status, error);
}
