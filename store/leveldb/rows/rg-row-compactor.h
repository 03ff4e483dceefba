/* rg-row-compactor.h: reads whole rows, keeps only what must be kept, and measures them or writes them anew.
 * Set the first fields on a zeroed sweep. Threads: one at a time. */
#pragma once

#include "store/leveldb/rows/rg-cell-stream.h"
#include "store/leveldb/rows/rg-page-writer.h"
#include "store/leveldb/rows/rg-row-bloom.h"
#include "store/leveldb/rows/rg-row-cursor.h"

G_BEGIN_DECLS

typedef struct RgSweep RgSweep;

/* Where swept rows go. A large row is written in several batches, so nobody may read @db yet. */
typedef struct {
  RgDb *db;
  RgDbBatch *batch;
  RgRowFilter *row_filter;
  gsize page_bytes;
} RgSweepTarget;

struct RgSweep {
  gint64 now;
  gint64 ripe_before_ms; /* markers written earlier may go */
  RgCellStream stream;   /* set its view */
  /* Nullable. Called after each stretch of work, also in the middle of a row; FALSE stops the sweep. */
  gboolean (*progress)(RgSweep *self, GError **error);

  /* Sums over the rows so far: */
  guint64 bytes_read;
  guint64 bytes_kept;
  guint64 markers_dropped;
  guint64 markers_unripe;
  gint64 first_expiry_ms; /* of the cells kept; 0 if none expires */

  guint64 bytes_reported;
  RgPageWriter *writer;
  RgArena arena;
};

/* Sweeps the row under @cursor, which follows @plan. With a NULL @target it only measures. */
gboolean rg_sweep_row(RgSweep *self, const RgRowCursor *cursor, const RgPlan *plan, const RgSweepTarget *target,
                      GError **error);

/* From when on another sweep could drop more of the rows so far; G_MAXINT64 for never. */
static inline gint64 rg_sweep_next_garbage_ms(const RgSweep *self) {
  return self->markers_unripe > 0 ? self->now : self->first_expiry_ms ? self->first_expiry_ms : G_MAXINT64;
}

void rg_sweep_clear(RgSweep *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgSweep, rg_sweep_clear)

G_END_DECLS
