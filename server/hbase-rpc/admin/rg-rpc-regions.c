/* Questions about regions. */
#include "server/hbase-rpc/admin/rg-rpc-admin.h"
#include "server/hbase-rpc/data/rg-rpc-data.h"

GPtrArray *rg_rpc_regions_of(RgRpcCall *call, RgSlice table, GError **error) {
  if (!rg_slice_equal(table, rg_slice_of_text(RG_META_TABLE)))
    return rg_store_list_regions(call->store, table, error);
  RgRegionInfo *meta = g_new(RgRegionInfo, 1);
  *meta = (RgRegionInfo){.name = rg_slice_to_bytes(rg_slice_of_text(RG_META_REGION)),
                         .start = g_bytes_new(NULL, 0),
                         .end = g_bytes_new(NULL, 0),
                         .id = 1};
  GPtrArray *regions = g_ptr_array_new_with_free_func((GDestroyNotify)rg_region_info_free);
  g_ptr_array_add(regions, meta);
  return regions;
}

/* ---- One region ---- */

/* Returns: (transfer full): all that the store knows of @region. This lists its table's regions. */
static RgRegionInfo *look_up(RgRpcCall *call, const RgRpcRegion *region, GError **error) {
  g_autoptr(GPtrArray) regions = rg_rpc_regions_of(call, region->table, error);
  if (regions == NULL)
    return NULL;
  guint index = regions->len - 1;
  while (index > 0 &&
         rg_slice_compare(rg_slice_of_bytes(((RgRegionInfo *)regions->pdata[index])->start), region->range.start) > 0)
    index--;
  return g_ptr_array_steal_index(regions, index);
}

static gboolean read_compaction_state(RgRpcCall *call, const RgRpcRegion *region, GError **error) {
  gboolean is_compacting = region->range.is_compacting;
  if (!rg_rpc_is_local(call)) {
    g_autoptr(RgRegionInfo) info = look_up(call, region, error);
    if (info == NULL)
      return FALSE;
    is_compacting = info->is_compacting;
  }
  RG_RPC_SET((Rpc__GetRegionInfoResponse *)call->response, compaction_state,
             is_compacting ? RG_RPC_MAJOR_COMPACTION : 0);
  return TRUE;
}

/* A client asks about a table's MOB compactions with the name of a made-up region, `<table>,.mob,0.<hash>.`. */
static gboolean find_mob_region(RgRpcRegion *region, RgSlice name) {
  RgSlice table = rg_slice_cut(&name, ',');
  *region = (RgRpcRegion){.table = table, .range.start = rg_slice_of_text(".mob")};
  return rg_slice_has_prefix(name, rg_slice_of_text(".mob,0."));
}

gboolean rg_rpc_describe_region(RgRpcCall *call, GError **error) {
  const Rpc__GetRegionInfoRequest *request = call->request;
  RgRpcRegion region;
  gboolean is_mob = find_mob_region(&region, rg_slice_of_field(request->region->value));
  if (is_mob ? !rg_table_name_check(region.table, error) : !rg_rpc_region_find(&region, call, request->region, error))
    return FALSE;
  g_autofree char *table = g_strndup((const char *)region.table.data, region.table.len);
  g_autoptr(GBytes) start = rg_slice_to_bytes(region.range.start);
  g_autoptr(GBytes) end = rg_slice_to_bytes(region.range.end);
  RgRegionInfo info = {.start = start, .end = end, .id = region.range.id};
  Rpc__GetRegionInfoResponse *response = call->response;
  response->region_info = rg_rpc_write_region(&call->arena, table, &info);
  if (is_mob) /* there are no MOB files, and so no compaction of them */
    return rg_rpc_is_local(call) ||
           rg_fail(error, RG_ERROR_UNSUPPORTED, "The state of MOB compactions is not supported under --cluster");
  if (rg_rpc_is_local(call)) { /* its regions never refer to their parents' files */
    RG_RPC_SET(response, splittable, !region.is_view);
    RG_RPC_SET(response, mergeable, !region.is_view);
  }
  return !request->compaction_state || read_compaction_state(call, &region, error);
}

gboolean rg_rpc_get_region_compaction_time(RgRpcCall *call, GError **error) {
  RgRpcRegion region;
  if (!rg_rpc_region_find(&region, call, ((const Rpc__MajorCompactionTimestampForRegionRequest *)call->request)->region,
                          error))
    return FALSE;
  g_autoptr(RgRegionInfo) info = look_up(call, &region, error);
  ((Rpc__MajorCompactionTimestampResponse *)call->response)->compaction_timestamp = info ? info->compacted_ms : 0;
  return info != NULL;
}

/* A region has no HFiles to list. */
gboolean rg_rpc_list_store_files(RgRpcCall *call, GError **error) {
  RgRpcRegion region;
  return rg_rpc_region_find(&region, call,
                            ((const Rpc__MajorCompactionTimestampForRegionRequest *)call->request)->region, error);
}

/* The cache is not kept by region, so the answer is that no block was evicted. */
gboolean rg_rpc_clear_block_cache(RgRpcCall *call, GError **error G_GNUC_UNUSED) {
  ((Rpc__ClearRegionBlockCacheResponse *)call->response)->stats =
      rg_rpc_new(&call->arena, &rpc__cache_eviction_stats__descriptor);
  return TRUE;
}

/* ---- Many regions ---- */

/* That of the region whose compaction is longest ago. */
gboolean rg_rpc_get_table_compaction_time(RgRpcCall *call, GError **error) {
  RgSlice table = rg_rpc_table_argument(call, ((const Rpc__GetTableStateRequest *)call->request)->table_name, error);
  g_autoptr(GPtrArray) regions = rg_slice_is_set(table) ? rg_rpc_regions_of(call, table, error) : NULL;
  if (regions == NULL)
    return FALSE;
  gint64 oldest_ms = G_MAXINT64;
  for (guint i = 0; i < regions->len; i++)
    oldest_ms = MIN(oldest_ms, ((const RgRegionInfo *)regions->pdata[i])->compacted_ms);
  ((Rpc__MajorCompactionTimestampResponse *)call->response)->compaction_timestamp = oldest_ms;
  return TRUE;
}

typedef void *Describer(RgArena *arena, const RgSchema *table, const RgRegionInfo *region);

/* Returns a message for each region of the table @only or, if that is unset, of every enabled table. */
static void *describe_each(RgRpcCall *call, RgSlice only, Describer *describe, size_t *count, GError **error) {
  g_autoptr(GPtrArray) schemas = rg_store_list_tables(call->store, error);
  if (schemas == NULL)
    return NULL;
  g_ptr_array_add(schemas, rg_meta_describe());
  g_autoptr(GPtrArray) messages = g_ptr_array_sized_new(1);
  for (guint i = 0; i < schemas->len; i++) {
    const RgSchema *schema = schemas->pdata[i];
    RgSlice table = rg_slice_of_text(schema->name);
    if (!schema->enabled || (rg_slice_is_set(only) && !rg_slice_equal(only, table)))
      continue;
    g_autoptr(GPtrArray) regions = rg_rpc_regions_of(call, table, NULL); /* it may just have been dropped */
    for (guint j = 0; regions != NULL && j < regions->len; j++)
      g_ptr_array_add(messages, describe(&call->arena, schema, regions->pdata[j]));
  }
  *count = messages->len;
  return (void *)rg_arena_copy(&call->arena, rg_slice(messages->pdata, messages->len * sizeof(gpointer))).data;
}

static void *describe_range(RgArena *arena, const RgSchema *table, const RgRegionInfo *region) {
  return rg_rpc_write_region(arena, table->name, region);
}

static void *describe_load(RgArena *arena, const RgSchema *table, const RgRegionInfo *region) {
  Rpc__RegionLoad *load = rg_rpc_new(arena, &rpc__region_load__descriptor);
  load->region_specifier = rg_rpc_new(arena, &rpc__region_specifier__descriptor);
  load->region_specifier->type = RG_RPC_FULL_NAME;
  load->region_specifier->value = rg_rpc_copy(arena, rg_slice_of_bytes(region->name));
  /* Rounded up: Spark and Hive skip an input split whose size is zero. */
  load->storefile_size_mb = (guint32)(region->size_bytes >> 20) + 1;
  load->read_requests_count = region->rows_read;
  load->write_requests_count = region->rows_written;
  load->data_locality = 1;
  RG_RPC_SET(load, stores, table->families->len);
  RG_RPC_SET(load, last_major_compaction_ts, (guint64)region->compacted_ms);
  RG_RPC_SET(load, compaction_state, region->is_compacting ? RG_RPC_MAJOR_COMPACTION : 0);
  return load;
}

Rpc__RegionLoad **rg_rpc_measure_regions(RgRpcCall *call, RgSlice table, size_t *n_loads, GError **error) {
  return describe_each(call, table, describe_load, n_loads, error);
}

gboolean rg_rpc_list_regions(RgRpcCall *call, GError **error) {
  Rpc__GetOnlineRegionResponse *response = call->response;
  response->region_info = describe_each(call, rg_slice(NULL, 0), describe_range, &response->n_region_info, error);
  return response->region_info != NULL;
}

gboolean rg_rpc_get_region_loads(RgRpcCall *call, GError **error) {
  const Rpc__GetRegionLoadRequest *request = call->request;
  Rpc__GetRegionLoadResponse *response = call->response;
  RgSlice table = request->table_name ? rg_rpc_table_argument(call, request->table_name, error) : rg_slice(NULL, 0);
  if (request->table_name != NULL && !rg_slice_is_set(table))
    return FALSE;
  response->region_loads = rg_rpc_measure_regions(call, table, &response->n_region_loads, error);
  return response->region_loads != NULL;
}
