/* rg-write-barrier.h: how writers get into a region. The gate locks their rows, notes their writes while the region is
 * being copied, and turns them away once it has been replaced. A zeroed gate is open. Threads: any. */
#pragma once

#include <stdatomic.h>

#include "base/rg-lock.h"
#include "store/rg-cell.h"

G_BEGIN_DECLS

enum { RG_ROW_SET_WORDS = 4 };

/* Rows by their hashes, so some that are not in it count as in it. */
typedef struct {
  guint64 words[RG_ROW_SET_WORDS];
} RgRowSet;

static inline void rg_row_set_add(RgRowSet *self, guint64 row_hash) {
  self->words[row_hash / 64 % RG_ROW_SET_WORDS] |= (guint64)1 << (row_hash % 64);
}

/* A committed change to one family of one row. */
typedef struct {
  guint32 family;
  gint64 stamp;
  gboolean deleted_at_stamp;
  gboolean synced; /* its writer is promised that it is on the disk */
  RgRow *row;      /* owned: the cells that were added */
} RgDelta;

/* Returns: (transfer full): an empty array of RgDelta. */
GArray *rg_deltas_new(void);

typedef struct {
  RgLock lock;
  RgCond changed;
  guint n_waiting;
  RgRowSet held;
  const RgRowSet *first_waiter; /* later writers leave these rows alone, so that a large batch gets its turn */
  gboolean paused;
  gboolean retired;
  _Atomic gboolean logging;
  GArray *deltas;
  gsize logged_bytes;
  gsize allowed_bytes;
} RgWriteBarrier;

/* Locks all of @rows at once. Returns FALSE if the region is retired. Adds any wait for a copy to @stalled_us. */
gboolean rg_write_barrier_enter(RgWriteBarrier *self, const RgRowSet *rows, gint64 *stalled_us);

/* Ask after committing: if so, the writes must be noted. */
static inline gboolean rg_write_barrier_is_logging(RgWriteBarrier *self) {
  return self->logging;
}

/* Unlocks @rows, and takes the nullable @deltas. */
void rg_write_barrier_leave(RgWriteBarrier *self, const RgRowSet *rows, GArray *deltas);

/* Starts or goes on noting. Every write is in a snapshot taken after this call, or in later notes, or both.
 * Writers wait while the new notes exceed @allowed_bytes.
 * Returns: (transfer full): the notes since the last call. */
GArray *rg_write_barrier_take_deltas(RgWriteBarrier *self, gsize allowed_bytes);

void rg_write_barrier_allow(RgWriteBarrier *self, gsize more_bytes);

/* Keeps new writers waiting, and returns once the others have left. */
void rg_write_barrier_pause(RgWriteBarrier *self);

/* Ends the noting and the pause. */
void rg_write_barrier_resume(RgWriteBarrier *self);

/* Turns all writers away, for good. */
void rg_write_barrier_retire(RgWriteBarrier *self);

G_END_DECLS
