#include "thrift/rg-patch.h"

#include <stdlib.h>

#include "thrift/rg-generated.h"

static int compare_binaries(const void *a, const void *b) {
  return rg_slice_compare(rg_slice_of_array(*(GByteArray *const *)a), rg_slice_of_array(*(GByteArray *const *)b));
}

guint rg_patch_hash_binary(gconstpointer key) {
  const GByteArray *bytes = key;
  guint hash = 0;
  for (guint i = 0; i < bytes->len; i++)
    hash = hash * 31 + bytes->data[i];
  return hash;
}

gboolean rg_patch_equal_binary(gconstpointer a, gconstpointer b) {
  return compare_binaries((const void *)&a, (const void *)&b) == 0;
}

static gpointer *sorted_keys(GHashTable *map, int *count, int (*compare)(const void *, const void *)) {
  guint length = 0;
  gpointer *keys = map ? g_hash_table_get_keys_as_array(map, &length) : NULL;
  if (length > 1)
    qsort((void *)keys, length, sizeof *keys, compare);
  *count = (int)length;
  return keys;
}

GByteArray **rg_patch_sorted_binaries(GHashTable *map, int *count) {
  return (GByteArray **)sorted_keys(map, count, compare_binaries);
}

char **rg_patch_sorted_strings(GHashTable *map, int *count) {
  return (char **)sorted_keys(map, count, rg_order_texts);
}
