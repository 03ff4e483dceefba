/* rg-maintenance.h: the background thread that looks after a store: it reopens what has failed, closes idle regions,
 * and keeps tables in balance. Threads: any. */
#pragma once

#include "store/leveldb/maintenance/rg-split-policy.h"

G_BEGIN_DECLS

typedef struct RgSteward RgSteward;

/* Copies @balance. The store's @memory_bytes limits how many idle regions stay open. With @manual, no thread is
 * started. Returns: (transfer full) */
RgSteward *rg_steward_new(const RgBalance *balance, guint64 memory_bytes, gboolean manual);

/* Sets the rewriter's @closing, which cancels a running rewrite, and waits for the thread. */
void rg_steward_free(RgSteward *self);

/* Works on the caller's thread until nothing is left to do, or a step fails. */
void rg_steward_work_off(RgSteward *self);

G_END_DECLS
