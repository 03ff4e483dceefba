/* rg-listeners.h: sets up the ports, the Unix socket and the TLS certificates of `rowgate serve` from its options.
 * Threads: the main one. */
#pragma once

#include "server/cli/rg-serve-options.h"
#include "server/net/rg-server.h"

G_BEGIN_DECLS

typedef struct {
  const RgServeOptions *options;
  GArray *hosts;        /* private */
  GPtrArray *listeners; /* of RgListener, for RgServerOptions */
  RgTlsServer *tls;     /* nullable */
} RgListeners;

/* Validates --bind without binding anything, so that a bad value is reported as a usage error. */
gboolean rg_listeners_check(const RgServeOptions *options, GError **error);

/* Loads the certificates and binds the ports, but does not listen yet. A port 0 in @options becomes the real number.
 * Returns: (transfer full): the listeners, which borrow @options. */
RgListeners *rg_listeners_new(RgServeOptions *options, GError **error);

/* Logs each address, and then that the server is ready. */
void rg_listeners_log_ready(const RgListeners *self);

/* Reads the certificates again, if there are any, and logs how that went. */
void rg_listeners_reload(RgListeners *self);

void rg_listeners_free(RgListeners *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgListeners, rg_listeners_free)

G_END_DECLS
