/* Settings from a key file. */
#include <errno.h>
#include <stdio.h>

#include "base/rg-key-line.h"
#include "base/rg-slice.h"
#include "server/cli/settings/rg-config-private.h"

#define KEYLESS (RG_SETTING_FLAG_ONLY | RG_SETTING_CONFIG_FILE)

enum { MAX_FILE_BYTES = 1 << 20 };

typedef struct {
  RgSetting *settings;
  const char *path;
  const char *group;
  guint line_number;
  gboolean is_in_group;
  GHashTable *seen; /* of RgSetting */
} Reader;

/* Returns: (transfer full) */
static char *read_text(const char *path, GError **error) {
  g_autofree char *text = g_malloc0(MAX_FILE_BYTES + 2);
  FILE *file = fopen(path, "rbe");
  gsize len = file ? fread(text, 1, MAX_FILE_BYTES + 1, file) : 0;
  const char *fault = file == NULL || ferror(file) ? g_strerror(errno)
                      : len > MAX_FILE_BYTES       ? "it is larger than 1 MiB"
                      : strlen(text) < len         ? "it is not UTF-8 text"
                                                   : NULL;
  if (file != NULL)
    fclose(file);
  if (fault == NULL)
    return g_steal_pointer(&text);
  g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "cannot read the configuration file '%s': %s", path, fault);
  return NULL;
}

static gboolean take_value(Reader *self, RgSetting *setting, const char *given, GError **error) {
  if (given == NULL)
    return rg_bad_setting(error, "the value of %s must be UTF-8, with each backslash doubled", setting->name);
  if (setting->source > RG_FROM_FILE)
    return TRUE;
  g_autofree char *directory = g_path_get_dirname(self->path);
  g_autofree char *value = rg_config_read_value(setting, setting->name, given, directory, error);
  if (value == NULL)
    return FALSE;
  g_autofree char *origin = g_strdup_printf("%s (%s, line %u)", setting->name, self->path, self->line_number);
  rg_setting_set(setting, RG_FROM_FILE, origin, value);
  return TRUE;
}

static gboolean read_key(Reader *self, const char *key, const char *value, GError **error) {
  RgSetting *setting = rg_config_find(self->settings, key);
  if (!self->is_in_group)
    return rg_bad_setting(error, "the line [%s] must come before the first key", self->group);
  if (setting == NULL || (setting->traits & KEYLESS)) {
    g_autofree char *shown = rg_slice_show(rg_slice_of_text(key));
    return rg_bad_setting(error, "unknown key '%s'; the nearest known one is '%s'", shown,
                          rg_config_nearest(self->settings, key, KEYLESS, NULL));
  }
  if (!g_hash_table_add(self->seen, setting))
    return rg_bad_setting(error, "%s is given twice%s", key,
                          setting->traits & RG_SETTING_LIST ? "; put all values on one line, separated by ;" : "");
  return take_value(self, setting, value, error);
}

static gboolean read_line(Reader *self, const char *text, GError **error) {
  g_auto(RgKeyLine) line = {0};
  if (!rg_key_line_parse(&line, text))
    return rg_bad_setting(error, "expected KEY=VALUE, [%s] or a comment that starts with #", self->group);
  if (line.heading != NULL && !g_str_equal(line.heading, self->group))
    return rg_bad_setting(error, "unknown group [%s]; the only one is [%s]", line.heading, self->group);
  self->is_in_group |= line.heading != NULL;
  return line.key == NULL || read_key(self, line.key, line.unescaped, error);
}

gboolean rg_config_read_file(RgSetting *settings, const char *path, const char *group, GError **error) {
  g_autofree char *text = read_text(path, error);
  if (text == NULL)
    return FALSE;
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  Reader reader = {.settings = settings, .path = path, .group = group, .seen = seen};
  g_auto(GStrv) lines = rg_key_lines_split(text);
  for (reader.line_number = 1; lines[reader.line_number - 1] != NULL; reader.line_number++) {
    if (!read_line(&reader, lines[reader.line_number - 1], error)) {
      g_prefix_error(error, "%s, line %u: ", path, reader.line_number);
      return FALSE;
    }
  }
  return TRUE;
}
