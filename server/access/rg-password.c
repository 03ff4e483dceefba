#include "server/access/rg-password.h"

#include <crypt.h>
#include <errno.h>
#include <openssl/crypto.h>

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
  static const char salt_and_hash[] = "^[./0-9A-Za-z]{16,86}\\$[./0-9A-Za-z]{43}\\z";
  return g_str_has_prefix(text, METHOD_AND_COST) &&
         g_regex_match_simple(salt_and_hash, text + strlen(METHOD_AND_COST), G_REGEX_RAW, 0);
}

gboolean rg_password_verify(RgSlice password, const char *hash) {
  g_autofree char *found = is_usable(password) ? run_crypt(password, hash ? hash : DUMMY_SETTING) : NULL;
  return hash != NULL && found != NULL && strlen(found) == strlen(hash) &&
         CRYPTO_memcmp(found, hash, strlen(hash)) == 0;
}
