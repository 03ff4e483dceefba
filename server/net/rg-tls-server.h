/* rg-tls-server.h: what a server's TLS connections share: the current certificates, and a limit on their number.
 * Threads: any. */
#pragma once

#include "base/net/rg-tls-stream.h"
#include "server/net/rg-peer.h"

G_BEGIN_DECLS

typedef struct {
  RgTlsFiles files; /* borrowed until rg_tls_server_free() */
  gboolean demands_certificate;
  gboolean refuses_plain_text; /* except on a plain port, and on a Unix socket, which crosses no network */
  guint max_connections;
} RgTlsServerOptions;

typedef struct RgTlsServer RgTlsServer;

/* Returns: (transfer full) */
RgTlsServer *rg_tls_server_new(const RgTlsServerOptions *options, GError **error);

/* Reloads the files, for new connections. After a failure the old certificates stay. */
gboolean rg_tls_server_reload(RgTlsServer *self, GError **error);

/* Returns: (transfer full): when the server's certificate expires. */
char *rg_tls_server_show_expiry(RgTlsServer *self);

/* The same, as Unix time. */
gint64 rg_tls_server_expiry_s(RgTlsServer *self);

/* Returns: (transfer full): a stream on @fd for rg_tls_server_close_stream(), or NULL if there are too many. */
RgTlsStream *rg_tls_server_open_stream(RgTlsServer *self, int fd);
void rg_tls_server_close_stream(RgTlsServer *self, RgTlsStream *stream);

/* Returns: (transfer none): why @peer may not use plain text, or NULL if it may. */
const char *rg_tls_server_check_plain_text(const RgTlsServer *self, const RgPeer *peer);

/* Logs why the handshake failed, subject to a rate limit. */
void rg_tls_server_log_failure(RgTlsServer *self, const RgTlsStream *stream, const RgPeer *peer);

/* Every stream must be closed first. */
void rg_tls_server_free(RgTlsServer *self);

G_END_DECLS
