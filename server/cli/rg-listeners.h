/* rg-listeners.h: where clients reach `rowgate serve`: its addresses, its Unix socket and its certificates.
 * Threads: the main one. */
#pragma once

#include "server/cli/rg-serve-options.h"
#include "server/net/rg-server.h"

G_BEGIN_DECLS

typedef struct RgListeners RgListeners;

/* Checks --bind, which needs no system call: a failure is one of usage. */
gboolean rg_listeners_check(const RgServeOptions *options, GError **error);

/* Reads the certificates and takes the ports, but lets nobody in. A port 0 in @options becomes the real number.
 * Returns: (transfer full): the doors, which borrow @options. */
RgListeners *rg_listeners_new(RgServeOptions *options, GError **error);

/* Before the start of @server, which must stop before the doors are freed. */
void rg_listeners_attach(RgListeners *self, RgServer *server);

/* Logs each door, and then that the server is ready. */
void rg_listeners_log_ready(const RgListeners *self);

/* Reads the certificates again, if there are any, and logs how that went. */
void rg_listeners_reload(RgListeners *self);

void rg_listeners_free(RgListeners *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgListeners, rg_listeners_free)

G_END_DECLS
