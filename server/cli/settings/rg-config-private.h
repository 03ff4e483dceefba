/* rg-config-private.h: the sources other than flags. */
#pragma once

#include "server/cli/settings/rg-config.h"

gboolean rg_config_read_environment(RgSetting *settings, GError **error);
gboolean rg_config_read_file(RgSetting *settings, const char *path, const char *group, GError **error);

static inline gboolean rg_setting_is_path(const RgSetting *self) {
  return (self->traits & (RG_SETTING_PATH | RG_SETTING_CONFIG_FILE)) != 0;
}

/* Returns: (transfer full): @path, with the home directory for a leading `~/`. */
char *rg_config_expand_home(const char *path);

/* Returns: (transfer full): what @text from a file or a variable means, or NULL if that is unclear. A path that exists
 * as it is written stays so. A relative one starts from @directory, which is nullable. */
char *rg_config_read_value(const RgSetting *setting, const char *origin, const char *text, const char *directory,
                           GError **error);

/* Sets @self to @text, split if it is a list. */
void rg_setting_set(RgSetting *self, RgSettingSource source, const char *origin, const char *text);

/* Returns: (transfer none): the name most like @name, among the settings with none of the traits @excluded. */
const char *rg_config_nearest(const RgSetting *settings, const char *name, RgSettingTraits excluded, guint *edits);
