#include "store/rg-table-policy.h"

#include "base/rg-error.h"

#define POLICY_PACKAGE "org.apache.hadoop.hbase.regionserver."
#define RESTRICTION "hbase.regionserver.region.split_restriction."

/* A table that turns HBase's sanity checks off may ask for any size. */
enum { MIN_REGION_BYTES = 64 * 1024 };

/* ---- The split policy ---- */

/* Returns: (nullable) */
static const char *policy_class(const RgSchema *schema) {
  const char *name = rg_settings_get_text(schema->attributes, "SPLIT_POLICY");
  name = name ? name : rg_settings_get_text(schema->attributes, "hbase.regionserver.region.split.policy");
  return name && *name ? name : NULL;
}

static gboolean policy_is(const RgSchema *schema, const char *simple_name) {
  const char *name = policy_class(schema);
  return name && g_str_has_prefix(name, POLICY_PACKAGE) && g_str_equal(name + strlen(POLICY_PACKAGE), simple_name);
}

gboolean rg_table_policy_check_class(const RgSchema *schema, GError **error) {
  static const char *const known[] = {
      "BusyRegionSplitPolicy",     "ConstantSizeRegionSplitPolicy", "DelimitedKeyPrefixRegionSplitPolicy",
      "DisabledRegionSplitPolicy", "KeyPrefixRegionSplitPolicy",    "IncreasingToUpperBoundRegionSplitPolicy",
      "SteppingSplitPolicy",
  };
  gboolean is_known = policy_class(schema) == NULL;
  for (gsize i = 0; i < G_N_ELEMENTS(known); i++)
    is_known |= policy_is(schema, known[i]);
  if (is_known)
    return TRUE;
  g_autofree char *shown = rg_slice_show(rg_slice_of_text(policy_class(schema)));
  return rg_fail(error, RG_ERROR_UNSUPPORTED, "The split policy '%s' cannot run: rowgate knows only HBase's own",
                 shown);
}

static gboolean refuse(const RgSchema *schema, const char *verb, const char *reason, GError **error) {
  return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "Cannot %s regions of %s: %s", verb, schema->name, reason);
}

gboolean rg_table_policy_check_split(const RgSchema *schema, GError **error) {
  if (!rg_settings_get_flag(schema->attributes, "SPLIT_ENABLED", TRUE))
    return refuse(schema, "split", "SPLIT_ENABLED is false for the table", error);
  return !policy_is(schema, "DisabledRegionSplitPolicy") ||
         refuse(schema, "split", "its split policy is DisabledRegionSplitPolicy", error);
}

gboolean rg_table_policy_check_merge(const RgSchema *schema, GError **error) {
  return rg_settings_get_flag(schema->attributes, "MERGE_ENABLED", TRUE) ||
         refuse(schema, "merge", "MERGE_ENABLED is false for the table", error);
}

gboolean rg_table_policy_may_compact(const RgSchema *schema) {
  return rg_settings_get_flag(schema->attributes, "COMPACTION_ENABLED", TRUE);
}

guint64 rg_table_policy_max_bytes(const RgSchema *schema) {
  gint64 bytes = rg_settings_get_number(schema->attributes, "MAX_FILESIZE", 0);
  if (bytes <= 0)
    bytes = rg_settings_get_number(schema->attributes, "hbase.hregion.max.filesize", 0);
  return bytes > 0 ? (guint64)MAX(bytes, MIN_REGION_BYTES) : 0;
}

/* ---- Split keys. As in HBase, a length or a delimiter that is missing or makes no sense restricts nothing. ---- */

static RgSlice cut_at_length(RgSlice key, gint64 length) {
  return length > 0 ? rg_slice(key.data, MIN(key.len, (gsize)length)) : key;
}

static RgSlice cut_at_delimiter(RgSlice key, const RgSchema *schema, const char *attribute) {
  RgSlice delimiter = rg_settings_get(schema->attributes, rg_slice_of_text(attribute));
  const guint8 *found = delimiter.len && key.len ? memmem(key.data, key.len, delimiter.data, delimiter.len) : NULL;
  return found ? rg_slice(key.data, (gsize)(found - key.data)) : key;
}

static RgSlice apply_policy(const RgSchema *schema, RgSlice key) {
  if (policy_is(schema, "DelimitedKeyPrefixRegionSplitPolicy"))
    return cut_at_delimiter(key, schema, "DelimitedKeyPrefixRegionSplitPolicy.delimiter");
  if (!policy_is(schema, "KeyPrefixRegionSplitPolicy"))
    return key;
  gint64 old_length = rg_settings_get_number(schema->attributes, "prefix_split_key_policy.prefix_length", 0);
  return cut_at_length(
      key, rg_settings_get_number(schema->attributes, "KeyPrefixRegionSplitPolicy.prefix_length", old_length));
}

RgSlice rg_table_policy_restrict_key(const RgSchema *schema, RgSlice key) {
  const char *type = rg_settings_get_text(schema->attributes, RESTRICTION "type");
  if (g_strcmp0(type, "KeyPrefix") == 0)
    return cut_at_length(key, rg_settings_get_number(schema->attributes, RESTRICTION "prefix_length", 0));
  return g_strcmp0(type, "DelimitedKeyPrefix") == 0 ? cut_at_delimiter(key, schema, RESTRICTION "delimiter") : key;
}

void rg_table_policy_restrict_keys(const RgSchema *schema, RgSlice start, GPtrArray *keys) {
  for (guint i = 0; i < keys->len;) {
    g_autoptr(GBytes) chosen = g_ptr_array_steal_index(keys, i);
    RgSlice key = rg_table_policy_restrict_key(schema, apply_policy(schema, rg_slice_of_bytes(chosen)));
    if (rg_slice_compare(key, i > 0 ? rg_slice_of_bytes(keys->pdata[i - 1]) : start) > 0)
      g_ptr_array_insert(keys, (gint)i++, rg_slice_to_bytes(key));
  }
}

/* ---- What has no effect ---- */

static void warn_of_coprocessors(const RgSettings *attributes, GString *out) {
  static const char prefix[] = "coprocessor$";
  for (guint i = 0; i < rg_settings_count(attributes); i++) {
    if (g_ascii_strncasecmp((const char *)rg_settings_key_at(attributes, i).data, prefix, strlen(prefix)) != 0)
      continue;
    g_autofree char *shown = rg_slice_show(rg_settings_value_at(attributes, i));
    g_string_append_printf(out, "The coprocessor '%s' will not run: rowgate runs no coprocessors. ", shown);
  }
}

char *rg_table_policy_warning(const RgSchema *schema) {
  static const char *const ignored[] = {"hbase.coprocessor.region.classes", "hbase.coprocessor.user.region.classes",
                                        "hbase.hregion.keyvalue.timestamp.slop.millisecs", "hbase.table.max.rowsize"};
  g_autoptr(GString) out = g_string_new(NULL);
  warn_of_coprocessors(schema->attributes, out);
  g_autoptr(GError) unknown = NULL;
  if (!rg_table_policy_check_class(schema, &unknown))
    g_string_append_printf(out, "%s. ", unknown->message);
  for (gsize i = 0; i < G_N_ELEMENTS(ignored); i++) {
    if (rg_settings_get_text(schema->attributes, ignored[i]) != NULL)
      g_string_append_printf(out, "The attribute %s has no effect. ", ignored[i]);
  }
  for (guint i = 0; i < schema->families->len; i++) {
    const RgFamily *family = schema->families->pdata[i];
    if (rg_settings_get(family->attributes, rg_slice_of_text("ENCRYPTION")).len == 0)
      continue;
    g_autofree char *shown = rg_slice_show(rg_slice_of_text(family->name));
    g_string_append_printf(out, "The family '%s' is not encrypted, despite ENCRYPTION: encrypt the disk. ", shown);
  }
  return out->len > 0 ? g_strndup(out->str, out->len - 1) : NULL;
}
