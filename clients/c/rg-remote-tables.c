/* The remote store's calls on tables and namespaces. A descriptor's typed fields only repeat its attributes, so just
 * the attribute maps are sent and read. */
#include "clients/c/rg-remote-private.h"

static void write_settings(RgWireWriter *out, gint16 id, const RgSettings *settings) {
  rg_wire_write_map_field(out, id, T_STRING, T_STRING, rg_settings_count(settings));
  for (guint i = 0; i < rg_settings_count(settings); i++) {
    rg_wire_write_bytes(out, rg_settings_key_at(settings, i));
    rg_wire_write_bytes(out, rg_settings_value_at(settings, i));
  }
}

/* A table's name has the same id in a descriptor as among the arguments of any call. */
static void write_table_name(RgWireWriter *out, const char *table) {
  rg_wire_write_struct_field(out, HB2_TTABLE_DESCRIPTOR_TABLE_NAME);
  rg_wire_write_bytes_field(out, HB2_TTABLE_NAME_NS, rg_table_name_namespace(table));
  rg_wire_write_bytes_field(out, HB2_TTABLE_NAME_QUALIFIER, rg_table_name_qualifier(table));
  rg_wire_write_struct_end(out);
}

static void write_family(RgWireWriter *out, const RgFamily *family) {
  rg_wire_write_struct_begin(out);
  rg_wire_write_bytes_field(out, HB2_TCOLUMN_FAMILY_DESCRIPTOR_NAME, rg_slice_of_text(family->name));
  write_settings(out, HB2_TCOLUMN_FAMILY_DESCRIPTOR_ATTRIBUTES, family->attributes);
  write_settings(out, HB2_TCOLUMN_FAMILY_DESCRIPTOR_CONFIGURATION, family->configuration);
  rg_wire_write_struct_end(out);
}

static void write_schema(RgWireWriter *out, const char *table, const RgSchema *schema) {
  rg_wire_write_struct_field(out, HB2_CREATE_TABLE_ARG_DESC);
  write_table_name(out, table);
  rg_wire_write_list_field(out, HB2_TTABLE_DESCRIPTOR_COLUMNS, T_STRUCT, schema->families->len);
  for (guint i = 0; i < schema->families->len; i++)
    write_family(out, schema->families->pdata[i]);
  write_settings(out, HB2_TTABLE_DESCRIPTOR_ATTRIBUTES, schema->attributes);
  rg_wire_write_struct_end(out);
}

RgWireReader rg_remote_find_field(RgWireReader in, gint16 id, ThriftType type) {
  for (RgWireField field = {0}; rg_wire_read_field(&in, &field); rg_wire_skip_field(&in, &field)) {
    if (rg_wire_field_is(&field, id, type))
      return in;
  }
  return rg_wire_reader(in.end, 0, in.compact);
}

RgSlice rg_remote_find_bytes(RgWireReader in, gint16 id) {
  RgWireReader value = rg_remote_find_field(in, id, T_STRING);
  return rg_wire_read_bytes(&value);
}

void rg_remote_read_settings(RgWireReader *in, RgSettings *settings) {
  for (guint n = rg_wire_read_map(in, T_STRING, T_STRING); n > 0; n--) {
    RgSlice key = rg_wire_read_bytes(in);
    rg_settings_set(settings, key, rg_wire_read_bytes(in));
  }
}

static void find_settings(RgWireReader in, gint16 id, RgSettings *settings) {
  RgWireReader map = rg_remote_find_field(in, id, T_MAP);
  rg_remote_read_settings(&map, settings);
}

RgSchema *rg_remote_read_schema(RgWireReader in, const char *table, GError **error) {
  RgWireReader families = rg_remote_find_field(in, HB2_TTABLE_DESCRIPTOR_COLUMNS, T_LIST);
  g_autoptr(RgSchema) schema = rg_schema_new(rg_slice_of_text(table), error);
  if (schema == NULL)
    return NULL;
  find_settings(in, HB2_TTABLE_DESCRIPTOR_ATTRIBUTES, schema->attributes);
  for (guint n = rg_wire_read_list(&families, T_STRUCT); n > 0; n--, rg_wire_skip(&families, T_STRUCT)) {
    RgFamily *family = rg_family_new(rg_remote_find_bytes(families, HB2_TCOLUMN_FAMILY_DESCRIPTOR_NAME), error);
    if (family == NULL || !rg_schema_add_family(schema, family, error))
      return NULL;
    find_settings(families, HB2_TCOLUMN_FAMILY_DESCRIPTOR_ATTRIBUTES, family->attributes);
    find_settings(families, HB2_TCOLUMN_FAMILY_DESCRIPTOR_CONFIGURATION, family->configuration);
  }
  return g_steal_pointer(&schema);
}

static RgSchema *read_schema(RgWireReader in, GError **error) {
  RgWireReader name = rg_remote_find_field(in, HB2_TTABLE_DESCRIPTOR_TABLE_NAME, T_STRUCT);
  g_autofree char *table = rg_table_name_join(rg_remote_find_bytes(name, HB2_TTABLE_NAME_NS),
                                              rg_remote_find_bytes(name, HB2_TTABLE_NAME_QUALIFIER), error);
  return table ? rg_remote_read_schema(in, table, error) : NULL;
}

static RgThriftConnection *begin_with_name(RgStore *store, const char *method, const char *table) {
  RgThriftConnection *conn = rg_remote_begin(store, method, rg_slice_of_text(table));
  write_table_name(&conn->out, table);
  return conn;
}

static gboolean fetch_state(RgStore *store, RgSchema *schema, GError **error) {
  g_autoptr(RgThriftConnection) conn = begin_with_name(store, "isTableEnabled", schema->name);
  if (!rg_thrift_connection_call(conn, T_BOOL, error))
    return FALSE;
  schema->enabled = conn->flag;
  return TRUE;
}

static GPtrArray *list_schemas(RgStore *store, GError **error) {
  g_autoptr(RgThriftConnection) conn = rg_remote_begin(store, "getTableDescriptorsByPattern", RG_NO_TABLE);
  rg_wire_write_bool_field(&conn->out, HB2_GET_TABLE_DESCRIPTORS_BY_PATTERN_ARG_INCLUDE_SYS_TABLES, FALSE);
  if (!rg_thrift_connection_call(conn, T_LIST, error))
    return NULL;
  g_autoptr(GPtrArray) schemas = g_ptr_array_new_with_free_func((GDestroyNotify)rg_schema_free);
  for (guint n = rg_wire_read_list(&conn->in, T_STRUCT); n > 0; n--, rg_wire_skip(&conn->in, T_STRUCT)) {
    RgSchema *schema = read_schema(conn->in, error);
    if (schema == NULL)
      return NULL;
    g_ptr_array_add(schemas, schema);
  }
  return rg_thrift_connection_check_reply(conn, error) ? g_steal_pointer(&schemas) : NULL;
}

GPtrArray *rg_remote_list_tables(RgStore *store, GError **error) {
  g_autoptr(GPtrArray) schemas = list_schemas(store, error);
  for (guint i = schemas ? schemas->len : 0; i-- > 0;) {
    g_autoptr(GError) failure = NULL;
    if (fetch_state(store, schemas->pdata[i], &failure))
      continue;
    if (failure->code != RG_ERROR_TABLE_NOT_FOUND) {
      g_propagate_error(error, g_steal_pointer(&failure));
      return NULL;
    }
    g_ptr_array_remove_index(schemas, i);
  }
  return g_steal_pointer(&schemas);
}

static RgSchema *fetch_schema(RgStore *store, const char *table, GError **error) {
  g_autoptr(RgThriftConnection) conn = begin_with_name(store, "getTableDescriptor", table);
  return rg_thrift_connection_call(conn, T_STRUCT, error) ? read_schema(conn->in, error) : NULL;
}

RgSchema *rg_remote_describe_table(RgStore *store, const char *table, GError **error) {
  g_autoptr(RgSchema) schema = fetch_schema(store, table, error);
  return schema && fetch_state(store, schema, error) ? g_steal_pointer(&schema) : NULL;
}

gboolean rg_remote_create_table(RgStore *store, const RgSchema *schema, const RgSlice *split_keys, guint n_split_keys,
                                GError **error) {
  g_autoptr(RgThriftConnection) conn = rg_remote_begin(store, "createTable", rg_slice_of_text(schema->name));
  conn->not_idempotent = TRUE;
  write_schema(&conn->out, schema->name, schema);
  if (n_split_keys > 0)
    rg_wire_write_list_field(&conn->out, HB2_CREATE_TABLE_ARG_SPLIT_KEYS, T_STRING, n_split_keys);
  for (guint i = 0; i < n_split_keys; i++)
    rg_wire_write_bytes(&conn->out, split_keys[i]);
  return rg_thrift_connection_call(conn, T_VOID, error);
}

gboolean rg_remote_change_table(RgStore *store, const char *table, const RgTableChange *change, GError **error) {
  static const char *const methods[] = {
      [RG_TABLE_ENABLE] = "enableTable",
      [RG_TABLE_DISABLE] = "disableTable",
      [RG_TABLE_DELETE] = "deleteTable",
      [RG_TABLE_TRUNCATE] = "truncateTable",
      [RG_TABLE_TRUNCATE_KEEP_REGIONS] = "truncateTable",
      [RG_TABLE_REPLACE_SCHEMA] = "modifyTable",
      [RG_TABLE_ADD_FAMILY] = "addColumnFamily",
      [RG_TABLE_REPLACE_FAMILY] = "modifyColumnFamily",
      [RG_TABLE_DELETE_FAMILY] = "deleteColumnFamily",
  };
  RgTableAction action = change->action;
  if (action == RG_TABLE_SET_TRACKER)
    return rg_fail(error, RG_ERROR_UNSUPPORTED, "The store file tracker cannot be changed over Thrift");
  g_autoptr(RgThriftConnection) conn = rg_remote_begin(store, methods[action], rg_slice_of_text(table));
  conn->not_idempotent = TRUE;
  if (action == RG_TABLE_REPLACE_SCHEMA)
    write_schema(&conn->out, table, change->schema);
  else
    write_table_name(&conn->out, table);

  if (action == RG_TABLE_TRUNCATE || action == RG_TABLE_TRUNCATE_KEEP_REGIONS) {
    rg_wire_write_bool_field(&conn->out, HB2_TRUNCATE_TABLE_ARG_PRESERVE_SPLITS,
                             action == RG_TABLE_TRUNCATE_KEEP_REGIONS);
  } else if (action == RG_TABLE_ADD_FAMILY || action == RG_TABLE_REPLACE_FAMILY) {
    rg_wire_write_field(&conn->out, HB2_ADD_COLUMN_FAMILY_ARG_COLUMN, T_STRUCT);
    write_family(&conn->out, change->family);
  } else if (action == RG_TABLE_DELETE_FAMILY) {
    rg_wire_write_bytes_field(&conn->out, HB2_DELETE_COLUMN_FAMILY_ARG_COLUMN, change->family_name);
  }
  return rg_thrift_connection_call(conn, T_VOID, error);
}

GPtrArray *rg_remote_list_namespaces(RgStore *store, GError **error) {
  g_autoptr(RgThriftConnection) conn = rg_remote_begin(store, "listNamespaceDescriptors", RG_NO_TABLE);
  if (!rg_thrift_connection_call(conn, T_LIST, error))
    return NULL;
  g_autoptr(GPtrArray) spaces = g_ptr_array_new_with_free_func((GDestroyNotify)rg_namespace_free);
  for (guint n = rg_wire_read_list(&conn->in, T_STRUCT); n > 0; n--, rg_wire_skip(&conn->in, T_STRUCT)) {
    RgNamespace *space = rg_namespace_new(rg_remote_find_bytes(conn->in, HB2_TNAMESPACE_DESCRIPTOR_NAME), error);
    if (space == NULL)
      return NULL;
    find_settings(conn->in, HB2_TNAMESPACE_DESCRIPTOR_CONFIGURATION, space->configuration);
    g_ptr_array_add(spaces, space);
  }
  return rg_thrift_connection_check_reply(conn, error) ? g_steal_pointer(&spaces) : NULL;
}

static gboolean send_namespace(RgStore *store, const char *method, const RgNamespace *space, GError **error) {
  g_autoptr(RgThriftConnection) conn = rg_remote_begin(store, method, RG_NO_TABLE);
  conn->not_idempotent = TRUE;
  rg_wire_write_struct_field(&conn->out, HB2_CREATE_NAMESPACE_ARG_NAMESPACE_DESC);
  rg_wire_write_bytes_field(&conn->out, HB2_TNAMESPACE_DESCRIPTOR_NAME, rg_slice_of_text(space->name));
  write_settings(&conn->out, HB2_TNAMESPACE_DESCRIPTOR_CONFIGURATION, space->configuration);
  rg_wire_write_struct_end(&conn->out);
  return rg_thrift_connection_call(conn, T_VOID, error);
}

gboolean rg_remote_create_namespace(RgStore *store, const RgNamespace *space, GError **error) {
  return send_namespace(store, "createNamespace", space, error);
}

gboolean rg_remote_replace_namespace(RgStore *store, const RgNamespace *space, GError **error) {
  return send_namespace(store, "modifyNamespace", space, error);
}

gboolean rg_remote_delete_namespace(RgStore *store, const char *name, GError **error) {
  g_autoptr(RgThriftConnection) conn = rg_remote_begin(store, "deleteNamespace", RG_NO_TABLE);
  conn->not_idempotent = TRUE;
  rg_wire_write_bytes_field(&conn->out, HB2_DELETE_NAMESPACE_ARG_NAME, rg_slice_of_text(name));
  return rg_thrift_connection_call(conn, T_VOID, error);
}
