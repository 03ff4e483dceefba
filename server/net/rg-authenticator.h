/* rg-authenticator.h: gives every call of a protocol its client's login, and the store as that client may use it.
 * Threads: as any protocol. */
#pragma once

#include "server/net/rg-protocol.h"

G_BEGIN_DECLS

/* Borrows both. Returns: (transfer full): @protocol under guard; free it with g_free(). */
RgProtocol *rg_authenticator_new(RgProtocol *protocol, RgAccess *access);

G_END_DECLS
