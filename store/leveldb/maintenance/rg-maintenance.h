/* rg-maintenance.h: a store's background work, driven by events and due times, so that an idle table costs nothing.
 *
 * A table is visited after a write, a fault or a catalog commit (see rg_region_notify()), and when the split policy
 * has asked for it. Long work has threads of its own, so short work never waits for it:
 * - rg-maintenance reopens failed regions, closes idle ones, and saves the catalog's copy and the followers' positions.
 * - rg-rewrite runs the split policy, and deletes expired snapshots.
 * Threads: any. */
#pragma once

#include "store/leveldb/feed/rg-local-feed.h"
#include "store/leveldb/maintenance/rg-split-policy.h"

typedef struct RgMaintenance RgMaintenance;

/* Copies @policy, and borrows @feed. The store's @memory_bytes limits how many idle regions stay open. With @manual, no
 * thread is started. Call it before other threads use the store. Returns: (transfer full) */
RgMaintenance *rg_maintenance_new(const RgSplitPolicy *policy, RgLocalFeed *feed, guint64 memory_bytes, gboolean manual,
                                  GError **error);

/* Sets the rewriter's @closing, which cancels running rewrites, and waits for the threads. Call it after all other
 * threads have left the store. */
void rg_maintenance_free(RgMaintenance *self);

/* Has every table visited, after a change that concerns them all. */
void rg_maintenance_visit_all(RgMaintenance *self);

/* Call it after taking a snapshot that has a TTL. */
void rg_maintenance_visit_snapshots(RgMaintenance *self);

/* For a @manual store: runs maintenance on the calling thread until nothing is due, or a step fails. */
void rg_maintenance_run_until_idle(RgMaintenance *self);
