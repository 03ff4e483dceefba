/* Thrift 2's handlers for listing, creating and altering tables. */
#include <stdlib.h>

#include "server/thrift/v2/rg-thrift2-private.h"
#include "store/filter/regex/rg-regex.h"

/* The keys go in the call's arena. */
static gboolean read_split_keys(RgThriftCall *call, RgSlice **keys, guint *count, GError **error) {
  RgWireReader in = rg_arg_reader(call, SPLIT_KEYS);
  *count = rg_wire_read_list(&in, T_STRING);
  *keys = rg_arena_new(&call->scratch->arena, RgSlice, *count);
  for (guint i = 0; i < *count; i++)
    (*keys)[i] = rg_wire_read_bytes(&in);
  return rg_read_check(&in, error);
}

/* ---- One table ---- */

static int compare_key_with_start(const void *key, const void *region) {
  return rg_slice_compare(*(const RgSlice *)key, rg_slice_of_bytes((*(RgRegionInfo *const *)region)->start));
}

static gboolean return_keys_start_regions(RgThriftCall *call, const RgSchema *schema, GError **error) {
  RgSlice *keys;
  guint count;
  if (!read_split_keys(call, &keys, &count, error))
    return FALSE;
  g_autoptr(GPtrArray) regions = rg_store_list_regions(call->store, rg_slice_of_text(schema->name), error);
  if (regions == NULL)
    return FALSE;
  gboolean all = TRUE;
  for (guint i = 0; i < count && all; i++)
    all = keys[i].len > 0 && bsearch(&keys[i], regions->pdata, regions->len, sizeof(gpointer), compare_key_with_start);
  return rg_return_bool(call, all);
}

gboolean rg_thrift2_test_table(RgThriftCall *call, GError **error) {
  int test = call->method->variant;
  g_autofree char *name = rg_thrift2_name_argument(call, error);
  g_autoptr(RgSchema) schema =
      name ? rg_store_describe_table_in_brief(call->store, rg_slice_of_text(name), error) : NULL;
  if (schema == NULL)
    return (test == EXISTS || test == IS_AVAILABLE) && rg_thrift_ignore_error(error, RG_ERROR_TABLE_NOT_FOUND) &&
           rg_return_bool(call, FALSE);
  if (schema->enabled && rg_arg_is_set(call, SPLIT_KEYS))
    return return_keys_start_regions(call, schema, error);
  return rg_return_bool(call, test == EXISTS || (test == IS_DISABLED ? !schema->enabled : schema->enabled));
}

gboolean rg_thrift2_get_descriptor(RgThriftCall *call, GError **error) {
  g_autofree char *name = rg_thrift2_name_argument(call, error);
  g_autoptr(RgSchema) schema = name ? rg_store_describe_table(call->store, rg_slice_of_text(name), error) : NULL;
  if (schema == NULL)
    return FALSE;
  RG_AUTO_OBJECT Hb2TTableDescriptor *descriptor = rg_thrift2_describe_table(schema);
  return rg_return_object(call, descriptor);
}

/* ---- Lists of tables ---- */

/* A list whose length is known only at its end. */
typedef struct {
  RgThriftCall *call;
  gsize offset;
  guint count;
} TableList;

static TableList begin_tables(RgThriftCall *call) {
  rg_wire_write_field(&call->out, RG_WIRE_RESULT, T_LIST);
  return (TableList){call, rg_wire_open_list(&call->out, T_STRUCT), 0};
}

static gboolean add_table(TableList *self, const RgSchema *schema, GError **error) {
  self->count++;
  if (self->call->method->variant == IN_BRIEF)
    return rg_return_element(self->call, rg_thrift2_describe_name(schema), error);
  return rg_return_element(self->call, rg_thrift2_describe_table(schema), error);
}

static gboolean end_tables(TableList *self) {
  rg_wire_close_list(&self->call->out, self->offset, T_STRUCT, self->count);
  return TRUE;
}

gboolean rg_thrift2_list_by_names(RgThriftCall *call, GError **error) {
  g_autoptr(GPtrArray) names = rg_arg_objects(call, NAMES, HB2_TYPE_T_TABLE_NAME, error);
  if (names == NULL)
    return FALSE;
  if (names->len == 0)
    return rg_thrift2_list_by_pattern(call, error); /* which has no pattern here */
  TableList list = begin_tables(call);
  for (guint i = 0; i < names->len; i++) {
    g_autofree char *name = rg_thrift2_parse_name(names->pdata[i], error);
    g_autoptr(RgSchema) schema = name ? rg_store_describe_table(call->store, rg_slice_of_text(name), error) : NULL;
    if (schema ? !add_table(&list, schema, error) : !rg_thrift_ignore_error(error, RG_ERROR_TABLE_NOT_FOUND))
      return FALSE;
  }
  return end_tables(&list);
}

/* A table of the default namespace is tried under both its names. */
static gboolean match_name(const RgRegex *regex, RgRegexWork *work, const char *name, gboolean *matched,
                           GError **error) {
  if (!rg_regex_match(regex, rg_slice_of_text(name), work, matched, error))
    return FALSE;
  if (*matched || strchr(name, ':') != NULL)
    return TRUE;
  g_autofree char *full_name = g_strconcat(RG_DEFAULT_NAMESPACE ":", name, NULL);
  return rg_regex_match(regex, rg_slice_of_text(full_name), work, matched, error);
}

gboolean rg_thrift2_list_by_pattern(RgThriftCall *call, GError **error) {
  RgSlice pattern = rg_arg_bytes(call, REGEX);
  g_autoptr(RgRegex) regex = NULL;
  if (rg_slice_is_set(pattern) && (regex = rg_regex_new(pattern, 0, RG_REGEX_WHOLE, error)) == NULL)
    return FALSE;
  g_autoptr(RgRegexWork) work = regex ? rg_regex_work_new() : NULL;
  g_autoptr(GPtrArray) tables =
      rg_thrift_list_tables(call, call->method->variant == IN_BRIEF, rg_arg_flag(call, WITH_SYSTEM), error);
  if (tables == NULL)
    return FALSE;
  TableList list = begin_tables(call);
  for (guint i = 0; i < tables->len; i++) {
    const RgSchema *schema = tables->pdata[i];
    gboolean matched = TRUE;
    if ((regex && !match_name(regex, work, schema->name, &matched, error)) ||
        (matched && !add_table(&list, schema, error)))
      return FALSE;
  }
  return end_tables(&list);
}

gboolean rg_thrift2_list_by_namespace(RgThriftCall *call, GError **error) {
  RgSlice name = rg_arg_bytes(call, NAMESPACE);
  g_autoptr(RgNamespace) space = rg_store_describe_namespace_in_brief(call->store, name, error);
  g_autoptr(GPtrArray) tables =
      space ? rg_thrift_list_tables(call, call->method->variant == IN_BRIEF, TRUE, error) : NULL;
  if (tables == NULL)
    return FALSE;
  TableList list = begin_tables(call);
  for (guint i = 0; i < tables->len; i++) {
    const RgSchema *schema = tables->pdata[i];
    if (rg_slice_equal(rg_table_name_namespace(schema->name), name) && !add_table(&list, schema, error))
      return FALSE;
  }
  return end_tables(&list);
}

/* ---- Changes ---- */

gboolean rg_thrift2_create_table(RgThriftCall *call, GError **error) {
  g_autoptr(RgSchema) schema = rg_thrift2_schema_argument(call, error);
  RgSlice *keys;
  guint count;
  return schema && read_split_keys(call, &keys, &count, error) &&
         rg_store_create_table(call->store, schema, keys, count, error);
}

gboolean rg_thrift2_modify_table(RgThriftCall *call, GError **error) {
  g_autoptr(RgSchema) schema = rg_thrift2_schema_argument(call, error);
  RgTableChange change = {.action = RG_TABLE_REPLACE_SCHEMA, .schema = schema};
  return schema && rg_store_change_table(call->store, rg_slice_of_text(schema->name), &change, error);
}

gboolean rg_thrift2_change_table(RgThriftCall *call, GError **error) {
  g_autofree char *name = rg_thrift2_name_argument(call, error);
  g_autoptr(RgFamily) family = NULL;
  if (name == NULL ||
      (rg_arg_is_set(call, FAMILY_DESCRIPTOR) && (family = rg_thrift2_family_argument(call, error)) == NULL))
    return FALSE;
  RgTableChange change = {(RgTableAction)call->method->variant, .family = family,
                          .family_name = rg_arg_bytes(call, FAMILY_NAME)};
  if (rg_arg_flag(call, PRESERVE_SPLITS))
    change.action = RG_TABLE_TRUNCATE_KEEP_REGIONS;
  if (rg_store_change_table(call->store, rg_slice_of_text(name), &change, error))
    return TRUE;
  if (change.action == RG_TABLE_ENABLE && g_error_matches(*error, RG_ERROR, RG_ERROR_TABLE_NOT_DISABLED))
    g_prefix_error(error, "tableName=%s, state=ENABLED: ", name);
  return FALSE;
}
