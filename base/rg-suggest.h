/* rg-suggest.h: finds the name that a user probably meant, for "did you mean" messages.
 * Threads: any. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

/* @known is a NULL-terminated list with at least one name. @edits, if not NULL, receives the edit distance.
 * Returns: (transfer none): the name in @known with the smallest edit distance from @name, ignoring case. */
const char *rg_nearest_name(RgSlice name, const char *const *known, guint *edits);

G_END_DECLS
