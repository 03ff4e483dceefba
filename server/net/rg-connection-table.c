#include "server/net/rg-connection-table.h"

#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/rg-lock.h"
#include "base/rg-log-limiter.h"

enum {
  /* Timeouts for silence in the middle of a request. The short one applies until a connection has sent one complete
   * request, since it is probably not an HBase client. */
  SHORT_READ_TIMEOUT_US = 2500 * 1000,
  READ_TIMEOUT_US = 60 * G_USEC_PER_SEC,
  WORTH_EVICTING_BYTES = 1024,
  SOON_US = 100 * 1000,
};

struct RgConnectionTable {
  RgServerContext *server;
  guint max_connections;
  GPtrArray *all; /* open or closed; only the acceptor uses it */
  RgLogLimiter warnings;

  RgLock lock;       /* guards the rest, and keeps a connection from being closed or reopened */
  GPtrArray *closed; /* ready to be used again */
  RgServerStats stats;
};

RgConnectionTable *rg_connection_table_new(RgServerContext *server) {
  struct rlimit descriptors = {0};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  RgConnectionTable *self = g_new0(RgConnectionTable, 1);
  self->server = server;
  self->max_connections = (guint)MIN(descriptors.rlim_cur / 2, (rlim_t)RG_MAX_CONNECTIONS);
  self->all = g_ptr_array_new_with_free_func(g_free);
  self->closed = g_ptr_array_new();
  return self;
}

void rg_connection_table_free(RgConnectionTable *self) {
  g_ptr_array_unref(self->closed);
  g_ptr_array_unref(self->all);
  g_free(self);
}

RgServerStats rg_connection_table_stats(RgConnectionTable *self) {
  RG_HOLD(&self->lock);
  return self->stats;
}

static RgConnection *take_unused(RgConnectionTable *self) {
  if (self->closed->len > 0)
    return g_ptr_array_steal_index_fast(self->closed, self->closed->len - 1);
  RgConnection *connection = g_new0(RgConnection, 1);
  g_ptr_array_add(self->all, connection);
  return connection;
}

static gboolean register_connection(RgConnectionTable *self, int fd, guint listener_tag, const RgAddress *local,
                                    const RgPeer *peer) {
  RG_HOLD(&self->lock);
  if (self->stats.connections < self->max_connections) {
    RgConnection *connection = take_unused(self);
    connection->listener_tag = listener_tag;
    connection->local = *local;
    connection->peer = *peer;
    if (rg_connection_open(connection, self->server, fd)) {
      self->stats.connections++;
      self->stats.accepted++;
      return TRUE;
    }
    g_ptr_array_add(self->closed, connection);
  }
  self->stats.refused++;
  return FALSE;
}

gboolean rg_connection_table_accept(RgConnectionTable *self, RgListener *listener) {
  RgAddress local;
  RgPeer peer;
  int fd = rg_listener_accept(listener, &local, &peer);
  if (fd < 0)
    return FALSE;
  if (!register_connection(self, fd, listener->tag, &local, &peer)) {
    close(fd);
    if (rg_log_limiter_allows(&self->warnings))
      g_warning("Refusing connections: the limit is %u, which `ulimit -n` sets", self->max_connections);
  }
  return TRUE;
}

void rg_connection_table_close(RgConnectionTable *self, RgConnection *connection) {
  if (!rg_connection_close(connection))
    return;
  RG_HOLD(&self->lock);
  close(connection->channel.fd);
  g_ptr_array_add(self->closed, connection);
  self->stats.connections--;
}

/* It looks for input before it takes ownership, which would delay the reply of a lone caller. */
void rg_connection_table_watch(RgConnectionTable *self, RgConnection *connection) {
  RG_HOLD(&self->lock);
  if (rg_connection_unread_bytes(connection) > 0 && rg_connection_try_own(connection))
    rg_connection_release(connection, TRUE);
}

void rg_connection_table_share(RgConnectionTable *self, RgConnection *connection) {
  RG_HOLD(&self->lock);
  rg_connection_move(connection, self->server->epoll_fd);
  rg_connection_release(connection, TRUE);
}

gboolean rg_connection_table_needs_reaping(RgConnectionTable *self) {
  for (guint i = 0; i < self->all->len; i++) {
    if (((RgConnection *)self->all->pdata[i])->waits_for != RG_WAIT_NOTHING)
      return TRUE;
  }
  return FALSE;
}

static void evict(RgConnectionTable *self, RgConnection *connection, const char *reason) {
  if (rg_log_limiter_allows(&self->warnings)) {
    g_autofree char *client = rg_peer_show(&connection->peer);
    g_warning("Closing the connection from %s: %s", client, reason);
  }
  rg_lock(&self->lock);
  self->stats.evicted++;
  rg_unlock(&self->lock);
  rg_connection_table_close(self, connection);
}

/* A client whose input is waiting for a worker has not stalled: that delay is ours. */
static gboolean is_stalled(const RgConnection *connection, gint64 now_us) {
  if (now_us < connection->stalls_at_us || connection->waits_for == RG_WAIT_MEMORY ||
      connection->waits_for == RG_WAIT_NOTHING)
    return FALSE;
  gboolean wants_input = connection->waits_for == RG_WAIT_INPUT || connection->waits_for == RG_WAIT_HANDSHAKE;
  return !wants_input || rg_connection_unread_bytes(connection) == 0;
}

static gboolean is_done(const RgConnection *connection, RgReapMode mode, gint64 now_us) {
  RgWait waits_for = connection->waits_for;
  if (mode == RG_REAP_NORMAL)
    return waits_for == RG_WAIT_LINGER && now_us - connection->last_activity_us > SHORT_READ_TIMEOUT_US;
  if (mode == RG_REAP_ALL || waits_for == RG_WAIT_TIME)
    return TRUE;
  if (connection->replies.n_in_flight > 0 && waits_for != RG_WAIT_OUTPUT)
    return FALSE;
  if (waits_for == RG_WAIT_NOTHING)
    return rg_connection_unread_bytes(connection) == 0;
  return is_stalled(connection, now_us) || (waits_for == RG_WAIT_LINGER && rg_connection_unsent_bytes(connection) == 0);
}

static gboolean has_read_timed_out(const RgConnection *connection, gint64 now_us) {
  gboolean trusted = connection->has_sent_request && connection->step != RG_STEP_NEED_INPUT_SOON;
  gint64 timeout_us = trusted ? READ_TIMEOUT_US : SHORT_READ_TIMEOUT_US;
  return connection->waits_for == RG_WAIT_INPUT && now_us - connection->last_activity_us > timeout_us &&
         is_stalled(connection, now_us);
}

static gboolean has_handshake_timed_out(const RgConnection *connection, gint64 now_us) {
  return connection->waits_for == RG_WAIT_HANDSHAKE && now_us > connection->channel.handshake_deadline_us &&
         rg_connection_unread_bytes(connection) == 0;
}

static gboolean starves_others(RgConnectionTable *self, RgConnection *connection, gint64 now_us) {
  gboolean holds_too_much =
      rg_connection_held_bytes(connection) >= WORTH_EVICTING_BYTES && !rg_budget_is_mostly_free(self->server->budget);
  return (rg_connection_has_overflow(connection) || holds_too_much) && is_stalled(connection, now_us);
}

static int compare_largest_first(gconstpointer left, gconstpointer right) {
  gsize a = rg_connection_held_bytes(*(RgConnection *const *)left);
  gsize b = rg_connection_held_bytes(*(RgConnection *const *)right);
  return (a < b) - (a > b);
}

/* Returns: (transfer container): the connections to look at, now owned by the caller, largest first. */
static GPtrArray *own_waiting(RgConnectionTable *self, RgReapMode mode) {
  GPtrArray *waiting = g_ptr_array_new();
  for (guint i = 0; i < self->all->len; i++) {
    RgConnection *connection = self->all->pdata[i];
    if ((mode != RG_REAP_NORMAL || connection->waits_for != RG_WAIT_NOTHING) && rg_connection_try_own(connection))
      g_ptr_array_add(waiting, connection);
  }
  g_ptr_array_sort(waiting, compare_largest_first);
  return waiting;
}

gboolean rg_connection_table_reap(RgConnectionTable *self, RgReapMode mode) {
  g_autoptr(GPtrArray) waiting = own_waiting(self, mode);
  gboolean memory_is_short = rg_budget_is_short(self->server->budget);
  gint64 now_us = g_get_monotonic_time();
  guint n_kept = 0;
  for (guint i = 0; i < waiting->len; i++) {
    RgConnection *connection = waiting->pdata[i];
    rg_connection_note_progress(connection, now_us);
    if (is_done(connection, mode, now_us))
      rg_connection_table_close(self, connection);
    else if (has_read_timed_out(connection, now_us))
      evict(self, connection, "it fell silent in the middle of a request");
    else if (has_handshake_timed_out(connection, now_us))
      evict(self, connection, "it has not finished its TLS handshake in time");
    else if (memory_is_short && starves_others(self, connection, now_us))
      evict(self, connection, "it has stalled, and others need the memory that it holds");
    else
      waiting->pdata[n_kept++] = connection;
  }

  gboolean is_urgent = FALSE;
  RG_HOLD(&self->lock);
  while (n_kept > 0) { /* the smallest get the first chance */
    RgConnection *connection = waiting->pdata[--n_kept];
    gboolean lacks_memory = connection->waits_for == RG_WAIT_MEMORY;
    gint64 due_us = connection->waits_for == RG_WAIT_TIME ? connection->resume_us : G_MAXINT64;
    is_urgent |= lacks_memory || due_us < now_us + SOON_US;
    rg_connection_release(connection, lacks_memory || due_us <= now_us);
  }
  return is_urgent;
}
