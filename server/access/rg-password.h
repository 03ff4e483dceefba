/* rg-password.h: salted, slow hashes of passwords: libcrypt's yescrypt, which takes 16 MiB for each.
 * All have the same cost, so that the time of a check tells nothing about the user.
 * Threads: any. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

enum { RG_MAX_PASSWORD_BYTES = 511 }; /* libcrypt's limit */

/* Returns: (transfer full): the hash, or NULL if @password is empty, too long or holds a zero byte. */
char *rg_password_hash(RgSlice password, GError **error);

/* Whether @text has the form of what rg_password_hash() returns. */
gboolean rg_password_is_hash(const char *text);

/* A NULL @hash, for an unknown user, fails after the same time as a wrong password. */
gboolean rg_password_verify(RgSlice password, const char *hash);

G_END_DECLS
