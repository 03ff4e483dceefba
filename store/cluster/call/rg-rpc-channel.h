/* rg-rpc-channel.h: the bytes of one connection to a server: a socket, perhaps under TLS, perhaps under SASL's security
 * layer. A failure is RG_RETRYABLE_NO_REPLY, or RG_ERROR_ACCESS_DENIED if either end refuses the other's certificate.
 * Threads: one may send while another receives. */
#pragma once

#include "base/net/rg-gss.h"
#include "base/net/rg-tls-stream.h"
#include "store/cluster/call/rg-retry.h"

G_BEGIN_DECLS

enum { RG_MAX_CLUSTER_REPLY_BYTES = 256 * 1024 * 1024 };

/* Set the first four, and zero the rest. It owns @fd, @tls and @gss, and may move until it is shared. */
typedef struct {
  int fd; /* blocking, with a timeout of one poll interval for reads */
  const char *address;
  const char *host;
  const char *flag_prefix; /* as in RgClusterSecurity */

  RgLock lock;      /* for these two, which serve both directions */
  RgTlsStream *tls; /* nullable */
  RgGss *gss;       /* nullable: the security layer */

  /* Only with @gss, and only for the thread that receives: */
  GString *input; /* nullable: plain text, and then the start of a packet */
  gsize n_plain;
  gsize n_taken; /* of the plain text */
} RgRpcChannel;

void rg_rpc_channel_clear(RgRpcChannel *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgRpcChannel, rg_rpc_channel_clear)

/* Waits for at most about @timeout_us or one poll interval. Returns the number of bytes, which may be 0, or -1. */
gssize rg_rpc_channel_receive(RgRpcChannel *self, void *data, gsize room, gint64 timeout_us, GError **error);

/* If there is a security layer, replaces @bytes with their packets, which are in the new @buffer for the caller to
 * free. They must be the next bytes sent. */
gboolean rg_rpc_channel_wrap(RgRpcChannel *self, RgSlice *bytes, guint8 **buffer, GError **error);

/* Never waits. Returns as rg_rpc_channel_receive() does. Under TLS, it also runs the handshake. */
gssize rg_rpc_channel_send(RgRpcChannel *self, RgSlice bytes, GError **error);

/* Whether bytes that were offered must be sent, because they have taken their place in a sequence. */
static inline gboolean rg_rpc_channel_is_secured(const RgRpcChannel *self) {
  return self->tls != NULL || self->gss != NULL;
}

/* Returns: (transfer full): the error for a connection that is lost by @cause. */
GError *rg_rpc_channel_loss(const RgRpcChannel *self, const char *cause);

G_END_DECLS
