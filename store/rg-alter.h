/* rg-alter.h: changes a table's schema without undoing what other clients have changed since it was read.
 * Threads: any. */
#pragma once

#include "store/rg-store.h"

G_BEGIN_DECLS

/* Applies what differs between @before and @after to @table as it is now, and leaves the rest alone. Each family is a
 * change of its own, so a failure can leave some made. */
gboolean rg_alter_table(RgStore *store, const char *table, const RgSchema *before, const RgSchema *after,
                        GError **error);

/* Whether the two have the same families, with the same settings. */
gboolean rg_schema_same_families(const RgSchema *a, const RgSchema *b);

G_END_DECLS
