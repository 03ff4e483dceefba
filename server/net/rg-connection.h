/* rg-connection.h: one client's socket, and the turns in which a worker reads, runs and answers its calls.
 *
 * A socket is registered once, edge-triggered, so a small call costs epoll_wait(), recv() and send() and nothing more.
 * Events for one socket can therefore reach several workers. The first becomes its owner; the others leave word, and
 * the owner looks again before it lets go. An event may even outlive its socket, so connections are recycled and never
 * freed: the worst that a stale event can cause is a read that finds nothing.
 *
 * While one connection is the only busy one, its owner stays: it takes the socket out of the epoll set and sleeps in
 * recv(). That saves a system call, and the waking of a second worker when the client answers before we have let go.
 * Threads: all that is not atomic belongs to the owner. */
#pragma once

#include "server/net/rg-call-private.h"
#include "server/net/rg-channel.h"
#include "server/net/rg-protocol.h"

/* What all connections of a server share. */
typedef struct {
  int epoll_fd;
  RgBudget *budget;
  GPtrArray *protocols;
  RgTlsServer *tls_server; /* nullable */
  atomic_bool stopping;
  _Atomic(const void *) last_served; /* only compared */
} RgServerContext;

/* What a worker lends to the connection that it serves, so that idle ones need hold nothing. */
typedef struct {
  RgCallState call;
  RgBuffer spare_in;
  RgBuffer spare_out;
} RgWorkerContext;

typedef enum {
  RG_WAIT_NOTHING,   /* between requests */
  RG_WAIT_HANDSHAKE, /* for the rest of TLS's */
  RG_WAIT_INPUT,     /* for the rest of a request */
  RG_WAIT_OUTPUT,    /* for the client to read */
  RG_WAIT_MEMORY,    /* for room to receive or to answer in */
  RG_WAIT_TIME,      /* for resume_us */
  RG_WAIT_LINGER,    /* for the client to close, after our last word */
} RgWait;

typedef struct {
  atomic_uint ownership;
  atomic_bool hung_up; /* a short read does not mean that there is nothing more to see */
  _Atomic RgWait waits_for;

  RgServerContext *server;
  RgChannel channel;
  guint32 events; /* as registered */
  gboolean is_watched;
  guint consecutive_turns; /* in a row, with no other connection served between */
  guint listener_tag;
  RgAddress local;
  RgPeer peer;

  RgProtocol *protocol; /* NULL until recognised */
  gpointer session;
  RgStep step;               /* what the session said last */
  gboolean has_sent_request; /* a whole request has come */

  RgBuffer in;
  gsize in_used;
  RgBuffer out;
  gsize out_sent;
  RgReservation reservation;

  /* While it waits: */
  gint64 resume_us;
  gsize bytes_queued;      /* in the system's send buffer */
  gint64 last_activity_us; /* when a byte last moved */
  gint64 stalls_at_us;     /* moved on by each byte, but never far ahead */
} RgConnection;

/* Readies a zeroed or closed connection for the socket in @fd, and hands it to the workers. The caller owns it still
 * if that fails. */
gboolean rg_connection_open(RgConnection *self, RgServerContext *server, int fd);

/* Returns TRUE if the caller has become the owner; otherwise the owner will look again. */
gboolean rg_connection_notify(RgConnection *self, guint32 events);

/* Becomes the owner only if there is none. */
gboolean rg_connection_try_own(RgConnection *self);

/* Does all that can be done, and lets go. Returns FALSE instead if the connection is over: the caller must close it. */
gboolean rg_connection_serve(RgConnection *self, RgWorkerContext *context);

/* Lets go without serving. If an event came meanwhile, or with @rearm, a worker will look at the connection.
 * The caller must keep others from closing it until this returns. */
void rg_connection_release(RgConnection *self, gboolean rearm);

/* Brings @last_activity_us and @stalls_at_us up to date. */
void rg_connection_note_progress(RgConnection *self, gint64 now_us);

/* What the system holds: received and not read, or sent and not acknowledged. */
gsize rg_connection_unread_bytes(const RgConnection *self);
gsize rg_connection_unsent_bytes(const RgConnection *self);

static inline gsize rg_connection_held_bytes(const RgConnection *self) {
  return self->in.capacity + self->out.capacity + self->channel.charged_bytes;
}

/* Frees all but the socket. The connection stays owned until it is opened again. */
void rg_connection_clear(RgConnection *self);
