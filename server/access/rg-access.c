#include <errno.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/rg-cores.h"
#include "server/access/rg-access-private.h"
#include "server/access/rg-users-file.h"

enum { MAX_HASHINGS = 4 };

#define BY_RANGE "A client that cannot log in needs rights for its address, which `rowgate user add --range` gives"

static const char *const refusals[] = {
    [RG_AUTH_NO_LOGIN] =
        ("This server needs a login: SASL PLAIN on a Thrift socket, Basic on HTTP, or a client certificate. " BY_RANGE),
    [RG_AUTH_UNKNOWN_CERTIFICATE] = "This server needs a login, and no user has the name in the client certificate",
    [RG_AUTH_MALFORMED_LOGIN] = "The login is malformed: send `Authorization: Basic` and NAME:PASSWORD in base64",
    [RG_AUTH_WRONG_PASSWORD] = "Wrong user name or password",
    [RG_AUTH_REVOKED] = "The user has been removed, or has a new password: log in again",
    [RG_AUTH_THROTTLED] = "Too many wrong passwords have been tried: log in again later",
    [RG_AUTH_UNKNOWN_PRINCIPAL] = "The Kerberos ticket is valid, but no user has the name of its principal",
    [RG_AUTH_NOT_A_PROXY] = "The client may not act for the user that it names, or there is no such user",
};

/* ---- Loading ---- */

static RgPrincipal *ensure_principal(RgAccess *self, const char *title) {
  RgPrincipal *principal = g_hash_table_lookup(self->principals, title);
  if (principal == NULL) {
    principal = rg_principal_new(&self->realm, title, NULL);
    g_hash_table_insert(self->principals, principal->title, principal);
  }
  return principal;
}

static void load_users(RgAccess *self, const RgUsersFile *file) {
  g_autoptr(GHashTable) before = self->accounts;
  self->accounts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
  for (guint i = 0; i < file->entries->len; i++) {
    RgUserEntry *entry = file->entries->pdata[i];
    if (entry->is_range)
      continue;
    RgAccount *account = g_new0(RgAccount, 1);
    account->principal = ensure_principal(self, entry->title);
    g_strlcpy(account->password_hash, entry->password_hash ? entry->password_hash : "", sizeof account->password_hash);
    const RgAccount *old = g_hash_table_lookup(before, entry->title);
    if (old != NULL && g_str_equal(old->password_hash, account->password_hash))
      account->last_verified = old->last_verified;
    rg_principal_set_permissions(account->principal, g_steal_pointer(&entry->permissions), NULL);
    rg_principal_set_acts_for(account->principal, g_steal_pointer(&entry->acts_for));
    g_hash_table_insert(self->accounts, account->principal->title, account);
  }
}

/* The ranges are sorted widest first, so the last that contains @inner is the narrowest. Call it under the lock. */
static RgPrincipal *find_narrowest(const RgAccess *self, GInetAddressMask *inner) {
  for (guint i = self->ranges->len; i-- > 0;) {
    RgPrincipal *principal = self->ranges->pdata[i];
    if (rg_address_range_contains(principal->range, inner))
      return principal;
  }
  return NULL;
}

static int compare_widest_first(gconstpointer left, gconstpointer right) {
  GInetAddressMask *a = (*(RgUserEntry *const *)left)->range, *b = (*(RgUserEntry *const *)right)->range;
  return (a ? (int)g_inet_address_mask_get_length(a) : 0) - (b ? (int)g_inet_address_mask_get_length(b) : 0);
}

static void load_ranges(RgAccess *self, const RgUsersFile *file) {
  g_ptr_array_set_size(self->ranges, 0);
  g_ptr_array_sort(file->entries, compare_widest_first);
  for (guint i = 0; i < file->entries->len; i++) {
    RgUserEntry *entry = file->entries->pdata[i];
    if (!entry->is_range)
      continue;
    RgPrincipal *principal = ensure_principal(self, entry->title);
    g_set_object(&principal->range, entry->range);
    rg_principal_set_permissions(principal, g_steal_pointer(&entry->permissions), find_narrowest(self, entry->range));
    rg_principal_set_acts_for(principal, g_steal_pointer(&entry->acts_for));
    g_ptr_array_add(self->ranges, principal);
  }
}

static void revoke_if_removed(gpointer title, gpointer principal, gpointer file) {
  if (g_hash_table_contains(((const RgUsersFile *)file)->by_title, title))
    return;
  rg_principal_set_permissions(principal, NULL, NULL);
  rg_principal_set_acts_for(principal, NULL);
}

static gboolean load(RgAccess *self, GError **error) {
  g_autoptr(RgUsersFile) file = rg_users_file_read(self->users_path, error);
  if (file == NULL)
    return FALSE;
  struct stat info;
  if (stat(self->users_path, &info) == 0 && (info.st_mode & (S_IROTH | S_IWOTH)))
    g_warning("Anybody on this machine can read or change %s: run `chmod o-rw` on it", self->users_path);
  RG_HOLD(&self->lock);
  load_users(self, file);
  load_ranges(self, file);
  g_hash_table_foreach(self->principals, revoke_if_removed, file);
  self->n_reloads++;
  g_message("Read the users file %s (users: %u, address ranges: %u)", self->users_path,
            g_hash_table_size(self->accounts), self->ranges->len);
  return TRUE;
}

void rg_access_reload(RgAccess *self) {
  g_autoptr(GError) error = NULL;
  if (self->users_path != NULL && !load(self, &error))
    g_warning("The users stay as they were: %s", error->message);
}

/* ---- Making and freeing ---- */

static void allow_anonymous(RgAccess *self) {
  RgPermissions *all = rg_permissions_new();
  rg_permissions_add(all, RG_PERMISSION_ADMIN, "*", NULL);
  self->anonymous = ensure_principal(self, "anonymous user");
  rg_principal_set_permissions(self->anonymous, all, NULL);
}

RgAccess *rg_access_new(const char *users_path, gboolean read_only, GError **error) {
  g_autoptr(RgAccess) self = g_new0(RgAccess, 1);
  self->realm.read_only = read_only;
  self->users_path = g_strdup(users_path);
  for (RgAuthFailure why = 0; why < RG_N_AUTH_FAILURES; why++)
    self->unauthenticated[why] = rg_principal_new(&self->realm, "unauthenticated client", refusals[why]);
  self->throttle = rg_throttle_new(CLAMP(rg_count_cores() / 2, 1, MAX_HASHINGS));
  self->principals = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)rg_principal_free);
  self->accounts = g_hash_table_new(g_str_hash, g_str_equal);
  self->ranges = g_ptr_array_new();
  self->forwarded = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)rg_principal_free);
  if (self->users_path == NULL) {
    allow_anonymous(self);
    return g_steal_pointer(&self);
  }
  if (getentropy(&self->secret, sizeof self->secret) != 0) {
    g_set_error(error, RG_ERROR, RG_ERROR_IO, "The system gives no random bytes: %s", g_strerror(errno));
    return NULL;
  }
  return load(self, error) ? g_steal_pointer(&self) : NULL;
}

void rg_access_free(RgAccess *self) {
  g_clear_pointer(&self->kerberos, rg_kerberos_free);
  g_hash_table_unref(self->forwarded);
  g_ptr_array_unref(self->ranges);
  g_hash_table_unref(self->accounts);
  g_hash_table_unref(self->principals);
  rg_throttle_free(self->throttle);
  for (RgAuthFailure why = 0; why < RG_N_AUTH_FAILURES; why++)
    rg_principal_free(self->unauthenticated[why]);
  g_free(self->users_path);
  g_free(self);
}

RgStore *rg_access_guard(RgAccess *self, RgStore *store) {
  self->realm.store = store;
  return rg_principal_store(self->unauthenticated[RG_AUTH_NO_LOGIN]);
}

gboolean rg_access_offer_kerberos(RgAccess *self, const char *keytab, guint qops, GError **error) {
  self->unauthenticated[RG_AUTH_NO_LOGIN]->refusal =
      "This server needs a login: Kerberos (run kinit first), a password, or a client certificate. " BY_RANGE;
  self->qops = qops;
  self->kerberos = rg_kerberos_new_for_server(keytab, error);
  return self->kerberos != NULL;
}

/* ---- For logins ---- */

RgAccount rg_access_find_account(RgAccess *self, const char *title) {
  RG_HOLD(&self->lock);
  const RgAccount *account = g_hash_table_lookup(self->accounts, title);
  return account ? *account : (RgAccount){0};
}

static RgPrincipal *find_user(RgAccess *self, const char *name) {
  g_autofree char *title = name ? rg_user_title(name) : NULL;
  return title ? rg_access_find_account(self, title).principal : NULL;
}

RgPrincipal *rg_access_identify_kerberos(RgAccess *self, const RgGssClient *client) {
  RgPrincipal *found = find_user(self, client->principal);
  found = found ? found : find_user(self, client->local_name);
  return found ? found : self->unauthenticated[RG_AUTH_UNKNOWN_PRINCIPAL];
}

RgPrincipal *rg_access_identify(RgAccess *self, const char *address, const char *certified_name) {
  if (self->anonymous != NULL)
    return self->anonymous;
  RgPrincipal *found = find_user(self, certified_name);
  g_autoptr(GInetAddressMask) range = NULL;
  RG_HOLD(&self->lock);
  if (found == NULL && rg_address_range_parse(address ? address : RG_SOCKET_RANGE, &range, NULL))
    found = find_narrowest(self, range);
  return found ? found : self->unauthenticated[certified_name ? RG_AUTH_UNKNOWN_CERTIFICATE : RG_AUTH_NO_LOGIN];
}

void rg_access_remember(RgAccess *self, const RgAccount *account) {
  RG_HOLD(&self->lock);
  RgAccount *kept = g_hash_table_lookup(self->accounts, account->principal->title);
  if (kept != NULL && g_str_equal(kept->password_hash, account->password_hash))
    kept->last_verified = account->last_verified;
}

RgDigest rg_access_digest(const RgAccess *self, RgSlice first, RgSlice second) {
  g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, self->secret.bytes, sizeof self->secret);
  g_hmac_update(hmac, (const guchar *)&first.len, sizeof first.len);
  g_hmac_update(hmac, first.data, (gssize)first.len);
  g_hmac_update(hmac, second.data, (gssize)second.len);
  RgDigest digest;
  g_hmac_get_digest(hmac, digest.bytes, &(gsize){sizeof digest});
  return digest;
}

guint64 rg_access_count_failed_logins(RgAccess *self) {
  return self->n_failed_logins;
}
