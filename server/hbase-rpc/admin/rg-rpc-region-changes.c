/* Splits, merges, truncations, moves, flushes and compactions. */
#include "base/rg-clock.h"
#include "server/hbase-rpc/admin/rg-rpc-admin.h"
#include "server/hbase-rpc/data/rg-rpc-data.h"

/* ---- Splits, merges and truncations ---- */

static gboolean change_described(RgRpcCall *call, const Rpc__RegionInfo *region, RgRegionChange change,
                                 GError **error) {
  change.table = rg_rpc_table_argument(call, region->table_name, error);
  if (!rg_slice_is_set(change.table))
    return FALSE;
  const char *verb = change.action == RG_REGION_SPLIT ? "split" : "truncate";
  if (rg_slice_equal(change.table, rg_slice_of_text(RG_META_TABLE)))
    return rg_rpc_fail(error, RG_RPC_ERROR_PROCEDURE_FAILED, "Can't %s region in catalog tables", verb);
  if (region->replica_id != 0)
    return rg_rpc_fail(error, RG_RPC_ERROR_PROCEDURE_FAILED, "Can't %s replicas directly. A table has only its primary",
                       verb);
  g_autoptr(GBytes) name = rg_region_name_new((const char *)change.table.data, rg_slice_of_field(region->start_key),
                                              (gint64)region->region_id);
  change.region = rg_slice_of_bytes(name);
  return rg_store_change_regions(call->store, &change, error);
}

gboolean rg_rpc_split_region(RgRpcCall *call, GError **error) {
  const Rpc__SplitTableRegionRequest *request = call->request;
  RgRegionChange change = {RG_REGION_SPLIT, .key = rg_slice_of_field(request->split_row)};
  return change_described(call, request->region_info, change, error);
}

gboolean rg_rpc_split_region_v1(RgRpcCall *call, GError **error) {
  const Rpc__SplitRegionRequest *request = call->request;
  RgRegionChange change = {RG_REGION_SPLIT, .region = rg_slice_of_field(request->region->value),
                           .key = rg_slice_of_field(request->split_point)};
  return rg_store_change_regions(call->store, &change, error);
}

gboolean rg_rpc_truncate_region(RgRpcCall *call, GError **error) {
  const Rpc__TruncateRegionRequest *request = call->request;
  return change_described(call, request->region_info, (RgRegionChange){.action = RG_REGION_TRUNCATE}, error);
}

static int compare_starts(const void *a, const void *b) {
  return rg_slice_compare(((const RgRpcRegion *)a)->range.start, ((const RgRpcRegion *)b)->range.start);
}

/* Returns: (transfer none): the regions in order, or NULL if one is unknown; the merge will then say why. */
static RgRpcRegion *find_parents(RgRpcCall *call, Rpc__RegionSpecifier *const *regions, gsize count) {
  RgRpcRegion *parents = rg_arena_new(&call->arena, RgRpcRegion, count);
  g_autoptr(GError) ignored = NULL;
  for (gsize i = 0; i < count; i++) {
    if (!rg_rpc_region_find(&parents[i], call, regions[i], &ignored))
      return NULL;
  }
  qsort(parents, count, sizeof *parents, compare_starts);
  return parents;
}

static void record_parents(RgRpcCall *call, const RgRpcRegion *parents, gsize count) {
  RgRegionRange merged;
  g_autoptr(GError) ignored = NULL;
  if (!rg_store_find_region(call->store, parents->table, parents->range.start, &call->arena, &merged, &ignored))
    return;
  g_autofree char *table = g_strndup((const char *)parents->table.data, parents->table.len);
  g_autoptr(GPtrArray) packed = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  for (const RgRpcRegion *parent = parents; parent < parents + count; parent++) {
    g_autoptr(GBytes) start = rg_slice_to_bytes(parent->range.start);
    g_autoptr(GBytes) end = rg_slice_to_bytes(parent->range.end);
    RgRegionInfo info = {.start = start, .end = end, .id = parent->range.id};
    g_ptr_array_add(packed, rg_meta_pack_region(&call->arena, table, &info));
  }
  g_autoptr(GBytes) name = rg_region_name_new(table, merged.start, merged.id);
  rg_merge_history_add(call->cluster->merges, name, packed);
}

/* Even a forcible merge needs neighbours: in HBase it would leave regions that overlap. */
static gboolean merge(RgRpcCall *call, Rpc__RegionSpecifier *const *regions, gsize count, GError **error) {
  if (count < 2)
    return rg_fail(error, RG_ERROR_CONSTRAINT, "A merge needs at least two regions");
  RgSlice *names = rg_arena_new(&call->arena, RgSlice, count);
  for (gsize i = 0; i < count; i++)
    names[i] = rg_slice_of_field(regions[i]->value);
  RgRegionChange change = {RG_REGION_MERGE, .region = names[0], .other = names[1], .more = names + 2,
                           .n_more = (guint)count - 2};
  const RgRpcRegion *parents = count <= RG_MAX_MERGED_REGIONS ? find_parents(call, regions, count) : NULL;
  if (rg_store_change_regions(call->store, &change, error)) {
    if (parents != NULL)
      record_parents(call, parents, count);
    return TRUE;
  }
  if (g_error_matches(*error, RG_ERROR, RG_ERROR_DO_NOT_RETRY))
    (*error)->code = RG_ERROR_MERGE;
  return FALSE;
}

gboolean rg_rpc_merge_regions(RgRpcCall *call, GError **error) {
  const Rpc__MergeTableRegionsRequest *request = call->request;
  return merge(call, request->region, request->n_region, error);
}

gboolean rg_rpc_merge_regions_v1(RgRpcCall *call, GError **error) {
  const Rpc__DispatchMergingRegionsRequest *request = call->request;
  return merge(call, (Rpc__RegionSpecifier *[]){request->region_a, request->region_b}, 2, error);
}

/* As in an HBase of one server, the region stays where it is. */
gboolean rg_rpc_move_region(RgRpcCall *call, GError **error) {
  const Rpc__MoveRegionRequest *request = call->request;
  RgRpcRegion region;
  if (!rg_rpc_region_find(&region, call, request->region, error)) {
    if (g_error_matches(*error, RG_RPC_ERROR, RG_RPC_ERROR_NOT_SERVING)) {
      (*error)->domain = RG_ERROR;
      (*error)->code = RG_ERROR_UNKNOWN_REGION;
    }
    return FALSE;
  }
  const Rpc__ServerName *here = rg_rpc_cluster_server(call->cluster, call->net, &call->arena);
  const Rpc__ServerName *there = request->dest_server_name;
  return there == NULL || (there->port == here->port && g_ascii_strcasecmp(there->host_name, here->host_name) == 0) ||
         rg_fail(error, RG_ERROR_UNSUPPORTED, "The region cannot move to another server: this is the only one");
}

/* ---- Flushes and compactions. They cover all families, whichever a request names. ---- */

static gboolean check_families(RgRpcCall *call, RgSlice table, const ProtobufCBinaryData *families, gsize count,
                               GError **error) {
  g_autoptr(RgSchema) schema = count > 0 ? rg_store_describe_table(call->store, table, error) : NULL;
  for (gsize i = 0; schema != NULL && i < count; i++) {
    if (rg_schema_find_family(schema, rg_slice_of_field(families[i])) != NULL)
      continue;
    g_autofree char *shown = rg_slice_show(rg_slice_of_field(families[i]));
    return rg_fail(error, RG_ERROR_NO_SUCH_FAMILY, "Column family %s does not exist in table %s", shown, schema->name);
  }
  return count == 0 || schema != NULL;
}

gboolean rg_rpc_flush(RgRpcCall *call, RgSlice table, GError **error) {
  call->net->table = table;
  return rg_slice_equal(table, rg_slice_of_text(RG_META_TABLE)) ||
         rg_store_change_regions(call->store, &(RgRegionChange){RG_REGION_FLUSH, .table = table}, error);
}

gboolean rg_rpc_flush_table(RgRpcCall *call, GError **error) {
  const Rpc__FlushTableRequest *request = call->request;
  RgSlice table = rg_rpc_table_argument(call, request->table_name, error);
  return rg_slice_is_set(table) &&
         check_families(call, table, request->column_family, request->n_column_family, error) &&
         rg_rpc_flush(call, table, error);
}

/* Each region has its own WAL, and starts a new one when it is flushed. */
gboolean rg_rpc_roll_wal(RgRpcCall *call, GError **error) {
  g_autoptr(GPtrArray) schemas = rg_store_list_tables(call->store, error);
  for (guint i = 0; schemas != NULL && i < schemas->len; i++) {
    g_autoptr(GError) failure = NULL;
    if (!rg_rpc_flush(call, rg_slice_of_text(((const RgSchema *)schemas->pdata[i])->name), &failure) &&
        !rg_error_is_table_unavailable(failure))
      return rg_fail_with(error, g_steal_pointer(&failure));
  }
  return schemas != NULL;
}

/* @family is nullable. */
static gboolean change_region(RgRpcCall *call, const Rpc__RegionSpecifier *name, const ProtobufCBinaryData *family,
                              RgRegionAction action, GError **error) {
  RgRpcRegion region;
  if (!rg_rpc_region_find(&region, call, name, error))
    return FALSE;
  RgRegionChange change = {action, region.table, rg_slice_of_field(name->value), .background = TRUE};
  return region.is_view || (check_families(call, region.table, family, family != NULL, error) &&
                            rg_store_change_regions(call->store, &change, error));
}

gboolean rg_rpc_flush_region(RgRpcCall *call, GError **error) {
  const Rpc__FlushRegionRequest *request = call->request;
  Rpc__FlushRegionResponse *response = call->response;
  response->last_flush_time = (guint64)rg_clock_now_ms();
  RG_RPC_SET(response, flushed, TRUE);
  return change_region(call, request->region, request->has_family ? &request->family : NULL, RG_REGION_FLUSH, error);
}

/* LevelDB does the work of a minor compaction by itself. */
gboolean rg_rpc_compact_region(RgRpcCall *call, GError **error) {
  const Rpc__CompactRegionRequest *request = call->request;
  RgRegionAction action = request->major ? RG_REGION_MAJOR_COMPACT : RG_REGION_FLUSH;
  return change_region(call, request->region, request->has_family ? &request->family : NULL, action, error);
}
