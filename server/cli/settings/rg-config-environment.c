/* Settings from ROWGATE_* variables. Clients, users' scripts and container platforms also use that prefix, so an
 * unknown variable is an error only if it looks like a misspelt setting. */
#include "server/cli/settings/rg-config-private.h"

#define PREFIX "ROWGATE_"

enum { MIN_LETTERS_FOR_ONE_EDIT = 4, MIN_LETTERS_FOR_TWO_EDITS = 6 };

/* Kubernetes and Docker links describe a service called rowgate or rowgate-NAME with variables such as
 * ROWGATE_PORT=tcp://... */
static gboolean is_meant_for_others(const char *name, const char *value) {
  static const char *const patterns[] = {
      "*service-host", "*service-port*", "*port-*-tcp*", "*port-*-udp*", "name", "env-*", "test-*", "*password",
  };
  for (gsize i = 0; i < G_N_ELEMENTS(patterns); i++) {
    if (g_pattern_match_simple(patterns[i], name))
      return TRUE;
  }
  return g_str_has_suffix(name, "port") && (g_str_has_prefix(value, "tcp://") || g_str_has_prefix(value, "udp://"));
}

static gboolean is_misspelling(const char *name, const char *known, guint edits) {
  gsize letters = strlen(name);
  gboolean has_same_letters = strspn(name, known) == letters && strspn(known, name) == strlen(known);
  if (edits == 2)
    return letters >= MIN_LETTERS_FOR_TWO_EDITS || has_same_letters;
  return edits < 2 && letters >= MIN_LETTERS_FOR_ONE_EDIT;
}

static gboolean check_unknown(const RgSetting *settings, const char *variable, const char *name, GError **error) {
  guint edits;
  const char *nearest = rg_config_nearest(settings, name, RG_SETTING_FLAG_ONLY, &edits);
  g_autofree char *capitals = g_strdelimit(g_ascii_strup(nearest, -1), "-", '_');
  if (is_misspelling(name, nearest, edits))
    return rg_bad_setting(error, "the variable %s is unknown; did you mean " PREFIX "%s?", variable, capitals);
  g_warning("Ignoring the variable %s, which is no setting of this command", variable);
  return TRUE;
}

gboolean rg_config_read_environment(RgSetting *settings, GError **error) {
  g_auto(GStrv) variables = g_listenv();
  for (char **variable = variables; *variable != NULL; variable++) {
    if (!g_str_has_prefix(*variable, PREFIX))
      continue;
    const char *value = g_getenv(*variable);
    g_autofree char *name = g_strdelimit(g_ascii_strdown(*variable + strlen(PREFIX), -1), "_", '-');
    if (*value == '\0' || is_meant_for_others(name, value))
      continue;
    RgSetting *setting = rg_config_find(settings, name);
    if (setting == NULL && !check_unknown(settings, *variable, name, error))
      return FALSE;
    if (setting == NULL || (setting->traits & RG_SETTING_FLAG_ONLY) || setting->source > RG_FROM_VARIABLE)
      continue;
    g_autofree char *meant = rg_config_read_value(setting, *variable, value, NULL, error);
    if (meant == NULL)
      return FALSE;
    rg_setting_set(setting, RG_FROM_VARIABLE, *variable, meant);
  }
  return TRUE;
}
