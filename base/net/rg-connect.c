#include "base/net/rg-connect.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

/* GIO resolves names on pool threads, which outlive the call and inherit our signal mask. They must block every signal,
 * or one of them could receive a SIGTERM that the server means to wait for, and so end the process. */
static GSocketAddress *next_address(GSocketAddressEnumerator *addresses, GError **error) {
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &previous);
  GSocketAddress *address = g_socket_address_enumerator_next(addresses, NULL, error);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  return address;
}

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
    g_autoptr(GSocketAddress) address = next_address(addresses, &unresolved);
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
