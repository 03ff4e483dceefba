/* rg-region-rewrite.h: replaces adjacent regions by compacted copies while they keep serving reads and writes.
 * A split (one to many), a merge (many to one) and a major compaction (one to one) are all rewrites.
 * Threads: the caller of rg_rewriter_run() holds the table's RgTableLock; the rest may be called from any thread. */
#pragma once

#include "base/rg-error.h"
#include "store/leveldb/catalog/rg-catalog.h"
#include "store/rg-admin.h"

/* How long a delete marker survives rewrites, unless the request sets another cutoff. */
#define RG_MARKER_LIFE_MS ((gint64)60 * 60 * 1000)

/* Delete markers slow down scans from this number on. */
enum { RG_MANY_MARKERS = 1000 };

/* Runs the rewrites of one store. Set the first two fields on a zeroed rewriter; it borrows them. */
typedef struct {
  RgDataDir *data_dir;
  RgCatalog *catalog;

  _Atomic gboolean closing;       /* the store sets this to cancel long work */
  _Atomic guint64 promised_bytes; /* of disk space, to the running rewrites */

  RgLock lock;        /* guards the one below */
  GQueue table_locks; /* those that are held or awaited */

  RgLock events_lock; /* guards the two below */
  GQueue events;      /* of RgRegionEvent: the latest rewrites */
  guint64 event_counts[RG_REGION_MAJOR_COMPACT + 1];
} RgRewriter;

/* Lets one thread at a time rewrite the regions of a table, so that they stay the same while it plans. */
typedef struct RgTableLock RgTableLock;

/* These take a canonical name. Returns: (transfer full); from the second, NULL if another thread has or wants it. */
RgTableLock *rg_rewriter_lock_table(RgRewriter *self, const char *table);
RgTableLock *rg_rewriter_try_lock_table(RgRewriter *self, const char *table);
void rg_table_lock_release(RgTableLock *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgTableLock, rg_table_lock_release)

/* Fails with RG_ERROR_BUSY once the store has begun to close, so that long work stops. */
static inline gboolean rg_rewriter_check_open(const RgRewriter *self, GError **error) {
  return !self->closing || rg_fail(error, RG_ERROR_BUSY, "The store is closing");
}

/* Fills in the counts of splits, merges and major compactions, and the latest events. */
void rg_rewriter_get_status(RgRewriter *self, RgStoreStatus *status);

void rg_rewriter_clear(RgRewriter *self);

typedef struct {
  const RgTable *table;
  guint first; /* the regions to replace */
  guint count;
  const GPtrArray *split_keys; /* nullable: the start keys, as GBytes, of all new regions but the first */
  RgBoundary boundary;         /* recorded for each split key */
  gint64 purge_before_ms;      /* drop older delete markers; a region's compaction request may raise this */
  guint64 expected_bytes;
} RgRewriteRequest;

/* On failure the old regions remain in service. Fails with RG_ERROR_BUSY if the table is deleted or truncated. */
gboolean rg_rewriter_run(RgRewriter *rewriter, const RgRewriteRequest *request, GError **error);
