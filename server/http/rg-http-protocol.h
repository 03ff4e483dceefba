/* rg-http-protocol.h: HTTP/1.0 and 1.1 as a protocol of the server.
 * Threads: add the handlers before any connection is served. */
#pragma once

#include "server/http/rg-http-guard.h"

G_BEGIN_DECLS

/* Borrows the guard's lists. Returns: (transfer full) */
RgProtocol *rg_http_protocol_new(RgHttpGuard guard);

/* Borrows @handler, which is asked after those added before. */
void rg_http_protocol_add_handler(RgProtocol *protocol, RgHttpHandler *handler);

void rg_http_protocol_free(RgProtocol *protocol);

G_END_DECLS
