/* rg-peer.h: a socket address, and what the transport knows about a connection's client.
 * Threads: a peer belongs to the thread that owns its connection. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct {
  char host[46]; /* a numeric address; an IPv4 one is never in IPv6's mapped form */
  guint16 port;
} RgAddress;

/* Returns: (transfer full): "127.0.0.1:9090" or "[::1]:9090". */
char *rg_address_show(const RgAddress *self);

typedef struct {
  RgAddress address; /* empty on a Unix socket */
  gboolean on_unix_socket;
  guint32 uid;            /* of the process that connected to a Unix socket */
  gboolean on_plain_port; /* which --require-tls leaves out */
  gboolean is_encrypted;
  char *certified_name; /* nullable, owned: the common name of a certificate signed by --tls-client-ca */
  const char *refusal;  /* nullable: why none of its calls may be served, as for plain text under --require-tls */
} RgPeer;

/* Returns: (transfer full): the client's address, or its user id on a Unix socket, for logs and messages. */
char *rg_peer_show(const RgPeer *self);

G_END_DECLS
