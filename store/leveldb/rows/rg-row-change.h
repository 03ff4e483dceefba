/* rg-row-change.h: turns mutations of one row into edits: checks conditions, assigns timestamps, computes counters.
 *
 * When the server assigns the timestamp, the later call must win. So each head stores the last timestamp assigned, its
 * "stamp", and a write uses the maximum of the clock and the stamps of the heads that it touches. It adds a millisecond
 * if it would otherwise be hidden by a delete or overwrite a version, but stays within 100 ms of the clock.
 * Threads: one at a time, under the row's lock. */
#pragma once

#include "store/leveldb/rows/rg-edit.h"
#include "store/rg-batch.h"

G_BEGIN_DECLS

enum { RG_MAX_STAMP_LEAD_MS = 100 };

/* Set the first fields on a zeroed change. It borrows all that they point to. */
typedef struct {
  RgEditor *editor;
  const RgStoredFamily *families;
  guint n_families;
  RgSlice row;
  guint64 row_hash;
  gsize max_cell_bytes;

  RgEdit *edits;      /* linked by their @next */
  RgEdit **by_family; /* nullable: the same, by the index of their family */
  gint64 wait_for_ms; /* if not 0, the last mutation did nothing: apply it again once the clock has come this far */
} RgRowChange;

/* Sets the outcome of @mutation. A rejected mutation gets its own error and changes no edit.
 * The caller checks any condition that has a query.
 * Returns FALSE only if the row cannot be read; the caller must then discard the editor's changes. */
gboolean rg_row_change_apply(RgRowChange *self, RgMutation *mutation, const RgCell *cells, GError **error);

/* Puts the changed pages in the editor's batch. */
gboolean rg_row_change_finish(RgRowChange *self, GError **error);

G_END_DECLS
