/* HBase's procedures that are started by name. Clients before 2.6 flush a table with one. */
#include "server/hbase-rpc/admin/rg-rpc-admin.h"

#define FLUSH "flush-table-proc"
#define SNAPSHOT "online-snapshot"

static const Rpc__ProcedureDescription *procedure_of(const RgRpcCall *call) {
  return ((const Rpc__ExecProcedureRequest *)call->request)->procedure;
}

static gboolean refuse(const Rpc__ProcedureDescription *procedure, GError **error) {
  g_autofree char *shown = rg_slice_show(rg_slice_of_field(procedure->signature));
  return rg_fail(error, RG_ERROR_UNSUPPORTED, "The procedure '%s' is not supported", shown);
}

gboolean rg_rpc_run_named_procedure(RgRpcCall *call, GError **error) {
  const Rpc__ProcedureDescription *procedure = procedure_of(call);
  RgSlice instance = rg_slice_of_field(procedure->instance);
  RG_RPC_SET((Rpc__ExecProcedureResponse *)call->response, expected_timeout, RG_RPC_EXPECTED_WAIT_MS);
  if (rg_rpc_field_is(procedure->signature, FLUSH))
    return rg_rpc_flush(call, instance, error);
  if (!rg_rpc_field_is(procedure->signature, SNAPSHOT))
    return refuse(procedure, error);
  RgSlice table = rg_rpc_attribute(procedure->configuration, procedure->n_configuration, "table");
  call->net->table = table;
  return rg_store_change_snapshot(call->store, RG_SNAPSHOT_TAKE, instance, table, error);
}

gboolean rg_rpc_is_named_procedure_done(RgRpcCall *call, GError **error) {
  const Rpc__ProcedureDescription *procedure = procedure_of(call);
  *rg_rpc_flag_of(call) = TRUE;
  if (!rg_rpc_field_is(procedure->signature, SNAPSHOT))
    return rg_rpc_field_is(procedure->signature, FLUSH) || refuse(procedure, error);
  g_autoptr(RgSnapshotInfo) info =
      rg_store_describe_snapshot(call->store, rg_slice_of_field(procedure->instance), error);
  return info != NULL;
}
