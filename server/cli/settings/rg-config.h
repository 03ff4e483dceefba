/* rg-config.h: collects a command's settings, as text, from its flags, ROWGATE_* variables and a key file, in that
 * order of precedence. The first source that names a setting supplies all of its values. The caller parses them.
 * Threads: one, before others start. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum {
  RG_SETTING_LIST = 1 << 0,        /* it may have several values */
  RG_SETTING_PATH = 1 << 1,        /* in the file, it is relative to the file's directory */
  RG_SETTING_FLAG_ONLY = 1 << 2,   /* it has no variable and no key */
  RG_SETTING_CONFIG_FILE = 1 << 3, /* it names the file, and so has no key */
} RgSettingTraits;

/* In rising order of precedence. */
typedef enum { RG_FROM_NOWHERE, RG_FROM_FILE, RG_FROM_VARIABLE, RG_FROM_FLAG } RgSettingSource;

typedef struct {
  /* Set these, and zero the rest. */
  const char *name;        /* of the flag and the key; the variable is ROWGATE_ plus this in upper case */
  const char *placeholder; /* for its value in --help; NULL for a switch, whose flag gives "true" */
  RgSettingTraits traits;
  const char *help;

  RgSettingSource source;
  char **values; /* nullable */
  char *origin;  /* for messages: "--port", "ROWGATE_PORT" or "port (a.conf, line 3)" */
} RgSetting;

/* Fills in @settings, which end with a nameless one, and must each be cleared even after a failure. @context supplies
 * the rest of --help, which prints and exits. Words that are not flags stay in @argv. @group is the file's one group.
 */
gboolean rg_config_load(RgSetting *settings, GOptionContext *context, int *argc, char ***argv, const char *group,
                        GError **error);

/* Returns: (transfer none) (nullable) */
RgSetting *rg_config_find(RgSetting *settings, const char *name);

/* Forgets what was gathered. */
void rg_setting_clear(RgSetting *self);

/* Sets @error, and is FALSE. */
#define rg_bad_setting(error, ...) (g_set_error((error), G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, __VA_ARGS__), FALSE)

G_END_DECLS
