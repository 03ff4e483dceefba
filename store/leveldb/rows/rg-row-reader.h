/* rg-row-reader.h: collects the cells of a row that match a query and pass its filter.
 * Set the first fields on a zeroed reader; it can then read one row after another. Threads: one at a time. */
#pragma once

#include "store/filter/rg-filter-run.h"
#include "store/leveldb/rows/rg-cell-stream.h"
#include "store/leveldb/rows/rg-read-plan.h"

G_BEGIN_DECLS

/* How far a family has been read. */
typedef struct {
  gint64 kept_in_family;
  gint64 kept_in_column;
} RgFamilyProgress;

/* Where to resume reading a row. A zeroed offset is the start of the row. */
typedef struct {
  guint family;      /* an index into the plan; at its end the row is finished */
  GBytes *qualifier; /* owned; NULL at the start of a family, where the fields below are not read */
  gint64 timestamp;
  RgFamilyProgress progress;
  gboolean in_column;
  gint64 versions_seen; /* these two as in RgVisibility */
  gint64 deleted_to;
} RgRowOffset;

typedef struct {
  const RgReadPlan *plan;
  RgFilterRun *filter; /* nullable; its row has begun */
  gint64 now;
  gsize max_bytes;
  RgCellStream stream; /* set its view */

  /* What was gathered: the bytes are borrowed from the heads, or lie in the arena. */
  RgCell *cells;
  guint n_cells;
  gsize bytes;
  RgArena arena;
  guint cells_capacity;
  GString *column; /* nullable: the qualifier that a raw scan is in */
} RgRowReader;

/* Forgets what was gathered. */
static inline void rg_row_reader_reset(RgRowReader *self) {
  self->n_cells = 0;
  self->bytes = 0;
  if (self->arena.bytes_taken > 0)
    rg_arena_reset(&self->arena);
}

/* Whether a row that is read in batches must pause now, regardless of its cell count, to stay below @max_bytes. */
static inline gboolean rg_row_reader_must_pause(const RgRowReader *self) {
  return self->bytes > self->max_bytes / 4;
}

/* Gathers cells that were read earlier, and borrows their bytes. */
void rg_row_reader_add(RgRowReader *self, const RgCell *cells, guint n_cells);

/* Reads from @offset to the end of the row, or until more than @enough cells have been gathered.
 * @heads has the row's head, or an unset slice, for each family of the plan. */
gboolean rg_row_reader_read(RgRowReader *self, RgSlice row, const RgSlice *heads, RgRowOffset *offset, guint enough,
                            GError **error);

/* Applies the filter's row-level step. Returns FALSE if the filter failed; a rejected row is left with no cells. */
gboolean rg_row_reader_end_row(RgRowReader *self, GError **error);

/* Returns FALSE with the filter's error, if it has one. */
gboolean rg_row_reader_check_filter(const RgRowReader *self, GError **error);

void rg_row_reader_clear(RgRowReader *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgRowReader, rg_row_reader_clear)

G_END_DECLS
