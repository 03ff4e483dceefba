/* rg-access-private.h: what a login asks of the server's RgAccess. */
#pragma once

#include <stdatomic.h>

#include "server/access/rg-access.h"
#include "server/access/rg-address-range.h"
#include "server/access/rg-login.h"
#include "server/access/rg-principal-private.h"
#include "server/access/rg-throttle.h"

/* Why a client is a stranger. */
typedef enum {
  RG_AUTH_NO_LOGIN,
  RG_AUTH_UNKNOWN_CERTIFICATE,
  RG_AUTH_MALFORMED_LOGIN,
  RG_AUTH_WRONG_PASSWORD,
  RG_AUTH_REVOKED,
  RG_AUTH_THROTTLED,
  RG_N_AUTH_FAILURES,
} RgAuthFailure;

typedef struct {
  guint8 bytes[32];
} RgDigest;

/* A copy of what a login needs to know of a user. Zeroed, it is no user. */
typedef struct {
  RgPrincipal *principal;
  char password_hash[160]; /* empty if there is none */
  RgDigest last_verified;  /* of the name and password that last matched that hash, or else zeros */
} RgAccount;

struct RgAccess {
  RgRealm realm;
  char *users_path;
  RgPrincipal *anonymous; /* only without a users file */
  RgPrincipal *unauthenticated[RG_N_AUTH_FAILURES];
  RgThrottle *throttle;
  RgDigest secret;
  atomic_uint n_reloads;
  _Atomic gint64 next_warning_us;

  RgLock lock;            /* guards the rest */
  GHashTable *principals; /* by title: all that the file has ever had */
  GHashTable *accounts;   /* by title: the users that it has now */
  GArray *ranges;         /* those that it has now, in order */
};

/* Returns: (transfer none): who a client is without a password. Both @address and @certified_name are nullable. */
RgPrincipal *rg_access_identify(RgAccess *self, const char *address, const char *certified_name);

RgAccount rg_access_find_account(RgAccess *self, const char *title);

/* Notes @account's @last_verified, unless its password has changed meanwhile. */
void rg_access_remember(RgAccess *self, const RgAccount *account);

/* A digest of the two parts under a key that only this process knows. */
RgDigest rg_access_digest(const RgAccess *self, RgSlice first, RgSlice second);
