#include "server/hbase-rpc/admin/rg-rpc-admin.h"
#include "server/hbase-rpc/data/rg-rpc-data.h"
#include "store/filter/regex/rg-regex.h"
#include "store/rg-table-policy.h"

RgSlice rg_rpc_table_argument(RgRpcCall *call, const Rpc__TableName *name, GError **error) {
  g_autofree char *table = rg_rpc_read_table_name(name, error);
  return call->net->table = rg_slice_of_text(table ? rg_rpc_copy_text(&call->arena, table) : NULL);
}

/* ---- Changes ---- */

static gboolean change(RgRpcCall *call, const Rpc__TableName *name, RgTableChange what, GError **error) {
  RgSlice table = rg_rpc_table_argument(call, name, error);
  if (rg_slice_equal(table, rg_slice_of_text(RG_META_TABLE)) && rg_rpc_is_local(call))
    return rg_fail(error, RG_ERROR_CONSTRAINT, RG_META_TABLE " is a view of the catalog, and cannot be changed");
  return rg_slice_is_set(table) && rg_store_change_table(call->store, table, &what, error);
}

/* As HBase's master does, this refuses a split policy that cannot be loaded. */
static RgSchema *read_schema(RgRpcCall *call, const Rpc__TableSchema *message, GError **error) {
  g_autoptr(RgSchema) schema = rg_rpc_read_schema(message, error);
  if (schema != NULL)
    rg_call_name_table(call->net, rg_slice_of_text(schema->name));
  return schema && (!rg_rpc_is_local(call) || rg_table_policy_check_class(schema, error)) ? g_steal_pointer(&schema)
                                                                                          : NULL;
}

gboolean rg_rpc_create_table(RgRpcCall *call, GError **error) {
  const Rpc__CreateTableRequest *request = call->request;
  g_autoptr(RgSchema) schema = read_schema(call, request->table_schema, error);
  RgSlice *keys = rg_arena_new(&call->arena, RgSlice, request->n_split_keys);
  for (gsize i = 0; i < request->n_split_keys; i++)
    keys[i] = rg_slice_of_field(request->split_keys[i]);
  return schema != NULL && rg_store_create_table(call->store, schema, keys, (guint)request->n_split_keys, error);
}

gboolean rg_rpc_change_table(RgRpcCall *call, GError **error) {
  const Rpc__DeleteTableRequest *request = call->request;
  return change(call, request->table_name, (RgTableChange){.action = call->variant}, error);
}

gboolean rg_rpc_truncate_table(RgRpcCall *call, GError **error) {
  const Rpc__TruncateTableRequest *request = call->request;
  RgTableAction action = request->preserve_splits ? RG_TABLE_TRUNCATE_KEEP_REGIONS : RG_TABLE_TRUNCATE;
  return change(call, request->table_name, (RgTableChange){.action = action}, error);
}

gboolean rg_rpc_modify_table(RgRpcCall *call, GError **error) {
  const Rpc__ModifyTableRequest *request = call->request;
  g_autoptr(RgSchema) schema = read_schema(call, request->table_schema, error);
  return schema && change(call, request->table_name, (RgTableChange){RG_TABLE_REPLACE_SCHEMA, .schema = schema}, error);
}

gboolean rg_rpc_change_family(RgRpcCall *call, GError **error) {
  const Rpc__AddColumnRequest *request = call->request;
  g_autoptr(RgFamily) family = rg_rpc_read_family(request->column_families, error);
  return family && change(call, request->table_name, (RgTableChange){call->variant, .family = family}, error);
}

gboolean rg_rpc_delete_family(RgRpcCall *call, GError **error) {
  const Rpc__DeleteColumnRequest *request = call->request;
  RgTableChange what = {RG_TABLE_DELETE_FAMILY, .family_name = rg_slice_of_field(request->column_name)};
  return change(call, request->table_name, what, error);
}

gboolean rg_rpc_set_table_tracker(RgRpcCall *call, GError **error) {
  const Rpc__ModifyTableStoreFileTrackerRequest *request = call->request;
  RgTableChange what = {RG_TABLE_SET_TRACKER, .tracker = rg_slice_of_field(request->dst_sft)};
  return change(call, request->table_name, what, error);
}

gboolean rg_rpc_set_family_tracker(RgRpcCall *call, GError **error) {
  const Rpc__ModifyColumnStoreFileTrackerRequest *request = call->request;
  RgTableChange what = {RG_TABLE_SET_TRACKER, .family_name = rg_slice_of_field(request->family),
                        .tracker = rg_slice_of_field(request->dst_sft)};
  return change(call, request->table_name, what, error);
}

/* ---- Questions about one table ---- */

static RgSchema *describe(RgRpcCall *call, const Rpc__TableName *name, gboolean in_brief, GError **error) {
  RgSlice table = rg_rpc_table_argument(call, name, error);
  if (rg_slice_equal(table, rg_slice_of_text(RG_META_TABLE)))
    return rg_meta_describe();
  if (!rg_slice_is_set(table))
    return NULL;
  RgSchema *schema = (in_brief ? rg_store_describe_table_in_brief : rg_store_describe_table)(call->store, table, error);
  if (!rg_namespace_view_applies(table, *error))
    return schema;
  g_clear_error(error);
  return rg_namespace_view_describe();
}

gboolean rg_rpc_get_table_state(RgRpcCall *call, GError **error) {
  g_autoptr(RgSchema) schema =
      describe(call, ((const Rpc__GetTableStateRequest *)call->request)->table_name, TRUE, error);
  if (schema == NULL)
    return FALSE;
  Rpc__GetTableStateResponse *response = call->response;
  response->table_state = rg_rpc_new(&call->arena, &rpc__table_state__descriptor);
  response->table_state->state = !schema->enabled;
  return TRUE;
}

gboolean rg_rpc_get_alter_status(RgRpcCall *call, GError **error) {
  RgSlice table = rg_rpc_table_argument(call, ((const Rpc__GetTableStateRequest *)call->request)->table_name, error);
  g_autoptr(GPtrArray) regions = rg_slice_is_set(table) ? rg_rpc_regions_of(call, table, error) : NULL;
  if (regions != NULL)
    ((Rpc__GetSchemaAlterStatusResponse *)call->response)->total_regions = regions->len;
  return regions != NULL;
}

/* ---- Lists ---- */

/* An unset part selects all. */
typedef struct {
  RgSlice pattern;
  RgSlice space;
  gboolean with_system_tables;
  const Rpc__ListTableNamesByStateRequest *state;
} Selection;

/* As in HBase, a table of the default namespace may match with or without `default:`. */
static gboolean match_name(const RgRegex *regex, RgRegexWork *work, const char *name, gboolean *matched,
                           GError **error) {
  if (!rg_regex_match(regex, rg_slice_of_text(name), work, matched, error))
    return FALSE;
  g_autofree char *full_name = g_strconcat(RG_DEFAULT_NAMESPACE ":", name, NULL);
  return *matched || strchr(name, ':') || rg_regex_match(regex, rg_slice_of_text(full_name), work, matched, error);
}

static void add_meta(GPtrArray *schemas) {
  guint place = 0;
  while (place < schemas->len && rg_table_name_compare(((RgSchema *)schemas->pdata[place])->name, RG_META_TABLE) < 0)
    place++;
  g_ptr_array_insert(schemas, (gint)place, rg_meta_describe());
}

static GPtrArray *select_tables(RgStore *store, Selection selection, gboolean in_brief, GError **error) {
  g_autoptr(RgRegex) regex = NULL;
  if (rg_slice_is_set(selection.pattern) && !(regex = rg_regex_new(selection.pattern, 0, RG_REGEX_WHOLE, error)))
    return NULL;
  g_autoptr(RgNamespace) space = NULL;
  if (selection.space.len > 0 && !(space = rg_store_describe_namespace_in_brief(store, selection.space, error)))
    return NULL;
  g_autoptr(RgRegexWork) work = regex ? rg_regex_work_new() : NULL;
  g_autoptr(GPtrArray) schemas = (in_brief ? rg_store_list_tables_in_brief : rg_store_list_tables)(store, error);
  if (schemas != NULL && selection.with_system_tables && selection.state == NULL)
    add_meta(schemas);
  for (guint i = schemas ? schemas->len : 0; i-- > 0;) {
    const RgSchema *schema = schemas->pdata[i];
    RgSlice own_space = rg_table_name_namespace(schema->name);
    gboolean wanted =
        (space == NULL || rg_slice_equal(own_space, selection.space)) &&
        (selection.with_system_tables || !rg_slice_equal(own_space, rg_slice_of_text(RG_SYSTEM_NAMESPACE))) &&
        (selection.state == NULL || !selection.state->is_enabled == !schema->enabled);
    if (wanted && regex != NULL && !match_name(regex, work, schema->name, &wanted, error))
      return NULL;
    if (!wanted)
      g_ptr_array_remove_index(schemas, i);
  }
  return g_steal_pointer(&schemas);
}

/* HBase's master adds the tracker to every table, and clients compare whole descriptors. */
static Rpc__TableSchema *write_schema(RgRpcCall *call, RgSchema *schema) {
  if (rg_rpc_is_local(call) && rg_settings_get_text(schema->attributes, RG_TRACKER_KEY) == NULL)
    rg_settings_set_text(schema->attributes, RG_TRACKER_KEY, "DEFAULT");
  return rg_rpc_write_schema(&call->arena, schema);
}

static void answer_with(RgRpcCall *call, const GPtrArray *schemas) {
  if (call->variant == RG_RPC_NAMES_ONLY) {
    Rpc__GetTableNamesResponse *response = call->response;
    response->table_names = rg_arena_new(&call->arena, Rpc__TableName *, schemas->len);
    for (guint i = 0; i < schemas->len; i++)
      response->table_names[response->n_table_names++] =
          rg_rpc_write_table_name(&call->arena, ((const RgSchema *)schemas->pdata[i])->name);
    return;
  }
  Rpc__GetTableDescriptorsResponse *response = call->response;
  response->table_schema = rg_arena_new(&call->arena, Rpc__TableSchema *, schemas->len);
  for (guint i = 0; i < schemas->len; i++)
    response->table_schema[response->n_table_schema++] = write_schema(call, schemas->pdata[i]);
}

static gboolean list(RgRpcCall *call, Selection selection, GError **error) {
  g_autoptr(GPtrArray) schemas = select_tables(call->store, selection, call->variant == RG_RPC_NAMES_ONLY, error);
  if (schemas != NULL)
    answer_with(call, schemas);
  return schemas != NULL;
}

/* As in HBase, a table that does not exist is left out. */
static gboolean list_named(RgRpcCall *call, const Rpc__GetTableDescriptorsRequest *request, GError **error) {
  Rpc__GetTableDescriptorsResponse *response = call->response;
  response->table_schema = rg_arena_new(&call->arena, Rpc__TableSchema *, request->n_table_names);
  for (gsize i = 0; i < request->n_table_names; i++) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(RgSchema) schema = describe(call, request->table_names[i], FALSE, &failure);
    if (schema != NULL) {
      response->table_schema[response->n_table_schema++] = write_schema(call, schema);
    } else if (!g_error_matches(failure, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND))
      return rg_fail_with(error, g_steal_pointer(&failure));
    if (call->arena.bytes_taken > call->net->max_reply_bytes)
      return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "The descriptions do not fit in one reply: name fewer tables");
  }
  return TRUE;
}

gboolean rg_rpc_list_table_names(RgRpcCall *call, GError **error) {
  const Rpc__GetTableNamesRequest *request = call->request;
  return list(
      call,
      (Selection){RG_RPC_SLICE(request, regex), RG_RPC_SLICE(request, namespace_), request->include_sys_tables, NULL},
      error);
}

gboolean rg_rpc_list_schemas(RgRpcCall *call, GError **error) {
  const Rpc__GetTableDescriptorsRequest *request = call->request;
  if (request->n_table_names > 0)
    return list_named(call, request, error);
  return list(
      call,
      (Selection){RG_RPC_SLICE(request, regex), RG_RPC_SLICE(request, namespace_), request->include_sys_tables, NULL},
      error);
}

gboolean rg_rpc_list_tables_in_namespace(RgRpcCall *call, GError **error) {
  const Rpc__GetNamespaceDescriptorRequest *request = call->request;
  return list(call, (Selection){.space = rg_slice_of_field(request->namespace_name), .with_system_tables = TRUE},
              error);
}

gboolean rg_rpc_list_tables_by_state(RgRpcCall *call, GError **error) {
  return list(call, (Selection){.with_system_tables = TRUE, .state = call->request}, error);
}
