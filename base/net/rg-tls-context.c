#include "base/net/rg-tls-context.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <unistd.h>

#define TLS12_CIPHERS "ECDHE+AESGCM:ECDHE+CHACHA20" /* forward secrecy and authenticated encryption, as in TLS 1.3 */

enum { MAX_CLIENT_CHAIN_BYTES = 32 * 1024 };

#define fail(error, ...) (g_set_error((error), RG_TLS_ERROR, 0, __VA_ARGS__), FALSE)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)

const char *rg_tls_take_reason(void) {
  const char *reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return reason != NULL ? reason : "OpenSSL gives no reason";
}

static gboolean check_readable(const char *what, const char *path, GError **error) {
  int cause = access(path, R_OK) != 0 ? errno : g_file_test(path, G_FILE_TEST_IS_DIR) ? EISDIR : 0;
  return cause == 0 || fail(error, "Cannot read the %s %s: %s", what, path, g_strerror(cause));
}

static char *show_time(const ASN1_TIME *moment) {
  struct tm utc = {0};
  char text[sizeof "2000-01-01 00:00:00 UTC"] = "";
  if (ASN1_TIME_to_tm(moment, &utc))
    strftime(text, sizeof text, "%F %T UTC", &utc);
  return g_strdup(text);
}

char *rg_tls_context_show_expiry(RgTlsContext *self) {
  return show_time(X509_get0_notAfter(SSL_CTX_get0_certificate(self)));
}

gint64 rg_tls_context_expiry_s(RgTlsContext *self) {
  struct tm utc = {0};
  return ASN1_TIME_to_tm(X509_get0_notAfter(SSL_CTX_get0_certificate(self)), &utc) ? timegm(&utc) : 0;
}

static gboolean check_dates(const X509 *certificate, const char *path, GError **error) {
  const ASN1_TIME *start = X509_get0_notBefore(certificate), *end = X509_get0_notAfter(certificate);
  g_autofree char *shown_start = show_time(start), *shown_end = show_time(end);
  if (X509_cmp_current_time(end) < 0)
    return fail(error, "The certificate %s expired at %s", path, shown_end);
  return X509_cmp_current_time(start) < 0 ||
         fail(error, "The certificate %s is not valid until %s. Is the clock right?", path, shown_start);
}

static gboolean load_certificate(RgTlsContext *self, const char *path, GError **error) {
  if (!check_readable("certificate", path, error))
    return FALSE;
  if (SSL_CTX_use_certificate_chain_file(self, path) != 1)
    return fail(error, "%s holds no usable certificate in PEM form (%s)", path, rg_tls_take_reason());
  return check_dates(SSL_CTX_get0_certificate(self), path, error);
}

/* By default OpenSSL would prompt on the terminal, which a server does not have. */
static int refuse_passphrase(G_GNUC_UNUSED char *buffer, G_GNUC_UNUSED int size, G_GNUC_UNUSED int for_writing,
                             void *was_asked) {
  if (was_asked != NULL)
    *(gboolean *)was_asked = TRUE;
  return -1;
}

static gboolean load_key(RgTlsContext *self, const RgTlsFiles *files, GError **error) {
  if (!check_readable("key", files->key, error))
    return FALSE;
  gboolean is_encrypted = FALSE;
  g_autoptr(BIO) file = BIO_new_file(files->key, "r");
  g_autoptr(EVP_PKEY) key = file ? PEM_read_bio_PrivateKey(file, NULL, refuse_passphrase, &is_encrypted) : NULL;
  if (key == NULL && is_encrypted)
    return fail(error, "The key %s is encrypted with a passphrase. `openssl pkey -in %s` prints it without one",
                files->key, files->key);
  if (key == NULL)
    return fail(error, "%s holds no private key in PEM form", files->key);
  if (X509_check_private_key(SSL_CTX_get0_certificate(self), key) != 1)
    return fail(error, "The key %s does not match the certificate %s", files->key, files->cert);
  return SSL_CTX_use_PrivateKey(self, key) == 1 ||
         fail(error, "Cannot use the key %s: %s", files->key, rg_tls_take_reason());
}

static gboolean load_authorities(RgTlsContext *self, const char *path, GError **error) {
  if (!check_readable("CA file", path, error))
    return FALSE;
  /* What the file holds is trusted, whether or not it is a root. */
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(self), X509_V_FLAG_PARTIAL_CHAIN);
  return SSL_CTX_load_verify_file(self, path) == 1 ||
         fail(error, "%s holds no CA certificate in PEM form (%s)", path, rg_tls_take_reason());
}

static RgTlsContext *new_context(const SSL_METHOD *method, const RgTlsFiles *files, GError **error) {
  g_autoptr(RgTlsContext) self = SSL_CTX_new(method);
  if (self == NULL) {
    g_set_error(error, RG_TLS_ERROR, 0, "Cannot start OpenSSL: %s", rg_tls_take_reason());
    return NULL;
  }
  SSL_CTX_set_min_proto_version(self, MAX(SSL_CTX_get_min_proto_version(self), TLS1_2_VERSION));
  /* Every message states its length, so truncation is detected even if the peer closes without close_notify. */
  SSL_CTX_set_options(self, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(self,
                   SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(self, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_read_ahead(self, 1);
  SSL_CTX_set_default_passwd_cb(self, refuse_passphrase);
  gboolean loaded =
      (files->cert == NULL || (load_certificate(self, files->cert, error) && load_key(self, files, error))) &&
      (files->ca == NULL || load_authorities(self, files->ca, error));
  ERR_clear_error();
  return loaded ? g_steal_pointer(&self) : NULL;
}

RgTlsContext *rg_tls_context_new_for_server(const RgTlsFiles *files, gboolean requires_certificate, GError **error) {
  RgTlsContext *self = new_context(TLS_server_method(), files, error);
  if (self == NULL)
    return NULL;
  SSL_CTX_set_cipher_list(self, TLS12_CIPHERS);
  SSL_CTX_set_num_tickets(self, 0);
  SSL_CTX_set_max_cert_list(self, MAX_CLIENT_CHAIN_BYTES);
  if (files->ca != NULL) {
    SSL_CTX_set_client_CA_list(self, SSL_load_client_CA_file(files->ca)); /* browsers and Java choose by it */
    SSL_CTX_set_verify(self, SSL_VERIFY_PEER | (requires_certificate ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0), NULL);
  }
  return self;
}

RgTlsContext *rg_tls_context_new_for_client(const RgTlsFiles *files, GError **error) {
  RgTlsContext *self = new_context(TLS_client_method(), files, error);
  if (self == NULL)
    return NULL;
  if (files->ca == NULL)
    SSL_CTX_set_default_verify_paths(self);
  SSL_CTX_set_verify(self, SSL_VERIFY_PEER, NULL);
  return self;
}

void rg_tls_context_unref(RgTlsContext *self) {
  SSL_CTX_free(self);
}
