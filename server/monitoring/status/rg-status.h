/* rg-status.h: the pages for operators: /-/, /-/metrics, /-/healthy and /thrift.jsp.
 * Threads: any. */
#pragma once

#include "server/http/rg-http.h"
#include "server/net/rg-server.h"
#include "server/scanners/rg-leases.h"

G_BEGIN_DECLS

typedef struct RgStatus RgStatus;

/* Borrows @server and @leases. Returns: (transfer full) */
RgStatus *rg_status_new(RgServer *server, RgLeases *leases, gboolean serves_cluster);

/* Returns: (transfer none) */
RgHttpHandler *rg_status_http_handler(RgStatus *self);

void rg_status_free(RgStatus *self);

G_END_DECLS
