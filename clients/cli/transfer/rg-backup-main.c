/* `rowgate backup`. The backup is built in DEST/unfinished-backup/. When it is complete, its files are moved up into
 * DEST, the FORMAT file last. Until then DEST is neither empty nor a data directory, so `rowgate serve` refuses it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/rg-path.h"
#include "clients/cli/transfer/rg-copy.h"
#include "clients/cli/transfer/rg-source.h"
#include "clients/cli/transfer/rg-transfer.h"
#include "store/leveldb/rg-local-store.h"

#define UNFINISHED "unfinished-backup"
#define FORMAT_FILE "FORMAT"

enum { STORE_MEMORY_BYTES = 128 * 1024 * 1024 };

static RgEndpoint endpoint = {.is_thrift_only = TRUE};
static int jobs = RG_DEFAULT_JOBS;
static gboolean partial;

static const RgTransferUsage usage = {
    "DEST",
    "Copies all tables and snapshots of a running rowgate into the new or empty directory DEST on this machine.\n"
    "`rowgate serve --data DEST` opens it.",
    1,
    1,
    {&endpoint}};

static const GOptionEntry entries[] = {
    {"jobs", 0, 0, G_OPTION_ARG_INT, &jobs, "Regions to work on at a time (4)", "N"},
    {"partial", 0, 0, G_OPTION_ARG_NONE, &partial, "Succeed even if some tables or snapshots cannot be read", NULL},
    {0},
};

static gboolean fail_on(const char *verb, const char *path, GError **error) {
  return rg_fail(error, RG_ERROR_IO, "cannot %s %s: %s", verb, path, g_strerror(errno));
}

static gboolean make_work_dir(const char *dest, const char *work_dir, GError **error) {
  g_autoptr(GDir) dir = g_dir_open(dest, 0, NULL);
  for (const char *name; dir != NULL && (name = g_dir_read_name(dir)) != NULL;) {
    if (g_file_test(work_dir, G_FILE_TEST_EXISTS))
      return rg_fail(error, RG_ERROR_IO,
                     "%s holds a backup that is unfinished or still running: remove it, or name another directory",
                     dest);
    if (!g_str_equal(name, "lost+found"))
      return rg_fail(error, RG_ERROR_IO, "%s is not empty, and a backup overwrites nothing: name a new directory",
                     dest);
  }
  return g_mkdir_with_parents(work_dir, 0777) == 0 || fail_on("make the directory", dest, error);
}

static gboolean sync_disk(const char *path, GError **error) {
  int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  gboolean ok = (fd >= 0 && syncfs(fd) == 0) || fail_on("sync", path, error);
  if (fd >= 0)
    close(fd);
  return ok;
}

static gboolean move_up(const char *dest, const char *name, GError **error) {
  g_autofree char *from = g_build_filename(dest, UNFINISHED, name, NULL), *to = g_build_filename(dest, name, NULL);
  return rename(from, to) == 0 || fail_on("move", from, error);
}

static gboolean publish(const char *dest, const char *work_dir, GError **error) {
  g_autoptr(GDir) dir = g_dir_open(work_dir, 0, error);
  if (dir == NULL)
    return FALSE;
  for (const char *name = g_dir_read_name(dir); name != NULL; name = g_dir_read_name(dir)) {
    if (!g_str_equal(name, FORMAT_FILE) && !move_up(dest, name, error))
      return FALSE;
  }
  return sync_disk(dest, error) && move_up(dest, FORMAT_FILE, error) &&
         (rmdir(work_dir) == 0 || fail_on("remove", work_dir, error)) && sync_disk(dest, error);
}

static gboolean fail_unfinished(GError **error) {
  return rg_fail(error, RG_ERROR_IO, "the backup is unfinished, and cannot be used");
}

/* Counts in @n_missing those that the server cannot give. */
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

/* An older server has no switches, which is as if all were on. */
static gboolean copy_switch(const RgCopy *copy, RgSwitch which, GError **error) {
  gboolean is_on, was_on;
  g_autoptr(GError) failure = NULL;
  if (!rg_store_get_switch(copy->from, which, &is_on, &failure))
    return failure->code == RG_ERROR_UNSUPPORTED || rg_fail_with(error, g_steal_pointer(&failure));
  return is_on || rg_store_set_switch(copy->to, which, FALSE, &was_on, error);
}

/* The switches come last, as loading may need splits; but one of them decides whether expired snapshots are kept. */
static gboolean copy_store(RgStore *from, const char *work_dir, guint *n_missing_snapshots, GError **error) {
  g_autoptr(RgStore) to = rg_local_store_open(work_dir, &(RgLocalOptions){.memory_bytes = STORE_MEMORY_BYTES}, error);
  RgCopy copy = {.from = from, .to = to, .jobs = (guint)jobs, .is_backup = TRUE, .all_tables = TRUE};
  gboolean ok = to != NULL && copy_switch(&copy, RG_SWITCH_SNAPSHOT_CLEANUP, error) &&
                copy_snapshots(&copy, n_missing_snapshots, error) && copy_tables(&copy, error);
  for (RgSwitch which = 0; ok && which < RG_N_SWITCHES; which++)
    ok = copy_switch(&copy, which, error);
  return ok;
}

static int report(RgStore *from, const char *dest, guint n_missing_snapshots) {
  gboolean has_all_tables = rg_may_read_every_table(from);
  const char *state = !has_all_tables
                          ? "holds only the tables that this client may read, as it lacks the right 'read' on '*'"
                      : n_missing_snapshots > 0 ? "holds every table, but no snapshot"
                                                : "is complete";
  printf("The backup %s: `rowgate serve --data %s` opens it.\n", state, dest);
  if (partial || (has_all_tables && n_missing_snapshots == 0))
    return EXIT_SUCCESS;
  rg_transfer_warn("%s missing. If that is intended, say --partial",
                   has_all_tables ? "snapshots are" : "tables may be");
  return EXIT_FAILURE;
}

int rg_backup_main(G_GNUC_UNUSED int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  if (!rg_transfer_parse_args(&usage, entries, argv, &error) || !rg_transfer_check_jobs(jobs, &error))
    return rg_transfer_fail_usage(error);
  const char *dest = argv[1], *address = rg_endpoint_address(&endpoint);
  g_autoptr(RgStore) from = rg_endpoint_open(&endpoint, &error);
  if (from != NULL && !rg_store_supports(from, RG_STORE_DISABLED_TABLES | RG_STORE_CELL_TTLS))
    g_set_error(&error, RG_ERROR, RG_ERROR_UNSUPPORTED, "%s is not rowgate; `rowgate copy` takes tables from HBase",
                address);
  if (from != NULL && error == NULL && *dest == '\0')
    g_set_error(&error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "DEST is an empty name");
  g_autofree char *work_dir = g_build_filename(dest, UNFINISHED, NULL);
  guint n_missing_snapshots = 0;
  if (error != NULL || !rg_path_check_local(dest, &error) || !make_work_dir(dest, work_dir, &error) ||
      !copy_store(from, work_dir, &n_missing_snapshots, &error) || !publish(dest, work_dir, &error))
    return rg_transfer_fail(error);
  return report(from, dest, n_missing_snapshots);
}
