/* rg-access-private.h: the internals of RgAccess, shared with rg-login.c and rg-proxy.c.
 * Threads: any. */
#pragma once

#include <stdatomic.h>

#include "server/access/rg-access.h"
#include "server/access/rg-login.h"
#include "server/access/rg-principal-private.h"
#include "server/access/rg-throttle.h"

/* Why a client is unauthenticated. */
typedef enum {
  RG_AUTH_NO_LOGIN,
  RG_AUTH_UNKNOWN_CERTIFICATE,
  RG_AUTH_MALFORMED_LOGIN,
  RG_AUTH_WRONG_PASSWORD,
  RG_AUTH_REVOKED,
  RG_AUTH_THROTTLED,
  RG_AUTH_UNKNOWN_PRINCIPAL,
  RG_AUTH_NOT_A_PROXY,
  RG_N_AUTH_FAILURES,
} RgAuthFailure;

typedef struct {
  guint8 bytes[32];
} RgDigest;

/* A copy of a user's credentials. A zeroed one means that there is no such user. */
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
  RgKerberos *kerberos; /* nullable */
  guint qops;
  RgStoreForUser *store_for_user; /* nullable */
  RgThrottle *throttle;
  RgDigest secret;
  atomic_uint n_reloads;
  _Atomic gint64 next_warning_us;
  _Atomic guint64 n_failed_logins;

  RgLock lock;            /* guards the rest */
  GHashTable *principals; /* by title: every entry ever loaded, since connections may still use it */
  GHashTable *accounts;   /* by title: the file's current users */
  GPtrArray *ranges;      /* the principals of the file's current ranges, widest first */
  GHashTable *forwarded;  /* by title: the principals that a cluster sees as users of their own */
};

/* Returns: (transfer none): the principal of a client that gives no password. @address is NULL on the Unix socket, and
 * @certified_name is nullable. */
RgPrincipal *rg_access_identify(RgAccess *self, const char *address, const char *certified_name);

/* Returns: (transfer none): the user with the principal's full name, or else with its local name, or else an
 * unauthenticated client. */
RgPrincipal *rg_access_identify_kerberos(RgAccess *self, const RgGssClient *client);

/* Returns: (transfer none): the principal of the calls that @proxy makes for the user @name, or NULL if it may not. */
RgPrincipal *rg_access_act_for(RgAccess *self, RgPrincipal *proxy, const char *name, GError **error);

RgAccount rg_access_find_account(RgAccess *self, const char *title);

/* Caches @account's @last_verified, so that the next login skips the slow hash, unless the password has changed. */
void rg_access_remember(RgAccess *self, const RgAccount *account);

/* An HMAC of the two parts, under a random key that only this process knows. */
RgDigest rg_access_digest(const RgAccess *self, RgSlice first, RgSlice second);
