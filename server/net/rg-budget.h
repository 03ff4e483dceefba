/* rg-budget.h: the memory that requests and replies may hold together.
 *
 * Half of the limit is a pool for all. As it fills, only ever smaller holders may grow in it. The rest is a lane: one
 * connection at a time may leave the pool and grow as far as a request or reply may go. So the largest call fits, and
 * half-received requests cannot deadlock, because one of them can always finish.
 * Threads: any. A claim belongs to whoever owns its connection. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct RgBudget RgBudget;

/* One connection's standing with the budget. It starts zeroed. */
typedef struct {
  gboolean has_overflow;
  gboolean refused; /* its reply got no room, so the next request that it has already sent first waits for the lane */
} RgReservation;

RgBudget *rg_budget_new(gsize limit_bytes);
void rg_budget_free(RgBudget *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgBudget, rg_budget_free)

/* For work that can be left undone, such as reading ahead: succeeds only while the budget is mostly free. */
gboolean rg_budget_take_spare(RgBudget *self, gsize bytes);

/* Takes @bytes, whatever the limit. */
void rg_budget_take(RgBudget *self, gsize bytes);

/* Takes @bytes for a connection that already holds @held_bytes, if the pool or the lane has room. */
gboolean rg_budget_try_take(RgBudget *self, RgReservation *reservation, gsize held_bytes, gsize bytes);

void rg_budget_give(RgBudget *self, gsize bytes);

gboolean rg_budget_try_take_overflow(RgBudget *self, RgReservation *reservation);

/* Lets the next connection into the lane, if @reservation is in it. @finished: its call was answered, not cut off. */
void rg_budget_release_overflow(RgBudget *self, RgReservation *reservation, gboolean finished);

/* A call that waits for room keeps the row that it wants to send, which nothing else counts. So the waiting rows have
 * a limit too: if @bytes would pass it, joining fails, and the call must give up. */
gboolean rg_budget_join_queue(RgBudget *self, gsize bytes);
void rg_budget_leave_queue(RgBudget *self, gsize bytes);

/* Waits until asking again is worthwhile. Returns whether a call has finished in the lane meanwhile. */
gboolean rg_budget_wait(RgBudget *self);

/* Whether the pool is overfull, or someone was refused a moment ago. */
gboolean rg_budget_is_short(RgBudget *self);

/* Whether the pool is so empty that holders of any size may grow in it. */
gboolean rg_budget_is_mostly_free(RgBudget *self);

gsize rg_budget_used_bytes(RgBudget *self);
gsize rg_budget_limit_bytes(RgBudget *self);
gsize rg_budget_max_reply_bytes(RgBudget *self);

G_END_DECLS
