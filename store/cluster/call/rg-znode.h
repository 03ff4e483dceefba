/* rg-znode.h: reads one of HBase's nodes from ZooKeeper, in a session of its own. Threads: any. */
#pragma once

#include "store/cluster/call/rg-cluster-node.h"

G_BEGIN_DECLS

/* Fails with RG_RETRYABLE_MOVED if there is no such node, as while HBase starts.
 * Returns: (transfer none): the message of @type that it holds, which lives in @arena. */
void *rg_znode_read(RgClusterNode *server, const char *path, const ProtobufCMessageDescriptor *type,
                    const RgRetry *retry, RgArena *arena, GError **error);

G_END_DECLS
