#include "server/hbase-rpc/admin/rg-rpc-admin.h"
#include "server/hbase-rpc/data/rg-rpc-data.h"
#include "store/filter/regex/rg-regex.h"

RgSlice rg_rpc_table_argument(RgRpcCall *call, const Rpc__TableName *name, GError **error) {
  g_autofree char *table = rg_rpc_read_table_name(name, error);
  return call->net->table = rg_slice_of_text(table ? rg_rpc_copy_text(&call->arena, table) : NULL);
}

/* ---- Changes ---- */

static gboolean change(RgRpcCall *call, const Rpc__TableName *name, RgTableChange what, GError **error) {
  RgSlice table = rg_rpc_table_argument(call, name, error);
  return rg_slice_is_set(table) && rg_store_change_table(call->store, table, &what, error);
}

gboolean rg_rpc_create_table(RgRpcCall *call, GError **error) {
  const Rpc__CreateTableRequest *request = call->request;
  g_autoptr(RgSchema) schema = rg_rpc_read_schema(request->schema, error);
  RgSlice *keys = rg_arena_new(&call->arena, RgSlice, request->n_split_keys);
  for (gsize i = 0; i < request->n_split_keys; i++)
    keys[i] = rg_slice_of_field(request->split_keys[i]);
  return schema != NULL && rg_store_create_table(call->store, schema, keys, (guint)request->n_split_keys, error);
}

gboolean rg_rpc_change_table(RgRpcCall *call, GError **error) {
  const Rpc__TableRequest *request = call->request;
  return change(call, request->table, (RgTableChange){.action = call->variant}, error);
}

gboolean rg_rpc_truncate_table(RgRpcCall *call, GError **error) {
  const Rpc__TruncateRequest *request = call->request;
  RgTableAction action = request->keep_regions ? RG_TABLE_TRUNCATE_KEEP_REGIONS : RG_TABLE_TRUNCATE;
  return change(call, request->table, (RgTableChange){.action = action}, error);
}

gboolean rg_rpc_modify_table(RgRpcCall *call, GError **error) {
  const Rpc__SchemaRequest *request = call->request;
  g_autoptr(RgSchema) schema = rg_rpc_read_schema(request->schema, error);
  return schema && change(call, request->table, (RgTableChange){RG_TABLE_REPLACE_SCHEMA, .schema = schema}, error);
}

gboolean rg_rpc_change_family(RgRpcCall *call, GError **error) {
  const Rpc__FamilyRequest *request = call->request;
  g_autoptr(RgFamily) family = rg_rpc_read_family(request->family, error);
  return family && change(call, request->table, (RgTableChange){call->variant, .family = family}, error);
}

gboolean rg_rpc_delete_family(RgRpcCall *call, GError **error) {
  const Rpc__FamilyNameRequest *request = call->request;
  RgTableChange what = {RG_TABLE_DELETE_FAMILY, .family_name = rg_slice_of_field(request->family)};
  return change(call, request->table, what, error);
}

/* ---- Questions about one table ---- */

static RgSchema *describe(RgRpcCall *call, const Rpc__TableName *name, GError **error) {
  RgSlice table = rg_rpc_table_argument(call, name, error);
  if (rg_slice_equal(table, rg_slice_of_text(RG_META_TABLE)))
    return rg_meta_describe();
  return rg_slice_is_set(table) ? rg_store_describe_table(call->store, table, error) : NULL;
}

gboolean rg_rpc_get_table_state(RgRpcCall *call, GError **error) {
  g_autoptr(RgSchema) schema = describe(call, ((const Rpc__TableQuestion *)call->request)->table, error);
  if (schema == NULL)
    return FALSE;
  Rpc__TableStateResponse *response = call->response;
  response->state = rg_rpc_new(&call->arena, &rpc__table_state__descriptor);
  response->state->state = !schema->enabled;
  return TRUE;
}

gboolean rg_rpc_get_alter_status(RgRpcCall *call, GError **error) {
  RgSlice table = rg_rpc_table_argument(call, ((const Rpc__TableQuestion *)call->request)->table, error);
  g_autoptr(GPtrArray) regions = rg_slice_is_set(table) ? rg_store_list_regions(call->store, table, error) : NULL;
  if (regions != NULL)
    ((Rpc__AlterStatus *)call->response)->regions = regions->len;
  return regions != NULL;
}

/* ---- Lists ---- */

/* An unset part selects all. */
typedef struct {
  RgSlice pattern;
  RgSlice space;
  const Rpc__Flag *enabled;
} Selection;

/* As in HBase, a table of the default namespace may match with or without `default:`. */
static gboolean match_name(const RgRegex *regex, RgRegexWork *work, const char *name, gboolean *matched,
                           GError **error) {
  if (!rg_regex_match(regex, rg_slice_of_text(name), work, matched, error))
    return FALSE;
  g_autofree char *full_name = g_strconcat(RG_DEFAULT_NAMESPACE ":", name, NULL);
  return *matched || strchr(name, ':') || rg_regex_match(regex, rg_slice_of_text(full_name), work, matched, error);
}

static GPtrArray *select_tables(RgStore *store, Selection selection, GError **error) {
  g_autoptr(RgRegex) regex = NULL;
  if (rg_slice_is_set(selection.pattern) && !(regex = rg_regex_new(selection.pattern, 0, RG_REGEX_WHOLE, error)))
    return NULL;
  g_autoptr(RgNamespace) space = NULL;
  if (selection.space.len > 0 && !(space = rg_store_describe_namespace(store, selection.space, error)))
    return NULL;
  g_autoptr(RgRegexWork) work = regex ? rg_regex_work_new() : NULL;
  g_autoptr(GPtrArray) schemas = rg_store_list_tables(store, error);
  for (guint i = schemas ? schemas->len : 0; i-- > 0;) {
    const RgSchema *schema = schemas->pdata[i];
    gboolean wanted = (space == NULL || rg_slice_equal(rg_table_name_namespace(schema->name), selection.space)) &&
                      (selection.enabled == NULL || !selection.enabled->value == !schema->enabled);
    if (wanted && regex != NULL && !match_name(regex, work, schema->name, &wanted, error))
      return NULL;
    if (!wanted)
      g_ptr_array_remove_index(schemas, i);
  }
  return g_steal_pointer(&schemas);
}

static void answer_with(RgRpcCall *call, const GPtrArray *schemas) {
  if (call->variant == RG_RPC_NAMES_ONLY) {
    Rpc__TableNames *response = call->response;
    response->tables = rg_arena_new(&call->arena, Rpc__TableName *, schemas->len);
    for (guint i = 0; i < schemas->len; i++)
      response->tables[response->n_tables++] =
          rg_rpc_write_table_name(&call->arena, ((const RgSchema *)schemas->pdata[i])->name);
    return;
  }
  Rpc__Schemas *response = call->response;
  response->schemas = rg_arena_new(&call->arena, Rpc__Schema *, schemas->len);
  for (guint i = 0; i < schemas->len; i++)
    response->schemas[response->n_schemas++] = rg_rpc_write_schema(&call->arena, schemas->pdata[i]);
}

static gboolean list(RgRpcCall *call, Selection selection, GError **error) {
  g_autoptr(GPtrArray) schemas = select_tables(call->store, selection, error);
  if (schemas != NULL)
    answer_with(call, schemas);
  return schemas != NULL;
}

/* As in HBase, a table that does not exist is left out. */
static gboolean list_named(RgRpcCall *call, const Rpc__SchemasRequest *request, GError **error) {
  Rpc__Schemas *response = call->response;
  response->schemas = rg_arena_new(&call->arena, Rpc__Schema *, request->n_tables);
  for (gsize i = 0; i < request->n_tables; i++) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(RgSchema) schema = describe(call, request->tables[i], &failure);
    if (schema != NULL) {
      response->schemas[response->n_schemas++] = rg_rpc_write_schema(&call->arena, schema);
    } else if (!g_error_matches(failure, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND))
      return rg_fail_with(error, g_steal_pointer(&failure));
    if (call->arena.bytes_taken > call->net->max_reply_bytes)
      return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "The descriptions do not fit in one reply: name fewer tables");
  }
  return TRUE;
}

gboolean rg_rpc_list_table_names(RgRpcCall *call, GError **error) {
  const Rpc__TableNamesRequest *request = call->request;
  return list(call, (Selection){RG_RPC_SLICE(request, pattern), RG_RPC_SLICE(request, space), NULL}, error);
}

gboolean rg_rpc_list_schemas(RgRpcCall *call, GError **error) {
  const Rpc__SchemasRequest *request = call->request;
  if (request->n_tables > 0)
    return list_named(call, request, error);
  return list(call, (Selection){RG_RPC_SLICE(request, pattern), RG_RPC_SLICE(request, space), NULL}, error);
}

gboolean rg_rpc_list_tables_in_namespace(RgRpcCall *call, GError **error) {
  const Rpc__NamespaceQuestion *request = call->request;
  return list(call, (Selection){.space = rg_slice_of_field(request->name)}, error);
}

gboolean rg_rpc_list_tables_by_state(RgRpcCall *call, GError **error) {
  return list(call, (Selection){.enabled = call->request}, error);
}
