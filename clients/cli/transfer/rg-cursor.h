/* rg-cursor.h: iterates over the rows of a scan, buffering one fetch at a time.
 * Threads: an object may be used by one thread at a time. */
#pragma once

#include "store/rg-store.h"

G_BEGIN_DECLS

/* Use this as RgScan.batch, so that a row with millions of cells is never held in memory whole. */
enum { RG_CELLS_PER_PIECE = 1000 };

typedef struct RgCursor RgCursor;

/* Returns: (transfer full) */
RgCursor *rg_cursor_open(RgStore *store, const char *table, const RgScan *scan, GError **error);

/* Sets @row to the next row or piece, which is valid until the next call, or to NULL at the end. */
gboolean rg_cursor_next(RgCursor *self, const RgRow **row, GError **error);

void rg_cursor_free(RgCursor *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgCursor, rg_cursor_free)

G_END_DECLS
