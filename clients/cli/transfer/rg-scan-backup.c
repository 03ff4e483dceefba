#include "clients/cli/transfer/rg-scan-backup.h"

#include "clients/cli/transfer/rg-copy.h"
#include "clients/cli/transfer/rg-source.h"
#include "clients/cli/transfer/rg-transfer.h"

static gboolean fail_unfinished(GError **error) {
  return rg_fail(error, RG_ERROR_IO, "the backup is unfinished, and cannot be used");
}

static gboolean copy_snapshots(const RgCopy *copy, guint *n_missing, GError **error) {
  g_autoptr(GPtrArray) snapshots = rg_store_list_snapshots(copy->from, error);
  for (guint i = 0; snapshots != NULL && i < snapshots->len; i++) {
    const RgSnapshotInfo *snapshot = snapshots->pdata[i];
    g_autoptr(GError) failure = NULL;
    g_autoptr(RgSource) source = rg_source_open_snapshot(copy->from, snapshot, &failure);
    if (source == NULL && failure->code == RG_ERROR_UNSUPPORTED) {
      rg_transfer_warn(
          "the snapshot %s is not in the backup, as this server cannot give it. To keep it, clone it first",
          snapshot->name);
      ++*n_missing;
    } else if (!rg_copy_snapshot(copy, snapshot)) {
      return fail_unfinished(error);
    }
  }
  return snapshots != NULL;
}

static gboolean copy_tables(const RgCopy *copy, GError **error) {
  g_autoptr(GPtrArray) schemas = rg_store_list_tables(copy->from, error);
  if (schemas == NULL || !rg_copy_namespaces(copy, NULL, error))
    return FALSE;
  for (guint i = 0; i < schemas->len; i++) {
    if (!rg_copy_table(copy, ((RgSchema *)schemas->pdata[i])->name))
      return fail_unfinished(error);
  }
  return TRUE;
}

gboolean rg_scan_backup(RgStore *from, RgStore *to, guint jobs, guint *n_missing_snapshots, GError **error) {
  RgCopy copy = {.from = from, .to = to, .jobs = jobs, .is_backup = TRUE, .all_tables = TRUE};
  return copy_snapshots(&copy, n_missing_snapshots, error) && copy_tables(&copy, error);
}
