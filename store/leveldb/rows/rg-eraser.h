/* rg-eraser.h: a set of delete markers that remove cells outright, for families with NEW_VERSION_BEHAVIOR.
 * It lives in an arena, and borrows the markers' bytes. A zeroed eraser is empty. Threads: one at a time. */
#pragma once

#include "store/leveldb/rows/rg-cell-list.h"

G_BEGIN_DECLS

typedef struct {
  RgCellList markers;
  RgCellList column_markers;
  gint64 family_below;
  gboolean has_family_marker;
} RgEraser;

void rg_eraser_add(RgEraser *self, RgArena *arena, const RgCell *marker);

/* Whether @cell is a put that one of the markers hides, or is itself one of them. */
gboolean rg_eraser_erases(RgEraser *self, const RgCell *cell);

/* Sorts @list, and removes those cells from it. */
void rg_eraser_apply(RgEraser *self, RgCellList *list);

G_END_DECLS
