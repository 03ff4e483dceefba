/* rg-authenticator.h: wraps a protocol, so that each of its calls has the client's login, and a store that checks that
 * client's permissions.
 * Threads: as for any protocol. */
#pragma once

#include "server/net/rg-protocol.h"

G_BEGIN_DECLS

/* Borrows both arguments. Returns: (transfer full): the wrapper; free it with g_free(). */
RgProtocol *rg_authenticator_new(RgProtocol *protocol, RgAccess *access);

G_END_DECLS
