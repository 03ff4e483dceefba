#include "base/net/rg-connect.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

/* Returns 0, or an errno value. */
static int connect_to(GSocketAddress *address, int fd, RgConnectWait *wait, gconstpointer data) {
  struct sockaddr_storage native;
  if (!g_socket_address_to_native(address, &native, sizeof native, NULL))
    return EINVAL;
  socklen_t size = (socklen_t)g_socket_address_get_native_size(address);
  if (connect(fd, (struct sockaddr *)&native, size) != 0 && errno != EINPROGRESS)
    return errno;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  int failure = wait(fd, data);
  if (failure == 0 && getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure}) != 0)
    return errno;
  return failure;
}

int rg_connect(gpointer target, RgConnectWait *wait, gconstpointer data, GError **error) {
  g_autoptr(GSocketAddressEnumerator) addresses = g_socket_connectable_enumerate(target);
  g_autoptr(GError) unresolved = NULL;
  int failure = EADDRNOTAVAIL;
  for (;;) {
    g_autoptr(GSocketAddress) address = g_socket_address_enumerator_next(addresses, NULL, &unresolved);
    if (address == NULL)
      break;
    int fd = socket((int)g_socket_address_get_family(address), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    failure = fd < 0 ? errno : connect_to(address, fd, wait, data);
    if (failure == 0)
      return fd;
    if (fd >= 0)
      close(fd);
  }
  if (unresolved == NULL) {
    g_set_error_literal(error, G_IO_ERROR, g_io_error_from_errno(failure), g_strerror(failure));
  } else {
    const char *cause = g_strrstr(unresolved->message, ": "); /* GIO's message starts by repeating the host */
    g_set_error_literal(error, G_RESOLVER_ERROR, unresolved->code, cause ? cause + 2 : unresolved->message);
  }
  return -1;
}
