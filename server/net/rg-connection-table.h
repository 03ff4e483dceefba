/* rg-connection-table.h: all of a server's connections, and the periodic pass that enforces their timeouts.
 * Threads: only one, the acceptor, accepts and reaps. Any may read the stats, or close a connection that it owns. */
#pragma once

#include "server/net/rg-connection.h"

typedef struct RgConnectionTable RgConnectionTable;

typedef enum {
  RG_REAP_NORMAL,
  RG_REAP_STOPPING, /* also close those that are idle or stalled */
  RG_REAP_ALL,      /* close all that no worker owns */
} RgReapMode;

RgConnectionTable *rg_connection_table_new(RgServerContext *server);

/* The connections must be closed, and the workers gone. */
void rg_connection_table_free(RgConnectionTable *self);

/* Accepts one connection, and closes it if the table is full. Returns FALSE with errno set if accept() fails. */
gboolean rg_connection_table_accept(RgConnectionTable *self, RgListener *listener);

void rg_connection_table_close(RgConnectionTable *self, RgConnection *connection);

/* Puts the socket of a connection that no thread owns back in the epoll set, if a request has arrived. Any thread. */
void rg_connection_table_watch(RgConnectionTable *self, RgConnection *connection);

/* Releases a connection to the shared epoll set, whose workers give it a turn at once. Any thread that owns it. */
void rg_connection_table_share(RgConnectionTable *self, RgConnection *connection);

/* Whether any connection waits for something that rg_connection_table_reap() must check. */
gboolean rg_connection_table_needs_reaping(RgConnectionTable *self);

/* Closes connections that have timed out in a request or a handshake and, if memory is short, stalled ones that hold
 * it. Wakes those that wait for memory, or whose resume time has come. Returns whether to call it again soon. */
gboolean rg_connection_table_reap(RgConnectionTable *self, RgReapMode mode);

/* Returns the connection counters; the other fields are 0. */
RgServerStats rg_connection_table_stats(RgConnectionTable *self);
