#include "store/rg-settings.h"

#include "base/rg-search.h"

typedef struct {
  GString *key;
  GString *value;
} Entry;

struct RgSettings {
  GArray *entries;
};

static void entry_clear(gpointer data) {
  Entry *entry = data;
  g_string_free(entry->key, TRUE);
  g_string_free(entry->value, TRUE);
}

static GString *string_of(RgSlice bytes) {
  return g_string_new_len((const char *)bytes.data, (gssize)bytes.len);
}

RgSettings *rg_settings_new(void) {
  RgSettings *self = g_new(RgSettings, 1);
  self->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
  g_array_set_clear_func(self->entries, entry_clear);
  return self;
}

RgSettings *rg_settings_copy(const RgSettings *self) {
  RgSettings *copy = rg_settings_new();
  for (guint i = 0; i < rg_settings_count(self); i++)
    rg_settings_set(copy, rg_settings_key_at(self, i), rg_settings_value_at(self, i));
  return copy;
}

void rg_settings_free(RgSettings *self) {
  g_array_unref(self->entries);
  g_free(self);
}

/* Sets @index to where @key is, or would go. */
static gboolean find(const RgSettings *self, RgSlice key, guint *index) {
  guint count = rg_settings_count(self);
  *index = RG_LOWER_BOUND(i, count, rg_slice_compare(rg_settings_key_at(self, i), key) < 0);
  return *index < count && rg_slice_equal(rg_settings_key_at(self, *index), key);
}

void rg_settings_set(RgSettings *self, RgSlice key, RgSlice value) {
  Entry entry = {string_of(key), string_of(value)};
  guint index;
  if (find(self, key, &index))
    g_array_remove_index(self->entries, index);
  g_array_insert_val(self->entries, index, entry);
}

void rg_settings_set_text(RgSettings *self, const char *key, const char *value) {
  rg_settings_set(self, rg_slice_of_text(key), rg_slice_of_text(value));
}

void rg_settings_set_number(RgSettings *self, const char *key, gint64 value) {
  g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, value);
  rg_settings_set_text(self, key, text);
}

void rg_settings_set_flag(RgSettings *self, const char *key, gboolean value) {
  rg_settings_set_text(self, key, value ? "true" : "false");
}

void rg_settings_set_all(RgSettings *self, const RgSettings *other) {
  for (guint i = 0; i < rg_settings_count(other); i++)
    rg_settings_set(self, rg_settings_key_at(other, i), rg_settings_value_at(other, i));
}

gboolean rg_settings_remove(RgSettings *self, RgSlice key) {
  guint index;
  if (!find(self, key, &index))
    return FALSE;
  g_array_remove_index(self->entries, index);
  return TRUE;
}

RgSlice rg_settings_get(const RgSettings *self, RgSlice key) {
  guint index;
  return find(self, key, &index) ? rg_settings_value_at(self, index) : rg_slice(NULL, 0);
}

const char *rg_settings_get_text(const RgSettings *self, const char *key) {
  return (const char *)rg_settings_get(self, rg_slice_of_text(key)).data;
}

gint64 rg_settings_get_number(const RgSettings *self, const char *key, gint64 fallback) {
  const char *text = rg_settings_get_text(self, key);
  gint64 number;
  return text && g_ascii_string_to_signed(text, 10, G_MININT64, G_MAXINT64, &number, NULL) ? number : fallback;
}

gboolean rg_settings_get_flag(const RgSettings *self, const char *key, gboolean fallback) {
  const char *text = rg_settings_get_text(self, key);
  return text ? g_ascii_strcasecmp(text, "true") == 0 : fallback;
}

guint rg_settings_count(const RgSettings *self) {
  return self->entries->len;
}

RgSlice rg_settings_key_at(const RgSettings *self, guint index) {
  return rg_slice_of_string(g_array_index(self->entries, Entry, index).key);
}

RgSlice rg_settings_value_at(const RgSettings *self, guint index) {
  return rg_slice_of_string(g_array_index(self->entries, Entry, index).value);
}
