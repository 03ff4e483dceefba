/* rg-rpc-connection.h: a connection to one service of a server, multiplexed between many calls. Replies arrive in
 * any order, and are matched to calls by id.
 *
 * A connection has no thread of its own (leader/follower). One waiting caller reads the socket on behalf of all, and
 * wakes a successor when its own reply has arrived. A call without competition therefore costs one send and one
 * recv, and no context switch. Likewise, the caller that is sending also sends the small requests that others queue
 * meanwhile.
 * Threads: any for a connection, one at a time for a pending call. */
#pragma once

#include "store/cluster/call/rg-reply-memory.h"
#include "store/cluster/call/rg-rpc-channel.h"

G_BEGIN_DECLS

typedef struct RgRpcConnection RgRpcConnection;

/* A call that awaits its reply. Zero it and set its id. It must not move while it is registered with a connection. */
typedef struct {
  guint32 id;
  RgReplyMemory *memory; /* nullable: without room there, a large frame counts as too large */

  /* Set once rg_rpc_connection_wait() has returned TRUE: */
  guint8 *frame; /* the caller's to free. NULL if the connection has broken, or the frame is too large. */
  gsize size;    /* of the frame after its length; 0 if the connection has broken */

  GList link;
  atomic_int is_asleep; /* a futex */
  gboolean is_complete;
} RgPendingCall;

/* Takes what @channel owns. Its strings must outlive the connection. Returns: (transfer full) */
RgRpcConnection *rg_rpc_connection_new(const RgRpcChannel *channel);
RgRpcConnection *rg_rpc_connection_ref(RgRpcConnection *self);
void rg_rpc_connection_unref(RgRpcConnection *self);

/* Returns: (transfer none) (nullable): the error that broke the connection. A broken connection never recovers. */
const GError *rg_rpc_connection_error(RgRpcConnection *self);

/* Reads whatever has arrived, without blocking. This detects a connection that the server has closed. */
void rg_rpc_connection_probe(RgRpcConnection *self);

/* Registers @pending, which is NULL if no reply is expected, and sends @bytes. After a failure the server has not
 * received a complete request. */
gboolean rg_rpc_connection_send(RgRpcConnection *self, RgPendingCall *pending, RgSlice bytes, const RgRetry *retry,
                                GError **error);

/* Waits for at most @timeout_us or RG_RETRY_POLL_INTERVAL_US. Returns whether @pending is complete. */
gboolean rg_rpc_connection_wait(RgRpcConnection *self, RgPendingCall *pending, gint64 timeout_us);

/* Unregisters @pending if it is not complete. Its reply will be discarded. */
void rg_rpc_connection_cancel(RgRpcConnection *self, RgPendingCall *pending);

/* Breaks the connection if the server has owed a reply for @silence_us, and sent nothing in that time. */
void rg_rpc_connection_break_if_silent(RgRpcConnection *self, gint64 silence_us);

G_END_DECLS
