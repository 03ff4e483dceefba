/* rg-rpc-admin.h: the methods of HBase's MasterService, AdminService and ClientMetaService.
 *
 * HBase answers a change with the id of a procedure, which the client then polls. Here a change is complete before
 * its reply, so one id stands for all of them. Threads: the one that runs the call. */
#pragma once

#include "server/hbase-rpc/call/rg-rpc-call.h"
#include "store/hbase-wire/rg-rpc-schema.h"

G_BEGIN_DECLS

enum { RG_RPC_FINISHED_PROCEDURE = 1 };

/* Variants of the methods that list. */
enum { RG_RPC_IN_FULL, RG_RPC_NAMES_ONLY };

/* Tables. The variant of change_table and change_family is an RgTableAction. */
RgRpcHandler rg_rpc_create_table, rg_rpc_change_table, rg_rpc_truncate_table, rg_rpc_modify_table, rg_rpc_change_family,
    rg_rpc_delete_family, rg_rpc_get_table_state, rg_rpc_get_alter_status;
RgRpcHandler rg_rpc_list_table_names, rg_rpc_list_schemas, rg_rpc_list_tables_in_namespace, rg_rpc_list_tables_by_state;

/* Namespaces and snapshots. */
RgRpcHandler rg_rpc_create_namespace, rg_rpc_modify_namespace, rg_rpc_delete_namespace, rg_rpc_describe_namespace,
    rg_rpc_list_namespaces;
RgRpcHandler rg_rpc_take_snapshot, rg_rpc_is_snapshot_done, rg_rpc_list_snapshots, rg_rpc_restore_snapshot,
    rg_rpc_delete_snapshot;

/* Regions. */
RgRpcHandler rg_rpc_split_region, rg_rpc_merge_regions, rg_rpc_flush_table, rg_rpc_run_named_procedure,
    rg_rpc_flush_region, rg_rpc_compact_region, rg_rpc_describe_region, rg_rpc_list_regions, rg_rpc_get_region_loads;

/* The cluster. The variant of get_flag is its answer. */
RgRpcHandler rg_rpc_get_flag, rg_rpc_get_procedure_result, rg_rpc_get_cluster_id, rg_rpc_get_server, rg_rpc_get_masters,
    rg_rpc_get_meta_locations, rg_rpc_get_cluster_status;

/* Returns: (transfer none): the canonical name, in the call's arena; or an unset slice for an illegal one. */
RgSlice rg_rpc_table_argument(RgRpcCall *call, const Rpc__TableName *name, GError **error);

/* Returns: (transfer none): the load of each region of @table or, if that is unset, of every enabled table. */
Rpc__RegionLoad **rg_rpc_measure_regions(RgRpcCall *call, RgSlice table, size_t *n_loads, GError **error);

G_END_DECLS
