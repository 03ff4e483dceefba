#include "server/net/rg-authenticator.h"

typedef struct {
  RgProtocol protocol;
  RgProtocol *inner;
  RgAccess *access;
} Authenticator;

typedef struct {
  const Authenticator *authenticator;
  gpointer inner;
  RgLogin *login; /* NULL before the first call */
} Session;

static RgMatch recognise(RgProtocol *protocol, RgSlice first) {
  RgProtocol *inner = ((Authenticator *)protocol)->inner;
  return inner->recognise(inner, first);
}

static gpointer open_session(RgProtocol *protocol, RgSlice first) {
  const Authenticator *authenticator = (Authenticator *)protocol;
  Session *self = g_new(Session, 1);
  *self = (Session){.authenticator = authenticator, .inner = authenticator->inner->open(authenticator->inner, first)};
  return self;
}

static RgStep serve(gpointer session, RgCall *call, RgReceived *input) {
  Session *self = session;
  const RgPeer *peer = call->peer;
  if (self->login == NULL) {
    RgPeerIdentity identity = {peer->on_unix_socket ? NULL : peer->address.host, peer->certified_name, peer->refusal};
    self->login = rg_login_new(self->authenticator->access, identity);
  }
  call->login = self->login;
  rg_call_refresh_principal(call);
  return self->authenticator->inner->serve(self->inner, call, input);
}

static void close_session(gpointer session) {
  Session *self = session;
  self->authenticator->inner->close(self->inner);
  g_clear_pointer(&self->login, rg_login_free);
  g_free(self);
}

RgProtocol *rg_authenticator_new(RgProtocol *protocol, RgAccess *access) {
  Authenticator *self = g_new(Authenticator, 1);
  *self = (Authenticator){{recognise, open_session, serve, close_session}, protocol, access};
  return &self->protocol;
}
