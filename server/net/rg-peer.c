#include "server/net/rg-peer.h"

#include <string.h>

char *rg_address_show(const RgAddress *self) {
  return g_strdup_printf(strchr(self->host, ':') ? "[%s]:%u" : "%s:%u", self->host, self->port);
}

char *rg_peer_show(const RgPeer *self) {
  return self->on_unix_socket ? g_strdup_printf("uid %u on the Unix socket", self->uid)
                              : rg_address_show(&self->address);
}
