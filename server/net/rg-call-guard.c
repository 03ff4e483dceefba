#include "server/net/rg-call-guard.h"

typedef struct {
  RgProtocol protocol;
  RgProtocol *inner;
  RgAccess *access;
} Guard;

typedef struct {
  const Guard *guard;
  gpointer inner;
  RgLogin *login; /* NULL before the first call */
} Session;

static RgMatch recognise(RgProtocol *protocol, RgSlice first) {
  RgProtocol *inner = ((Guard *)protocol)->inner;
  return inner->recognise(inner, first);
}

static gpointer open_session(RgProtocol *protocol, RgSlice first) {
  const Guard *guard = (Guard *)protocol;
  Session *self = g_new(Session, 1);
  *self = (Session){.guard = guard, .inner = guard->inner->open(guard->inner, first)};
  return self;
}

static RgStep serve(gpointer session, RgCall *call, RgReceived *input) {
  Session *self = session;
  const RgPeer *peer = call->peer;
  if (self->login == NULL) {
    RgVisitor visitor = {peer->on_unix_socket ? NULL : peer->address.host, peer->certified_name, peer->refusal};
    self->login = rg_login_new(self->guard->access, visitor);
  }
  call->login = self->login;
  rg_call_follow_login(call);
  return self->guard->inner->serve(self->inner, call, input);
}

static void close_session(gpointer session) {
  Session *self = session;
  self->guard->inner->close(self->inner);
  g_clear_pointer(&self->login, rg_login_free);
  g_free(self);
}

RgProtocol *rg_call_guard_new(RgProtocol *protocol, RgAccess *access) {
  Guard *self = g_new(Guard, 1);
  *self = (Guard){{recognise, open_session, serve, close_session}, protocol, access};
  return &self->protocol;
}
