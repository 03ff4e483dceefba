/* A table's regions from hbase:meta, with their sizes and counts from their servers. */
#include "store/cluster/admin/rg-master.h"
#include "store/cluster/rg-cluster-private.h"

/* The total for all servers. Clients also list regions just to route requests, and must not wait for a dead server. */
enum { LOAD_TIMEOUT_MS = 2000 };

static RgRegionInfo *describe(const RgLocation *location, RgTableState state) {
  RgRegionInfo *info = g_new(RgRegionInfo, 1);
  *info = (RgRegionInfo){
      .name = rg_slice_to_bytes(location->name),
      .start = rg_slice_to_bytes(location->start),
      .end = rg_slice_to_bytes(location->end),
      .id = location->id,
      .host = g_strdup(location->node->host),
      .port = location->node->port,
      .fault = state == RG_STATE_ENABLED && !location->open ? g_strdup("It is not open on any region server") : NULL,
  };
  return info;
}

static void note_loads(const Rpc__GetRegionLoadResponse *reply, GHashTable *by_name) {
  for (gsize i = 0; i < reply->n_region_loads; i++) {
    const Rpc__RegionLoad *load = reply->region_loads[i];
    g_autoptr(GBytes) name = rg_slice_to_bytes(rg_slice_of_field(load->region_specifier->value));
    RgRegionInfo *info = g_hash_table_lookup(by_name, name);
    if (info == NULL)
      continue;
    info->size_bytes = ((guint64)load->storefile_size_mb + load->mem_store_size_mb) << 20;
    info->rows_read = load->read_requests_count;
    info->rows_written = load->write_requests_count;
    info->is_compacting = (load->compaction_state & RG_RPC_MAJOR_COMPACTION) != 0;
    info->compacted_ms = (gint64)load->last_major_compaction_ts;
  }
}

static void measure(RgMaster *master, const char *table, const GPtrArray *locations, GHashTable *by_name) {
  Rpc__GetRegionLoadRequest request = RPC__GET_REGION_LOAD_REQUEST__INIT;
  request.table_name = rg_rpc_write_table_name(&master->arena, table);
  RgClusterCall call = {.method = "GetRegionLoad", .request = &request, &rpc__get_region_load_response__descriptor};
  g_autoptr(GHashTable) asked = g_hash_table_new(NULL, NULL);
  gint64 deadline_us = g_get_monotonic_time() + LOAD_TIMEOUT_MS * G_TIME_SPAN_MILLISECOND;
  for (guint i = 0; i < locations->len; i++) {
    const RgLocation *location = locations->pdata[i];
    if (!location->open || !g_hash_table_add(asked, location->node))
      continue;
    /* Half of what is left, so that one silent server leaves time for the others. */
    gint64 share_ms = (deadline_us - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND / 2;
    if (share_ms <= 0)
      return;
    call.timeout_ms = (guint)share_ms;
    const Rpc__GetRegionLoadResponse *reply =
        rg_cluster_call_server(master->cluster, location->node, &call, &master->arena, NULL);
    if (reply != NULL)
      note_loads(reply, by_name);
  }
}

GPtrArray *rg_cluster_list_regions(RgStore *store, const char *table, GError **error) {
  g_auto(RgMaster) master = rg_master_of(store);
  RgTableState state;
  g_autoptr(GPtrArray) locations = rg_master_locate(&master, table, &state, error);
  if (locations == NULL)
    return NULL;
  GPtrArray *infos = g_ptr_array_new_full(locations->len, (GDestroyNotify)rg_region_info_free);
  g_autoptr(GHashTable) by_name = g_hash_table_new(g_bytes_hash, g_bytes_equal);
  for (guint i = 0; i < locations->len; i++) {
    RgRegionInfo *info = describe(locations->pdata[i], state);
    g_ptr_array_add(infos, info);
    g_hash_table_insert(by_name, info->name, info);
  }
  measure(&master, table, locations, by_name);
  return infos;
}
