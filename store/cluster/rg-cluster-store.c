#include "store/cluster/rg-cluster-store.h"

#include "store/cluster/admin/rg-cluster-admin.h"
#include "store/cluster/call/rg-cluster.h"
#include "store/cluster/data/rg-cluster-data.h"

enum { DEFAULT_TIMEOUT_MS = 60 * 1000, DEFAULT_MAX_CALLERS = 512 };

/* Answers from the location cache. Listing a table's regions refreshes that, so the answer is never older than a
 * list that the caller has seen. */
static gboolean find_region(RgStore *store, RgSlice table, RgSlice row, RgArena *arena, RgRegionRange *span,
                            GError **error) {
  g_autofree char *name = rg_table_name_parse(table, error);
  RgCluster *cluster = rg_cluster_of(store);
  RgRetry retry = rg_retry_begin(&cluster->context);
  g_autoptr(RgLocation) location =
      name ? rg_locator_find(&cluster->locator, &retry, name, row, RG_LOCATE_AT, error) : NULL;
  if (location == NULL)
    return FALSE;
  *span = (RgRegionRange){rg_arena_copy(arena, location->start), rg_arena_copy(arena, location->end), location->id};
  return TRUE;
}

static void free_store(RgStore *store) {
  rg_cluster_free(rg_cluster_of(store));
}

static guint capabilities(RgStore *store G_GNUC_UNUSED) {
  return RG_STORE_STATUS | RG_STORE_SYSTEM_TABLES;
}

static const RgStoreMethods methods = {
    .get = rg_cluster_get,
    .write = rg_cluster_write,
    .scan = rg_cluster_scan,
    .list_tables = rg_cluster_list_tables,
    .describe_table = rg_cluster_describe_table,
    .create_table = rg_cluster_create_table,
    .change_table = rg_cluster_change_table,
    .list_namespaces = rg_cluster_list_namespaces,
    .create_namespace = rg_cluster_create_namespace,
    .replace_namespace = rg_cluster_replace_namespace,
    .delete_namespace = rg_cluster_delete_namespace,
    .list_regions = rg_cluster_list_regions,
    .find_region = find_region,
    .change_regions = rg_cluster_change_regions,
    .list_snapshots = rg_cluster_list_snapshots,
    .change_snapshot = rg_cluster_change_snapshot,
    .get_status = rg_cluster_get_status,
    .capabilities = capabilities,
    .free = free_store,
};

gboolean rg_cluster_address_check(const char *address, GError **error) {
  RgSeeds seeds;
  if (!rg_seeds_parse(&seeds, address, error))
    return FALSE;
  rg_seeds_clear(&seeds);
  return TRUE;
}

RgStore *rg_cluster_store_open(const char *address, const RgClusterOptions *options, GError **error) {
  guint timeout_ms = options && options->timeout_ms ? options->timeout_ms : DEFAULT_TIMEOUT_MS;
  guint max_callers = options && options->max_callers ? options->max_callers : DEFAULT_MAX_CALLERS;
  RgCluster *cluster = rg_cluster_new(address, (gint64)timeout_ms * 1000, max_callers, error);
  if (cluster == NULL)
    return NULL;
  cluster->base.methods = &methods;
  g_autoptr(RgStore) store = &cluster->base;
  return rg_cluster_bootstrap(cluster, error) ? g_steal_pointer(&store) : NULL;
}

void rg_cluster_store_begin_shutdown(RgStore *store, guint timeout_ms) {
  rg_cluster_of(store)->context.closing_us = g_get_monotonic_time() + (gint64)timeout_ms * 1000;
}
