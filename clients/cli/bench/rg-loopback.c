#include "clients/cli/bench/rg-loopback.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/rg-error.h"

enum { REQUEST_BYTES = 70, REPLY_BYTES = 1340 };

struct RgLoopback {
  int client, server;
  GThread *responder;
  char buffer[REPLY_BYTES];
};

static gpointer respond(gpointer loopback) {
  int fd = ((RgLoopback *)loopback)->server;
  char buffer[REPLY_BYTES] = {0};
  while (recv(fd, buffer, REQUEST_BYTES, MSG_WAITALL) > 0 && send(fd, buffer, REPLY_BYTES, MSG_NOSIGNAL) > 0)
    continue;
  shutdown(fd, SHUT_RDWR);
  return NULL;
}

RgLoopback *rg_loopback_new(GError **error) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  struct sockaddr *name = (struct sockaddr *)&address;
  socklen_t size = sizeof address;
  int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0), server = -1;
  if (listener >= 0 && client >= 0 && bind(listener, name, size) == 0 && listen(listener, 1) == 0 &&
      getsockname(listener, name, &size) == 0 && connect(client, name, size) == 0)
    server = accept(listener, NULL, NULL);
  int failure = errno;
  close(listener);
  if (server < 0) {
    close(client);
    g_set_error(error, RG_ERROR, RG_ERROR_IO, "Cannot open a loopback connection: %s", g_strerror(failure));
    return NULL;
  }
  RgLoopback *self = g_new(RgLoopback, 1);
  *self = (RgLoopback){.client = client, .server = server};
  self->responder = g_thread_try_new("loopback", respond, self, error);
  if (self->responder == NULL)
    g_clear_pointer(&self, rg_loopback_free);
  return self;
}

void rg_loopback_free(RgLoopback *self) {
  close(self->client);
  g_clear_pointer(&self->responder, g_thread_join);
  close(self->server);
  g_free(self);
}

gboolean rg_loopback_round_trip(RgLoopback *self, GError **error) {
  return (send(self->client, self->buffer, REQUEST_BYTES, MSG_NOSIGNAL) == REQUEST_BYTES &&
          recv(self->client, self->buffer, REPLY_BYTES, MSG_WAITALL) == REPLY_BYTES) ||
         rg_fail(error, RG_ERROR_IO, "Lost a loopback connection");
}
