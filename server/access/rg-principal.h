/* rg-principal.h: the identity under which calls run: a user, an address range, or an unauthenticated client.
 * rg_principal_check() is the one place where permissions are decided.
 * Threads: any. A principal lasts as long as the server, and a reload changes it in place. */
#pragma once

#include "server/access/rg-permissions.h"
#include "store/rg-store.h"

G_BEGIN_DECLS

typedef struct RgPrincipal RgPrincipal;

/* Returns: (transfer none): a store that checks @self's permissions on every call and fetch, and omits from lists what
 * @self may not read. Its address also identifies @self, as the owner of a scanner or a nonce. */
RgStore *rg_principal_store(RgPrincipal *self);

/* Returns: (transfer none): how messages name it, such as "user ada" or "range 10.0.0.0/8". */
const char *rg_principal_title(const RgPrincipal *self);

/* The checks fail with RG_ERROR_ACCESS_DENIED and the reason. This one fails only for an unauthenticated client. */
gboolean rg_principal_check_login(RgPrincipal *self, GError **error);

typedef enum { RG_INTENT_READ, RG_INTENT_MODIFY } RgIntent;

gboolean rg_principal_check(RgPrincipal *self, RgIntent intent, RgPermission permission, RgScope scope, GError **error);

G_END_DECLS
