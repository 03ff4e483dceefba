/* rg-workers.h: an elastic pool of threads on one epoll set. Each takes a single event at a time (a turn), so no event
 * queues behind a turn that blocks. A watchdog thread adds workers while some are stuck in long turns; surplus workers
 * park until they are needed again.
 * Threads: one creates and frees the pool; any may read the count. */
#pragma once

#include <glib.h>
#include <sys/epoll.h>

enum { RG_MAX_WORKERS = 512 };

/* @start creates a worker's private state, which is passed to the other callbacks, and @finish frees it. */
typedef struct {
  gpointer (*start)(gpointer data);

  /* Handles one event. Returns whether the worker has kept memory that @free_memory should free once it is idle. */
  gboolean (*turn)(gpointer state, const struct epoll_event *event);

  void (*free_memory)(gpointer state);
  void (*finish)(gpointer state);

  /* Called by the watchdog: whether there is memory for more concurrent turns. If not, it adds workers slowly. */
  gboolean (*has_memory)(gpointer data);
} RgWorkerCallbacks;

typedef struct RgWorkers RgWorkers;

/* A NULL event pointer is reserved for stopping the pool. Returns: (transfer full): @n_workers running workers. */
RgWorkers *rg_workers_new(int epoll_fd, guint n_workers, const RgWorkerCallbacks *callbacks, gpointer data,
                          GError **error);

/* Waits for the turns in progress. */
void rg_workers_free(RgWorkers *self);

/* The number of workers that are not parked. */
guint rg_workers_count(RgWorkers *self);
