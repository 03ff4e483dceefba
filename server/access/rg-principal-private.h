/* rg-principal-private.h: the internals of RgPrincipal.
 * Threads: any. */
#pragma once

#include "base/rg-lock.h"
#include "server/access/rg-address-range.h"
#include "server/access/rg-principal.h"
#include "store/rg-backend.h"

/* What all principals of a server share. */
typedef struct {
  RgStore *store; /* unguarded */
  gboolean read_only;

  /* A snapshot's name is claimed from its permission check to the end of its use, so that it cannot be replaced. */
  RgLock lock;
  RgCond snapshot_released;
  GSList *claimed_snapshots; /* of borrowed names; under @lock */
} RgRealm;

struct RgPrincipal {
  RgStore guarded;
  RgRealm *realm;
  RgStore *store; /* nullable: where its calls go, if not to the realm's */
  char *title;
  const char *refusal;     /* nullable: why every call fails, for an unauthenticated client */
  GInetAddressMask *range; /* only for an address range; under RgAccess's lock */

  RgLock lock;                /* guards the rest */
  RgPermissions *permissions; /* nullable */
  RgPrincipal *enclosing;     /* nullable: whose permissions this one inherits, such as the next wider range */
  GStrv acts_for;             /* nullable: names of users, or "*" */
};

extern const RgStoreMethods rg_guarded_store_methods;

/* Returns: (transfer full): a principal without permissions. Borrows the nullable @refusal. */
RgPrincipal *rg_principal_new(RgRealm *realm, const char *title, const char *refusal);
void rg_principal_free(RgPrincipal *self);

/* Takes the nullable @permissions. */
void rg_principal_set_permissions(RgPrincipal *self, RgPermissions *permissions, RgPrincipal *enclosing);

/* Takes the nullable @names. */
void rg_principal_set_acts_for(RgPrincipal *self, GStrv names);

/* Whether @self may act for the user @name or, if that is NULL, for anybody at all. */
gboolean rg_principal_may_act_for(RgPrincipal *self, const char *name);

/* For a call whose tables are not known yet: whether @self has @permission on @scope or on anything inside it. */
gboolean rg_principal_check_within(RgPrincipal *self, RgIntent intent, RgPermission permission, RgScope scope,
                                   GError **error);
