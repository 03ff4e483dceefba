#include "base/net/rg-address.h"

#include <gio/gio.h>

enum { MAX_HOST_BYTES = 255 };

char *rg_host_port_split(const char *text, guint16 default_port, guint16 *port) {
  const char *colon = strrchr(text, ':');
  gboolean has_port = colon != NULL && !g_str_has_suffix(text, "]");
  gboolean is_bare_ipv6 = text[0] != '[' && colon != strchr(text, ':');
  /* GIO would also accept port 0 and the name of a service. */
  if (has_port ? !g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT16, NULL, NULL) : default_port == 0)
    return NULL;
  if (strpbrk(text, ", /") != NULL || (is_bare_ipv6 && default_port != 0))
    return NULL;
  g_autofree char *bracketed = is_bare_ipv6 ? g_strdup_printf("[%.*s]%s", (int)(colon - text), text, colon) : NULL;
  g_autoptr(GSocketConnectable) parsed = g_network_address_parse(bracketed ? bracketed : text, default_port, NULL);
  if (parsed == NULL)
    return NULL;
  if (port != NULL)
    *port = g_network_address_get_port(G_NETWORK_ADDRESS(parsed));
  const char *host = g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed));
  return host[0] != '\0' ? g_strdup(host) : NULL;
}

char *rg_host_port_parse(const char *text, guint16 default_port, guint16 *port) {
  g_autofree char *host = rg_host_port_split(text, default_port, port);
  gsize valid_len = host ? strspn(host, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_:%") : 0;
  return host != NULL && host[valid_len] == '\0' && valid_len <= MAX_HOST_BYTES ? g_steal_pointer(&host) : NULL;
}

gboolean rg_host_is_loopback(const char *host) {
  g_autoptr(GInetAddress) address = g_inet_address_new_from_string(host);
  return address ? g_inet_address_get_is_loopback(address) : g_str_equal(host, "localhost");
}
