/* rg-login.h: authenticates one connection: by password or Kerberos, else by client certificate, else by address.
 * After a wrong password the client is unauthenticated, whatever its certificate or address would have allowed.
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

/* For HTTP, which authenticates each request: forgets the last one's login, and notes that this one's is malformed. */
void rg_login_begin_request(RgLogin *self);
void rg_login_fail_malformed(RgLogin *self);

/* ---- Kerberos. A failure is logged, and its error is for the client. A valid ticket of somebody who is not a user is
 * no failure: the principal shows that. ---- */

/* Whether the functions below may be called. @self is nullable. */
gboolean rg_login_offers_kerberos(const RgLogin *self);

/* As rg_gss_step(). The login is complete once rg_login_qop() is not 0. */
gboolean rg_login_step_gssapi(RgLogin *self, RgSlice token, GString *reply, GError **error);

/* As rg_gss_negotiate(). @token is unset if it was malformed. */
gboolean rg_login_negotiate(RgLogin *self, RgSlice token, GString *reply, GError **error);

/* The protection of a complete SASL GSSAPI login, or 0. */
guint rg_login_qop(const RgLogin *self);

/* Returns: (transfer none) (nullable): what must wrap and unwrap the connection's bytes from now on. */
RgGss *rg_login_security_layer(const RgLogin *self);

/* ---- Acting for another user ---- */

/* Whether the client may act for anybody. */
gboolean rg_login_is_proxy(RgLogin *self);

/* Makes the client the user @name. After a failure it is unauthenticated. */
gboolean rg_login_act_for(RgLogin *self, const char *name, GError **error);

/* The same after a Kerberos login, unless @name is that of its own principal. */
void rg_login_claim_name(RgLogin *self, const char *name);

typedef enum {
  RG_LOGIN_ACCEPTED,
  RG_LOGIN_NEEDS_PASSWORD,
  RG_LOGIN_THROTTLED,
  RG_LOGIN_UNKNOWN_USER, /* Kerberos has proved who it is */
  RG_LOGIN_REJECTED,     /* by the identity's @refusal, so it must not be asked for a password */
} RgLoginState;

RgLoginState rg_login_state(RgLogin *self);

G_END_DECLS
