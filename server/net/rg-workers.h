/* rg-workers.h: an elastic pool of threads on the shared epoll set. Each takes a single event at a time (a turn), so no
 * event queues behind a turn that blocks. A watchdog thread adds workers while some are stuck in long turns; surplus
 * workers park until they are needed again. Under a heavy load it also starts the workers of rg-core-sets.h.
 * Threads: one creates and frees the pool; any may read the count. */
#pragma once

#include "server/net/rg-connection-table.h"

typedef struct RgWorkers RgWorkers;

/* Serves the connections in @server's epoll set. Returns: (transfer full): a pool whose first workers are running. */
RgWorkers *rg_workers_new(RgServerContext *server, RgConnectionTable *connections, GError **error);

/* Waits for the turns in progress. */
void rg_workers_free(RgWorkers *self);

/* The number of workers that are not parked. */
guint rg_workers_count(RgWorkers *self);

/* Whether no turn has run for a while. The server's activity_fd is written whenever that changes. */
gboolean rg_workers_are_idle(RgWorkers *self);

/* The process's resident memory, without mapped files. */
guint64 rg_read_anonymous_bytes(void);
