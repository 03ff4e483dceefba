/* rg-connection-private.h: what the files of a connection share. Threads: only the connection's owner. */
#pragma once

#include "server/net/rg-connection.h"

/* RgConnection.ownership. NOTIFIED means that an event has arrived which the owner may not have seen. */
enum { RG_UNOWNED, RG_OWNED, RG_OWNED_AND_NOTIFIED };

enum { RG_REPLY_BATCH_BYTES = 32 * 1024 }; /* replies to pipelined calls are sent together, up to this */

typedef enum { RG_TURN_CONTINUE, RG_TURN_WAIT, RG_TURN_CLOSE, RG_TURN_NOT_OWNED } RgTurnOutcome;

/* ---- rg-connection.c ---- */

void rg_connection_bind_call(RgConnection *self, RgCallState *call);

/* Gives @call the client's login, and a store that checks that client's permissions. */
void rg_connection_authenticate(RgConnection *self, RgCall *call);

/* ---- rg-connection-wait.c ---- */

/* Returns FALSE, still owning the connection, if an event has arrived meanwhile. */
gboolean rg_connection_try_release(RgConnection *self);

gboolean rg_connection_watch(RgConnection *self, guint32 events);
void rg_connection_count_turn(RgConnection *self);

/* Takes the socket out of the epoll set if this is the only busy connection. Returns whether to block in recv(). */
gboolean rg_connection_begin_blocking_read(RgConnection *self);
void rg_connection_spin_for_input(RgConnection *self);

/* The first only starts the timeouts. The second also registers the events that end the wait. */
void rg_connection_begin_wait(RgConnection *self, RgWait what);
RgTurnOutcome rg_connection_wait_for(RgConnection *self, RgWait what);

/* ---- rg-connection-multiplex.c ---- */

/* Runs the request in the next @size bytes of input. Meanwhile the connection may have other owners. */
RgTurnOutcome rg_connection_run_multiplexed_call(RgConnection *self, RgWorkerContext *context, gsize size);

/* Fills the empty output with the oldest queued reply, and with any small ones that follow it. */
void rg_connection_add_queued_replies(RgConnection *self);
