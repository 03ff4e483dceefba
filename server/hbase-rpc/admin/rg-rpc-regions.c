#include "server/hbase-rpc/admin/rg-rpc-admin.h"
#include "server/hbase-rpc/data/rg-rpc-data.h"

/* Replaces the hash in @name by the whole name, if a region has it. A hash does not tell its table, so this is slow. */
static gboolean expand_hash(RgRpcCall *call, RgSlice *name, GError **error) {
  g_autoptr(GPtrArray) schemas = rg_store_list_tables(call->store, error);
  for (guint i = 0; schemas != NULL && i < schemas->len; i++) {
    RgSlice table = rg_slice_of_text(((const RgSchema *)schemas->pdata[i])->name);
    g_autoptr(GPtrArray) regions = rg_store_list_regions(call->store, table, NULL); /* it may just have been dropped */
    for (guint j = 0; regions != NULL && j < regions->len; j++) {
      RgSlice whole = rg_slice_of_bytes(((const RgRegionInfo *)regions->pdata[j])->name);
      if (rg_slice_equal(*name, rg_region_name_hash(whole))) {
        *name = rg_arena_copy(&call->arena, whole);
        return TRUE;
      }
    }
  }
  return schemas != NULL;
}

static gboolean find_region(RgRpcRegion *region, RgRpcCall *call, const Rpc__RegionSpecifier *name, GError **error) {
  RgSlice text = rg_slice_of_field(name->value);
  if (name->type == RG_RPC_HASHED_NAME && !expand_hash(call, &text, error))
    return FALSE;
  Rpc__RegionSpecifier whole = *name;
  whole.value = rg_slice_to_field(text);
  return rg_rpc_region_find(region, call, &whole, error);
}

/* ---- Changes ---- */

gboolean rg_rpc_split_region(RgRpcCall *call, GError **error) {
  const Rpc__SplitRequest *request = call->request;
  RgSlice table = rg_rpc_table_argument(call, request->region->table_name, error);
  if (!rg_slice_is_set(table))
    return FALSE;
  RgSlice start = rg_slice_of_field(request->region->start_key);
  g_autoptr(GBytes) name = rg_region_name_new((const char *)table.data, start, (gint64)request->region->region_id);
  RgRegionChange change = {RG_REGION_SPLIT, table, rg_slice_of_bytes(name), .key = rg_slice_of_field(request->key)};
  return rg_store_change_regions(call->store, &change, error);
}

gboolean rg_rpc_merge_regions(RgRpcCall *call, GError **error) {
  const Rpc__MergeRequest *request = call->request;
  if (request->n_regions != 2)
    return rg_fail(error, RG_ERROR_UNSUPPORTED, "Merging %zu regions at once is not supported: merge two at a time",
                   request->n_regions);
  RgRegionChange change = {RG_REGION_MERGE, .region = rg_slice_of_field(request->regions[0]->value),
                           .other = rg_slice_of_field(request->regions[1]->value)};
  return rg_store_change_regions(call->store, &change, error);
}

static gboolean flush_table(RgRpcCall *call, RgSlice table, GError **error) {
  return rg_store_change_regions(call->store, &(RgRegionChange){RG_REGION_FLUSH, .table = table}, error);
}

gboolean rg_rpc_flush_table(RgRpcCall *call, GError **error) {
  RgSlice table = rg_rpc_table_argument(call, ((const Rpc__TableQuestion *)call->request)->table, error);
  return rg_slice_is_set(table) && flush_table(call, table, error);
}

/* How clients before 2.6 flush a table. */
gboolean rg_rpc_run_named_procedure(RgRpcCall *call, GError **error) {
  const Rpc__NamedProcedure *procedure = ((const Rpc__NamedProcedureRequest *)call->request)->procedure;
  if (rg_rpc_field_is(procedure->kind, "flush-table-proc"))
    return flush_table(call, rg_slice_of_field(procedure->table), error);
  g_autofree char *shown = rg_slice_show(rg_slice_of_field(procedure->kind));
  return rg_fail(error, RG_ERROR_UNSUPPORTED, "The procedure '%s' is not supported", shown);
}

static gboolean change_region(RgRpcCall *call, const Rpc__RegionSpecifier *name, RgRegionAction action,
                              GError **error) {
  RgRpcRegion region;
  if (!find_region(&region, call, name, error))
    return FALSE;
  RgRegionChange change = {action, region.table, rg_slice_of_field(name->value), .background = TRUE};
  return region.is_meta || rg_store_change_regions(call->store, &change, error);
}

gboolean rg_rpc_flush_region(RgRpcCall *call, GError **error) {
  return change_region(call, ((const Rpc__RegionQuestion *)call->request)->region, RG_REGION_FLUSH, error);
}

/* LevelDB does the work of a minor compaction by itself. */
gboolean rg_rpc_compact_region(RgRpcCall *call, GError **error) {
  const Rpc__CompactRequest *request = call->request;
  return change_region(call, request->region, request->major ? RG_REGION_MAJOR_COMPACT : RG_REGION_FLUSH, error);
}

/* ---- Questions ---- */

gboolean rg_rpc_describe_region(RgRpcCall *call, GError **error) {
  RgRpcRegion region;
  if (!find_region(&region, call, ((const Rpc__RegionQuestion *)call->request)->region, error))
    return FALSE;
  g_autofree char *table = g_strndup((const char *)region.table.data, region.table.len);
  g_autoptr(GBytes) start = rg_slice_to_bytes(region.range.start);
  g_autoptr(GBytes) end = rg_slice_to_bytes(region.range.end);
  RgRegionInfo info = {.start = start, .end = end, .id = region.range.id};
  Rpc__Regions *response = call->response;
  response->regions = rg_arena_new(&call->arena, Rpc__RegionInfo *, 1);
  response->regions[response->n_regions++] =
      region.is_meta ? rg_meta_region(&call->arena) : rg_rpc_write_region(&call->arena, table, &info);
  return TRUE;
}

typedef void *Describer(RgArena *arena, const char *table, const RgRegionInfo *region);

/* Returns a message for each region of the table @only or, if that is unset, of every enabled table. */
static void *describe_each(RgRpcCall *call, RgSlice only, Describer *describe, size_t *count, GError **error) {
  g_autoptr(GPtrArray) schemas = rg_store_list_tables(call->store, error);
  if (schemas == NULL)
    return NULL;
  g_autoptr(GPtrArray) messages = g_ptr_array_sized_new(1);
  for (guint i = 0; i < schemas->len; i++) {
    const RgSchema *schema = schemas->pdata[i];
    RgSlice table = rg_slice_of_text(schema->name);
    if (!schema->enabled || (rg_slice_is_set(only) && !rg_slice_equal(only, table)))
      continue;
    g_autoptr(GPtrArray) regions = rg_store_list_regions(call->store, table, NULL); /* it may just have been dropped */
    for (guint j = 0; regions != NULL && j < regions->len; j++)
      g_ptr_array_add(messages, describe(&call->arena, schema->name, regions->pdata[j]));
  }
  *count = messages->len;
  return (void *)rg_arena_copy(&call->arena, rg_slice(messages->pdata, messages->len * sizeof(gpointer))).data;
}

static void *describe_range(RgArena *arena, const char *table, const RgRegionInfo *region) {
  return rg_rpc_write_region(arena, table, region);
}

static void *describe_load(RgArena *arena, const char *table G_GNUC_UNUSED, const RgRegionInfo *region) {
  Rpc__RegionLoad *load = rg_rpc_new(arena, &rpc__region_load__descriptor);
  load->region = rg_rpc_new(arena, &rpc__region_specifier__descriptor);
  load->region->type = RG_RPC_FULL_NAME;
  load->region->value = rg_rpc_copy(arena, rg_slice_of_bytes(region->name));
  /* Rounded up: Spark and Hive skip an input split whose size is zero. */
  load->size_mib = (guint32)(region->size_bytes >> 20) + 1;
  load->reads = region->rows_read;
  load->writes = region->rows_written;
  load->locality = 1;
  return load;
}

Rpc__RegionLoad **rg_rpc_measure_regions(RgRpcCall *call, RgSlice table, size_t *n_loads, GError **error) {
  return describe_each(call, table, describe_load, n_loads, error);
}

gboolean rg_rpc_list_regions(RgRpcCall *call, GError **error) {
  Rpc__Regions *response = call->response;
  response->regions = describe_each(call, rg_slice(NULL, 0), describe_range, &response->n_regions, error);
  return response->regions != NULL;
}

gboolean rg_rpc_get_region_loads(RgRpcCall *call, GError **error) {
  const Rpc__RegionLoadsRequest *request = call->request;
  Rpc__RegionLoads *response = call->response;
  RgSlice table = request->table ? rg_rpc_table_argument(call, request->table, error) : rg_slice(NULL, 0);
  if (request->table != NULL && !rg_slice_is_set(table))
    return FALSE;
  response->loads = rg_rpc_measure_regions(call, table, &response->n_loads, error);
  return response->loads != NULL;
}
