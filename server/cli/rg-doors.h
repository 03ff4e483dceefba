/* rg-doors.h: where clients reach `rowgate serve`: its addresses, its Unix socket and its certificates.
 * Threads: the main one. */
#pragma once

#include "server/cli/rg-serve-options.h"
#include "server/net/rg-server.h"

G_BEGIN_DECLS

typedef struct RgDoors RgDoors;

/* Checks --bind, which needs no system call: a failure is one of usage. */
gboolean rg_doors_check(const RgServeOptions *options, GError **error);

/* Reads the certificates and takes the ports, but lets nobody in. A port 0 in @options becomes the real number.
 * Returns: (transfer full): the doors, which borrow @options. */
RgDoors *rg_doors_new(RgServeOptions *options, GError **error);

/* Before the start of @server, which must stop before the doors are freed. */
void rg_doors_attach(RgDoors *self, RgServer *server);

/* Logs each door, and then that the server is ready. */
void rg_doors_log_ready(const RgDoors *self);

/* Reads the certificates again, if there are any, and logs how that went. */
void rg_doors_reload(RgDoors *self);

void rg_doors_free(RgDoors *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgDoors, rg_doors_free)

G_END_DECLS
