/* rg-cluster-socket.h: TCP connections to a cluster's servers, with keepalive and within a call's deadline.
 * Threads: any. */
#pragma once

#include "store/cluster/call/rg-retry.h"

G_BEGIN_DECLS

/* @address must be a valid `HOST:PORT`. Returns: a blocking socket, which the caller closes, and whose reads time
 * out after RG_RETRY_POLL_INTERVAL_US; or -1 with RG_RETRYABLE_UNREACHABLE. */
int rg_cluster_socket_open(const char *address, const RgRetry *retry, GError **error);

/* Waits at most @timeout_us for some of poll()'s @events. Returns those that came. */
int rg_cluster_socket_poll(int fd, short events, gint64 timeout_us);

G_END_DECLS
