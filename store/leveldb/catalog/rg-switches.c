#include "store/leveldb/catalog/rg-switches.h"

#include "base/rg-error.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/rg-table-policy.h"

/* As in HBase, the others are on again after a restart. */
static const char *const file_names[RG_N_SWITCHES] = {
    [RG_SWITCH_SPLIT] = "split.off",
    [RG_SWITCH_MERGE] = "merge.off",
    [RG_SWITCH_SNAPSHOT_CLEANUP] = "snapshot-cleanup.off",
    [RG_SWITCH_BALANCER] = "balancer.off",
    [RG_SWITCH_NORMALIZER] = "normalizer.off",
    [RG_SWITCH_RPC_THROTTLE] = "rpc-throttle.off",
    [RG_SWITCH_PEER_MODIFICATION] = "peer-modification.off",
};

void rg_switches_load(RgSwitches *self, const char *dir) {
  self->dir = dir;
  for (RgSwitch which = 0; which < RG_N_SWITCHES; which++) {
    g_autofree char *path = file_names[which] ? g_build_filename(dir, file_names[which], NULL) : NULL;
    self->is_off[which] = path != NULL && g_file_test(path, G_FILE_TEST_EXISTS);
  }
}

static gboolean save(const RgSwitches *self, const char *file_name, gboolean on, GError **error) {
  g_autofree char *path = g_build_filename(self->dir, file_name, NULL);
  gboolean saved = on ? !g_file_test(path, G_FILE_TEST_EXISTS) || rg_disk_remove(path, error)
                      : rg_disk_write_file(path, rg_slice("", 0), error);
  return saved && rg_disk_sync_dir(self->dir, error);
}

gboolean rg_switches_set(RgSwitches *self, RgSwitch which, gboolean on, gboolean *was_on, GError **error) {
  RG_HOLD(&self->lock);
  if (file_names[which] != NULL && !save(self, file_names[which], on, error))
    return FALSE;
  *was_on = !atomic_exchange(&self->is_off[which], !on);
  return TRUE;
}

gboolean rg_switches_check_split(const RgSwitches *self, const RgSchema *schema, GError **error) {
  if (self->is_off[RG_SWITCH_SPLIT])
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "Cannot split regions of %s: the split switch is off", schema->name);
  return rg_table_policy_check_split(schema, error);
}

gboolean rg_switches_check_merge(const RgSwitches *self, const RgSchema *schema, GError **error) {
  if (self->is_off[RG_SWITCH_MERGE])
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "Cannot merge regions of %s: the merge switch is off", schema->name);
  return rg_table_policy_check_merge(schema, error);
}

gboolean rg_switches_may_compact(const RgSwitches *self, const RgSchema *schema) {
  return !self->is_off[RG_SWITCH_COMPACTION] && rg_table_policy_may_compact(schema);
}
