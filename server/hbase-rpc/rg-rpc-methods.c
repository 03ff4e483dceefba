/* One table serves all of HBase's services, since no method name has two meanings. */
#include "server/hbase-rpc/admin/rg-rpc-admin.h"
#include "server/hbase-rpc/data/rg-rpc-data.h"
#include "server/hbase-rpc/rg-rpc-session.h"

#define FRONT_END "rpc"

/* What reading a request may take beyond its own size. */
enum { MAX_OVERHEAD_BYTES = 96 * 1024 * 1024, EXPECTED_WAIT_MS = 60000 };

typedef struct {
  const char *name;
  RgRpcHandler *handle;
  const ProtobufCMessageDescriptor *request;
  const ProtobufCMessageDescriptor *response;
  int variant;
  guint64 number; /* unless 0: the response, which is then a Number */
  gboolean is_public;
} Method;

#define TYPES(request, response) &rpc__##request##__descriptor, &rpc__##response##__descriptor
#define CALL(name, handler, request, response, variant) \
  { name, rg_rpc_##handler, TYPES(request, response), variant, 0, FALSE }
/* These need no login. A client bootstraps with them, and would retry a refusal for minutes instead of failing. */
#define PUBLIC(name, handler, request, response, variant) \
  { name, rg_rpc_##handler, TYPES(request, response), variant, 0, TRUE }
/* These answer with the id of a procedure. */
#define CHANGE(name, handler, request, variant) \
  { name, rg_rpc_##handler, TYPES(request, number), variant, RG_RPC_FINISHED_PROCEDURE, FALSE }
/* These answer with how long the client should poll for the end. */
#define START(name, handler, request) \
  { name, rg_rpc_##handler, TYPES(request, number), 0, EXPECTED_WAIT_MS, FALSE }

/* The frequent ones come first. */
static const Method methods[] = {
    CALL("Get", get, get_request, get_response, 0),
    CALL("Mutate", mutate, mutate_request, mutate_response, 0),
    CALL("Multi", multi, multi_request, multi_response, 0),
    PUBLIC("Scan", scan, scan_request, scan_response, 0),

    PUBLIC("GetClusterId", get_cluster_id, empty_msg, cluster_id, 0),
    PUBLIC("GetConnectionRegistry", get_cluster_id, empty_msg, cluster_id, 0),
    PUBLIC("GetActiveMaster", get_server, empty_msg, get_active_master_response, 0),
    PUBLIC("GetBootstrapNodes", get_server, empty_msg, get_active_master_response, 0),
    PUBLIC("GetMasters", get_masters, empty_msg, get_masters_response, 0),
    PUBLIC("GetMetaRegionLocations", get_meta_locations, empty_msg, get_meta_region_locations_response, 0),
    CALL("GetClusterStatus", get_cluster_status, empty_msg, cluster_status_response, 0),
    PUBLIC("IsMasterRunning", get_flag, empty_msg, flag, TRUE),
    CALL("IsMasterInMaintenanceMode", get_flag, empty_msg, flag, FALSE),
    CALL("IsBalancerEnabled", get_flag, empty_msg, flag, FALSE),
    CALL("getProcedureResult", get_procedure_result, number, number, 0),

    CHANGE("CreateTable", create_table, create_table_request, 0),
    CHANGE("EnableTable", change_table, table_request, RG_TABLE_ENABLE),
    CHANGE("DisableTable", change_table, table_request, RG_TABLE_DISABLE),
    CHANGE("DeleteTable", change_table, table_request, RG_TABLE_DELETE),
    CHANGE("truncateTable", truncate_table, truncate_request, 0),
    CHANGE("ModifyTable", modify_table, schema_request, 0),
    CHANGE("AddColumn", change_family, family_request, RG_TABLE_ADD_FAMILY),
    CHANGE("ModifyColumn", change_family, family_request, RG_TABLE_REPLACE_FAMILY),
    CHANGE("DeleteColumn", delete_family, family_name_request, 0),
    CALL("GetTableState", get_table_state, table_question, table_state_response, 0),
    CALL("GetSchemaAlterStatus", get_alter_status, table_question, alter_status, 0),
    CALL("GetTableNames", list_table_names, table_names_request, table_names, RG_RPC_NAMES_ONLY),
    CALL("GetTableDescriptors", list_schemas, schemas_request, schemas, RG_RPC_IN_FULL),
    CALL("ListTableNamesByNamespace", list_tables_in_namespace, namespace_question, table_names, RG_RPC_NAMES_ONLY),
    CALL("ListTableDescriptorsByNamespace", list_tables_in_namespace, namespace_question, schemas, RG_RPC_IN_FULL),
    CALL("ListTableNamesByState", list_tables_by_state, flag, table_names, RG_RPC_NAMES_ONLY),
    CALL("ListTableDescriptorsByState", list_tables_by_state, flag, schemas, RG_RPC_IN_FULL),

    CHANGE("CreateNamespace", create_namespace, namespace_request, 0),
    CHANGE("ModifyNamespace", modify_namespace, namespace_request, 0),
    CHANGE("DeleteNamespace", delete_namespace, namespace_name_request, 0),
    CALL("GetNamespaceDescriptor", describe_namespace, namespace_question, namespaces, 0),
    CALL("ListNamespaces", list_namespaces, empty_msg, namespace_names, RG_RPC_NAMES_ONLY),
    CALL("ListNamespaceDescriptors", list_namespaces, empty_msg, namespaces, RG_RPC_IN_FULL),

    START("Snapshot", take_snapshot, snapshot_request),
    CALL("IsSnapshotDone", is_snapshot_done, snapshot_question, flag, 0),
    CALL("GetCompletedSnapshots", list_snapshots, empty_msg, snapshots, 0),
    CHANGE("RestoreSnapshot", restore_snapshot, snapshot_request, 0),
    CALL("DeleteSnapshot", delete_snapshot, snapshot_question, empty_msg, 0),

    CHANGE("SplitRegion", split_region, split_request, 0),
    CHANGE("MergeTableRegions", merge_regions, merge_request, 0),
    CHANGE("FlushTable", flush_table, table_question, 0),
    START("ExecProcedure", run_named_procedure, named_procedure_request),
    CALL("IsProcedureDone", get_flag, empty_msg, flag, TRUE),
    CALL("FlushRegion", flush_region, region_question, number, 0),
    CALL("CompactRegion", compact_region, compact_request, empty_msg, 0),
    CALL("GetRegionInfo", describe_region, region_question, regions, 0),
    CALL("GetOnlineRegion", list_regions, empty_msg, regions, 0),
    CALL("GetRegionLoad", get_region_loads, region_loads_request, region_loads, 0),
};

static const Method *find(RgSlice name) {
  for (const Method *method = methods; method < methods + G_N_ELEMENTS(methods); method++) {
    if (rg_slice_equal(name, rg_slice_of_text(method->name)))
      return method;
  }
  return NULL;
}

static gboolean refuse(RgSlice name, GError **error) {
  static const struct {
    const char *word, *reason;
  } reasons[] = {
      {"Service", ": it runs no coprocessors"},
      {"Replicat", ": it does not replicate"},
      {"BulkLoad", ": it has no HFiles; write the rows with puts or `rowgate import`"},
  };
  g_autofree char *shown = rg_slice_show(name);
  const char *reason = "";
  for (gsize i = 0; i < G_N_ELEMENTS(reasons); i++)
    reason = strstr(shown, reasons[i].word) ? reasons[i].reason : reason;
  return rg_fail(error, RG_ERROR_UNSUPPORTED, "The method '%s' is not supported by rowgate%s", shown, reason);
}

static guint64 number_field(const ProtobufCMessage *message, const char *name) {
  const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
  return field ? G_STRUCT_MEMBER(guint64, message, field->offset) : 0;
}

static gboolean run_once(RgRpcCall *call, const Method *method, GError **error) {
  ((Rpc__Number *)call->response)->value = method->number;
  RgNonce nonce = {number_field(call->request, "nonce_group"), number_field(call->request, "nonce"), call->store};
  gboolean is_repeat;
  if (!rg_nonces_begin(call->cluster->nonces, nonce, &is_repeat, NULL, error))
    return FALSE;
  if (is_repeat)
    return TRUE;
  gboolean done = method->handle(call, error);
  rg_nonces_end(call->cluster->nonces, nonce, done, NULL);
  return done;
}

static gboolean charge(gpointer net, gsize total_bytes, GError **error) {
  return rg_call_charge(net, total_bytes, error);
}

gboolean rg_rpc_methods_run(RgRpcCall *call, RgSlice name, RgSlice request, GError **error) {
  const Method *method = find(name);
  rg_call_begin(call->net, FRONT_END, method ? method->name : "unknown");
  if (method == NULL)
    return refuse(name, error);
  if (!method->is_public && !rg_call_check_login(call->net, error))
    return FALSE;
  gsize max_bytes = request.len + MIN(call->net->max_reply_bytes, (gsize)MAX_OVERHEAD_BYTES);
  call->request = rg_protobuf_unpack_charged(method->request, request, method->name, &call->arena, max_bytes, charge,
                                             call->net, error);
  if (call->request == NULL)
    return FALSE;
  call->variant = method->variant;
  call->response = rg_rpc_new(&call->arena, method->response);
  return method->number != 0 ? run_once(call, method, error) : method->handle(call, error);
}
