/* rg-server.h: the network server. An acceptor thread accepts connections and enforces their timeouts; a pool of
 * workers detects each connection's protocol and runs its calls.
 * Threads: one creates, starts and frees it; any may read its stats. */
#pragma once

#include "server/monitoring/rg-metrics.h"
#include "server/net/rg-listener.h"
#include "server/net/rg-protocol.h"
#include "server/net/rg-tls-server.h"

G_BEGIN_DECLS

enum {
  RG_MAX_CONNECTIONS = 100000, /* or half of the process's descriptors: the store needs some too */
  RG_MAX_WORKERS = 512,
  RG_MAX_CALLS_IN_FLIGHT = 64, /* on one multiplexed connection; or the core pool size, if that is larger */
};

/* The pointers are borrowed until the server has stopped. */
typedef struct {
  RgStore *store;
  RgAccess *access;        /* nullable: authenticates every call */
  RgTlsServer *tls_server; /* nullable */
  GPtrArray *listeners;    /* of RgListener; stopping empties it, which must free them */
  gsize buffer_bytes;      /* for all requests and replies */
  guint n_workers;         /* the least in the pool; more start while these are blocked */
  gboolean calls_block;    /* most calls wait for a disk or a network, so pinning or spinning would gain nothing */
  gint64 slow_call_ms;
  guint64 process_bytes; /* while the process holds more, workers are added only slowly; 0: no such limit */
} RgServerOptions;

typedef struct {
  guint connections;
  guint workers;
  guint64 accepted;
  guint64 refused; /* because the connection limit was reached */
  guint64 evicted; /* for holding memory that others needed, or for never finishing a request */
  gsize buffer_bytes;
  gsize buffer_limit_bytes;
  guint64 anonymous_bytes; /* the process's resident memory, without mapped files */
  guint64 process_limit_bytes;
  guint64 failed_logins;
  gint64 certificate_expiry_s; /* Unix time; 0 without TLS */
} RgServerStats;

typedef struct RgServer RgServer;

/* Returns: (transfer full): a server that is not yet running. */
RgServer *rg_server_new(const RgServerOptions *options);

/* Opens the ports, and serves them on threads of its own. @protocols ends with NULL, and is borrowed until the server
 * has stopped. */
gboolean rg_server_start(RgServer *self, RgProtocol *const *protocols, GError **error);

/* Closes the ports, finishes the calls in flight and closes every connection. Stalled clients are not waited for, and
 * after a few seconds long calls are told to give up. Stopping twice is harmless. */
void rg_server_stop(RgServer *self);

/* Stops the server first. */
void rg_server_free(RgServer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgServer, rg_server_free)

/* Only while the server runs. */
RgServerStats rg_server_stats(RgServer *self);

/* Returns: (transfer none) */
RgMetrics *rg_server_metrics(RgServer *self);

/* Gives freed memory back to the system if the process is near its budget, and returns whether it was. Any thread. */
gboolean rg_server_trim_memory(RgServer *self);

/* Paces one thread's housekeeping. Sleeps for a second while the server is busy; while it is idle, until a call comes
 * or for @idle_timeout_ms, where -1 is for ever. Returns at once when @fd is readable. */
void rg_server_sleep(RgServer *self, int fd, int idle_timeout_ms);

G_END_DECLS
