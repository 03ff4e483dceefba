#include "server/access/rg-password.h"

#include <crypt.h>
#include <errno.h>

#include "base/rg-error.h"

#define METHOD "$y$"
#define METHOD_AND_COST METHOD "j9T$"
#define DUMMY_SETTING METHOD_AND_COST "0000000000000000000000.."
enum { COST = 5 };

G_STATIC_ASSERT(RG_MAX_PASSWORD_BYTES < CRYPT_MAX_PASSPHRASE_SIZE);

static gboolean is_usable(RgSlice password) {
  return password.len > 0 && password.len <= RG_MAX_PASSWORD_BYTES && memchr(password.data, 0, password.len) == NULL;
}

/* Returns: (transfer full) (nullable) */
static char *run_crypt(RgSlice password, const char *setting) {
  g_autofree struct crypt_data *work = g_new0(struct crypt_data, 1);
  memcpy(work->input, password.data, password.len);
  char *hash = g_strdup(crypt_rn(work->input, setting, work, sizeof *work));
  explicit_bzero(work, sizeof *work);
  return hash;
}

char *rg_password_hash(RgSlice password, GError **error) {
  if (!is_usable(password)) {
    g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "A password has from 1 to %d bytes, none of them zero",
                RG_MAX_PASSWORD_BYTES);
    return NULL;
  }
  char setting[CRYPT_GENSALT_OUTPUT_SIZE];
  char *hash = crypt_gensalt_rn(METHOD, COST, NULL, 0, setting, sizeof setting) ? run_crypt(password, setting) : NULL;
  if (hash == NULL)
    g_set_error(error, RG_ERROR, RG_ERROR_IO, "libcrypt cannot make a yescrypt hash: %s", g_strerror(errno));
  return hash;
}

gboolean rg_password_is_hash(const char *text) {
  static const char digits[] = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  enum { MIN_SALT_DIGITS = 16, MAX_SALT_DIGITS = 86, HASH_DIGITS = 43 };
  if (!g_str_has_prefix(text, METHOD_AND_COST))
    return FALSE;
  const char *salt = text + strlen(METHOD_AND_COST), *end = salt + strspn(salt, digits);
  return end - salt >= MIN_SALT_DIGITS && end - salt <= MAX_SALT_DIGITS && *end == '$' &&
         strspn(end + 1, digits) == HASH_DIGITS && end[1 + HASH_DIGITS] == '\0';
}

gboolean rg_password_verify(RgSlice password, const char *hash) {
  g_autofree char *found = is_usable(password) ? run_crypt(password, hash ? hash : DUMMY_SETTING) : NULL;
  return hash != NULL && found != NULL && strlen(found) == strlen(hash) && rg_secrets_equal(found, hash, strlen(hash));
}

gboolean rg_secrets_equal(const void *a, const void *b, gsize size) {
  volatile guint8 difference = 0;
  for (gsize i = 0; i < size; i++)
    difference |= ((const guint8 *)a)[i] ^ ((const guint8 *)b)[i];
  return difference == 0;
}
