#include "server/hbase-rpc/rg-rpc-refusals.h"

#define NO_COPROCESSORS "it runs no coprocessors"
#define NO_HFILES "it has no HFiles; write the rows with puts or `rowgate import`"
#define NO_REPLICATION "it does not replicate to others"
#define NO_QUOTAS "it has no quotas"
#define NO_ACLS "its users and rights are in the file of --auth"
#define ONE_SERVER "one server holds all regions; disable the table to take them offline"
#define NO_REMOTE_STOP "stop it with a signal"

/* The metrics count these by name, and all others as one: a client must not be able to add labels. */
static const struct {
  const char *name, *reason;
} refused[] = {
    {"RemoveReplicationPeer", NO_REPLICATION},
    {"EnableReplicationPeer", NO_REPLICATION},
    {"DisableReplicationPeer", NO_REPLICATION},
    {"IsReplicationPeerEnabled", NO_REPLICATION},
    {"GetReplicationPeerConfig", NO_REPLICATION},
    {"UpdateReplicationPeerConfig", NO_REPLICATION},
    {"Replay", NO_REPLICATION},
    {"ExecService", NO_COPROCESSORS},
    {"ExecMasterService", NO_COPROCESSORS},
    {"ExecRegionServerService", NO_COPROCESSORS},
    {"BulkLoadHFile", NO_HFILES},
    {"PrepareBulkLoad", NO_HFILES},
    {"CleanupBulkLoad", NO_HFILES},
    {"SetQuota", NO_QUOTAS},
    {"SwitchExceedThrottleQuota", NO_QUOTAS},
    {"Grant", NO_ACLS},
    {"Revoke", NO_ACLS},
    {"GetUserPermissions", NO_ACLS},
    {"HasUserPermissions", NO_ACLS},
    {"AssignRegion", ONE_SERVER},
    {"UnassignRegion", ONE_SERVER},
    {"OfflineRegion", ONE_SERVER},
    {"CloseRegion", ONE_SERVER},
    {"DecommissionRegionServers", ONE_SERVER},
    {"Shutdown", NO_REMOTE_STOP},
    {"StopMaster", NO_REMOTE_STOP},
    {"StopServer", NO_REMOTE_STOP},
    {"UpdateConfiguration", "it does not read hbase-site.xml"},
    {"ClearCompactionQueues", "a compaction that was asked for cannot be cancelled"},
};

void rg_rpc_log_refusal(const RgRpcCall *call, const char *method, const GError *refusal, RgLogLimiter *limiter) {
  if (!rg_log_limiter_allows(limiter))
    return;
  g_autofree char *client = rg_peer_show(call->net->peer);
  g_message("Refused the RPC call %s from %s: %s", method, client, refusal->message);
}

gboolean rg_rpc_refuse_method(RgRpcCall *call, RgSlice name, GError **error) {
  static RgLogLimiter limiters[G_N_ELEMENTS(refused) + 1];
  gsize index = 0;
  while (index < G_N_ELEMENTS(refused) && !rg_slice_equal(name, rg_slice_of_text(refused[index].name)))
    index++;
  gboolean is_known = index < G_N_ELEMENTS(refused);
  const char *label = is_known ? refused[index].name : "unknown";
  rg_call_begin(call->net, RG_RPC_FRONT_END, label);
  g_autofree char *shown = rg_slice_show(name);
  g_set_error(error, RG_ERROR, RG_ERROR_UNSUPPORTED, "The method '%s' is not supported by rowgate%s%s", shown,
              is_known ? ": " : "", is_known ? refused[index].reason : "");
  rg_rpc_log_refusal(call, label, *error, &limiters[index]);
  return FALSE;
}
