#include <poll.h>
#include <time.h>

#include "server/net/rg-call-private.h"

enum {
  MEMORY_TIMEOUT_US = 3 * G_USEC_PER_SEC, /* a reply's wait; it restarts whenever a large call completes */
  MAX_WAIT_US = 30 * G_USEC_PER_SEC,      /* the total of those waits, and the wait to decode a request */
  DETACHED_BUDGET_BYTES = 128 * 1024 * 1024,
};

#define ASK_FOR_LESS "ask for fewer rows, columns or versions at a time, or scan with a batch size"

static _Thread_local RgCallState *current_call;

static RgCallState *state_of(RgCall *self) {
  return (RgCallState *)self;
}

static gint64 now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (gint64)now.tv_sec * 1000000000 + now.tv_nsec;
}

void rg_call_refresh_principal(RgCall *self) {
  self->principal = rg_login_principal(self->login);
  self->store = rg_principal_store(self->principal);
}

gboolean rg_call_log_in(RgCall *self, RgSlice name, RgSlice password) {
  if (self->login == NULL)
    return TRUE;
  self->resume_us = rg_login_try_password(self->login, name, password);
  rg_call_refresh_principal(self);
  return self->resume_us == 0;
}

void rg_call_begin(RgCall *self, const char *front_end, const char *method) {
  RgCallState *state = state_of(self);
  self->table = self->row = rg_slice(NULL, 0);
  state->front_end = front_end;
  state->method = method;
  state->reply_start = self->out->len;
  state->started_ns = now_ns();
  current_call = state;
}

void rg_call_name_table(RgCall *self, RgSlice name) {
  RgCallState *state = state_of(self);
  self->table = rg_slice(state->table_name, MIN(name.len, sizeof state->table_name));
  if (name.len > 0)
    memcpy(state->table_name, name.data, self->table.len);
}

char *rg_call_show_current_client(void) {
  if (current_call == NULL)
    return NULL;
  const RgCall *call = &current_call->call;
  g_autofree char *peer = rg_peer_show(call->peer);
  return g_strdup_printf("%s at %s, with %s %s", call->login ? rg_principal_title(call->principal) : "anonymous user",
                         peer, current_call->front_end, current_call->method);
}

static void log_slow_call(RgCall *self, gint64 duration_us, gboolean failed) {
  RgCallState *state = state_of(self);
  g_autofree char *client = rg_peer_show(self->peer);
  g_autofree char *table = rg_slice_show(self->table);
  g_autofree char *row = rg_slice_show(self->row);
  RgSlowCall slow = {
      .started_ms = (g_get_real_time() - duration_us) / 1000,
      .duration_us = duration_us,
      .front_end = state->front_end,
      .method = state->method,
      .client = client,
      .table = table,
      .row = row,
      .reply_bytes = self->out->len - MIN(state->reply_start, self->out->len),
      .failed = failed,
  };
  rg_slow_log_add(self->slow_log, &slow);
}

void rg_call_end(RgCall *self, gboolean failed) {
  RgCallState *state = state_of(self);
  if (state->charged_bytes > 0)
    rg_budget_give(self->budget, state->charged_bytes);
  state->charged_bytes = 0;
  if (state->front_end == NULL)
    return;
  gint64 duration_ns = now_ns() - state->started_ns;
  if (state->counters != NULL)
    rg_metrics_record_call(state->counters, state->front_end, state->method, duration_ns, failed);
  if (duration_ns >= state->slow_call_ns)
    log_slow_call(self, duration_ns / 1000, failed);
  state->front_end = NULL;
  current_call = NULL;
}

/* Takes @size more bytes from the budget, if it has them now. */
typedef gboolean TryTake(RgCallState *state, gsize size);

static gsize request_bytes(const RgCallState *state) {
  return (state->in != NULL ? state->in->capacity : 0) + state->charged_bytes;
}

static gboolean try_grow(RgCallState *state, gsize size) {
  return rg_buffer_try_grow(state->call.out, size, state->reservation, request_bytes(state));
}

static gboolean try_charge(RgCallState *state, gsize size) {
  if (!rg_budget_try_take(state->call.budget, state->reservation, request_bytes(state) + state->call.out->capacity,
                          size))
    return FALSE;
  state->charged_bytes += size;
  return TRUE;
}

static gboolean wait_and_take(RgCallState *state, TryTake *try_take, gsize size, gint64 timeout_us) {
  gint64 now = g_get_monotonic_time();
  gint64 hard_deadline = now + MAX_WAIT_US;
  gint64 deadline = now + timeout_us;
  while (now < deadline) {
    gboolean queue_moved = rg_budget_wait(state->call.budget);
    if (try_take(state, size))
      return TRUE;
    now = g_get_monotonic_time();
    if (queue_moved)
      deadline = MIN(now + timeout_us, hard_deadline);
  }
  return FALSE;
}

/* While it waits, the call holds @uncounted_bytes outside the budget. */
static gboolean take(RgCallState *state, TryTake *try_take, gsize size, gsize uncounted_bytes, gint64 timeout_us) {
  if (try_take(state, size))
    return TRUE;
  gboolean taken = FALSE;
  if (rg_budget_join_queue(state->call.budget, uncounted_bytes)) {
    taken = wait_and_take(state, try_take, size, timeout_us);
    rg_budget_leave_queue(state->call.budget, uncounted_bytes);
  }
  state->reservation->refused = !taken;
  return taken;
}

gboolean rg_call_charge(RgCall *self, gsize total_bytes, GError **error) {
  RgCallState *state = state_of(self);
  return total_bytes <= state->charged_bytes ||
         take(state, try_charge, total_bytes - state->charged_bytes, 0, MAX_WAIT_US) ||
         rg_fail(error, RG_ERROR_BUSY,
                 "Other calls hold the memory for large requests: try again, or send smaller batches");
}

void rg_call_lower_charge(RgCall *self, gsize total_bytes) {
  RgCallState *state = state_of(self);
  if (total_bytes >= state->charged_bytes)
    return;
  rg_budget_give(self->budget, state->charged_bytes - total_bytes);
  state->charged_bytes = total_bytes;
  if (rg_budget_used_bytes(self->budget) <= rg_budget_limit_bytes(self->budget) / 2) /* the rest fits the pool */
    rg_budget_release_overflow(self->budget, state->reservation, TRUE);
}

gboolean rg_call_reserve_more(RgCall *self, gsize size, GError **error) {
  if (size > self->max_reply_bytes || self->out->len + size > self->max_reply_bytes)
    return rg_fail(error, RG_ERROR_RESULT_TOO_LARGE,
                   "The reply would pass the limit of %zu MiB: " ASK_FOR_LESS "; or give the server more --memory",
                   self->max_reply_bytes >> 20);
  if (take(state_of(self), try_grow, size, size, MEMORY_TIMEOUT_US))
    return TRUE;
  return rg_fail(error, RG_ERROR_BUSY, "Other calls hold the memory for large replies: try again, or " ASK_FOR_LESS);
}

gboolean rg_call_is_abandoned(RgCall *self) {
  RgCallState *state = state_of(self);
  if (state->aborting != NULL && *state->aborting)
    return TRUE;
  struct pollfd socket = {.fd = state->fd, .events = POLLRDHUP};
  return state->fd >= 0 && poll(&socket, 1, 0) > 0;
}

void rg_call_after_reply(RgCall *self, void (*func)(gpointer data), gpointer data) {
  RgCallState *state = state_of(self);
  rg_call_state_run_after_reply(state);
  state->after_reply = func;
  state->after_reply_data = data;
}

typedef struct {
  RgCallState state;
  RgBuffer out;
  RgReservation reservation;
  RgPeer peer;
  RgSlowLog slow_log;
} DetachedCall;

RgCall *rg_call_new_detached(RgStore *store) {
  static const RgAddress address = {"127.0.0.1", 9090};
  DetachedCall *self = g_new0(DetachedCall, 1);
  RgBudget *budget = rg_budget_new(DETACHED_BUDGET_BYTES);
  self->out.budget = budget;
  self->peer.address = address;
  self->state.call = (RgCall){
      .store = store,
      .out = &self->out,
      .local = &address,
      .peer = &self->peer,
      .budget = budget,
      .slow_log = &self->slow_log,
      .max_reply_bytes = rg_budget_max_reply_bytes(budget),
  };
  self->state.slow_call_ns = G_MAXINT64;
  self->state.fd = -1;
  self->state.reservation = &self->reservation;
  return &self->state.call;
}

void rg_call_free_detached(RgCall *self) {
  rg_call_state_run_after_reply(state_of(self));
  rg_buffer_clear(self->out);
  rg_slow_log_clear(self->slow_log);
  g_free(self->budget);
  g_free(self);
}
