/* rg-kerberos.h: the Kerberos credentials of one end of connections, from MIT's library, which is not initialised until
 * some are made. rg-gss.h logs in with them.
 * An error is RG_ERROR_IO if no KDC answers, and otherwise RG_ERROR_ACCESS_DENIED. It never holds a key or a ticket.
 * Threads: any. */
#pragma once

#include "base/rg-error.h"

G_BEGIN_DECLS

typedef struct RgKerberos RgKerberos;

/* Accepts tickets for every principal in @keytab, which is read again for each login. Returns: (transfer full) */
RgKerberos *rg_kerberos_new_for_server(const char *keytab, GError **error);

/* With @keytab, it gets its own tickets, and new ones when half of their life is over. Without, it uses the ticket
 * cache, and a thread renews the ticket there for as long as the KDC allows. A NULL @principal is the first in the
 * keytab, or the cache's. A KDC that does not answer is no failure yet. Returns: (transfer full) */
RgKerberos *rg_kerberos_new_for_client(const char *keytab, const char *principal, GError **error);

/* Its RgGss contexts must be gone. */
void rg_kerberos_free(RgKerberos *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgKerberos, rg_kerberos_free)

G_END_DECLS
