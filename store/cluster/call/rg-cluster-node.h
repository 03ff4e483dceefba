/* rg-cluster-node.h: a master or a region server: the connections to it, and admission control for its callers.
 *
 * Callers are the gateway's worker threads, whose number is fixed. A node admits a caller only while fewer are
 * waiting for it than remain free. So one slow or dead server ties up at most half of the workers, and a second at
 * most half of the rest.
 * Threads: any. A node lives as long as its RgNodeTable. Its lock is never held with another. */
#pragma once

#include "store/cluster/call/rg-rpc-connection.h"

G_BEGIN_DECLS

typedef enum {
  RG_CLIENT_SERVICE,
  RG_ADMIN_SERVICE,
  RG_MASTER_SERVICE,
  RG_REGISTRY_SERVICE,
  RG_N_RPC_SERVICES,
} RgRpcService;

struct RgClusterNode {
  RgCallContext *context;
  char *address; /* NULL for the node that stands for the server of regions without one */
  char *host;
  guint16 port;
  atomic_uint n_waiting;
  atomic_bool is_overloaded;

  RgLock lock; /* guards the rest */
  RgRpcConnection *connections[RG_N_RPC_SERVICES];
  gboolean is_connecting;
  RgCond connect_done;
  GError *connect_failure; /* of the last try; returned until @next_connect_us */
  gint64 next_connect_us;
};

/* Owns every node that the cluster has named. */
typedef struct {
  RgClusterNode *unassigned; /* stands for the server of regions that have none */
  RgLock lock;
  GHashTable *by_address;
} RgNodeTable;

/* @self must be zeroed. Borrows @context. */
void rg_node_table_init(RgNodeTable *self, RgCallContext *context);
void rg_node_table_clear(RgNodeTable *self);

/* Validates @address, which comes from the cluster. Returns: (transfer none): its node, added if it is new. */
RgClusterNode *rg_node_table_get(RgNodeTable *self, RgSlice address, GError **error);

/* Returns: (transfer container) */
GList *rg_node_table_list(RgNodeTable *self);

/* Closes every connection, once the calls that use it have ended. */
void rg_node_table_disconnect(RgNodeTable *self);

/* Returns: a blocking socket with keepalive, which the caller closes, and whose reads time out after one poll interval;
 * or -1 with RG_RETRYABLE_UNREACHABLE. */
int rg_cluster_node_open_socket(const RgClusterNode *self, const RgRetry *retry, GError **error);

/* Connects if need be. Returns: (transfer full) */
RgRpcConnection *rg_cluster_node_connect(RgClusterNode *self, RgRpcService service, const RgRetry *retry,
                                         GError **error);

/* Returns: (transfer full) (nullable): the connection, if it is open. */
RgRpcConnection *rg_cluster_node_get_connection(RgClusterNode *self, RgRpcService service);

/* Admits one more waiting caller, after queueing for up to a second. Fails with RG_ERROR_BUSY. */
gboolean rg_cluster_node_admit(RgClusterNode *self, GError **error);

RgClusterNode *rg_cluster_node_enter(RgClusterNode *self);
void rg_cluster_node_leave(RgClusterNode **self);

/* Counts the caller as waiting for the nullable @node, to the end of the block. */
#define RG_WAIT_FOR(node)                                                                                    \
  G_GNUC_UNUSED __attribute__((cleanup(rg_cluster_node_leave))) RgClusterNode *G_PASTE(awaited_, __LINE__) = \
      rg_cluster_node_enter(node)

G_END_DECLS
