#include "server/access/rg-principal-private.h"

RgPrincipal *rg_principal_new(RgRealm *realm, const char *title, const char *refusal) {
  RgPrincipal *self = g_new0(RgPrincipal, 1);
  self->guarded.methods = &rg_guarded_store_methods;
  self->realm = realm;
  self->title = g_strdup(title);
  self->refusal = refusal;
  return self;
}

void rg_principal_free(RgPrincipal *self) {
  g_clear_pointer(&self->permissions, g_array_unref);
  g_clear_object(&self->range);
  g_strfreev(self->acts_for);
  g_free(self->title);
  g_free(self);
}

void rg_principal_set_permissions(RgPrincipal *self, RgPermissions *permissions, RgPrincipal *enclosing) {
  RG_HOLD(&self->lock);
  g_clear_pointer(&self->permissions, g_array_unref);
  self->permissions = permissions;
  self->enclosing = enclosing;
}

void rg_principal_set_acts_for(RgPrincipal *self, GStrv names) {
  RG_HOLD(&self->lock);
  g_strfreev(self->acts_for);
  self->acts_for = names;
}

gboolean rg_principal_may_act_for(RgPrincipal *self, const char *name) {
  while (self != NULL) {
    RG_HOLD(&self->lock);
    const char *const *names = (const char *const *)self->acts_for;
    if (names != NULL && (name == NULL || g_strv_contains(names, "*") || g_strv_contains(names, name)))
      return TRUE;
    self = self->enclosing;
  }
  return FALSE;
}

RgStore *rg_principal_store(RgPrincipal *self) {
  return &self->guarded;
}

const char *rg_principal_title(const RgPrincipal *self) {
  return self->title;
}

gboolean rg_principal_check_login(RgPrincipal *self, GError **error) {
  return self->refusal == NULL || rg_fail(error, RG_ERROR_ACCESS_DENIED, "%s", self->refusal);
}

static gboolean has_permission(RgPrincipal *self, gboolean or_inside, RgPermission permission, RgScope scope) {
  while (self != NULL) {
    RG_HOLD(&self->lock);
    if (self->permissions != NULL && rg_permissions_allow(self->permissions, permission, scope, or_inside))
      return TRUE;
    self = self->enclosing;
  }
  return FALSE;
}

static gboolean decide(RgPrincipal *self, gboolean or_inside, RgIntent intent, RgPermission permission, RgScope scope,
                       GError **error) {
  if (!rg_principal_check_login(self, error))
    return FALSE;
  if (intent == RG_INTENT_MODIFY && self->realm->read_only)
    return rg_fail(error, RG_ERROR_ACCESS_DENIED, "This server is read-only: it was started with --read-only");
  if (has_permission(self, or_inside, permission, scope))
    return TRUE;
  g_autofree char *shown = error != NULL ? rg_scope_show(scope) : NULL;
  return rg_fail(error, RG_ERROR_ACCESS_DENIED, "Insufficient permissions: the %s lacks the right '%s' on '%s'",
                 self->title, rg_permission_name(permission), shown);
}

gboolean rg_principal_check(RgPrincipal *self, RgIntent intent, RgPermission permission, RgScope scope,
                            GError **error) {
  return decide(self, FALSE, intent, permission, scope, error);
}

gboolean rg_principal_check_within(RgPrincipal *self, RgIntent intent, RgPermission permission, RgScope scope,
                                   GError **error) {
  return decide(self, TRUE, intent, permission, scope, error);
}
