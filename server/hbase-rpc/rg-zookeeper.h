/* rg-zookeeper.h: as much of ZooKeeper as HBase's clients need to find their servers. It keeps no state: its few nodes
 * cannot be written, and never change, so no watch ever fires. The functions are those of an RgProtocol.
 * Threads: one at a time for each session. */
#pragma once

#include "server/hbase-rpc/call/rg-rpc-call.h"
#include "server/net/rg-protocol.h"

G_BEGIN_DECLS

RgMatch rg_zookeeper_recognise(RgSlice first);

/* Borrows @cluster. Returns: (transfer full): free it with g_free(). */
gpointer rg_zookeeper_session_new(const RgRpcCluster *cluster);

RgStep rg_zookeeper_serve(gpointer session, RgCall *net, RgReceived *input);

G_END_DECLS
