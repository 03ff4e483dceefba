/* `rowgate restore`. */
#include <stdio.h>
#include <stdlib.h>

#include "base/rg-clock.h"
#include "base/rg-path.h"
#include "clients/cli/transfer/feed/rg-restore.h"
#include "clients/cli/transfer/formats/rg-text-parse.h"
#include "clients/cli/transfer/rg-feed-progress.h"
#include "clients/cli/transfer/rg-new-dir.h"
#include "clients/cli/transfer/rg-transfer.h"
#include "store/leveldb/rg-local-store.h"

#define DAMAGE_ADVICE \
  "If no copy has that file whole, move it away: a restore then does without it, or says how far it can go"

static char *to, **tables;
static gboolean list, verify;

static const RgTransferUsage usage = {
    "ARCHIVE [DEST]",
    "Makes the new or empty directory DEST a data directory: the server of `rowgate backup --archive ARCHIVE`, as it\n"
    "was at the archive's end or at an earlier time. `rowgate serve --data DEST` opens it.",
    1,
    2,
    {NULL}};

static const GOptionEntry entries[] = {
    {"to", 0, 0, RG_OPTION_TEXT, &to, "As of this time, such as 2024-01-31T08:30:00Z; without a zone it is UTC",
     "TIME"},
    {"table", 0, 0, RG_OPTION_TEXTS, &tables, "Only this table and its snapshots; may be repeated", "NAME"},
    {"list", 0, 0, G_OPTION_ARG_NONE, &list, "Only show the times that it has, and each drop and truncate", NULL},
    {"verify", 0, 0, G_OPTION_ARG_NONE, &verify, "Only check that every file is there and whole", NULL},
    {0},
};

static gboolean read_options(char **argv, RgRestoreOptions *options, GError **error) {
  if (!rg_transfer_parse_args(&usage, entries, argv, error))
    return FALSE;
  if (list || verify)
    return (argv[2] == NULL && to == NULL && tables == NULL) ||
           rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--%s takes only ARCHIVE, and restores nothing",
                   list ? "list" : "verify");
  if (argv[2] == NULL)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "it takes ARCHIVE and DEST, or ARCHIVE with --list or --verify");
  for (char **table = tables; table != NULL && *table != NULL; table++) {
    g_autofree char *given = *table;
    if ((*table = rg_table_name_parse(rg_slice_of_text(given), error)) == NULL)
      return FALSE;
  }
  options->tables = (const char **)tables;
  return to == NULL || rg_text_parse_time(rg_slice_of_text(to), &options->time_ms, error);
}

/* ---- Listing and verifying ---- */

static gboolean can_lose_data(RgChangeKind kind) {
  return kind == RG_CHANGE_DROP_TABLE || kind == RG_CHANGE_TRUNCATE_TABLE || kind == RG_CHANGE_TRUNCATE_REGION ||
         kind == RG_CHANGE_ALTER_TABLE || kind == RG_CHANGE_RESTORE_SNAPSHOT || kind == RG_CHANGE_DELETE_SNAPSHOT ||
         kind == RG_CHANGE_DROP_NAMESPACE;
}

static gboolean print_events(RgChangePage *page, gpointer span, G_GNUC_UNUSED GError **error) {
  for (guint i = 0; i < page->changes->len; i++) {
    const RgChange *change = rg_change_page_at(page, i);
    if (!can_lose_data(change->kind) || !rg_position_is_before(((const RgSpan *)span)->base.until, change->position))
      continue;
    g_autofree char *time = rg_clock_show(change->time_ms), *before = rg_clock_show(change->time_ms - 1);
    printf("  %s  %s %s%s%s  (undo: --to %s)\n", time, rg_change_kind_name(change->kind), change->name,
           change->snapshot ? " " : "", change->snapshot ? change->snapshot : "", before);
  }
  return TRUE;
}

static gboolean list_archive(const RgArchive *archive, GError **error) {
  g_autoptr(GArray) spans = rg_archive_list_spans(archive);
  for (guint i = 0; i < spans->len; i++) {
    RgSpan *span = &g_array_index(spans, RgSpan, i);
    g_autofree char *from = rg_clock_show(span->base.until_ms), *until = rg_clock_show(span->until_ms);
    printf("From %s to %s\n", from, until);
    if (!rg_span_read_events(archive, span, print_events, span, error))
      return FALSE;
  }
  return rg_restore_plan(archive, RG_ARCHIVE_END, &(RgSpan){0}, error);
}

/* A copy may still have files that were pruned. A restore would use them, so they are checked, but none is missed.
 * Of a run of missing files, only the first is visited. */
static guint64 next_to_verify(const RgArchive *archive, guint64 number) {
  return number < archive->first ? MIN(rg_archive_next_present(archive, number + 1), archive->first)
                                 : MAX(number + 1, rg_archive_next_present(archive, number));
}

static gboolean verify_archive(const RgArchive *archive, GError **error) {
  guint n_problems = 0, n_files = archive->bases->len + archive->changes->len;
  guint64 bytes = 0;
  for (guint64 number = 0; (number = next_to_verify(archive, number)) <= archive->last;) {
    g_autoptr(GError) problem = NULL;
    RgArchiveHeader file;
    if (rg_archive_read_header(archive, number, &file, &problem) &&
        rg_archive_file_read(archive->dir, &file, NULL, NULL, &problem)) {
      bytes += file.body_bytes;
    } else {
      rg_transfer_warn("%s", problem->message);
      n_problems++;
    }
  }
  if (n_problems > 0)
    return rg_fail(error, RG_ERROR_DAMAGED,
                   "the archive is not whole. If no copy has those files, begin a new archive");
  RgSpan plan;
  if (!rg_restore_plan(archive, RG_ARCHIVE_END, &plan, error))
    return FALSE;
  g_autofree char *until = rg_clock_show(plan.until_ms);
  printf("The archive is whole: %u file%s, %.1f MB, up to %s.\n", n_files, n_files == 1 ? "" : "s", (double)bytes / 1e6,
         until);
  return TRUE;
}

/* ---- Restoring ---- */

/* The shell's `truncate` and `drop` come after a `disable`, so a restore to just before them finds that. */
static void name_disabled_tables(RgStore *store) {
  g_autoptr(GPtrArray) schemas = rg_store_list_tables(store, NULL);
  for (guint i = 0; i < schemas->len; i++) {
    const RgSchema *schema = schemas->pdata[i];
    if (!schema->enabled)
      printf("%s was disabled at that time, and still is.\n", schema->name);
  }
}

static gboolean fill(const RgArchive *archive, const RgSpan *plan, RgRestoreOptions options, const char *dir,
                     GError **error) {
  RgLocalOptions local = {.memory_bytes = RG_NEW_STORE_MEMORY_BYTES, .is_standby = TRUE};
  g_autoptr(RgStore) store = rg_local_store_open(dir, &local, error);
  RgFeedProgress progress = {.verb = "restored"};
  options.observe = rg_feed_progress_observe;
  options.observer = &progress;
  gboolean ok = store != NULL && rg_restore_run(archive, plan, &options, store, error);
  rg_feed_progress_finish(&progress, ok);
  if (ok)
    name_disabled_tables(store);
  return ok;
}

static gboolean restore(const RgArchive *archive, const RgRestoreOptions *options, const char *dest, GError **error) {
  RgSpan plan;
  g_autofree char *work_dir =
      rg_restore_plan(archive, options->time_ms, &plan, error) ? rg_new_dir_begin(dest, "restore", error) : NULL;
  if (work_dir == NULL)
    return FALSE;
  g_autoptr(GError) failure = NULL;
  if (!fill(archive, &plan, *options, work_dir, &failure)) {
    rg_path_remove_tree(work_dir);
    return rg_fail(error, failure->code, "%s%s", failure->message,
                   failure->code == RG_ERROR_DAMAGED ? ". " DAMAGE_ADVICE : "");
  }
  if (!rg_new_dir_publish(dest, work_dir, error))
    return FALSE;
  g_autofree char *time = rg_clock_show(MIN(options->time_ms, plan.until_ms));
  printf("Restored as of %s: `rowgate serve --data %s` opens it.\n", time, dest);
  return TRUE;
}

int rg_restore_main(G_GNUC_UNUSED int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  RgRestoreOptions options = {.time_ms = RG_ARCHIVE_END};
  if (!read_options(argv, &options, &error))
    return rg_transfer_fail_usage(error);
  g_autoptr(RgArchive) archive = rg_archive_open(argv[1], &error);
  gboolean ok = archive != NULL && (!list || list_archive(archive, &error)) &&
                (!verify || verify_archive(archive, &error)) &&
                (list || verify || restore(archive, &options, argv[2], &error));
  fflush(stdout);
  return ok ? EXIT_SUCCESS : rg_transfer_fail(error);
}
