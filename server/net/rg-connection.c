#include "server/net/rg-connection.h"

#include <errno.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

/* RgConnection.ownership. NOTIFIED means that an event has arrived which the owner may not have seen. */
enum { UNOWNED, OWNED, OWNED_AND_NOTIFIED };

enum {
  MIN_READ_BYTES = 16 * 1024,
  MAX_READ_BYTES = 1024 * 1024,
  MAX_INPUT_BYTES = RG_MAX_REQUEST_BYTES + 1024 * 1024,
  REPLY_BATCH_BYTES = 32 * 1024, /* replies to pipelined calls are sent together, up to this */
  LEFTOVER_BYTES = 8 * 1024,     /* up to this much is copied, so that the worker keeps its buffer */
  TURNS_BEFORE_BLOCKING_READ = 16,
  BLOCKING_READ_TIMEOUT_US = 10 * 1000,
  SPIN_US = 50,
  MAX_SPIN_BACKOFF = 4096,
  STALL_GRACE_US = G_USEC_PER_SEC,
  CREDIT_US_PER_BYTE = 4, /* a client that moves under 250 kB a second counts as stalled */
};

typedef enum { CONTINUE, MUST_WAIT, MUST_CLOSE, NOT_OWNED } Outcome;

static void begin_wait(RgConnection *self, RgWait what);

/* ---- Ownership ---- */

gboolean rg_connection_notify(RgConnection *self, guint32 events) {
  if (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR))
    self->hung_up = TRUE;
  guint seen = UNOWNED;
  while (!atomic_compare_exchange_weak(&self->ownership, &seen, seen == UNOWNED ? OWNED : OWNED_AND_NOTIFIED))
    continue;
  return seen == UNOWNED;
}

gboolean rg_connection_try_own(RgConnection *self) {
  guint seen = UNOWNED;
  return atomic_compare_exchange_strong(&self->ownership, &seen, OWNED);
}

static gboolean try_release(RgConnection *self) {
  guint seen = OWNED;
  if (atomic_compare_exchange_strong(&self->ownership, &seen, UNOWNED))
    return TRUE;
  self->ownership = OWNED;
  return FALSE;
}

static struct epoll_event registration(RgConnection *self) {
  return (struct epoll_event){.events = self->events, .data.ptr = self};
}

static gboolean watch(RgConnection *self, guint32 events) {
  if (self->is_watched && self->events == events)
    return TRUE;
  int operation = self->is_watched ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
  if (!self->is_watched)
    self->consecutive_turns = 0;
  self->events = events;
  struct epoll_event event = registration(self);
  gboolean done = epoll_ctl(self->epoll_fd, operation, self->channel.fd, &event) == 0;
  self->is_watched |= done;
  return done;
}

static gboolean unwatch(RgConnection *self) {
  self->is_watched = self->is_watched && epoll_ctl(self->epoll_fd, EPOLL_CTL_DEL, self->channel.fd, NULL) != 0;
  return !self->is_watched;
}

void rg_connection_move(RgConnection *self, int epoll_fd) {
  if (self->epoll_fd == epoll_fd || !unwatch(self))
    return;
  self->epoll_fd = epoll_fd;
  self->consecutive_turns = 0; /* or begin_blocking_read() would take the socket for one that it has prepared */
}

static gboolean was_served_last(const RgConnection *self) {
  return atomic_load_explicit(&self->server->last_served, memory_order_relaxed) == self;
}

static void count_turn(RgConnection *self) {
  if (was_served_last(self)) {
    self->consecutive_turns++;
    return;
  }
  self->consecutive_turns = 0;
  atomic_store_explicit(&self->server->last_served, self, memory_order_relaxed);
}

/* Takes the socket out of the epoll set if this is the only busy connection. Returns whether to block in recv(). */
static gboolean begin_blocking_read(RgConnection *self) {
  if (self->consecutive_turns < TURNS_BEFORE_BLOCKING_READ || self->in_used < self->in.len || !was_served_last(self) ||
      self->replies.n_in_flight > 0 || self->server->stopping || self->epoll_fd != self->server->epoll_fd)
    return FALSE;
  const struct timeval timeout = {.tv_usec = BLOCKING_READ_TIMEOUT_US};
  return !self->is_watched ||
         (setsockopt(self->channel.fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 && unwatch(self));
}

/* Yielding lets any other work on this core run, and the spin then ends late. A failure makes the next spins rarer. */
static void spin_for_input(RgConnection *self) {
  if (!self->server->owns_cores || (self->spins_to_skip > 0 && self->spins_to_skip--))
    return;
  struct pollfd input = {.fd = self->channel.fd, .events = POLLIN};
  gint64 deadline_us = g_get_monotonic_time() + SPIN_US;
  gboolean is_in_time = TRUE;
  while (is_in_time && poll(&input, 1, 0) == 0) {
    sched_yield();
    is_in_time = g_get_monotonic_time() < deadline_us;
  }
  self->spins_to_skip = is_in_time ? 0 : self->spin_backoff;
  self->spin_backoff = is_in_time ? self->spin_backoff / 2 : MIN(2 * self->spin_backoff + 1, MAX_SPIN_BACKOFF);
}

/* Makes epoll report the socket again if it is ready. The next owner may add EPOLLOUT meanwhile, which must stay. */
static void rearm_released(RgConnection *self, int epoll_fd) {
  struct epoll_event event;
  do {
    event = registration(self);
    epoll_ctl(epoll_fd, EPOLL_CTL_MOD, self->channel.fd, &event);
  } while (event.events != self->events);
}

void rg_connection_release(RgConnection *self, gboolean rearm) {
  int epoll_fd = self->epoll_fd;
  for (;; rearm = TRUE) {
    if (!rg_reply_queue_is_empty(&self->replies))
      begin_wait(self, RG_WAIT_OUTPUT); /* a full socket is not reported, and its client may have stalled */
    if (rearm || self->replies.n_in_flight == 0)
      watch(self, self->events);
    if (try_release(self))
      break;
  }
  if (rearm)
    rearm_released(self, epoll_fd);
}

gboolean rg_connection_open(RgConnection *self, RgServerContext *server, int fd) {
  self->ownership = OWNED;
  self->hung_up = FALSE;
  self->server = server;
  rg_channel_open(&self->channel, fd, server->options.tls_server);
  self->epoll_fd = server->epoll_fd;
  self->is_watched = FALSE;
  self->replies.is_closed = FALSE;
  self->step = RG_STEP_NEED_INPUT;
  self->has_sent_request = FALSE;
  self->in.budget = self->out.budget = server->budget;
  if (!watch(self, EPOLLIN | EPOLLRDHUP | EPOLLET))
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

/* ---- Waiting ---- */

static gsize socket_queue_bytes(const RgConnection *self, unsigned long request) {
  int bytes = 0;
  return ioctl(self->channel.fd, request, &bytes) == 0 ? (gsize)bytes : 0;
}

gsize rg_connection_unread_bytes(const RgConnection *self) {
  return socket_queue_bytes(self, SIOCINQ);
}

gsize rg_connection_unsent_bytes(const RgConnection *self) {
  return socket_queue_bytes(self, SIOCOUTQ);
}

/* Counts what the client has read as progress. A slow reader drains much of the send buffer before EPOLLOUT fires. */
static void count_bytes_taken(RgConnection *self) {
  gsize queued = rg_connection_unsent_bytes(self);
  self->channel.bytes_moved += self->bytes_queued - MIN(queued, self->bytes_queued);
  self->bytes_queued = queued;
}

void rg_connection_note_progress(RgConnection *self, gint64 now_us) {
  if (self->waits_for == RG_WAIT_OUTPUT)
    count_bytes_taken(self);
  if (self->channel.bytes_moved == 0)
    return;
  gint64 credit_us = (gint64)self->channel.bytes_moved * CREDIT_US_PER_BYTE;
  self->stalls_at_us = MIN(MAX(self->stalls_at_us, now_us) + credit_us, now_us + STALL_GRACE_US);
  self->last_activity_us = now_us;
  self->channel.bytes_moved = 0;
}

static void begin_wait(RgConnection *self, RgWait what) {
  gboolean same = atomic_load_explicit(&self->waits_for, memory_order_relaxed) == what;
  if (!same)
    self->waits_for = what; /* before reading the acceptor's flag; the acceptor does the reverse */
  if (what == RG_WAIT_NOTHING)
    return;
  if (self->server->acceptor_asleep && atomic_exchange(&self->server->acceptor_asleep, FALSE))
    eventfd_write(self->server->acceptor_fd, 1);
  gint64 now_us = g_get_monotonic_time();
  if (!same) {
    self->last_activity_us = now_us;
    self->stalls_at_us = now_us + STALL_GRACE_US;
  }
  rg_connection_note_progress(self, now_us);
}

static Outcome wait_for(RgConnection *self, RgWait what) {
  /* Rearming reports the socket only if it is ready. With no input left to read, that needs EPOLLOUT. */
  gboolean awaits_rearm = what == RG_WAIT_MEMORY || what == RG_WAIT_TIME;
  gboolean watches_output = what == RG_WAIT_OUTPUT || awaits_rearm || rg_channel_waits_to_send(&self->channel);
  if (!watch(self, self->events | (watches_output ? EPOLLOUT : 0)))
    return MUST_CLOSE;
  if (self->channel.tls != NULL)
    rg_channel_charge(&self->channel, self->server->budget);
  begin_wait(self, what);
  return MUST_WAIT;
}

/* ---- Buffers. A connection borrows the worker's for a turn, and keeps only unfinished input and output. ---- */

static void swap(RgBuffer *a, RgBuffer *b) {
  RgBuffer was_a = *a;
  *a = *b;
  *b = was_a;
}

static void borrow(RgBuffer *own, RgBuffer *spare) {
  if (own->capacity > LEFTOVER_BYTES || spare->capacity <= own->capacity)
    return;
  swap(own, spare);
  rg_buffer_append(own, spare->data, spare->len);
  rg_buffer_clear(spare);
}

static void give_back(RgBuffer *own, RgBuffer *spare) {
  if (own->len > LEFTOVER_BYTES)
    return;
  if (own->capacity > spare->capacity && own->capacity <= RG_BUFFER_LARGE_BYTES) {
    swap(own, spare);
    if (spare->len > 0) {
      rg_buffer_resize(own, spare->len);
      rg_buffer_append(own, spare->data, spare->len);
      spare->len = 0;
    }
  }
  rg_buffer_resize(own, own->len);
}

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

/* ---- Reading, running and answering ---- */

static gboolean is_multiplexed(const RgConnection *self) {
  return self->protocol != NULL && self->protocol->measure_request != NULL;
}

gboolean rg_connection_is_serial(const RgConnection *self) {
  return self->protocol != NULL && !is_multiplexed(self);
}

static Outcome wait_to_send(RgConnection *self) {
  if (self->in.capacity > RG_BUFFER_FREE_BYTES || self->in_used == self->in.len)
    drop_used_input(self);
  return wait_for(self, RG_WAIT_OUTPUT);
}

static Outcome send_replies(RgConnection *self) {
  if (self->layer.gss != NULL && !rg_security_layer_wrap(&self->layer, &self->out, &self->peer))
    return MUST_CLOSE;
  while (self->out_sent < self->out.len) {
    gsize left = self->out.len - self->out_sent;
    gssize sent = rg_channel_send(&self->channel, self->out.data + self->out_sent, left);
    if (sent < 0 && errno != EINTR)
      return errno == EAGAIN ? wait_to_send(self) : MUST_CLOSE;
    self->out_sent += (gsize)MAX(sent, 0);
  }
  self->out.len = self->out_sent = self->layer.n_finished = 0;
  RgReservation *reservation = is_multiplexed(self) ? &self->out_reservation : &self->reservation;
  if (self->out.capacity > RG_BUFFER_LARGE_BYTES || reservation->has_overflow) {
    rg_buffer_clear(&self->out);
    drop_used_input(self);
    rg_budget_release_overflow(self->server->budget, reservation, TRUE);
  }
  return CONTINUE;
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
      return !is_multiplexed(self) || watch(self, self->events | EPOLLOUT) ? RG_STEP_ANSWERED : RG_STEP_CLOSE;
    }
  }
  rg_buffer_append_text(&self->out, "rowgate: these bytes are neither a Thrift call nor an HTTP request.\r\n");
  return RG_STEP_CLOSE;
}

static gboolean has_work(const RgConnection *self) {
  return self->step == RG_STEP_STREAMING || self->step == RG_STEP_LATER ||
         (self->step == RG_STEP_ANSWERED && self->in_used < self->in.len);
}

/* Gives @call the client's login, and a store that checks that client's permissions. */
static void authenticate(RgConnection *self, RgCall *call) {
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
    authenticate(self, &call->call);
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

static Outcome run_calls(RgConnection *self, RgCallState *call) {
  if (self->step == RG_STEP_LATER && g_get_monotonic_time() < self->resume_us)
    return wait_for(self, RG_WAIT_TIME);
  if (self->reservation.refused && !rg_budget_try_take_overflow(self->server->budget, &self->reservation))
    return wait_for(self, RG_WAIT_MEMORY);
  self->reservation.refused = FALSE;
  do {
    self->step = self->protocol != NULL ? run_one_call(self, call) : recognise(self);
  } while (self->step == RG_STEP_ANSWERED && has_work(self) && self->out.len < REPLY_BATCH_BYTES &&
           !self->reservation.refused && !is_multiplexed(self));
  self->reservation.refused &= has_work(self);
  return CONTINUE;
}

static void bind_call(RgConnection *self, RgCallState *call) {
  call->call.out = &self->out;
  call->call.listener_tag = self->listener_tag;
  call->call.local = &self->local;
  call->call.peer = &self->peer;
  call->fd = self->channel.fd;
  call->reservation = &self->reservation;
  call->in = &self->in;
}

/* ---- Multiplexed calls ---- */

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
  swap(&self->in, request);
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
  begin_wait(self, RG_WAIT_NOTHING);
  rg_connection_release(self, has_input);
}

/* Moves @reply to the output, and leaves its buffer empty and usable. */
static void add_reply(RgConnection *self, RgReply *reply) {
  if (self->out.len == 0)
    swap(&self->out, &reply->bytes);
  rg_buffer_append(&self->out, reply->bytes.data, reply->bytes.len);
  reply->bytes.len = 0;
  self->out_reservation.has_overflow |= reply->reservation.has_overflow;
  if (reply->is_fatal)
    self->step = RG_STEP_CLOSE;
}

/* Fills the empty output with the oldest queued reply, and with any small ones that follow it. */
static void add_queued_replies(RgConnection *self) {
  RgReply reply;
  for (gsize room = G_MAXSIZE; rg_reply_queue_pop(&self->replies, room, &reply);) {
    add_reply(self, &reply);
    rg_buffer_clear(&reply.bytes);
    room = REPLY_BATCH_BYTES - MIN(self->out.len, (gsize)REPLY_BATCH_BYTES);
  }
}

/* Passes @reply to the connection, and becomes its owner again if it has none. */
static Outcome deliver(RgConnection *self, RgReply *reply) {
  gboolean is_owner = rg_connection_try_own(self);
  if (is_owner && self->out.len == 0) {
    self->replies.n_in_flight--;
    add_reply(self, reply);
    return CONTINUE;
  }
  RgPushResult result = rg_reply_queue_push(&self->replies, reply);
  if (result != RG_PUSH_QUEUED)
    return result == RG_PUSH_DROPPED_LAST ? MUST_CLOSE : NOT_OWNED;
  return is_owner || rg_connection_notify(self, 0) ? CONTINUE : NOT_OWNED;
}

static Outcome run_multiplexed_call(RgConnection *self, RgWorkerContext *context, gsize size) {
  RgServerContext *server = self->server;
  /* A request that holds the overflow slot must run now: the calls in flight may be waiting for that slot. */
  gboolean may_wait = !self->reservation.has_overflow || !is_most_of_input(self, size);
  if (may_wait && self->replies.n_in_flight >= MAX(server->options.n_workers, (guint)RG_MAX_CALLS_IN_FLIGHT))
    return wait_for(self, RG_WAIT_NOTHING);
  if (may_wait && self->replies.n_in_flight > 0 && rg_budget_is_overdrawn(server->budget))
    return wait_for(self, RG_WAIT_MEMORY);

  RgCallState *call = &context->call;
  rg_call_state_run_after_reply(call);
  if (server->options.access != NULL)
    authenticate(self, &call->call);
  RgReply reply = {.bytes.budget = server->budget};
  swap(&reply.bytes, &self->out);
  borrow(&reply.bytes, &context->spare_out);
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
  Outcome outcome = deliver(self, &reply);
  give_back(&reply.bytes, &context->spare_out);
  if (outcome == CONTINUE) {
    bind_call(self, call);
    borrow(&self->in, &context->spare_in);
  }
  return outcome;
}

static Outcome run_next(RgConnection *self, RgWorkerContext *context) {
  gsize size = 0;
  if (is_multiplexed(self))
    size = self->protocol->measure_request(self->session,
                                           rg_slice(self->in.data + self->in_used, plain_input_bytes(self)));
  return size > 0 ? run_multiplexed_call(self, context, size) : run_calls(self, &context->call);
}

/* ---- A turn ---- */

/* Shuts down our side, and discards input until the client closes. Closing with unread input would send a reset, and
 * the client might lose our last reply. */
static Outcome lingering_close(RgConnection *self) {
  if (self->replies.n_in_flight > 0) { /* no more requests will be read, so their memory is free at once */
    rg_buffer_clear(&self->in);
    self->in_used = 0;
    rg_budget_release_overflow(self->server->budget, &self->reservation, FALSE);
    return wait_for(self, RG_WAIT_NOTHING);
  }
  if (self->waits_for != RG_WAIT_LINGER) {
    if (!rg_channel_finish(&self->channel))
      return wait_for(self, RG_WAIT_OUTPUT);
    free_buffers(self);
    free_session(self);
    shutdown(self->channel.fd, SHUT_WR);
  }
  guint8 ignored[MIN_READ_BYTES];
  for (;;) {
    gssize received = recv(self->channel.fd, ignored, sizeof ignored, MSG_DONTWAIT);
    if (received <= 0)
      return received < 0 && errno == EAGAIN ? wait_for(self, RG_WAIT_LINGER) : MUST_CLOSE;
    if (self->server->stopping)
      return wait_for(self, RG_WAIT_LINGER);
    self->channel.bytes_moved += (gsize)received;
  }
}

static Outcome wait_to_receive(RgConnection *self) {
  drop_used_input(self);
  if (self->in.len > 0 || rg_channel_holds_input(&self->channel)) {
    rg_channel_acknowledge(&self->channel);
    return wait_for(self, RG_WAIT_INPUT);
  }
  rg_budget_release_overflow(self->server->budget, &self->reservation, TRUE);
  return wait_for(self, RG_WAIT_NOTHING);
}

static gboolean make_room_to_receive(RgConnection *self) {
  RgBuffer *in = &self->in;
  if (in->capacity - in->len >= MIN_READ_BYTES)
    return TRUE;
  gsize wanted = in->len + MIN_READ_BYTES <= RG_BUFFER_FREE_BYTES ? RG_BUFFER_FREE_BYTES - in->len : MIN_READ_BYTES;
  return rg_buffer_try_grow(in, wanted, &self->reservation, self->out.capacity) || in->capacity > in->len;
}

static Outcome receive(RgConnection *self, int flags) {
  drop_used_input(self);
  if (!make_room_to_receive(self))
    return wait_for(self, RG_WAIT_MEMORY);
  gsize room = MIN(self->in.capacity - self->in.len, (gsize)MAX_READ_BYTES);
  gssize received = rg_channel_receive(&self->channel, self->in.data + self->in.len, room, flags);
  if (received == 0 && self->replies.n_in_flight > 0) { /* the client may have closed only its own side */
    self->step = RG_STEP_CLOSE;
    return CONTINUE;
  }
  if (received <= 0)
    return received < 0 && (errno == EAGAIN || errno == EINTR) ? wait_to_receive(self) : MUST_CLOSE;
  self->is_drained = (gsize)received < room && !self->hung_up && !rg_channel_has_more(&self->channel);
  self->in.len += (gsize)received;
  gboolean is_readable =
      self->layer.gss == NULL || rg_security_layer_unwrap(&self->layer, &self->in, (gsize)received, &self->peer);
  self->step = is_readable ? RG_STEP_ANSWERED : RG_STEP_CLOSE;
  return CONTINUE;
}

static Outcome negotiate(RgConnection *self) {
  if (rg_channel_negotiate(&self->channel, &self->peer) == 0)
    return CONTINUE;
  if (errno == EAGAIN)
    return wait_for(self, self->channel.tls != NULL ? RG_WAIT_HANDSHAKE : RG_WAIT_NOTHING);
  self->step = RG_STEP_CLOSE; /* a lingering close, so that the client sees the TLS alert */
  return CONTINUE;
}

static Outcome advance(RgConnection *self, RgWorkerContext *context) {
  RgCallState *call = &context->call;
  if (self->replies.n_in_flight > 0 && self->out.len == 0)
    add_queued_replies(self);
  if (self->out.len > 0) {
    Outcome outcome = send_replies(self);
    rg_call_state_run_after_reply(call);
    if (self->server->stopping && self->step == RG_STEP_ANSWERED && !has_work(self))
      self->step = RG_STEP_CLOSE;
    return outcome;
  }
  if (self->step == RG_STEP_CLOSE)
    return lingering_close(self);
  if (self->step == RG_STEP_STREAMING && *call->aborting)
    return MUST_CLOSE;
  if (has_work(self))
    return run_next(self, context);
  if (self->channel.is_negotiating)
    return negotiate(self);
  if (!self->is_drained)
    return receive(self, MSG_DONTWAIT);
  if (!begin_blocking_read(self))
    return wait_to_receive(self);
  spin_for_input(self);
  return receive(self, 0);
}

gboolean rg_connection_serve(RgConnection *self, RgWorkerContext *context) {
  bind_call(self, &context->call);
  count_turn(self);
  Outcome outcome;
  do {
    borrow(&self->in, &context->spare_in);
    borrow(&self->out, &context->spare_out);
    self->is_drained = FALSE;
    do {
      outcome = advance(self, context);
    } while (outcome == CONTINUE);
    rg_call_state_run_after_reply(&context->call);
    if (outcome == NOT_OWNED)
      return TRUE;
    give_back(&self->in, &context->spare_in);
    give_back(&self->out, &context->spare_out);
  } while (outcome == MUST_WAIT && !try_release(self));
  return outcome == MUST_WAIT;
}
