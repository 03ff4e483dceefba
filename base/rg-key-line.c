#include "base/rg-key-line.h"

#include "base/rg-slice.h"

#define GROUP "-" /* GKeyFile takes no key outside a group */

char **rg_key_lines_split(const char *text) {
  const char *start = (const char *)rg_slice_skip_bom(rg_slice_of_text(text)).data;
  return g_regex_split_simple("\\n|\\r(?=[^\\r\\n])", start, G_REGEX_RAW, 0);
}

gboolean rg_key_line_parse(RgKeyLine *self, const char *line) {
  g_autofree char *bare = g_strstrip(g_strdup(line));
  g_autofree char *text = g_strconcat("[" GROUP "]\n", bare, "\n", NULL);
  g_autoptr(GKeyFile) parsed = g_key_file_new();
  if (!g_key_file_load_from_data(parsed, text, strlen(text), G_KEY_FILE_KEEP_TRANSLATIONS, NULL))
    return FALSE;
  g_auto(GStrv) headings = g_key_file_get_groups(parsed, NULL);
  g_auto(GStrv) keys = g_key_file_get_keys(parsed, GROUP, NULL, NULL);
  if (bare[0] == '[')
    self->heading = g_strdup(headings[1] ? headings[1] : GROUP);
  if (keys[0] == NULL)
    return TRUE;
  g_autoptr(GError) bad_escape = NULL;
  self->key = g_strdup(keys[0]);
  self->value = g_key_file_get_value(parsed, GROUP, keys[0], NULL);
  self->unescaped = g_key_file_get_string(parsed, GROUP, keys[0], &bad_escape);
  if (bad_escape != NULL)
    g_clear_pointer(&self->unescaped, g_free);
  return TRUE;
}

void rg_key_line_clear(RgKeyLine *self) {
  g_free(self->heading);
  g_free(self->key);
  g_free(self->value);
  g_free(self->unescaped);
}
