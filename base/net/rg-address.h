/* rg-address.h: parses `HOST:PORT`, and tells whether a host is this machine. Nothing here resolves a name.
 * Threads: any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Splits `HOST:PORT` or `[IPV6]:PORT`, where PORT is a number from 1 to 65535. If @default_port is 0 the port is
 * required, and an IPv6 address may then lack its brackets, as in HBase's own server names.
 * The host may be any text without a comma, a space or a slash, which suits a name that others will resolve.
 * @port is nullable. Returns: (transfer full): the host without brackets, or NULL if @text has another form. */
char *rg_host_port_split(const char *text, guint16 default_port, guint16 *port);

/* The same for an address that this process connects to: the host must also be spelled as a name or an IP address. */
char *rg_host_port_parse(const char *text, guint16 default_port, guint16 *port);

/* Whether @host is `localhost`, `::1` or in 127.0.0.0/8. */
gboolean rg_host_is_loopback(const char *host);

G_END_DECLS
