#include "server/cli/rg-systemd.h"

#include <gio/gio.h>

void rg_systemd_notify(const char *state) {
  const char *name = g_getenv("NOTIFY_SOCKET");
  if (name == NULL || *name == '\0')
    return;
  g_autoptr(GSocketAddress) address =
      *name == '@' ? g_unix_socket_address_new_with_type(name + 1, -1, G_UNIX_SOCKET_ADDRESS_ABSTRACT)
                   : g_unix_socket_address_new(name);
  g_autoptr(GError) error = NULL;
  g_autoptr(GSocket) socket =
      g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_DATAGRAM, G_SOCKET_PROTOCOL_DEFAULT, &error);
  if (socket == NULL || g_socket_send_to(socket, address, state, strlen(state), NULL, &error) < 0)
    g_warning("Cannot send %s to NOTIFY_SOCKET %s: %s", state, name, error->message);
}
