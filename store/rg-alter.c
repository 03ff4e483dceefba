#include "store/rg-alter.h"

static gboolean has_entry(const RgSettings *settings, const RgSettings *other, guint index) {
  RgSlice value = rg_settings_get(settings, rg_settings_key_at(other, index));
  return rg_slice_is_set(value) && rg_slice_equal(value, rg_settings_value_at(other, index));
}

static gboolean same_settings(const RgSettings *a, const RgSettings *b) {
  for (guint i = 0; i < rg_settings_count(b); i++) {
    if (!has_entry(a, b, i))
      return FALSE;
  }
  return rg_settings_count(a) == rg_settings_count(b);
}

static gboolean same_family(const RgFamily *a, const RgFamily *b) {
  return a && b && same_settings(a->attributes, b->attributes) && same_settings(a->configuration, b->configuration);
}

static RgFamily *namesake(const RgSchema *schema, const RgFamily *family) {
  return rg_schema_find_family(schema, rg_slice_of_text(family->name));
}

gboolean rg_schema_same_families(const RgSchema *a, const RgSchema *b) {
  for (guint i = 0; i < a->families->len; i++) {
    if (!same_family(a->families->pdata[i], namesake(b, a->families->pdata[i])))
      return FALSE;
  }
  return a->families->len == b->families->len;
}

static void apply_difference(const RgSettings *before, const RgSettings *after, RgSettings *current) {
  for (guint i = 0; i < rg_settings_count(before); i++) {
    if (!rg_slice_is_set(rg_settings_get(after, rg_settings_key_at(before, i))))
      rg_settings_remove(current, rg_settings_key_at(before, i));
  }
  for (guint i = 0; i < rg_settings_count(after); i++) {
    if (!has_entry(before, after, i))
      rg_settings_set(current, rg_settings_key_at(after, i), rg_settings_value_at(after, i));
  }
}

/* @before is NULL for a new family, which another client may have added too. */
static gboolean alter_family(RgStore *store, RgSlice table, const RgFamily *before, const RgFamily *after,
                             GError **error) {
  g_autoptr(RgSchema) schema = rg_store_describe_table(store, table, error);
  if (schema == NULL)
    return FALSE;
  RgFamily *current = namesake(schema, after);
  if (current == NULL) {
    RgTableAction action = before ? RG_TABLE_REPLACE_FAMILY : RG_TABLE_ADD_FAMILY; /* the former fails, and says why */
    return rg_store_change_table(store, table, &(RgTableChange){action, .family = after}, error);
  }
  g_autoptr(RgFamily) defaults = rg_family_new(rg_slice_of_text(after->name), NULL);
  before = before ? before : defaults;
  apply_difference(before->attributes, after->attributes, current->attributes);
  apply_difference(before->configuration, after->configuration, current->configuration);
  return rg_store_change_table(store, table, &(RgTableChange){RG_TABLE_REPLACE_FAMILY, .family = current}, error);
}

static gboolean removes_any(const RgSettings *before, const RgSettings *after) {
  for (guint i = 0; i < rg_settings_count(before); i++) {
    if (!rg_slice_is_set(rg_settings_get(after, rg_settings_key_at(before, i))))
      return TRUE;
  }
  return FALSE;
}

/* Only replacing the whole schema removes an attribute, so the schema is then read again just before. */
static gboolean alter_attributes(RgStore *store, RgSlice table, const RgSettings *before, const RgSettings *after,
                                 GError **error) {
  if (!removes_any(before, after)) {
    g_autoptr(RgSettings) changed = rg_settings_new();
    apply_difference(before, after, changed);
    RgTableChange change = {RG_TABLE_SET_ATTRIBUTES, .schema = &(RgSchema){.attributes = changed}};
    return rg_store_change_table(store, table, &change, error);
  }
  g_autoptr(RgSchema) current = rg_store_describe_table(store, table, error);
  if (current == NULL)
    return FALSE;
  apply_difference(before, after, current->attributes);
  return rg_store_change_table(store, table, &(RgTableChange){RG_TABLE_REPLACE_SCHEMA, .schema = current}, error);
}

gboolean rg_alter_table(RgStore *store, const char *table, const RgSchema *before, const RgSchema *after,
                        GError **error) {
  RgSlice name = rg_slice_of_text(table);
  for (guint i = 0; i < after->families->len; i++) {
    const RgFamily *family = after->families->pdata[i], *old = namesake(before, family);
    if (!same_family(old, family) && !alter_family(store, name, old, family, error))
      return FALSE;
  }
  if (!same_settings(before->attributes, after->attributes) &&
      !alter_attributes(store, name, before->attributes, after->attributes, error))
    return FALSE;
  for (guint i = 0; i < before->families->len; i++) { /* last, as it cannot be undone */
    const RgFamily *old = before->families->pdata[i];
    RgTableChange change = {RG_TABLE_DELETE_FAMILY, .family_name = rg_slice_of_text(old->name)};
    if (namesake(after, old) == NULL && !rg_store_change_table(store, name, &change, error))
      return FALSE;
  }
  return TRUE;
}
