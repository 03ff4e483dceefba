/* rg-budget.h: the memory limit that all request and reply buffers share.
 *
 * Half of the limit is a shared pool. As the pool fills, only smaller and smaller buffers may grow in it. The other
 * half backs the overflow slot: one connection at a time may take the slot, and then grow to the largest allowed
 * request or reply. So the largest call always fits, and half-received requests cannot deadlock, because the one with
 * the slot can finish.
 * Threads: any. A reservation belongs to the thread that owns its connection. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct RgBudget RgBudget;

/* One connection's state in the budget. It starts zeroed. */
typedef struct {
  gboolean has_overflow;
  gboolean refused; /* a reply got no memory, so the next pipelined request waits for the overflow slot */
} RgReservation;

/* Returns: (transfer full): free it with g_free(). */
RgBudget *rg_budget_new(gsize limit_bytes);

/* For optional work, such as read-ahead: succeeds only while the budget is mostly free. */
gboolean rg_budget_take_spare(RgBudget *self, gsize bytes);

/* Takes @bytes, whatever the limit. */
void rg_budget_take(RgBudget *self, gsize bytes);

/* Takes @bytes for a connection that already holds @held_bytes, if they fit the pool or it can get the overflow
 * slot. */
gboolean rg_budget_try_take(RgBudget *self, RgReservation *reservation, gsize held_bytes, gsize bytes);

void rg_budget_give(RgBudget *self, gsize bytes);

gboolean rg_budget_try_take_overflow(RgBudget *self, RgReservation *reservation);

/* Releases the overflow slot, if @reservation has it. @finished means that its call was answered, not cut off. */
void rg_budget_release_overflow(RgBudget *self, RgReservation *reservation, gboolean finished);

/* A call that waits for memory still holds the row that it wants to send, outside any buffer. The total of such rows is
 * limited too: if @bytes would exceed the limit, joining fails, and the call must fail. */
gboolean rg_budget_join_queue(RgBudget *self, gsize bytes);
void rg_budget_leave_queue(RgBudget *self, gsize bytes);

/* Waits briefly for the overflow slot to be released. Returns whether a call completed in it meanwhile. */
gboolean rg_budget_wait(RgBudget *self);

/* Whether the pool is over its size. Cheap enough for every call. */
gboolean rg_budget_is_overdrawn(RgBudget *self);

/* Whether the pool is over its size, or a connection was recently refused memory. */
gboolean rg_budget_is_short(RgBudget *self);

/* Whether the pool is empty enough for buffers of any size to grow in it. */
gboolean rg_budget_is_mostly_free(RgBudget *self);

gsize rg_budget_used_bytes(RgBudget *self);
gsize rg_budget_limit_bytes(RgBudget *self);
gsize rg_budget_max_reply_bytes(RgBudget *self);

G_END_DECLS
