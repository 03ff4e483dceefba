/* rg-listener.h: a listening TCP or Unix socket.
 * Threads: one at a time. */
#pragma once

#include <sys/types.h>

#include "server/net/rg-call.h"

G_BEGIN_DECLS

typedef struct {
  int fd;
  RgAddress address;      /* for a Unix socket, the address given out as the regions' location */
  guint tag;              /* opaque here; front ends see it in each call */
  gboolean is_plain_port; /* for RgPeer.on_plain_port */
  char *path;             /* of a Unix socket; NULL for a port */
  ino_t inode;            /* of its file, once that is made */
} RgListener;

/* Parses the numeric address @text into @address's host, in canonical form. */
gboolean rg_address_parse_host(RgAddress *address, const char *text);

/* Binds @port of the numeric address @host, but does not listen until rg_listener_open(). Port 0 picks a free one. "::"
 * includes IPv4. Returns: (transfer full) */
RgListener *rg_listener_bind(const char *host, guint16 port, guint tag, GError **error);

/* Removes a stale socket file at @path, and fails if anything else is there. The file is created when the listener
 * opens, and removed when it is freed. Returns: (transfer full) */
RgListener *rg_listener_new_unix(const char *path, const RgAddress *address, GError **error);

gboolean rg_listener_open(RgListener *self, GError **error);

/* Returns a blocking socket, or -1 with errno set. */
int rg_listener_accept(RgListener *self, RgAddress *local, RgPeer *peer);

void rg_listener_free(RgListener *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgListener, rg_listener_free)

G_END_DECLS
