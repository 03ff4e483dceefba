/* rg-status.h: the pages for operators: /-/, /-/metrics, /-/healthy and /thrift.jsp.
 * Threads: any. */
#pragma once

#include "server/http/rg-http.h"
#include "server/net/rg-server.h"
#include "server/scanners/rg-leases.h"

G_BEGIN_DECLS

/* Borrows @server and @leases. Returns: (transfer full): the handler; free it with g_free(). */
RgHttpHandler *rg_status_new(RgServer *server, RgLeases *leases);

G_END_DECLS
