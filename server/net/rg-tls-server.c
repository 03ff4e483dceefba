#include "server/net/rg-tls-server.h"

#include "base/rg-lock.h"
#include "base/rg-log-limiter.h"

struct RgTlsServer {
  RgTlsServerOptions options;
  RgLogLimiter failures, refusals;

  RgLock lock; /* guards the rest */
  RgTlsContext *context;
  guint n_connections;
};

RgTlsServer *rg_tls_server_new(const RgTlsServerOptions *options, GError **error) {
  RgTlsServer *self = g_new0(RgTlsServer, 1);
  self->options = *options;
  if (!rg_tls_server_reload(self, error))
    g_clear_pointer(&self, rg_tls_server_free);
  return self;
}

gboolean rg_tls_server_reload(RgTlsServer *self, GError **error) {
  RgTlsContext *context = rg_tls_context_new_for_server(&self->options.files, self->options.demands_certificate, error);
  if (context == NULL)
    return FALSE;
  RG_HOLD(&self->lock);
  rg_tls_context_unref(self->context);
  self->context = context;
  return TRUE;
}

char *rg_tls_server_show_expiry(RgTlsServer *self) {
  RG_HOLD(&self->lock);
  return rg_tls_context_show_expiry(self->context);
}

gint64 rg_tls_server_expiry_s(RgTlsServer *self) {
  RG_HOLD(&self->lock);
  return rg_tls_context_expiry_s(self->context);
}

static RgTlsStream *try_open_stream(RgTlsServer *self, int fd) {
  RG_HOLD(&self->lock);
  if (self->n_connections >= self->options.max_connections)
    return NULL;
  self->n_connections++;
  return rg_tls_stream_new_for_server(self->context, fd);
}

RgTlsStream *rg_tls_server_open_stream(RgTlsServer *self, int fd) {
  RgTlsStream *stream = try_open_stream(self, fd);
  if (stream == NULL && rg_log_limiter_allows(&self->refusals))
    g_warning("Refusing TLS connections: the limit is %u, which --memory sets", self->options.max_connections);
  return stream;
}

/* The last stream of a replaced context frees it. The lock lets ThreadSanitizer see that the others have finished. */
void rg_tls_server_close_stream(RgTlsServer *self, RgTlsStream *stream) {
  rg_tls_stream_finish(stream);
  RG_HOLD(&self->lock);
  rg_tls_stream_free(stream);
  self->n_connections--;
}

const char *rg_tls_server_check_plain_text(const RgTlsServer *self, const RgPeer *peer) {
  return self->options.refuses_plain_text && !peer->on_unix_socket && !peer->on_plain_port
             ? "This server requires TLS (--require-tls), and this connection is in plain text"
             : NULL;
}

void rg_tls_server_log_failure(RgTlsServer *self, const RgTlsStream *stream, const RgPeer *peer) {
  if (!rg_log_limiter_allows(&self->failures))
    return;
  const char *reason;
  const char *whose = "the client's certificate: ";
  RgTlsFault fault = rg_tls_stream_fault(stream, &reason);
  if (fault == RG_TLS_FAULT_OTHER || fault == RG_TLS_FAULT_NOT_TLS)
    whose = "";
  else if (fault == RG_TLS_FAULT_WE_ARE_REFUSED)
    whose = "it refuses the server's certificate: ";
  g_autofree char *client = rg_peer_show(peer);
  g_warning("The TLS handshake with %s failed: %s%s", client, whose, reason);
}

void rg_tls_server_free(RgTlsServer *self) {
  rg_tls_context_unref(self->context);
  g_free(self);
}
