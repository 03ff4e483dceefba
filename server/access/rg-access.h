/* rg-access.h: a server's access control: the principals defined by the users file (--auth) and by --read-only.
 * Threads: one creates, reloads and frees it; any may log in meanwhile. */
#pragma once

#include "base/net/rg-gss.h"
#include "server/access/rg-principal.h"

G_BEGIN_DECLS

typedef struct RgAccess RgAccess;

/* Reads the users file. If @users_path is NULL, every client has every permission. Returns: (transfer full) */
RgAccess *rg_access_new(const char *users_path, gboolean read_only, GError **error);

/* Its logins, and the scanners of its principals, must be gone. */
void rg_access_free(RgAccess *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgAccess, rg_access_free)

/* Borrows @store for the principals; call it before any login. Returns: (transfer none): the store of an
 * unauthenticated client. The server uses it as its default, so that a call which bypasses the login is refused. */
RgStore *rg_access_guard(RgAccess *self, RgStore *store);

/* Lets the users log in by Kerberos, with the protections in @qops. Call it before any login. */
gboolean rg_access_offer_kerberos(RgAccess *self, const char *keytab, guint qops, GError **error);

/* Returns: (transfer none): a store with the data of @store, whose calls are made as the user @name. */
typedef RgStore *RgStoreForUser(RgStore *store, const char *name, GError **error);

/* Passes the calls that a proxy makes for a user on under that user's name. Call it before any login. */
void rg_access_forward_users(RgAccess *self, RgStoreForUser *store_for_user);

/* Reads the users file again, and logs the outcome. Open connections and scanners obey it from their next call on.
 * A bad file changes nothing. */
void rg_access_reload(RgAccess *self);

/* The logins so far whose credentials were wrong or malformed. */
guint64 rg_access_count_failed_logins(RgAccess *self);

G_END_DECLS
