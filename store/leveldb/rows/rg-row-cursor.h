/* rg-row-cursor.h: iterates, in either direction, over the rows of a region, merging the families of a read plan.
 * Threads: one at a time. */
#pragma once

#include "store/leveldb/rows/rg-read-plan.h"

G_BEGIN_DECLS

/* The slices are valid until the cursor moves. */
typedef struct {
  RgSlice row;    /* unset at the end */
  RgSlice *heads; /* for each family of the plan; unset where the row has nothing */
  const RgReadPlan *plan;
} RgRowCursor;

/* Borrows its arguments. Returns: (transfer full): an unpositioned cursor. */
RgRowCursor *rg_row_cursor_new(const RgReadView *view, const RgReadPlan *plan, gboolean reversed);
void rg_row_cursor_free(RgRowCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgRowCursor, rg_row_cursor_free)

/* Goes to the first row at or beyond @row in the cursor's direction. An empty @row is the very first. */
gboolean rg_row_cursor_seek(RgRowCursor *cursor, RgSlice row, gboolean inclusive, GError **error);

gboolean rg_row_cursor_next(RgRowCursor *cursor, GError **error);

G_END_DECLS
