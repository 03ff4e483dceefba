#include <openssl/crypto.h>

#include "server/access/rg-access-private.h"
#include "server/access/rg-password.h"
#include "server/access/rg-users-file.h"

enum {
  THROTTLED_RETRY_US = 100 * 1000,
  HASHING_RETRY_US = 5 * 1000,
  WARNING_INTERVAL_US = G_USEC_PER_SEC,
  SOURCE_BITS = 64, /* one IPv6 client has a whole network of addresses */
};

/* A password attempt that is still undecided. */
typedef struct {
  RgDigest digest;
  gint64 deadline_us; /* 0 if there is none */
  RgThrottleKeys keys;
  gboolean is_counted;
  gint64 hash_at_us;
  gint64 refuse_at_us; /* 0 until it has proved wrong */
} Attempt;

struct RgLogin {
  RgAccess *access;
  RgPeerIdentity identity;
  RgPrincipal *rejected; /* nullable, owned */

  guint n_reloads;          /* the version of the users file that the principals below reflect */
  RgPrincipal *by_identity; /* without a password */
  RgPrincipal *by_password; /* NULL if none is given */
  RgAccount verified;       /* the account of this connection's last correct password */
  Attempt attempt;

  RgGss *gss;             /* nullable */
  RgPrincipal *by_ticket; /* NULL until @gss is complete */
  char *acts_for;         /* nullable: the name of a user */
  RgPrincipal *by_proxy;  /* set with it */
};

static RgPrincipal *unauthenticated(const RgLogin *self, RgAuthFailure why) {
  return self->access->unauthenticated[why];
}

/* Who has logged in, whoever it acts for. */
static RgPrincipal *own_principal(const RgLogin *self) {
  return self->by_password ? self->by_password : self->by_ticket ? self->by_ticket : self->by_identity;
}

static gboolean apply_proxy(RgLogin *self, GError **error) {
  RgPrincipal *proxy = own_principal(self);
  gboolean is_known = rg_principal_check_login(proxy, error);
  RgPrincipal *user = is_known ? rg_access_act_for(self->access, proxy, self->acts_for, error) : NULL;
  self->by_proxy = user ? user : is_known ? unauthenticated(self, RG_AUTH_NOT_A_PROXY) : proxy;
  return user != NULL;
}

static void apply_reload(RgLogin *self) {
  self->n_reloads = self->access->n_reloads;
  self->by_identity = rg_access_identify(self->access, self->identity.address, self->identity.certified_name);
  if (self->by_ticket != NULL)
    self->by_ticket = rg_access_identify_kerberos(self->access, rg_gss_client(self->gss));
  if (self->acts_for != NULL)
    apply_proxy(self, NULL);
  RgPrincipal *user = self->verified.principal;
  if (user == NULL)
    return;
  RgAccount now = rg_access_find_account(self->access, user->title);
  if (g_str_equal(now.password_hash, self->verified.password_hash))
    return;
  if (self->by_password == user)
    self->by_password = unauthenticated(self, RG_AUTH_REVOKED);
  self->verified = (RgAccount){0};
}

RgLogin *rg_login_new(RgAccess *access, RgPeerIdentity identity) {
  RgLogin *self = g_new0(RgLogin, 1);
  self->access = access;
  self->identity = identity;
  self->rejected =
      identity.refusal ? rg_principal_new(&access->realm, "unauthenticated client", identity.refusal) : NULL;
  apply_reload(self);
  return self;
}

void rg_login_begin_request(RgLogin *self) {
  self->by_password = self->by_ticket = self->by_proxy = NULL;
  g_clear_pointer(&self->gss, rg_gss_free);
  g_clear_pointer(&self->acts_for, g_free);
}

void rg_login_free(RgLogin *self) {
  rg_login_begin_request(self);
  g_clear_pointer(&self->rejected, rg_principal_free);
  g_free(self);
}

RgPrincipal *rg_login_principal(RgLogin *self) {
  if (self->rejected != NULL)
    return self->rejected;
  if (G_UNLIKELY(self->n_reloads != self->access->n_reloads))
    apply_reload(self);
  return self->by_proxy ? self->by_proxy : own_principal(self);
}

RgLoginState rg_login_state(RgLogin *self) {
  RgPrincipal *principal = rg_login_principal(self);
  if (rg_principal_check_login(principal, NULL))
    return RG_LOGIN_ACCEPTED;
  if (self->rejected != NULL)
    return RG_LOGIN_REJECTED;
  if (principal == unauthenticated(self, RG_AUTH_UNKNOWN_PRINCIPAL))
    return RG_LOGIN_UNKNOWN_USER;
  return principal == unauthenticated(self, RG_AUTH_THROTTLED) ? RG_LOGIN_THROTTLED : RG_LOGIN_NEEDS_PASSWORD;
}

/* @what follows "Failed login from ADDRESS". */
static void record_failure(const RgLogin *self, const char *what) {
  self->access->n_failed_logins++;
  gint64 now_us = g_get_monotonic_time(), due_us = self->access->next_warning_us;
  if (now_us >= due_us &&
      atomic_compare_exchange_strong(&self->access->next_warning_us, &due_us, now_us + WARNING_INTERVAL_US))
    g_warning("Failed login from %s %s", self->identity.address ? self->identity.address : "the Unix socket", what);
}

/* ---- Acting for another user ---- */

gboolean rg_login_is_proxy(RgLogin *self) {
  return rg_principal_may_act_for(rg_login_principal(self), NULL);
}

gboolean rg_login_act_for(RgLogin *self, const char *name, GError **error) {
  g_free(self->acts_for);
  self->acts_for = g_strdup(name);
  return apply_proxy(self, error);
}

void rg_login_claim_name(RgLogin *self, const char *name) {
  const RgGssClient *client = rg_gss_client(self->gss);
  if (!g_str_equal(name, client->principal) && g_strcmp0(name, client->local_name) != 0)
    rg_login_act_for(self, name, NULL);
}

/* ---- Kerberos ---- */

gboolean rg_login_offers_kerberos(const RgLogin *self) {
  return self != NULL && self->access->kerberos != NULL;
}

static RgGss *ensure_gss(RgLogin *self) {
  if (self->gss == NULL)
    self->gss = rg_gss_new_for_server(self->access->kerberos, self->access->qops);
  return self->gss;
}

static gboolean refuse_ticket(RgLogin *self, const char *cause, GError **error) {
  g_autofree char *what = g_strconcat("by Kerberos: ", cause, NULL);
  record_failure(self, what);
  return rg_fail(error, RG_ERROR_ACCESS_DENIED, "The Kerberos login failed: %s", cause);
}

static gboolean accept_ticket(RgLogin *self) {
  const RgGssClient *client = rg_gss_client(self->gss);
  self->by_ticket = rg_access_identify_kerberos(self->access, client);
  if (!rg_principal_check_login(self->by_ticket, NULL)) {
    g_autofree char *shown = rg_slice_show(rg_slice_of_text(client->principal));
    g_autofree char *what = g_strdup_printf("as the Kerberos principal %s, which is not in the users file", shown);
    record_failure(self, what);
  }
  if (client->authorization_id != NULL)
    rg_login_claim_name(self, client->authorization_id);
  return TRUE;
}

gboolean rg_login_step_gssapi(RgLogin *self, RgSlice token, GString *reply, GError **error) {
  g_autoptr(GError) failure = NULL;
  if (!rg_gss_step(ensure_gss(self), token, reply, &failure))
    return refuse_ticket(self, failure->message, error);
  return !rg_gss_is_complete(self->gss) || accept_ticket(self);
}

gboolean rg_login_negotiate(RgLogin *self, RgSlice token, GString *reply, GError **error) {
  if (token.len == 0 || token.len > RG_MAX_GSS_TOKEN_BYTES)
    return refuse_ticket(self, token.len > 0 ? RG_GSS_TOKEN_TOO_LONG : "Negotiate takes a token in base64", error);
  g_autoptr(GError) failure = NULL;
  return rg_gss_negotiate(ensure_gss(self), token, reply, &failure) ? accept_ticket(self)
                                                                    : refuse_ticket(self, failure->message, error);
}

guint rg_login_qop(const RgLogin *self) {
  return self->gss ? rg_gss_qop(self->gss) : 0;
}

RgGss *rg_login_security_layer(const RgLogin *self) {
  return rg_login_qop(self) > RG_QOP_AUTHENTICATION ? self->gss : NULL;
}

/* ---- Passwords ---- */

static gboolean ignores_passwords(const RgLogin *self) {
  return self->rejected != NULL || self->access->anonymous != NULL;
}

void rg_login_fail_malformed(RgLogin *self) {
  if (ignores_passwords(self))
    return;
  self->access->n_failed_logins++;
  self->by_password = unauthenticated(self, RG_AUTH_MALFORMED_LOGIN);
}

static gboolean same_digest(const RgDigest *a, const RgDigest *b) {
  return CRYPTO_memcmp(a, b, sizeof *a) == 0;
}

static RgThrottleKeys throttle_keys_of(const RgLogin *self, RgSlice name) {
  g_autoptr(GInetAddress) address =
      self->identity.address ? g_inet_address_new_from_string(self->identity.address) : NULL;
  g_autofree char *network = address ? rg_address_range_show_network(address, SOURCE_BITS) : NULL;
  RgSlice source = rg_slice_of_text(network ? network : RG_SOCKET_RANGE);
  RgDigest alone = rg_access_digest(self->access, rg_slice("", 0), source);
  RgDigest with_name = rg_access_digest(self->access, source, name);
  RgThrottleKeys keys;
  memcpy(&keys.source, alone.bytes, sizeof keys.source);
  memcpy(&keys.source_and_name, with_name.bytes, sizeof keys.source_and_name);
  return keys;
}

static RgAccount find_account(const RgLogin *self, RgSlice name) {
  if (name.len > RG_MAX_USER_NAME_BYTES || memchr(name.data, 0, name.len) != NULL)
    return (RgAccount){0};
  g_autofree char *text = g_strndup((const char *)name.data, name.len);
  g_autofree char *title = rg_user_title(text);
  return rg_access_find_account(self->access, title);
}

/* An unknown name is left out: it may be a password, typed in the wrong place. */
static void record_wrong_password(const RgLogin *self, const RgAccount *account) {
  g_autofree char *what = account->principal ? g_strconcat("as the ", account->principal->title, NULL) : NULL;
  record_failure(self, what ? what : "as an unknown user");
}

static gint64 conclude(RgLogin *self, RgPrincipal *principal) {
  self->by_password = principal;
  self->attempt = (Attempt){0};
  return 0;
}

static gint64 accept_attempt(RgLogin *self, RgAccount *account) {
  if (self->attempt.is_counted)
    rg_throttle_refund(self->access->throttle, self->attempt.keys);
  self->verified = *account;
  return conclude(self, account->principal);
}

/* Retries early, because another connection of the client's pool may verify the same password meanwhile. */
static gint64 retry_later(RgLogin *self, gint64 until_us, gint64 now_us) {
  if (until_us >= self->attempt.deadline_us)
    return conclude(self, unauthenticated(self, RG_AUTH_THROTTLED));
  return MIN(until_us, now_us + THROTTLED_RETRY_US);
}

/* A refusal that is due after the deadline still waits until the deadline, or the client would retry at once. */
static gint64 refuse_attempt(RgLogin *self, gint64 now_us) {
  gboolean has_turn = self->attempt.refuse_at_us < self->attempt.deadline_us;
  gint64 due_us = has_turn ? self->attempt.refuse_at_us : self->attempt.deadline_us;
  if (now_us < due_us)
    return due_us;
  return conclude(self, unauthenticated(self, has_turn ? RG_AUTH_WRONG_PASSWORD : RG_AUTH_THROTTLED));
}

static gint64 hash_attempt(RgLogin *self, RgAccount *account, RgSlice password, gint64 now_us) {
  RgThrottle *throttle = self->access->throttle;
  if (now_us < self->attempt.hash_at_us)
    return retry_later(self, self->attempt.hash_at_us, now_us);
  if (!rg_throttle_begin_hashing(throttle, self->attempt.keys, now_us))
    return retry_later(self, now_us + HASHING_RETRY_US, now_us);
  gboolean is_correct = rg_password_verify(password, *account->password_hash ? account->password_hash : NULL);
  if (is_correct) {
    account->last_verified = self->attempt.digest;
    rg_access_remember(self->access, account);
  }
  rg_throttle_end_hashing(throttle);
  if (is_correct)
    return accept_attempt(self, account);
  record_wrong_password(self, account);
  self->attempt.refuse_at_us = rg_throttle_queue_refusal(throttle, self->attempt.keys, now_us);
  return refuse_attempt(self, now_us);
}

static gint64 evaluate_attempt(RgLogin *self, RgSlice name, RgSlice password, gint64 now_us) {
  Attempt *attempt = &self->attempt;
  if (attempt->refuse_at_us != 0)
    return refuse_attempt(self, now_us);
  RgAccount account = find_account(self, name);
  gboolean is_verified = same_digest(&attempt->digest, &account.last_verified);
  if (!attempt->is_counted) {
    if (!rg_throttle_begin_attempt(self->access->throttle, attempt->keys, is_verified, now_us, &attempt->hash_at_us))
      return retry_later(self, now_us + THROTTLED_RETRY_US, now_us);
    attempt->is_counted = !is_verified;
  }
  return is_verified ? accept_attempt(self, &account) : hash_attempt(self, &account, password, now_us);
}

gint64 rg_login_try_password(RgLogin *self, RgSlice name, RgSlice password) {
  if (ignores_passwords(self))
    return 0;
  rg_login_principal(self); /* forgets what a reload has revoked */
  RgDigest digest = rg_access_digest(self->access, name, password);
  /* A password that this connection has already verified is not throttled, so others' attempts cannot delay it. */
  if (same_digest(&digest, &self->verified.last_verified))
    return conclude(self, self->verified.principal);

  gint64 now_us = g_get_monotonic_time();
  if (!same_digest(&digest, &self->attempt.digest))
    self->attempt = (Attempt){digest, now_us + RG_MAX_LOGIN_WAIT_US, .keys = throttle_keys_of(self, name)};
  self->verified = (RgAccount){0};
  self->by_password = unauthenticated(self, RG_AUTH_NO_LOGIN);
  return evaluate_attempt(self, name, password, now_us);
}
