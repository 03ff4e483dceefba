/* rg-name-pattern.h: the regular expression by which a command picks tables, namespaces or snapshots.
 * Threads: one at a time. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

typedef struct RgNamePattern RgNamePattern;

/* An unset @regex matches every name. Returns: (transfer full) */
RgNamePattern *rg_name_pattern_new(RgSlice regex, GError **error);
void rg_name_pattern_free(RgNamePattern *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgNamePattern, rg_name_pattern_free)

/* Whether it matches all of @name. FALSE may come with an error. */
gboolean rg_name_pattern_match(RgNamePattern *self, const char *name, GError **error);

G_END_DECLS
