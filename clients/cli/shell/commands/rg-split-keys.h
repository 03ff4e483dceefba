/* rg-split-keys.h: the keys at which `create` splits a new table.
 * Threads: that of the values. */
#pragma once

#include "base/rg-arena.h"
#include "clients/cli/shell/language/rg-value.h"

G_BEGIN_DECLS

/* The options that this reads, and then NULL. */
extern const char *const rg_split_options[];

/* Adds to @keys, an array of RgSlice, the keys that @options asks for, if any. Their bytes are in @arena. */
gboolean rg_split_keys_read(const RgValue *options, RgArena *arena, GArray *keys, GError **error);

G_END_DECLS
