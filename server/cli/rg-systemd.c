#include "server/cli/rg-systemd.h"

#include <errno.h>
#include <glib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Returns 0 or an errno. A @name that starts with @ is in the abstract namespace. */
static int send_datagram(const char *name, const char *text) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  gsize len = g_strlcpy(address.sun_path, name, sizeof address.sun_path);
  if (len >= sizeof address.sun_path)
    return ENAMETOOLONG;
  if (name[0] == '@')
    address.sun_path[0] = '\0';
  int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (fd < 0)
    return errno;
  socklen_t size = offsetof(struct sockaddr_un, sun_path) + len;
  int cause = sendto(fd, text, strlen(text), MSG_NOSIGNAL, (struct sockaddr *)&address, size) < 0 ? errno : 0;
  close(fd);
  return cause;
}

void rg_systemd_notify(const char *state) {
  const char *name = g_getenv("NOTIFY_SOCKET");
  int cause = name != NULL && *name != '\0' ? send_datagram(name, state) : 0;
  if (cause != 0)
    g_warning("Cannot send %s to NOTIFY_SOCKET %s: %s", state, name, g_strerror(cause));
}
