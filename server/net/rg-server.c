#include "server/net/rg-server.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/rg-cores.h"
#include "server/net/rg-workers.h"

enum {
  REAP_INTERVAL_MS = 100,
  URGENT_REAP_INTERVAL_MS = 10,
  STOPPING_REAP_INTERVAL_US = 1000,
  STOP_TIMEOUT_US = 5 * G_USEC_PER_SEC,
  ACCEPTS_AT_ONCE = 64,
  HOUSEKEEPING_INTERVAL_MS = 500,
};

struct RgServer {
  RgServerContext context;
  RgConnectionTable *connections;
  RgWorkers *workers;

  /* The acceptor thread accepts connections, and reaps those that time out. */
  pthread_t acceptor;
  gboolean has_acceptor;
  gboolean cannot_accept;
};

/* ---- The acceptor ---- */

/* Returns FALSE if descriptors or memory have run out. The clients then wait in the listen backlog. */
static gboolean accept_pending(RgServer *self, RgListener *listener) {
  guint accepted = 0;
  while (accepted < ACCEPTS_AT_ONCE && rg_connection_table_accept(self->connections, listener))
    accepted++;
  int cause = errno;
  gboolean failed =
      accepted < ACCEPTS_AT_ONCE && (cause == EMFILE || cause == ENFILE || cause == ENOBUFS || cause == ENOMEM);
  if (failed && !self->cannot_accept)
    g_warning("New connections must wait: %s", g_strerror(cause));
  self->cannot_accept = failed;
  return !failed;
}

/* A connection that begins to wait clears the flag, and wakes the acceptor. */
static void sleep_if_none_waits(RgServer *self) {
  self->context.acceptor_asleep = TRUE;
  if (rg_connection_table_needs_reaping(self->connections))
    self->context.acceptor_asleep = FALSE;
}

static void *run_acceptor(void *data) {
  RgServer *self = data;
  pthread_setname_np(pthread_self(), "rg-acceptor");
  const GPtrArray *listeners = self->context.options.listeners;
  g_autofree struct pollfd *fds = g_new0(struct pollfd, listeners->len + 1);
  fds[0] = (struct pollfd){.fd = self->context.acceptor_fd, .events = POLLIN};
  for (guint i = 0; i < listeners->len; i++)
    fds[i + 1] = (struct pollfd){.fd = ((RgListener *)listeners->pdata[i])->fd, .events = POLLIN};

  int pause_ms = REAP_INTERVAL_MS;
  gint64 next_reap_us = 0;
  guint n_fds = listeners->len + 1;
  while (!self->context.stopping) {
    poll(fds, n_fds, n_fds > 1 && self->context.acceptor_asleep ? -1 : pause_ms);
    if (fds[0].revents != 0)
      eventfd_read(fds[0].fd, &(eventfd_t){0});
    for (guint i = 1; i < n_fds; i++) {
      if (fds[i].revents != 0 && !accept_pending(self, listeners->pdata[i - 1]))
        n_fds = 1; /* stop polling the listeners until the next reap */
    }
    gint64 now_us = g_get_monotonic_time();
    if (now_us >= next_reap_us) {
      pause_ms =
          rg_connection_table_reap(self->connections, RG_REAP_NORMAL) ? URGENT_REAP_INTERVAL_MS : REAP_INTERVAL_MS;
      next_reap_us = now_us + (gint64)pause_ms * 1000;
      n_fds = listeners->len + 1;
      sleep_if_none_waits(self);
    }
  }
  return NULL;
}

/* ---- Starting and stopping ---- */

RgServer *rg_server_new(const RgServerOptions *options) {
  RgServer *self = g_new0(RgServer, 1);
  self->context.options = *options;
  self->context.epoll_fd = self->context.acceptor_fd = self->context.activity_fd = -1;
  g_autoptr(GArray) cores = rg_list_cores();
  self->context.owns_cores = !options->calls_block && cores->len > 1 && cores->len == rg_count_cores();
  self->context.budget = rg_budget_new(options->buffer_bytes);
  self->connections = rg_connection_table_new(&self->context);
  return self;
}

gboolean rg_server_start(RgServer *self, RgProtocol *const *protocols, GError **error) {
  self->context.protocols = protocols;
  self->context.epoll_fd = epoll_create1(EPOLL_CLOEXEC);
  self->context.acceptor_fd = eventfd(0, EFD_CLOEXEC);
  self->context.activity_fd = eventfd(0, EFD_CLOEXEC);
  if (self->context.epoll_fd < 0 || self->context.acceptor_fd < 0 || self->context.activity_fd < 0)
    return rg_fail(error, RG_ERROR_IO, "Cannot watch sockets: %s", g_strerror(errno));
  self->workers = rg_workers_new(&self->context, self->connections, error);
  if (self->workers == NULL)
    return FALSE;
  /* Backwards, so that whoever sees the first address open finds the others open too. */
  for (guint i = self->context.options.listeners->len; i-- > 0;) {
    if (!rg_listener_open(self->context.options.listeners->pdata[i], error))
      return FALSE;
  }
  int failure = pthread_create(&self->acceptor, NULL, run_acceptor, self);
  self->has_acceptor = failure == 0;
  return self->has_acceptor || rg_fail(error, RG_ERROR_IO, "Cannot start a thread: %s", g_strerror(failure));
}

static void close_ports(RgServer *self) {
  GPtrArray *listeners = self->context.options.listeners;
  if (self->has_acceptor) {
    eventfd_write(self->context.acceptor_fd, 1);
    pthread_join(self->acceptor, NULL);
    self->has_acceptor = FALSE;
    for (guint i = 0; i < listeners->len; i++)
      accept_pending(self, listeners->pdata[i]); /* they may have sent a call already */
  }
  g_ptr_array_set_size(listeners, 0);
}

void rg_server_stop(RgServer *self) {
  self->context.stopping = TRUE;
  close_ports(self);
  gint64 deadline_us = g_get_monotonic_time() + STOP_TIMEOUT_US;
  while (rg_connection_table_stats(self->connections).connections > 0) {
    self->context.aborting = g_get_monotonic_time() > deadline_us;
    rg_connection_table_reap(self->connections, self->context.aborting ? RG_REAP_ALL : RG_REAP_STOPPING);
    g_usleep(STOPPING_REAP_INTERVAL_US);
  }
  g_clear_pointer(&self->workers, rg_workers_free);
}

void rg_server_free(RgServer *self) {
  rg_server_stop(self);
  const int fds[] = {self->context.epoll_fd, self->context.acceptor_fd, self->context.activity_fd};
  for (gsize i = 0; i < G_N_ELEMENTS(fds); i++) {
    if (fds[i] >= 0)
      close(fds[i]);
  }
  rg_connection_table_free(self->connections);
  rg_slow_log_clear(&self->context.slow_log);
  rg_metrics_clear(&self->context.metrics);
  g_free(self->context.budget);
  g_free(self);
}

RgServerStats rg_server_stats(RgServer *self) {
  RgServerStats stats = rg_connection_table_stats(self->connections);
  stats.workers = rg_workers_count(self->workers);
  stats.process_limit_bytes = self->context.options.process_bytes;
  stats.buffer_bytes = rg_budget_used_bytes(self->context.budget);
  stats.buffer_limit_bytes = self->context.options.buffer_bytes;
  stats.anonymous_bytes = rg_read_anonymous_bytes();
  if (self->context.options.access != NULL)
    stats.failed_logins = rg_access_count_failed_logins(self->context.options.access);
  if (self->context.options.tls_server != NULL)
    stats.certificate_expiry_s = rg_tls_server_expiry_s(self->context.options.tls_server);
  return stats;
}

RgMetrics *rg_server_metrics(RgServer *self) {
  return &self->context.metrics;
}

/* A write buffer comes from the malloc arenas of the workers that wrote it, and glibc keeps each at its peak size. */
gboolean rg_server_trim_memory(RgServer *self) {
  gboolean is_near_budget = rg_read_anonymous_bytes() > self->context.options.process_bytes / 8 * 5;
  if (is_near_budget)
    malloc_trim(0);
  return is_near_budget;
}

void rg_server_sleep(RgServer *self, int fd, int idle_timeout_ms) {
  struct pollfd fds[] = {{.fd = fd, .events = POLLIN}, {.fd = self->context.activity_fd, .events = POLLIN}};
  if (!rg_workers_are_idle(self->workers))
    poll(fds, 1, HOUSEKEEPING_INTERVAL_MS);
  else if (poll(fds, 2, idle_timeout_ms) > 0 && fds[1].revents != 0)
    eventfd_read(fds[1].fd, &(eventfd_t){0});
}
