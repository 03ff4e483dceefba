/* rg-marker-index.h: the delete markers of one family of one row that have a LevelDB entry each.
 *
 * A marker must stay until a major compaction, to hide later puts of its timestamp. Once they pile up in a head or a
 * page, writes move them here, where they cost nothing unless a cell is old enough to be concerned:
 * - A version marker moves only if its put is gone, and a later put brings it back. So reads need not look for it.
 * - A family marker is looked up by reads. The newest one of type RG_CELL_DELETE_FAMILY stays in the head.
 * Threads: one at a time. */
#pragma once

#include "store/leveldb/rows/rg-eraser.h"
#include "store/leveldb/rows/rg-page.h"
#include "store/leveldb/rows/rg-read-plan.h"

G_BEGIN_DECLS

/* Set the first fields on a zeroed index, which borrows them. It allocates only when the head's bounds ask for it. */
typedef struct {
  RgReadView view; /* its snapshot may be NULL */
  const RgStoredFamily *family;
  RgSlice row;
  RgIndexBounds bounds;
  RgEraser *erased; /* nullable: markers that a batch is about to remove, which lookups then miss; seeks do not */

  const RgCell *marker; /* after a seek or a step; NULL at the end. Its bytes last until the next call. */

  RgPageReader page;
  RgDbCursor *cursor;
  GString *key;
  gsize prefix_len;
  RgArena arena;
  gint64 probed_after; /* 1 more than the last timestamp that rg_marker_index_check() looked up */
  gboolean probe_found;
} RgMarkerIndex;

/* Adds @marker to @batch, and widens @bounds. */
void rg_marker_index_add(RgDbBatch *batch, guint32 family, RgSlice row, const RgCell *marker, RgIndexBounds *bounds);

/* Has @batch remove @marker, if it may be in the index. */
void rg_marker_index_remove(RgMarkerIndex *self, RgDbBatch *batch, const RgCell *marker);

/* Sets @marker to the version marker of @put, or to NULL. */
gboolean rg_marker_index_find_version(RgMarkerIndex *self, const RgCell *put, GError **error);

/* These go through the markers in storage order. */
gboolean rg_marker_index_seek(RgMarkerIndex *self, RgSlice qualifier, gint64 timestamp, GError **error);
gboolean rg_marker_index_next(RgMarkerIndex *self, GError **error);

/* For the two functions below. */
gboolean rg_marker_index_read_past(RgMarkerIndex *self, RgVisibility *visibility, GError **error);
gboolean rg_marker_index_probe(RgMarkerIndex *self, RgVisibility *visibility, gint64 timestamp, GError **error);

/* These tell @visibility of the family markers here: call them after it begins the family, and before each cell. */
static inline gboolean rg_marker_index_begin(RgMarkerIndex *self, RgVisibility *visibility, GError **error) {
  return G_LIKELY(self->bounds.family_below == 0) || rg_marker_index_read_past(self, visibility, error);
}

static inline gboolean rg_marker_index_check(RgMarkerIndex *self, RgVisibility *visibility, const RgCell *cell,
                                             GError **error) {
  return G_LIKELY(cell->timestamp >= self->bounds.family_below) || cell->type != RG_CELL_PUT ||
         rg_marker_index_probe(self, visibility, cell->timestamp, error);
}

void rg_marker_index_release(RgMarkerIndex *self);

static inline void rg_marker_index_clear(RgMarkerIndex *self) {
  if (G_UNLIKELY(self->key != NULL))
    rg_marker_index_release(self);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgMarkerIndex, rg_marker_index_clear)

G_END_DECLS
