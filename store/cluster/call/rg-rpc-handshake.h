/* rg-rpc-handshake.h: opens a connection to one service of a server: TLS, the preamble, the Kerberos login and the
 * connection header, as far as the context's RgClusterSecurity asks for them. Threads: any. */
#pragma once

#include "store/cluster/call/rg-cluster-node.h"

G_BEGIN_DECLS

/* A refused login or certificate is RG_ERROR_ACCESS_DENIED, which is not retried. Returns: (transfer full) */
RgRpcConnection *rg_rpc_handshake(const RgClusterNode *node, RgRpcService service, const RgRetry *retry,
                                  GError **error);

G_END_DECLS
