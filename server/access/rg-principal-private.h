/* rg-principal-private.h: the inside of a principal. */
#pragma once

#include "base/rg-lock.h"
#include "server/access/rg-principal.h"
#include "store/rg-backend.h"

/* What all principals of a server share. */
typedef struct {
  RgStore *store; /* unguarded */
  gboolean read_only;
  RgLock snapshot_turn; /* so that a snapshot's name means the same table in the check and in the change */
} RgRealm;

struct RgPrincipal {
  RgStore guarded;
  RgRealm *realm;
  char *title;
  const char *refusal; /* a stranger's: why every call fails */

  RgLock lock;        /* guards the rest */
  RgRights *rights;   /* nullable */
  RgPrincipal *wider; /* nullable: a range also has the rights of the ranges around it */
};

extern const RgStoreMethods rg_guarded_store_methods;

/* Returns: (transfer full): a principal without rights. Borrows the nullable @refusal. */
RgPrincipal *rg_principal_new(RgRealm *realm, const char *title, const char *refusal);
void rg_principal_free(RgPrincipal *self);

/* Takes the nullable @rights. */
void rg_principal_set_rights(RgPrincipal *self, RgRights *rights, RgPrincipal *wider);

/* For a call whose tables are not known yet: whether @self has @right on @scope or on anything inside it. */
gboolean rg_principal_check_somewhere(RgPrincipal *self, RgIntent intent, RgRight right, RgScope scope, GError **error);
