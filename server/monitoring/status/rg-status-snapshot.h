/* rg-status-snapshot.h: the state of a server and its store at one moment, from which the metrics and the page are
 * written. Threads: one at a time. */
#pragma once

#include "server/net/rg-server.h"
#include "server/scanners/rg-leases.h"

typedef struct {
  RgSchema *schema;
  GPtrArray *regions; /* of RgRegionInfo */
  guint64 size_bytes;
} RgTableStatus;

typedef struct {
  gint64 started_ms;
  gint64 taken_ms;
  RgServerStats server;
  guint scanners;
  GArray *methods; /* of RgMethodCounts */
  RgStoreStatus *store;
  GArray *tables; /* of RgTableStatus */
} RgStatusSnapshot;

/* Fills in the zeroed @self, except for @started_ms. Clear it even after a failure. If @store is NULL, so are the
 * snapshot's @store and @tables. */
gboolean rg_status_snapshot_take(RgStatusSnapshot *self, RgServer *server, RgLeases *leases, RgStore *store,
                                 GError **error);

void rg_status_snapshot_clear(RgStatusSnapshot *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgStatusSnapshot, rg_status_snapshot_clear)
