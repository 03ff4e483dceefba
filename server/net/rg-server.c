#include "server/net/rg-server.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/rg-lock.h"
#include "server/net/rg-connection-table.h"
#include "server/net/rg-workers.h"

enum {
  REAP_INTERVAL_MS = 100,
  URGENT_REAP_INTERVAL_MS = 10,
  STOPPING_REAP_INTERVAL_US = 1000,
  STOP_TIMEOUT_US = 5 * G_USEC_PER_SEC,
  ACCEPTS_AT_ONCE = 64,
};

struct RgServer {
  RgServerOptions options;
  RgServerContext context;
  GPtrArray *listeners;
  RgMetrics *metrics;
  RgSlowLog *slow_log;
  RgConnectionTable *connections;
  RgWorkers *workers;
  atomic_bool aborting;

  /* The acceptor thread accepts connections, and reaps those that time out. */
  pthread_t acceptor;
  gboolean has_acceptor;
  int wakeup_fd;
  gboolean cannot_accept;
};

/* ---- The workers' side ---- */

typedef struct {
  RgServer *server;
  RgWorkerContext context;
} Worker;

static gpointer start_worker(gpointer data) {
  RgServer *self = data;
  RgBudget *budget = self->context.budget;
  Worker *worker = g_new0(Worker, 1);
  worker->server = self;
  worker->context.spare_in.budget = worker->context.spare_out.budget = budget;
  worker->context.call = (RgCallState){
      .call = {.store = self->options.store,
               .budget = budget,
               .slow_log = self->slow_log,
               .max_reply_bytes = rg_budget_max_reply_bytes(budget)},
      .counters = rg_metrics_add_thread(self->metrics),
      .slow_call_ns = self->options.slow_call_ms * 1000 * 1000,
      .aborting = &self->aborting,
  };
  return worker;
}

static void free_spare_buffers(gpointer state) {
  Worker *worker = state;
  rg_buffer_clear(&worker->context.spare_in);
  rg_buffer_clear(&worker->context.spare_out);
}

static gboolean take_turn(gpointer state, const struct epoll_event *event) {
  Worker *worker = state;
  RgConnection *connection = event->data.ptr;
  if (rg_connection_notify(connection, event->events) && !rg_connection_serve(connection, &worker->context))
    rg_connection_table_close(worker->server->connections, connection);

  if (worker->context.spare_in.capacity + worker->context.spare_out.capacity <= (gsize)RG_BUFFER_FREE_BYTES * 2)
    return FALSE;
  if (rg_budget_is_mostly_free(worker->server->context.budget))
    return TRUE;
  free_spare_buffers(worker);
  return FALSE;
}

static void finish_worker(gpointer state) {
  free_spare_buffers(state);
  g_free(state);
}

static guint64 read_anonymous_bytes(void) {
  static const char label[] = "RssAnon:";
  g_autofree char *status = NULL;
  const char *line = g_file_get_contents("/proc/self/status", &status, NULL, NULL) ? strstr(status, label) : NULL;
  return line != NULL ? g_ascii_strtoull(line + strlen(label), NULL, 10) * 1024 : 0;
}

/* Each running call may hold a large row inside the store, so the pool grows only slowly once memory is used up. */
static gboolean has_memory(gpointer data) {
  const RgServer *self = data;
  return self->options.process_bytes == 0 || read_anonymous_bytes() < self->options.process_bytes;
}

/* A memtable is allocated from the malloc arenas of the workers that wrote it, and glibc keeps each at its peak
 * size. */
void rg_server_trim_memory(RgServer *self) {
  if (read_anonymous_bytes() > self->options.process_bytes / 4 * 3)
    malloc_trim(0);
}

static const RgWorkerCallbacks callbacks = {start_worker, take_turn, free_spare_buffers, finish_worker, has_memory};

/* ---- The acceptor ---- */

static gboolean lacks_resources(int cause) {
  return cause == EMFILE || cause == ENFILE || cause == ENOBUFS || cause == ENOMEM;
}

/* Returns FALSE if descriptors or memory have run out. The clients then wait in the listen backlog. */
static gboolean accept_pending(RgServer *self, RgListener *listener) {
  guint accepted = 0;
  while (accepted < ACCEPTS_AT_ONCE && rg_connection_table_accept(self->connections, listener))
    accepted++;
  int cause = errno;
  gboolean failed = accepted < ACCEPTS_AT_ONCE && lacks_resources(cause);
  if (failed && !self->cannot_accept)
    g_warning("New connections must wait: %s", g_strerror(cause));
  self->cannot_accept = failed;
  return !failed;
}

static void *run_acceptor(void *data) {
  RgServer *self = data;
  pthread_setname_np(pthread_self(), "rg-acceptor");
  guint n_listeners = self->listeners->len;
  g_autofree struct pollfd *fds = g_new0(struct pollfd, n_listeners + 1);
  fds[0] = (struct pollfd){.fd = self->wakeup_fd, .events = POLLIN};
  for (guint i = 0; i < n_listeners; i++)
    fds[i + 1] = (struct pollfd){.fd = ((RgListener *)self->listeners->pdata[i])->fd, .events = POLLIN};

  int pause_ms = REAP_INTERVAL_MS;
  gint64 next_reap_us = 0;
  guint n_fds = n_listeners + 1;
  while (!self->context.stopping) {
    gboolean idle = n_fds > 1 && rg_connection_table_stats(self->connections).connections == 0;
    poll(fds, n_fds, idle ? -1 : pause_ms);
    for (guint i = 1; i < n_fds; i++) {
      if (fds[i].revents != 0 && !accept_pending(self, self->listeners->pdata[i - 1]))
        n_fds = 1; /* stop polling the listeners until the next reap */
    }
    gint64 now_us = g_get_monotonic_time();
    if (now_us >= next_reap_us) {
      pause_ms =
          rg_connection_table_reap(self->connections, RG_REAP_NORMAL) ? URGENT_REAP_INTERVAL_MS : REAP_INTERVAL_MS;
      next_reap_us = now_us + (gint64)pause_ms * 1000;
      n_fds = n_listeners + 1;
    }
  }
  return NULL;
}

/* ---- Starting and stopping ---- */

static guint max_connections(void) {
  struct rlimit descriptors = {0};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return (guint)MIN(descriptors.rlim_cur / 2, (rlim_t)RG_MAX_CONNECTIONS);
}

RgServer *rg_server_new(const RgServerOptions *options) {
  RgServer *self = g_new0(RgServer, 1);
  self->options = *options;
  self->context.epoll_fd = self->wakeup_fd = -1;
  self->context.budget = rg_budget_new(options->buffer_bytes);
  self->context.protocols = g_ptr_array_new();
  self->listeners = g_ptr_array_new_with_free_func((GDestroyNotify)rg_listener_free);
  self->metrics = rg_metrics_new();
  self->slow_log = rg_slow_log_new();
  self->connections = rg_connection_table_new(&self->context, max_connections());
  return self;
}

void rg_server_add_protocol(RgServer *self, RgProtocol *protocol) {
  g_ptr_array_add(self->context.protocols, protocol);
}

void rg_server_add_listener(RgServer *self, RgListener *listener) {
  g_ptr_array_add(self->listeners, listener);
}

void rg_server_set_tls(RgServer *self, RgTlsServer *tls_server) {
  self->context.tls_server = tls_server;
}

gboolean rg_server_start(RgServer *self, GError **error) {
  self->context.epoll_fd = epoll_create1(EPOLL_CLOEXEC);
  self->wakeup_fd = eventfd(0, EFD_CLOEXEC);
  if (self->context.epoll_fd < 0 || self->wakeup_fd < 0)
    return rg_fail(error, RG_ERROR_IO, "Cannot watch sockets: %s", g_strerror(errno));
  self->workers = rg_workers_new(self->context.epoll_fd, self->options.n_workers, &callbacks, self, error);
  if (self->workers == NULL)
    return FALSE;
  for (guint i = 0; i < self->listeners->len; i++) {
    if (!rg_listener_open(self->listeners->pdata[i], error))
      return FALSE;
  }
  int failure = pthread_create(&self->acceptor, NULL, run_acceptor, self);
  self->has_acceptor = failure == 0;
  return self->has_acceptor || rg_fail(error, RG_ERROR_IO, "Cannot start a thread: %s", g_strerror(failure));
}

static void close_ports(RgServer *self) {
  if (self->has_acceptor) {
    eventfd_write(self->wakeup_fd, 1);
    pthread_join(self->acceptor, NULL);
    self->has_acceptor = FALSE;
    for (guint i = 0; i < self->listeners->len; i++)
      accept_pending(self, self->listeners->pdata[i]); /* they may have sent a call already */
  }
  g_ptr_array_set_size(self->listeners, 0);
}

void rg_server_stop(RgServer *self) {
  self->context.stopping = TRUE;
  close_ports(self);
  gint64 deadline_us = g_get_monotonic_time() + STOP_TIMEOUT_US;
  while (rg_connection_table_stats(self->connections).connections > 0) {
    self->aborting = g_get_monotonic_time() > deadline_us;
    rg_connection_table_reap(self->connections, self->aborting ? RG_REAP_ALL : RG_REAP_STOPPING);
    g_usleep(STOPPING_REAP_INTERVAL_US);
  }
  g_clear_pointer(&self->workers, rg_workers_free);
}

void rg_server_free(RgServer *self) {
  rg_server_stop(self);
  if (self->context.epoll_fd >= 0)
    close(self->context.epoll_fd);
  if (self->wakeup_fd >= 0)
    close(self->wakeup_fd);
  rg_connection_table_free(self->connections);
  rg_slow_log_free(self->slow_log);
  rg_metrics_free(self->metrics);
  g_ptr_array_unref(self->listeners);
  g_ptr_array_unref(self->context.protocols);
  rg_budget_free(self->context.budget);
  g_free(self);
}

RgServerStats rg_server_stats(RgServer *self) {
  RgServerStats stats = rg_connection_table_stats(self->connections);
  stats.workers = rg_workers_count(self->workers);
  stats.process_limit_bytes = self->options.process_bytes;
  stats.buffer_bytes = rg_budget_used_bytes(self->context.budget);
  stats.buffer_limit_bytes = self->options.buffer_bytes;
  stats.anonymous_bytes = read_anonymous_bytes();
  return stats;
}

RgMetrics *rg_server_metrics(RgServer *self) {
  return self->metrics;
}
