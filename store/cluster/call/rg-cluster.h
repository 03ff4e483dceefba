/* rg-cluster.h: the client of one HBase cluster, which rg-cluster-store.c opens and frees. It owns these parts, each
 * of which knows only the later ones: locator, registry, attempt, node, connection, retry.
 *
 * An exception from the cluster becomes an RG_ERROR, as rg-java-exception.h describes. Table names are canonical.
 * Only locations are cached, never schemas.
 * Threads: any. Every call may block, at most for the cluster's timeout. */
#pragma once

#include "store/cluster/call/rg-locator.h"
#include "store/cluster/call/rg-scanner-closer.h"
#include "store/rg-backend.h"

G_BEGIN_DECLS

typedef struct {
  RgStore base;
  char *id;            /* read when the cluster is opened */
  guint64 nonce_group; /* with a nonce, it lets the cluster detect a repeated request. Never 0. */
  _Atomic guint64 n_nonces;
  _Atomic(RgClusterNode *) master; /* nullable: the last one known */

  RgCallContext context;
  RgNodeTable nodes;
  RgRegistry registry;
  RgLocator locator;
  RgScannerCloser closer;

  RgLock users_lock;   /* guards the rest */
  GHashTable *by_user; /* nullable: the RgClusters that call for other users */
  gint64 next_idle_check_us;
  guint n_calls_at_idle_check; /* in one of those, under the lock of its owner */
} RgCluster;

static inline RgCluster *rg_cluster_of(RgStore *store) {
  return (RgCluster *)store;
}

/* Calls MasterService on the active master, and follows a change of master.
 * Returns: (transfer none): the reply, which lives in @arena. */
void *rg_cluster_call_master(RgCluster *self, const RgClusterCall *call, RgArena *arena, GError **error);

/* Calls AdminService on the region server @node, and makes one attempt. Fails with RG_ERROR_BUSY if
 * the server is away or lacks the region: look the region up again. Returns: as above. */
void *rg_cluster_call_server(RgCluster *self, RgClusterNode *node, const RgClusterCall *call, RgArena *arena,
                             GError **error);

static inline guint64 rg_cluster_new_nonce(RgCluster *self) {
  return ++self->n_nonces;
}

/* rg_locator_table_state(), within the cluster's timeout. */
gboolean rg_cluster_table_state(RgCluster *self, const char *table, RgTableState *state, GError **error);

G_END_DECLS
