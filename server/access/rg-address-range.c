#include "server/access/rg-address-range.h"

#include <netinet/in.h>

#include "base/rg-error.h"

enum { MAPPED_PREFIX_BITS = 96 };

char *rg_address_range_show_network(GInetAddress *address, guint max_bits) {
  guint bits = MIN(max_bits, g_inet_address_get_native_size(address) * 8);
  guint8 bytes[sizeof(struct in6_addr)] = {0};
  for (guint i = 0; i * 8 < bits; i++)
    bytes[i] = g_inet_address_to_bytes(address)[i] & (0xFF00 >> MIN(bits - i * 8, 8));
  g_autoptr(GInetAddress) start = g_inet_address_new_from_bytes(bytes, g_inet_address_get_family(address));
  g_autoptr(GInetAddressMask) network = g_inet_address_mask_new(start, bits, NULL);
  return g_inet_address_mask_to_string(network);
}

gboolean rg_address_range_parse(const char *text, GInetAddressMask **range, GError **error) {
  *range = NULL;
  if (g_str_equal(text, RG_SOCKET_RANGE))
    return TRUE;
  const char *slash = strchrnul(text, '/');
  g_autofree char *host = g_strndup(text, slash - text);
  g_autoptr(GInetAddress) address = g_inet_address_new_from_string(host);
  guint64 bits = address ? g_inet_address_get_native_size(address) * 8 : 0;
  if (address == NULL || (*slash != '\0' && !g_ascii_string_to_unsigned(slash + 1, 10, 0, bits, &bits, NULL)))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "'%s' is not a range such as 10.0.0.0/8, fd00::/8, 127.0.0.1 or " RG_SOCKET_RANGE, text);
  const guint8 *bytes = g_inet_address_to_bytes(address);
  g_autoptr(GInetAddress) unmapped =
      bits >= MAPPED_PREFIX_BITS && IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)bytes)
          ? g_inet_address_new_from_bytes(bytes + MAPPED_PREFIX_BITS / 8, G_SOCKET_FAMILY_IPV4)
          : NULL;
  *range = g_inet_address_mask_new(unmapped ? unmapped : address, unmapped ? bits - MAPPED_PREFIX_BITS : bits, NULL);
  if (*range != NULL)
    return TRUE;
  g_autofree char *network = rg_address_range_show_network(address, bits);
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "'%s' has bits set past its prefix: write %s for the range, or %s for the one address", text, network,
                 host);
}

gboolean rg_address_range_contains(GInetAddressMask *outer, GInetAddressMask *inner) {
  if (outer == NULL || inner == NULL)
    return outer == inner;
  return g_inet_address_mask_get_length(outer) <= g_inet_address_mask_get_length(inner) &&
         g_inet_address_mask_matches(outer, g_inet_address_mask_get_address(inner));
}
