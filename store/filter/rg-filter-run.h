/* rg-filter-run.h: applies a filter to the rows of one get, or of one region of a scan.
 *
 * For each row, in the scan's direction: unless the run has finished, call begin_row; if that passes, offer the cells
 * in storage order until the run finishes, then call end_row. A run copies what it must remember between calls.
 * Threads: one at a time. */
#pragma once

#include "store/rg-query.h"

G_BEGIN_DECLS

typedef struct RgFilterRun RgFilterRun;

/* HBase's Filter.ReturnCode. Its NEXT_ROW skips only the rest of one family, and is named so here. */
typedef enum {
  RG_CELL_INCLUDE,
  RG_CELL_INCLUDE_AND_NEXT_COLUMN,
  RG_CELL_SKIP,
  RG_CELL_NEXT_COLUMN,
  RG_CELL_NEXT_FAMILY,
} RgCellDecision;

typedef enum {
  RG_ROW_HINT_NEXT, /* try the next row */
  RG_ROW_HINT_SEEK, /* no row between this one and the target can matter; the target itself may */
  RG_ROW_HINT_STOP, /* no further row can matter, in this region or any other */
} RgRowHint;

/* Without @seeks the run gives no hints; the answers are the same.
 * Returns: (transfer full): a fresh run, which holds a reference to @filter. */
RgFilterRun *rg_filter_run_new(RgFilter *filter, gboolean reversed, gboolean seeks);
void rg_filter_run_free(RgFilterRun *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgFilterRun, rg_filter_run_free)

gboolean rg_filter_run_finished(const RgFilterRun *self);

/* Clears the state of the last row. Returns whether @row passes the key test. */
gboolean rg_filter_run_begin_row(RgFilterRun *self, RgSlice row);

/* After begin_row rejected @row: where to go on. @target lies beyond @row, and is valid until the next call. */
RgRowHint rg_filter_run_row_hint(RgFilterRun *self, RgSlice row, RgSlice *target);

/* May change the value of a cell that it includes; the new bytes are valid until the next call. */
RgCellDecision rg_filter_run_offer(RgFilterRun *self, RgCell *cell);

/* After a cell was skipped: whether the reader may seek to @qualifier within the same family.
 * @qualifier lies beyond the skipped cell's, and is valid as long as the run. */
gboolean rg_filter_run_column_hint(RgFilterRun *self, RgSlice *qualifier);

/* Edits the included cells in place, then returns whether any are left and pass the row test.
 * A row that is cut into pieces skips this; its filter is never a whole-row filter. */
gboolean rg_filter_run_end_row(RgFilterRun *self, RgCell *cells, guint *n_cells);

/* Returns: (transfer none) (nullable): why a comparison failed to run. The run then counts as finished. */
const GError *rg_filter_run_error(const RgFilterRun *self);

G_END_DECLS
