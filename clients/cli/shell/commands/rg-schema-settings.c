#include "clients/cli/shell/commands/rg-schema-settings.h"

#include "clients/cli/shell/commands/rg-options.h"

const RgSchemaSetting rg_family_settings[] = {
    {"VERSIONS", RG_SETTING_NUMBER, FALSE},
    {"KEEP_DELETED_CELLS", RG_SETTING_WORD, FALSE},
    {"DATA_BLOCK_ENCODING", RG_SETTING_WORD, FALSE},
    {"TTL", RG_SETTING_TTL, FALSE},
    {"MIN_VERSIONS", RG_SETTING_NUMBER, FALSE},
    {"REPLICATION_SCOPE", RG_SETTING_NUMBER, FALSE},
    {"BLOOMFILTER", RG_SETTING_WORD, FALSE},
    {"IN_MEMORY", RG_SETTING_FLAG, FALSE},
    {"COMPRESSION", RG_SETTING_WORD, FALSE},
    {"BLOCKCACHE", RG_SETTING_FLAG, FALSE},
    {"BLOCKSIZE", RG_SETTING_SIZE, FALSE},
    {"IS_MOB", RG_SETTING_FLAG, FALSE},
    {"MOB_THRESHOLD", RG_SETTING_NUMBER, FALSE},
    {"NEW_VERSION_BEHAVIOR", RG_SETTING_FLAG, TRUE},
    {"CACHE_BLOOMS_ON_WRITE", RG_SETTING_FLAG, TRUE},
    {"CACHE_DATA_ON_WRITE", RG_SETTING_FLAG, TRUE},
    {"CACHE_INDEX_ON_WRITE", RG_SETTING_FLAG, TRUE},
    {"COMPRESSION_COMPACT", RG_SETTING_WORD, TRUE},
    {"EVICT_BLOCKS_ON_CLOSE", RG_SETTING_FLAG, TRUE},
    {"INDEX_BLOCK_ENCODING", RG_SETTING_WORD, TRUE},
    {"IN_MEMORY_COMPACTION", RG_SETTING_WORD, TRUE},
    {"PREFETCH_BLOCKS_ON_OPEN", RG_SETTING_FLAG, TRUE},
    {"STORAGE_POLICY", RG_SETTING_WORD, TRUE},
    {0},
};

const RgSchemaSetting rg_table_settings[] = {
    {"DURABILITY", RG_SETTING_WORD, FALSE},
    {"MAX_FILESIZE", RG_SETTING_SIZE, FALSE},
    {"MEMSTORE_FLUSHSIZE", RG_SETTING_SIZE, FALSE},
    {"NORMALIZATION_ENABLED", RG_SETTING_FLAG, FALSE},
    {"PRIORITY", RG_SETTING_NUMBER, FALSE},
    {"READONLY", RG_SETTING_FLAG, FALSE},
    {"REGION_REPLICATION", RG_SETTING_NUMBER, FALSE},
    {"COMPACTION_ENABLED", RG_SETTING_FLAG, TRUE},
    {"MERGE_ENABLED", RG_SETTING_FLAG, TRUE},
    {"OWNER", RG_SETTING_TEXT, TRUE},
    {"SPLIT_ENABLED", RG_SETTING_FLAG, TRUE},
    {"SPLIT_POLICY", RG_SETTING_TEXT, TRUE},
    {0},
};

typedef struct {
  const char *name;
  gint64 size;
} Unit;

static const Unit time_units[] = {{"DAY", 86400}, {"HOUR", 3600}, {"MINUTE", 60}, {"SECOND", 1}, {0}};
static const Unit size_units[] = {{"TB", 1LL << 40}, {"GB", 1 << 30}, {"MB", 1 << 20}, {"KB", 1 << 10}, {"B", 1}, {0}};

void rg_schema_settings_list(const RgSchemaSetting *known, GPtrArray *names) {
  for (; known->key; known++)
    g_ptr_array_add(names, (gpointer)known->key);
}

static const RgSchemaSetting *find_setting(const RgSchemaSetting *known, RgSlice key) {
  while (known->key && !rg_slice_equal(key, rg_slice_of_text(known->key)))
    known++;
  return known->key ? known : NULL;
}

/* ---- Reading ---- */

/* Reads '1 DAY 2 HOURS' or '10GB'. It stops at a parenthesis, so that what `describe` prints can be pasted back. */
static gboolean parse_amount(const char *text, const Unit *units, gint64 *total) {
  *total = 0;
  do {
    char *end = NULL;
    gint64 count = g_ascii_strtoll(text, &end, 10);
    const char *word = end + strspn(end, " ");
    const Unit *unit = units;
    while (unit->name && g_ascii_strncasecmp(word, unit->name, strlen(unit->name)) != 0)
      unit++;
    if (end == text || unit->name == NULL || __builtin_mul_overflow(count, unit->size, &count) ||
        __builtin_add_overflow(*total, count, total))
      return FALSE;
    text = word + strlen(unit->name);
    text += strspn(text, "sS ");
  } while (*text != '\0' && *text != '(');
  return TRUE;
}

static gboolean read_number(const RgSchemaSetting *setting, const RgValue *value, gint64 *number, GError **error) {
  const char *text = value->type == RG_VALUE_STRING ? value->string->str : "";
  gboolean is_ttl = setting->form == RG_SETTING_TTL;
  if (is_ttl && g_ascii_strcasecmp(text, "FOREVER") == 0) {
    *number = RG_TTL_FOREVER;
    return TRUE;
  }
  return (setting->form != RG_SETTING_NUMBER && parse_amount(text, is_ttl ? time_units : size_units, number)) ||
         rg_value_get_integer(value, setting->key, G_MININT64, G_MAXINT64, number, error);
}

static gboolean read_setting(RgSettings *settings, const RgSchemaSetting *setting, const RgValue *value,
                             GError **error) {
  if (setting->form == RG_SETTING_FLAG) {
    gboolean flag = FALSE;
    if (!rg_value_get_flag(value, setting->key, &flag, error))
      return FALSE;
    rg_settings_set_flag(settings, setting->key, flag);
  } else if (setting->form >= RG_SETTING_NUMBER) {
    gint64 number = 0;
    if (!read_number(setting, value, &number, error))
      return FALSE;
    rg_settings_set_number(settings, setting->key, number);
  } else {
    g_auto(RgArena) arena = {0};
    RgSlice text;
    if (!rg_value_get_bytes(value, setting->key, &arena, &text, error))
      return FALSE;
    g_autofree char *word = g_ascii_strup((const char *)text.data, -1);
    rg_settings_set(settings, rg_slice_of_text(setting->key),
                    setting->form == RG_SETTING_WORD ? rg_slice_of_text(word) : text);
  }
  return TRUE;
}

gboolean rg_settings_read_hash(RgSettings *settings, const RgValue *pairs, const char *what, GError **error) {
  if (pairs->type != RG_VALUE_HASH)
    return rg_value_refuse(pairs, what, "a hash", error);
  g_auto(RgArena) arena = {0};
  for (guint i = 0; i < pairs->items->len; i += 2) {
    RgSlice key, value;
    if (!rg_value_get_bytes(rg_value_at(pairs, i), "A key", &arena, &key, error) ||
        !rg_value_get_bytes(rg_value_at(pairs, i + 1), "A setting", &arena, &value, error))
      return FALSE;
    rg_settings_set(settings, key, value);
  }
  return TRUE;
}

static void warn_of_key(const char *key, const RgFamily *family, RgOutput *output) {
  g_autofree char *shown = rg_slice_show(rg_slice_of_text(key));
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  rg_schema_settings_list(family ? rg_family_settings : rg_table_settings, names);
  if (family)
    rg_output_warn(output, "Unknown argument ignored for column family %s: %s", family->name, shown);
  else
    rg_output_warn(output, "An argument ignored (unknown or overridden): %s", shown);

  const char *nearest = rg_suggestion_for(key, names);
  if (family && (find_setting(rg_table_settings, rg_slice_of_text(key)) || g_str_has_prefix(key, "SPLIT") ||
                 g_str_equal(key, "NUMREGIONS")))
    rg_output_note(output, "%s belongs to the table: put it in a hash without NAME.", shown);
  else if (!family && find_setting(rg_family_settings, rg_slice_of_text(key)))
    rg_output_note(output, "%s belongs to a family: write {NAME => 'family', %s => ...}.", shown, shown);
  else if (nearest)
    rg_output_note(output, "Did you mean %s?", nearest);
}

/* @family is NULL for the table's own options. A table keeps its CONFIGURATION among its attributes. */
static gboolean read_settings(RgSchema *schema, RgFamily *family, const RgValue *options, const char *const *handled,
                              RgOutput *output, GError **error) {
  RgSettings *attributes = family ? family->attributes : schema->attributes;
  g_auto(RgArena) arena = {0};
  gboolean succeeded = TRUE;
  for (guint i = 0; succeeded && i < options->items->len; i += 2) {
    RgSlice name;
    if (!rg_value_get_bytes(rg_value_at(options, i), "A key", &arena, &name, error))
      return FALSE;
    const char *key = (const char *)name.data;
    const RgValue *value = rg_value_at(options, i + 1);
    const RgSchemaSetting *setting = find_setting(family ? rg_family_settings : rg_table_settings, name);
    if (setting)
      succeeded = read_setting(attributes, setting, value, error);
    else if (family && g_str_equal(key, "CONFIGURATION"))
      succeeded = rg_settings_read_hash(family->configuration, value, key, error);
    else if (g_str_equal(key, "METADATA") || g_str_equal(key, "CONFIGURATION"))
      succeeded = rg_settings_read_hash(attributes, value, key, error);
    else if (!g_strv_contains(handled, key))
      warn_of_key(key, family, output);
  }
  return succeeded;
}

gboolean rg_schema_read_family(RgSchema *schema, const RgValue *description, RgOutput *output, GError **error) {
  g_auto(RgArena) arena = {0};
  gboolean is_hash = description->type == RG_VALUE_HASH;
  RgSlice name;
  if (!rg_value_get_bytes(is_hash ? rg_option(description, "NAME") : description, "A family", &arena, &name, error))
    return FALSE;
  RgFamily *family = rg_schema_find_family(schema, name);
  if (family == NULL && !is_hash && find_setting(rg_table_settings, name))
    return rg_refuse(error, RG_SCRIPT_ARGUMENT, "%s needs `=> value`; a family of that name needs {NAME => ...}",
                     (const char *)name.data);
  if (family == NULL && (!(family = rg_family_new(name, error)) || !rg_schema_add_family(schema, family, error)))
    return FALSE;
  return !is_hash || read_settings(schema, family, description, (const char *const[]){"NAME", NULL}, output, error);
}

gboolean rg_schema_read_options(RgSchema *schema, const RgValue *options, const char *const *handled, RgOutput *output,
                                GError **error) {
  static const char *const levels[] = {"USE_DEFAULT", "SKIP_WAL", "ASYNC_WAL", "SYNC_WAL", "FSYNC_WAL", NULL};
  if (!read_settings(schema, NULL, options, handled, output, error))
    return FALSE;
  const RgValue *durability = rg_option(options, "DURABILITY");
  return durability == NULL || g_strv_contains(levels, rg_settings_get_text(schema->attributes, "DURABILITY")) ||
         rg_value_refuse(durability, "DURABILITY", "USE_DEFAULT, SKIP_WAL, ASYNC_WAL, SYNC_WAL or FSYNC_WAL", error);
}

/* ---- Showing ---- */

RgValue *rg_settings_to_value(const RgSettings *settings) {
  RgValue *hash = rg_value_new_hash();
  for (guint i = 0; i < rg_settings_count(settings); i++) {
    rg_value_add(hash, rg_value_new_string(rg_settings_key_at(settings, i)));
    rg_value_add(hash, rg_value_new_string(rg_settings_value_at(settings, i)));
  }
  return hash;
}

static RgValue *schema_to_value(const RgSchema *schema) {
  RgValue *table = rg_value_new_hash(), *families = rg_value_new_array();
  for (guint i = 0; i < schema->families->len; i++) {
    const RgFamily *family = schema->families->pdata[i];
    RgValue *value = rg_value_new_hash();
    rg_value_add_field(value, "name", rg_value_new_text(family->name));
    rg_value_add_field(value, "attributes", rg_settings_to_value(family->attributes));
    rg_value_add_field(value, "configuration", rg_settings_to_value(family->configuration));
    rg_value_add(families, value);
  }
  rg_value_add_field(table, "name", rg_value_new_text(schema->name));
  rg_value_add_field(table, "enabled", rg_value_new_boolean(schema->enabled));
  rg_value_add_field(table, "attributes", rg_settings_to_value(schema->attributes));
  rg_value_add_field(table, "families", families);
  return table;
}

static RgValue *keys_outside_metadata(const RgSchemaSetting *known) {
  RgValue *keys = rg_value_new_array();
  for (; known->key; known++) {
    if (!known->is_metadata)
      rg_value_add(keys, rg_value_new_text(known->key));
  }
  return keys;
}

gboolean rg_schema_print(const RgSchema *schema, RgSession *session, GError **error) {
  g_autoptr(RgValue) facts = rg_value_new_hash();
  rg_value_add_field(facts, "table", schema_to_value(schema));
  rg_value_add_field(facts, "table_keys", keys_outside_metadata(rg_table_settings));
  rg_value_add_field(facts, "family_keys", keys_outside_metadata(rg_family_settings));
  g_autofree char *text = rg_interpreter_lay_out(session->interpreter, "Description", facts, error);
  if (text == NULL)
    return FALSE;
  rg_output_line(&session->output, "%s", text);
  rg_output_result(&session->output, rg_value_field(facts, "table"));
  return TRUE;
}
