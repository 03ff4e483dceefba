/* rg-rpc-server.h: the front end for HBase's Java client: its RPC, and the ZooKeeper that leads clients to it.
 * Threads: any. */
#pragma once

#include "server/net/rg-protocol.h"
#include "server/scanners/rg-leases.h"

G_BEGIN_DECLS

typedef struct {
  const char *advertised_host; /* nullable: clients are told the address that they reached us on */
  guint16 advertised_port;
  gsize nonce_bytes;
} RgRpcOptions;

typedef struct RgRpcServer RgRpcServer;

/* Borrows @leases. Returns: (transfer full) */
RgRpcServer *rg_rpc_server_new(RgLeases *leases, const RgRpcOptions *options);

/* Its connections must be gone. */
void rg_rpc_server_free(RgRpcServer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgRpcServer, rg_rpc_server_free)

/* Both return (transfer none). */
RgProtocol *rg_rpc_server_protocol(RgRpcServer *self);
RgProtocol *rg_rpc_server_zookeeper(RgRpcServer *self);

/* Call it about once a second. */
void rg_rpc_server_expire_nonces(RgRpcServer *self);

G_END_DECLS
