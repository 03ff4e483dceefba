/* rg-principal.h: somebody who makes calls: a user, an address range, or a stranger who is refused.
 * rg_principal_check() is the one place where rights are decided.
 * Threads: any. A principal lasts as long as the server, and a reload changes it in place. */
#pragma once

#include "server/access/rg-permissions.h"
#include "store/rg-store.h"

G_BEGIN_DECLS

typedef struct RgPrincipal RgPrincipal;

/* Returns: (transfer none): the store as @self may use it. It checks every call and every fetch, and leaves out of
 * lists what @self may not read. Its address stands for @self, as the owner of a scanner or a nonce. */
RgStore *rg_principal_store(RgPrincipal *self);

/* These fail with RG_ERROR_ACCESS_DENIED, and say why. The first passes all but strangers, whatever their rights. */
gboolean rg_principal_check_login(RgPrincipal *self, GError **error);

typedef enum { RG_INTENT_READ, RG_INTENT_MODIFY } RgIntent;

gboolean rg_principal_check(RgPrincipal *self, RgIntent intent, RgPermission permission, RgScope scope, GError **error);

G_END_DECLS
