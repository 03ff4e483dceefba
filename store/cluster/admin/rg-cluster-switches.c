#include "store/cluster/admin/rg-master.h"
#include "store/cluster/rg-cluster-private.h"

static const struct {
  const char *get, *set;
} methods[RG_N_SWITCHES] = {
    [RG_SWITCH_SPLIT] = {"IsSplitOrMergeEnabled", "SetSplitOrMergeEnabled"},
    [RG_SWITCH_MERGE] = {"IsSplitOrMergeEnabled", "SetSplitOrMergeEnabled"},
    [RG_SWITCH_SNAPSHOT_CLEANUP] = {"IsSnapshotCleanupEnabled", "SwitchSnapshotCleanup"},
    [RG_SWITCH_BALANCER] = {"IsBalancerEnabled", "SetBalancerRunning"},
    [RG_SWITCH_NORMALIZER] = {"IsNormalizerEnabled", "SetNormalizerRunning"},
    [RG_SWITCH_CATALOG_JANITOR] = {"IsCatalogJanitorEnabled", "EnableCatalogJanitor"},
    [RG_SWITCH_CLEANER_CHORE] = {"IsCleanerChoreEnabled", "SetCleanerChoreRunning"},
    [RG_SWITCH_RPC_THROTTLE] = {"IsRpcThrottleEnabled", "SwitchRpcThrottle"},
    [RG_SWITCH_PEER_MODIFICATION] = {"IsReplicationPeerModificationEnabled", "ReplicationPeerModificationSwitch"},
};

static gboolean is_split_or_merge(RgSwitch which) {
  return which == RG_SWITCH_SPLIT || which == RG_SWITCH_MERGE;
}

/* The first field of every reply is the flag. A change is not resent, as the repeat would give the wrong earlier state.
 */
static gboolean ask(RgStore *store, RgClusterCall call, gboolean *answer, GError **error) {
  if (call.method == NULL)
    return rg_fail(error, RG_ERROR_UNSUPPORTED,
                   "The compaction switch is not supported under --cluster: ask HBase's region servers");
  g_auto(RgMaster) master = rg_master_of(store);
  call.reply_type = &rpc__is_balancer_enabled_response__descriptor;
  const Rpc__IsBalancerEnabledResponse *reply = rg_cluster_call_master(master.cluster, &call, &master.arena, error);
  *answer = reply != NULL && reply->enabled;
  return reply != NULL;
}

gboolean rg_cluster_get_switch(RgStore *store, RgSwitch which, gboolean *is_on, GError **error) {
  static const Rpc__EmptyMsg nothing = RPC__EMPTY_MSG__INIT;
  Rpc__IsSplitOrMergeEnabledRequest typed = RPC__IS_SPLIT_OR_MERGE_ENABLED_REQUEST__INIT;
  typed.switch_type = which == RG_SWITCH_MERGE;
  const void *request = is_split_or_merge(which) ? (const void *)&typed : &nothing;
  return ask(store, (RgClusterCall){.method = methods[which].get, .request = request}, is_on, error);
}

gboolean rg_cluster_set_switch(RgStore *store, RgSwitch which, gboolean on, gboolean *was_on, GError **error) {
  /* Without a type, this has the layout of the other switches' requests. */
  Rpc__SetSplitOrMergeEnabledRequest request = RPC__SET_SPLIT_OR_MERGE_ENABLED_REQUEST__INIT;
  gint32 type = which == RG_SWITCH_MERGE;
  request.enabled = on;
  request.switch_types = &type;
  request.n_switch_types = is_split_or_merge(which);
  RgClusterCall call = {.method = methods[which].set, .request = &request, .not_idempotent = TRUE};
  return ask(store, call, was_on, error);
}
