#include "base/net/rg-connect.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

/* Returns 0, or an errno value. */
static int connect_socket(int fd, const struct addrinfo *address, RgConnectWait *wait, gconstpointer data) {
  if (connect(fd, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)
    return errno;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  int failure = wait(fd, data);
  if (failure == 0 && getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure}) != 0)
    return errno;
  return failure;
}

static int connect_to_any(const struct addrinfo *addresses, RgConnectWait *wait, gconstpointer data, GError **error) {
  int failure = EADDRNOTAVAIL;
  for (const struct addrinfo *address = addresses; address != NULL; address = address->ai_next) {
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    failure = fd < 0 ? errno : connect_socket(fd, address, wait, data);
    if (failure == 0)
      return fd;
    if (fd >= 0)
      close(fd);
  }
  g_set_error_literal(error, G_IO_ERROR, g_io_error_from_errno(failure), g_strerror(failure));
  return -1;
}

/* GIO's resolver is not used, because it starts threads, and aborts the process if it cannot. */
static int connect_to_host(GNetworkAddress *target, RgConnectWait *wait, gconstpointer data, GError **error) {
  const char *host = g_network_address_get_hostname(target);
  g_autofree char *ascii = g_hostname_to_ascii(host);
  g_autofree char *port = g_strdup_printf("%u", g_network_address_get_port(target));
  struct addrinfo *addresses = NULL;
  int failure = getaddrinfo(ascii ? ascii : host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
  if (failure != 0) {
    g_set_error_literal(error, G_RESOLVER_ERROR,
                        failure == EAI_AGAIN ? G_RESOLVER_ERROR_TEMPORARY_FAILURE : G_RESOLVER_ERROR_NOT_FOUND,
                        gai_strerror(failure));
    return -1;
  }
  int fd = connect_to_any(addresses, wait, data, error);
  freeaddrinfo(addresses);
  return fd;
}

int rg_connect(gpointer target, RgConnectWait *wait, gconstpointer data, GError **error) {
  if (G_IS_NETWORK_ADDRESS(target))
    return connect_to_host(target, wait, data, error);
  struct sockaddr_storage native;
  if (!g_socket_address_to_native(target, &native, sizeof native, error))
    return -1;
  struct addrinfo address = {.ai_family = native.ss_family,
                             .ai_addr = (struct sockaddr *)&native,
                             .ai_addrlen = (socklen_t)g_socket_address_get_native_size(target)};
  return connect_to_any(&address, wait, data, error);
}
