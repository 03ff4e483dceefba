/* rg-security-layer.h: SASL's integrity or privacy on one connection, between its buffers and its channel. Bytes are
 * wrapped and unwrapped in place, so they count against the budget as any others do, and protocols see plain text.
 * A failure is logged, and the connection must then close. Threads: only the one that owns the connection. */
#pragma once

#include "base/net/rg-gss.h"
#include "server/net/rg-buffer.h"
#include "server/net/rg-peer.h"

/* A zeroed layer is off. */
typedef struct {
  RgGss *gss;       /* borrowed */
  gsize n_wrapped;  /* at the end of the input: bytes that are still to be unwrapped */
  gsize n_finished; /* at the start of the output: bytes that are ready to be sent */
} RgSecurityLayer;

/* Unwraps what it can of @in, which has just grown by @n_received bytes. */
gboolean rg_security_layer_unwrap(RgSecurityLayer *self, RgBuffer *in, gsize n_received, const RgPeer *peer);

/* Wraps what is new in @out. Zero @n_finished when @out is emptied. */
gboolean rg_security_layer_wrap(RgSecurityLayer *self, RgBuffer *out, const RgPeer *peer);
