/* The connection registry, and the cluster's status. This one server is the master and the only region server. */
#include "base/rg-clock.h"
#include "server/hbase-rpc/admin/rg-rpc-admin.h"
#include "server/hbase-rpc/data/rg-rpc-data.h"

/* The release whose answers rowgate gives. Tools parse it to choose their calls. */
#define HBASE_VERSION "2.6.1-rowgate-" RG_VERSION

enum { PROCEDURE_NOT_FOUND = 0, PROCEDURE_FINISHED = 2 };

/* The parts of the status that are not empty lists. */
typedef enum {
  VERSION = 0,
  CLUSTER_ID = 1,
  LIVE_SERVERS = 2,
  MASTER = 4,
  BALANCER_ON = 8,
  SERVERS_NAME = 10,
  REGION_COUNTS = 11
} Option;

static Rpc__ServerName *this_server(RgRpcCall *call) {
  return rg_rpc_cluster_server(call->cluster, call->net, &call->arena);
}

gboolean rg_rpc_get_flag(RgRpcCall *call, GError **error G_GNUC_UNUSED) {
  *rg_rpc_flag_of(call) = call->variant;
  return TRUE;
}

gboolean rg_rpc_get_defaults(RgRpcCall *call G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
  return TRUE;
}

gboolean rg_rpc_get_procedure_result(RgRpcCall *call, GError **error G_GNUC_UNUSED) {
  gboolean is_ours = ((const Rpc__GetProcedureResultRequest *)call->request)->proc_id == RG_RPC_FINISHED_PROCEDURE;
  ((Rpc__GetProcedureResultResponse *)call->response)->state = is_ours ? PROCEDURE_FINISHED : PROCEDURE_NOT_FOUND;
  return TRUE;
}

/* The response lists the servers that were not cleared, which is all of them: none is dead. */
gboolean rg_rpc_clear_dead_servers(RgRpcCall *call, GError **error G_GNUC_UNUSED) {
  *(Rpc__ClearDeadServersRequest *)call->response = *(const Rpc__ClearDeadServersRequest *)call->request;
  return TRUE;
}

gboolean rg_rpc_get_server_info(RgRpcCall *call, GError **error G_GNUC_UNUSED) {
  Rpc__GetServerInfoResponse *response = call->response;
  response->server_info = rg_rpc_new(&call->arena, &rpc__server_info__descriptor);
  response->server_info->server_name = this_server(call);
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

/* ---- The status ---- */

/* The shell's `alter` waits on these. */
static gboolean count_regions(RgRpcCall *call, Rpc__ClusterStatus *status, GError **error) {
  g_autoptr(GPtrArray) schemas = rg_store_list_tables(call->store, error);
  if (schemas == NULL)
    return FALSE;
  g_ptr_array_add(schemas, rg_meta_describe());
  status->table_region_states_count = rg_arena_new(&call->arena, Rpc__TableRegionStatesCount *, schemas->len);
  for (guint i = 0; i < schemas->len; i++) {
    const RgSchema *schema = schemas->pdata[i];
    g_autoptr(GPtrArray) regions = rg_rpc_regions_of(call, rg_slice_of_text(schema->name), NULL);
    if (regions == NULL) /* it has just been dropped */
      continue;
    Rpc__RegionStatesCount *counts = rg_rpc_new(&call->arena, &rpc__region_states_count__descriptor);
    counts->total_regions = *(schema->enabled ? &counts->open_regions : &counts->closed_regions) = regions->len;
    Rpc__TableRegionStatesCount *entry = rg_rpc_new(&call->arena, &rpc__table_region_states_count__descriptor);
    entry->table_name = rg_rpc_write_table_name(&call->arena, schema->name);
    entry->region_states_count = counts;
    status->table_region_states_count[status->n_table_region_states_count++] = entry;
  }
  return TRUE;
}

static Rpc__LiveServerInfo *measure_server(RgRpcCall *call, GError **error) {
  g_autoptr(RgStoreStatus) health = rg_store_get_status(call->store, error);
  Rpc__ServerLoad *load = rg_rpc_new(&call->arena, &rpc__server_load__descriptor);
  if (health == NULL ||
      !(load->region_loads = rg_rpc_measure_regions(call, rg_slice(NULL, 0), &load->n_region_loads, error)))
    return NULL;
  load->used_heap_mb = (guint32)((health->memtable_bytes + health->cache_bytes) >> 20);
  load->max_heap_mb = (guint32)(health->memory_budget_bytes >> 20);
  load->report_end_time = (guint64)rg_clock_now_ms();
  for (gsize i = 0; i < load->n_region_loads; i++)
    load->total_number_of_requests +=
        load->region_loads[i]->read_requests_count + load->region_loads[i]->write_requests_count;
  Rpc__LiveServerInfo *server = rg_rpc_new(&call->arena, &rpc__live_server_info__descriptor);
  server->server = this_server(call);
  server->server_load = load;
  return server;
}

/* A request without options asks for everything. */
static gboolean asks_for(const RgRpcCall *call, Option option) {
  const Rpc__GetClusterStatusRequest *request = call->request;
  for (gsize i = 0; i < request->n_options; i++) {
    if (request->options[i] == (gint32)option)
      return TRUE;
  }
  return request->n_options == 0;
}

gboolean rg_rpc_get_cluster_status(RgRpcCall *call, GError **error) {
  Rpc__ClusterStatus *status = rg_rpc_new(&call->arena, &rpc__cluster_status__descriptor);
  ((Rpc__GetClusterStatusResponse *)call->response)->cluster_status = status;
  status->master = asks_for(call, MASTER) ? this_server(call) : NULL;
  status->servers_name = asks_for(call, SERVERS_NAME) ? this_server(call) : NULL;
  status->has_balancer_on =
      asks_for(call, BALANCER_ON) && rg_store_get_switch(call->store, RG_SWITCH_BALANCER, &status->balancer_on, NULL);
  if (asks_for(call, VERSION)) {
    status->hbase_version = rg_rpc_new(&call->arena, &rpc__hbase_version_file_content__descriptor);
    status->hbase_version->version = (char *)HBASE_VERSION;
  }
  if (asks_for(call, CLUSTER_ID)) {
    status->cluster_id = rg_rpc_new(&call->arena, &rpc__cluster_id__descriptor);
    if (!(status->cluster_id->cluster_id = rg_rpc_cluster_id(call->store, &call->arena, error)))
      return FALSE;
  }
  if (asks_for(call, LIVE_SERVERS) && !(status->live_servers = measure_server(call, error)))
    return FALSE;
  return !asks_for(call, REGION_COUNTS) || count_regions(call, status, error);
}
