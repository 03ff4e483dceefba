#include "server/net/rg-connection-private.h"

#include <errno.h>
#include <sys/epoll.h>

enum {
  MIN_READ_BYTES = 16 * 1024,
  MAX_READ_BYTES = 1024 * 1024,
  MAX_INPUT_BYTES = RG_MAX_REQUEST_BYTES + 1024 * 1024,
};

/* ---- Opening and closing ---- */

gboolean rg_connection_open(RgConnection *self, RgServerContext *server, int fd) {
  self->ownership = RG_OWNED;
  self->hung_up = FALSE;
  self->server = server;
  rg_channel_open(&self->channel, fd, server->options.tls_server);
  self->epoll_fd = server->epoll_fd;
  self->is_watched = FALSE;
  self->replies.is_closed = FALSE;
  self->step = RG_STEP_NEED_INPUT;
  self->has_sent_request = FALSE;
  self->in.budget = self->out.budget = server->budget;
  if (!rg_connection_watch(self, EPOLLIN | EPOLLRDHUP | EPOLLET))
    return FALSE;
  rg_connection_release(self, FALSE);
  return TRUE;
}

gboolean rg_connection_has_overflow(RgConnection *self) {
  return self->reservation.has_overflow || self->out_reservation.has_overflow ||
         rg_reply_queue_has_overflow(&self->replies);
}

static void free_session(RgConnection *self) {
  if (self->protocol != NULL)
    self->protocol->close(self->session);
  self->protocol = NULL;
  g_clear_pointer(&self->login, rg_login_free);
  g_clear_pointer(&self->peer.certified_name, g_free);
}

static void free_buffers(RgConnection *self) {
  rg_channel_clear(&self->channel, self->server->budget);
  rg_buffer_clear(&self->in);
  rg_buffer_clear(&self->out);
  self->in_used = self->out_sent = self->bytes_queued = 0;
  self->layer = (RgSecurityLayer){0};
  rg_budget_release_overflow(self->server->budget, &self->reservation, FALSE);
  rg_budget_release_overflow(self->server->budget, &self->out_reservation, FALSE);
  self->reservation.refused = FALSE;
  self->waits_for = RG_WAIT_NOTHING;
}

gboolean rg_connection_close(RgConnection *self) {
  free_buffers(self);
  if (self->replies.n_in_flight > 0)
    shutdown(self->channel.fd, SHUT_RDWR); /* tells the client, and rg_call_is_abandoned() */
  if (!rg_reply_queue_close(&self->replies))
    return FALSE;
  free_session(self);
  return TRUE;
}

/* ---- Reading, running and answering ---- */

static void drop_used_input(RgConnection *self) {
  if (self->in_used == 0)
    return;
  self->in.len -= self->in_used;
  if (self->in.len > 0)
    memmove(self->in.data, self->in.data + self->in_used, self->in.len);
  self->in_used = 0;
  if (self->in.capacity > RG_BUFFER_LARGE_BYTES || self->reservation.has_overflow)
    rg_buffer_resize(&self->in, self->in.len);
}

static gboolean is_multiplexed(const RgConnection *self) {
  return self->protocol != NULL && self->protocol->measure_request != NULL;
}

gboolean rg_connection_is_serial(const RgConnection *self) {
  return self->protocol != NULL && !is_multiplexed(self);
}

static RgTurnOutcome wait_to_send(RgConnection *self) {
  if (self->in.capacity > RG_BUFFER_FREE_BYTES || self->in_used == self->in.len)
    drop_used_input(self);
  return rg_connection_wait_for(self, RG_WAIT_OUTPUT);
}

static RgTurnOutcome send_replies(RgConnection *self) {
  if (self->layer.gss != NULL && !rg_security_layer_wrap(&self->layer, &self->out, &self->peer))
    return RG_TURN_CLOSE;
  while (self->out_sent < self->out.len) {
    gsize left = self->out.len - self->out_sent;
    gssize sent = rg_channel_send(&self->channel, self->out.data + self->out_sent, left);
    if (sent < 0 && errno != EINTR)
      return errno == EAGAIN ? wait_to_send(self) : RG_TURN_CLOSE;
    self->out_sent += (gsize)MAX(sent, 0);
  }
  self->out.len = self->out_sent = self->layer.n_finished = 0;
  RgReservation *reservation = is_multiplexed(self) ? &self->out_reservation : &self->reservation;
  if (self->out.capacity > RG_BUFFER_LARGE_BYTES || reservation->has_overflow) {
    rg_buffer_clear(&self->out);
    drop_used_input(self);
    rg_budget_release_overflow(self->server->budget, reservation, TRUE);
  }
  return RG_TURN_CONTINUE;
}

static RgStep recognise(RgConnection *self) {
  RgSlice first = rg_slice(self->in.data, self->in.len);
  for (guint i = 0; self->server->protocols[i] != NULL; i++) {
    RgProtocol *protocol = self->server->protocols[i];
    RgMatch match = protocol->recognise(protocol, first);
    if (match == RG_MATCH_NEED_MORE && first.len < RG_MAX_RECOGNISE_BYTES)
      return RG_STEP_NEED_INPUT;
    if (match == RG_MATCH_YES) {
      self->protocol = protocol;
      self->session = protocol->open(protocol, first);
      /* With EPOLLOUT, rearming wakes a worker even if no input is left in the socket. */
      return !is_multiplexed(self) || rg_connection_watch(self, self->events | EPOLLOUT) ? RG_STEP_ANSWERED
                                                                                         : RG_STEP_CLOSE;
    }
  }
  rg_buffer_append_text(&self->out, "rowgate: these bytes are neither a Thrift call nor an HTTP request.\r\n");
  return RG_STEP_CLOSE;
}

static gboolean has_work(const RgConnection *self) {
  return self->step == RG_STEP_STREAMING || self->step == RG_STEP_LATER ||
         (self->step == RG_STEP_ANSWERED && self->in_used < self->in.len);
}

void rg_connection_authenticate(RgConnection *self, RgCall *call) {
  const RgPeer *peer = &self->peer;
  if (self->login == NULL) {
    RgPeerIdentity identity = {peer->on_unix_socket ? NULL : peer->address.host, peer->certified_name, peer->refusal};
    self->login = rg_login_new(self->server->options.access, identity);
  }
  call->login = self->login;
  rg_call_refresh_principal(call);
}

/* The input that the protocol may see. */
static gsize plain_input_bytes(const RgConnection *self) {
  return self->in.len - self->in_used - self->layer.n_wrapped;
}

/* Does nothing unless the login has agreed on integrity or privacy. The login's last reply is not wrapped. */
static gboolean start_security_layer(RgConnection *self) {
  RgGss *gss = rg_login_security_layer(self->login);
  if (gss == NULL)
    return TRUE;
  self->layer = (RgSecurityLayer){gss, .n_finished = self->out.len};
  return rg_security_layer_unwrap(&self->layer, &self->in, self->in.len - self->in_used, &self->peer);
}

static RgStep run_one_call(RgConnection *self, RgCallState *call) {
  rg_call_state_run_after_reply(call);
  if (self->server->options.access != NULL)
    rg_connection_authenticate(self, &call->call);
  RgReceived input = {self->in.data ? self->in.data + self->in_used : NULL, plain_input_bytes(self), 0};
  RgStep step = self->protocol->serve(self->session, &call->call, &input);
  self->in.len = self->in_used + input.len + self->layer.n_wrapped;
  self->in_used += input.used;
  self->resume_us = call->call.resume_us;
  gboolean needs_input = step == RG_STEP_NEED_INPUT || step == RG_STEP_NEED_INPUT_SOON;
  self->has_sent_request |= !needs_input;
  if (self->login != NULL && self->layer.gss == NULL && !start_security_layer(self))
    return RG_STEP_CLOSE;
  return needs_input && self->in.len - self->in_used > MAX_INPUT_BYTES ? RG_STEP_CLOSE : step;
}

static RgTurnOutcome run_calls(RgConnection *self, RgCallState *call) {
  if (self->step == RG_STEP_LATER && g_get_monotonic_time() < self->resume_us)
    return rg_connection_wait_for(self, RG_WAIT_TIME);
  if (self->reservation.refused && !rg_budget_try_take_overflow(self->server->budget, &self->reservation))
    return rg_connection_wait_for(self, RG_WAIT_MEMORY);
  self->reservation.refused = FALSE;
  do {
    self->step = self->protocol != NULL ? run_one_call(self, call) : recognise(self);
  } while (self->step == RG_STEP_ANSWERED && has_work(self) && self->out.len < RG_REPLY_BATCH_BYTES &&
           !self->reservation.refused && !is_multiplexed(self));
  self->reservation.refused &= has_work(self);
  return RG_TURN_CONTINUE;
}

void rg_connection_bind_call(RgConnection *self, RgCallState *call) {
  call->call.out = &self->out;
  call->call.listener_tag = self->listener_tag;
  call->call.local = &self->local;
  call->call.peer = &self->peer;
  call->fd = self->channel.fd;
  call->reservation = &self->reservation;
  call->in = &self->in;
}

static RgTurnOutcome run_next(RgConnection *self, RgWorkerContext *context) {
  gsize size = 0;
  if (is_multiplexed(self))
    size = self->protocol->measure_request(self->session,
                                           rg_slice(self->in.data + self->in_used, plain_input_bytes(self)));
  return size > 0 ? rg_connection_run_multiplexed_call(self, context, size) : run_calls(self, &context->call);
}

/* ---- A turn ---- */

/* Shuts down our side, and discards input until the client closes. Closing with unread input would send a reset, and
 * the client might lose our last reply. */
static RgTurnOutcome lingering_close(RgConnection *self) {
  if (self->replies.n_in_flight > 0) { /* no more requests will be read, so their memory is free at once */
    rg_buffer_clear(&self->in);
    self->in_used = 0;
    rg_budget_release_overflow(self->server->budget, &self->reservation, FALSE);
    return rg_connection_wait_for(self, RG_WAIT_NOTHING);
  }
  if (self->waits_for != RG_WAIT_LINGER) {
    if (!rg_channel_finish(&self->channel))
      return rg_connection_wait_for(self, RG_WAIT_OUTPUT);
    free_buffers(self);
    free_session(self);
    shutdown(self->channel.fd, SHUT_WR);
  }
  guint8 ignored[MIN_READ_BYTES];
  for (;;) {
    gssize received = recv(self->channel.fd, ignored, sizeof ignored, MSG_DONTWAIT);
    if (received <= 0)
      return received < 0 && errno == EAGAIN ? rg_connection_wait_for(self, RG_WAIT_LINGER) : RG_TURN_CLOSE;
    if (self->server->stopping)
      return rg_connection_wait_for(self, RG_WAIT_LINGER);
    self->channel.bytes_moved += (gsize)received;
  }
}

static RgTurnOutcome wait_to_receive(RgConnection *self) {
  drop_used_input(self);
  if (self->in.len > 0 || rg_channel_holds_input(&self->channel)) {
    rg_channel_acknowledge(&self->channel);
    return rg_connection_wait_for(self, RG_WAIT_INPUT);
  }
  rg_budget_release_overflow(self->server->budget, &self->reservation, TRUE);
  return rg_connection_wait_for(self, RG_WAIT_NOTHING);
}

static gboolean make_room_to_receive(RgConnection *self) {
  RgBuffer *in = &self->in;
  if (in->capacity - in->len >= MIN_READ_BYTES)
    return TRUE;
  gsize wanted = in->len + MIN_READ_BYTES <= RG_BUFFER_FREE_BYTES ? RG_BUFFER_FREE_BYTES - in->len : MIN_READ_BYTES;
  return rg_buffer_try_grow(in, wanted, &self->reservation, self->out.capacity) || in->capacity > in->len;
}

static RgTurnOutcome receive(RgConnection *self, int flags) {
  drop_used_input(self);
  if (!make_room_to_receive(self))
    return rg_connection_wait_for(self, RG_WAIT_MEMORY);
  gsize room = MIN(self->in.capacity - self->in.len, (gsize)MAX_READ_BYTES);
  gssize received = rg_channel_receive(&self->channel, self->in.data + self->in.len, room, flags);
  if (received == 0 && self->replies.n_in_flight > 0) { /* the client may have closed only its own side */
    self->step = RG_STEP_CLOSE;
    return RG_TURN_CONTINUE;
  }
  if (received <= 0)
    return received < 0 && (errno == EAGAIN || errno == EINTR) ? wait_to_receive(self) : RG_TURN_CLOSE;
  self->is_drained = (gsize)received < room && !self->hung_up && !rg_channel_has_more(&self->channel);
  self->in.len += (gsize)received;
  gboolean is_readable =
      self->layer.gss == NULL || rg_security_layer_unwrap(&self->layer, &self->in, (gsize)received, &self->peer);
  self->step = is_readable ? RG_STEP_ANSWERED : RG_STEP_CLOSE;
  return RG_TURN_CONTINUE;
}

static RgTurnOutcome negotiate(RgConnection *self) {
  if (rg_channel_negotiate(&self->channel, &self->peer) == 0)
    return RG_TURN_CONTINUE;
  if (errno == EAGAIN)
    return rg_connection_wait_for(self, self->channel.tls != NULL ? RG_WAIT_HANDSHAKE : RG_WAIT_NOTHING);
  self->step = RG_STEP_CLOSE; /* a lingering close, so that the client sees the TLS alert */
  return RG_TURN_CONTINUE;
}

static RgTurnOutcome advance(RgConnection *self, RgWorkerContext *context) {
  RgCallState *call = &context->call;
  if (self->replies.n_in_flight > 0 && self->out.len == 0)
    rg_connection_add_queued_replies(self);
  if (self->out.len > 0) {
    RgTurnOutcome outcome = send_replies(self);
    rg_call_state_run_after_reply(call);
    if (self->server->stopping && self->step == RG_STEP_ANSWERED && !has_work(self))
      self->step = RG_STEP_CLOSE;
    return outcome;
  }
  if (self->step == RG_STEP_CLOSE)
    return lingering_close(self);
  if (self->step == RG_STEP_STREAMING && *call->aborting)
    return RG_TURN_CLOSE;
  if (has_work(self))
    return run_next(self, context);
  if (self->channel.is_negotiating)
    return negotiate(self);
  if (!self->is_drained)
    return receive(self, MSG_DONTWAIT);
  if (!rg_connection_begin_blocking_read(self))
    return wait_to_receive(self);
  rg_connection_spin_for_input(self);
  return receive(self, 0);
}

gboolean rg_connection_serve(RgConnection *self, RgWorkerContext *context) {
  rg_connection_bind_call(self, &context->call);
  rg_connection_count_turn(self);
  RgTurnOutcome outcome;
  do {
    rg_buffer_borrow(&self->in, &context->spare_in);
    rg_buffer_borrow(&self->out, &context->spare_out);
    self->is_drained = FALSE;
    do {
      outcome = advance(self, context);
    } while (outcome == RG_TURN_CONTINUE);
    rg_call_state_run_after_reply(&context->call);
    if (outcome == RG_TURN_NOT_OWNED)
      return TRUE;
    rg_buffer_give_back(&self->in, &context->spare_in);
    rg_buffer_give_back(&self->out, &context->spare_out);
  } while (outcome == RG_TURN_WAIT && !rg_connection_try_release(self));
  return outcome == RG_TURN_WAIT;
}
