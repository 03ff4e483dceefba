/* rg-channel.h: reads and writes one connection's socket, in plain text or through TLS. The client's first byte decides
 * which. A result of -1 sets errno, as in rg-tls-stream.h.
 * Threads: only the one that owns the connection. */
#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "server/net/rg-budget.h"
#include "server/net/rg-tls-server.h"

enum { RG_HANDSHAKE_LIMIT_S = 10 };

typedef struct {
  int fd;
  gboolean is_negotiating; /* the first byte, or the end of the handshake, is still to come */
  gsize bytes_moved;       /* through the socket; the connection resets it */

  RgTlsServer *tls_server; /* NULL if the server has no certificate */
  RgTlsStream *tls;        /* NULL in plain text */
  gint64 handshake_deadline_us;
  gsize charged_bytes; /* to the budget, for what TLS holds while the connection waits */
} RgChannel;

void rg_channel_open(RgChannel *self, int fd, RgTlsServer *tls_server);

/* Call it while @is_negotiating. Returns 0 once requests may be read, after filling in @peer's TLS fields. */
int rg_channel_negotiate(RgChannel *self, RgPeer *peer);

/* Sends an ACK now. With Nagle's algorithm the client holds back its next bytes, and a delayed ACK takes 40 ms. */
static inline void rg_channel_acknowledge(const RgChannel *self) {
  setsockopt(self->fd, IPPROTO_TCP, TCP_QUICKACK, &(int){1}, sizeof(int));
}

gssize rg_channel_receive(RgChannel *self, void *data, gsize room, int flags);
gssize rg_channel_send(RgChannel *self, const void *data, gsize size);

/* See rg-tls-stream.h for these four. A plain-text channel buffers nothing. */

static inline gboolean rg_channel_has_more(const RgChannel *self) {
  return self->tls != NULL && rg_tls_stream_has_more(self->tls);
}

static inline gboolean rg_channel_holds_input(const RgChannel *self) {
  return self->tls != NULL && rg_tls_stream_holds_input(self->tls);
}

static inline gboolean rg_channel_waits_to_send(const RgChannel *self) {
  return self->tls != NULL && rg_tls_stream_waits_to_send(self->tls);
}

static inline gboolean rg_channel_finish(RgChannel *self) {
  return self->tls == NULL || rg_tls_stream_finish(self->tls);
}

/* Charges TLS's buffers to @budget, so that a stalled handshake or partial record is evicted like a stalled request. */
void rg_channel_charge(RgChannel *self, RgBudget *budget);

/* Frees the TLS state. The socket stays open, in plain text. */
void rg_channel_clear(RgChannel *self, RgBudget *budget);
