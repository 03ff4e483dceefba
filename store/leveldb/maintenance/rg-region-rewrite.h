/* rg-region-rewrite.h: replaces adjacent regions by compacted copies while they keep serving reads and writes.
 * A split (one to many), a merge (many to one) and a major compaction (one to one) are all rewrites.
 * Threads: the caller of rg_rewriter_run() holds the rewriter's @lock; the rest may be called from any thread. */
#pragma once

#include "base/rg-error.h"
#include "store/leveldb/catalog/rg-catalog.h"
#include "store/rg-admin.h"

/* How long a delete marker survives rewrites, unless the request sets another cutoff. */
#define RG_MARKER_LIFE_MS ((gint64)60 * 60 * 1000)

/* Runs the rewrites of one store. Set the first three fields on a zeroed rewriter; it borrows them. */
typedef struct {
  RgDataDir *data_dir;
  RgCatalog *catalog;
  gsize page_bytes;

  RgLock lock;              /* held for a whole rewrite, so that one runs at a time */
  _Atomic gboolean closing; /* the store sets this to cancel long work */

  RgLock events_lock; /* guards the two below */
  GQueue events;      /* of RgRegionEvent: the latest rewrites */
  guint64 event_counts[RG_REGION_MAJOR_COMPACT + 1];
} RgRewriter;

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
