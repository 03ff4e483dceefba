#include "store/leveldb/region/rg-write-barrier.h"

/* The overhead accounts mainly for the time that a small delta takes to replay, not for its memory. */
enum { DELTA_OVERHEAD_BYTES = 256, MAX_ALLOWED_BYTES = 16 * 1024 * 1024 };

static GPtrArray *deltas_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

static gboolean overlap(const RgRowSet *a, const RgRowSet *b) {
  guint64 shared = 0;
  for (int i = 0; i < RG_ROW_SET_WORDS; i++)
    shared |= a->words[i] & b->words[i];
  return shared != 0;
}

static gboolean is_stalled(const RgWriteBarrier *self) {
  return self->paused || self->logged_bytes > self->allowed_bytes;
}

static gboolean are_locked(const RgWriteBarrier *self, const RgRowSet *rows) {
  const RgRowSet *first = self->first_waiter;
  return overlap(&self->held, rows) || (first && first != rows && overlap(first, rows));
}

gboolean rg_write_barrier_enter(RgWriteBarrier *self, const RgRowSet *rows, gint64 *stalled_us) {
  RG_HOLD(&self->lock);
  while (!self->retired && (is_stalled(self) || are_locked(self, rows))) {
    if (self->first_waiter == NULL)
      self->first_waiter = rows;
    gint64 since = is_stalled(self) ? g_get_monotonic_time() : 0;
    rg_cond_wait(&self->changed, &self->lock);
    *stalled_us += since ? g_get_monotonic_time() - since : 0;
  }
  if (self->first_waiter == rows) {
    self->first_waiter = NULL;
    rg_cond_broadcast(&self->changed);
  }
  for (int i = 0; i < RG_ROW_SET_WORDS && !self->retired; i++)
    self->held.words[i] |= rows->words[i];
  return !self->retired;
}

void rg_write_barrier_leave(RgWriteBarrier *self, const RgRowSet *rows, RgSlice delta, guint n_edits) {
  RG_HOLD(&self->lock);
  if (G_UNLIKELY(self->deltas != NULL) && rg_slice_is_set(delta)) {
    g_ptr_array_add(self->deltas, rg_slice_to_bytes(delta));
    self->logged_bytes += delta.len + (gsize)n_edits * DELTA_OVERHEAD_BYTES;
  }
  for (int i = 0; i < RG_ROW_SET_WORDS; i++)
    self->held.words[i] &= ~rows->words[i];
  rg_cond_broadcast(&self->changed);
}

GPtrArray *rg_write_barrier_take_deltas(RgWriteBarrier *self, gsize allowed_bytes) {
  RG_HOLD(&self->lock);
  GPtrArray *taken = self->deltas ? self->deltas : deltas_new();
  self->deltas = deltas_new();
  self->logged_bytes = 0;
  self->allowed_bytes = allowed_bytes;
  rg_cond_broadcast(&self->changed);
  return taken;
}

void rg_write_barrier_allow(RgWriteBarrier *self, gsize more_bytes) {
  RG_HOLD(&self->lock);
  self->allowed_bytes = MIN(self->allowed_bytes + more_bytes, MAX_ALLOWED_BYTES);
  rg_cond_broadcast(&self->changed);
}

void rg_write_barrier_pause(RgWriteBarrier *self) {
  RG_HOLD(&self->lock);
  self->paused = TRUE;
  while (overlap(&self->held, &self->held))
    rg_cond_wait(&self->changed, &self->lock);
}

void rg_write_barrier_unpause(RgWriteBarrier *self) {
  RG_HOLD(&self->lock);
  self->paused = FALSE;
  rg_cond_broadcast(&self->changed);
}

void rg_write_barrier_resume(RgWriteBarrier *self) {
  RG_HOLD(&self->lock);
  self->paused = FALSE;
  self->logged_bytes = 0;
  g_clear_pointer(&self->deltas, g_ptr_array_unref);
  rg_cond_broadcast(&self->changed);
}

void rg_write_barrier_retire(RgWriteBarrier *self) {
  RG_HOLD(&self->lock);
  self->retired = TRUE;
  rg_cond_broadcast(&self->changed);
}
