/* rg-rpc-call.h: the context of one call of HBase's RPC. A handler reads the request, fills in the response, and
 * adds cells to the reply. Threads: the one that runs the call. */
#pragma once

#include "server/hbase-rpc/call/rg-merge-history.h"
#include "server/hbase-rpc/call/rg-nonces.h"
#include "server/hbase-rpc/call/rg-rpc-client.h"
#include "server/hbase-rpc/call/rg-rpc-error.h"
#include "server/scanners/rg-leases.h"
#include "store/hbase-wire/client.pb-c.h"

G_BEGIN_DECLS

/* What all connections share. rowgate is its own ZooKeeper, master and only region server. */
typedef struct {
  RgLeases *leases;
  RgNonces *nonces;
  RgMergeHistory *merges;
  char *advertised_host; /* nullable: then clients are told the address that they reached us on */
  guint16 advertised_port;
  gint64 started_ms;
  guint32 run_id; /* random, so that it tells this run from earlier ones whatever the clock does */
} RgRpcCluster;

/* Returns: (transfer none): the server that the client of @net should connect to, in @arena. */
Rpc__ServerName *rg_rpc_cluster_server(const RgRpcCluster *self, const RgCall *net, RgArena *arena);

/* Returns: (transfer none): the id of @store, in @arena. */
char *rg_rpc_cluster_id(RgStore *store, RgArena *arena, GError **error);

typedef struct {
  const RgRpcCluster *cluster;
  RgCall *net;
  RgStore *store;
  RgRpcClient client;
  RgArena arena; /* lasts until the reply is written */

  int variant; /* from the method's row in the table */
  const void *request;
  RgSlice block;          /* the request's cells that have not been taken yet */
  guint32 timeout_ms;     /* how long the client waits; 0 if it does not say */
  GHashTable *full_names; /* nullable, owned: of all regions, by encoded name */

  void *response;
  gboolean is_unsafe_to_repeat; /* it has made a change that a retry would make again */
  gsize reply_start;            /* where the reply's cells start in the output */
  gsize cell_bytes;             /* of the cells added so far */
} RgRpcCall;

typedef gboolean RgRpcHandler(RgRpcCall *call, GError **error);

/* Adds the cells of @row to the reply's cell block. */
gboolean rg_rpc_call_add_cells(RgRpcCall *self, const RgRow *row, GError **error);

/* Adds the cells of @row to the reply: to its cell block, or else to the result itself. Results must stand in the
 * response in the order in which they were made. Returns: (transfer none) */
Rpc__Result *rg_rpc_call_add_result(RgRpcCall *self, const RgRow *row, gboolean in_block, GError **error);

/* Completes the reply: the response and the cells, or else the nullable @failure. Returns whether it is a success.
 * With @is_unsafe_to_repeat, no failure invites a retry. */
gboolean rg_rpc_call_reply(RgRpcCall *self, guint32 call_id, const GError *failure);

G_END_DECLS
