/* rg-schema-settings.h: the settings of tables and families, as `create` and `alter` take them and `describe` shows
 * them. Threads: that of the session. */
#pragma once

#include "base/rg-arena.h"
#include "clients/cli/shell/commands/rg-shell-command.h"
#include "store/rg-schema.h"

G_BEGIN_DECLS

typedef enum {
  RG_SETTING_TEXT,
  RG_SETTING_WORD,
  RG_SETTING_FLAG,
  RG_SETTING_NUMBER,
  RG_SETTING_SIZE,
  RG_SETTING_TTL
} RgSettingForm;

typedef struct {
  const char *key;
  RgSettingForm form;
  gboolean is_metadata; /* `describe` shows it with the keys that HBase does not know */
} RgSchemaSetting;

/* In the order of `describe`; each ends with a zeroed row. */
extern const RgSchemaSetting rg_family_settings[], rg_table_settings[];

void rg_schema_settings_list(const RgSchemaSetting *known, GPtrArray *names);

/* Copies the hash @pairs, which @what names in a failure. */
gboolean rg_settings_read_hash(RgSettings *settings, const RgValue *pairs, const char *what, GError **error);

/* Adds or changes the family that @description, a name or a hash with NAME, stands for. It keeps its other settings.
 * Like HBase, both of these only warn of a key that they do not know. */
gboolean rg_schema_read_family(RgSchema *schema, const RgValue *description, RgOutput *output, GError **error);

/* The keys in @handled, which ends in NULL, are the caller's to read. */
gboolean rg_schema_read_options(RgSchema *schema, const RgValue *options, const char *const *handled, RgOutput *output,
                                GError **error);

/* The options that rg_split_keys_read() reads, and then NULL. */
extern const char *const rg_split_options[];

/* Adds to @keys, an array of RgSlice, the split keys that @options asks for, if any. Their bytes are in @arena. */
gboolean rg_split_keys_read(const RgValue *options, RgArena *arena, GArray *keys, GError **error);

/* Prints what `describe` does, and gives the same as the command's result. */
gboolean rg_schema_print(const RgSchema *schema, RgSession *session, GError **error);

/* Returns: (transfer full): @settings as a hash. */
RgValue *rg_settings_to_value(const RgSettings *settings);

G_END_DECLS
