/* rg-thrift-server.h: plugs the Thrift services into the network layer, as an RgProtocol and as an RgHttpHandler.
 * Threads: any. */
#pragma once

#include "server/http/rg-http.h"
#include "server/thrift/rg-dispatch.h"

G_BEGIN_DECLS

typedef struct RgThriftServer RgThriftServer;

/* Borrows its arguments. Thrift 1 must be first in @services. */
RgThriftServer *rg_thrift_server_new(RgLeases *leases, const RgService *const services[RG_N_SERVICES]);

/* Its sessions must be closed. */
void rg_thrift_server_free(RgThriftServer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgThriftServer, rg_thrift_server_free)

/* Returns: (transfer none) */
RgProtocol *rg_thrift_server_protocol(RgThriftServer *self);
RgHttpHandler *rg_thrift_server_http_handler(RgThriftServer *self);

G_END_DECLS
