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

/* With a NULL @hash it takes as long to say no. */
gboolean rg_password_verify(RgSlice password, const char *hash);

/* Takes the same time wherever the two differ. */
gboolean rg_secrets_equal(const void *a, const void *b, gsize size);

G_END_DECLS
