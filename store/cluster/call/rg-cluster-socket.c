#include "store/cluster/call/rg-cluster-socket.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "base/net/rg-address.h"
#include "base/net/rg-connect.h"

enum {
  CONNECT_TIMEOUT_US = 5 * G_USEC_PER_SEC,
  /* A machine that has vanished is noticed within half a minute. */
  PROBE_AFTER_S = 15,
  PROBE_EVERY_S = 5,
  MAX_PROBES = 3,
};

int rg_cluster_socket_poll(int fd, short events, gint64 timeout_us) {
  struct pollfd watched = {.fd = fd, .events = events};
  return poll(&watched, 1, (int)((CLAMP(timeout_us, 0, RG_RETRY_POLL_INTERVAL_US) + 999) / 1000)) > 0 ? watched.revents
                                                                                                      : 0;
}

static void set_option(int fd, int level, int name, int value) {
  setsockopt(fd, level, name, &value, sizeof value);
}

static void tune(int fd) {
  const struct timeval poll_interval = {.tv_usec = RG_RETRY_POLL_INTERVAL_US};
  setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &poll_interval, sizeof poll_interval);
  set_option(fd, SOL_SOCKET, SO_KEEPALIVE, TRUE);
  set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_AFTER_S);
  set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_EVERY_S);
  set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, MAX_PROBES);
  fcntl(fd, F_SETFL, 0);
}

static int wait_for_connect(int fd, gconstpointer retry) {
  gint64 until_us = g_get_monotonic_time() + CONNECT_TIMEOUT_US;
  while (rg_cluster_socket_poll(fd, POLLOUT, rg_retry_left_us(retry, until_us)) == 0) {
    if (rg_retry_left_us(retry, until_us) <= 0)
      return ETIMEDOUT;
  }
  return 0;
}

int rg_cluster_socket_open(const char *address, const RgRetry *retry, GError **error) {
  guint16 port;
  g_autofree char *host = rg_host_port_parse(address, 0, &port);
  g_autoptr(GSocketConnectable) target = g_network_address_new(host, port);
  g_autoptr(GError) failure = NULL;
  int fd = rg_connect(target, wait_for_connect, retry, &failure);
  if (fd >= 0)
    tune(fd);
  else
    g_set_error(error, RG_RETRYABLE, RG_RETRYABLE_UNREACHABLE, "Cannot %s %s: %s",
                failure->domain == G_RESOLVER_ERROR ? "find the host of" : "connect to", address, failure->message);
  return fd;
}
