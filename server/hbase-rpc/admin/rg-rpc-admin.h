/* rg-rpc-admin.h: the methods of HBase's MasterService, AdminService and ClientMetaService.
 *
 * HBase answers a change with the id of a procedure, which the client then polls. Here a change is complete before
 * its reply, so one id stands for all of them. Threads: the one that runs the call. */
#pragma once

#include "server/hbase-rpc/data/rg-rpc-region.h"
#include "store/hbase-wire/rg-rpc-schema.h"

G_BEGIN_DECLS

enum { RG_RPC_FINISHED_PROCEDURE = 1 };

/* How long a client should poll for the end of a snapshot or a named procedure. */
enum { RG_RPC_EXPECTED_WAIT_MS = 60000 };

/* Variants of the methods that list. */
enum { RG_RPC_IN_FULL, RG_RPC_NAMES_ONLY };

/* Tables. The variant of change_table and change_family is an RgTableAction. */
RgRpcHandler rg_rpc_create_table, rg_rpc_change_table, rg_rpc_truncate_table, rg_rpc_modify_table, rg_rpc_change_family,
    rg_rpc_delete_family, rg_rpc_set_table_tracker, rg_rpc_set_family_tracker, rg_rpc_get_table_state,
    rg_rpc_get_alter_status;
RgRpcHandler rg_rpc_list_table_names, rg_rpc_list_schemas, rg_rpc_list_tables_in_namespace, rg_rpc_list_tables_by_state;

/* Namespaces and snapshots. */
RgRpcHandler rg_rpc_create_namespace, rg_rpc_modify_namespace, rg_rpc_delete_namespace, rg_rpc_describe_namespace,
    rg_rpc_list_namespaces;
RgRpcHandler rg_rpc_take_snapshot, rg_rpc_is_snapshot_done, rg_rpc_list_snapshots, rg_rpc_restore_snapshot,
    rg_rpc_delete_snapshot;

/* Changes to regions. Those with `v1` are HBase 1's. */
RgRpcHandler rg_rpc_split_region, rg_rpc_split_region_v1, rg_rpc_merge_regions, rg_rpc_merge_regions_v1,
    rg_rpc_truncate_region, rg_rpc_move_region, rg_rpc_flush_table, rg_rpc_flush_region, rg_rpc_roll_wal,
    rg_rpc_compact_region;

/* Procedures that are started by name. */
RgRpcHandler rg_rpc_run_named_procedure, rg_rpc_is_named_procedure_done;

/* Questions about regions. */
RgRpcHandler rg_rpc_describe_region, rg_rpc_list_regions, rg_rpc_get_region_loads, rg_rpc_get_table_compaction_time,
    rg_rpc_get_region_compaction_time, rg_rpc_list_store_files, rg_rpc_clear_block_cache;

/* The cluster. The variant of get_flag is its answer, and get_defaults leaves the response as it is. */
RgRpcHandler rg_rpc_get_flag, rg_rpc_get_defaults, rg_rpc_get_procedure_result, rg_rpc_get_cluster_id,
    rg_rpc_get_server, rg_rpc_get_server_info, rg_rpc_get_masters, rg_rpc_get_meta_locations, rg_rpc_get_cluster_status,
    rg_rpc_clear_dead_servers;

/* Switches. The variant of the first two is an RgSwitch. */
RgRpcHandler rg_rpc_get_switch, rg_rpc_set_switch, rg_rpc_get_region_switch, rg_rpc_set_region_switches,
    rg_rpc_add_peer;

/* Logs. */
RgRpcHandler rg_rpc_get_slow_log, rg_rpc_get_log_entries, rg_rpc_clear_slow_log;

/* Whether this server is all there is, rather than a gateway to a cluster. */
static inline gboolean rg_rpc_is_local(const RgRpcCall *call) {
  return rg_store_supports(call->store, RG_STORE_LOCAL_DATA);
}

/* The flag of a response that is one. */
static inline protobuf_c_boolean *rg_rpc_flag_of(const RgRpcCall *call) {
  return &((Rpc__IsBalancerEnabledResponse *)call->response)->enabled;
}

/* Returns: (transfer none): the canonical name, in the call's arena; or an unset slice for an illegal one. */
RgSlice rg_rpc_table_argument(RgRpcCall *call, const Rpc__TableName *name, GError **error);

/* Flushes all regions of @table. For hbase:meta there is nothing to do. */
gboolean rg_rpc_flush(RgRpcCall *call, RgSlice table, GError **error);

/* Like rg_store_list_regions(), but it also knows hbase:meta. */
GPtrArray *rg_rpc_regions_of(RgRpcCall *call, RgSlice table, GError **error);

/* Returns: (transfer none): the load of each region of @table or, if that is unset, of every enabled table. */
Rpc__RegionLoad **rg_rpc_measure_regions(RgRpcCall *call, RgSlice table, size_t *n_loads, GError **error);

G_END_DECLS
