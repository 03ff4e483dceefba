/* rg-loopback.h: a TCP connection to a thread that answers at once. Its rate of round trips, with the message sizes
 * of a row read, is an upper bound for any server on this machine.
 * Threads: one at a time. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct RgLoopback RgLoopback;

/* Returns: (transfer full) (nullable) */
RgLoopback *rg_loopback_new(GError **error);
void rg_loopback_free(RgLoopback *self);

gboolean rg_loopback_round_trip(RgLoopback *self, GError **error);

G_END_DECLS
