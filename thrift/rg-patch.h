/* rg-patch.h: helpers that generate.cmake patches into the generated code, to fix the generator's defects.
 * Threads: any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* For maps with GByteArray keys. */
guint rg_patch_hash_binary(gconstpointer key);
gboolean rg_patch_equal_binary(gconstpointer a, gconstpointer b);

/* Returns: (transfer container): the keys of @map, which may be NULL, in byte order. */
GByteArray **rg_patch_sorted_binaries(GHashTable *map, int *count);
char **rg_patch_sorted_strings(GHashTable *map, int *count);

#define rg_patch_free(field) _Generic((field), GByteArray * : g_byte_array_unref, default : g_free)(field)

G_END_DECLS
