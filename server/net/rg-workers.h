/* rg-workers.h: threads that take turns at one epoll set, one event at a time, so that no event waits behind a turn
 * that blocks. A watchdog adds threads while some are stuck in long turns; those rest when they are no longer needed.
 * Threads: any may read the counts; one makes and frees. */
#pragma once

#include <glib.h>
#include <sys/epoll.h>

enum { RG_MAX_WORKERS = 512 };

/* What workers do. Each has a state of its own, which only it touches. */
typedef struct {
  gpointer (*start)(gpointer data);

  /* Handles one event. Returns whether the worker now keeps memory that @free_memory should free if it has no more to
   * do. */
  gboolean (*turn)(gpointer state, const struct epoll_event *event);

  void (*free_memory)(gpointer state);
  void (*finish)(gpointer state);

  /* Asked by the watchdog: whether there is memory for more turns at once. If not, it adds workers only slowly. */
  gboolean (*has_memory)(gpointer data);
} RgWorkerCallbacks;

typedef struct RgWorkers RgWorkers;

/* Events whose pointer is NULL are the workers' own. Returns: (transfer full): @n_workers running workers. */
RgWorkers *rg_workers_new(int epoll_fd, guint n_workers, const RgWorkerCallbacks *callbacks, gpointer data,
                          GError **error);

/* Waits for the turns in progress. */
void rg_workers_free(RgWorkers *self);

/* Those that are not resting. */
guint rg_workers_count(RgWorkers *self);
