#include "server/net/rg-channel.h"

#include <errno.h>

enum { HANDSHAKE_BYTES = 96 * 1024, RECORD_BYTES = 17 * 1024 }; /* roughly what OpenSSL holds for each */

void rg_channel_open(RgChannel *self, int fd, RgTlsServer *tls_server) {
  *self = (RgChannel){.fd = fd, .tls_server = tls_server, .is_negotiating = tls_server != NULL};
}

static int detect_tls(RgChannel *self, RgPeer *peer) {
  guint8 first = 0;
  gssize received = recv(self->fd, &first, 1, MSG_PEEK | MSG_DONTWAIT);
  if (received < 0)
    return -1;
  if (first != RG_TLS_FIRST_BYTE) {
    peer->refusal = rg_tls_server_check_plain_text(self->tls_server, peer);
    self->is_negotiating = FALSE;
    return 0;
  }
  self->handshake_deadline_us = g_get_monotonic_time() + (gint64)RG_HANDSHAKE_LIMIT_S * G_USEC_PER_SEC;
  self->tls = rg_tls_server_open_stream(self->tls_server, self->fd);
  errno = ECONNREFUSED;
  return self->tls != NULL ? 0 : -1;
}

static int handshake(RgChannel *self, RgPeer *peer) {
  int failure = rg_tls_stream_handshake(self->tls) == 0 ? 0 : errno;
  self->bytes_moved += rg_tls_stream_take_bytes_moved(self->tls);
  rg_channel_acknowledge(self);
  if (failure == EPROTO)
    rg_tls_server_log_failure(self->tls_server, self->tls, peer);
  errno = failure;
  if (failure != 0)
    return -1;
  peer->is_encrypted = TRUE;
  peer->certified_name = rg_tls_stream_certified_name(self->tls);
  self->is_negotiating = FALSE;
  return 0;
}

int rg_channel_negotiate(RgChannel *self, RgPeer *peer) {
  if (self->tls == NULL && detect_tls(self, peer) != 0)
    return -1;
  return self->tls != NULL ? handshake(self, peer) : 0;
}

static gssize count_bytes(RgChannel *self, gssize result) {
  self->bytes_moved += self->tls ? rg_tls_stream_take_bytes_moved(self->tls) : (gsize)MAX(result, 0);
  return result;
}

gssize rg_channel_receive(RgChannel *self, void *data, gsize room, int flags) {
  return count_bytes(
      self, self->tls ? rg_tls_stream_receive(self->tls, data, room, flags) : recv(self->fd, data, room, flags));
}

gssize rg_channel_send(RgChannel *self, const void *data, gsize size) {
  return count_bytes(self, self->tls ? rg_tls_stream_send(self->tls, data, size)
                                     : send(self->fd, data, size, MSG_DONTWAIT | MSG_NOSIGNAL));
}

void rg_channel_charge(RgChannel *self, RgBudget *budget) {
  gsize bytes = self->tls != NULL && self->is_negotiating
                    ? HANDSHAKE_BYTES
                    : (gsize)(rg_channel_holds_input(self) + rg_channel_waits_to_send(self)) * RECORD_BYTES;
  if (bytes == self->charged_bytes)
    return;
  rg_budget_take(budget, bytes);
  rg_budget_give(budget, self->charged_bytes);
  self->charged_bytes = bytes;
}

void rg_channel_clear(RgChannel *self, RgBudget *budget) {
  if (self->tls != NULL)
    rg_tls_server_close_stream(self->tls_server, g_steal_pointer(&self->tls));
  self->is_negotiating = FALSE;
  self->bytes_moved = 0;
  rg_channel_charge(self, budget);
}
