/* `rowgate backup`: into a new data directory, or into an archive. */
#include <stdio.h>
#include <stdlib.h>

#include "base/rg-clock.h"
#include "base/rg-quantity.h"
#include "clients/cli/transfer/feed/rg-archiver.h"
#include "clients/cli/transfer/feed/rg-standby.h"
#include "clients/cli/transfer/rg-feed-progress.h"
#include "clients/cli/transfer/rg-new-dir.h"
#include "clients/cli/transfer/rg-scan-backup.h"
#include "clients/cli/transfer/rg-source.h"
#include "clients/cli/transfer/rg-transfer.h"
#include "store/leveldb/rg-local-standby.h"
#include "store/leveldb/rg-local-store.h"

enum { MAX_KEEP_DAYS = 36500 };

static RgEndpoint endpoint = {.is_thrift_only = TRUE};
static int jobs = RG_DEFAULT_JOBS;
static gboolean partial;
static char *archive_dir, *keep;
static RgArchiverOptions archiving;
static RgFeedProgress progress = {.verb = "backed up"};
static RgFeedSource source = {
    .retry_timeout_s = RG_FEED_RETRY_TIMEOUT_S, .observe = rg_feed_progress_observe, .observer = &progress};

static const RgTransferUsage usage = {
    "DEST [TABLE...], or --archive DIR",
    "Copies a running rowgate, as of one moment, into the new or empty directory DEST on this machine: all its\n"
    "tables, or those that are named, with their snapshots. `rowgate serve --data DEST` opens it.\n"
    "With --archive, it adds to an archive instead, from which `rowgate restore` gives any moment.",
    0,
    G_MAXINT,
    {&endpoint}};

static const GOptionEntry entries[] = {
    {"archive", 0, 0, RG_OPTION_TEXT, &archive_dir, "Add a base if this archive needs one, and then only changes",
     "DIR"},
    {"follow", 0, 0, G_OPTION_ARG_NONE, &archiving.follows, "Go on adding changes, within a second of each", NULL},
    {"keep", 0, 0, RG_OPTION_TEXT, &keep, "Remove what no restore to a time within so long needs, such as 7d", "TIME"},
    {"partial", 0, 0, G_OPTION_ARG_NONE, &partial, "Succeed even if some tables or snapshots cannot be read", NULL},
    {"jobs", 0, 0, G_OPTION_ARG_INT, &jobs, "Regions to read at a time from a server without a change feed (4)", "N"},
    {0},
};

static gboolean read_options(char **argv, GError **error) {
  if (!rg_transfer_parse_args(&usage, entries, argv, error) || !rg_transfer_check_jobs(jobs, error))
    return FALSE;
  if (archive_dir == NULL && (archiving.follows || keep != NULL))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--%s needs --archive DIR", keep ? "keep" : "follow");
  if (archive_dir == NULL)
    return argv[1] != NULL ||
           rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "it takes %s, but got 0 arguments", usage.operands);
  if (argv[1] != NULL || partial)
    return rg_fail(
        error, RG_ERROR_ILLEGAL_ARGUMENT,
        "an archive holds the whole server, so --archive cannot go with %s. `rowgate restore --table` picks a table",
        partial ? "--partial" : "DEST or a table");
  if (*archive_dir == '\0')
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--archive needs the name of a directory");
  return keep == NULL ||
         (rg_quantity_parse_ms(keep, &archiving.keep_ms) && archiving.keep_ms >= 1000 &&
          archiving.keep_ms <= MAX_KEEP_DAYS * G_TIME_SPAN_DAY / 1000 && !g_ascii_isdigit(keep[strlen(keep) - 1])) ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--keep takes a time such as 36h or 7d, from 1s to %dd, not '%s'",
                 MAX_KEEP_DAYS, keep);
}

static int add_to_archive(void) {
  g_autoptr(GError) error = NULL;
  if (archiving.follows) {
    source.retry_timeout_s = G_MAXINT;
    rg_feed_source_stop_on_signal(&source);
  }
  gint64 until_ms;
  gboolean ok = rg_archiver_run(archive_dir, &source, &archiving, &until_ms, &error);
  rg_feed_progress_finish(&progress, ok);
  if (!ok)
    return rg_transfer_fail(error);
  g_autofree char *until = rg_clock_show(until_ms);
  printf("The archive %s is complete up to %s.\n", archive_dir, until);
  return EXIT_SUCCESS;
}

/* ---- Into a data directory ---- */

/* An older server has no switches, which is as if all were on. */
static gboolean copy_switch(RgStore *to, RgSwitch which, GError **error) {
  gboolean is_on, was_on;
  g_autoptr(GError) failure = NULL;
  if (!rg_store_get_switch(source.store, which, &is_on, &failure))
    return failure->code == RG_ERROR_UNSUPPORTED || rg_fail_with(error, g_steal_pointer(&failure));
  return is_on || rg_store_set_switch(to, which, FALSE, &was_on, error);
}

static gboolean copy_base(RgStore *to, char **tables, GError **error) {
  g_autoptr(RgChangePage) last =
      rg_standby_seed(to, &source, (RgChangeRequest){.tables = (const char **)tables}, error);
  rg_feed_progress_finish(&progress, last != NULL);
  g_prefix_error(error, "the backup is unfinished, and cannot be used: ");
  return last != NULL && rg_standby_set_origin(to, (RgPosition){0}, error);
}

/* The switches come last, as loading may need splits; but one of them decides whether expired snapshots are kept. */
static gboolean copy_store(const char *work_dir, char **tables, gboolean has_feed, guint *n_missing_snapshots,
                           GError **error) {
  RgLocalOptions options = {.memory_bytes = RG_NEW_STORE_MEMORY_BYTES, .is_standby = has_feed};
  g_autoptr(RgStore) to = rg_local_store_open(work_dir, &options, error);
  gboolean ok = to != NULL && copy_switch(to, RG_SWITCH_SNAPSHOT_CLEANUP, error) &&
                (has_feed ? copy_base(to, tables, error)
                          : rg_scan_backup(source.store, to, (guint)jobs, n_missing_snapshots, error));
  for (RgSwitch which = 0; ok && which < RG_N_SWITCHES; which++)
    ok = copy_switch(to, which, error);
  return ok;
}

/* Looks before DEST is made, so that a mistake leaves nothing behind. */
static gboolean inspect_server(char **tables, gboolean *has_feed, GError **error) {
  for (char **table = tables; *table != NULL; table++) {
    g_autoptr(RgSchema) schema = rg_store_describe_table(source.store, rg_slice_of_text(*table), error);
    if (schema == NULL)
      return FALSE;
  }
  g_autoptr(GError) failure = NULL;
  g_autoptr(RgChangePage) probe = rg_store_read_changes(source.store, &(RgChangeRequest){.from_now = TRUE}, &failure);
  *has_feed = probe != NULL || rg_error_can_retry(failure);
  return *has_feed || *tables == NULL ||
         rg_fail(error, RG_ERROR_UNSUPPORTED, "this server can be backed up only whole: %s", failure->message);
}

static int report(const char *dest, gboolean has_all_tables, guint n_missing_snapshots) {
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

static int make_directory(const char *dest, char **tables) {
  g_autoptr(GError) error = NULL;
  gboolean has_feed;
  guint n_missing_snapshots = 0;
  g_autofree char *work_dir =
      inspect_server(tables, &has_feed, &error) ? rg_new_dir_begin(dest, "backup", &error) : NULL;
  if (work_dir == NULL || !copy_store(work_dir, tables, has_feed, &n_missing_snapshots, &error) ||
      !rg_new_dir_publish(dest, work_dir, &error))
    return rg_transfer_fail(error);
  return report(dest, *tables != NULL || rg_may_read_every_table(source.store), n_missing_snapshots);
}

int rg_backup_main(G_GNUC_UNUSED int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  if (!read_options(argv, &error))
    return rg_transfer_fail_usage(error);
  source.store = rg_endpoint_open(&endpoint, &error);
  if (source.store != NULL && !rg_store_supports(source.store, RG_STORE_DISABLED_TABLES | RG_STORE_CELL_TTLS))
    g_set_error(&error, RG_ERROR, RG_ERROR_UNSUPPORTED, "%s is not rowgate; `rowgate copy` takes tables from HBase",
                rg_endpoint_address(&endpoint));
  if (error != NULL)
    return rg_transfer_fail(error);
  return archive_dir ? add_to_archive() : make_directory(argv[1], argv + 2);
}
