/* rg-row-compactor.h: major compaction of one row at a time. It drops expired, deleted and excess versions and old
 * delete markers, and either writes the rest to a new region or only measures it.
 * Set the first fields on a zeroed compactor. Threads: one at a time. */
#pragma once

#include "store/leveldb/rows/rg-cell-stream.h"
#include "store/leveldb/rows/rg-page-writer.h"
#include "store/leveldb/rows/rg-row-bloom.h"
#include "store/leveldb/rows/rg-row-cursor.h"

G_BEGIN_DECLS

typedef struct RgRowCompactor RgRowCompactor;

/* Where compacted rows are written. A large row takes several batches, so @db must have no readers yet. */
typedef struct {
  RgDb *db;
  RgDbBatch *batch;
  RgRowBloom *row_bloom;
  gsize page_bytes;
} RgCompactionTarget;

struct RgRowCompactor {
  gint64 now;
  gint64 purge_before_ms; /* delete markers written before this may be dropped */
  RgCellStream stream;    /* set its view */
  /* Nullable. Called periodically, even in the middle of a row; returning FALSE cancels the compaction. */
  gboolean (*progress)(RgRowCompactor *self, GError **error);

  /* Sums over the rows so far: */
  guint64 bytes_read;
  guint64 bytes_kept;
  guint64 markers_dropped;
  guint64 markers_too_young;
  gint64 first_expiry_ms; /* of the cells kept; 0 if none expires */

  guint64 bytes_reported;
  RgPageWriter *writer;
  RgArena arena;
};

/* Compacts the row under @cursor. With a NULL @target it only measures. */
gboolean rg_row_compactor_compact(RgRowCompactor *self, const RgRowCursor *cursor, const RgCompactionTarget *target,
                                  GError **error);

void rg_row_compactor_clear(RgRowCompactor *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgRowCompactor, rg_row_compactor_clear)

G_END_DECLS
