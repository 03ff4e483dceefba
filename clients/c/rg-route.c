#include "clients/c/rg-route.h"

#include <sys/un.h>

#include "base/net/rg-address.h"
#include "base/rg-error.h"
#include "base/rg-slice.h"

enum { DEFAULT_PORT = 9090 };

static gboolean read_path(RgRoute *self, GError **error) {
  const gsize max_len = sizeof((struct sockaddr_un){0}).sun_path - 1;
  self->host = g_strdup("localhost");
  self->path = self->address + strlen(RG_UNIX_PREFIX);
  return (*self->path != '\0' && strlen(self->path) <= max_len) ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "The path after " RG_UNIX_PREFIX " must have 1 to %zu bytes",
                 max_len);
}

gboolean rg_route_init(RgRoute *self, const char *address, const RgCredentials *credentials, GError **error) {
  *self = (RgRoute){.address = g_strdup(address), .credentials = credentials ? *credentials : (RgCredentials){0}};
  if (g_str_has_prefix(address, RG_UNIX_PREFIX))
    return read_path(self, error);
  self->host = rg_host_port_parse(address, DEFAULT_PORT, &self->port);
  if (self->host != NULL)
    return TRUE;
  if (strchr(address, '@') != NULL) /* it may hold a password, so it is not shown */
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "A server's address holds no login: --user names the user");
  g_autofree char *shown = rg_slice_show(rg_slice_of_text(address));
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "'%s' is not a server's address: write HOST:PORT, as in 127.0.0.1:9090, or " RG_UNIX_PREFIX "PATH",
                 shown);
}

void rg_route_clear(RgRoute *self) {
  g_free(self->address);
  g_free(self->host);
}
