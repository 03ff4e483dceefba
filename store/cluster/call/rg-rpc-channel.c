#include "store/cluster/call/rg-rpc-channel.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ_BYTES = 60 * 1024, MAX_PACKET_BYTES = RG_MAX_CLUSTER_REPLY_BYTES + 1024 };

void rg_rpc_channel_clear(RgRpcChannel *self) {
  g_clear_pointer(&self->tls, rg_tls_stream_free);
  g_clear_pointer(&self->gss, rg_gss_free);
  if (self->input != NULL)
    g_string_free(self->input, TRUE);
  if (self->fd >= 0)
    close(self->fd);
}

GError *rg_rpc_channel_loss(const RgRpcChannel *self, const char *cause) {
  return g_error_new(RG_RETRYABLE, RG_RETRYABLE_NO_REPLY, "Lost the connection to %s: %s", self->address, cause);
}

static gssize fail_as_lost(const RgRpcChannel *self, const char *cause, GError **error) {
  g_propagate_error(error, rg_rpc_channel_loss(self, cause));
  return -1;
}

/* Turns errno into a result. Under TLS, call it with the lock held. */
static gssize check_errno(const RgRpcChannel *self, GError **error) {
  if (errno == EAGAIN || errno == EINTR)
    return 0;
  if (errno != EPROTO || self->tls == NULL)
    return fail_as_lost(self, g_strerror(errno), error);
  const char *reason;
  if (rg_tls_stream_fault(self->tls, &reason) == RG_TLS_FAULT_OTHER)
    return fail_as_lost(self, reason, error);
  g_autofree char *advice = rg_tls_stream_explain(self->tls, self->address, self->host, self->flag_prefix);
  g_set_error_literal(error, RG_ERROR, RG_ERROR_ACCESS_DENIED, advice);
  return -1;
}

/* ---- Receiving ---- */

static gssize check_received(const RgRpcChannel *self, gssize count, GError **error) {
  return count > 0 ? count : count == 0 ? fail_as_lost(self, "the server closed it", error) : check_errno(self, error);
}

static gssize receive_tls(RgRpcChannel *self, void *data, gsize room, GError **error) {
  RG_HOLD(&self->lock);
  return check_received(self, rg_tls_stream_receive(self->tls, data, room, MSG_DONTWAIT), error);
}

/* TLS must not sleep in recv(), as it holds the lock that a sender needs. */
static gssize receive_raw(RgRpcChannel *self, void *data, gsize room, gint64 timeout_us, GError **error) {
  if (self->tls != NULL) {
    gssize count = receive_tls(self, data, room, error);
    gboolean is_ready = count == 0 && timeout_us > 0 && rg_retry_poll(self->fd, POLLIN, timeout_us) != 0;
    return is_ready ? receive_tls(self, data, room, error) : count;
  }
  gboolean may_block = timeout_us >= RG_RETRY_POLL_INTERVAL_US;
  if (!may_block && timeout_us > 0 && rg_retry_poll(self->fd, POLLIN, timeout_us) == 0)
    return 0;
  return check_received(self, recv(self->fd, data, room, may_block ? 0 : MSG_DONTWAIT), error);
}

/* Call it when no plain text is left. Returns as receive_raw() does. */
static gssize receive_packets(RgRpcChannel *self, gint64 timeout_us, GError **error) {
  GString *input = self->input = self->input ? self->input : g_string_new(NULL);
  gsize size = input->len;
  g_string_set_size(input, size + READ_BYTES);
  gssize count = receive_raw(self, input->str + size, READ_BYTES, timeout_us, error);
  size += (gsize)MAX(count, 0);
  g_autoptr(GError) failure = NULL;
  RG_HOLD(&self->lock);
  if (count > 0 && !rg_gss_unwrap(self->gss, (guint8 *)input->str, &size, &self->n_plain, MAX_PACKET_BYTES, &failure))
    return fail_as_lost(self, failure->message, error);
  g_string_truncate(input, size);
  return count;
}

/* An idle connection keeps no buffer. */
static void drop_plain_text(RgRpcChannel *self) {
  g_string_erase(self->input, 0, (gssize)self->n_plain);
  self->n_plain = self->n_taken = 0;
  if (self->input->len == 0)
    g_string_free(g_steal_pointer(&self->input), TRUE);
}

gssize rg_rpc_channel_receive(RgRpcChannel *self, void *data, gsize room, gint64 timeout_us, GError **error) {
  if (self->gss == NULL)
    return receive_raw(self, data, room, timeout_us, error);
  gssize count = 1;
  for (; self->n_plain == 0 && count > 0; timeout_us = 0)
    count = receive_packets(self, timeout_us, error);
  if (count < 0)
    return count;
  gsize size = MIN(room, self->n_plain - self->n_taken);
  memcpy(data, self->input->str + self->n_taken, size);
  self->n_taken += size;
  if (self->n_taken == self->n_plain)
    drop_plain_text(self);
  return (gssize)size;
}

/* ---- Sending ---- */

gboolean rg_rpc_channel_wrap(RgRpcChannel *self, RgSlice *bytes, guint8 **buffer, GError **error) {
  if (self->gss == NULL)
    return TRUE;
  RG_HOLD(&self->lock);
  gsize size = rg_gss_wrapped_size(self->gss, bytes->len);
  *buffer = g_malloc(size);
  g_autoptr(GError) failure = NULL;
  if (!rg_gss_wrap(self->gss, *bytes, *buffer, &size, &failure))
    return rg_fail_with(error, rg_rpc_channel_loss(self, failure->message));
  *bytes = rg_slice(*buffer, size);
  return TRUE;
}

gssize rg_rpc_channel_send(RgRpcChannel *self, RgSlice bytes, GError **error) {
  if (self->tls == NULL) {
    gssize count = send(self->fd, bytes.data, bytes.len, MSG_NOSIGNAL | MSG_DONTWAIT);
    return count >= 0 ? count : check_errno(self, error);
  }
  RG_HOLD(&self->lock);
  gsize sent = 0;
  while (sent < bytes.len) { /* a record at a time */
    gssize count = rg_tls_stream_send(self->tls, bytes.data + sent, bytes.len - sent);
    if (count < 0)
      return sent > 0 ? (gssize)sent : check_errno(self, error);
    sent += (gsize)count;
  }
  return (gssize)sent;
}
