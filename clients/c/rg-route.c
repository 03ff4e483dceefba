#include "clients/c/rg-route.h"

#include <sys/un.h>

#include "base/rg-error.h"
#include "base/rg-slice.h"

#define DEFAULT_PORT "9090"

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
  g_autoptr(GRegex) form = g_regex_new("^(?|\\[([\\w:.%]+)\\]|([\\w.-]+))(?::([0-9]+))?$", G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (g_regex_match(form, address, 0, &match)) {
    self->host = g_match_info_fetch(match, 1);
    self->port = g_match_info_get_match_count(match) > 2 ? g_match_info_fetch(match, 2) : g_strdup(DEFAULT_PORT);
    if (g_ascii_string_to_unsigned(self->port, 10, 1, G_MAXUINT16, NULL, NULL))
      return TRUE;
  }
  if (strchr(address, '@') != NULL) /* it may hold a password, so it is not shown */
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "A server's address holds no login: --user names the user");
  g_autofree char *shown = rg_slice_show(rg_slice_of_text(address));
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "'%s' is not a server's address: write HOST:PORT, as in 127.0.0.1:9090, or " RG_UNIX_PREFIX "PATH",
                 shown);
}

gboolean rg_route_is_local(const RgRoute *self) {
  return g_str_equal(self->host, "localhost") || g_str_equal(self->host, "::1") ||
         (g_str_has_prefix(self->host, "127.") && g_hostname_is_ip_address(self->host));
}

void rg_route_clear(RgRoute *self) {
  g_free(self->address);
  g_free(self->host);
  g_free(self->port);
}
