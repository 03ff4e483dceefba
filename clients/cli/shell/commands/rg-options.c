#include "clients/cli/shell/commands/rg-options.h"

#include "clients/cli/shell/commands/rg-schema-settings.h"

#define OTHER_OPTIONS                                                                                           \
  "NAME METHOD CONFIGURATION METADATA SPLITS SPLITS_FILE NUMREGIONS SPLITALGO INTERVAL ALL_METRICS SKIP_FLUSH " \
  "SERVER_NAME VISIBILITY AUTHORIZATIONS REGION_REPLICA_ID METRICS RESTORE_ACL CLONE_SFT"

static void add_words(const char *words, GPtrArray *names) {
  g_auto(GStrv) list = g_strsplit(words, " ", -1);
  for (char **word = list; *word; word++)
    g_ptr_array_add(names, (gpointer)g_intern_string(*word));
}

void rg_options_list_names(GPtrArray *names) {
  add_words(RG_CELL_OPTIONS " " RG_RANGE_OPTIONS " " RG_HINT_OPTIONS " " OTHER_OPTIONS, names);
  rg_schema_settings_list(rg_family_settings, names);
  rg_schema_settings_list(rg_table_settings, names);
}

gboolean rg_options_check(const RgValue *options, const char *known, GError **error) {
  if (options == NULL)
    return TRUE;
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  add_words(known, names);
  for (guint i = 0; i < options->items->len; i += 2) {
    const RgValue *key = rg_value_at(options, i);
    const char *name =
        key->type == RG_VALUE_STRING && strlen(key->string->str) == key->string->len ? key->string->str : "";
    if (g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
      continue;
    g_autofree char *shown = rg_value_show(key);
    const char *nearest = rg_suggestion_for(name, names);
    if (nearest != NULL)
      return rg_refuse(error, RG_SCRIPT_UNSUPPORTED, "Unknown option %s; did you mean %s?", shown, nearest);
    return rg_refuse(error, RG_SCRIPT_UNSUPPORTED, "Unknown option %s; the options here are %s", shown, known);
  }
  return TRUE;
}

gboolean rg_value_refuse(const RgValue *value, const char *what, const char *expected, GError **error) {
  g_autofree char *shown = rg_value_show(value);
  return rg_refuse(error, RG_SCRIPT_ARGUMENT, "%s must be %s, not %s", what, expected, shown);
}

gboolean rg_value_get_integer(const RgValue *value, const char *what, gint64 least, gint64 most, gint64 *integer,
                              GError **error) {
  if (value->type == RG_VALUE_INTEGER && value->integer >= least && value->integer <= most) {
    *integer = value->integer;
    return TRUE;
  }
  if (value->type == RG_VALUE_STRING && g_ascii_string_to_signed(value->string->str, 10, least, most, integer, NULL))
    return TRUE;
  g_autoptr(GString) expected = g_string_new("a whole number");
  if (least > G_MININT64)
    g_string_append_printf(expected, " from %" G_GINT64_FORMAT, least);
  if (most < G_MAXINT64 - 1)
    g_string_append_printf(expected, " to %" G_GINT64_FORMAT, most);
  return rg_value_refuse(value, what, expected->str, error);
}

gboolean rg_value_get_flag(const RgValue *value, const char *what, gboolean *flag, GError **error) {
  const char *text = value->type == RG_VALUE_STRING ? value->string->str : "";
  if (value->type == RG_VALUE_BOOLEAN)
    *flag = value->boolean;
  else if (g_ascii_strcasecmp(text, "true") == 0 || g_ascii_strcasecmp(text, "false") == 0)
    *flag = g_ascii_tolower(*text) == 't';
  else
    return rg_value_refuse(value, what, "true or false", error);
  return TRUE;
}

gboolean rg_value_get_bytes(const RgValue *value, const char *what, RgArena *arena, RgSlice *bytes, GError **error) {
  if (value->type > RG_VALUE_STRING)
    return rg_value_refuse(value, what, "a string", error);
  if (value->type == RG_VALUE_STRING) {
    *bytes = rg_value_bytes(value);
    return TRUE;
  }
  g_autoptr(GString) text = g_string_new(NULL);
  rg_value_append_text(value, text);
  *bytes = rg_slice(rg_arena_copy(arena, rg_slice(text->str, text->len + 1)).data, text->len);
  return TRUE;
}

RgValue *rg_option(const RgValue *options, const char *key) {
  RgValue *value = options ? rg_value_field(options, key) : NULL;
  return value && value->type != RG_VALUE_NIL ? value : NULL;
}

gboolean rg_option_integer(const RgValue *options, const char *key, gint64 least, gint64 most, gint64 *integer,
                           GError **error) {
  const RgValue *value = rg_option(options, key);
  return value == NULL || rg_value_get_integer(value, key, least, most, integer, error);
}

gboolean rg_option_flag(const RgValue *options, const char *key, gboolean *flag, GError **error) {
  const RgValue *value = rg_option(options, key);
  return value == NULL || rg_value_get_flag(value, key, flag, error);
}

gboolean rg_option_bytes(const RgValue *options, const char *key, RgArena *arena, RgSlice *bytes, GError **error) {
  const RgValue *value = rg_option(options, key);
  return value == NULL || rg_value_get_bytes(value, key, arena, bytes, error);
}

gboolean rg_option_attributes(const RgValue *options, RgArena *arena, RgAttributeList *list, GError **error) {
  const RgValue *hash = rg_option(options, "ATTRIBUTES");
  if (hash == NULL || hash->type != RG_VALUE_HASH)
    return hash == NULL || rg_value_refuse(hash, "ATTRIBUTES", "a hash", error);
  *list = (RgAttributeList){rg_arena_new(arena, RgAttribute, hash->items->len / 2), 0};
  for (guint i = 0; i < hash->items->len; i += 2) {
    RgAttribute *item = &list->items[list->count];
    if (!rg_value_get_bytes(rg_value_at(hash, i), "An attribute's name", arena, &item->name, error) ||
        !rg_value_get_bytes(rg_value_at(hash, i + 1), "An attribute's value", arena, &item->value, error))
      return FALSE;
    list->count += !rg_attribute_has_field(item->name);
  }
  return TRUE;
}
