/* rg-address-range.h: the `[range ...]` of the users file. A range is a GInetAddressMask, or NULL for the Unix socket.
 * Ranges of different families never overlap, so ::/0 contains no IPv4 address.
 * Threads: any. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

#define RG_SOCKET_RANGE "socket"

/* Parses `10.0.0.0/8`, `fd00::/8`, a single address or RG_SOCKET_RANGE into @range (transfer full). An IPv4-mapped IPv6
 * range gives the IPv4 range. */
gboolean rg_address_range_parse(const char *text, GInetAddressMask **range, GError **error);

/* Returns: (transfer full): the spelling of the range that contains @address and has a prefix of at most @max_bits. */
char *rg_address_range_show_network(GInetAddress *address, guint max_bits);

gboolean rg_address_range_contains(GInetAddressMask *outer, GInetAddressMask *inner);

G_END_DECLS
