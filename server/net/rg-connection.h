/* rg-connection.h: one client connection. A worker serves it in turns: each turn reads requests, runs them and sends
 * the replies, until the socket would block.
 *
 * Invariants:
 * - At most one thread owns a connection, and only the owner touches its non-atomic fields or closes it.
 * - No event is lost. The socket is registered once, edge-triggered, so that a small call costs only epoll_wait(),
 *   recv() and send(). Its events can therefore reach several workers. The first becomes the owner; the others only
 *   mark the connection as notified, and the owner polls the socket again before it releases ownership.
 * - An epoll event may outlive its socket, so connections are reused, and freed only with the server. A closed
 *   connection stays owned; after reuse, a stale event causes at worst a read that finds nothing.
 * - Nothing more is read or started while a reply is unsent (backpressure).
 * - An idle connection holds no buffer: it borrows the worker's for each turn.
 * - Requests run one at a time, in order, unless the protocol is multiplexed.
 *
 * On a multiplexed connection, the owner moves one request to its own buffer and releases ownership while it runs the
 * call. So a call still stays on the thread that read it, and another worker can read the next.
 * - A running call uses only its worker's buffers, a reservation of its own, and what no longer changes: the session,
 *   the addresses and the descriptor. Only the owner reads, writes or uses TLS.
 * - No request waits for a running call, except at the limit of calls in flight or while the budget is overdrawn: an
 *   owner that leaves input behind rearms the socket, which wakes another worker.
 * - No reply is lost. A call that ends takes ownership again, or queues its reply and notifies the owner.
 * - The session and the descriptor outlive the calls. A close shuts the socket down and frees the buffers at once, and
 *   the last call to end frees the rest. An orderly close first waits for all replies.
 *
 * While a connection is the only busy one, its owner removes the socket from the epoll set and blocks in recv(). That
 * saves a system call, and avoids waking a second worker when the next request arrives before the turn ends. If a
 * request arrives while a multiplexed call runs, the watchdog puts the socket back. Before it blocks, the owner polls
 * for a moment if its core has no other work, because waking an idle core takes longer than a small call.
 * Threads: any may notify or try to own. All other calls are for the owner. */
#pragma once

#include "server/net/rg-call-private.h"
#include "server/net/rg-channel.h"
#include "server/net/rg-reply-queue.h"
#include "server/net/rg-security-layer.h"
#include "server/net/rg-server.h"

/* What all connections of a server share. */
typedef struct {
  RgServerOptions options;
  RgProtocol *const *protocols;
  int epoll_fd;                /* the shared set; see also rg-core-sets.h */
  gboolean owns_cores;         /* two or more, with no CPU quota below that, and calls seldom block */
  int acceptor_fd;             /* an eventfd that wakes the acceptor */
  atomic_bool acceptor_asleep; /* it has no timeout, because no connection waits for anything */
  int activity_fd;             /* an eventfd, written when the server becomes busy or idle */
  RgBudget *budget;
  RgMetrics metrics;
  RgSlowLog slow_log;
  atomic_bool stopping;
  atomic_bool aborting;              /* the shutdown timeout has passed */
  _Atomic(const void *) last_served; /* only compared */
} RgServerContext;

typedef struct RgConnection RgConnection;

/* The per-worker state that a connection borrows for one turn. */
typedef struct {
  RgCallState call;
  RgBuffer spare_in;
  RgBuffer spare_out;
  RgConnection *_Atomic unwatched; /* nullable: its call is running, and its socket is not in the epoll set */
} RgWorkerContext;

typedef enum {
  RG_WAIT_NOTHING,   /* between requests, or for its running calls */
  RG_WAIT_HANDSHAKE, /* for the rest of the TLS handshake */
  RG_WAIT_INPUT,     /* for the rest of a request */
  RG_WAIT_OUTPUT,    /* for the client to read */
  RG_WAIT_MEMORY,    /* for the budget to allow a buffer to grow */
  RG_WAIT_TIME,      /* for resume_us */
  RG_WAIT_LINGER,    /* for the client to close, after our last reply */
} RgWait;

struct RgConnection {
  atomic_uint ownership;
  atomic_bool hung_up; /* the client has closed: after a short read, read again to see the EOF */
  _Atomic RgWait waits_for;

  RgServerContext *server;
  RgChannel channel;
  int epoll_fd;
  _Atomic guint32 events; /* as registered */
  guint placed_in_period; /* see rg_core_sets_place() */
  gboolean is_watched;
  gboolean is_drained;     /* all input has been read since the last event */
  guint consecutive_turns; /* in a row, with no other connection served between */
  guint16 spins_to_skip;
  guint16 spin_backoff; /* the value of @spins_to_skip after the next failed spin */
  guint listener_tag;
  RgAddress local;
  RgPeer peer;
  RgLogin *login; /* NULL before the first call, and without access control */
  RgSecurityLayer layer;

  RgProtocol *protocol; /* NULL until recognised */
  gpointer session;
  RgStep step;               /* the session's last result */
  gboolean has_sent_request; /* at least one complete request has arrived */

  RgBuffer in;
  gsize in_used;
  RgBuffer out;
  gsize out_sent;
  RgReservation reservation;

  /* Only if it is multiplexed: */
  RgReplyQueue replies;
  RgReservation out_reservation; /* of the reply in @out; @reservation is then only for @in */

  /* While it waits: */
  gint64 resume_us;
  gsize bytes_queued;      /* in the system's send buffer */
  gint64 last_activity_us; /* when a byte was last sent or received */
  gint64 stalls_at_us;     /* each byte postpones it, to at most a second from now */
};

/* Initialises a zeroed or closed connection for the socket @fd, and adds it to the epoll set. After a failure the
 * caller still owns it. */
gboolean rg_connection_open(RgConnection *self, RgServerContext *server, int fd);

/* Reports epoll @events. Returns TRUE if the caller is now the owner; otherwise the owner will see them. */
gboolean rg_connection_notify(RgConnection *self, guint32 events);

/* Becomes the owner only if there is none. */
gboolean rg_connection_try_own(RgConnection *self);

/* Runs one turn, and releases ownership. Returns FALSE, still owning it, if the caller must close the connection. */
gboolean rg_connection_serve(RgConnection *self, RgWorkerContext *context);

/* Whether it has a protocol, and runs one call at a time. */
gboolean rg_connection_is_serial(const RgConnection *self);

/* Moves the socket to another epoll set. Serve or release the connection afterwards, which completes that. */
void rg_connection_move(RgConnection *self, int epoll_fd);

/* Releases ownership without a turn. If an event arrived meanwhile, or with @rearm, epoll reports the socket again. The
 * caller must keep other threads from closing the connection until this returns. */
void rg_connection_release(RgConnection *self, gboolean rearm);

/* Brings @last_activity_us and @stalls_at_us up to date. */
void rg_connection_note_progress(RgConnection *self, gint64 now_us);

/* The bytes in the kernel's socket buffers: received but not read, and sent but not acknowledged. */
gsize rg_connection_unread_bytes(const RgConnection *self);
gsize rg_connection_unsent_bytes(const RgConnection *self);

static inline gsize rg_connection_held_bytes(const RgConnection *self) {
  return self->in.capacity + self->out.capacity + self->channel.charged_bytes + self->replies.held_bytes;
}

/* Whether its input or an unsent reply holds the budget's overflow slot. */
gboolean rg_connection_has_overflow(RgConnection *self);

/* Frees all but the descriptor. The connection stays owned until it is opened again. Returns FALSE if calls are still
 * running: the caller must not touch it any more, and rg_connection_serve() has the last of them close it again. */
gboolean rg_connection_close(RgConnection *self);
