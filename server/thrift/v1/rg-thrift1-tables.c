/* Thrift 1's handlers for tables and regions. */
#include "server/thrift/v1/rg-thrift1-private.h"
#include "store/rg-strict.h"

enum { REGION_INFO_VERSION = 1 };

/* ---- Creating ---- */

static RgFamily *family_of(const Hb1ColumnDescriptor *descriptor, GError **error) {
  RgSlice name = rg_slice_of_array(descriptor->name);
  if (name.len == 0) {
    g_set_error_literal(error, RG_THRIFT_ERROR, RG_THRIFT_ERROR_ILLEGAL_ARGUMENT, "column name is empty");
    return NULL;
  }
  g_autofree char *upper = g_ascii_strup(descriptor->bloomFilterType, -1);
  if (!g_str_equal(upper, descriptor->bloomFilterType)) {
    g_autofree char *shown = rg_slice_show(rg_slice_of_text(descriptor->bloomFilterType));
    g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "bloomFilterType is '%s'; expected NONE, ROW or ROWCOL",
                shown);
    return NULL;
  }
  RgFamily *family = rg_family_new(rg_column_parse(name).family, error);
  if (family == NULL)
    return NULL;
  RgSettings *settings = family->attributes;
  rg_settings_set_number(settings, "VERSIONS", descriptor->maxVersions);
  rg_settings_set_text(settings, "COMPRESSION", descriptor->compression);
  rg_settings_set_flag(settings, "IN_MEMORY", descriptor->inMemory);
  rg_settings_set_text(settings, "BLOOMFILTER", descriptor->bloomFilterType);
  rg_settings_set_flag(settings, "BLOCKCACHE", descriptor->blockCacheEnabled);
  rg_settings_set_number(settings, "TTL", descriptor->timeToLive > 0 ? descriptor->timeToLive : RG_TTL_FOREVER);
  return family;
}

static gboolean add_families(RgThriftCall *call, RgSchema *schema, GError **error) {
  g_autoptr(GPtrArray) descriptors = rg_arg_objects(call, FAMILIES, HB1_TYPE_COLUMN_DESCRIPTOR, error);
  if (descriptors == NULL)
    return FALSE;
  for (guint i = 0; i < descriptors->len; i++) {
    RgFamily *family = family_of(descriptors->pdata[i], error);
    if (family == NULL || !rg_schema_add_family(schema, family, error))
      return FALSE;
  }
  return TRUE;
}

/* Thrift 1 has no call for namespaces, so creating a table also creates its namespace. */
static gboolean create_with_namespace(RgStore *store, const RgSchema *schema, GError **error) {
  if (rg_store_create_table(store, schema, NULL, 0, error))
    return TRUE;
  if (rg_is_strict() || !rg_thrift_ignore_error(error, RG_ERROR_NAMESPACE_NOT_FOUND))
    return FALSE;
  g_autoptr(RgNamespace) space = rg_namespace_new(rg_table_name_namespace(schema->name), error);
  return space &&
         (rg_store_create_namespace(store, space, error) || rg_thrift_ignore_error(error, RG_ERROR_NAMESPACE_EXISTS)) &&
         rg_store_create_table(store, schema, NULL, 0, error);
}

gboolean rg_thrift1_create_table(RgThriftCall *call, GError **error) {
  g_autoptr(RgSchema) schema = rg_schema_new(call->net->table, error);
  if (schema == NULL)
    return FALSE;
  /* An existing table is reported whatever the families are. */
  g_autoptr(RgSchema) existing = rg_store_describe_table_in_brief(call->store, call->net->table, error);
  if (existing == NULL) {
    if (rg_thrift_ignore_error(error, RG_ERROR_TABLE_NOT_FOUND) && add_families(call, schema, error) &&
        create_with_namespace(call->store, schema, error))
      return TRUE;
    if (!rg_thrift_ignore_error(error, RG_ERROR_TABLE_EXISTS))
      return FALSE;
  }
  return rg_thrift_fail(error, RG_THRIFT_ERROR_ALREADY_EXISTS, "table name already in use");
}

/* ---- Changing and describing ---- */

gboolean rg_thrift1_change_table(RgThriftCall *call, GError **error) {
  RgTableChange change = {.action = (RgTableAction)call->method->variant};
  if (rg_store_change_table(call->store, call->net->table, &change, error))
    return TRUE;
  if (change.action != RG_TABLE_DELETE || !rg_thrift_ignore_error(error, RG_ERROR_TABLE_NOT_FOUND))
    return FALSE;
  g_autofree char *shown = rg_slice_show(call->net->table);
  return rg_fail(error, RG_ERROR_IO, "table does not exist: %s", shown);
}

gboolean rg_thrift1_is_table_enabled(RgThriftCall *call, GError **error) {
  g_autoptr(RgSchema) schema = rg_store_describe_table_in_brief(call->store, call->net->table, error);
  return schema && rg_return_bool(call, schema->enabled);
}

gboolean rg_thrift1_list_tables(RgThriftCall *call, GError **error) {
  g_autoptr(GPtrArray) tables = rg_thrift_list_tables(call, TRUE, FALSE, error);
  if (tables == NULL)
    return FALSE;
  gboolean with_states = call->method->variant == T_MAP;
  if (with_states)
    rg_wire_write_map_field(&call->out, RG_WIRE_RESULT, T_STRING, T_BOOL, tables->len);
  else
    rg_return_list(call, T_STRING, tables->len);
  for (guint i = 0; i < tables->len; i++) {
    const RgSchema *schema = tables->pdata[i];
    rg_wire_write_bytes(&call->out, rg_slice_of_text(schema->name));
    if (with_states)
      rg_wire_write_bool(&call->out, schema->enabled);
  }
  return TRUE;
}

static Hb1ColumnDescriptor *descriptor_of(const RgFamily *family) {
  const RgSettings *settings = family->attributes;
  Hb1ColumnDescriptor *descriptor =
      g_object_new(HB1_TYPE_COLUMN_DESCRIPTOR, "compression", rg_settings_get_text(settings, "COMPRESSION"),
                   "bloomFilterType", rg_settings_get_text(settings, "BLOOMFILTER"), NULL);
  descriptor->name = g_byte_array_append(rg_slice_to_array(rg_slice_of_text(family->name)), (const guint8 *)":", 1);
  descriptor->maxVersions = (gint32)rg_settings_get_number(settings, "VERSIONS", 1);
  descriptor->inMemory = rg_settings_get_flag(settings, "IN_MEMORY", FALSE);
  descriptor->blockCacheEnabled = rg_settings_get_flag(settings, "BLOCKCACHE", TRUE);
  descriptor->timeToLive = (gint32)rg_settings_get_number(settings, "TTL", RG_TTL_FOREVER);
  return descriptor;
}

static int compare_families(gconstpointer a, gconstpointer b) {
  return rg_thrift1_compare_columns((RgColumn){.family = rg_slice_of_text((*(RgFamily *const *)a)->name)},
                                    (RgColumn){.family = rg_slice_of_text((*(RgFamily *const *)b)->name)});
}

gboolean rg_thrift1_describe_families(RgThriftCall *call, GError **error) {
  g_autoptr(RgSchema) schema = rg_store_describe_table(call->store, call->net->table, error);
  if (schema == NULL)
    return FALSE;
  g_ptr_array_sort(schema->families, compare_families);
  rg_wire_write_map_field(&call->out, RG_WIRE_RESULT, T_STRING, T_STRUCT, schema->families->len);
  for (guint i = 0; i < schema->families->len; i++) {
    RG_AUTO_OBJECT Hb1ColumnDescriptor *descriptor = descriptor_of(schema->families->pdata[i]);
    rg_wire_write_bytes(&call->out, rg_slice(descriptor->name->data, descriptor->name->len));
    rg_generated_write(&call->out, descriptor);
  }
  return TRUE;
}

/* ---- Regions ---- */

static Hb1TRegionInfo *region_info_of(const RgThriftCall *call, const RgRegionInfo *region) {
  Hb1TRegionInfo *info = g_object_new(HB1_TYPE_T_REGION_INFO, NULL);
  info->startKey = rg_slice_to_array(rg_slice_of_bytes(region->start));
  info->endKey = rg_slice_to_array(rg_slice_of_bytes(region->end));
  info->id = region->id;
  info->name = rg_slice_to_array(rg_slice_of_bytes(region->name));
  info->version = REGION_INFO_VERSION;
  info->serverName = rg_slice_to_array(rg_slice_of_text(region->host ? region->host : call->net->local->host));
  info->port = region->host ? region->port : call->net->local->port;
  return info;
}

gboolean rg_thrift1_list_regions(RgThriftCall *call, GError **error) {
  g_autoptr(GPtrArray) regions = rg_thrift_list_regions(call, call->net->table, error);
  if (regions == NULL)
    return FALSE;
  rg_return_list(call, T_STRUCT, regions->len);
  for (guint i = 0; i < regions->len; i++) {
    if (!rg_return_element(call, region_info_of(call, regions->pdata[i]), error))
      return FALSE;
  }
  return TRUE;
}

static int compare_names_descending(gconstpointer a, gconstpointer b) {
  return strcmp((*(RgSchema *const *)b)->name, (*(RgSchema *const *)a)->name);
}

/* Returns the table's last region whose name is not above the call's key, and sets @found if there is one. */
static gboolean return_region_of(RgThriftCall *call, RgSlice table, gboolean *found, GError **error) {
  g_autoptr(GPtrArray) regions = rg_thrift_list_regions(call, table, error);
  for (guint i = regions ? regions->len : 0; !*found && i-- > 0;) {
    const RgRegionInfo *region = regions->pdata[i];
    if (rg_region_name_compare(rg_slice_of_bytes(region->name), call->net->row) <= 0) {
      RG_AUTO_OBJECT Hb1TRegionInfo *info = region_info_of(call, region);
      *found = rg_return_object(call, info);
    }
  }
  return regions != NULL;
}

/* HBase scans hbase:meta backwards from the key, so the region may belong to an earlier table. The key's own table is
 * tried first, as a cluster needs its master to list the others. */
gboolean rg_thrift1_find_region(RgThriftCall *call, GError **error) {
  RgSlice key = call->net->row, rest = key, own_table = rg_slice_cut(&rest, ',');
  g_autofree char *own_name = rg_table_name_parse(own_table, NULL);
  g_autoptr(GError) ignored = NULL;
  gboolean found = FALSE;
  if (own_name != NULL && rg_slice_is(own_table, own_name) && return_region_of(call, own_table, &found, &ignored) &&
      found)
    return TRUE;
  g_autoptr(GPtrArray) tables = rg_store_list_tables_in_brief(call->store, error);
  if (tables == NULL)
    return FALSE;
  g_ptr_array_sort(tables, compare_names_descending);
  for (guint i = 0; i < tables->len && !found; i++) {
    RgSlice table = rg_slice_of_text(((RgSchema *)tables->pdata[i])->name);
    if (rg_region_name_compare(table, key) <= 0 && !return_region_of(call, table, &found, error))
      return FALSE;
  }
  if (found)
    return TRUE;
  g_autofree char *shown = rg_slice_show(key);
  return rg_fail(error, RG_ERROR_IO, "Cannot find row in hbase:meta, row=%s; expected table,row,99999999999999", shown);
}

/* A disabled table has nothing to compact, and that is no error. */
static gboolean change_regions(RgThriftCall *call, RgSlice table, RgSlice region, GError **error) {
  RgRegionChange change = {(RgRegionAction)call->method->variant, table, region, .background = TRUE};
  return rg_store_change_regions(call->store, &change, error) ||
         rg_thrift_ignore_error(error, RG_ERROR_TABLE_NOT_ENABLED);
}

/* The name is tried as a region's first, as in HBase. So an unknown one fails as a table's name would. */
gboolean rg_thrift1_compact(RgThriftCall *call, GError **error) {
  RgSlice name = call->net->table, none = {0};
  if (name.len > 0 && change_regions(call, none, name, error))
    return TRUE;
  return (name.len == 0 || rg_thrift_ignore_error(error, RG_ERROR_UNKNOWN_REGION) ||
          rg_thrift_ignore_error(error, RG_ERROR_TABLE_NOT_FOUND)) &&
         change_regions(call, name, none, error);
}
