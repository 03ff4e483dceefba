/* Runs the calls of one connection side by side. rg-connection.h has the invariants. */
#include "server/net/rg-connection-private.h"

static gboolean is_most_of_input(const RgConnection *self, gsize size) {
  return 2 * size >= self->in.len - self->in_used;
}

/* Moves the next @size bytes of input to the empty buffer @request. If they are most of the input, it takes the whole
 * buffer, with the overflow slot if that has it, and the rest is copied instead. */
static RgReceived take_request(RgConnection *self, gsize size, RgBuffer *request, RgReservation *reservation) {
  guint8 *start = self->in.data + self->in_used;
  gsize rest = self->in.len - self->in_used - size;
  if (!is_most_of_input(self, size)) {
    rg_buffer_append(request, start, size);
    self->in_used += size;
    return (RgReceived){request->data, size, 0};
  }
  rg_buffer_swap(&self->in, request);
  rg_buffer_resize(&self->in, rest);
  rg_buffer_append(&self->in, start + size, rest);
  self->in_used = 0;
  *reservation = self->reservation;
  self->reservation = (RgReservation){0};
  return (RgReceived){start, size, 0};
}

/* Lets other workers serve the connection while this one runs a call. */
static void hand_over(RgConnection *self, RgWorkerContext *context) {
  gboolean has_input = self->in_used < self->in.len || !self->is_drained;
  if (self->replies.n_in_flight++ > 0 || has_input)
    self->consecutive_turns = 0;
  self->has_sent_request = TRUE;
  if (!self->is_watched)
    atomic_store_explicit(&context->unwatched, self, memory_order_release);
  rg_connection_begin_wait(self, RG_WAIT_NOTHING);
  rg_connection_release(self, has_input);
}

/* Moves @reply to the output, and leaves its buffer empty and usable. */
static void add_reply(RgConnection *self, RgReply *reply) {
  if (self->out.len == 0)
    rg_buffer_swap(&self->out, &reply->bytes);
  rg_buffer_append(&self->out, reply->bytes.data, reply->bytes.len);
  reply->bytes.len = 0;
  self->out_reservation.has_overflow |= reply->reservation.has_overflow;
  if (reply->is_fatal)
    self->step = RG_STEP_CLOSE;
}

void rg_connection_add_queued_replies(RgConnection *self) {
  RgReply reply;
  for (gsize room = G_MAXSIZE; rg_reply_queue_pop(&self->replies, room, &reply);) {
    add_reply(self, &reply);
    rg_buffer_clear(&reply.bytes);
    room = RG_REPLY_BATCH_BYTES - MIN(self->out.len, (gsize)RG_REPLY_BATCH_BYTES);
  }
}

/* Passes @reply to the connection, and becomes its owner again if it has none. */
static RgTurnOutcome deliver(RgConnection *self, RgReply *reply) {
  gboolean is_owner = rg_connection_try_own(self);
  if (is_owner && self->out.len == 0) {
    self->replies.n_in_flight--;
    add_reply(self, reply);
    return RG_TURN_CONTINUE;
  }
  RgPushResult result = rg_reply_queue_push(&self->replies, reply);
  if (result != RG_PUSH_QUEUED)
    return result == RG_PUSH_DROPPED_LAST ? RG_TURN_CLOSE : RG_TURN_NOT_OWNED;
  return is_owner || rg_connection_notify(self, 0) ? RG_TURN_CONTINUE : RG_TURN_NOT_OWNED;
}

RgTurnOutcome rg_connection_run_multiplexed_call(RgConnection *self, RgWorkerContext *context, gsize size) {
  RgServerContext *server = self->server;
  /* A request that holds the overflow slot must run now: the calls in flight may be waiting for that slot. */
  gboolean may_wait = !self->reservation.has_overflow || !is_most_of_input(self, size);
  if (may_wait && self->replies.n_in_flight >= MAX(server->options.n_workers, (guint)RG_MAX_CALLS_IN_FLIGHT))
    return rg_connection_wait_for(self, RG_WAIT_NOTHING);
  if (may_wait && self->replies.n_in_flight > 0 && rg_budget_is_overdrawn(server->budget))
    return rg_connection_wait_for(self, RG_WAIT_MEMORY);

  RgCallState *call = &context->call;
  rg_call_state_run_after_reply(call);
  if (server->options.access != NULL)
    rg_connection_authenticate(self, &call->call);
  RgReply reply = {.bytes.budget = server->budget};
  rg_buffer_swap(&reply.bytes, &self->out);
  rg_buffer_borrow(&reply.bytes, &context->spare_out);
  RgReceived request = take_request(self, size, &context->spare_in, &reply.reservation);
  call->call.out = &reply.bytes;
  call->reservation = &reply.reservation;
  call->in = &context->spare_in;

  hand_over(self, context);
  reply.is_fatal = self->protocol->serve(self->session, &call->call, &request) != RG_STEP_ANSWERED;
  atomic_store_explicit(&context->unwatched, NULL, memory_order_relaxed);

  context->spare_in.len = 0;
  if (context->spare_in.capacity > RG_BUFFER_LARGE_BYTES || reply.reservation.has_overflow)
    rg_buffer_clear(&context->spare_in);
  RgTurnOutcome outcome = deliver(self, &reply);
  rg_buffer_give_back(&reply.bytes, &context->spare_out);
  if (outcome == RG_TURN_CONTINUE) {
    rg_connection_bind_call(self, call);
    rg_buffer_borrow(&self->in, &context->spare_in);
  }
  return outcome;
}
