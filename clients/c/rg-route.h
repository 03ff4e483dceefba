/* rg-route.h: the address of a Thrift server, and the credentials for it.
 * Threads: any; a route is immutable. */
#pragma once

#include "base/net/rg-tls-context.h"

G_BEGIN_DECLS

#define RG_UNIX_PREFIX "unix:"

/* Zeroed, they mean plain text and no login. */
typedef struct {
  RgTlsContext *tls;
  char *user; /* logs in by SASL PLAIN */
  char *password;
} RgCredentials;

typedef struct {
  char *address;    /* as the user gave it */
  char *host;       /* "localhost" for a Unix socket */
  guint16 port;     /* 0 for a Unix socket */
  const char *path; /* NULL for a port */
  RgCredentials credentials;
} RgRoute;

/* @address is HOST:PORT, [IPV6]:PORT, a host alone for port 9090, or unix:PATH. What @credentials (nullable) point to
 * is borrowed. @self must be cleared even after a failure, which is RG_ERROR_ILLEGAL_ARGUMENT. */
gboolean rg_route_init(RgRoute *self, const char *address, const RgCredentials *credentials, GError **error);

void rg_route_clear(RgRoute *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgRoute, rg_route_clear)

G_END_DECLS
