#include "server/net/rg-budget.h"

#include <stdatomic.h>

#include "base/rg-lock.h"

enum {
  MIN_REPLY_LIMIT_BYTES = 16 * 1024 * 1024, /* the largest cell can be read, even as base64 */
  CONTENDED_SHARE = 8,                      /* in a contended pool, one connection may hold 1/8 of the free memory */
  RETRY_US = 20 * 1000,
  SHORTAGE_HOLD_US = 200 * 1000,
};

struct RgBudget {
  gsize limit_bytes;
  atomic_size_t used_bytes;

  RgLock lock; /* guards the rest */
  RgCond overflow_released;
  gboolean overflow_taken;
  gsize overflow_bytes;
  gsize queued_bytes;
  guint64 overflow_completions;
  gint64 short_until_us;
};

RgBudget *rg_budget_new(gsize limit_bytes) {
  RgBudget *self = g_new0(RgBudget, 1);
  self->limit_bytes = limit_bytes;
  return self;
}

gsize rg_budget_used_bytes(RgBudget *self) {
  return atomic_load_explicit(&self->used_bytes, memory_order_relaxed);
}

gsize rg_budget_limit_bytes(RgBudget *self) {
  return self->limit_bytes;
}

gsize rg_budget_max_reply_bytes(RgBudget *self) {
  return MAX(self->limit_bytes / 4 * 3, (gsize)MIN_REPLY_LIMIT_BYTES);
}

static gsize pool_size(const RgBudget *self) {
  return self->limit_bytes / 2;
}

static gsize pool_used(RgBudget *self) {
  gsize used = rg_budget_used_bytes(self);
  return used - MIN(used, self->overflow_bytes);
}

void rg_budget_take(RgBudget *self, gsize bytes) {
  atomic_fetch_add_explicit(&self->used_bytes, bytes, memory_order_relaxed);
}

void rg_budget_give(RgBudget *self, gsize bytes) {
  atomic_fetch_sub_explicit(&self->used_bytes, bytes, memory_order_relaxed);
}

gboolean rg_budget_take_spare(RgBudget *self, gsize bytes) {
  if (rg_budget_used_bytes(self) + bytes > pool_size(self) / 2)
    return FALSE;
  rg_budget_take(self, bytes);
  return TRUE;
}

static gboolean fits_pool(RgBudget *self, gsize held_bytes, gsize bytes) {
  gsize used = pool_used(self) + bytes;
  return used <= pool_size(self) / 2 || used + (held_bytes + bytes) * CONTENDED_SHARE <= pool_size(self);
}

static gboolean take_overflow(RgBudget *self, RgReservation *reservation) {
  if (!self->overflow_taken)
    self->overflow_taken = reservation->has_overflow = TRUE;
  if (!reservation->has_overflow)
    self->short_until_us = g_get_monotonic_time() + SHORTAGE_HOLD_US;
  return reservation->has_overflow;
}

gboolean rg_budget_try_take_overflow(RgBudget *self, RgReservation *reservation) {
  RG_HOLD(&self->lock);
  return take_overflow(self, reservation);
}

gboolean rg_budget_try_take(RgBudget *self, RgReservation *reservation, gsize held_bytes, gsize bytes) {
  RG_HOLD(&self->lock);
  if (!fits_pool(self, held_bytes, bytes) && !take_overflow(self, reservation))
    return FALSE;
  if (reservation->has_overflow)
    self->overflow_bytes = held_bytes + bytes;
  rg_budget_take(self, bytes);
  return TRUE;
}

void rg_budget_release_overflow(RgBudget *self, RgReservation *reservation, gboolean finished) {
  if (!reservation->has_overflow)
    return;
  RG_HOLD(&self->lock);
  self->overflow_taken = reservation->has_overflow = FALSE;
  self->overflow_bytes = 0;
  self->overflow_completions += finished ? 1 : 0;
  rg_cond_broadcast(&self->overflow_released);
}

gboolean rg_budget_join_queue(RgBudget *self, gsize bytes) {
  RG_HOLD(&self->lock);
  if (self->queued_bytes > 0 && self->queued_bytes + bytes > self->limit_bytes)
    return FALSE;
  self->queued_bytes += bytes;
  return TRUE;
}

void rg_budget_leave_queue(RgBudget *self, gsize bytes) {
  RG_HOLD(&self->lock);
  self->queued_bytes -= bytes;
}

gboolean rg_budget_wait(RgBudget *self) {
  RG_HOLD(&self->lock);
  guint64 completions = self->overflow_completions;
  if (self->overflow_taken)
    rg_cond_wait_until(&self->overflow_released, &self->lock, g_get_monotonic_time() + RETRY_US);
  return self->overflow_completions != completions;
}

gboolean rg_budget_is_overdrawn(RgBudget *self) {
  if (rg_budget_used_bytes(self) <= pool_size(self))
    return FALSE;
  RG_HOLD(&self->lock);
  return pool_used(self) > pool_size(self);
}

gboolean rg_budget_is_short(RgBudget *self) {
  RG_HOLD(&self->lock);
  return pool_used(self) > pool_size(self) || g_get_monotonic_time() < self->short_until_us;
}

gboolean rg_budget_is_mostly_free(RgBudget *self) {
  RG_HOLD(&self->lock);
  return pool_used(self) <= pool_size(self) / 4;
}
