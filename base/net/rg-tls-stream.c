#include "base/net/rg-tls-stream.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <pthread.h>
#include <sys/socket.h>

struct RgTlsStream {
  SSL *ssl;
  int fd;
  int receive_flags;
  gboolean socket_is_drained; /* its last read, in this call, was short */
  gboolean socket_has_ended;
  int socket_error;
  gsize bytes_moved;

  gboolean has_ended; /* the peer has closed its side */
  int failure;        /* as for errno; it is final */
  int reason_code;
  const char *reason;
};

/* ---- The socket. OpenSSL's own BIO would block on a blocking socket, and raise SIGPIPE. ---- */

static int record_result(BIO *bio, gssize count, int direction) {
  RgTlsStream *self = BIO_get_data(bio);
  BIO_clear_retry_flags(bio);
  if (count >= 0)
    self->bytes_moved += (gsize)count;
  else if (errno == EAGAIN || errno == EINTR)
    BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
  else
    self->socket_error = errno;
  return (int)count;
}

static int read_socket(BIO *bio, char *data, int room) {
  RgTlsStream *self = BIO_get_data(bio);
  gssize count = recv(self->fd, data, (gsize)room, self->receive_flags);
  self->receive_flags = MSG_DONTWAIT;
  self->socket_is_drained = count < room;
  self->socket_has_ended = count == 0;
  return record_result(bio, count, BIO_FLAGS_READ);
}

static int write_socket(BIO *bio, const char *data, int size) {
  const RgTlsStream *self = BIO_get_data(bio);
  return record_result(bio, send(self->fd, data, (gsize)size, MSG_DONTWAIT | MSG_NOSIGNAL), BIO_FLAGS_WRITE);
}

static long control_socket(BIO *bio, int command, G_GNUC_UNUSED long number, G_GNUC_UNUSED void *pointer) {
  const RgTlsStream *self = BIO_get_data(bio);
  return command == BIO_CTRL_EOF ? self->socket_has_ended : command == BIO_CTRL_FLUSH;
}

static BIO_METHOD *socket_method;

static void make_socket_method(void) {
  socket_method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "rowgate socket");
  BIO_meth_set_read(socket_method, read_socket);
  BIO_meth_set_write(socket_method, write_socket);
  BIO_meth_set_ctrl(socket_method, control_socket);
}

/* ---- Starting and ending ---- */

static RgTlsStream *new_stream(RgTlsContext *context, int fd) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_socket_method);
  RgTlsStream *self = g_new(RgTlsStream, 1);
  *self = (RgTlsStream){.ssl = SSL_new(context), .fd = fd, .receive_flags = MSG_DONTWAIT};
  BIO *bio = BIO_new(socket_method);
  if (self->ssl == NULL || bio == NULL)
    g_error("OpenSSL is out of memory");
  BIO_set_data(bio, self);
  BIO_set_init(bio, 1);
  SSL_set_bio(self->ssl, bio, bio);
  return self;
}

RgTlsStream *rg_tls_stream_new_for_server(RgTlsContext *context, int fd) {
  RgTlsStream *self = new_stream(context, fd);
  SSL_set_accept_state(self->ssl);
  return self;
}

RgTlsStream *rg_tls_stream_new_for_client(RgTlsContext *context, int fd, const char *host) {
  RgTlsStream *self = new_stream(context, fd);
  SSL_set_connect_state(self->ssl);
  SSL_set_hostflags(self->ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  if (*host == '\0' || SSL_set1_host(self->ssl, host) != 1) {
    self->failure = EPROTO;
    self->reason = "the host's name cannot be checked";
  } else if (!g_hostname_is_ip_address(host)) {
    SSL_set_tlsext_host_name(self->ssl, host);
  }
  return self;
}

void rg_tls_stream_free(RgTlsStream *self) {
  rg_tls_stream_finish(self);
  SSL_free(self->ssl);
  g_free(self);
}

/* Records why an OpenSSL call made no progress. */
static void record_stop(RgTlsStream *self, int result) {
  int kind = SSL_get_error(self->ssl, result);
  if (kind == SSL_ERROR_ZERO_RETURN) {
    self->has_ended = TRUE;
  } else if (kind == SSL_ERROR_SSL) {
    self->failure = EPROTO;
    self->reason_code = ERR_GET_REASON(ERR_peek_error());
    self->reason = rg_tls_take_reason();
  } else if (kind != SSL_ERROR_WANT_READ && kind != SSL_ERROR_WANT_WRITE) {
    self->failure = ECONNRESET;
  }
  if (self->failure != EPROTO && self->socket_error != 0)
    self->failure = self->socket_error;
}

static int report_stop(const RgTlsStream *self) {
  errno = self->failure != 0 ? self->failure : EAGAIN;
  return -1;
}

int rg_tls_stream_handshake(RgTlsStream *self) {
  if (self->failure != 0)
    return report_stop(self);
  ERR_clear_error();
  int result = SSL_do_handshake(self->ssl);
  if (result == 1)
    return 0;
  record_stop(self, result);
  if (self->has_ended)
    self->failure = ECONNRESET;
  return report_stop(self);
}

gboolean rg_tls_stream_finish(RgTlsStream *self) {
  if (self->failure != 0 || !SSL_is_init_finished(self->ssl))
    return TRUE;
  gboolean is_sent = (SSL_get_shutdown(self->ssl) & SSL_SENT_SHUTDOWN) && !SSL_want_write(self->ssl);
  gboolean is_over = is_sent || SSL_shutdown(self->ssl) >= 0 || !SSL_want_write(self->ssl) || self->socket_error != 0;
  ERR_clear_error();
  return is_over;
}

/* ---- Receiving and sending ---- */

gssize rg_tls_stream_receive(RgTlsStream *self, void *data, gsize room, int flags) {
  ERR_clear_error();
  self->receive_flags = flags;
  self->socket_is_drained = FALSE; /* more may have arrived, and its epoll event been consumed */
  gsize total = 0;
  while (total < room && self->failure == 0 && !self->has_ended) {
    gsize count = 0;
    if (SSL_read_ex(self->ssl, (guint8 *)data + total, room - total, &count) != 1) {
      record_stop(self, 0);
      break;
    }
    total += count;
    self->receive_flags = MSG_DONTWAIT;
    if (self->socket_is_drained && !SSL_has_pending(self->ssl))
      break;
  }
  self->receive_flags = MSG_DONTWAIT;
  return total > 0 || self->has_ended ? (gssize)total : report_stop(self);
}

gssize rg_tls_stream_send(RgTlsStream *self, const void *data, gsize size) {
  if (self->failure != 0)
    return report_stop(self);
  ERR_clear_error();
  gsize count = 0;
  if (SSL_write_ex(self->ssl, data, size, &count) == 1)
    return (gssize)count;
  record_stop(self, 0);
  return report_stop(self);
}

gboolean rg_tls_stream_waits_to_send(const RgTlsStream *self) {
  return SSL_want_write(self->ssl);
}

gboolean rg_tls_stream_holds_input(const RgTlsStream *self) {
  /* A record's header, once read, no longer counts as pending. */
  return SSL_has_pending(self->ssl) || g_str_equal(SSL_rstate_string(self->ssl), "RB");
}

gboolean rg_tls_stream_has_more(const RgTlsStream *self) {
  return self->has_ended || self->failure != 0 || (SSL_has_pending(self->ssl) && SSL_want_nothing(self->ssl));
}

gsize rg_tls_stream_take_bytes_moved(RgTlsStream *self) {
  gsize bytes = self->bytes_moved;
  self->bytes_moved = 0;
  return bytes;
}

/* ---- The other end ---- */

char *rg_tls_stream_certified_name(const RgTlsStream *self) {
  const X509 *certificate = SSL_get0_peer_certificate(self->ssl);
  if (certificate == NULL || SSL_get_verify_result(self->ssl) != X509_V_OK)
    return NULL;
  const X509_NAME *subject = X509_get_subject_name(certificate);
  int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
  if (index < 0 || X509_NAME_get_index_by_NID(subject, NID_commonName, index) >= 0)
    return NULL;
  unsigned char *text = NULL;
  int len = ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index)));
  /* A NUL is not valid here, so "admin\0.example.org" cannot pass for "admin". */
  char *name = len > 0 && g_utf8_validate((char *)text, len, NULL) ? g_strndup((char *)text, (gsize)len) : NULL;
  OPENSSL_free(text);
  return name;
}

static RgTlsFault fault_of_certificate(long verdict) {
  switch (verdict) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return RG_TLS_FAULT_WRONG_NAME;
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
      return RG_TLS_FAULT_UNKNOWN_CA;
    default:
      return RG_TLS_FAULT_UNTRUSTED;
  }
}

RgTlsFault rg_tls_stream_fault(const RgTlsStream *self, const char **reason) {
  long verdict = SSL_get_verify_result(self->ssl);
  *reason = verdict != X509_V_OK ? X509_verify_cert_error_string(verdict) : self->reason;
  if (verdict != X509_V_OK)
    return fault_of_certificate(verdict);
  switch (self->reason_code) {
    case SSL_R_WRONG_VERSION_NUMBER:
    case SSL_R_PACKET_LENGTH_TOO_LONG:
      return RG_TLS_FAULT_NOT_TLS;
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
      return RG_TLS_FAULT_WE_ARE_REFUSED;
    default:
      return RG_TLS_FAULT_OTHER;
  }
}

char *rg_tls_stream_explain(const RgTlsStream *self, const char *address, const char *host, const char *flag_prefix) {
  const char *reason;
  switch (rg_tls_stream_fault(self, &reason)) {
    case RG_TLS_FAULT_NOT_TLS:
      return g_strdup_printf("%s does not speak TLS. It may have been started without a certificate", address);
    case RG_TLS_FAULT_WRONG_NAME:
      return g_strdup_printf("The certificate of %s is not for the host %s. Use a name that it is for", address, host);
    case RG_TLS_FAULT_UNKNOWN_CA:
      return g_strdup_printf(
          "No trusted CA has signed the certificate of %s (%s). Name the CA's certificate with --%stls-ca", address,
          reason, flag_prefix);
    case RG_TLS_FAULT_UNTRUSTED:
      return g_strdup_printf("Cannot trust the certificate of %s: %s", address, reason);
    case RG_TLS_FAULT_WE_ARE_REFUSED:
      return g_strdup_printf(
          "%s wants a client certificate that it trusts (%s). Give one with --%stls-cert and --%stls-key", address,
          reason, flag_prefix, flag_prefix);
    default:
      return g_strdup_printf("TLS with %s failed: %s", address, reason);
  }
}
