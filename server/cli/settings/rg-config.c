#include "base/rg-suggest.h"
#include "server/cli/settings/rg-config-private.h"

#define SEPARATORS ",; \t"

RgSetting *rg_config_find(RgSetting *settings, const char *name) {
  for (RgSetting *setting = settings; setting->name != NULL; setting++) {
    if (g_str_equal(setting->name, name))
      return setting;
  }
  return NULL;
}

const char *rg_config_nearest(const RgSetting *settings, const char *name, RgSettingTraits excluded, guint *edits) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (const RgSetting *setting = settings; setting->name != NULL; setting++) {
    if (!(setting->traits & excluded))
      g_ptr_array_add(names, (gpointer)setting->name);
  }
  g_ptr_array_add(names, NULL);
  return rg_nearest_name(rg_slice_of_text(name), (const char *const *)names->pdata, edits);
}

void rg_setting_clear(RgSetting *self) {
  self->source = RG_FROM_NOWHERE;
  g_clear_pointer(&self->values, g_strfreev);
  g_clear_pointer(&self->origin, g_free);
}

void rg_setting_set(RgSetting *self, RgSettingSource source, const char *origin, const char *text) {
  gboolean is_list = self->traits & RG_SETTING_LIST;
  g_auto(GStrv) items = g_strsplit_set(text, SEPARATORS, -1);
  g_autoptr(GStrvBuilder) values = g_strv_builder_new();
  for (char **item = items; is_list && *item != NULL; item++) {
    if (**item != '\0')
      g_strv_builder_add(values, *item);
  }
  if (!is_list || text[strspn(text, SEPARATORS)] == '\0') /* an empty list is for the caller to refuse */
    g_strv_builder_add(values, is_list ? "" : text);
  rg_setting_clear(self);
  self->source = source;
  self->origin = g_strdup(origin);
  self->values = g_strv_builder_end(values);
}

/* GLib has left each use of the flag in the values. Unless they are a list, the last one counts. */
static void apply_flag(RgSetting *self, gboolean is_switched_on) {
  if (self->values == NULL && !is_switched_on)
    return;
  g_autofree char *flag = g_strconcat("--", self->name, NULL);
  if (self->traits & RG_SETTING_LIST) {
    self->source = RG_FROM_FLAG;
    self->origin = g_steal_pointer(&flag);
  } else {
    const char *last = is_switched_on ? "true" : self->values[g_strv_length(self->values) - 1];
    /* A shell leaves the ~ in --data=~/store. */
    g_autofree char *value = rg_setting_is_path(self) && !g_file_test(last, G_FILE_TEST_EXISTS)
                                 ? rg_config_expand_home(last)
                                 : g_strdup(last);
    rg_setting_set(self, RG_FROM_FLAG, flag, value);
  }
}

/* Values are read as file names, which GLib leaves as the bytes that they are. */
static gboolean read_flags(RgSetting *settings, GOptionContext *context, int *argc, char ***argv, GError **error) {
  gsize count = 0;
  while (settings[count].name != NULL)
    count++;
  g_autofree GOptionEntry *entries = g_new0(GOptionEntry, count + 1);
  g_autofree gboolean *switches = g_new0(gboolean, count);
  for (gsize i = 0; i < count; i++) {
    gboolean is_switch = settings[i].placeholder == NULL;
    entries[i] = (GOptionEntry){
        .long_name = settings[i].name,
        .arg = is_switch ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
        .arg_data = is_switch ? (gpointer)&switches[i] : (gpointer)&settings[i].values,
        .description = settings[i].help,
        .arg_description = settings[i].placeholder,
    };
  }
  g_option_context_add_main_entries(context, entries, NULL);
  if (!g_option_context_parse(context, argc, argv, error))
    return FALSE;
  for (gsize i = 0; i < count; i++)
    apply_flag(&settings[i], switches[i]);
  return TRUE;
}

gboolean rg_config_load(RgSetting *settings, GOptionContext *context, int *argc, char ***argv, const char *group,
                        GError **error) {
  if (!read_flags(settings, context, argc, argv, error) || !rg_config_read_environment(settings, error))
    return FALSE;
  for (const RgSetting *setting = settings; setting->name != NULL; setting++) {
    if ((setting->traits & RG_SETTING_CONFIG_FILE) && setting->values != NULL &&
        !rg_config_read_file(settings, setting->values[0], group, error))
      return FALSE;
  }
  return TRUE;
}
