/* rg-tls-gate.h: what a server's TLS connections share: the certificates of the day, and a limit on their number.
 * Threads: any. */
#pragma once

#include "base/net/rg-tls-stream.h"
#include "server/net/rg-peer.h"

G_BEGIN_DECLS

typedef struct {
  RgTlsFiles files; /* borrowed for the gate's life */
  gboolean demands_certificate;
  gboolean refuses_plain_text; /* on ports; a Unix socket crosses no network */
  guint max_connections;
} RgTlsGateOptions;

typedef struct RgTlsGate RgTlsGate;

/* Returns: (transfer full) */
RgTlsGate *rg_tls_gate_new(const RgTlsGateOptions *options, GError **error);

/* Reads the files again, for the connections to come. After a failure the old certificates stay. */
gboolean rg_tls_gate_reload(RgTlsGate *self, GError **error);

/* Returns: (transfer full): when the server's certificate expires. */
char *rg_tls_gate_show_expiry(RgTlsGate *self);

/* Returns: (transfer full): a stream on @fd for rg_tls_gate_leave(), or NULL if there are too many. */
RgTlsStream *rg_tls_gate_enter(RgTlsGate *self, int fd);
void rg_tls_gate_leave(RgTlsGate *self, RgTlsStream *stream);

/* Returns: (transfer none) (nullable): why @peer may not speak in plain text. */
const char *rg_tls_gate_judge_plain_text(const RgTlsGate *self, const RgPeer *peer);

/* Logs why the handshake has failed, unless another has just been logged. */
void rg_tls_gate_log_failure(RgTlsGate *self, const RgTlsStream *stream, const RgPeer *peer);

/* Every stream must have left. */
void rg_tls_gate_free(RgTlsGate *self);

G_END_DECLS
