/* rg-socket.h: a client's socket to a Thrift server: connecting, the TLS handshake, the SASL login, and then sending
 * and receiving with timeouts. Threads: one at a time. */
#pragma once

#include "base/net/rg-tls-stream.h"
#include "clients/c/rg-route.h"

G_BEGIN_DECLS

typedef struct {
  const RgRoute *route;
  int fd;           /* -1 while it is closed */
  RgTlsStream *tls; /* nullable */

  /* A wait ends once the atomic *interrupts differs from this. */
  const int *interrupts;
  int seen_interrupts;
} RgSocket;

/* Connects, checks the server's certificate and logs in, as the route says. The socket stays closed if that fails. */
gboolean rg_socket_open(RgSocket *self, GError **error);

/* These return 0, or an errno value: ECANCELED if interrupted, ETIME on a timeout, ECONNRESET at the end of input. */
int rg_socket_send(RgSocket *self, const void *data, gsize size, guint timeout_s);
int rg_socket_receive(RgSocket *self, GString *into, gsize max_bytes, guint timeout_s);

/* For a failure of EPROTO, which is TLS's. Sets @error, and returns FALSE. */
gboolean rg_socket_explain_tls(const RgSocket *self, GError **error);

/* Whether it is open and idle. A server sends nothing between calls, so a readable socket has been closed. */
gboolean rg_socket_is_quiet(const RgSocket *self);

void rg_socket_close(RgSocket *self);

G_END_DECLS
