/* HBase's switches, and commands for cluster features that a single server lacks. Operators' scripts often call the
 * harmless ones around their real work, so those succeed. */
#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/commands/rg-shell-command.h"

gboolean rg_check_is_one_server(const RgInvocation *call, GError **error) {
  if (rg_store_supports(rg_store_of(call), RG_STORE_STATUS)) {
    g_autoptr(RgStoreStatus) status = rg_store_get_status(rg_store_of(call), error);
    if (status == NULL || !status->is_cluster)
      return status != NULL;
  }
  return rg_refuse(error, RG_SCRIPT_UNSUPPORTED, "On an HBase cluster, %s needs HBase's own shell", call->name);
}

static RgValue *print_flag(const RgInvocation *call, const char *label, gboolean flag) {
  rg_output_line(rg_output_of(call), "%s%s", label, flag ? "true" : "false");
  return rg_value_new_boolean(flag);
}

/* Sets the switch if there is an argument at @index. Prints the state that it had. */
static RgValue *use_switch(const RgInvocation *call, RgSwitch which, guint index, const char *label, GError **error) {
  gboolean on = FALSE, was_on = FALSE;
  if (!rg_check_is_one_server(call, error))
    return NULL;
  if (index >= call->n_args)
    return rg_store_get_switch(rg_store_of(call), which, &on, error) ? print_flag(call, "", on) : NULL;
  if (!rg_value_get_flag(call->args[index], "The state", &on, error) ||
      !rg_store_set_switch(rg_store_of(call), which, on, &was_on, error))
    return NULL;
  return print_flag(call, label, was_on);
}

static RgValue *run_switch(const RgInvocation *call, GError **error) {
  static const struct {
    const char *prefix;
    RgSwitch which;
    const char *label;
  } switches[] = {
      {"balance", RG_SWITCH_BALANCER, "Previous balancer state : "},
      {"normalizer", RG_SWITCH_NORMALIZER, ""},
      {"catalogjanitor", RG_SWITCH_CATALOG_JANITOR, ""},
      {"cleaner_chore", RG_SWITCH_CLEANER_CHORE, ""},
      {"snapshot_cleanup", RG_SWITCH_SNAPSHOT_CLEANUP, "Previous snapshot cleanup state : "},
      {"compaction", RG_SWITCH_COMPACTION, ""},
      {"peer_modification", RG_SWITCH_PEER_MODIFICATION, "Previous peer modification state : "},
  };
  gsize i = 0;
  while (i + 1 < G_N_ELEMENTS(switches) && !g_str_has_prefix(call->name, switches[i].prefix))
    i++;
  return use_switch(call, switches[i].which, 0, switches[i].label, error);
}

static RgValue *run_split_or_merge_switch(const RgInvocation *call, GError **error) {
  gboolean is_split = g_str_equal(rg_argument_text(call, 0), "SPLIT");
  if (!is_split && !g_str_equal(rg_argument_text(call, 0), "MERGE"))
    return rg_nil_if(rg_value_refuse(call->args[0], "The switch", "'SPLIT' or 'MERGE'", error));
  return use_switch(call, is_split ? RG_SWITCH_SPLIT : RG_SWITCH_MERGE, 1, "", error);
}

static RgValue *run_throttle_switch(const RgInvocation *call, GError **error) {
  gboolean was_on = FALSE, on = g_str_has_prefix(call->name, "enable");
  if (!rg_store_set_switch(rg_store_of(call), RG_SWITCH_RPC_THROTTLE, on, &was_on, error))
    return NULL;
  return print_flag(call, "Previous rpc throttle state : ", was_on);
}

static RgValue *run_balancer(const RgInvocation *call, GError **error) {
  return rg_check_is_one_server(call, error) ? print_flag(call, "", FALSE) : NULL;
}

static RgValue *run_list_dead_servers(const RgInvocation *call, GError **error) {
  if (!rg_check_is_one_server(call, error))
    return NULL;
  RgValue *names = rg_value_new_array();
  rg_output_names(rg_output_of(call), "SERVERNAME", names);
  return names;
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
                   rg_refuse(error, RG_SCRIPT_UNSUPPORTED, "DISABLED: rowgate has no %s",
                             strstr(call->name, "quota") ? "quotas" : "replication"));
}

const RgCommand rg_cluster_commands[] = {
    {"balance_switch", "v", run_switch, 0,
     "Sets or reads a switch, and gives the state that it had.\nbalance_switch false\nbalancer_enabled"},
    {"balancer_enabled", "", run_switch, 0, NULL},
    {"normalizer_switch", "v", run_switch, 0, NULL},
    {"normalizer_enabled", "", run_switch, 0, NULL},
    {"catalogjanitor_switch", "v", run_switch, 0, NULL},
    {"catalogjanitor_enabled", "", run_switch, 0, NULL},
    {"cleaner_chore_switch", "v", run_switch, 0, NULL},
    {"cleaner_chore_enabled", "", run_switch, 0, NULL},
    {"snapshot_cleanup_switch", "v", run_switch, 0, NULL},
    {"snapshot_cleanup_enabled", "", run_switch, 0, NULL},
    {"compaction_switch", "v", run_switch, 0, NULL},
    {"peer_modification_switch", "v", run_switch, 0, NULL},
    {"peer_modification_enabled", "", run_switch, 0, NULL},
    {"enable_rpc_throttle", "", run_throttle_switch, 0, NULL},
    {"disable_rpc_throttle", "", run_throttle_switch, 0, NULL},
    {"splitormerge_switch", "sv", run_split_or_merge_switch, 0,
     "Sets or reads whether regions may split, or merge.\nsplitormerge_switch 'SPLIT', false\nsplitormerge_enabled "
     "'MERGE'"},
    {"splitormerge_enabled", "s", run_split_or_merge_switch, 0, NULL},
    {"balancer", "|v", run_balancer, 0, "Prints false: one server has nothing to balance.\nbalancer"},
    {"normalize", "|h", run_balancer, 0, NULL},
    {"list_deadservers", "", run_list_dead_servers, 0, "Lists none: there is one server.\nlist_deadservers"},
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
