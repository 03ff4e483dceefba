/* rg-rpc-session.h: one connection that speaks HBase's RPC. The functions are those of an RgProtocol.
 * Threads: one at a time. */
#pragma once

#include "server/hbase-rpc/call/rg-rpc-call.h"
#include "server/net/rg-protocol.h"

G_BEGIN_DECLS

RgMatch rg_rpc_session_recognise(RgSlice first);

/* Borrows @cluster. Returns: (transfer full): free it with g_free(). */
gpointer rg_rpc_session_new(const RgRpcCluster *cluster);

RgStep rg_rpc_session_serve(gpointer session, RgCall *net, RgReceived *input);

G_END_DECLS
