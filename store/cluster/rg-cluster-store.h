/* rg-cluster-store.h: an RgStore that keeps no data, and passes each call to an HBase cluster over its native RPC.
 *
 * Calls follow regions that move, split or merge, and wait for those of a crashed server, until their deadline.
 * A conditional write, an increment or an append is never sent again once it may have been applied: it fails with
 * RG_ERROR_OUTCOME_UNKNOWN instead. Threads: as any store. */
#pragma once

#include "store/cluster/call/rg-cluster-security.h"
#include "store/rg-store.h"

G_BEGIN_DECLS

/* Zeroed options are the defaults. */
typedef struct {
  guint timeout_ms;  /* for one call with all its attempts; 0: a minute */
  guint max_callers; /* how many threads may call at once; no one server may keep more than half waiting. 0: 512 */
  const RgClusterSecurity *security; /* nullable: loaded, and borrowed for as long as the store lives */
  gsize reply_bytes;                 /* for the replies to all gets in flight; 0: no limit */
} RgClusterOptions;

/* Checks the form of an address: `HOST:PORT[,HOST:PORT...]` of masters or region servers, or
 * `zk://HOST:PORT[,HOST:PORT...][/PATH]` of ZooKeeper, or one of HBase's own spellings of those.
 * Fails with RG_ERROR_ILLEGAL_ARGUMENT. */
gboolean rg_cluster_address_check(const char *address, GError **error);

/* Fails at once, and says why, if the cluster cannot be reached or refuses the login. @options may be NULL.
 * Returns: (transfer full) */
RgStore *rg_cluster_store_open(const char *address, const RgClusterOptions *options, GError **error);

/* Returns: (transfer none): the same cluster, with connections on which it sees the user @name as a proxy user.
 * @store must be one that rg_cluster_store_open() returned, and owns the result. */
RgStore *rg_cluster_store_for_user(RgStore *store, const char *name, GError **error);

/* Makes every call, whether in flight or still to come, fail if it has not ended in @timeout_ms from now.
 * @store must be one that rg_cluster_store_open() returned. */
void rg_cluster_store_begin_shutdown(RgStore *store, guint timeout_ms);

G_END_DECLS
