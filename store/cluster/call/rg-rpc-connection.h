/* rg-rpc-connection.h: one connection to one service of a server, which many calls share. Replies come in any order.
 *
 * A connection has no thread. One of the callers that wait reads the socket for all, and hands that job on when its own
 * reply has come. So a lone call costs one send and one recv, and wakes nobody. Likewise, a caller that is sending
 * takes along the small requests that come meanwhile.
 * Threads: share a connection freely. A pending call serves one at a time. */
#pragma once

#include <stdatomic.h>

#include "base/rg-lock.h"
#include "store/cluster/call/rg-retry.h"

G_BEGIN_DECLS

enum { RG_MAX_CLUSTER_REPLY_BYTES = 256 * 1024 * 1024 };

typedef struct RgRpcConnection RgRpcConnection;

/* A call's claim on its reply. Zero it, give it an id, and do not move it while it is on a connection. */
typedef struct {
  guint32 id;

  /* Set once rg_rpc_connection_wait() has returned TRUE: */
  guint8 *frame; /* the caller's to free. NULL if the connection has broken, or the frame is too large. */
  gsize size;    /* of the frame after its length; 0 if the connection has broken */

  GList link;
  atomic_int is_asleep; /* a futex */
  gboolean is_complete;
} RgPendingCall;

/* Takes @fd. @address must outlive the connection. Returns: (transfer full) */
RgRpcConnection *rg_rpc_connection_new(int fd, const char *address);
RgRpcConnection *rg_rpc_connection_ref(RgRpcConnection *self);
void rg_rpc_connection_unref(RgRpcConnection *self);

/* Returns: (transfer none) (nullable): why the connection is broken, which it then stays. */
const GError *rg_rpc_connection_error(RgRpcConnection *self);

/* Reads what has already come, which shows whether the server has hung up since the last call. */
void rg_rpc_connection_probe(RgRpcConnection *self);

/* After a failure the server has no complete request. @pending is NULL if no reply is due. */
gboolean rg_rpc_connection_send(RgRpcConnection *self, RgPendingCall *pending, RgSlice bytes, const RgRetry *retry,
                                GError **error);

/* Returns whether the pending call is settled, after at most @timeout_us or RG_RETRY_POLL_INTERVAL_US. */
gboolean rg_rpc_connection_wait(RgRpcConnection *self, RgPendingCall *pending, gint64 timeout_us);

/* Gives up on the pending call's reply, if that is still to come. */
void rg_rpc_connection_cancel(RgRpcConnection *self, RgPendingCall *pending);

/* Breaks the connection if the server has owed a reply for @silence_us, and sent nothing in that time. */
void rg_rpc_connection_break_if_silent(RgRpcConnection *self, gint64 silence_us);

G_END_DECLS
