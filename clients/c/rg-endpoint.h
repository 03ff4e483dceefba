/* rg-endpoint.h: the connection flags that all client commands share, and opening the store that they name. Call
 * rg_endpoint_add_flags(), parse the command line, and then call rg_endpoint_check() and rg_endpoint_open().
 * Threads: the main one. */
#pragma once

#include "clients/c/rg-remote-store.h"
#include "store/cluster/rg-cluster-store.h"

G_BEGIN_DECLS

/* Set the first two, and zero the rest. */
typedef struct {
  const char *side;        /* NULL; or "from", "to" or "follow", which replaces --server and prefixes the others */
  gboolean is_thrift_only; /* the command has no --cluster */

  char *server;
  char *cluster;
  gboolean tls;
  RgTlsFiles files;
  char *password_file;
  RgCredentials credentials;
  RgClusterSecurity security; /* for a cluster, which also takes @tls and @files */
} RgEndpoint;

void rg_endpoint_add_flags(RgEndpoint *self, GOptionContext *context);

/* Whether any of the flags was given. Ask before checking. */
gboolean rg_endpoint_is_given(const RgEndpoint *self);

/* Checks the flags against each other, and fills in the default server. A failure is one of usage. */
gboolean rg_endpoint_check(RgEndpoint *self, GError **error);

/* Returns: (transfer none): the server's address, or the cluster's. */
const char *rg_endpoint_address(const RgEndpoint *self);

/* Completes @credentials: reads the certificates and the password, for which it may ask at the terminal. */
gboolean rg_endpoint_read_credentials(RgEndpoint *self, GError **error);

/* Connects to a server whose credentials have been read. Returns: as rg_endpoint_open(). */
RgStore *rg_endpoint_connect(RgEndpoint *self, GError **error);

/* Reads the credentials, and connects. Returns: (transfer full): a store, which must not outlive @self. */
RgStore *rg_endpoint_open(RgEndpoint *self, GError **error);

void rg_endpoint_clear(RgEndpoint *self);

G_END_DECLS
