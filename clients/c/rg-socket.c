#include "clients/c/rg-socket.h"

#include <errno.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/net/rg-connect.h"
#include "clients/c/rg-remote-error.h"
#include "thrift/rg-sasl-message.h"

enum { CONNECT_TIMEOUT_S = 10, LOGIN_TIMEOUT_S = 60, INTERRUPT_CHECK_MS = 100 };
enum { MAX_SASL_BYTES = 64 * 1024 };

/* ---- Bytes ---- */

static int wait_for(const RgSocket *self, int fd, short events, guint timeout_s) {
  gint64 deadline = g_get_monotonic_time() + (gint64)timeout_s * G_USEC_PER_SEC;
  while (poll(&(struct pollfd){.fd = fd, .events = events}, 1, INTERRUPT_CHECK_MS) <= 0) {
    if (g_atomic_int_get(self->interrupts) != self->seen_interrupts)
      return ECANCELED;
    if (g_get_monotonic_time() >= deadline)
      return ETIME;
  }
  return 0;
}

static int wait_to_receive(RgSocket *self, guint timeout_s) {
  return wait_for(self, self->fd, self->tls != NULL && rg_tls_stream_waits_to_send(self->tls) ? POLLOUT : POLLIN,
                  timeout_s);
}

int rg_socket_send(RgSocket *self, const void *data, gsize size, guint timeout_s) {
  for (gsize sent = 0; sent < size;) {
    const guint8 *rest = (const guint8 *)data + sent;
    gssize count = self->tls ? rg_tls_stream_send(self->tls, rest, size - sent)
                             : send(self->fd, rest, size - sent, MSG_NOSIGNAL | MSG_DONTWAIT);
    int failure = count >= 0 ? 0 : errno == EAGAIN ? wait_for(self, self->fd, POLLOUT, timeout_s) : errno;
    if (failure != 0)
      return failure;
    sent += (gsize)MAX(count, 0);
  }
  return 0;
}

int rg_socket_receive(RgSocket *self, GString *into, gsize max_bytes, guint timeout_s) {
  int failure = self->tls == NULL || rg_tls_stream_has_more(self->tls) ? 0 : wait_to_receive(self, timeout_s);
  if (failure != 0)
    return failure;
  gsize had = into->len;
  g_string_set_size(into, had + max_bytes);
  gssize count = self->tls ? rg_tls_stream_receive(self->tls, into->str + had, max_bytes, MSG_DONTWAIT)
                           : recv(self->fd, into->str + had, max_bytes, 0);
  failure = count > 0 ? 0 : count == 0 ? ECONNRESET : errno;
  g_string_truncate(into, had + (gsize)MAX(count, 0));
  if (failure == EAGAIN || failure == EINTR)
    return self->tls ? 0 : wait_to_receive(self, timeout_s);
  return failure;
}

gboolean rg_socket_is_quiet(const RgSocket *self) {
  return self->fd >= 0 && (self->tls == NULL || !rg_tls_stream_has_more(self->tls)) &&
         poll(&(struct pollfd){.fd = self->fd, .events = POLLIN}, 1, 0) == 0;
}

void rg_socket_close(RgSocket *self) {
  g_clear_pointer(&self->tls, rg_tls_stream_free);
  if (self->fd >= 0)
    close(self->fd);
  self->fd = -1;
}

/* ---- Connecting ---- */

static int wait_for_connect(int fd, gconstpointer self) {
  int failure = wait_for(self, fd, POLLOUT, CONNECT_TIMEOUT_S);
  return failure == ETIME ? ETIMEDOUT : failure;
}

/* Without TLS, recv() itself waits at first, which saves most calls a poll(). */
static void allow_short_waits(int fd) {
  const struct timeval timeout = {.tv_usec = INTERRUPT_CHECK_MS * 1000L};
  if (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0)
    g_unix_set_fd_nonblocking(fd, FALSE, NULL);
}

static gboolean connect_socket(RgSocket *self, GError **error) {
  const RgRoute *route = self->route;
  g_autoptr(GSocketConnectable) target = route->path ? G_SOCKET_CONNECTABLE(g_unix_socket_address_new(route->path))
                                                     : g_network_address_new(route->host, route->port);
  g_autoptr(GError) failure = NULL;
  self->fd = rg_connect(target, wait_for_connect, self, &failure);
  if (self->fd >= 0 && route->credentials.tls == NULL)
    allow_short_waits(self->fd);
  if (self->fd >= 0)
    return TRUE;
  if (failure->domain == G_RESOLVER_ERROR)
    return rg_fail(error, RG_ERROR_IO, "Cannot find the host %s: %s", route->host, failure->message);
  gboolean is_absent = failure->code == G_IO_ERROR_CONNECTION_REFUSED || failure->code == G_IO_ERROR_NOT_FOUND;
  return rg_fail(error, RG_ERROR_IO, "Cannot connect to %s: %s", route->address,
                 is_absent ? "nothing listens there. Is `rowgate serve` running?" : failure->message);
}

/* ---- TLS ---- */

gboolean rg_socket_explain_tls(const RgSocket *self, GError **error) {
  g_autofree char *text = rg_tls_stream_explain(self->tls, self->route->address, self->route->host, "");
  return rg_fail(error, RG_ERROR_IO, "%s", text);
}

/* @step is "TLS" or "SASL". */
static gboolean check_step(const RgSocket *self, const char *step, int failure, GError **error) {
  const char *address = self->route->address;
  if (failure == EPROTO && self->tls != NULL)
    return rg_socket_explain_tls(self, error);
  if (failure == ECONNRESET || failure == EPIPE)
    return rg_fail(error, RG_ERROR_IO, "%s hangs up on %s. It does not speak it, or has too many connections", address,
                   step);
  if (failure == ETIME)
    return rg_fail(error, RG_ERROR_IO, "%s does not answer %s in time. It may not speak it", address, step);
  return failure == 0 || rg_fail(error, RG_ERROR_IO, "Cannot connect to %s: %s", address, g_strerror(failure));
}

static gboolean handshake(RgSocket *self, GError **error) {
  self->tls = rg_tls_stream_new_for_client(self->route->credentials.tls, self->fd, self->route->host);
  int failure = 0;
  while (failure == 0 && rg_tls_stream_handshake(self->tls) != 0)
    failure = errno == EAGAIN ? wait_to_receive(self, CONNECT_TIMEOUT_S) : errno;
  return check_step(self, "TLS", failure, error);
}

/* ---- Logging in ---- */

static void append_sasl_header(GString *out, RgSaslStatus status, gsize size) {
  guint8 head[RG_SASL_HEAD_BYTES];
  rg_sasl_write_head(head, status, size);
  rg_string_append(out, rg_slice(head, sizeof head));
}

static int send_login(RgSocket *self) {
  const RgCredentials *credentials = &self->route->credentials;
  gsize user_len = strlen(credentials->user), password_len = strlen(credentials->password);
  g_autoptr(GString) out = g_string_sized_new(64 + user_len + password_len);
  append_sasl_header(out, RG_SASL_START, strlen("PLAIN"));
  g_string_append(out, "PLAIN");
  append_sasl_header(out, RG_SASL_COMPLETE, user_len + password_len + 2);
  g_string_append(g_string_append_c(out, '\0'), credentials->user);
  g_string_append(g_string_append_c(out, '\0'), credentials->password);
  int failure = rg_socket_send(self, out->str, out->len, LOGIN_TIMEOUT_S);
  explicit_bzero(out->str, out->len);
  return failure;
}

static gboolean receive_up_to(RgSocket *self, GString *reply, gsize size, GError **error) {
  int failure = 0;
  while (failure == 0 && reply->len < size)
    failure = rg_socket_receive(self, reply, size - reply->len, LOGIN_TIMEOUT_S);
  return check_step(self, "SASL", failure, error);
}

static gboolean log_in(RgSocket *self, GError **error) {
  g_autoptr(GString) reply = g_string_new(NULL);
  if (!check_step(self, "SASL", send_login(self), error) || !receive_up_to(self, reply, RG_SASL_HEAD_BYTES, error))
    return FALSE;
  guint8 status = (guint8)reply->str[0];
  gsize length = rg_sasl_payload_size(reply->str);
  if (status < RG_SASL_BAD || status > RG_SASL_COMPLETE || length > MAX_SASL_BYTES)
    return rg_fail(error, RG_ERROR_IO, "%s does not take a login by SASL PLAIN", self->route->address);
  if (!receive_up_to(self, reply, RG_SASL_HEAD_BYTES + length, error))
    return FALSE;
  if (status == RG_SASL_COMPLETE)
    return TRUE;
  RgSlice reason = rg_slice(reply->str + RG_SASL_HEAD_BYTES, length);
  g_propagate_prefixed_error(error, rg_remote_error_new(reason, rg_slice(NULL, 0), RG_ERROR_ACCESS_DENIED),
                             "%s refuses the login: ", self->route->address);
  return FALSE;
}

gboolean rg_socket_open(RgSocket *self, GError **error) {
  const RgCredentials *credentials = &self->route->credentials;
  gboolean is_open = connect_socket(self, error) && (credentials->tls == NULL || handshake(self, error)) &&
                     (credentials->user == NULL || log_in(self, error));
  if (!is_open)
    rg_socket_close(self);
  return is_open;
}
