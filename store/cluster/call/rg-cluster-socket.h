/* rg-cluster-socket.h: TCP connections to `HOST:PORT`, where HOST may be an IPv6 address in brackets. Threads: any. */
#pragma once

#include "store/cluster/call/rg-retry.h"

G_BEGIN_DECLS

/* Returns: a blocking socket whose reads end after RG_RETRY_POLL_INTERVAL_US, or -1 with RG_RETRYABLE_UNREACHABLE. */
int rg_cluster_socket_open(const char *address, const RgRetry *retry, GError **error);

/* Waits at most @timeout_us for some of poll()'s @events. Returns those that came. */
int rg_cluster_socket_poll(int fd, short events, gint64 timeout_us);

G_END_DECLS
