#include "store/rg-schema.h"

#include "base/rg-error.h"
#include "store/rg-name.h"

/* The family settings that every description carries. One without @choices is a number or a flag. */
static const struct {
  const char *key;
  const char *fallback;
  gboolean is_number;
  const char *choices;
} family_settings[] = {
    {"BLOCKCACHE", "true", FALSE, NULL},
    {"BLOCKSIZE", "65536", TRUE, NULL},
    {"BLOOMFILTER", "ROW", FALSE, "NONE, ROW, ROWCOL, ROWPREFIX_FIXED_LENGTH"},
    {"COMPRESSION", "NONE", FALSE, "NONE, GZ, SNAPPY, LZ4, ZSTD, LZO, BZIP2, LZMA, BROTLI"},
    {"DATA_BLOCK_ENCODING", "NONE", FALSE, "NONE, PREFIX, DIFF, FAST_DIFF, ROW_INDEX_V1"},
    {"IN_MEMORY", "false", FALSE, NULL},
    {"KEEP_DELETED_CELLS", "FALSE", FALSE, "FALSE, TRUE, TTL"},
    {"MIN_VERSIONS", "0", TRUE, NULL},
    {"REPLICATION_SCOPE", "0", TRUE, NULL},
    {"TTL", "2147483647", TRUE, NULL},
    {"VERSIONS", "1", TRUE, NULL},
};

RgNamespace *rg_namespace_new(RgSlice name, GError **error) {
  if (!rg_namespace_name_check(name, error))
    return NULL;
  RgNamespace *self = g_new(RgNamespace, 1);
  *self = (RgNamespace){g_strndup((const char *)name.data, name.len), rg_settings_new()};
  return self;
}

RgNamespace *rg_namespace_copy(const RgNamespace *self) {
  RgNamespace *copy = g_new(RgNamespace, 1);
  *copy = (RgNamespace){g_strdup(self->name), rg_settings_copy(self->configuration)};
  return copy;
}

void rg_namespace_free(RgNamespace *self) {
  g_free(self->name);
  rg_settings_free(self->configuration);
  g_free(self);
}

static void normalize_family(RgFamily *self) {
  for (gsize i = 0; i < G_N_ELEMENTS(family_settings); i++) {
    const char *given = rg_settings_get_text(self->attributes, family_settings[i].key);
    const char *value = given && *given ? given : family_settings[i].fallback;
    g_autofree char *spelt = family_settings[i].choices ? g_ascii_strup(value, -1) : g_ascii_strdown(value, -1);
    rg_settings_set_text(self->attributes, family_settings[i].key, spelt);
  }
}

RgFamily *rg_family_new(RgSlice name, GError **error) {
  if (!rg_family_name_check(name, error))
    return NULL;
  RgFamily *self = g_new(RgFamily, 1);
  *self = (RgFamily){g_strndup((const char *)name.data, name.len), rg_settings_new(), rg_settings_new()};
  normalize_family(self);
  return self;
}

RgFamily *rg_family_copy(const RgFamily *self) {
  RgFamily *copy = g_new(RgFamily, 1);
  *copy = (RgFamily){g_strdup(self->name), rg_settings_copy(self->attributes), rg_settings_copy(self->configuration)};
  return copy;
}

void rg_family_free(RgFamily *self) {
  g_free(self->name);
  rg_settings_free(self->attributes);
  rg_settings_free(self->configuration);
  g_free(self);
}

static gboolean is_one_of(const char *value, const char *choices) {
  g_auto(GStrv) names = g_strsplit(choices, ", ", -1);
  g_autofree char *upper = g_ascii_strup(value, -1);
  return g_strv_contains((const char *const *)names, upper);
}

static gboolean refuse_setting(const RgFamily *family, const char *key, const char *expected, RgErrorCode code,
                               GError **error) {
  g_autofree char *name = rg_slice_show(rg_slice_of_text(family->name));
  g_autofree char *value = rg_slice_show(rg_slice_of_text(rg_settings_get_text(family->attributes, key)));
  return rg_fail(error, code, "%s of column family '%s' is '%s'; expected %s", key, name, value, expected);
}

gboolean rg_family_check(const RgFamily *self, GError **error) {
  for (gsize i = 0; i < G_N_ELEMENTS(family_settings); i++) {
    const char *key = family_settings[i].key, *choices = family_settings[i].choices;
    const char *value = rg_settings_get_text(self->attributes, key);
    if (value == NULL)
      continue;
    if (choices && !is_one_of(value, choices))
      return refuse_setting(self, key, choices, RG_ERROR_ILLEGAL_ARGUMENT, error);
    if (family_settings[i].is_number && !g_ascii_string_to_signed(value, 10, G_MININT32, G_MAXINT32, NULL, NULL))
      return refuse_setting(self, key, "a whole number of 32 bits", RG_ERROR_ILLEGAL_ARGUMENT, error);
  }
  if (rg_settings_get_number(self->attributes, "VERSIONS", 1) < 1)
    return refuse_setting(self, "VERSIONS", "a positive number", RG_ERROR_ILLEGAL_ARGUMENT, error);
  return TRUE;
}

RgSchema *rg_schema_new(RgSlice table, GError **error) {
  char *name = rg_table_name_parse(table, error);
  if (name == NULL)
    return NULL;
  RgSchema *self = g_new(RgSchema, 1);
  *self = (RgSchema){name, rg_settings_new(), g_ptr_array_new_with_free_func((GDestroyNotify)rg_family_free), TRUE};
  return self;
}

RgSchema *rg_schema_copy(const RgSchema *self) {
  RgSchema *copy = g_new(RgSchema, 1);
  *copy = (RgSchema){g_strdup(self->name), rg_settings_copy(self->attributes),
                     g_ptr_array_new_with_free_func((GDestroyNotify)rg_family_free), self->enabled};
  for (guint i = 0; i < self->families->len; i++)
    g_ptr_array_add(copy->families, rg_family_copy(self->families->pdata[i]));
  return copy;
}

void rg_schema_free(RgSchema *self) {
  g_free(self->name);
  rg_settings_free(self->attributes);
  g_ptr_array_unref(self->families);
  g_free(self);
}

RgFamily *rg_schema_find_family(const RgSchema *self, RgSlice name) {
  for (guint i = 0; i < self->families->len; i++) {
    RgFamily *family = self->families->pdata[i];
    if (rg_slice_equal(rg_slice_of_text(family->name), name))
      return family;
  }
  return NULL;
}

gboolean rg_schema_add_family(RgSchema *self, RgFamily *family, GError **error) {
  g_autoptr(RgFamily) owned = family;
  if (self->families->len >= RG_MAX_FAMILIES)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "A table can have at most %d column families", RG_MAX_FAMILIES);
  if (rg_schema_find_family(self, rg_slice_of_text(family->name))) {
    g_autofree char *name = rg_slice_show(rg_slice_of_text(family->name));
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "Family '%s' already exists so cannot be added", name);
  }
  guint index = 0;
  while (index < self->families->len && strcmp(((RgFamily *)self->families->pdata[index])->name, family->name) < 0)
    index++;
  g_ptr_array_insert(self->families, (gint)index, g_steal_pointer(&owned));
  return TRUE;
}

gboolean rg_schema_remove_family(RgSchema *self, RgSlice name) {
  RgFamily *family = rg_schema_find_family(self, name);
  return family && g_ptr_array_remove(self->families, family);
}

static gboolean check_range(const RgFamily *family, const char *key, gint64 least, gint64 most, GError **error) {
  gint64 value = rg_settings_get_number(family->attributes, key, least);
  if (value >= least && value <= most)
    return TRUE;
  g_autofree char *expected = g_strdup_printf("%" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, least, most);
  return refuse_setting(family, key, expected, RG_ERROR_DO_NOT_RETRY, error);
}

static gboolean check_bloom_prefix(const RgFamily *family, GError **error) {
  const char *bloom = rg_settings_get_text(family->attributes, "BLOOMFILTER");
  const char *length_key = "RowPrefixBloomFilter.prefix_length";
  if (bloom == NULL || g_ascii_strcasecmp(bloom, "ROWPREFIX_FIXED_LENGTH") != 0 ||
      rg_settings_get_number(family->configuration, length_key, 0) > 0 ||
      rg_settings_get_number(family->attributes, length_key, 0) > 0)
    return TRUE;
  return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "Bloom filter ROWPREFIX_FIXED_LENGTH needs a positive %s", length_key);
}

static gboolean check_table_size(const RgSchema *self, const char *key, gint64 least, GError **error) {
  const char *text = rg_settings_get_text(self->attributes, key);
  gint64 size = rg_settings_get_number(self->attributes, key, 0);
  if (text == NULL || *text == '\0' || size == -1 || size >= least)
    return TRUE;
  g_autofree char *shown = rg_slice_show(rg_slice_of_text(text));
  return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "%s is '%s'; expected at least %" G_GINT64_FORMAT " bytes", key, shown,
                 least);
}

static gboolean check_hints(const RgFamily *family, GError **error) {
  static const char policies[] = "NONE, BASIC, EAGER, ADAPTIVE";
  const char *policy = rg_settings_get_text(family->attributes, "IN_MEMORY_COMPACTION");
  if (policy != NULL && *policy != '\0' && !is_one_of(policy, policies))
    return refuse_setting(family, "IN_MEMORY_COMPACTION", policies, RG_ERROR_DO_NOT_RETRY, error);
  return check_range(family, "BLOCKSIZE", 1 << 10, 16 << 20, error) &&
         check_range(family, "DFS_REPLICATION", 0, G_MAXINT16, error);
}

static gsize settings_size(const RgSettings *settings) {
  gsize size = 0;
  for (guint i = 0; i < rg_settings_count(settings); i++)
    size += rg_settings_key_at(settings, i).len + rg_settings_value_at(settings, i).len;
  return size;
}

gboolean rg_schema_check(const RgSchema *self, GError **error) {
  for (guint i = 0; i < self->families->len; i++) {
    if (!rg_family_check(self->families->pdata[i], error))
      return FALSE;
  }
  if (self->families->len == 0)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "Table should have at least one column family");

  if (rg_settings_get_number(self->attributes, "REGION_REPLICATION", 1) < 1)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "Table region replication should be at least one");

  gboolean checks_sanity = rg_settings_get_flag(self->attributes, "hbase.table.sanity.checks", TRUE);
  gsize size = settings_size(self->attributes);
  for (guint i = 0; i < self->families->len; i++) {
    const RgFamily *family = self->families->pdata[i];
    gint64 versions = rg_settings_get_number(family->attributes, "VERSIONS", 1);
    if (!check_range(family, "MIN_VERSIONS", 0, versions, error) ||
        !check_range(family, "TTL", 1, RG_TTL_FOREVER, error) || (checks_sanity && !check_hints(family, error)) ||
        !check_range(family, "REPLICATION_SCOPE", 0, 1, error) || !check_bloom_prefix(family, error))
      return FALSE;
    size += settings_size(family->attributes) + settings_size(family->configuration);
  }
  if (size > RG_MAX_SCHEMA_BYTES)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A table's settings can take at most %d bytes, but these take %zu",
                   RG_MAX_SCHEMA_BYTES, size);
  return !checks_sanity || (check_table_size(self, "MAX_FILESIZE", 2 << 20, error) &&
                            check_table_size(self, "MEMSTORE_FLUSHSIZE", 1 << 20, error));
}

gboolean rg_tracker_check(RgSlice tracker, GError **error) {
  g_autofree char *shown = rg_slice_show(tracker);
  return is_one_of(shown, "DEFAULT, FILE") ||
         rg_fail(error, RG_ERROR_DO_NOT_RETRY, "The store file tracker is '%s'; expected DEFAULT or FILE", shown);
}

void rg_tracker_set(RgSettings *settings, RgSlice tracker) {
  rg_settings_set(settings, rg_slice_of_text(RG_TRACKER_KEY), tracker);
  rg_settings_remove(settings, rg_slice_of_text("hbase.store.file-tracker.migration.src.impl"));
  rg_settings_remove(settings, rg_slice_of_text("hbase.store.file-tracker.migration.dst.impl"));
}

void rg_schema_normalize(RgSchema *self) {
  for (guint i = rg_settings_count(self->attributes); i-- > 0;) {
    if (rg_settings_value_at(self->attributes, i).len == 0)
      rg_settings_remove(self->attributes, rg_settings_key_at(self->attributes, i));
  }
  for (guint i = 0; i < self->families->len; i++)
    normalize_family(self->families->pdata[i]);
}
