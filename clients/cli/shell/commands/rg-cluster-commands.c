/* Commands for cluster features that a single server lacks. Operators' scripts often call the harmless ones, such as
 * balance_switch, around their real work, so those succeed. */
#include "clients/cli/shell/commands/rg-shell-command.h"

gboolean rg_check_is_one_server(const RgInvocation *call, GError **error) {
  if (rg_store_supports(rg_store_of(call), RG_STORE_STATUS)) {
    g_autoptr(RgStoreStatus) status = rg_store_get_status(rg_store_of(call), error);
    if (status == NULL || !status->is_cluster)
      return status != NULL;
  }
  return rg_refuse(error, RG_SCRIPT_ARGUMENT, "On an HBase cluster, %s needs HBase's own shell", call->name);
}

/* There is no balancer, so it is always off and never runs. */
static RgValue *run_balancer(const RgInvocation *call, GError **error) {
  if (!rg_check_is_one_server(call, error))
    return NULL;
  gboolean is_switch = g_str_equal(call->name, "balance_switch");
  rg_output_line(rg_output_of(call), "%sfalse", is_switch ? "Previous balancer state : " : "");
  return rg_value_new_boolean(FALSE);
}

/* Every region is on the one server already. The flush only checks that the region exists and is healthy. */
static RgValue *run_assign(const RgInvocation *call, GError **error) {
  RgRegionChange change = {.action = RG_REGION_FLUSH, .region = rg_argument(call, 0)};
  return rg_nil_if(rg_check_is_one_server(call, error) && rg_store_change_regions(rg_store_of(call), &change, error));
}

static RgValue *refuse_security(const RgInvocation *call, GError **error) {
  return rg_nil_if(rg_check_is_one_server(call, error) &&
                   rg_refuse(error, RG_SCRIPT_ARGUMENT,
                             "DISABLED: Security features are not available in the shell; see `rowgate user --help`"));
}

static RgValue *refuse_feature(const RgInvocation *call, GError **error) {
  return rg_nil_if(rg_check_is_one_server(call, error) &&
                   rg_refuse(error, RG_SCRIPT_ARGUMENT, "DISABLED: rowgate has no %s",
                             strstr(call->name, "quota") ? "quotas" : "replication"));
}

const RgCommand rg_cluster_commands[] = {
    {"balance_switch", "v", run_balancer, 0, "Prints false: one server has nothing to balance.\nbalance_switch false"},
    {"balancer", "|v", run_balancer, 0, NULL},
    {"balancer_enabled", "", run_balancer, 0, NULL},
    {"assign", "s", run_assign, 0,
     "Checks that a region exists; it stays on the one server.\nassign '7e13da9ebcfddcff0d22a86891fabeb2'"},
    {"move", "s|s", run_assign, 0, NULL},
    {"grant", "*", refuse_security, 0, "Fails: rights are given with `rowgate user`, on the server's machine."},
    {"revoke", "*", refuse_security, 0, NULL},
    {"user_permission", "*", refuse_security, 0, NULL},
    {"add_peer", "*", refuse_feature, 0, "Fails: rowgate has no replication."},
    {"list_peers", "*", refuse_feature, 0, NULL},
    {"set_quota", "*", refuse_feature, 0, "Fails: rowgate has no quotas."},
    {"list_quotas", "*", refuse_feature, 0, NULL},
    {0},
};
