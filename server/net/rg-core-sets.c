#include "server/net/rg-core-sets.h"

#include <sys/epoll.h>
#include <unistd.h>

#include "base/rg-cores.h"

enum {
  MAX_BATCH = 16,
  TICKS_PER_PERIOD = 5, /* a connection is busy if it had a turn in two periods in a row */
  MIN_BUSY_PER_CORE = 3,
};

struct RgCoreSet {
  RgCoreSets *sets;
  int core;
  int epoll_fd;
  atomic_uint n_placed; /* in this period */

  /* The batch. Whoever empties a slot owns its connection. Only the worker uses the counts. */
  RgConnection *_Atomic queue[MAX_BATCH];
  guint n_queued;
  guint n_taken;
};

struct RgCoreSets {
  RgServerContext *server;
  RgConnectionTable *connections;
  atomic_uint period;
  atomic_uint n_busy;     /* in this period */
  atomic_uint max_placed; /* for each set; 0 while the sets are not used */
  guint n_ticks;
  guint n_started;
  guint n_sets;
  RgCoreSet *sets[];
};

RgCoreSets *rg_core_sets_new(RgServerContext *server, RgConnectionTable *connections) {
  g_autoptr(GArray) cores = rg_list_cores();
  RgCoreSets *self = g_malloc0(sizeof *self + cores->len * sizeof(RgCoreSet *));
  self->server = server;
  self->connections = connections;
  for (; self->n_sets < cores->len; self->n_sets++) {
    self->sets[self->n_sets] = g_new(RgCoreSet, 1);
    *self->sets[self->n_sets] = (RgCoreSet){self, g_array_index(cores, int, self->n_sets), .epoll_fd = -1};
  }
  return self;
}

void rg_core_sets_free(RgCoreSets *self) {
  for (guint i = 0; i < self->n_sets; i++) {
    if (self->sets[i]->epoll_fd >= 0)
      close(self->sets[i]->epoll_fd);
    g_free(self->sets[i]);
  }
  g_free(self);
}

/* ---- Placing connections ---- */

static RgCoreSet *choose_set(const RgCoreSets *self, int incoming_core, guint max_placed) {
  RgCoreSet *emptiest = self->sets[0];
  for (guint i = 0; i < self->n_sets; i++) {
    if (self->sets[i]->core == incoming_core && self->sets[i]->n_placed < max_placed)
      return self->sets[i];
    emptiest = self->sets[i]->n_placed < emptiest->n_placed ? self->sets[i] : emptiest;
  }
  return emptiest;
}

void rg_core_sets_place(RgCoreSets *self, RgConnection *connection) {
  guint period = atomic_load_explicit(&self->period, memory_order_relaxed);
  if (G_LIKELY(connection->placed_in_period == period))
    return;
  gboolean is_busy = connection->placed_in_period + 1 == period && rg_connection_is_serial(connection);
  connection->placed_in_period = period;
  self->n_busy += is_busy;
  guint max_placed = self->max_placed;
  int core = -1, epoll_fd = self->server->epoll_fd;
  if (is_busy && max_placed > 0 &&
      getsockopt(connection->channel.fd, SOL_SOCKET, SO_INCOMING_CPU, &core, &(socklen_t){sizeof core}) == 0 &&
      core >= 0) {
    RgCoreSet *set = choose_set(self, core, max_placed);
    set->n_placed++;
    epoll_fd = set->epoll_fd;
  }
  rg_connection_move(connection, epoll_fd);
}

gboolean rg_core_sets_tick(RgCoreSets *self) {
  if (++self->n_ticks % TICKS_PER_PERIOD != 0)
    return FALSE;
  guint share = (atomic_exchange(&self->n_busy, 0) + self->n_sets - 1) / self->n_sets;
  gboolean is_wanted = share >= MIN_BUSY_PER_CORE;
  self->max_placed = is_wanted && self->n_started == self->n_sets ? share + share / 4 : 0;
  for (guint i = 0; i < self->n_sets; i++)
    self->sets[i]->n_placed = 0;
  self->period++;
  return is_wanted;
}

RgCoreSet *rg_core_sets_open_next(RgCoreSets *self, int stop_fd) {
  RgCoreSet *set = self->n_started < self->n_sets ? self->sets[self->n_started] : NULL;
  if (set == NULL || set->epoll_fd >= 0)
    return set;
  int fd = epoll_create1(EPOLL_CLOEXEC);
  if (fd >= 0 && epoll_ctl(fd, EPOLL_CTL_ADD, stop_fd, &(struct epoll_event){.events = EPOLLIN}) == 0)
    set->epoll_fd = fd;
  else if (fd >= 0)
    close(fd);
  return set->epoll_fd >= 0 ? set : NULL;
}

void rg_core_sets_mark_started(RgCoreSets *self) {
  self->n_started++;
}

void rg_core_set_take_over(RgCoreSet *self) {
  for (gsize i = 0; i < G_N_ELEMENTS(self->queue); i++) {
    RgConnection *connection = atomic_exchange(&self->queue[i], NULL);
    if (connection != NULL)
      rg_connection_table_share(self->sets->connections, connection);
  }
  struct epoll_event events[MAX_BATCH];
  for (int count = MAX_BATCH; count == MAX_BATCH;) {
    count = epoll_wait(self->epoll_fd, events, MAX_BATCH, 0);
    for (int i = 0; i < count; i++) {
      if (events[i].data.ptr != NULL && rg_connection_notify(events[i].data.ptr, events[i].events))
        rg_connection_table_share(self->sets->connections, events[i].data.ptr);
    }
  }
}

/* ---- Serving a set ---- */

void rg_core_set_pin(const RgCoreSet *self) {
  rg_pin_thread(self->core);
}

int rg_core_set_wait(RgCoreSet *self, int timeout_ms) {
  struct epoll_event events[MAX_BATCH];
  int count = epoll_wait(self->epoll_fd, events, MAX_BATCH, timeout_ms);
  self->n_queued = self->n_taken = 0;
  for (int i = 0; i < count; i++) {
    if (events[i].data.ptr == NULL)
      return -1;
    if (rg_connection_notify(events[i].data.ptr, events[i].events))
      atomic_store_explicit(&self->queue[self->n_queued++], events[i].data.ptr, memory_order_release);
  }
  return MAX(count, 0);
}

RgConnection *rg_core_set_take(RgCoreSet *self) {
  RgConnection *connection = NULL;
  while (connection == NULL && self->n_taken < self->n_queued)
    connection = atomic_exchange(&self->queue[self->n_taken++], NULL);
  return connection;
}
