#include "server/access/rg-principal-private.h"

typedef gboolean Test(const RgRights *rights, RgRight right, RgScope scope);

RgPrincipal *rg_principal_new(RgRealm *realm, const char *title, const char *refusal) {
  RgPrincipal *self = g_new0(RgPrincipal, 1);
  self->guarded.methods = &rg_guarded_store_methods;
  self->realm = realm;
  self->title = g_strdup(title);
  self->refusal = refusal;
  return self;
}

void rg_principal_free(RgPrincipal *self) {
  g_clear_pointer(&self->rights, rg_rights_free);
  g_free(self->title);
  g_free(self);
}

void rg_principal_set_rights(RgPrincipal *self, RgRights *rights, RgPrincipal *wider) {
  RG_HOLD(&self->lock);
  g_clear_pointer(&self->rights, rg_rights_free);
  self->rights = rights;
  self->wider = wider;
}

RgStore *rg_principal_store(RgPrincipal *self) {
  return &self->guarded;
}

gboolean rg_principal_admit(RgPrincipal *self, GError **error) {
  return self->refusal == NULL || rg_fail(error, RG_ERROR_ACCESS_DENIED, "%s", self->refusal);
}

static gboolean has_right(RgPrincipal *self, Test *test, RgRight right, RgScope scope) {
  while (self != NULL) {
    RG_HOLD(&self->lock);
    if (self->rights != NULL && test(self->rights, right, scope))
      return TRUE;
    self = self->wider;
  }
  return FALSE;
}

static gboolean decide(RgPrincipal *self, Test *test, RgIntent intent, RgRight right, RgScope scope, GError **error) {
  if (!rg_principal_admit(self, error))
    return FALSE;
  if (intent == RG_TO_CHANGE && self->realm->read_only)
    return rg_fail(error, RG_ERROR_ACCESS_DENIED, "This server is read-only: it was started with --read-only");
  if (has_right(self, test, right, scope))
    return TRUE;
  g_autofree char *shown = error != NULL ? rg_scope_show(scope) : NULL;
  return rg_fail(error, RG_ERROR_ACCESS_DENIED, "Insufficient permissions: the %s lacks the right '%s' on '%s'",
                 self->title, rg_right_name(right), shown);
}

gboolean rg_principal_check(RgPrincipal *self, RgIntent intent, RgRight right, RgScope scope, GError **error) {
  return decide(self, rg_rights_allow, intent, right, scope, error);
}

gboolean rg_principal_check_somewhere(RgPrincipal *self, RgIntent intent, RgRight right, RgScope scope,
                                      GError **error) {
  return decide(self, rg_rights_reach_into, intent, right, scope, error);
}
