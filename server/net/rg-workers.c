#include "server/net/rg-workers.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/rg-lock.h"
#include "server/net/rg-core-sets.h"

enum {
  TICK_US = 2000,           /* a turn that spans a whole tick is stuck */
  IDLE_TICKS_TO_SLEEP = 50, /* an idle server has no ticks */
  RAMP_UP_US = 3000,        /* a pause for each new worker, until its memory use shows */
  LOW_MEMORY_RAMP_UP_US = 200 * 1000,
  FREE_MEMORY_AFTER_MS = 1000,
  CACHE_LINE_BYTES = 64,
};

typedef struct {
  RgWorkers *pool;
  RgCoreSet *core_set; /* NULL for a worker of the shared set */
  pthread_t thread;
  guint seen_turn;  /* @turn at the watchdog's last sample */
  atomic_uint turn; /* odd during a turn */
  RgWorkerContext context;
  char padding[CACHE_LINE_BYTES];
} Worker;

struct RgWorkers {
  RgServerContext *server;
  RgConnectionTable *connections;
  int stop_fd;           /* in the epoll set, with a NULL pointer */
  RgCoreSets *core_sets; /* nullable */
  guint n_least;
  atomic_uint n_wanted;
  atomic_uint n_active; /* changes under @lock */
  atomic_bool watchdog_asleep;

  RgLock lock; /* guards the rest */
  RgCond watchdog_needed;
  RgCond worker_needed;
  gboolean stopping;
  guint n_unparking; /* counted as active, but not yet awake */
  guint n_started;
  gint64 next_growth_us;
  Worker *workers[RG_MAX_WORKERS];
  GPtrArray *pinned; /* of Worker */
  pthread_t watchdog;
  gboolean has_watchdog;
};

static void wake_watchdog(RgWorkers *self) {
  RG_HOLD(&self->lock);
  self->watchdog_asleep = FALSE;
  rg_cond_broadcast(&self->watchdog_needed);
}

static void free_spare_buffers(RgWorkerContext *context) {
  rg_buffer_clear(&context->spare_in);
  rg_buffer_clear(&context->spare_out);
}

/* Large spare buffers are kept only while memory is plentiful. Returns whether it has kept any. */
static gboolean trim_spare_buffers(RgWorkerContext *context) {
  if (context->spare_in.capacity + context->spare_out.capacity <= (gsize)RG_BUFFER_FREE_BYTES * 2)
    return FALSE;
  if (rg_budget_is_mostly_free(context->spare_in.budget))
    return TRUE;
  free_spare_buffers(context);
  return FALSE;
}

static void park_if_surplus(RgWorkers *self, RgWorkerContext *context) {
  RG_HOLD(&self->lock);
  if (self->n_active <= self->n_wanted)
    return;
  self->n_active--;
  free_spare_buffers(context);
  while (self->n_unparking == 0 && !self->stopping)
    rg_cond_wait(&self->worker_needed, &self->lock);
  if (self->n_unparking > 0)
    self->n_unparking--;
}

/* Serves a connection that the worker owns. */
static void take_turn(Worker *worker, RgConnection *connection) {
  RgWorkers *self = worker->pool;
  guint turn = ++worker->turn; /* before reading the flag; sleep_while_idle() does the reverse */
  if (self->watchdog_asleep)
    wake_watchdog(self);
  if (self->core_sets != NULL)
    rg_core_sets_place(self->core_sets, connection);
  if (!rg_connection_serve(connection, &worker->context))
    rg_connection_table_close(self->connections, connection);
  atomic_store_explicit(&worker->turn, turn + 1, memory_order_relaxed);
}

/* These wait for events and serve them. They return how many there were, or -1 to stop. */
static int serve_shared_set(Worker *worker, int timeout_ms) {
  RgWorkers *self = worker->pool;
  struct epoll_event event;
  if (epoll_wait(self->server->epoll_fd, &event, 1, timeout_ms) <= 0)
    return 0;
  if (event.data.ptr == NULL)
    return -1;
  if (rg_connection_notify(event.data.ptr, event.events))
    take_turn(worker, event.data.ptr);
  if (self->n_active > self->n_wanted)
    park_if_surplus(self, &worker->context);
  return 1;
}

static int serve_core_set(Worker *worker, int timeout_ms) {
  RgCoreSet *set = worker->core_set;
  int count = rg_core_set_wait(set, timeout_ms);
  for (RgConnection *connection; (connection = rg_core_set_take(set)) != NULL;)
    take_turn(worker, connection);
  return count;
}

static void *run_worker(void *data) {
  Worker *worker = data;
  RgServerContext *server = worker->pool->server;
  pthread_setname_np(pthread_self(), "rg-worker");
  RgWorkerContext *context = &worker->context;
  context->spare_in.budget = context->spare_out.budget = server->budget;
  context->call = (RgCallState){
      .call = {.store = server->options.store,
               .budget = server->budget,
               .slow_log = &server->slow_log,
               .max_reply_bytes = rg_budget_max_reply_bytes(server->budget)},
      .counters = rg_metrics_add_thread(&server->metrics),
      .slow_call_ns = server->options.slow_call_ms * 1000 * 1000,
      .aborting = &server->aborting,
  };
  if (worker->core_set != NULL)
    rg_core_set_pin(worker->core_set);
  for (int n_events = 0; n_events >= 0;) {
    if (n_events == 0)
      free_spare_buffers(context);
    int timeout_ms = trim_spare_buffers(context) ? FREE_MEMORY_AFTER_MS : -1;
    n_events = worker->core_set != NULL ? serve_core_set(worker, timeout_ms) : serve_shared_set(worker, timeout_ms);
  }
  free_spare_buffers(context);
  return NULL;
}

/* Returns: (transfer full): a running worker; or NULL, and why its thread could not start in @failure. */
static Worker *start_worker(RgWorkers *self, RgCoreSet *core_set, int *failure) {
  Worker *worker = g_new0(Worker, 1);
  worker->pool = self;
  worker->core_set = core_set;
  *failure = pthread_create(&worker->thread, NULL, run_worker, worker);
  if (*failure != 0)
    g_clear_pointer(&worker, g_free);
  return worker;
}

static void join_worker(gpointer worker) {
  pthread_join(((Worker *)worker)->thread, NULL);
  g_free(worker);
}

/* Returns 0, or why a thread could not start. Call it with the lock held. */
static int add_worker(RgWorkers *self) {
  if (self->n_active < self->n_started) {
    self->n_unparking++;
    self->n_active++;
    pthread_cond_signal(&self->worker_needed);
    return 0;
  }
  int failure;
  Worker *worker = start_worker(self, NULL, &failure);
  if (worker == NULL)
    return failure;
  self->workers[self->n_started++] = worker;
  self->n_active++;
  return 0;
}

typedef struct {
  guint busy;
  guint stuck;
  gboolean moved;
} Load;

static void sample_worker(Worker *worker, Load *load) {
  guint turn = worker->turn;
  load->busy += turn % 2;
  load->stuck += turn == worker->seen_turn ? turn % 2 : 0;
  load->moved |= turn != worker->seen_turn;
  worker->seen_turn = turn;
}

static Load sample_load(RgWorkers *self) {
  Load load = {0};
  for (guint i = 0; i < self->n_started; i++)
    sample_worker(self->workers[i], &load);
  return load;
}

/* Takes over from the pinned workers that are stuck. Returns whether any is, or has been, in a turn. */
static gboolean watch_pinned(RgWorkers *self) {
  gboolean is_busy = FALSE;
  for (guint i = 0; i < self->pinned->len; i++) {
    Worker *worker = self->pinned->pdata[i];
    Load load = {0};
    sample_worker(worker, &load);
    if (load.stuck > 0)
      rg_core_set_take_over(worker->core_set);
    is_busy |= load.moved || load.busy > 0;
  }
  return is_busy;
}

static void start_pinned(RgWorkers *self) {
  int failure;
  for (RgCoreSet *set; (set = rg_core_sets_open_next(self->core_sets, self->stop_fd)) != NULL;) {
    Worker *worker = start_worker(self, set, &failure);
    if (worker == NULL)
      return;
    g_ptr_array_add(self->pinned, worker);
    rg_core_sets_mark_started(self->core_sets);
  }
}

/* Nothing else would notice a request on a socket that has left the epoll set while its worker runs a call. */
static void watch_unwatched(RgWorkers *self) {
  for (guint i = 0; i < self->n_started; i++) {
    RgConnection *connection = self->workers[i]->context.unwatched;
    if (connection != NULL)
      rg_connection_table_watch(self->connections, connection);
  }
}

static gboolean has_waiting_events(const RgWorkers *self) {
  struct pollfd events = {.fd = self->server->epoll_fd, .events = POLLIN};
  return poll(&events, 1, 0) > 0;
}

guint64 rg_read_anonymous_bytes(void) {
  static const char label[] = "RssAnon:";
  g_autofree char *status = NULL;
  const char *line = g_file_get_contents("/proc/self/status", &status, NULL, NULL) ? strstr(status, label) : NULL;
  return line != NULL ? g_ascii_strtoull(line + strlen(label), NULL, 10) * 1024 : 0;
}

/* Aims at the least size plus 1.5 workers for each stuck one, so that a burst of long calls is met in a few steps. */
static void resize_pool(RgWorkers *self, Load load) {
  self->n_wanted = MIN(self->n_least + load.stuck + load.stuck / 2, (guint)RG_MAX_WORKERS);
  if (self->n_active >= self->n_wanted || load.busy < self->n_active || !has_waiting_events(self))
    return;
  gint64 now_us = g_get_monotonic_time();
  if (now_us < self->next_growth_us)
    return;
  /* Each running call may hold a large row inside the store, so the pool grows only slowly once memory is used up. */
  guint64 limit_bytes = self->server->options.process_bytes;
  gboolean has_memory = limit_bytes == 0 || rg_read_anonymous_bytes() < limit_bytes;
  if (!has_memory && now_us < self->next_growth_us + LOW_MEMORY_RAMP_UP_US)
    return;
  guint n_before = self->n_active;
  while (add_worker(self) == 0 && has_memory && self->n_active < self->n_wanted)
    continue;
  self->next_growth_us = now_us + (gint64)(self->n_active - n_before) * RAMP_UP_US;
}

static void sleep_while_idle(RgWorkers *self) {
  self->watchdog_asleep = TRUE;
  if (sample_load(self).busy > 0 || watch_pinned(self))
    self->watchdog_asleep = FALSE;
  eventfd_write(self->server->activity_fd, 1);
  while (self->watchdog_asleep && !self->stopping)
    rg_cond_wait(&self->watchdog_needed, &self->lock);
  eventfd_write(self->server->activity_fd, 1);
}

static void *run_watchdog(void *data) {
  RgWorkers *self = data;
  pthread_setname_np(pthread_self(), "rg-watchdog");
  RG_HOLD(&self->lock);
  guint idle_ticks = 0;
  while (!self->stopping) {
    rg_cond_wait_until(&self->watchdog_needed, &self->lock, g_get_monotonic_time() + TICK_US);
    if (self->stopping)
      break;
    watch_unwatched(self);
    Load load = sample_load(self);
    resize_pool(self, load);
    if (self->core_sets != NULL && rg_core_sets_tick(self->core_sets))
      start_pinned(self);
    idle_ticks = watch_pinned(self) || load.moved || load.busy > 0 ? 0 : idle_ticks + 1;
    if (idle_ticks >= IDLE_TICKS_TO_SLEEP) {
      sleep_while_idle(self);
      idle_ticks = 0;
    }
  }
  return NULL;
}

static int start_threads(RgWorkers *self) {
  struct epoll_event stop = {.events = EPOLLIN};
  if (self->stop_fd < 0 || epoll_ctl(self->server->epoll_fd, EPOLL_CTL_ADD, self->stop_fd, &stop) != 0)
    return errno;
  RG_HOLD(&self->lock);
  int failure = 0;
  while (failure == 0 && self->n_active < self->n_least)
    failure = add_worker(self);
  if (failure == 0)
    failure = pthread_create(&self->watchdog, NULL, run_watchdog, self);
  self->has_watchdog = failure == 0;
  return failure;
}

RgWorkers *rg_workers_new(RgServerContext *server, RgConnectionTable *connections, GError **error) {
  RgWorkers *self = g_new0(RgWorkers, 1);
  self->server = server;
  self->connections = connections;
  self->n_wanted = self->n_least = MIN(server->options.n_workers, (guint)RG_MAX_WORKERS);
  self->core_sets = server->owns_cores ? rg_core_sets_new(server, connections) : NULL;
  self->pinned = g_ptr_array_new_with_free_func(join_worker);
  self->stop_fd = eventfd(0, EFD_CLOEXEC);
  int failure = start_threads(self);
  if (failure == 0)
    return self;
  rg_workers_free(self);
  g_set_error(error, RG_ERROR, RG_ERROR_IO, "Cannot start the worker threads: %s", g_strerror(failure));
  return NULL;
}

void rg_workers_free(RgWorkers *self) {
  rg_lock(&self->lock);
  self->stopping = TRUE;
  rg_cond_broadcast(&self->watchdog_needed);
  rg_cond_broadcast(&self->worker_needed);
  rg_unlock(&self->lock);
  if (self->has_watchdog)
    pthread_join(self->watchdog, NULL);

  eventfd_write(self->stop_fd, 1); /* nobody reads it, so every worker sees it */
  for (guint i = 0; i < self->n_started; i++)
    join_worker(self->workers[i]);
  g_ptr_array_unref(self->pinned);
  g_clear_pointer(&self->core_sets, rg_core_sets_free);
  if (self->stop_fd >= 0)
    close(self->stop_fd);
  g_free(self);
}

gboolean rg_workers_are_idle(RgWorkers *self) {
  return self->watchdog_asleep;
}

guint rg_workers_count(RgWorkers *self) {
  return self->n_active;
}
