/* rg-connect.h: resolves a host and opens a stream socket to it.
 * GSocketClient is not used, because it loads GIO modules to look for a proxy. Threads: any. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

/* Waits until @fd is writable. Returns 0, or an errno value to give up on this address. */
typedef int RgConnectWait(int fd, gconstpointer data);

/* Tries each address of @target, a GNetworkAddress or a GSocketAddress, in turn. Resolving a name blocks.
 * Returns: a non-blocking socket with TCP_NODELAY, which the caller closes. Or -1, with a G_RESOLVER_ERROR or the
 * G_IO_ERROR of the last address; the message is the cause alone, for the caller to put in context. */
int rg_connect(gpointer target, RgConnectWait *wait, gconstpointer data, GError **error);

G_END_DECLS
