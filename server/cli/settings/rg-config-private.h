/* rg-config-private.h: the sources other than flags. */
#pragma once

#include "server/cli/settings/rg-config.h"

gboolean rg_config_read_environment(RgSetting *settings, GError **error);
gboolean rg_config_read_file(RgSetting *settings, const char *path, const char *group, GError **error);

/* Sets @self to @text, split if it is a list, unless a source with higher precedence has set it. */
void rg_setting_offer(RgSetting *self, RgSettingSource source, const char *origin, const char *text);

/* Returns: (transfer none): the name most like @name, among the settings with none of the traits @excluded. */
const char *rg_config_nearest(const RgSetting *settings, const char *name, RgSettingTraits excluded, guint *edits);
