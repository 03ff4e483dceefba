/* rg-maintenance.h: a store's maintenance thread. It reopens failed regions, closes idle ones, saves the catalog's
 * backup copy, and runs the split policy on each table. Threads: any. */
#pragma once

#include "store/leveldb/maintenance/rg-split-policy.h"

typedef struct RgMaintenance RgMaintenance;

/* Copies @policy. The store's @memory_bytes limits how many idle regions stay open. With @manual, no thread is
 * started. Returns: (transfer full) */
RgMaintenance *rg_maintenance_new(const RgSplitPolicy *policy, guint64 memory_bytes, gboolean manual);

/* Sets the rewriter's @closing, which cancels a running rewrite, and waits for the thread. */
void rg_maintenance_free(RgMaintenance *self);

/* Runs maintenance on the calling thread until nothing is left to do, or a step fails. */
void rg_maintenance_run_until_idle(RgMaintenance *self);
