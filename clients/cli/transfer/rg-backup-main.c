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
    "Copies all tables of a running rowgate into the new or empty directory DEST on this machine.\n"
    "`rowgate serve --data DEST` opens it.",
    1,
    1,
    {&endpoint}};

static const GOptionEntry entries[] = {
    {"jobs", 0, 0, G_OPTION_ARG_INT, &jobs, "Regions to work on at a time (4)", "N"},
    {"partial", 0, 0, G_OPTION_ARG_NONE, &partial, "Succeed even if this client may not read every table", NULL},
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

static gboolean copy_all_tables(RgStore *from, const char *work_dir, GError **error) {
  g_autoptr(RgStore) to = rg_local_store_open(work_dir, &(RgLocalOptions){.memory_bytes = STORE_MEMORY_BYTES}, error);
  RgCopy copy = {.from = from, .to = to, .jobs = (guint)jobs, .is_backup = TRUE, .all_tables = TRUE};
  g_autoptr(GPtrArray) schemas = to ? rg_store_list_tables(from, error) : NULL;
  if (schemas == NULL || !rg_copy_namespaces(&copy, NULL, error))
    return FALSE;
  for (guint i = 0; i < schemas->len; i++) {
    if (!rg_copy_table(&copy, ((RgSchema *)schemas->pdata[i])->name))
      return rg_fail(error, RG_ERROR_IO, "the backup is unfinished, and cannot be used");
  }
  return TRUE;
}

/* The server has no call that reads a snapshot. */
static void warn_of_snapshots(RgStore *from) {
  g_autoptr(GPtrArray) snapshots = rg_store_list_snapshots(from, NULL);
  for (guint i = 0; snapshots != NULL && i < snapshots->len; i++)
    rg_transfer_warn("the snapshot %s is not in the backup, which holds only tables. To keep it, clone it first",
                     ((RgSnapshotInfo *)snapshots->pdata[i])->name);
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
  if (error != NULL || !rg_path_check_local(dest, &error) || !make_work_dir(dest, work_dir, &error) ||
      !copy_all_tables(from, work_dir, &error) || !publish(dest, work_dir, &error))
    return rg_transfer_fail(error);
  warn_of_snapshots(from);
  gboolean is_complete = rg_may_read_every_table(from);
  printf("The backup %s: `rowgate serve --data %s` opens it.\n",
         is_complete ? "is complete"
                     : "holds only the tables that this client may read, as it lacks the right 'read' on '*'",
         dest);
  if (is_complete || partial)
    return EXIT_SUCCESS;
  rg_transfer_warn("tables may be missing. If that is intended, say --partial");
  return EXIT_FAILURE;
}
