#include "server/net/rg-security-layer.h"

#include "base/rg-log-limiter.h"
#include "server/net/rg-call.h"

static gboolean log_failure(const GError *error, const RgPeer *peer) {
  static RgLogLimiter limiter;
  if (rg_log_limiter_allows(&limiter)) {
    g_autofree char *client = rg_peer_show(peer);
    g_warning("Closing the connection of %s, as SASL's security layer failed: %s", client, error->message);
  }
  return FALSE;
}

gboolean rg_security_layer_unwrap(RgSecurityLayer *self, RgBuffer *in, gsize n_received, const RgPeer *peer) {
  enum { MAX_PACKET_BYTES = RG_MAX_REQUEST_BYTES + 1024 };
  g_autoptr(GError) error = NULL;
  gsize size = self->n_wrapped + n_received, start = in->len - size, n_plain;
  if (!rg_gss_unwrap(self->gss, in->data + start, &size, &n_plain, MAX_PACKET_BYTES, &error))
    return log_failure(error, peer);
  in->len = start + size;
  self->n_wrapped = size - n_plain;
  return TRUE;
}

gboolean rg_security_layer_wrap(RgSecurityLayer *self, RgBuffer *out, const RgPeer *peer) {
  gsize n_plain = out->len - self->n_finished, size = rg_gss_wrapped_size(self->gss, n_plain);
  if (n_plain == 0)
    return TRUE;
  rg_buffer_room(out, size - n_plain);
  guint8 *start = out->data + self->n_finished;
  RgSlice plain = rg_slice(memmove(start + size - n_plain, start, n_plain), n_plain);
  g_autoptr(GError) error = NULL;
  if (!rg_gss_wrap(self->gss, plain, start, &size, &error))
    return log_failure(error, peer);
  out->len = self->n_finished += size;
  return TRUE;
}
