/* Acting for another user, which Hadoop calls being a proxy user. */
#include "server/access/rg-access-private.h"
#include "server/access/rg-users-file.h"

void rg_access_forward_users(RgAccess *self, RgStoreForUser *store_for_user) {
  self->store_for_user = store_for_user;
}

/* Returns: (transfer none): a principal with the permissions of @base, whose calls go to @store. */
static RgPrincipal *ensure_forwarded(RgAccess *self, RgPrincipal *base, RgStore *store, const char *title) {
  RG_HOLD(&self->lock);
  RgPrincipal *principal = g_hash_table_lookup(self->forwarded, title);
  if (principal == NULL) {
    principal = rg_principal_new(&self->realm, title, NULL);
    principal->store = store;
    rg_principal_set_permissions(principal, NULL, base);
    g_hash_table_insert(self->forwarded, principal->title, principal);
  }
  return principal;
}

static gboolean check_proxy(RgPrincipal *proxy, const char *name, GError **error) {
  return rg_user_name_check(name, error) &&
         (rg_principal_may_act_for(proxy, name) ||
          rg_fail(error, RG_ERROR_ACCESS_DENIED, "Insufficient permissions: the %s may not act for '%s'", proxy->title,
                  name));
}

/* A cluster has users and rights of its own, so there a user need not be in the file: the proxy's rights then bound
 * what the cluster allows. */
RgPrincipal *rg_access_act_for(RgAccess *self, RgPrincipal *proxy, const char *name, GError **error) {
  if (!check_proxy(proxy, name, error))
    return NULL;
  g_autofree char *title = rg_user_title(name);
  RgPrincipal *user = rg_access_find_account(self, title).principal;
  if (self->store_for_user == NULL) {
    if (user == NULL)
      g_set_error(error, RG_ERROR, RG_ERROR_ACCESS_DENIED, "The %s cannot act for '%s': there is no such user",
                  proxy->title, name);
    return user;
  }
  RgStore *store = self->store_for_user(self->realm.store, name, error);
  g_autofree char *shown = user ? g_strdup(title) : g_strdup_printf("%s [for %s]", proxy->title, name);
  return store ? ensure_forwarded(self, user ? user : proxy, store, shown) : NULL;
}
