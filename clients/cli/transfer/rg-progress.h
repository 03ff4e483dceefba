/* rg-progress.h: counts transferred rows, and shows a progress line if standard error is a terminal.
 * Threads: any. The lock is internal, and no other lock is taken under it. */
#pragma once

#include "base/rg-lock.h"
#include "store/rg-cell.h"

G_BEGIN_DECLS

typedef struct {
  guint64 rows, cells, bytes;
} RgTotals;

/* Counts a row or a piece of one. @last_key holds the previous key between calls, so that a row counts once. */
void rg_totals_count(RgTotals *self, const RgRow *row, GString *last_key);

typedef struct {
  const char *label;
  gboolean visible;
  gint64 start_us;

  RgLock lock;
  RgTotals totals;
  double fraction; /* of the work; 0 if it is not known */
  gint64 shown_us;
} RgProgress;

/* Borrows @label. */
void rg_progress_start(RgProgress *self, const char *label);

/* Adds @more to the totals, and resets it to zero. */
void rg_progress_add(RgProgress *self, RgTotals *more);
void rg_progress_set_fraction(RgProgress *self, double fraction);

/* Erases the progress line. Returns: (transfer full): a summary like "2 rows, 6 cells, 0.1 MB in 0.1 s (20 rows/s)". */
char *rg_progress_finish(RgProgress *self);

G_END_DECLS
