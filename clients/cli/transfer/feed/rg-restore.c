#include "clients/cli/transfer/feed/rg-restore.h"

#include "base/rg-clock.h"
#include "store/leveldb/rg-local-standby.h"

/* ---- Planning ---- */

/* Extends @span until it has passed @time_ms. A file that is missing or damaged is passed over only if the next
 * begins where the span ends. Sets the nullable @problem if that, or a gap, has ended the span. */
static void extend(const RgArchive *archive, RgSpan *span, gint64 time_ms, GError **problem) {
  RgPosition end = span->base.until;
  g_autoptr(GError) unread = NULL;
  span->until_ms = span->base.until_ms;
  span->last = span->base.number;
  for (guint64 number = span->base.needs_from; number <= archive->last && span->until_ms <= time_ms; number++) {
    RgArchiveHeader file;
    if (!rg_archive_read_header(archive, number, &file, unread ? NULL : &unread)) {
      number = MAX(number, rg_archive_next_present(archive, number) - 1);
    } else if (file.is_base) {
      continue;
    } else if (rg_position_is_before(end, file.since)) {
      break;
    } else if (rg_position_is_before(file.until, end)) {
      span->last = number;
    } else {
      end = file.until;
      span->until_ms = MAX(span->until_ms, file.until_ms);
      span->last = number;
      if (unread != NULL && problem != NULL)
        g_warning("%s, but this restore does not need it", unread->message);
      g_clear_error(&unread);
    }
  }
  if (unread != NULL)
    g_propagate_error(problem, g_steal_pointer(&unread));
}

GArray *rg_archive_list_spans(const RgArchive *archive) {
  GArray *spans = g_array_new(FALSE, FALSE, sizeof(RgSpan));
  RgSpan span = {.until_ms = -1};
  for (guint i = 0; i < archive->bases->len; i++) {
    RgArchiveHeader base;
    if (!rg_archive_read_header(archive, rg_archive_base_at(archive, i), &base, NULL) ||
        (base.until_ms <= span.until_ms && base.needs_from <= span.last))
      continue;
    span.base = base;
    extend(archive, &span, RG_ARCHIVE_END, NULL);
    g_array_append_val(spans, span);
  }
  return spans;
}

static gboolean find_base(const RgArchive *archive, gint64 time_ms, RgArchiveHeader *base, GError **error) {
  g_autoptr(GError) problem = NULL;
  gint64 oldest_ms = 0;
  for (guint i = archive->bases->len; i-- > 0;) {
    if (!rg_archive_read_header(archive, rg_archive_base_at(archive, i), base, problem ? NULL : &problem))
      continue;
    if (base->until_ms <= time_ms)
      return TRUE;
    oldest_ms = base->until_ms;
  }
  if (problem == NULL && archive->last > 0)
    rg_archive_read_header(archive, archive->first, base, &problem);
  if (problem != NULL)
    return rg_fail(error, RG_ERROR_DAMAGED, "the archive has no base to start from: %s", problem->message);
  if (oldest_ms == 0)
    return rg_fail(error, RG_ERROR_DAMAGED, "the archive has no base: its first backup has not finished");
  g_autofree char *oldest = rg_clock_show(oldest_ms), *wanted = rg_clock_show(time_ms);
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "the archive begins at %s, which is after %s", oldest, wanted);
}

gboolean rg_restore_plan(const RgArchive *archive, gint64 time_ms, RgSpan *plan, GError **error) {
  if (!find_base(archive, time_ms, &plan->base, error))
    return FALSE;
  g_autoptr(GError) problem = NULL;
  extend(archive, plan, time_ms, &problem);
  gboolean is_at_end = MAX(plan->last, plan->base.number) == archive->last;
  if (time_ms == RG_ARCHIVE_END ? is_at_end && problem == NULL : time_ms <= plan->until_ms)
    return TRUE;
  g_autofree char *until = rg_clock_show(plan->until_ms);
  if (problem != NULL)
    return rg_fail(error, RG_ERROR_DAMAGED, "%s. Without it, a restore can go as far as --to %s", problem->message,
                   until);
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 is_at_end ? "the archive ends at %s: back up again, or leave out --to to restore all of it"
                           : "the archive has a gap after %s, as the server no longer had those changes; --list shows "
                             "the times that it has",
                 until);
}

/* ---- Reading ---- */

static gboolean read_changes(const RgArchive *archive, const RgSpan *span, gboolean only_events, RgPageFunc *each,
                             gpointer data, GError **error) {
  RgPosition end = span->base.until;
  for (guint64 number = span->base.needs_from; number <= span->last; number++) {
    RgArchiveHeader file;
    g_autoptr(GError) unread = NULL;
    if (!rg_archive_read_header(archive, number, &file, &unread) && number < span->last)
      continue;
    if (unread != NULL || (!file.is_base && rg_position_is_before(end, file.since)))
      return rg_fail(error, RG_ERROR_DAMAGED, "the archive has lost files meanwhile, as by --keep");
    if (file.is_base || !rg_position_is_before(end, file.until))
      continue;
    if ((file.n_events > 0 || !only_events) && !rg_archive_file_read(archive->dir, &file, each, data, error))
      return FALSE;
    end = file.until;
  }
  return TRUE;
}

gboolean rg_span_read_events(const RgArchive *archive, const RgSpan *span, RgPageFunc *each, gpointer data,
                             GError **error) {
  return read_changes(archive, span, TRUE, each, data, error);
}

/* ---- Restoring ---- */

typedef struct {
  const RgRestoreOptions *options;
  RgStore *store;
  RgPosition base;
  gboolean takes_all; /* also the tables that are not wanted, as one that is may be a clone of theirs */
} Restore;

static gboolean is_wanted(const Restore *self, const char *name, gboolean is_namespace) {
  for (const char *const *table = self->options->tables; table != NULL && *table != NULL; table++) {
    if (is_namespace ? rg_slice_is(rg_table_name_namespace(*table), name) : g_str_equal(*table, name))
      return TRUE;
  }
  return self->options->tables == NULL;
}

static gboolean find_clones(RgChangePage *page, gpointer data, G_GNUC_UNUSED GError **error) {
  Restore *self = data;
  for (guint i = 0; i < page->changes->len; i++) {
    const RgChange *change = rg_change_page_at(page, i);
    self->takes_all |= change->kind == RG_CHANGE_CLONE_SNAPSHOT && is_wanted(self, change->name, FALSE);
  }
  return TRUE;
}

static gboolean apply_page(RgChangePage *page, gpointer data, GError **error) {
  const Restore *self = data;
  guint count = page->changes->len, n_read = 0, n_kept = 0;
  for (; n_read < count && rg_change_page_at(page, n_read)->time_ms <= self->options->time_ms; n_read++) {
    RgChange change = *rg_change_page_at(page, n_read);
    gboolean is_new = !rg_position_is_set(change.position) || rg_position_is_before(self->base, change.position);
    gboolean is_namespace = rg_change_is_of_namespace(change.kind);
    if (is_new && (is_wanted(self, change.name, is_namespace) || (self->takes_all && !is_namespace)))
      *rg_change_page_at(page, n_kept++) = change;
  }
  g_array_set_size(page->changes, n_kept);
  if (self->options->observe != NULL)
    self->options->observe(page, self->options->observer);
  return (n_kept == 0 || rg_standby_apply(self->store, rg_change_page_at(page, 0), n_kept, error)) && n_read == count;
}

static gboolean drop_unwanted(const Restore *self, GError **error) {
  g_autoptr(GPtrArray) tables = rg_store_list_tables(self->store, NULL);
  g_autoptr(GPtrArray) snapshots = rg_store_list_snapshots(self->store, NULL);
  gboolean ok = TRUE;
  for (guint i = 0; ok && i < tables->len; i++) {
    RgChange drop = {RG_CHANGE_DROP_TABLE, .name = ((RgSchema *)tables->pdata[i])->name};
    ok = is_wanted(self, drop.name, FALSE) || rg_standby_apply(self->store, &drop, 1, error);
  }
  for (guint i = 0; ok && i < snapshots->len; i++) {
    const RgSnapshotInfo *snapshot = snapshots->pdata[i];
    RgChange drop = {RG_CHANGE_DELETE_SNAPSHOT, .name = snapshot->table, .snapshot = snapshot->name};
    ok = is_wanted(self, drop.name, FALSE) || rg_standby_apply(self->store, &drop, 1, error);
  }
  return ok;
}

static gboolean check_tables(const Restore *self, GError **error) {
  for (const char *const *table = self->options->tables; table != NULL && *table != NULL; table++) {
    g_autoptr(RgSchema) schema = rg_store_describe_table(self->store, rg_slice_of_text(*table), NULL);
    if (schema == NULL)
      return rg_fail(error, RG_ERROR_TABLE_NOT_FOUND, "%s: there is no such table at that time; --list shows each drop",
                     *table);
  }
  return TRUE;
}

gboolean rg_restore_run(const RgArchive *archive, const RgSpan *plan, const RgRestoreOptions *options, RgStore *store,
                        GError **error) {
  Restore restore = {options, store, .base = plan->base.until};
  return (options->tables == NULL || rg_span_read_events(archive, plan, find_clones, &restore, error)) &&
         rg_standby_begin_base(store, error) &&
         rg_archive_file_read(archive->dir, &plan->base, apply_page, &restore, error) &&
         read_changes(archive, plan, FALSE, apply_page, &restore, error) && drop_unwanted(&restore, error) &&
         check_tables(&restore, error) && rg_standby_set_origin(store, (RgPosition){0}, error);
}
