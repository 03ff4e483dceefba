#include "store/cluster/call/rg-cluster-node.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "base/net/rg-address.h"
#include "base/net/rg-connect.h"
#include "store/cluster/call/rg-rpc-handshake.h"

enum { MAX_NODES = 100000, CONNECT_TIMEOUT_US = 5 * G_USEC_PER_SEC };
enum { PROBE_AFTER_S = 15, PROBE_EVERY_S = 5, MAX_PROBES = 3 }; /* keepalive notices a dead machine in 30 s */
enum { QUEUE_TIMEOUT_US = G_USEC_PER_SEC, QUEUE_POLL_US = 10 * 1000, RECONNECT_DELAY_DIVISOR = 5 };

static RgClusterNode *node_new(RgCallContext *context, const char *address) {
  RgClusterNode *self = g_new0(RgClusterNode, 1);
  self->context = context;
  self->address = g_strdup(address);
  return self;
}

static void node_free(RgClusterNode *self) {
  for (guint i = 0; i < RG_N_RPC_SERVICES; i++)
    g_clear_pointer(&self->connections[i], rg_rpc_connection_unref);
  g_clear_error(&self->connect_failure);
  g_free(self->host);
  g_free(self->address);
  g_free(self);
}

void rg_node_table_init(RgNodeTable *self, RgCallContext *context) {
  self->unassigned = node_new(context, NULL);
  self->by_address = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)node_free);
}

void rg_node_table_clear(RgNodeTable *self) {
  g_hash_table_unref(self->by_address);
  node_free(self->unassigned);
}

RgClusterNode *rg_node_table_get(RgNodeTable *self, RgSlice address, GError **error) {
  g_autofree char *text = rg_slice_show(address);
  RG_HOLD(&self->lock);
  RgClusterNode *node = g_hash_table_lookup(self->by_address, text);
  if (node != NULL)
    return node;
  guint16 port;
  g_autofree char *host = rg_host_port_parse(text, 0, &port);
  if (host == NULL) {
    g_set_error(error, RG_ERROR, RG_ERROR_IO, "The cluster names a server '%s', which is not HOST:PORT", text);
  } else if (g_hash_table_size(self->by_address) >= MAX_NODES) {
    g_set_error(error, RG_ERROR, RG_ERROR_IO, "The cluster has named more than %d servers", MAX_NODES);
  } else {
    node = node_new(self->unassigned->context, text);
    node->host = g_steal_pointer(&host);
    node->port = port;
    g_hash_table_insert(self->by_address, node->address, node);
  }
  return node;
}

GList *rg_node_table_list(RgNodeTable *self) {
  RG_HOLD(&self->lock);
  return g_hash_table_get_values(self->by_address);
}

/* ---- Connections ---- */

static void set_option(int fd, int level, int name, int value) {
  setsockopt(fd, level, name, &value, sizeof value);
}

static void configure(int fd) {
  const struct timeval poll_interval = {.tv_usec = RG_RETRY_POLL_INTERVAL_US};
  setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &poll_interval, sizeof poll_interval);
  set_option(fd, SOL_SOCKET, SO_KEEPALIVE, TRUE);
  set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_AFTER_S);
  set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_EVERY_S);
  set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, MAX_PROBES);
  fcntl(fd, F_SETFL, 0);
}

static int wait_for_connect(int fd, gconstpointer retry) {
  gint64 until_us = g_get_monotonic_time() + CONNECT_TIMEOUT_US;
  while (rg_retry_poll(fd, POLLOUT, rg_retry_left_us(retry, until_us)) == 0) {
    if (rg_retry_left_us(retry, until_us) <= 0)
      return ETIMEDOUT;
  }
  return 0;
}

int rg_cluster_node_open_socket(const RgClusterNode *self, const RgRetry *retry, GError **error) {
  g_autoptr(GError) failure = NULL;
  g_autoptr(GSocketConnectable) target = g_network_address_new(self->host, self->port);
  int fd = rg_connect(target, wait_for_connect, retry, &failure);
  if (fd >= 0)
    configure(fd);
  else
    g_set_error(error, RG_RETRYABLE, RG_RETRYABLE_UNREACHABLE, "Cannot %s %s: %s",
                failure->domain == G_RESOLVER_ERROR ? "find the host of" : "connect to", self->address,
                failure->message);
  return fd;
}

/* Call it with the lock held. */
static RgRpcConnection *ref_healthy_connection(RgClusterNode *self, RgRpcService service) {
  RgRpcConnection **connection = &self->connections[service];
  if (*connection != NULL && rg_rpc_connection_error(*connection) != NULL)
    g_clear_pointer(connection, rg_rpc_connection_unref);
  return *connection ? rg_rpc_connection_ref(*connection) : NULL;
}

RgRpcConnection *rg_cluster_node_get_connection(RgClusterNode *self, RgRpcService service) {
  RG_HOLD(&self->lock);
  return ref_healthy_connection(self, service);
}

void rg_node_table_disconnect(RgNodeTable *self) {
  g_autoptr(GList) nodes = rg_node_table_list(self);
  for (const GList *item = nodes; item != NULL; item = item->next) {
    RgClusterNode *node = item->data;
    RG_HOLD(&node->lock);
    for (guint i = 0; i < RG_N_RPC_SERVICES; i++)
      g_clear_pointer(&node->connections[i], rg_rpc_connection_unref);
  }
}

/* Call it with the lock held. A failure is cached for a fifth of the time that it took, so that the requests of a
 * batch do not each wait for a connect timeout. */
static void connect_for_all(RgClusterNode *self, RgRpcService service, const RgRetry *retry) {
  gint64 started_us = g_get_monotonic_time();
  if (started_us < self->next_connect_us)
    return;
  self->is_connecting = TRUE;
  rg_unlock(&self->lock);
  GError *failure = NULL;
  RgRpcConnection *connection = rg_rpc_handshake(self, service, retry, &failure);
  gint64 ended_us = g_get_monotonic_time();
  rg_lock(&self->lock);
  self->is_connecting = FALSE;
  g_clear_error(&self->connect_failure);
  self->connect_failure = failure;
  self->next_connect_us = failure ? ended_us + (ended_us - started_us) / RECONNECT_DELAY_DIVISOR : 0;
  self->connections[service] = connection;
  rg_cond_broadcast(&self->connect_done);
}

/* One thread connects; the others wait and get the same result. */
RgRpcConnection *rg_cluster_node_connect(RgClusterNode *self, RgRpcService service, const RgRetry *retry,
                                         GError **error) {
  if (self->address == NULL) {
    g_set_error(error, RG_RETRYABLE, RG_RETRYABLE_MOVED, "The region is not assigned to a server");
    return NULL;
  }
  RG_HOLD(&self->lock);
  RgRpcConnection *connection;
  while ((connection = ref_healthy_connection(self, service)) == NULL) {
    if (!self->is_connecting) {
      connect_for_all(self, service, retry);
    } else if (!rg_retry_wait(retry, &self->connect_done, &self->lock)) {
      g_set_error(error, RG_RETRYABLE, RG_RETRYABLE_UNREACHABLE, "Cannot connect to %s in time", self->address);
      return NULL;
    }
    if (!self->is_connecting && self->connect_failure != NULL) {
      g_propagate_error(error, g_error_copy(self->connect_failure));
      return NULL;
    }
  }
  return connection;
}

/* ---- Waiting callers ---- */

RgClusterNode *rg_cluster_node_enter(RgClusterNode *self) {
  if (self != NULL) {
    self->n_waiting++;
    self->context->n_waiting++;
  }
  return self;
}

void rg_cluster_node_leave(RgClusterNode **self) {
  if (*self != NULL) {
    (*self)->n_waiting--;
    (*self)->context->n_waiting--;
  }
}

static gboolean has_room(const RgClusterNode *self, guint weight) {
  return weight * self->n_waiting + self->context->n_waiting < self->context->max_callers;
}

/* A server that is merely busy soon has room again, so callers queue briefly. After one queue timeout, calls fail
 * fast until the number of waiters drops. */
gboolean rg_cluster_node_admit(RgClusterNode *self, GError **error) {
  if (G_UNLIKELY(self->is_overloaded) && has_room(self, 3))
    self->is_overloaded = FALSE;
  for (gint64 queued_us = 0; !has_room(self, 1); queued_us += QUEUE_POLL_US) {
    if (self->is_overloaded || queued_us >= QUEUE_TIMEOUT_US) {
      self->is_overloaded = TRUE;
      return rg_fail(error, RG_ERROR_BUSY, "%u calls are already waiting for %s, so this one was not sent",
                     self->n_waiting, self->address ? self->address : "regions that have no server");
    }
    g_usleep(QUEUE_POLL_US);
  }
  return TRUE;
}
