/* rg-settings.h: a map of byte strings, sorted by key. Most settings are text, but any bytes are kept.
 * The map owns its entries; what a getter returns is valid until that entry changes, and ends in a zero byte.
 * Threads: any number may read while none writes. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

typedef struct RgSettings RgSettings;

RgSettings *rg_settings_new(void);
RgSettings *rg_settings_copy(const RgSettings *self);
void rg_settings_free(RgSettings *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgSettings, rg_settings_free)

void rg_settings_set(RgSettings *self, RgSlice key, RgSlice value);
void rg_settings_set_text(RgSettings *self, const char *key, const char *value);
void rg_settings_set_number(RgSettings *self, const char *key, gint64 value);
void rg_settings_set_flag(RgSettings *self, const char *key, gboolean value);
void rg_settings_set_all(RgSettings *self, const RgSettings *other);
gboolean rg_settings_remove(RgSettings *self, RgSlice key);

/* These give an unset slice, or NULL, if the key is absent. */
RgSlice rg_settings_get(const RgSettings *self, RgSlice key);
const char *rg_settings_get_text(const RgSettings *self, const char *key);

/* These give @fallback if the key is absent or, for a number, its value is not one. */
gint64 rg_settings_get_number(const RgSettings *self, const char *key, gint64 fallback);
gboolean rg_settings_get_flag(const RgSettings *self, const char *key, gboolean fallback);

guint rg_settings_count(const RgSettings *self);
RgSlice rg_settings_key_at(const RgSettings *self, guint index);
RgSlice rg_settings_value_at(const RgSettings *self, guint index);

G_END_DECLS
