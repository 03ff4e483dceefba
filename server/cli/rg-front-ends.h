/* rg-front-ends.h: every API that the server speaks, and the scanners that they share.
 * Threads: one at a time. */
#pragma once

#include "server/cli/rg-serve-options.h"
#include "server/net/rg-server.h"

typedef struct RgFrontEnds RgFrontEnds;

/* Adds the protocols to @server, which has not started. Borrows @options and the nullable @access.
 * Returns: (transfer full) */
RgFrontEnds *rg_front_ends_new(RgServer *server, RgAccess *access, const RgServeOptions *options);

/* Expires scanners and nonces. Call it about once a second. */
void rg_front_ends_expire(RgFrontEnds *self);

/* Call it when the server has stopped, but before it and the store are freed. */
void rg_front_ends_free(RgFrontEnds *self);
