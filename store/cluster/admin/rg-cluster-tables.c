#include "store/cluster/admin/rg-master.h"
#include "store/cluster/rg-cluster-private.h"

/* ---- Descriptions ---- */

/* Of the table @only, or else of all but HBase's own. They lack their states. */
static GPtrArray *fetch_schemas(RgStore *store, const char *only, GError **error) {
  g_auto(RgMaster) master = rg_master_of(store);
  Rpc__TableName *name = only ? rg_rpc_write_table_name(&master.arena, only) : NULL;
  Rpc__GetTableDescriptorsRequest request = RPC__GET_TABLE_DESCRIPTORS_REQUEST__INIT;
  request.table_names = &name;
  request.n_table_names = only != NULL;
  const Rpc__GetTableDescriptorsResponse *reply =
      rg_master_call(&master, "GetTableDescriptors", &request, &rpc__get_table_descriptors_response__descriptor, error);
  if (reply == NULL)
    return NULL;
  g_autoptr(GPtrArray) schemas = g_ptr_array_new_with_free_func((GDestroyNotify)rg_schema_free);
  for (gsize i = 0; i < reply->n_table_schema; i++) {
    RgSchema *schema = rg_rpc_read_schema(reply->table_schema[i], error);
    if (schema == NULL)
      return NULL;
    g_ptr_array_add(schemas, schema);
  }
  return g_steal_pointer(&schemas);
}

static gboolean fetch_state(RgStore *store, RgSchema *schema, GError **error) {
  RgTableState state;
  if (!rg_cluster_table_state(rg_cluster_of(store), schema->name, &state, error))
    return FALSE;
  schema->enabled = state == RG_STATE_ENABLED;
  return TRUE;
}

/* Takes the list @taken, which is NULL after a failure. */
static GPtrArray *fetch_states(RgStore *store, GPtrArray *taken, GError **error) {
  g_autoptr(GPtrArray) schemas = taken;
  RgCluster *cluster = rg_cluster_of(store);
  RgRetry retry = rg_retry_begin(&cluster->context);
  g_autoptr(GHashTable) states = schemas ? rg_locator_table_states(&cluster->locator, &retry, error) : NULL;
  if (states == NULL)
    return NULL;
  for (guint i = schemas->len; i-- > 0;) {
    RgSchema *schema = schemas->pdata[i];
    gpointer state;
    if (g_hash_table_lookup_extended(states, schema->name, NULL, &state))
      schema->enabled = GPOINTER_TO_INT(state) == RG_STATE_ENABLED;
    else
      g_ptr_array_remove_index(schemas, i); /* it is being created or deleted */
  }
  return g_steal_pointer(&schemas);
}

GPtrArray *rg_cluster_list_tables(RgStore *store, GError **error) {
  return fetch_states(store, fetch_schemas(store, NULL, error), error);
}

GPtrArray *rg_cluster_list_tables_in_brief(RgStore *store, GError **error) {
  g_auto(RgMaster) master = rg_master_of(store);
  const Rpc__GetTableNamesResponse *reply =
      rg_master_call(&master, "GetTableNames", NULL, &rpc__get_table_names_response__descriptor, error);
  if (reply == NULL)
    return NULL;
  g_autoptr(GPtrArray) schemas = g_ptr_array_new_with_free_func((GDestroyNotify)rg_schema_free);
  for (gsize i = 0; i < reply->n_table_names; i++) {
    g_autofree char *name = rg_rpc_read_table_name(reply->table_names[i], error);
    if (name == NULL)
      return NULL;
    g_ptr_array_add(schemas, rg_schema_new(rg_slice_of_text(name), NULL));
  }
  return fetch_states(store, g_steal_pointer(&schemas), error);
}

RgSchema *rg_cluster_describe_table_in_brief(RgStore *store, const char *table, GError **error) {
  g_autoptr(RgSchema) schema = rg_schema_new(rg_slice_of_text(table), error);
  return schema && fetch_state(store, schema, error) ? g_steal_pointer(&schema) : NULL;
}

RgSchema *rg_cluster_describe_table(RgStore *store, const char *table, GError **error) {
  g_autoptr(GPtrArray) schemas = fetch_schemas(store, table, error);
  if (schemas != NULL && schemas->len == 0)
    g_set_error_literal(error, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND, table);
  else if (schemas != NULL && fetch_state(store, schemas->pdata[0], error))
    return g_ptr_array_steal_index(schemas, 0);
  rg_master_explain(table, error);
  return NULL;
}

/* ---- Changes ---- */

static Rpc__TableSchema *write_schema(RgMaster *master, const char *table, const RgSchema *schema) {
  g_autoptr(RgSchema) normal = rg_schema_copy(schema);
  rg_schema_normalize(normal);
  Rpc__TableSchema *message = rg_rpc_write_schema(&master->arena, normal);
  message->table_name = rg_rpc_write_table_name(&master->arena, table);
  return message;
}

gboolean rg_cluster_create_table(RgStore *store, const RgSchema *schema, const RgSlice *split_keys, guint n_split_keys,
                                 GError **error) {
  g_auto(RgMaster) master = rg_master_of(store);
  Rpc__CreateTableRequest request = RPC__CREATE_TABLE_REQUEST__INIT;
  request.table_schema = write_schema(&master, schema->name, schema);
  request.split_keys = rg_arena_new(&master.arena, ProtobufCBinaryData, n_split_keys);
  for (guint i = 0; i < n_split_keys; i++)
    request.split_keys[request.n_split_keys++] = rg_slice_to_field(split_keys[i]);
  if (!rg_master_run(&master, "CreateTable", &request, error))
    return rg_master_explain(schema->name, error);
  rg_location_cache_forget(master.cluster->locator.cache, schema->name);
  return TRUE;
}

static gboolean send_family(RgMaster *master, const char *method, const char *table, const RgFamily *family,
                            GError **error) {
  g_autoptr(RgSchema) holder = rg_schema_new(rg_slice_of_text(table), error);
  if (holder == NULL || !rg_schema_add_family(holder, rg_family_copy(family), error))
    return FALSE;
  const Rpc__TableSchema *message = write_schema(master, table, holder);
  Rpc__AddColumnRequest request = RPC__ADD_COLUMN_REQUEST__INIT;
  request.table_name = message->table_name;
  request.column_families = message->column_families[0];
  return rg_master_run(master, method, &request, error);
}

static gboolean set_tracker(RgMaster *master, Rpc__TableName *name, const RgTableChange *change, GError **error) {
  if (!rg_slice_is_set(change->family_name)) {
    Rpc__ModifyTableStoreFileTrackerRequest request = RPC__MODIFY_TABLE_STORE_FILE_TRACKER_REQUEST__INIT;
    request.table_name = name;
    request.dst_sft = rg_slice_to_field(change->tracker);
    return rg_master_run(master, "ModifyTableStoreFileTracker", &request, error);
  }
  Rpc__ModifyColumnStoreFileTrackerRequest request = RPC__MODIFY_COLUMN_STORE_FILE_TRACKER_REQUEST__INIT;
  request.table_name = name;
  request.family = rg_slice_to_field(change->family_name);
  request.dst_sft = rg_slice_to_field(change->tracker);
  return rg_master_run(master, "ModifyColumnStoreFileTracker", &request, error);
}

static gboolean run_change(RgMaster *master, const char *table, const RgTableChange *change, GError **error) {
  Rpc__TableName *name = rg_rpc_write_table_name(&master->arena, table);
  Rpc__DeleteTableRequest plain = RPC__DELETE_TABLE_REQUEST__INIT;
  plain.table_name = name;
  switch (change->action) {
    case RG_TABLE_ENABLE:
      return rg_master_run(master, "EnableTable", &plain, error);
    case RG_TABLE_DISABLE:
      return rg_master_run(master, "DisableTable", &plain, error);
    case RG_TABLE_DELETE:
      return rg_master_run(master, "DeleteTable", &plain, error);
    case RG_TABLE_TRUNCATE:
    case RG_TABLE_TRUNCATE_KEEP_REGIONS: {
      Rpc__TruncateTableRequest request = RPC__TRUNCATE_TABLE_REQUEST__INIT;
      request.table_name = name;
      RG_RPC_SET(&request, preserve_splits, change->action == RG_TABLE_TRUNCATE_KEEP_REGIONS);
      return rg_master_run(master, "truncateTable", &request, error);
    }
    case RG_TABLE_REPLACE_SCHEMA: {
      Rpc__ModifyTableRequest request = RPC__MODIFY_TABLE_REQUEST__INIT;
      request.table_name = name;
      request.table_schema = write_schema(master, table, change->schema);
      return rg_schema_check(change->schema, error) && rg_master_run(master, "ModifyTable", &request, error);
    }
    case RG_TABLE_ADD_FAMILY:
      return send_family(master, "AddColumn", table, change->family, error);
    case RG_TABLE_REPLACE_FAMILY:
      return send_family(master, "ModifyColumn", table, change->family, error);
    case RG_TABLE_SET_TRACKER:
      return set_tracker(master, name, change, error);
    default: {
      Rpc__DeleteColumnRequest request = RPC__DELETE_COLUMN_REQUEST__INIT;
      request.table_name = name;
      request.column_name = rg_slice_to_field(change->family_name);
      return rg_master_run(master, "DeleteColumn", &request, error);
    }
  }
}

gboolean rg_cluster_change_table(RgStore *store, const char *table, const RgTableChange *change, GError **error) {
  g_auto(RgMaster) master = rg_master_of(store);
  if (!run_change(&master, table, change, error)) /* a refusal to enable names the table's state */
    return change->action != RG_TABLE_ENABLE && rg_master_explain(table, error);
  rg_location_cache_forget(master.cluster->locator.cache, table);
  return TRUE;
}

/* ---- Health ---- */

RgStoreStatus *rg_cluster_get_status(RgStore *store, GError **error) {
  RgCluster *cluster = rg_cluster_of(store);
  RgTableState state;
  g_autoptr(GError) failure = NULL;
  /* Any row of hbase:meta will do, also a missing one. */
  if (!rg_cluster_table_state(cluster, RG_SYSTEM_NAMESPACE ":namespace", &state, &failure) &&
      !g_error_matches(failure, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND)) {
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
  }
  RgStoreStatus *status = rg_store_status_new();
  status->cluster_id = g_strdup(cluster->id);
  status->is_cluster = TRUE;
  return status;
}
