/* Splits, merges and truncations are the master's procedures. Flushes and compactions are asked of each region's
 * server. */
#include "store/cluster/admin/rg-master.h"
#include "store/cluster/rg-cluster-private.h"

enum { HASH_DIGITS = 32, NOT_COMPACTING = 0, FLUSH_MS = 10 * 60 * 1000 };

/* The regions that a change is for. */
typedef struct {
  RgMaster master;
  char *table;
  RgTableState state;
  GPtrArray *locations; /* all of the table's */
  guint first;
  guint end;
} Selection;

static void clear_selection(Selection *self) {
  rg_master_clear(&self->master);
  g_free(self->table);
  g_clear_pointer(&self->locations, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, clear_selection)

/* ---- Finding the regions ---- */

static gboolean find_named(const GPtrArray *locations, RgSlice wanted, guint *index) {
  for (*index = 0; *index < locations->len; ++*index) {
    RgSlice name = ((const RgLocation *)locations->pdata[*index])->name;
    if (rg_slice_equal(wanted, name) || rg_slice_equal(wanted, rg_region_name_hash(name)))
      return TRUE;
  }
  return FALSE;
}

static guint find_holder(const GPtrArray *locations, RgSlice key) {
  guint index = locations->len - 1;
  while (index > 0 && rg_slice_compare(((const RgLocation *)locations->pdata[index])->start, key) > 0)
    index--;
  return index;
}

static gboolean refuse_unknown(RgSlice region, GError **error) {
  g_autofree char *shown = rg_slice_show(region);
  return rg_fail(error, RG_ERROR_UNKNOWN_REGION, "There is no region '%s'; it may have been split or merged", shown);
}

/* An encoded region name (the hash) does not contain its table, so every table is searched. */
static char *search_tables(RgMaster *master, RgSlice hash, GError **error) {
  const Rpc__GetTableNamesResponse *names =
      rg_master_call(master, "GetTableNames", NULL, &rpc__get_table_names_response__descriptor, error);
  if (names == NULL)
    return NULL;
  for (gsize i = 0; i < names->n_table_names; i++) {
    g_autofree char *table = rg_rpc_read_table_name(names->table_names[i], error);
    g_autoptr(GPtrArray) locations = table ? rg_locator_list(&master->cluster->locator, table, error) : NULL;
    guint index;
    if (locations == NULL)
      return NULL;
    if (find_named(locations, hash, &index))
      return g_steal_pointer(&table);
  }
  refuse_unknown(hash, error);
  return NULL;
}

static char *find_table(RgMaster *master, const RgRegionChange *change, GError **error) {
  if (change->table.len > 0)
    return rg_table_name_parse(change->table, error);
  const guint8 *comma = memchr(change->region.data, ',', change->region.len);
  if (comma == NULL && change->region.len == HASH_DIGITS)
    return search_tables(master, change->region, error);
  char *table =
      comma ? rg_table_name_parse(rg_slice(change->region.data, (gsize)(comma - change->region.data)), NULL) : NULL;
  if (table == NULL)
    refuse_unknown(change->region, error);
  return table;
}

static gboolean select_regions(Selection *self, const RgRegionChange *change, GError **error) {
  g_autoptr(GError) failure = NULL;
  self->table = find_table(&self->master, change, &failure);
  self->locations = self->table ? rg_master_locate(&self->master, self->table, &self->state, &failure) : NULL;
  if (change->table.len == 0 && g_error_matches(failure, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND))
    return refuse_unknown(change->region, error);
  if (self->locations == NULL)
    return rg_fail_with(error, g_steal_pointer(&failure));
  self->first = find_holder(self->locations, change->key);
  if (change->region.len > 0 && !find_named(self->locations, change->region, &self->first))
    return refuse_unknown(change->region, error);
  self->end = change->region.len > 0 || change->key.len > 0 ? self->first + 1 : self->locations->len;
  return TRUE;
}

/* The master merges by hashes, though region servers know only full names. */
static Rpc__RegionSpecifier hashed_name(const RgLocation *location) {
  Rpc__RegionSpecifier name = location->wire_name;
  name.type = RG_RPC_HASHED_NAME;
  name.value = rg_slice_to_field(rg_region_name_hash(location->name));
  return name;
}

/* ---- Splits and merges ---- */

/* The master has no exception class for a region that cannot be split or merged, so its message is all there is. */
static gboolean message_contains(const GError *failure, const char *words) {
  return strstr(failure->message, words) != NULL;
}

static gboolean refuse_change(GError *failure, GError **error) {
  gboolean has_references = message_contains(failure, "NOT splittable") || message_contains(failure, "not mergeable");
  return rg_fail(error, failure->code, "%s%s", failure->message,
                 has_references ? " (a region that came from a split or a merge must first be compacted)" : "");
}

static Rpc__RegionInfo *write_region(Selection *self, guint index) {
  const RgLocation *location = self->locations->pdata[index];
  g_autoptr(GBytes) start = rg_slice_to_bytes(location->start);
  g_autoptr(GBytes) end = rg_slice_to_bytes(location->end);
  return rg_rpc_write_region(&self->master.arena, self->table,
                             &(RgRegionInfo){.start = start, .end = end, .id = location->id});
}

static gboolean split_each(Selection *self, RgSlice key, GError **error) {
  for (guint i = self->first; i < self->end; i++) {
    Rpc__SplitTableRegionRequest request = RPC__SPLIT_TABLE_REGION_REQUEST__INIT;
    request.region_info = write_region(self, i);
    if (key.len > 0)
      RG_RPC_SET(&request, split_row, rg_slice_to_field(key));
    g_autoptr(GError) failure = NULL;
    if (!rg_master_run(&self->master, "SplitRegion", &request, &failure) &&
        !message_contains(failure, "bestSplitPoint = null"))
      return refuse_change(failure, error);
  }
  return TRUE;
}

static gboolean merge(Selection *self, const RgRegionChange *change, GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  for (guint i = 0; i < self->locations->len; i++)
    g_ptr_array_add(names, rg_slice_to_bytes(((const RgLocation *)self->locations->pdata[i])->name));
  guint first, count;
  if (!rg_region_change_locate_merge(change, names, &first, &count, error))
    return FALSE;
  Rpc__MergeTableRegionsRequest request = RPC__MERGE_TABLE_REGIONS_REQUEST__INIT;
  request.region = rg_arena_new(&self->master.arena, Rpc__RegionSpecifier *, count);
  Rpc__RegionSpecifier *hashes = rg_arena_new(&self->master.arena, Rpc__RegionSpecifier, count);
  for (guint i = 0; i < count; i++) {
    hashes[i] = hashed_name(self->locations->pdata[first + i]);
    request.region[request.n_region++] = &hashes[i];
  }
  g_autoptr(GError) failure = NULL;
  return rg_master_run(&self->master, "MergeTableRegions", &request, &failure) || refuse_change(failure, error);
}

static gboolean truncate_region(Selection *self, GError **error) {
  Rpc__TruncateRegionRequest request = RPC__TRUNCATE_REGION_REQUEST__INIT;
  request.region_info = write_region(self, self->first);
  return rg_master_run(&self->master, "TruncateRegion", &request, error);
}

/* ---- Flushes and compactions ---- */

/* Fails with RG_ERROR_BUSY if the region is no longer there. */
typedef gboolean Visit(RgMaster *master, RgLocation *location, GError **error);

static gboolean flush(RgMaster *master, RgLocation *location, GError **error) {
  Rpc__FlushRegionRequest request = RPC__FLUSH_REGION_REQUEST__INIT;
  request.region = &location->wire_name;
  RgClusterCall call = {
      .method = "FlushRegion", .request = &request, &rpc__empty_msg__descriptor, .timeout_ms = FLUSH_MS};
  return rg_cluster_call_server(master->cluster, location->node, &call, &master->arena, error) != NULL;
}

static gboolean start_compaction(RgMaster *master, RgLocation *location, GError **error) {
  Rpc__CompactRegionRequest request = RPC__COMPACT_REGION_REQUEST__INIT;
  request.region = &location->wire_name;
  RG_RPC_SET(&request, major, TRUE);
  RgClusterCall call = {.method = "CompactRegion", .request = &request, &rpc__empty_msg__descriptor};
  return rg_cluster_call_server(master->cluster, location->node, &call, &master->arena, error) != NULL;
}

static gboolean probe_compaction(RgCluster *cluster, void *data, RgArena *arena, gboolean *done, GError **error) {
  RgLocation *location = data;
  Rpc__GetRegionInfoRequest request = RPC__GET_REGION_INFO_REQUEST__INIT;
  request.region = &location->wire_name;
  RG_RPC_SET(&request, compaction_state, TRUE);
  RgClusterCall call = {.method = "GetRegionInfo", .request = &request, &rpc__get_region_info_response__descriptor};
  const Rpc__GetRegionInfoResponse *reply = rg_cluster_call_server(cluster, location->node, &call, arena, error);
  *done = reply != NULL && reply->compaction_state == NOT_COMPACTING;
  return reply != NULL;
}

static gboolean await_compaction(RgMaster *master, RgLocation *location, GError **error) {
  return rg_master_await(master, "The compaction", probe_compaction, location, error);
}

static gboolean try_visit(RgMaster *master, RgLocation *location, Visit *visit, GError **error) {
  if (location->node->address != NULL)
    return visit(master, location, error);
  g_autofree char *shown = rg_slice_show(location->name);
  return rg_fail(error, RG_ERROR_BUSY, "The region %s is not open on any region server", shown);
}

/* Iterates by key rather than by region name, as regions may move, split and merge meanwhile. */
static gboolean visit_each(Selection *self, Visit *visit, GError **error) {
  g_autoptr(GPtrArray) locations = g_ptr_array_ref(self->locations);
  RgSlice next = ((const RgLocation *)locations->pdata[self->first])->start;
  RgSlice stop = ((const RgLocation *)locations->pdata[self->end - 1])->end;
  RgRetry retry = rg_retry_begin(&self->master.cluster->context);
  for (;;) {
    RgLocation *location = locations->pdata[find_holder(locations, next)];
    g_autoptr(GError) failure = NULL;
    if (try_visit(&self->master, location, visit, &failure)) {
      if (location->end.len == 0 || (stop.len > 0 && rg_slice_compare(location->end, stop) >= 0))
        return TRUE;
      next = rg_arena_copy(&self->master.arena, location->end);
      retry = rg_retry_begin(&self->master.cluster->context);
      continue;
    }
    if (!g_error_matches(failure, RG_ERROR, RG_ERROR_BUSY) || !rg_retry_pause(&retry))
      return rg_fail_with(error, g_steal_pointer(&failure));
    g_ptr_array_unref(locations);
    if (!(locations = rg_master_locate(&self->master, self->table, &self->state, error)))
      return FALSE;
  }
}

/* A compaction covers only flushed data. All compactions are started before any is awaited, so that they run in
 * parallel. */
static gboolean major_compact(Selection *self, gboolean background, GError **error) {
  if (background)
    return visit_each(self, start_compaction, error);
  return visit_each(self, flush, error) && visit_each(self, start_compaction, error) &&
         visit_each(self, await_compaction, error);
}

gboolean rg_cluster_change_regions(RgStore *store, const RgRegionChange *change, GError **error) {
  g_auto(Selection) selection = {.master = rg_master_of(store)};
  if (!select_regions(&selection, change, error))
    return FALSE;
  if (selection.state != RG_STATE_ENABLED) /* its regions were flushed when they closed */
    return change->action == RG_REGION_FLUSH ||
           rg_fail(error, RG_ERROR_TABLE_NOT_ENABLED, "%s is disabled.", selection.table);
  if (change->action == RG_REGION_FLUSH)
    return visit_each(&selection, flush, error);
  if (change->action == RG_REGION_MAJOR_COMPACT)
    return major_compact(&selection, change->background, error);
  if (change->action == RG_REGION_TRUNCATE)
    return truncate_region(&selection, error);
  gboolean changed =
      change->action == RG_REGION_SPLIT ? split_each(&selection, change->key, error) : merge(&selection, change, error);
  rg_location_cache_forget(selection.master.cluster->locator.cache, selection.table);
  return changed;
}
