/* Converts between Thrift 2's descriptors and the store's schemas. */
#include "server/thrift/v2/rg-thrift2-private.h"
#include "thrift/rg-descriptor.h"
#include "thrift/rg-patch.h"

/* ---- Reading. Settings are added in order, which keeps a large map cheap. ---- */

static void copy_attributes(GHashTable *map, RgSettings *settings) {
  int count;
  g_autofree GByteArray **keys = rg_patch_sorted_binaries(map, &count);
  for (int i = 0; i < count; i++)
    rg_settings_set(settings, rg_slice_of_array(keys[i]), rg_slice_of_array(g_hash_table_lookup(map, keys[i])));
}

static void copy_configuration(GHashTable *map, RgSettings *settings) {
  int count;
  g_autofree char **keys = rg_patch_sorted_strings(map, &count);
  for (int i = 0; i < count; i++)
    rg_settings_set_text(settings, keys[i], g_hash_table_lookup(map, keys[i]));
}

char *rg_thrift2_parse_name(const Hb2TTableName *name, GError **error) {
  return rg_table_name_join(rg_slice_of_array(name->ns), rg_slice_of_array(name->qualifier), error);
}

char *rg_thrift2_name_argument(RgThriftCall *call, GError **error) {
  RG_AUTO_OBJECT Hb2TTableName *name = rg_arg_object(call, NAME, HB2_TYPE_T_TABLE_NAME, error);
  char *table = name ? rg_thrift2_parse_name(name, error) : NULL;
  rg_call_name_table(call->net, rg_slice_of_text(table));
  return table;
}

static RgFamily *family_of(const Hb2TColumnFamilyDescriptor *descriptor, GError **error) {
  RgFamily *family = rg_family_new(rg_slice_of_array(descriptor->name), error);
  if (family != NULL) {
    copy_attributes(descriptor->attributes, family->attributes);
    copy_configuration(descriptor->configuration, family->configuration);
  }
  return family;
}

RgFamily *rg_thrift2_family_argument(RgThriftCall *call, GError **error) {
  RG_AUTO_OBJECT Hb2TColumnFamilyDescriptor *descriptor =
      rg_arg_object(call, FAMILY_DESCRIPTOR, HB2_TYPE_T_COLUMN_FAMILY_DESCRIPTOR, error);
  if (descriptor == NULL)
    return NULL;
  rg_family_descriptor_to_attributes(descriptor);
  return family_of(descriptor, error);
}

RgSchema *rg_thrift2_schema_argument(RgThriftCall *call, GError **error) {
  RG_AUTO_OBJECT Hb2TTableDescriptor *descriptor = rg_arg_object(call, DESCRIPTOR, HB2_TYPE_T_TABLE_DESCRIPTOR, error);
  g_autofree char *name = descriptor ? rg_thrift2_parse_name(descriptor->tableName, error) : NULL;
  g_autoptr(RgSchema) schema = name ? rg_schema_new(rg_slice_of_text(name), error) : NULL;
  if (schema == NULL)
    return NULL;
  rg_call_name_table(call->net, rg_slice_of_text(name));
  rg_table_descriptor_to_attributes(descriptor);
  copy_attributes(descriptor->attributes, schema->attributes);
  for (guint i = 0; i < descriptor->columns->len; i++) {
    RgFamily *family = family_of(descriptor->columns->pdata[i], error);
    if (family == NULL || !rg_schema_add_family(schema, family, error))
      return NULL;
  }
  return g_steal_pointer(&schema);
}

RgNamespace *rg_thrift2_namespace_argument(RgThriftCall *call, GError **error) {
  RG_AUTO_OBJECT Hb2TNamespaceDescriptor *descriptor =
      rg_arg_object(call, NAMESPACE_DESCRIPTOR, HB2_TYPE_T_NAMESPACE_DESCRIPTOR, error);
  RgNamespace *space = descriptor ? rg_namespace_new(rg_slice_of_text(descriptor->name), error) : NULL;
  if (space != NULL)
    copy_configuration(descriptor->configuration, space->configuration);
  return space;
}

/* ---- Describing ---- */

static void describe_attributes(const RgSettings *settings, GHashTable *map) {
  for (guint i = 0; i < rg_settings_count(settings); i++)
    g_hash_table_insert(map, rg_slice_to_array(rg_settings_key_at(settings, i)),
                        rg_slice_to_array(rg_settings_value_at(settings, i)));
}

/* Clients refuse a whole reply if one string in it is not UTF-8. */
static char *string_of(RgSlice bytes) {
  return g_utf8_make_valid((const char *)bytes.data, (gssize)bytes.len);
}

static void describe_configuration(const RgSettings *settings, GHashTable *map) {
  for (guint i = 0; i < rg_settings_count(settings); i++)
    g_hash_table_insert(map, string_of(rg_settings_key_at(settings, i)), string_of(rg_settings_value_at(settings, i)));
}

static void describe_name(const RgSchema *schema, Hb2TTableName *name) {
  name->ns = rg_slice_to_array(rg_table_name_namespace(schema->name));
  name->__isset_ns = TRUE;
  name->qualifier = rg_slice_to_array(rg_table_name_qualifier(schema->name));
}

Hb2TTableName *rg_thrift2_describe_name(const RgSchema *schema) {
  Hb2TTableName *name = g_object_new(HB2_TYPE_T_TABLE_NAME, NULL);
  describe_name(schema, name);
  return name;
}

Hb2TTableDescriptor *rg_thrift2_describe_table(const RgSchema *schema) {
  Hb2TTableDescriptor *descriptor = g_object_new(HB2_TYPE_T_TABLE_DESCRIPTOR, NULL);
  describe_name(schema, descriptor->tableName);
  describe_attributes(schema->attributes, descriptor->attributes);
  for (guint i = 0; i < schema->families->len; i++) {
    const RgFamily *family = schema->families->pdata[i];
    Hb2TColumnFamilyDescriptor *column = g_object_new(HB2_TYPE_T_COLUMN_FAMILY_DESCRIPTOR, NULL);
    column->name = rg_slice_to_array(rg_slice_of_text(family->name));
    describe_attributes(family->attributes, column->attributes);
    describe_configuration(family->configuration, column->configuration);
    g_ptr_array_add(descriptor->columns, column);
  }
  rg_table_descriptor_from_attributes(descriptor);
  return descriptor;
}

Hb2TNamespaceDescriptor *rg_thrift2_describe_namespace(const RgNamespace *space) {
  Hb2TNamespaceDescriptor *descriptor = g_object_new(HB2_TYPE_T_NAMESPACE_DESCRIPTOR, "name", space->name, NULL);
  describe_configuration(space->configuration, descriptor->configuration);
  descriptor->__isset_configuration = rg_settings_count(space->configuration) > 0;
  return descriptor;
}
