#include "store/cluster/call/rg-registry.h"

#include "base/net/rg-address.h"
#include "store/hbase-wire/rg-meta-view.h"
#include "store/hbase-wire/rg-zookeeper-codec.h"

#define DEFAULT_ZOOKEEPER_PATH "/hbase"

enum {
  MAX_SEEDS = 100,
  MAX_PATH_BYTES = 1024,
  MAX_OTHER_NODES = 8,
  SEED_TIMEOUT_US = 10 * G_USEC_PER_SEC,
};

enum { ZOOKEEPER_PORT = 2181, MASTER_PORT = 16000, REGION_SERVER_PORT = 16020 };

/* ---- Seeds ---- */

/* Returns 0 unless @address is HOST:PORT. */
static guint16 port_of(const char *address) {
  guint16 port;
  g_autofree char *host = rg_host_port_parse(address, 0, &port);
  return host ? port : 0;
}

static const char *fault_in(const RgSeeds *self) {
  if (self->addresses[0] == NULL)
    return "it names no server";
  if (g_strv_length(self->addresses) > MAX_SEEDS)
    return "it names more than 100 servers";
  for (char **address = self->addresses; *address != NULL; address++) {
    if (port_of(*address) == 0)
      return "each server needs a host, and a port from 1 to 65535";
  }
  return self->zookeeper_path && strlen(self->zookeeper_path) > MAX_PATH_BYTES ? "its path is over 1024 bytes" : NULL;
}

/* Moves the client port of `zk1:2182,zk2:2183:2181` off the last address. Returns it, or 0. */
static guint16 take_extra_port(char *last) {
  char *colon = strrchr(last, ':');
  g_autofree char *address = colon ? g_strndup(last, (gsize)(colon - last)) : NULL;
  if (address != NULL && address[0] != '[' && strchr(address, ':') != strrchr(address, ':'))
    return 0; /* an IPv6 address without brackets */
  guint64 port;
  if (address == NULL || port_of(address) == 0 ||
      !g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT16, &port, NULL))
    return 0;
  *colon = '\0';
  return (guint16)port;
}

/* As in HBase's `zk1,zk2:2181`, a host without a port has the last one's. Returns whether the list looks like a
 * ZooKeeper quorum. */
static gboolean complete_ports(char **addresses, guint16 fallback) {
  guint count = g_strv_length(addresses);
  for (guint i = 0; i < count; i++)
    g_strstrip(addresses[i]);
  guint16 extra = count > 0 ? take_extra_port(addresses[count - 1]) : 0;
  guint16 last = count > 0 ? port_of(addresses[count - 1]) : 0, port = extra ? extra : last ? last : fallback;
  gboolean is_shared = FALSE;
  for (guint i = 0; i < count && port != 0; i++) {
    g_autofree char *bare =
        strchr(addresses[i], ':') == NULL || g_str_has_suffix(addresses[i], "]") ? addresses[i] : NULL;
    if (bare != NULL)
      addresses[i] = g_strdup_printf("%s:%u", bare, port);
    is_shared |= bare != NULL;
  }
  return port == ZOOKEEPER_PORT || (is_shared && port != MASTER_PORT && port != REGION_SERVER_PORT);
}

static gboolean skip_prefix(const char **text, const char *prefix) {
  gboolean has_it = g_str_has_prefix(*text, prefix);
  *text += has_it ? strlen(prefix) : 0;
  return has_it;
}

gboolean rg_seeds_parse(RgSeeds *self, const char *text, GError **error) {
  const char *rest = text;
  gboolean is_rpc = skip_prefix(&rest, "hbase+rpc://");
  gboolean is_zookeeper = !is_rpc && (skip_prefix(&rest, "zk://") || skip_prefix(&rest, "hbase+zk://"));
  const char *path = strchrnul(rest, '/');
  gboolean is_cluster_key = !is_rpc && path > rest && path[-1] == ':' && *path == '/' && path[1] != '/';
  is_zookeeper |= is_cluster_key;
  g_autofree char *list = is_zookeeper ? g_strndup(rest, (gsize)(path - rest) - is_cluster_key) : g_strdup(rest);
  *self = (RgSeeds){g_strdup(text), g_strsplit(list, ",", MAX_SEEDS + 1), NULL};
  gboolean is_quorum = complete_ports(self->addresses, is_zookeeper ? ZOOKEEPER_PORT : 0);
  if (is_zookeeper || (is_quorum && !is_rpc))
    self->zookeeper_path = g_canonicalize_filename(*path != '\0' ? path : DEFAULT_ZOOKEEPER_PATH, "/");
  const char *fault = fault_in(self);
  if (fault == NULL)
    return TRUE;
  rg_seeds_clear(self);
  g_autofree char *shown = rg_slice_show(rg_slice_of_text(text));
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "'%s' is not the address of a cluster: %s. Write HOST:PORT[,HOST:PORT...] for masters or region "
                 "servers, or zk://HOST:PORT/hbase for ZooKeeper",
                 shown, fault);
}

void rg_seeds_clear(RgSeeds *self) {
  g_clear_pointer(&self->text, g_free);
  g_clear_pointer(&self->addresses, g_strfreev);
  g_clear_pointer(&self->zookeeper_path, g_free);
}

/* ---- Asking ---- */

typedef struct {
  const char *what;
  const char *method;
  const ProtobufCMessageDescriptor *reply_type;
  const char *znode;
  const ProtobufCMessageDescriptor *znode_type;
  /* Returns: (transfer full): the answer in a message of either type, or NULL if it has none yet. */
  char *(*read)(const void *message);
} Query;

static char *ask_seed(RgRegistry *self, const Query *query, const char *address, RgRetry *retry, GError **error) {
  const char *path = self->seeds.zookeeper_path;
  RgClusterNode *node = rg_node_table_get(self->nodes, rg_slice_of_text(address), error);
  if (node == NULL)
    return NULL;
  RgRetry seed_retry = *retry;
  rg_retry_shorten_deadline(&seed_retry, SEED_TIMEOUT_US);
  retry->node = node;
  g_auto(RgArena) arena = {0};
  g_auto(RgAttempt) attempt = {0};
  const void *message;
  if (path != NULL) {
    g_autofree char *znode = g_build_path("/", path, query->znode, NULL);
    message = rg_znode_read(node, znode, query->znode_type, &seed_retry, &arena, error);
  } else {
    RgClusterCall call = {query->method, rg_rpc_new(&arena, &rpc__empty_msg__descriptor), query->reply_type,
                          .not_idempotent = FALSE};
    message = rg_attempt_run(&attempt, node, RG_REGISTRY_SERVICE, &call, 0, &seed_retry, &arena, error);
  }
  char *answer = message ? query->read(message) : NULL;
  if (message != NULL && answer == NULL)
    g_set_error(error, RG_RETRYABLE, RG_RETRYABLE_MOVED, "%s knows no %s now", address, query->what);
  return answer;
}

/* The seeds, and then a few other known servers, in case all seeds are dead. */
static GPtrArray *list_addresses(RgRegistry *self) {
  const RgSeeds *seeds = &self->seeds;
  GPtrArray *addresses = g_ptr_array_new();
  for (char **address = seeds->addresses; *address != NULL; address++)
    g_ptr_array_add(addresses, *address);
  g_autoptr(GList) nodes = seeds->zookeeper_path ? NULL : rg_node_table_list(self->nodes);
  guint most = addresses->len + MAX_OTHER_NODES;
  for (const GList *item = nodes; item != NULL && addresses->len < most; item = item->next) {
    char *address = ((RgClusterNode *)item->data)->address;
    if (!g_strv_contains((const char *const *)seeds->addresses, address))
      g_ptr_array_add(addresses, address);
  }
  return addresses;
}

static void explain_unreachable(const RgSeeds *seeds, const GError *cause, GError **error) {
  gboolean took_connection = cause->code != RG_RETRYABLE_UNREACHABLE;
  g_set_error(error, RG_RETRYABLE, RG_RETRYABLE_UNREACHABLE, "Cannot reach the HBase cluster at %s. %s%s", seeds->text,
              cause->message,
              took_connection && seeds->zookeeper_path == NULL
                  ? ". Name the RPC port of a master (usually 16000) or a region server (16020); before HBase 2.3, "
                    "name ZooKeeper as zk://HOST:2181/hbase"
                  : "");
}

static char *ask(RgRegistry *self, const Query *query, RgRetry *retry, GError **error) {
  g_autoptr(GPtrArray) addresses = list_addresses(self);
  g_autoptr(GError) best_failure = NULL; /* the first, unless a later one came from a live server */
  for (guint i = 0, first = self->first_seed; i < addresses->len; i++) {
    if (best_failure != NULL && rg_retry_left_us(retry, 0) < RG_RETRY_MIN_SEND_US)
      break;
    g_autoptr(GError) failure = NULL;
    guint index = (first + i) % addresses->len;
    char *answer = ask_seed(self, query, addresses->pdata[index], retry, &failure);
    if (answer != NULL) {
      self->first_seed = index;
      retry->context->silent_at_us = 0;
      return answer;
    }
    if (best_failure == NULL || (rg_retryable_is_server_down(best_failure) && !rg_retryable_is_server_down(failure))) {
      g_clear_error(&best_failure);
      best_failure = g_steal_pointer(&failure);
    }
  }
  retry->context->silent_at_us = rg_retryable_is_server_down(best_failure) ? g_get_monotonic_time() : 0;
  if (rg_retryable_is_server_down(best_failure))
    explain_unreachable(&self->seeds, best_failure, error);
  else
    g_propagate_error(error, g_steal_pointer(&best_failure));
  return NULL;
}

static RgClusterNode *ask_for_node(RgRegistry *self, const Query *query, RgRetry *retry, GError **error) {
  g_autofree char *address = ask(self, query, retry, error);
  return address ? rg_node_table_get(self->nodes, rg_slice_of_text(address), error) : NULL;
}

/* ---- The queries ---- */

static char *address_of(const Rpc__ServerName *name) {
  return name ? g_strdup_printf("%s:%u", name->host_name, name->port) : NULL;
}

static char *read_id(const void *message) {
  const char *id = ((const Rpc__ClusterId *)message)->cluster_id;
  return id[0] != '\0' ? rg_slice_show(rg_slice_of_text(id)) : NULL;
}

static char *read_master(const void *message) {
  return address_of(((const Rpc__GetActiveMasterResponse *)message)->server_name);
}

static char *read_meta_server(const void *message) {
  if (((const ProtobufCMessage *)message)->descriptor == &rpc__get_active_master_response__descriptor)
    return read_master(message);
  const Rpc__GetMetaRegionLocationsResponse *replicas = message;
  for (gsize i = 0; i < replicas->n_meta_locations; i++) {
    if (replicas->meta_locations[i]->region_info->replica_id == 0)
      return address_of(replicas->meta_locations[i]->server_name);
  }
  return NULL;
}

char *rg_registry_cluster_id(RgRegistry *self, RgRetry *retry, GError **error) {
  static const Query query = {
      "cluster id", "GetClusterId", &rpc__cluster_id__descriptor, RG_ZNODE_CLUSTER_ID, &rpc__cluster_id__descriptor,
      read_id};
  return ask(self, &query, retry, error);
}

RgClusterNode *rg_registry_master(RgRegistry *self, RgRetry *retry, GError **error) {
  static const Query query = {"active master",
                              "GetActiveMaster",
                              &rpc__get_active_master_response__descriptor,
                              RG_ZNODE_MASTER,
                              &rpc__get_active_master_response__descriptor,
                              read_master};
  return ask_for_node(self, &query, retry, error);
}

RgClusterNode *rg_registry_meta_server(RgRegistry *self, RgRetry *retry, GError **error) {
  static const Query query = {"server of " RG_META_TABLE,
                              "GetMetaRegionLocations",
                              &rpc__get_meta_region_locations_response__descriptor,
                              RG_ZNODE_META_SERVER,
                              &rpc__get_active_master_response__descriptor,
                              read_meta_server};
  return ask_for_node(self, &query, retry, error);
}
