/* rg-batch.h: a batch of row mutations for one write call, and the outcome of each.
 * A batch borrows the bytes of its rows and cells; put those that must outlive their source in its arena.
 * Threads: one at a time. */
#pragma once

#include "base/rg-arena.h"
#include "store/rg-query.h"

G_BEGIN_DECLS

enum { RG_MAX_CELLS_PER_MUTATION = 500000 };

/* Holds if `value op stored`, where stored is the column's newest visible value in the mutation's row.
 * An unset or empty @value asks whether the column is absent or empty. */
typedef struct {
  RgColumn column;
  RgCompareOp op;
  RgSlice value;
  /* Nullable. If set, stored is the first cell that this query finds. The store over Thrift does not support it.
   * If the column's family is unset, the condition then holds if the query finds any cell. */
  const RgQuery *query;
} RgCondition;

/* Whether @self holds for @stored, which is unset if there is no such cell. FALSE also with @error set. */
gboolean rg_condition_holds(const RgCondition *self, RgSlice stored, GError **error);

/* One atomic change to one row. Its cells at RG_NOW share one time, so a delete hides a put beside it. */
typedef struct {
  RgSlice row;
  const RgCondition *condition;     /* nullable */
  const RgTimeRange *time;          /* nullable: increments and appends add to the newest version in this range */
  const RgMutationOptions *options; /* nullable: of its last run of cells; with @puts_follow_deletes, of all */
  gboolean puts_follow_deletes;     /* puts at RG_NOW get a later time than the deletes, and so stay visible */
  guint first_cell;
  guint n_cells;

  /* Set by rg_store_write(), and owned by the batch: */
  gboolean applied; /* FALSE if it failed, or its condition did not hold */
  GError *error;
  RgRow *result; /* the new cells of its increments and appends, or NULL */
} RgMutation;

/* A zeroed RgBatch is empty and ready for use. */
typedef struct {
  RgMutation *mutations;
  guint n_mutations;
  RgCell *cells;
  guint n_cells;
  gboolean sync;          /* be on the disk before the write returns */
  gboolean any_cell_size; /* only the table's limit applies, not that of HBase's client */
  RgArena arena;

  guint mutations_capacity, cells_capacity;
} RgBatch;

/* Starts a mutation. Returns: (transfer none): valid until the next one starts. */
RgMutation *rg_batch_add_row(RgBatch *self, RgSlice row);

/* Adds a cell to the last mutation. Returns: (transfer none): the copy, valid until the next cell is added. */
RgCell *rg_batch_add_cell(RgBatch *self, const RgCell *cell);

/* Adds an increment to the last mutation. Returns: as rg_batch_add_cell(). */
RgCell *rg_batch_add_increment(RgBatch *self, RgColumn column, gint64 amount);

/* Adds a marker to the last mutation. */
void rg_batch_add_delete(RgBatch *self, RgCellType type, RgColumn column, gint64 timestamp);

/* Sets the options of the last mutation's cells from index @first_cell of @cells on, and of those added later. */
void rg_batch_set_options(RgBatch *self, guint first_cell, RgAttributeList attributes, RgDurability durability);

/* Treats the last mutation's markers from index @first_cell of @cells on as the Delete class of HBase's client does:
 * a family marker discards the earlier markers of its family. */
void rg_batch_end_delete(RgBatch *self, guint first_cell);

static inline const RgCell *rg_batch_cells_of(const RgBatch *self, const RgMutation *mutation) {
  return self->cells + mutation->first_cell;
}

/* Whether applying @mutation twice does what applying it once does. */
gboolean rg_batch_is_idempotent(const RgBatch *self, const RgMutation *mutation);

/* For a back end, once every outcome is set: fails with the first unknown outcome, or else the first failure. That is
 * never retryable if sending the batch again would repeat a mutation that is not idempotent. */
gboolean rg_batch_report(const RgBatch *self, GError **error);

/* After a write: whether no mutation that is not idempotent was, or may have been, applied. */
gboolean rg_batch_can_repeat(const RgBatch *self);

/* The argument checks that the store makes before it writes anything: row keys, timestamps, cell sizes, families of
 * puts, mutations without cells. They fail with RG_ERROR_ILLEGAL_ARGUMENT or RG_ERROR_CELL_TOO_LARGE. */
gboolean rg_batch_check(const RgBatch *self, GError **error);

/* Empties the batch, and keeps a little memory for the next use. */
void rg_batch_reset(RgBatch *self);

void rg_batch_clear(RgBatch *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgBatch, rg_batch_clear)

G_END_DECLS
