#include "server/net/rg-server.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/rg-lock.h"
#include "server/net/rg-roster.h"
#include "server/net/rg-workers.h"

enum {
  SWEEP_MS = 100,
  URGENT_SWEEP_MS = 10,
  STOPPING_SWEEP_US = 1000,
  STOP_PATIENCE_US = 5 * G_USEC_PER_SEC,
  ACCEPTS_AT_ONCE = 64,
};

struct RgServer {
  RgServerOptions options;
  RgHall hall;
  GPtrArray *listeners;
  RgMetrics *metrics;
  RgSlowLog *slow_log;
  RgRoster *roster;
  RgWorkers *workers;
  atomic_bool giving_up;

  /* The doorman accepts and sweeps. */
  pthread_t doorman;
  gboolean has_doorman;
  int doorbell_fd;
  gboolean cannot_accept;
};

/* ---- The workers' side ---- */

typedef struct {
  RgServer *server;
  RgDesk desk;
} Worker;

static gpointer start_worker(gpointer data) {
  RgServer *self = data;
  RgBudget *budget = self->hall.budget;
  Worker *worker = g_new0(Worker, 1);
  worker->server = self;
  worker->desk.spare_in.budget = worker->desk.spare_out.budget = budget;
  worker->desk.call = (RgCallState){
      .call = {.store = self->options.store,
               .budget = budget,
               .slow_log = self->slow_log,
               .max_reply_bytes = rg_budget_max_reply_bytes(budget)},
      .tally = rg_metrics_add_tally(self->metrics),
      .slow_call_ns = self->options.slow_call_ms * 1000 * 1000,
      .giving_up = &self->giving_up,
  };
  return worker;
}

static void shed_buffers(gpointer state) {
  Worker *worker = state;
  rg_buffer_clear(&worker->desk.spare_in);
  rg_buffer_clear(&worker->desk.spare_out);
}

static gboolean take_turn(gpointer state, const struct epoll_event *event) {
  Worker *worker = state;
  RgConnection *connection = event->data.ptr;
  if (rg_connection_notify(connection, event->events) && !rg_connection_serve(connection, &worker->desk))
    rg_roster_close(worker->server->roster, connection);

  if (worker->desk.spare_in.capacity + worker->desk.spare_out.capacity <= (gsize)RG_BUFFER_FREE_BYTES * 2)
    return FALSE;
  if (rg_budget_is_roomy(worker->server->hall.budget))
    return TRUE;
  shed_buffers(worker);
  return FALSE;
}

static void finish_worker(gpointer state) {
  shed_buffers(state);
  g_free(state);
}

static guint64 read_anonymous_bytes(void) {
  static const char label[] = "RssAnon:";
  g_autofree char *status = NULL;
  const char *line = g_file_get_contents("/proc/self/status", &status, NULL, NULL) ? strstr(status, label) : NULL;
  return line != NULL ? g_ascii_strtoull(line + strlen(label), NULL, 10) * 1024 : 0;
}

/* Each running call may hold a large row inside the store, so their number must not grow unchecked. */
static gboolean has_room(gpointer data) {
  const RgServer *self = data;
  return self->options.process_bytes == 0 || read_anonymous_bytes() < self->options.process_bytes;
}

/* A memtable lies in the arenas of whichever workers wrote it, and glibc keeps each arena at its greatest size. */
void rg_server_trim_memory(RgServer *self) {
  if (read_anonymous_bytes() > self->options.process_bytes / 4 * 3)
    malloc_trim(0);
}

static const RgWork work = {start_worker, take_turn, shed_buffers, finish_worker, has_room};

/* ---- The doorman ---- */

static gboolean lacks_resources(int cause) {
  return cause == EMFILE || cause == ENFILE || cause == ENOBUFS || cause == ENOMEM;
}

/* Returns FALSE if the system cannot give us a socket. The clients then wait in the listener's queue. */
static gboolean admit_waiting(RgServer *self, RgListener *listener) {
  guint admitted = 0;
  while (admitted < ACCEPTS_AT_ONCE && rg_roster_admit(self->roster, listener))
    admitted++;
  int cause = errno;
  gboolean failed = admitted < ACCEPTS_AT_ONCE && lacks_resources(cause);
  if (failed && !self->cannot_accept)
    g_warning("New connections must wait: %s", g_strerror(cause));
  self->cannot_accept = failed;
  return !failed;
}

static guint count_connections(RgServer *self) {
  RgServerFigures figures;
  rg_roster_read_figures(self->roster, &figures);
  return figures.connections;
}

static void *run_doorman(void *data) {
  RgServer *self = data;
  pthread_setname_np(pthread_self(), "rg-doorman");
  guint n_listeners = self->listeners->len;
  g_autofree struct pollfd *doors = g_new0(struct pollfd, n_listeners + 1);
  doors[0] = (struct pollfd){.fd = self->doorbell_fd, .events = POLLIN};
  for (guint i = 0; i < n_listeners; i++)
    doors[i + 1] = (struct pollfd){.fd = ((RgListener *)self->listeners->pdata[i])->fd, .events = POLLIN};

  int pause_ms = SWEEP_MS;
  gint64 next_sweep_us = 0;
  guint n_doors = n_listeners + 1;
  while (!self->hall.stopping) {
    gboolean idle = n_doors > 1 && count_connections(self) == 0;
    poll(doors, n_doors, idle ? -1 : pause_ms);
    for (guint i = 1; i < n_doors; i++) {
      if (doors[i].revents != 0 && !admit_waiting(self, self->listeners->pdata[i - 1]))
        n_doors = 1; /* until the next sweep */
    }
    gint64 now_us = g_get_monotonic_time();
    if (now_us >= next_sweep_us) {
      pause_ms = rg_roster_sweep(self->roster, RG_SWEEP_USUAL) ? URGENT_SWEEP_MS : SWEEP_MS;
      next_sweep_us = now_us + (gint64)pause_ms * 1000;
      n_doors = n_listeners + 1;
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
  self->hall.epoll_fd = self->doorbell_fd = -1;
  self->hall.budget = rg_budget_new(options->buffer_bytes);
  self->hall.protocols = g_ptr_array_new();
  self->listeners = g_ptr_array_new_with_free_func((GDestroyNotify)rg_listener_free);
  self->metrics = rg_metrics_new();
  self->slow_log = rg_slow_log_new();
  self->roster = rg_roster_new(&self->hall, max_connections());
  return self;
}

void rg_server_add_protocol(RgServer *self, RgProtocol *protocol) {
  g_ptr_array_add(self->hall.protocols, protocol);
}

void rg_server_add_listener(RgServer *self, RgListener *listener) {
  g_ptr_array_add(self->listeners, listener);
}

void rg_server_set_tls_gate(RgServer *self, RgTlsGate *gate) {
  self->hall.tls_gate = gate;
}

gboolean rg_server_start(RgServer *self, GError **error) {
  self->hall.epoll_fd = epoll_create1(EPOLL_CLOEXEC);
  self->doorbell_fd = eventfd(0, EFD_CLOEXEC);
  if (self->hall.epoll_fd < 0 || self->doorbell_fd < 0)
    return rg_fail(error, RG_ERROR_IO, "Cannot watch sockets: %s", g_strerror(errno));
  self->workers = rg_workers_new(self->hall.epoll_fd, self->options.n_workers, &work, self, error);
  if (self->workers == NULL)
    return FALSE;
  for (guint i = 0; i < self->listeners->len; i++) {
    if (!rg_listener_open(self->listeners->pdata[i], error))
      return FALSE;
  }
  int failure = pthread_create(&self->doorman, NULL, run_doorman, self);
  self->has_doorman = failure == 0;
  return self->has_doorman || rg_fail(error, RG_ERROR_IO, "Cannot start a thread: %s", g_strerror(failure));
}

static void close_ports(RgServer *self) {
  if (self->has_doorman) {
    eventfd_write(self->doorbell_fd, 1);
    pthread_join(self->doorman, NULL);
    self->has_doorman = FALSE;
    for (guint i = 0; i < self->listeners->len; i++)
      admit_waiting(self, self->listeners->pdata[i]); /* they may have sent a call already */
  }
  g_ptr_array_set_size(self->listeners, 0);
}

void rg_server_stop(RgServer *self) {
  self->hall.stopping = TRUE;
  close_ports(self);
  gint64 deadline_us = g_get_monotonic_time() + STOP_PATIENCE_US;
  while (count_connections(self) > 0) {
    self->giving_up = g_get_monotonic_time() > deadline_us;
    rg_roster_sweep(self->roster, self->giving_up ? RG_SWEEP_ALL : RG_SWEEP_STOPPING);
    g_usleep(STOPPING_SWEEP_US);
  }
  g_clear_pointer(&self->workers, rg_workers_free);
}

void rg_server_free(RgServer *self) {
  rg_server_stop(self);
  if (self->hall.epoll_fd >= 0)
    close(self->hall.epoll_fd);
  if (self->doorbell_fd >= 0)
    close(self->doorbell_fd);
  rg_roster_free(self->roster);
  rg_slow_log_free(self->slow_log);
  rg_metrics_free(self->metrics);
  g_ptr_array_unref(self->listeners);
  g_ptr_array_unref(self->hall.protocols);
  rg_budget_free(self->hall.budget);
  g_free(self);
}

RgServerFigures rg_server_figures(RgServer *self) {
  RgServerFigures figures;
  rg_roster_read_figures(self->roster, &figures);
  figures.workers = rg_workers_count(self->workers);
  figures.process_limit_bytes = self->options.process_bytes;
  figures.buffer_bytes = rg_budget_used_bytes(self->hall.budget);
  figures.buffer_limit_bytes = rg_budget_limit_bytes(self->hall.budget);
  figures.anonymous_bytes = read_anonymous_bytes();
  return figures;
}

RgMetrics *rg_server_metrics(RgServer *self) {
  return self->metrics;
}
