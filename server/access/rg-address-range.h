/* rg-address-range.h: where clients come from: a range of IP addresses, one address, or the Unix socket.
 * Threads: any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define RG_SOCKET_RANGE "socket"

/* Ranges of different families never overlap, so ::/0 holds no IPv4 address. */
typedef enum { RG_RANGE_SOCKET, RG_RANGE_IPV4, RG_RANGE_IPV6 } RgAddressFamily;

/* All bytes, so memcmp() orders ranges: each comes before those inside it. */
typedef struct {
  guint8 family;
  guint8 start[16]; /* zero past the prefix */
  guint8 prefix_bits;
} RgAddressRange;

/* Reads `10.0.0.0/8`, `fd00::/8`, a single address or RG_SOCKET_RANGE. IPv6's mapped form gives an IPv4 range. */
gboolean rg_address_range_parse(RgAddressRange *self, const char *text, GError **error);

/* Returns: (transfer full): its one canonical spelling. */
char *rg_address_range_show(const RgAddressRange *self);

gboolean rg_address_range_contains(const RgAddressRange *self, const RgAddressRange *other);

/* Returns: the range that holds @self and has a prefix of at most @prefix_bits. */
RgAddressRange rg_address_range_widen(const RgAddressRange *self, guint prefix_bits);

G_END_DECLS
