#include "store/cluster/rg-cluster-store.h"

#include "store/cluster/rg-cluster-private.h"

enum { DEFAULT_TIMEOUT_MS = 60 * 1000, DEFAULT_MAX_CALLERS = 512 };
enum { MAX_USERS = 10000, IDLE_CHECK_INTERVAL_US = 60 * G_USEC_PER_SEC };
enum { BOOTSTRAP_TIMEOUT_US = 30 * G_USEC_PER_SEC, ZOOKEEPER_TIMEOUT_US = 12 * G_USEC_PER_SEC };

/* Answers from the location cache. Listing a table's regions refreshes that, so the answer is never older than a
 * list that the caller has seen. */
static gboolean find_region(RgStore *store, RgSlice table, RgSlice row, RgArena *arena, RgRegionRange *range,
                            GError **error) {
  g_autofree char *name = rg_table_name_parse(table, error);
  RgCluster *cluster = rg_cluster_of(store);
  RgRetry retry = rg_retry_begin(&cluster->context);
  g_autoptr(RgLocation) location =
      name ? rg_locator_find(&cluster->locator, &retry, name, row, RG_LOCATE_AT, error) : NULL;
  if (location == NULL)
    return FALSE;
  *range =
      (RgRegionRange){rg_arena_copy(arena, location->start), rg_arena_copy(arena, location->end), .id = location->id};
  return TRUE;
}

static void free_store(RgStore *store) {
  RgCluster *self = rg_cluster_of(store);
  rg_scanner_closer_clear(&self->closer);
  g_clear_pointer(&self->by_user, g_hash_table_unref);
  g_free(self->context.user);
  rg_location_cache_free(self->locator.cache);
  rg_node_table_clear(&self->nodes);
  rg_seeds_clear(&self->registry.seeds);
  g_free(self->id);
  g_free(self);
}

static guint capabilities(RgStore *store G_GNUC_UNUSED) {
  return RG_STORE_STATUS | RG_STORE_SYSTEM_TABLES | RG_STORE_CELL_TTLS;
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
    .get_switch = rg_cluster_get_switch,
    .set_switch = rg_cluster_set_switch,
    .list_tables_in_brief = rg_cluster_list_tables_in_brief,
    .describe_table_in_brief = rg_cluster_describe_table_in_brief,
    .list_namespaces_in_brief = rg_cluster_list_namespaces_in_brief,
};

gboolean rg_cluster_address_check(const char *address, GError **error) {
  RgSeeds seeds;
  if (!rg_seeds_parse(&seeds, address, error))
    return FALSE;
  rg_seeds_clear(&seeds);
  return TRUE;
}

/* Retries only if the cluster answers but is not ready. ZooKeeper gets a shorter timeout: if it lacks the id, the
 * path is more likely wrong than early. */
static char *read_id(RgCluster *self, GError **error) {
  RgRetry retry = rg_retry_begin(&self->context);
  rg_retry_shorten_deadline(&retry, self->registry.seeds.zookeeper_path ? ZOOKEEPER_TIMEOUT_US : BOOTSTRAP_TIMEOUT_US);
  for (;;) {
    GError *failure = NULL;
    char *id = rg_registry_cluster_id(&self->registry, &retry, &failure);
    if (id != NULL)
      return id;
    if (rg_retryable_is(failure, RG_RETRYABLE_UNREACHABLE)) {
      failure->domain = RG_ERROR;
      failure->code = RG_ERROR_IO;
    }
    if (rg_retryable_is(failure, RG_RETRYABLE_FAILED)) { /* a master that has no id yet throws a bare IOException */
      failure->code = RG_RETRYABLE_BUSY;
      g_prefix_error(&failure, "%s does not know the cluster's id yet, and is probably still starting. ",
                     retry.node->address);
    }
    if (!rg_retry_after(&retry, failure, error))
      return NULL;
  }
}

/* ZooKeeper needs no login, so only a call to a region server reveals that the cluster requires Kerberos. */
static gboolean bootstrap(RgCluster *self, GError **error) {
  self->id = read_id(self, error);
  if (self->id == NULL)
    return FALSE;
  RgRetry retry = rg_retry_begin(&self->context);
  rg_retry_shorten_deadline(&retry, BOOTSTRAP_TIMEOUT_US);
  RgTableState state;
  if (rg_locator_table_state(&self->locator, &retry, RG_META_TABLE, &state, error))
    return TRUE;
  g_prefix_error(error, "Cannot reach " RG_META_TABLE " in the cluster at %s. ", self->registry.seeds.text);
  return FALSE;
}

/* Takes @seeds. */
static RgCluster *cluster_new(RgSeeds seeds, RgCallContext context) {
  RgCluster *self = g_new0(RgCluster, 1);
  self->base.methods = &methods;
  self->nonce_group = (guint64)g_random_int() << 32 | g_random_int() | 1;
  self->context = context;
  rg_node_table_init(&self->nodes, &self->context);
  self->registry = (RgRegistry){seeds, .nodes = &self->nodes};
  self->locator = (RgLocator){&self->registry, &self->nodes, rg_location_cache_new()};
  return self;
}

RgStore *rg_cluster_store_open(const char *address, const RgClusterOptions *options, GError **error) {
  static const RgClusterSecurity no_security;
  RgSeeds seeds;
  if (!rg_seeds_parse(&seeds, address, error))
    return NULL;
  guint timeout_ms = options && options->timeout_ms ? options->timeout_ms : DEFAULT_TIMEOUT_MS;
  guint max_callers = options && options->max_callers ? options->max_callers : DEFAULT_MAX_CALLERS;
  const RgClusterSecurity *security = options && options->security ? options->security : &no_security;
  RgCluster *self = cluster_new(
      seeds, (RgCallContext){(gint64)timeout_ms * 1000, max_callers, .closing_us = G_MAXINT64, .security = security});
  self->context.reply_bytes = options ? options->reply_bytes : 0;
  g_autoptr(RgStore) store = &self->base;
  return bootstrap(self, error) ? g_steal_pointer(&store) : NULL;
}

/* ---- Proxy users. HBase takes the user from the connection, so each has a client of its own. ---- */

static void disconnect_if_idle(gpointer name G_GNUC_UNUSED, gpointer cluster, gpointer data G_GNUC_UNUSED) {
  RgCluster *self = cluster;
  if (self->context.n_calls == self->n_calls_at_idle_check)
    rg_node_table_disconnect(&self->nodes);
  self->n_calls_at_idle_check = self->context.n_calls;
}

static RgCluster *add_user(RgCluster *self, const char *name) {
  RgSeeds seeds;
  rg_seeds_parse(&seeds, self->registry.seeds.text, NULL);
  const RgCallContext *own = &self->context;
  RgCluster *added =
      cluster_new(seeds, (RgCallContext){own->timeout_us, own->max_callers, own->closing_us, .security = own->security,
                                         .user = g_strdup(name), .reply_bytes = own->reply_bytes});
  added->base.methods = self->base.methods; /* with any that the server has wrapped, as for its log */
  added->id = g_strdup(self->id);
  g_hash_table_insert(self->by_user, added->context.user, added);
  return added;
}

RgStore *rg_cluster_store_for_user(RgStore *store, const char *name, GError **error) {
  RgCluster *self = rg_cluster_of(store);
  RG_HOLD(&self->users_lock);
  if (self->by_user == NULL)
    self->by_user = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)free_store);
  if (g_get_monotonic_time() >= self->next_idle_check_us) {
    g_hash_table_foreach(self->by_user, disconnect_if_idle, NULL);
    self->next_idle_check_us = g_get_monotonic_time() + IDLE_CHECK_INTERVAL_US;
  }
  RgCluster *found = g_hash_table_lookup(self->by_user, name);
  if (found == NULL && g_hash_table_size(self->by_user) >= MAX_USERS) {
    g_set_error(error, RG_ERROR, RG_ERROR_DO_NOT_RETRY,
                "This gateway has already acted for %d users, which is its limit until it restarts", MAX_USERS);
    return NULL;
  }
  return &(found ? found : add_user(self, name))->base;
}

void rg_cluster_store_begin_shutdown(RgStore *store, guint timeout_ms) {
  RgCluster *self = rg_cluster_of(store);
  RG_HOLD(&self->users_lock);
  self->context.closing_us = g_get_monotonic_time() + (gint64)timeout_ms * 1000;
  g_autoptr(GList) users = self->by_user ? g_hash_table_get_values(self->by_user) : NULL;
  for (const GList *item = users; item != NULL; item = item->next)
    ((RgCluster *)item->data)->context.closing_us = self->context.closing_us;
}
