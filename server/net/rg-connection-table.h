/* rg-connection-table.h: all of a server's connections, and the sweep that deals with those that wait too long.
 * Threads: one admits and sweeps; any may close a connection that it owns. */
#pragma once

#include "server/net/rg-connection.h"
#include "server/net/rg-server.h"

typedef struct RgConnectionTable RgConnectionTable;

typedef enum {
  RG_REAP_NORMAL,
  RG_REAP_STOPPING, /* also close those that are idle or stalled */
  RG_REAP_ALL,      /* close all that no worker owns */
} RgReapMode;

RgConnectionTable *rg_connection_table_new(RgServerContext *server, guint max_connections);

/* The connections must be closed, and the workers gone. */
void rg_connection_table_free(RgConnectionTable *self);

/* Takes the next connection that waits at @listener; one too many is closed. Returns FALSE with errno set if none. */
gboolean rg_connection_table_accept(RgConnectionTable *self, RgListener *listener);

void rg_connection_table_close(RgConnectionTable *self, RgConnection *connection);

/* Closes connections that never finish a request or, if memory is short, that hold it and have stalled. Lets those
 * that wait for memory, or whose time has come, try again. Returns whether the next sweep should come soon. */
gboolean rg_connection_table_reap(RgConnectionTable *self, RgReapMode mode);

/* Fills in what concerns connections. */
void rg_connection_table_read_stats(RgConnectionTable *self, RgServerStats *stats);
