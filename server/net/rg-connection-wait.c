/* A connection between its turns: who owns it, how epoll watches it, and what it waits for. */
#include "server/net/rg-connection-private.h"

#include <linux/sockios.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

enum {
  TURNS_BEFORE_BLOCKING_READ = 16,
  BLOCKING_READ_TIMEOUT_US = 10 * 1000,
  SPIN_US = 50,
  MAX_SPIN_BACKOFF = 4096,
  STALL_GRACE_US = G_USEC_PER_SEC,
  CREDIT_US_PER_BYTE = 4, /* a client that moves under 250 kB a second counts as stalled */
};

/* ---- Ownership ---- */

gboolean rg_connection_notify(RgConnection *self, guint32 events) {
  if (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR))
    self->hung_up = TRUE;
  guint seen = RG_UNOWNED;
  while (!atomic_compare_exchange_weak(&self->ownership, &seen, seen == RG_UNOWNED ? RG_OWNED : RG_OWNED_AND_NOTIFIED))
    continue;
  return seen == RG_UNOWNED;
}

gboolean rg_connection_try_own(RgConnection *self) {
  guint seen = RG_UNOWNED;
  return atomic_compare_exchange_strong(&self->ownership, &seen, RG_OWNED);
}

gboolean rg_connection_try_release(RgConnection *self) {
  guint seen = RG_OWNED;
  if (atomic_compare_exchange_strong(&self->ownership, &seen, RG_UNOWNED))
    return TRUE;
  self->ownership = RG_OWNED;
  return FALSE;
}

static struct epoll_event registration(RgConnection *self) {
  return (struct epoll_event){.events = self->events, .data.ptr = self};
}

gboolean rg_connection_watch(RgConnection *self, guint32 events) {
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
  self->consecutive_turns = 0; /* or the socket would pass for one that is prepared for a blocking read */
}

static gboolean was_served_last(const RgConnection *self) {
  return atomic_load_explicit(&self->server->last_served, memory_order_relaxed) == self;
}

void rg_connection_count_turn(RgConnection *self) {
  if (was_served_last(self)) {
    self->consecutive_turns++;
    return;
  }
  self->consecutive_turns = 0;
  atomic_store_explicit(&self->server->last_served, self, memory_order_relaxed);
}

gboolean rg_connection_begin_blocking_read(RgConnection *self) {
  if (self->consecutive_turns < TURNS_BEFORE_BLOCKING_READ || self->in_used < self->in.len || !was_served_last(self) ||
      self->replies.n_in_flight > 0 || self->server->stopping || self->epoll_fd != self->server->epoll_fd)
    return FALSE;
  const struct timeval timeout = {.tv_usec = BLOCKING_READ_TIMEOUT_US};
  return !self->is_watched ||
         (setsockopt(self->channel.fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 && unwatch(self));
}

/* Yielding lets any other work on this core run, and the spin then ends late. A failure makes the next spins rarer. */
void rg_connection_spin_for_input(RgConnection *self) {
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
    if (!rg_reply_queue_is_empty(&self->replies)) /* a full socket is not reported, and its client may have stalled */
      rg_connection_begin_wait(self, RG_WAIT_OUTPUT);
    if (rearm || self->replies.n_in_flight == 0)
      rg_connection_watch(self, self->events);
    if (rg_connection_try_release(self))
      break;
  }
  if (rearm)
    rearm_released(self, epoll_fd);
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

void rg_connection_begin_wait(RgConnection *self, RgWait what) {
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

RgTurnOutcome rg_connection_wait_for(RgConnection *self, RgWait what) {
  /* Rearming reports the socket only if it is ready. With no input left to read, that needs EPOLLOUT. */
  gboolean awaits_rearm = what == RG_WAIT_MEMORY || what == RG_WAIT_TIME;
  gboolean watches_output = what == RG_WAIT_OUTPUT || awaits_rearm || rg_channel_waits_to_send(&self->channel);
  if (!rg_connection_watch(self, self->events | (watches_output ? EPOLLOUT : 0)))
    return RG_TURN_CLOSE;
  if (self->channel.tls != NULL)
    rg_channel_charge(&self->channel, self->server->budget);
  rg_connection_begin_wait(self, what);
  return RG_TURN_WAIT;
}
