#include "base/rg-suggest.h"

enum { MAX_COMPARED_BYTES = 64 };

/* Levenshtein's distance, keeping one row of its table. */
static guint count_edits(RgSlice name, const char *known) {
  gsize len = MIN(name.len, MAX_COMPARED_BYTES);
  guint row[MAX_COMPARED_BYTES + 1];
  for (guint i = 0; i <= len; i++)
    row[i] = i;
  for (; *known != '\0'; known++) {
    guint diagonal = row[0]++;
    for (gsize i = 1; i <= len; i++) {
      guint replaced = diagonal + (g_ascii_tolower((char)name.data[i - 1]) != g_ascii_tolower(*known));
      guint inserted = MIN(row[i], row[i - 1]) + 1;
      diagonal = row[i];
      row[i] = MIN(replaced, inserted);
    }
  }
  return row[len];
}

const char *rg_nearest_name(RgSlice name, const char *const *known, guint *edits) {
  const char *nearest = NULL;
  guint fewest = G_MAXUINT;
  for (; *known != NULL; known++) {
    guint count = count_edits(name, *known);
    if (count < fewest) {
      nearest = *known;
      fewest = count;
    }
  }
  if (edits != NULL)
    *edits = fewest;
  return nearest;
}
