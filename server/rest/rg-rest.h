/* rg-rest.h: HBase's REST gateway. docs/rest.md lists its routes.
 * Threads: the handler is shared by all. */
#pragma once

#include "server/http/rg-http.h"
#include "server/scanners/rg-leases.h"

G_BEGIN_DECLS

/* The handler accepts every request, so it must be the last one tried. @leases must outlive it.
 * Returns: (transfer full) */
RgHttpHandler *rg_rest_new(RgLeases *leases);
void rg_rest_free(RgHttpHandler *handler);

G_END_DECLS
