#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/net/rg-kerberos-private.h"
#include "base/rg-lock.h"
#include "base/rg-log-limiter.h"

enum { MAX_RENEWAL_CHECK_S = 60 };

struct RgKerberos {
  char *keytab;       /* NULL for the ticket cache */
  gss_cred_id_t keys; /* a server's */

  /* A client's: */
  gss_name_t name; /* nullable */
  char *principal; /* nullable */
  char *own_cache; /* in memory, for the tickets from @keytab */
  pthread_t renewer;
  gboolean has_renewer;

  RgLock lock; /* held while the tickets are used or replaced */
  RgCond closing;
  gboolean is_closing;
};

gboolean rg_gss_status_fail(RgGssStatus status, GError **error) {
  OM_uint32 ignored, more = 0;
  gss_buffer_desc text = GSS_C_EMPTY_BUFFER;
  /* For these, the minor status is missing or says "Success". */
  gboolean is_generic = status.minor == 0 || !GSS_ERROR(status.major) ||
                        GSS_ROUTINE_ERROR(status.major) == GSS_S_DEFECTIVE_TOKEN ||
                        GSS_ROUTINE_ERROR(status.major) == GSS_S_BAD_MECH;
  gss_display_status(&ignored, is_generic ? status.major : status.minor, is_generic ? GSS_C_GSS_CODE : GSS_C_MECH_CODE,
                     GSS_C_NO_OID, &more, &text);
  /* The text may quote a name that the peer chose. */
  g_autofree char *cause = g_utf8_make_valid(text.value ? text.value : "", (gssize)text.length);
  gss_release_buffer(&ignored, &text);
  for (char *c = cause; *c != '\0'; c++)
    *c = g_ascii_iscntrl(*c) ? ' ' : *c;
  return rg_fail(error, status.minor == (OM_uint32)KRB5_KDC_UNREACH ? RG_ERROR_IO : RG_ERROR_ACCESS_DENIED, "%s",
                 cause);
}

gss_name_t rg_kerberos_parse_name(const char *principal, GError **error) {
  RgGssStatus status;
  gss_name_t name = GSS_C_NO_NAME;
  status.major = gss_import_name(&status.minor, &(gss_buffer_desc){strlen(principal), (char *)principal},
                                 GSS_KRB5_NT_PRINCIPAL_NAME, &name);
  if (GSS_ERROR(status.major))
    rg_gss_status_fail(status, error);
  return name;
}

static RgKerberos *kerberos_new(const char *keytab, GError **error) {
  if (keytab != NULL && access(keytab, R_OK) != 0) {
    g_set_error(error, RG_ERROR, RG_ERROR_ACCESS_DENIED, "Cannot read the keytab %s: %s", keytab, g_strerror(errno));
    return NULL;
  }
  RgKerberos *self = g_new0(RgKerberos, 1);
  self->keytab = keytab ? g_canonicalize_filename(keytab, NULL) : NULL; /* a relative `a:b` would name a type */
  return self;
}

void rg_kerberos_free(RgKerberos *self) {
  rg_lock(&self->lock);
  self->is_closing = TRUE;
  rg_cond_broadcast(&self->closing);
  rg_unlock(&self->lock);
  if (self->has_renewer)
    pthread_join(self->renewer, NULL);
  OM_uint32 ignored;
  gss_release_cred(&ignored, &self->keys);
  gss_release_name(&ignored, &self->name);
  g_free(self->keytab);
  g_free(self->principal);
  g_free(self->own_cache);
  g_free(self);
}

/* ---- A server ---- */

RgKerberos *rg_kerberos_new_for_server(const char *keytab, GError **error) {
  g_autoptr(RgKerberos) self = kerberos_new(keytab, error);
  if (self == NULL)
    return NULL;
  gss_OID_desc mechanisms[] = {*gss_mech_krb5, {6, "\x2b\x06\x01\x05\x05\x02"} /* SPNEGO */};
  gss_key_value_set_desc store = {1, &(gss_key_value_element_desc){"keytab", self->keytab}};
  RgGssStatus status;
  status.major = gss_acquire_cred_from(&status.minor, GSS_C_NO_NAME, GSS_C_INDEFINITE,
                                       &(gss_OID_set_desc){G_N_ELEMENTS(mechanisms), mechanisms}, GSS_C_ACCEPT, &store,
                                       &self->keys, NULL, NULL);
  if (!GSS_ERROR(status.major)) /* or SPNEGO would offer whatever else is installed, such as NTLM */
    status.major = gss_set_neg_mechs(&status.minor, self->keys, &(gss_OID_set_desc){1, mechanisms});
  if (!GSS_ERROR(status.major))
    return g_steal_pointer(&self);
  g_set_error(error, RG_ERROR, RG_ERROR_ACCESS_DENIED, "%s is not a keytab, or holds no key", keytab);
  return NULL;
}

gss_cred_id_t rg_kerberos_keys(const RgKerberos *self) {
  return self->keys;
}

/* ---- Renewing the ticket cache, as `kinit -R` does ---- */

static krb5_error_code read_ticket(krb5_context context, krb5_ccache cache, krb5_creds **ticket) {
  krb5_creds wanted = {0};
  krb5_error_code code = krb5_cc_get_principal(context, cache, &wanted.client);
  if (code != 0)
    return code;
  krb5_data realm = wanted.client->realm;
  code = krb5_build_principal_ext(context, &wanted.server, realm.length, realm.data, KRB5_TGS_NAME_SIZE, KRB5_TGS_NAME,
                                  realm.length, realm.data, 0);
  code = code ? code : krb5_get_credentials(context, KRB5_GC_CACHED, cache, &wanted, ticket);
  krb5_free_cred_contents(context, &wanted);
  return code;
}

/* The new ticket is moved in, so that other programs never find the cache empty. */
static void renew(krb5_context context, krb5_ccache cache, krb5_principal client) {
  static RgLogLimiter limiter;
  krb5_creds ticket = {0};
  krb5_ccache staging = NULL;
  krb5_error_code code = krb5_get_renewed_creds(context, &ticket, client, cache, NULL);
  code = code ? code : krb5_cc_new_unique(context, "MEMORY", NULL, &staging);
  code = code ? code : krb5_cc_initialize(context, staging, client);
  code = code ? code : krb5_cc_store_cred(context, staging, &ticket);
  code = code ? code : krb5_cc_move(context, staging, cache);
  krb5_free_cred_contents(context, &ticket);
  if (code != 0 && staging != NULL)
    krb5_cc_destroy(context, staging);
  if (code != 0 && rg_log_limiter_allows(&limiter)) {
    const char *cause = krb5_get_error_message(context, code);
    g_warning("Cannot renew the Kerberos ticket: %s", cause);
    krb5_free_error_message(context, cause);
  }
}

static krb5_error_code open_cache(krb5_context context, const char *principal, krb5_ccache *cache) {
  if (principal == NULL)
    return krb5_cc_default(context, cache);
  krb5_principal client = NULL;
  krb5_error_code code = krb5_parse_name(context, principal, &client);
  code = code ? code : krb5_cc_cache_match(context, client, cache);
  krb5_free_principal(context, client);
  return code;
}

/* Renews the ticket once half of its life is over. Returns the seconds until the next check. */
static gint64 renew_if_due(const RgKerberos *self, krb5_context context) {
  krb5_ccache cache;
  if (open_cache(context, self->principal, &cache) != 0)
    return MAX_RENEWAL_CHECK_S;
  krb5_creds *ticket;
  gint64 wait_s = MAX_RENEWAL_CHECK_S;
  if (read_ticket(context, cache, &ticket) == 0) {
    krb5_ticket_times times = ticket->times; /* unsigned in truth, so that they pass 2038 */
    gint64 start = (guint32)(times.starttime ? times.starttime : times.authtime), end = (guint32)times.endtime;
    if ((guint32)times.renew_till > end && g_get_real_time() / G_USEC_PER_SEC >= (start + end) / 2)
      renew(context, cache, ticket->client);
    wait_s = CLAMP((end - start) / 8, 1, MAX_RENEWAL_CHECK_S);
    krb5_free_creds(context, ticket);
  }
  krb5_cc_close(context, cache);
  return wait_s;
}

static void *run_renewer(void *data) {
  RgKerberos *self = data;
  pthread_setname_np(pthread_self(), "rg-kerberos");
  krb5_context context;
  if (krb5_init_context(&context) != 0)
    return NULL;
  RG_HOLD(&self->lock);
  while (!self->is_closing) {
    gint64 wait_s = renew_if_due(self, context);
    rg_cond_wait_until(&self->closing, &self->lock, g_get_monotonic_time() + wait_s * G_USEC_PER_SEC);
  }
  krb5_free_context(context);
  return NULL;
}

/* The thread takes no signal, whatever its creator's mask is. */
static gboolean start_renewer(RgKerberos *self, GError **error) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int failure = pthread_create(&self->renewer, NULL, run_renewer, self);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  self->has_renewer = failure == 0;
  return self->has_renewer || rg_fail(error, RG_ERROR_IO, "Cannot start a thread: %s", g_strerror(failure));
}

/* ---- A client ---- */

/* Each call reads the cache again, and lets the library get a new ticket from the keytab if one is due.
 * Returns: (transfer full): credentials for gss_release_cred(), or NULL. */
static gss_cred_id_t acquire_ticket(const RgKerberos *self, GError **error) {
  gss_key_value_element_desc places[] = {{"client_keytab", self->keytab}, {"ccache", self->own_cache}};
  gss_key_value_set_desc store = {G_N_ELEMENTS(places), places};
  gss_cred_id_t ticket = GSS_C_NO_CREDENTIAL;
  OM_uint32 life_s = 0;
  RgGssStatus status;
  status.major = gss_acquire_cred_from(&status.minor, self->name, GSS_C_INDEFINITE, gss_mech_set_krb5, GSS_C_INITIATE,
                                       self->keytab ? &store : GSS_C_NO_CRED_STORE, &ticket, NULL, &life_s);
  if (!GSS_ERROR(status.major) && life_s > 0)
    return ticket;
  if (self->keytab != NULL && status.minor == (OM_uint32)KRB5_FCC_NOFILE) /* the library blames the empty cache */
    g_set_error(error, RG_ERROR, RG_ERROR_ACCESS_DENIED, "It is not a keytab, or has no key for %s",
                self->principal ? self->principal : "any principal");
  else if (GSS_ERROR(status.major))
    rg_gss_status_fail(status, error);
  else
    g_set_error(error, RG_ERROR, RG_ERROR_ACCESS_DENIED, "The ticket has expired");
  gss_release_cred(&status.minor, &ticket);
  if (self->keytab != NULL)
    g_prefix_error(error, "Cannot log in to Kerberos with the keytab %s: ", self->keytab);
  else
    g_prefix_error(error, "Run kinit, or give a keytab. The Kerberos ticket cache has no valid ticket: ");
  return NULL;
}

RgKerberos *rg_kerberos_new_for_client(const char *keytab, const char *principal, GError **error) {
  g_autoptr(RgKerberos) self = kerberos_new(keytab, error);
  if (self == NULL)
    return NULL;
  g_autofree char *id = g_uuid_string_random();
  self->own_cache = g_strconcat("MEMORY:", id, NULL);
  self->principal = g_strdup(principal);
  self->name = principal ? rg_kerberos_parse_name(principal, error) : NULL;
  if (principal != NULL && self->name == NULL)
    return NULL;
  g_autoptr(GError) failure = NULL;
  gss_cred_id_t ticket = acquire_ticket(self, &failure);
  gss_release_cred(&(OM_uint32){0}, &ticket);
  if (failure != NULL && failure->code != RG_ERROR_IO) {
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
  }
  return keytab != NULL || start_renewer(self, error) ? g_steal_pointer(&self) : NULL;
}

gboolean rg_kerberos_initiate(RgKerberos *self, gss_name_t server, gss_ctx_id_t *context, gss_buffer_t input,
                              gss_buffer_t output, gboolean *is_complete, GError **error) {
  enum { FLAGS = GSS_C_MUTUAL_FLAG | GSS_C_REPLAY_FLAG | GSS_C_SEQUENCE_FLAG | GSS_C_INTEG_FLAG | GSS_C_CONF_FLAG };
  RG_HOLD(&self->lock);
  gss_cred_id_t ticket = acquire_ticket(self, error);
  if (ticket == NULL)
    return FALSE;
  RgGssStatus status;
  status.major = gss_init_sec_context(&status.minor, ticket, context, server, gss_mech_krb5, FLAGS, GSS_C_INDEFINITE,
                                      GSS_C_NO_CHANNEL_BINDINGS, input, NULL, output, NULL, NULL);
  *is_complete = status.major == GSS_S_COMPLETE;
  gboolean done = !GSS_ERROR(status.major) || rg_gss_status_fail(status, error);
  gss_release_cred(&status.minor, &ticket);
  return done;
}
