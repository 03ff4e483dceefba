#include "clients/c/rg-remote-store.h"

#include "clients/c/rg-remote-private.h"

enum { PROBE_TIMEOUT_S = 15 };

static void free_store(RgStore *store) {
  rg_thrift_pool_clear(&((RgRemoteStore *)store)->pool);
  g_free(store);
}

static guint capabilities(RgStore *store) {
  if (!((RgRemoteStore *)store)->has_admin)
    return RG_STORE_SYSTEM_TABLES;
  return RG_STORE_STATUS | RG_STORE_REGION_SIZES | RG_STORE_DISABLED_TABLES | RG_STORE_CELL_TTLS;
}

static const RgStoreMethods methods = {
    .get = rg_remote_get,
    .write = rg_remote_write,
    .scan = rg_remote_scan,
    .list_tables = rg_remote_list_tables,
    .describe_table = rg_remote_describe_table,
    .create_table = rg_remote_create_table,
    .change_table = rg_remote_change_table,
    .list_namespaces = rg_remote_list_namespaces,
    .create_namespace = rg_remote_create_namespace,
    .replace_namespace = rg_remote_replace_namespace,
    .delete_namespace = rg_remote_delete_namespace,
    .list_regions = rg_remote_list_regions,
    .change_regions = rg_remote_change_regions,
    .list_snapshots = rg_remote_list_snapshots,
    .change_snapshot = rg_remote_change_snapshot,
    .get_status = rg_remote_get_status,
    .capabilities = capabilities,
    .free = free_store,
    .get_snapshot_layout = rg_remote_get_snapshot_layout,
    .get_switch = rg_remote_get_switch,
    .set_switch = rg_remote_set_switch,
    .read_changes = rg_remote_read_changes,
    .remove_follower = rg_remote_remove_follower,
};

/* The server's error says what is missing; this adds the client flag that supplies it. */
static const char *login_hint(const RgCredentials *credentials, const GError *failure) {
  if (failure->code != RG_ERROR_ACCESS_DENIED)
    return "";
  if (credentials->tls == NULL && strstr(failure->message, "--require-tls") != NULL)
    return ". Add --tls, or --tls-ca FILE";
  return credentials->user == NULL ? ". --user NAME logs in" : "";
}

/* HBase's gateway accepts one transport and one protocol, and closes the connection on any other. So try each
 * combination, with a read-only call that Thrift 1 lacks. */
static gboolean probe_encoding(RgRemoteStore *self, GError **error) {
  const char *address = self->pool.route.address;
  for (guint encoding = 0; encoding < 4; encoding++) {
    self->pool.framed = (encoding & 1) != 0;
    self->pool.compact = (encoding & 2) != 0;
    if (!self->pool.framed && self->pool.route.credentials.user != NULL)
      continue;
    g_autoptr(RgThriftConnection) conn = rg_remote_begin(&self->store, "listNamespaces", RG_NO_TABLE);
    g_autoptr(GError) failure = NULL;
    if (rg_thrift_connection_call(conn, T_LIST, &failure))
      return TRUE;
    if (conn->unknown_method)
      return rg_fail(
          error, RG_ERROR_IO,
          "%s speaks only Thrift 1, or a Thrift 2 older than HBase 2.2. Give rowgate's --port, or the port of "
          "`hbase thrift2 start`",
          address);
    if (!conn->closed_by_server)
      return rg_fail(error, failure->code == RG_ERROR_ACCESS_DENIED ? RG_ERROR_ACCESS_DENIED : RG_ERROR_IO, "%s%s",
                     failure->message, login_hint(&self->pool.route.credentials, failure));
  }
  return rg_fail(error, RG_ERROR_IO,
                 "%s hangs up on Thrift calls, framed or not, binary or compact. It is not a Thrift port, has too many "
                 "connections, or wants TLS (--tls), a login (--user), or HTTP, which this client does not speak",
                 address);
}

static gboolean probe_admin(RgRemoteStore *self, GError **error) {
  g_autoptr(RgThriftConnection) conn = rg_remote_begin(&self->store, "listSnapshots", RG_NO_TABLE);
  g_autoptr(GError) failure = NULL;
  gboolean answered =
      rg_thrift_connection_call(conn, T_LIST, &failure) || rg_socket_is_quiet(&conn->socket) || conn->unknown_method;
  self->has_admin = self->pool.knows_outcomes = !conn->unknown_method;
  return answered || rg_fail(error, RG_ERROR_IO, "%s", failure->message);
}

RgStore *rg_remote_store_connect(const char *address, const RgCredentials *credentials, GError **error) {
  RgRemoteStore *self = g_new0(RgRemoteStore, 1);
  self->store.methods = &methods;
  g_autoptr(RgStore) store = &self->store;
  if (!rg_thrift_pool_init(&self->pool, address, credentials, error))
    return NULL;
  self->pool.timeout_s = PROBE_TIMEOUT_S;
  if (!probe_encoding(self, error) || !probe_admin(self, error))
    return NULL;
  self->pool.timeout_s = RG_REMOTE_DEFAULT_TIMEOUT_S;
  return g_steal_pointer(&store);
}

gboolean rg_store_is_remote(const RgStore *store) {
  return store->methods == &methods;
}

void rg_remote_store_set_timeout(RgStore *self, guint timeout_s) {
  if (rg_store_is_remote(self))
    ((RgRemoteStore *)self)->pool.timeout_s = timeout_s;
}

void rg_remote_store_interrupt(RgStore *self) {
  if (rg_store_is_remote(self))
    g_atomic_int_inc(&((RgRemoteStore *)self)->pool.interrupts);
}
