/* rg-cursor.h: the rows of a scan, one at a time, in little memory.
 * Threads: one at a time. */
#pragma once

#include "store/rg-store.h"

G_BEGIN_DECLS

/* As the `batch` of a scan: it keeps a row of millions of cells from being held whole. */
enum { RG_CELLS_PER_PIECE = 1000 };

typedef struct RgCursor RgCursor;

/* Returns: (transfer full) */
RgCursor *rg_cursor_open(RgStore *store, const char *table, const RgScan *scan, GError **error);

/* Sets @row to the next row or piece, which is valid until the next call, or to NULL at the end. */
gboolean rg_cursor_next(RgCursor *self, const RgRow **row, GError **error);

void rg_cursor_free(RgCursor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgCursor, rg_cursor_free)

G_END_DECLS
