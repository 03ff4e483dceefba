#include "server/access/rg-address-range.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/rg-error.h"

enum { IPV4_BITS = 32, IPV6_BITS = 128 };

static guint bits_of(const RgAddressRange *self) {
  return self->family == RG_RANGE_IPV4 ? IPV4_BITS : IPV6_BITS;
}

RgAddressRange rg_address_range_widen(const RgAddressRange *self, guint prefix_bits) {
  RgAddressRange wide = {.family = self->family, .prefix_bits = MIN(prefix_bits, self->prefix_bits)};
  guint n_bytes = wide.prefix_bits / 8, n_bits = wide.prefix_bits % 8;
  memcpy(wide.start, self->start, n_bytes);
  if (n_bits > 0)
    wide.start[n_bytes] = self->start[n_bytes] & (0xFF00 >> n_bits);
  return wide;
}

gboolean rg_address_range_contains(const RgAddressRange *self, const RgAddressRange *other) {
  RgAddressRange wide = rg_address_range_widen(other, self->prefix_bits);
  return memcmp(self, &wide, sizeof wide) == 0;
}

static void unmap(RgAddressRange *self) {
  static const RgAddressRange mapped = {RG_RANGE_IPV6, {[10] = 0xFF, [11] = 0xFF}, IPV6_BITS - IPV4_BITS};
  if (!rg_address_range_contains(&mapped, self))
    return;
  RgAddressRange plain = {.family = RG_RANGE_IPV4, .prefix_bits = self->prefix_bits - mapped.prefix_bits};
  memcpy(plain.start, self->start + mapped.prefix_bits / 8, IPV4_BITS / 8);
  *self = plain;
}

gboolean rg_address_range_parse(RgAddressRange *self, const char *text, GError **error) {
  *self = (RgAddressRange){.family = RG_RANGE_SOCKET};
  if (g_str_equal(text, RG_SOCKET_RANGE))
    return TRUE;
  const char *slash = strchrnul(text, '/');
  g_autofree char *address = g_strndup(text, slash - text);
  self->family = strchr(address, ':') ? RG_RANGE_IPV6 : RG_RANGE_IPV4;
  guint64 bits = bits_of(self);
  if (inet_pton(self->family == RG_RANGE_IPV4 ? AF_INET : AF_INET6, address, self->start) != 1 ||
      (*slash != '\0' && !g_ascii_string_to_unsigned(slash + 1, 10, 0, bits, &bits, NULL)))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "'%s' is not a range such as 10.0.0.0/8, fd00::/8, 127.0.0.1 or " RG_SOCKET_RANGE, text);
  self->prefix_bits = (guint8)bits;
  RgAddressRange whole = rg_address_range_widen(self, self->prefix_bits);
  if (memcmp(self, &whole, sizeof whole) != 0) {
    g_autofree char *shown = rg_address_range_show(&whole);
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "'%s' has bits set past its prefix: write %s for the range, or %s for the one address", text, shown,
                   address);
  }
  unmap(self);
  return TRUE;
}

char *rg_address_range_show(const RgAddressRange *self) {
  if (self->family == RG_RANGE_SOCKET)
    return g_strdup(RG_SOCKET_RANGE);
  char address[INET6_ADDRSTRLEN];
  inet_ntop(self->family == RG_RANGE_IPV4 ? AF_INET : AF_INET6, self->start, address, sizeof address);
  return self->prefix_bits == bits_of(self) ? g_strdup(address) : g_strdup_printf("%s/%u", address, self->prefix_bits);
}
