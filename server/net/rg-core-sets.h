/* rg-core-sets.h: an epoll set for each core, served by one worker that is pinned to it.
 *
 * While many connections are busy with small calls, each is placed on the core where its packets arrive. A request and
 * its reply then stay in one core's caches, and wake no other core. The worker takes events in batches.
 *
 * - A connection starts in the shared set, and goes back there once few are busy, so an idle server pins no work.
 * - No core gets much more than its share, even if all packets arrive on one.
 * - While a worker is stuck, each of its other connections that has an event moves to the shared set.
 * Threads: as stated for each function. */
#pragma once

#include "server/net/rg-connection-table.h"

typedef struct RgCoreSets RgCoreSets;
typedef struct RgCoreSet RgCoreSet;

/* Returns: (transfer full) */
RgCoreSets *rg_core_sets_new(RgServerContext *server, RgConnectionTable *connections);

/* The workers must be gone. */
void rg_core_sets_free(RgCoreSets *self);

/* For the owner of @connection, before a turn: moves it to the set where it now belongs. */
void rg_core_sets_place(RgCoreSets *self, RgConnection *connection);

/* ---- For the watchdog ---- */

/* Call it at each tick. Returns whether enough connections are busy to use the sets. */
gboolean rg_core_sets_tick(RgCoreSets *self);

/* Returns: (transfer none) (nullable): the next set that lacks a worker, with @stop_fd added to it. No set takes
 * connections until all are marked as started. */
RgCoreSet *rg_core_sets_open_next(RgCoreSets *self, int stop_fd);
void rg_core_sets_mark_started(RgCoreSets *self);

/* Moves the connections that wait for a stuck worker to the shared set. */
void rg_core_set_take_over(RgCoreSet *self);

/* ---- For a set's worker ---- */

void rg_core_set_pin(const RgCoreSet *self);

/* Waits for events, and queues their connections. Returns how many events there were, or -1 to stop. */
int rg_core_set_wait(RgCoreSet *self, int timeout_ms);

/* Returns: (nullable): the next connection in the queue, which the caller now owns. */
RgConnection *rg_core_set_take(RgCoreSet *self);
