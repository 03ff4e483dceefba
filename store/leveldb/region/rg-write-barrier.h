/* rg-write-barrier.h: controls writers' access to a region. It holds the row locks, records writes in a delta log while
 * the region is being rewritten, and rejects writers once the region has been replaced. A zeroed barrier is open.
 * Threads: any. */
#pragma once

#include "base/rg-lock.h"
#include "base/rg-slice.h"

enum { RG_ROW_SET_WORDS = 4 };

/* A set of row locks. Rows are hashed to 256 stripes, so unrelated rows may share a lock. */
typedef struct {
  guint64 words[RG_ROW_SET_WORDS];
} RgRowSet;

static inline void rg_row_set_add(RgRowSet *self, guint64 row_hash) {
  self->words[row_hash / 64 % RG_ROW_SET_WORDS] |= (guint64)1 << (row_hash % 64);
}

typedef struct {
  RgLock lock;
  RgCond changed;
  RgRowSet held;
  const RgRowSet *first_waiter; /* later writers may not take these rows, so a large batch cannot starve */
  gboolean paused;
  gboolean retired;
  GPtrArray *deltas; /* of GBytes: the bodies of WAL records; NULL unless it is logging */
  gsize logged_bytes;
  gsize allowed_bytes;
} RgWriteBarrier;

/* Locks all of @rows atomically. Returns FALSE if the region is retired. Adds any time that a rewrite has stalled the
 * caller to @stalled_us. */
gboolean rg_write_barrier_enter(RgWriteBarrier *self, const RgRowSet *rows, gint64 *stalled_us);

/* Unlocks @rows. If they were changed, @delta is the body of the WAL record, with @n_edits edits; or else unset. */
void rg_write_barrier_leave(RgWriteBarrier *self, const RgRowSet *rows, RgSlice delta, guint n_edits);

/* Starts or continues logging. Every write is in a snapshot taken after this call, or in later deltas, or both.
 * Writers stall while the new deltas exceed @allowed_bytes, which rg_write_barrier_allow() raises.
 * Returns: (transfer full): the deltas since the last call. */
GPtrArray *rg_write_barrier_take_deltas(RgWriteBarrier *self, gsize allowed_bytes);

void rg_write_barrier_allow(RgWriteBarrier *self, gsize more_bytes);

/* Blocks new writers, and returns once the current ones have left. */
void rg_write_barrier_pause(RgWriteBarrier *self);

/* Unblocks writers, and goes on logging. */
void rg_write_barrier_unpause(RgWriteBarrier *self);

/* Stops logging, and unblocks writers. */
void rg_write_barrier_resume(RgWriteBarrier *self);

/* Rejects all writers from now on. */
void rg_write_barrier_retire(RgWriteBarrier *self);
