#include "server/net/rg-listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
  BACKLOG = 65535,    /* the system lowers it to its own limit */
  SOCKET_MODE = 0660, /* the server's user and group */
};

/* ---- Ports ---- */

typedef union {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
} SocketAddress;

static RgAddress describe(const SocketAddress *address) {
  gboolean v6 = address->any.sa_family == AF_INET6;
  gboolean mapped = v6 && IN6_IS_ADDR_V4MAPPED(&address->v6.sin6_addr);
  RgAddress described = {.port = ntohs(v6 ? address->v6.sin6_port : address->v4.sin_port)};
  const void *host = v6 ? (const void *)&address->v6.sin6_addr : (const void *)&address->v4.sin_addr;
  inet_ntop(mapped ? AF_INET : address->any.sa_family, mapped ? &address->v6.sin6_addr.s6_addr32[3] : host,
            described.host, sizeof described.host);
  return described;
}

static RgAddress local_address_of(int fd) {
  SocketAddress address = {.v6 = {0}};
  socklen_t size = sizeof address;
  getsockname(fd, &address.any, &size);
  return describe(&address);
}

static socklen_t parse_address(const char *host, guint16 port, SocketAddress *address) {
  address->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
  if (inet_pton(AF_INET6, host, &address->v6.sin6_addr) == 1)
    return sizeof address->v6;
  address->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
  return inet_pton(AF_INET, host, &address->v4.sin_addr) == 1 ? sizeof address->v4 : 0;
}

gboolean rg_address_parse_host(RgAddress *address, const char *text) {
  SocketAddress parsed;
  if (parse_address(text, address->port, &parsed) == 0)
    return FALSE;
  *address = describe(&parsed);
  return TRUE;
}

static gboolean turn_on(int fd, int level, int option) {
  return setsockopt(fd, level, option, &(int){1}, sizeof(int)) == 0;
}

/* Accepted sockets inherit these. There is no idle timeout, so TCP keep-alive is what detects vanished clients. */
static gboolean set_options(int fd, int family) {
  if (family == AF_INET6 && setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int)) != 0)
    return FALSE;
  return turn_on(fd, SOL_SOCKET, SO_REUSEADDR) && turn_on(fd, SOL_SOCKET, SO_KEEPALIVE) &&
         turn_on(fd, IPPROTO_TCP, TCP_NODELAY);
}

static gboolean fail_to_listen(const char *host, guint16 port, GError **error) {
  int cause = errno;
  const char *advice = cause == EADDRINUSE      ? ". Stop the program that has it, or choose another --port"
                       : cause == EADDRNOTAVAIL ? ". --bind takes an address that this machine has"
                                                : "";
  return rg_fail(error, RG_ERROR_IO, "Cannot listen on port %u of %s: %s%s", port, host, g_strerror(cause), advice);
}

RgListener *rg_listener_bind(const char *host, guint16 port, guint tag, GError **error) {
  SocketAddress address;
  socklen_t size = parse_address(host, port, &address);
  if (size == 0) {
    g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "'%s' is not a numeric address", host);
    return NULL;
  }
  g_autoptr(RgListener) self = g_new0(RgListener, 1);
  self->tag = tag;
  self->fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (self->fd < 0 || !set_options(self->fd, address.any.sa_family) || bind(self->fd, &address.any, size) != 0) {
    fail_to_listen(host, port, error);
    return NULL;
  }
  self->address = local_address_of(self->fd);
  return g_steal_pointer(&self);
}

/* ---- Unix sockets ---- */

static gboolean fail_on_socket(const char *path, const char *reason, GError **error) {
  return rg_fail(error, RG_ERROR_IO, "Cannot listen on the socket %s: %s", path, reason);
}

static struct sockaddr_un unix_address(const char *path) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  g_strlcpy(address.sun_path, path, sizeof address.sun_path);
  return address;
}

/* Tests whether a server holds @path, without making a connection that it would see: a datagram socket fails with
 * EPROTOTYPE on a live stream socket, and with ECONNREFUSED on a stale file. Returns the errno. */
static int probe(const char *path) {
  struct sockaddr_un address = unix_address(path);
  int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  int cause = fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) != 0 ? errno : 0;
  if (fd >= 0)
    close(fd);
  return cause;
}

static gboolean remove_if_stale(const char *path, GError **error) {
  struct stat file;
  if (lstat(path, &file) != 0)
    return errno == ENOENT || fail_on_socket(path, g_strerror(errno), error);
  if (!S_ISSOCK(file.st_mode))
    return fail_on_socket(path, "it exists, and is not a socket", error);
  int cause = probe(path);
  if (cause == 0 || cause == EPROTOTYPE)
    return fail_on_socket(path, "it is in use. Stop the program that has it, or choose another --socket", error);
  if (cause != ECONNREFUSED)
    return fail_on_socket(path, g_strerror(cause), error);
  return unlink(path) == 0 || fail_on_socket(path, g_strerror(errno), error);
}

RgListener *rg_listener_new_unix(const char *path, const RgAddress *address, GError **error) {
  gsize max_len = sizeof unix_address("").sun_path - 1;
  if (*path == '\0' || strlen(path) > max_len) {
    g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "A socket's path has 1 to %zu bytes, and '%s' has %zu",
                max_len, path, strlen(path));
    return NULL;
  }
  if (!remove_if_stale(path, error))
    return NULL;
  RgListener *self = g_new(RgListener, 1);
  *self = (RgListener){.fd = -1, .address = *address, .path = g_strdup(path)};
  return self;
}

/* chmod() comes before listen(), so no client can connect under the default mode. */
static gboolean open_unix(RgListener *self) {
  struct sockaddr_un address = unix_address(self->path);
  struct stat file;
  self->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (self->fd < 0 || bind(self->fd, (struct sockaddr *)&address, sizeof address) != 0 || lstat(self->path, &file) != 0)
    return FALSE;
  self->inode = file.st_ino;
  return chmod(self->path, SOCKET_MODE) == 0 && listen(self->fd, BACKLOG) == 0;
}

static RgPeer peer_on_unix_socket(int fd) {
  struct ucred credentials = {.uid = (uid_t)-1};
  getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &(socklen_t){sizeof credentials});
  return (RgPeer){.on_unix_socket = TRUE, .uid = credentials.uid};
}

/* The path may be another server's by now. */
static void remove_own_file(const RgListener *self) {
  struct stat file;
  if (self->inode != 0 && lstat(self->path, &file) == 0 && file.st_ino == self->inode)
    unlink(self->path);
}

/* ---- Both ---- */

gboolean rg_listener_open(RgListener *self, GError **error) {
  if (self->path != NULL)
    return open_unix(self) || fail_on_socket(self->path, g_strerror(errno), error);
  return listen(self->fd, BACKLOG) == 0 || fail_to_listen(self->address.host, self->address.port, error);
}

int rg_listener_accept(RgListener *self, RgAddress *local, RgPeer *peer) {
  SocketAddress address = {.v6 = {0}};
  socklen_t size = sizeof address;
  int fd = accept4(self->fd, &address.any, &size, SOCK_CLOEXEC);
  if (fd >= 0) {
    *peer = self->path ? peer_on_unix_socket(fd) : (RgPeer){.address = describe(&address)};
    peer->on_plain_port = self->is_plain_port;
    *local = self->path ? self->address : local_address_of(fd);
  }
  return fd;
}

void rg_listener_free(RgListener *self) {
  remove_own_file(self);
  if (self->fd >= 0)
    close(self->fd);
  g_free(self->path);
  g_free(self);
}
