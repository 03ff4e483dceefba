/* rg-login.h: authenticates one connection: by password, else by client certificate, else by address. After a wrong
 * password the client is unauthenticated, whatever its certificate or address would have allowed.
 * Threads: one at a time. */
#pragma once

#include "server/access/rg-access.h"

G_BEGIN_DECLS

/* What the network knows of a client. */
typedef struct {
  const char *address;        /* numeric; NULL on the Unix socket */
  const char *certified_name; /* nullable */
  const char *refusal;        /* nullable: why every call is refused, as under --require-tls */
} RgPeerIdentity;

typedef struct RgLogin RgLogin;

/* Borrows the strings of @identity. Returns: (transfer full) */
RgLogin *rg_login_new(RgAccess *access, RgPeerIdentity identity);
void rg_login_free(RgLogin *self);

/* Returns: (transfer none): who the client is now, after any reload. Cheap enough for every call. */
RgPrincipal *rg_login_principal(RgLogin *self);

/* Tries a password, which may take the time of one slow hash. Returns 0 when the principal shows the outcome. Otherwise
 * nothing has been decided: call again with the same arguments at the monotonic time returned. */
gint64 rg_login_try_password(RgLogin *self, RgSlice name, RgSlice password);

/* For HTTP, which authenticates each request: this one has no credentials, or has malformed ones. */
void rg_login_drop_password(RgLogin *self);
void rg_login_fail_malformed(RgLogin *self);

typedef enum {
  RG_LOGIN_ACCEPTED,
  RG_LOGIN_NEEDS_PASSWORD,
  RG_LOGIN_THROTTLED,
  RG_LOGIN_REJECTED, /* by the identity's @refusal, so it must not be asked for a password */
} RgLoginState;

RgLoginState rg_login_state(RgLogin *self);

G_END_DECLS
