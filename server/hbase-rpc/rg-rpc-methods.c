/* One table serves all of HBase's services, since only one method name has two meanings. */
#include "server/hbase-rpc/admin/rg-rpc-admin.h"
#include "server/hbase-rpc/data/rg-rpc-data.h"
#include "server/hbase-rpc/rg-rpc-refusals.h"
#include "server/hbase-rpc/rg-rpc-session.h"

/* What reading a request may take beyond its own size. */
enum { MAX_OVERHEAD_BYTES = 96 * 1024 * 1024 };

typedef enum {
  NO_LOGIN = 1 << 0,    /* a client bootstraps with it, and would retry a refusal for minutes instead of failing */
  READS_ALL = 1 << 1,   /* needs the right to administer everything, which the store would not check */
  CHANGES_ALL = 1 << 2, /* the same, and a server that is not read-only */
  LOCAL_ONLY = 1 << 3,  /* its answer is true of one server, but not of a cluster behind it */
  PROCEDURE = 1 << 4,   /* answers with the id of a procedure */
  POLLED = 1 << 5,      /* answers with how long the client should poll for the end */
} Flags;

typedef struct {
  const char *name;
  RgRpcHandler *handle;
  const ProtobufCMessageDescriptor *request;
  const ProtobufCMessageDescriptor *response;
  int variant;
  Flags flags;
} Method;

#define FLAG is_balancer_enabled_response
#define DESCRIPTOR(type) &rpc__##type##__descriptor
#define ROW(name, handler, request, response, variant, flags) \
  { name, rg_rpc_##handler, DESCRIPTOR(request), DESCRIPTOR(response), variant, flags }
#define CALL(name, handler, request, response, variant) ROW(name, handler, request, response, variant, 0)
#define PUBLIC(name, handler, request, response, variant) ROW(name, handler, request, response, variant, NO_LOGIN)
#define CHANGE(name, handler, request, variant) ROW(name, handler, request, create_table_response, variant, PROCEDURE)
#define GET_SWITCH(name, which) CALL(name, get_switch, empty_msg, FLAG, RG_SWITCH_##which)
#define SET_SWITCH(name, which) CALL(name, set_switch, set_snapshot_cleanup_request, FLAG, RG_SWITCH_##which)
/* For one server, these have nothing to list or to do. The response is empty, false or zero. */
#define NOTHING(name, response, flags) ROW(name, get_defaults, empty_msg, response, 0, LOCAL_ONLY | (flags))

/* The frequent ones come first. */
static const Method methods[] = {
    CALL("Get", get, get_request, get_response, 0),
    CALL("Mutate", mutate, mutate_request, mutate_response, 0),
    CALL("Multi", multi, multi_request, multi_response, 0),
    PUBLIC("Scan", scan, scan_request, scan_response, 0),
    ROW("ReplicateWALEntry", replicate, replicate_walentry_request, empty_msg, 0, LOCAL_ONLY),

    PUBLIC("GetClusterId", get_cluster_id, empty_msg, cluster_id, 0),
    PUBLIC("GetConnectionRegistry", get_cluster_id, empty_msg, cluster_id, 0),
    PUBLIC("GetActiveMaster", get_server, empty_msg, get_active_master_response, 0),
    PUBLIC("GetBootstrapNodes", get_server, empty_msg, get_active_master_response, 0),
    PUBLIC("GetMasters", get_masters, empty_msg, get_masters_response, 0),
    PUBLIC("GetMetaRegionLocations", get_meta_locations, empty_msg, get_meta_region_locations_response, 0),
    PUBLIC("IsMasterRunning", get_flag, empty_msg, FLAG, TRUE),
    CALL("GetClusterStatus", get_cluster_status, get_cluster_status_request, get_cluster_status_response, 0),
    CALL("GetServerInfo", get_server_info, empty_msg, get_server_info_response, 0),
    CALL("IsMasterInMaintenanceMode", get_flag, empty_msg, FLAG, FALSE),
    CALL("getProcedureResult", get_procedure_result, get_procedure_result_request, get_procedure_result_response, 0),

    CHANGE("CreateTable", create_table, create_table_request, 0),
    CHANGE("EnableTable", change_table, delete_table_request, RG_TABLE_ENABLE),
    CHANGE("DisableTable", change_table, delete_table_request, RG_TABLE_DISABLE),
    CHANGE("DeleteTable", change_table, delete_table_request, RG_TABLE_DELETE),
    CHANGE("truncateTable", truncate_table, truncate_table_request, 0),
    CHANGE("ModifyTable", modify_table, modify_table_request, 0),
    CHANGE("AddColumn", change_family, add_column_request, RG_TABLE_ADD_FAMILY),
    CHANGE("ModifyColumn", change_family, add_column_request, RG_TABLE_REPLACE_FAMILY),
    CHANGE("DeleteColumn", delete_family, delete_column_request, 0),
    CHANGE("ModifyTableStoreFileTracker", set_table_tracker, modify_table_store_file_tracker_request, 0),
    CHANGE("ModifyColumnStoreFileTracker", set_family_tracker, modify_column_store_file_tracker_request, 0),
    CALL("GetTableState", get_table_state, get_table_state_request, get_table_state_response, 0),
    CALL("GetSchemaAlterStatus", get_alter_status, get_table_state_request, get_schema_alter_status_response, 0),
    CALL("GetTableNames", list_table_names, get_table_names_request, get_table_names_response, RG_RPC_NAMES_ONLY),
    CALL("GetTableDescriptors", list_schemas, get_table_descriptors_request, get_table_descriptors_response,
         RG_RPC_IN_FULL),
    CALL("ListTableNamesByNamespace", list_tables_in_namespace, get_namespace_descriptor_request,
         get_table_names_response, RG_RPC_NAMES_ONLY),
    CALL("ListTableDescriptorsByNamespace", list_tables_in_namespace, get_namespace_descriptor_request,
         get_table_descriptors_response, RG_RPC_IN_FULL),
    CALL("ListTableNamesByState", list_tables_by_state, list_table_names_by_state_request, get_table_names_response,
         RG_RPC_NAMES_ONLY),
    CALL("ListTableDescriptorsByState", list_tables_by_state, list_table_names_by_state_request,
         get_table_descriptors_response, RG_RPC_IN_FULL),

    CHANGE("CreateNamespace", create_namespace, create_namespace_request, 0),
    CHANGE("ModifyNamespace", modify_namespace, create_namespace_request, 0),
    CHANGE("DeleteNamespace", delete_namespace, delete_namespace_request, 0),
    CALL("GetNamespaceDescriptor", describe_namespace, get_namespace_descriptor_request,
         list_namespace_descriptors_response, 0),
    CALL("ListNamespaces", list_namespaces, empty_msg, list_namespaces_response, RG_RPC_NAMES_ONLY),
    CALL("ListNamespaceDescriptors", list_namespaces, empty_msg, list_namespace_descriptors_response, RG_RPC_IN_FULL),

    ROW("Snapshot", take_snapshot, snapshot_request, snapshot_response, 0, POLLED),
    CALL("IsSnapshotDone", is_snapshot_done, delete_snapshot_request, FLAG, 0),
    CALL("GetCompletedSnapshots", list_snapshots, empty_msg, get_completed_snapshots_response, 0),
    CHANGE("RestoreSnapshot", restore_snapshot, restore_snapshot_request, 0),
    CALL("IsRestoreSnapshotDone", get_flag, empty_msg, FLAG, TRUE),
    CALL("DeleteSnapshot", delete_snapshot, delete_snapshot_request, empty_msg, 0),

    /* The second is that of HBase 1's region server. */
    CHANGE("SplitRegion", split_region, split_table_region_request, 0),
    CALL("SplitRegion", split_region_v1, split_region_request, empty_msg, 0),
    CHANGE("MergeTableRegions", merge_regions, merge_table_regions_request, 0),
    CALL("DispatchMergingRegions", merge_regions_v1, dispatch_merging_regions_request, empty_msg, 0),
    CHANGE("TruncateRegion", truncate_region, truncate_region_request, 0),
    ROW("MoveRegion", move_region, move_region_request, empty_msg, 0, LOCAL_ONLY | CHANGES_ALL),
    CHANGE("FlushTable", flush_table, flush_table_request, 0),
    CALL("ExecProcedure", run_named_procedure, exec_procedure_request, exec_procedure_response, 0),
    CALL("ExecProcedureWithRet", run_named_procedure, exec_procedure_request, exec_procedure_response, 0),
    CALL("IsProcedureDone", is_named_procedure_done, exec_procedure_request, FLAG, 0),
    CALL("FlushRegion", flush_region, flush_region_request, flush_region_response, 0),
    ROW("RollWALWriter", roll_wal, empty_msg, empty_msg, 0, LOCAL_ONLY | CHANGES_ALL),
    CALL("CompactRegion", compact_region, compact_region_request, empty_msg, 0),
    CALL("GetRegionInfo", describe_region, get_region_info_request, get_region_info_response, 0),
    CALL("GetOnlineRegion", list_regions, empty_msg, get_online_region_response, 0),
    CALL("GetRegionLoad", get_region_loads, get_region_load_request, get_region_load_response, 0),
    CALL("getLastMajorCompactionTimestamp", get_table_compaction_time, get_table_state_request,
         major_compaction_timestamp_response, 0),
    CALL("getLastMajorCompactionTimestampForRegion", get_region_compaction_time,
         major_compaction_timestamp_for_region_request, major_compaction_timestamp_response, 0),
    ROW("GetStoreFile", list_store_files, major_compaction_timestamp_for_region_request, empty_msg, 0, LOCAL_ONLY),
    ROW("ClearRegionBlockCache", clear_block_cache, empty_msg, clear_region_block_cache_response, 0, LOCAL_ONLY),

    CALL("IsSplitOrMergeEnabled", get_region_switch, is_split_or_merge_enabled_request, FLAG, 0),
    CALL("SetSplitOrMergeEnabled", set_region_switches, set_split_or_merge_enabled_request,
         set_split_or_merge_enabled_response, 0),
    SET_SWITCH("CompactionSwitch", COMPACTION),
    GET_SWITCH("IsSnapshotCleanupEnabled", SNAPSHOT_CLEANUP),
    SET_SWITCH("SwitchSnapshotCleanup", SNAPSHOT_CLEANUP),
    GET_SWITCH("IsBalancerEnabled", BALANCER),
    SET_SWITCH("SetBalancerRunning", BALANCER),
    GET_SWITCH("IsNormalizerEnabled", NORMALIZER),
    SET_SWITCH("SetNormalizerRunning", NORMALIZER),
    GET_SWITCH("IsCatalogJanitorEnabled", CATALOG_JANITOR),
    SET_SWITCH("EnableCatalogJanitor", CATALOG_JANITOR),
    GET_SWITCH("IsCleanerChoreEnabled", CLEANER_CHORE),
    SET_SWITCH("SetCleanerChoreRunning", CLEANER_CHORE),
    GET_SWITCH("IsRpcThrottleEnabled", RPC_THROTTLE),
    SET_SWITCH("SwitchRpcThrottle", RPC_THROTTLE),
    GET_SWITCH("IsReplicationPeerModificationEnabled", PEER_MODIFICATION),
    SET_SWITCH("ReplicationPeerModificationSwitch", PEER_MODIFICATION),

    ROW("GetSlowLogResponses", get_slow_log, slow_log_response_request, slow_log_responses, 0, READS_ALL),
    ROW("GetLargeLogResponses", get_defaults, empty_msg, empty_msg, 0, READS_ALL),
    ROW("GetLogEntries", get_log_entries, log_request, log_request, 0, READS_ALL),
    ROW("ClearSlowLogsResponses", clear_slow_log, empty_msg, FLAG, 0, CHANGES_ALL),

    /* One server is always balanced, so the balancer has run, and moved nothing, if it is on. */
    ROW("Balance", get_switch, empty_msg, FLAG, RG_SWITCH_BALANCER, LOCAL_ONLY | CHANGES_ALL),
    ROW("ClearDeadServers", clear_dead_servers, clear_dead_servers_request, clear_dead_servers_request, 0,
        LOCAL_ONLY | CHANGES_ALL),
    CALL("getSecurityCapabilities", get_defaults, empty_msg, security_capabilities_response, 0),
    NOTHING("Normalize", FLAG, CHANGES_ALL),
    NOTHING("RunCatalogScan", run_catalog_scan_response, CHANGES_ALL),
    NOTHING("RunCleanerChore", FLAG, CHANGES_ALL),
    NOTHING("RunHbckChore", FLAG, CHANGES_ALL),
    NOTHING("AbortProcedure", FLAG, CHANGES_ALL),
    NOTHING("FlushMasterStore", empty_msg, CHANGES_ALL),
    NOTHING("RecommissionRegionServer", empty_msg, CHANGES_ALL),
    NOTHING("GetProcedures", empty_msg, 0),
    NOTHING("ListProcedures", empty_msg, 0),
    NOTHING("GetLocks", empty_msg, 0),
    NOTHING("ListDecommissionedRegionServers", empty_msg, 0),
    NOTHING("ListReplicationPeers", empty_msg, 0),
    NOTHING("GetReplicationPeerModificationProcedures", empty_msg, 0),
    NOTHING("GetQuotaStates", empty_msg, 0),
    NOTHING("GetSpaceQuotaRegionSizes", empty_msg, 0),
    NOTHING("GetSpaceQuotaSnapshots", empty_msg, 0),
    NOTHING("GetCachedFilesList", empty_msg, 0),

    ROW("AddReplicationPeer", add_peer, empty_msg, empty_msg, 0, LOCAL_ONLY),
};

static const Method *find(const RgRpcCall *call, RgSlice name) {
  for (const Method *method = methods; method < methods + G_N_ELEMENTS(methods); method++) {
    if (rg_slice_equal(name, rg_slice_of_text(method->name)))
      return method->handle == rg_rpc_split_region && call->client.calls_admin_service ? method + 1 : method;
  }
  return NULL;
}

static gboolean check_allowed(RgRpcCall *call, const Method *method, GError **error) {
  if (!(method->flags & NO_LOGIN) && !rg_call_check_login(call->net, error))
    return FALSE;
  RgIntent intent = method->flags & CHANGES_ALL ? RG_INTENT_MODIFY : RG_INTENT_READ;
  if ((method->flags & (READS_ALL | CHANGES_ALL)) &&
      !rg_call_check(call->net, intent, RG_PERMISSION_ADMIN, RG_GLOBAL_SCOPE, error))
    return FALSE;
  return !(method->flags & LOCAL_ONLY) || rg_rpc_is_local(call) ||
         rg_fail(error, RG_ERROR_UNSUPPORTED, "The method '%s' is not supported under --cluster: ask HBase itself",
                 method->name);
}

static guint64 number_field(const ProtobufCMessage *message, const char *name) {
  const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
  return field ? G_STRUCT_MEMBER(guint64, message, field->offset) : 0;
}

static gboolean run_once(RgRpcCall *call, const Method *method, GError **error) {
  if (method->flags & PROCEDURE)
    RG_RPC_SET((Rpc__CreateTableResponse *)call->response, proc_id, RG_RPC_FINISHED_PROCEDURE);
  else
    ((Rpc__SnapshotResponse *)call->response)->expected_timeout = RG_RPC_EXPECTED_WAIT_MS;
  RgNonce nonce = {number_field(call->request, "nonce_group"), number_field(call->request, "nonce"), call->store};
  gboolean is_repeat;
  if (!rg_nonces_begin(call->cluster->nonces, nonce, &is_repeat, NULL, error))
    return FALSE;
  if (is_repeat)
    return TRUE;
  gboolean done = method->handle(call, error);
  if (!done && g_error_matches(*error, RG_ERROR, RG_ERROR_OUTCOME_UNKNOWN))
    rg_nonces_end_unknown(call->cluster->nonces, nonce);
  else
    rg_nonces_end(call->cluster->nonces, nonce, done, NULL);
  return done;
}

static gboolean charge(gpointer net, gsize total_bytes, GError **error) {
  return rg_call_charge(net, total_bytes, error);
}

static gboolean run(RgRpcCall *call, const Method *method, RgSlice request, GError **error) {
  gsize max_bytes = request.len + MIN(call->net->max_reply_bytes, (gsize)MAX_OVERHEAD_BYTES);
  call->request = rg_protobuf_unpack_charged(method->request, request, method->name, &call->arena, max_bytes, charge,
                                             call->net, error);
  if (call->request == NULL)
    return FALSE;
  call->variant = method->variant;
  call->response = rg_rpc_new(&call->arena, method->response);
  return method->flags & (PROCEDURE | POLLED) ? run_once(call, method, error) : method->handle(call, error);
}

gboolean rg_rpc_methods_run(RgRpcCall *call, RgSlice name, RgSlice request, GError **error) {
  static RgLogLimiter limiters[G_N_ELEMENTS(methods)];
  const Method *method = find(call, name);
  if (method == NULL)
    return rg_rpc_refuse_method(call, name, error);
  rg_call_begin(call->net, RG_RPC_FRONT_END, method->name);
  if (check_allowed(call, method, error) && run(call, method, request, error))
    return TRUE;
  if (g_error_matches(*error, RG_ERROR, RG_ERROR_UNSUPPORTED))
    rg_rpc_log_refusal(call, method->name, *error, &limiters[method - methods]);
  return FALSE;
}
