#include "clients/cli/transfer/rg-copy.h"

#include <stdio.h>

#include "clients/cli/transfer/rg-cursor.h"
#include "clients/cli/transfer/rg-loader.h"
#include "clients/cli/transfer/rg-target.h"
#include "clients/cli/transfer/rg-transfer.h"
#include "store/rg-alter.h"
#include "store/rg-retention.h"

enum { CELLS_PER_UPDATE = 10000, MAX_ATTEMPTS = 5 };

/* The copy or the comparison of one table. Threads take the key ranges between @splits in turn. */
typedef struct Job Job;
struct Job {
  const RgCopy *copy;
  const RgSchema *schema;
  const GPtrArray *splits;
  gboolean (*run_range)(const Job *self, const RgScan *scan, GError **error);
  gboolean markers; /* also copy delete markers, and the cells that they hide */
  RgProgress *progress;
  RgScan scan;

  RgLock lock; /* guards the fields below */
  guint n_started, n_done;
  GError *failure; /* once set, no further range is started */
};

static gboolean contains_any_table(const RgNamespace *space, const GPtrArray *schemas) {
  for (guint i = 0; i < schemas->len; i++) {
    if (rg_slice_equal(rg_table_name_namespace(((RgSchema *)schemas->pdata[i])->name), rg_slice_of_text(space->name)))
      return TRUE;
  }
  return FALSE;
}

/* The `default` namespace always exists, so only its settings are copied, and only if the destination has none. */
static gboolean copy_namespace(RgStore *to, const RgNamespace *space, GError **error) {
  if (!g_str_equal(space->name, RG_DEFAULT_NAMESPACE))
    return g_str_equal(space->name, RG_SYSTEM_NAMESPACE) || rg_ensure_namespace(to, space, error);
  if (rg_settings_count(space->configuration) == 0)
    return TRUE;
  g_autoptr(RgNamespace) existing = rg_store_describe_namespace(to, rg_slice_of_text(space->name), error);
  return existing && (rg_settings_count(existing->configuration) > 0 || rg_store_replace_namespace(to, space, error));
}

gboolean rg_copy_namespaces(const RgCopy *self, const GPtrArray *schemas, GError **error) {
  g_autoptr(GPtrArray) spaces = rg_store_list_namespaces(self->from, error);
  for (guint i = 0; spaces != NULL && i < spaces->len; i++) {
    if ((schemas == NULL || contains_any_table(spaces->pdata[i], schemas)) &&
        !copy_namespace(self->to, spaces->pdata[i], error))
      return FALSE;
  }
  return spaces != NULL;
}

static gboolean take_range(Job *self, RgScan *scan) {
  RG_HOLD(&self->lock);
  if (self->failure != NULL || self->n_started > self->splits->len)
    return FALSE;
  guint index = self->n_started++;
  scan->start = rg_slice_of_bytes(index > 0 ? self->splits->pdata[index - 1] : NULL);
  scan->stop = rg_slice_of_bytes(index < self->splits->len ? self->splits->pdata[index] : NULL);
  return TRUE;
}

static void *run_ranges(void *job) {
  Job *self = job;
  for (RgScan scan = self->scan; take_range(self, &scan);) {
    g_autoptr(GError) failure = NULL;
    self->run_range(self, &scan, &failure);
    RG_HOLD(&self->lock);
    if (self->failure == NULL)
      self->failure = g_steal_pointer(&failure);
    rg_progress_set_fraction(self->progress, (double)++self->n_done / (self->splits->len + 1));
  }
  return NULL;
}

static gboolean run_job(Job *self, GError **error) {
  self->scan = rg_scan_default();
  self->scan.batch = RG_CELLS_PER_PIECE;
  self->scan.even_disabled = TRUE;
  if (self->copy->snapshot != NULL)
    self->scan.snapshot = rg_slice_of_text(self->copy->snapshot->name);
  self->scan.query.max_versions = G_MAXINT32;
  self->scan.query.raw = self->markers;
  static const RgQueryOptions options = {.skips_block_cache = TRUE, .refuses_protected_cells = TRUE};
  self->scan.query.options = &options;
  pthread_t threads[RG_MAX_JOBS];
  guint n_others = 0, max_others = MIN(self->copy->jobs - 1, self->splits->len);
  while (n_others < max_others && pthread_create(&threads[n_others], NULL, run_ranges, self) == 0)
    n_others++;
  run_ranges(self);
  for (guint i = 0; i < n_others; i++)
    pthread_join(threads[i], NULL);
  if (self->failure != NULL)
    g_propagate_error(error, self->failure);
  return self->failure == NULL;
}

/* The scan lists the families explicitly, so that a family added to the source during the copy does not fail it. */
static gboolean copy_range(const Job *job, const RgScan *range, GError **error) {
  const GPtrArray *families = job->schema->families;
  g_autofree RgColumn *columns = g_new0(RgColumn, families->len);
  for (guint i = 0; i < families->len; i++)
    columns[i].family = rg_slice_of_text(((RgFamily *)families->pdata[i])->name);
  RgScan scan = *range;
  scan.query.columns = columns;
  scan.query.n_columns = families->len;
  g_autoptr(RgCursor) cursor = rg_cursor_open(job->copy->from, job->schema->name, &scan, error);
  g_autoptr(RgLoader) loader = rg_loader_new(job->copy->to, job->schema->name, 1, job->progress);
  for (const RgRow *row; cursor != NULL && rg_cursor_next(cursor, &row, error);) {
    if (row == NULL)
      return rg_loader_flush(loader, error);
    if (!rg_loader_add(loader, row, error))
      return FALSE;
  }
  return FALSE;
}

/* A destination table that is disabled or READONLY like its source may be the result of an earlier copy, so it is
 * made writable. If the source is not in that state, someone protected the destination on purpose, and the copy
 * fails. */
static gboolean reuse_table(RgTarget *target, const RgSchema *source, GError **error) {
  if (!target->schema->enabled && source->enabled)
    return rg_fail(error, RG_ERROR_TABLE_NOT_ENABLED, "it is disabled at the destination");
  if (rg_settings_get_flag(target->schema->attributes, "READONLY", FALSE) &&
      !rg_settings_get_flag(source->attributes, "READONLY", FALSE))
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "it is READONLY at the destination");
  return rg_target_reuse(target, source, error);
}

static gboolean change_table(RgStore *store, const char *table, RgTableAction action, GError **error) {
  return rg_store_change_table(store, rg_slice_of_text(table), &(RgTableChange){.action = action}, error);
}

/* Markers would delete cells that an existing table already has, so it gets them only if reads depend on them. */
static gboolean prepare_target(RgTarget *target, const RgSource *source, gboolean is_new, GError **error) {
  gboolean needs_markers = rg_source_keeps_deleted_cells(source);
  target->takes_markers = (is_new || needs_markers) && rg_source_can_copy_markers(source, target->store);
  if (needs_markers && !target->takes_markers)
    return rg_fail(error, RG_ERROR_UNSUPPORTED,
                   "with both KEEP_DELETED_CELLS and NEW_VERSION_BEHAVIOR, its deleted cells cannot be copied from or "
                   "to HBase. Export and import it to move the others");
  return target->schema ? reuse_table(target, source->schema, error)
                        : rg_target_create(target, source->schema, source->user_splits, error);
}

/* One pass over the table. Sets @created if it made the table at the destination. */
static gboolean copy_once(const RgCopy *self, const RgSource *source, gboolean *created, RgProgress *progress,
                          GError **error) {
  const RgSchema *schema = source->schema;
  if (!schema->enabled && !rg_store_supports(self->from, RG_STORE_DISABLED_TABLES))
    return rg_fail(error, RG_ERROR_TABLE_NOT_ENABLED,
                   "it is disabled, and HBase cannot read a disabled table. Enable it, and run this again");
  g_autoptr(RgTarget) target = rg_target_open(self->to, schema->name, error);
  if (target == NULL)
    return FALSE;
  gboolean is_new = *created || target->schema == NULL;
  if (!prepare_target(target, source, is_new, error))
    return FALSE;
  *created = is_new;
  return run_job(&(Job){self, schema, source->boundaries, copy_range, target->takes_markers, .progress = progress},
                 error) &&
         rg_target_finish(target, error);
}

gboolean rg_copy_source(const RgCopy *self, const RgSource *source, RgProgress *progress, GError **error) {
  return copy_once(self, source, &(gboolean){FALSE}, progress, error);
}

static gboolean drop_table(RgStore *store, const char *table, GError **error) {
  return change_table(store, table, RG_TABLE_DISABLE, error) && change_table(store, table, RG_TABLE_DELETE, error);
}

/* Makes the destination ready for another pass, after the source has undergone @change. */
static gboolean follow_change(const RgCopy *self, const RgSource *old, RgSourceChange change, gboolean created,
                              GError **error) {
  const char *table = old->schema->name;
  if (self->is_backup)
    return !created || drop_table(self->to, table, error);
  if (change != RG_SOURCE_ALTERED)
    return rg_fail(error, RG_ERROR_CONSTRAINT,
                   "it was %s during the copy, so the destination may have rows that the source no longer has",
                   rg_source_change_name(change));
  if (!created)
    return TRUE;
  g_autoptr(RgSchema) current = rg_store_describe_table(self->from, rg_slice_of_text(table), error);
  return current != NULL && rg_alter_table(self->to, table, old->schema, current, error);
}

/* A pass counts only if the table is the same after it as before. */
static gboolean copy_table(const RgCopy *self, const char *table, RgProgress *progress, GError **error) {
  gboolean created = FALSE;
  for (guint attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    g_autoptr(RgSource) source = rg_source_open(self->from, table, error);
    if (source == NULL)
      return FALSE;
    g_autoptr(GError) failure = NULL;
    gboolean copied = copy_once(self, source, &created, progress, &failure);
    RgSourceChange change;
    gboolean checked = rg_source_check(source, &change, copied ? &failure : NULL);
    if (failure != NULL && (!checked || change == RG_SOURCE_UNCHANGED))
      return rg_fail_with(error, g_steal_pointer(&failure));
    if (change == RG_SOURCE_UNCHANGED)
      return source->schema->enabled || change_table(self->to, table, RG_TABLE_DISABLE, error);
    if (!follow_change(self, source, change, created, error))
      return FALSE;
    if (change != RG_SOURCE_DROPPED)
      rg_transfer_warn("%s: it was %s meanwhile, and is read again", table, rg_source_change_name(change));
    created = created && !self->is_backup;
    rg_progress_start(progress, table);
  }
  return rg_fail(error, RG_ERROR_BUSY, "it changed during each of %d attempts", MAX_ATTEMPTS);
}

/* A snapshot that has been replaced by another of its name counts as deleted. */
static RgSource *open_snapshot(const RgCopy *self, GError **error) {
  g_autoptr(RgSource) source = rg_source_open_snapshot(self->from, self->snapshot, error);
  if (source == NULL || source->created_ms == self->snapshot->created_ms)
    return g_steal_pointer(&source);
  g_set_error(error, RG_ERROR, RG_ERROR_SNAPSHOT_NOT_FOUND, "it was replaced");
  return NULL;
}

static gboolean take_snapshot(RgStore *store, const RgSnapshotInfo *model, GError **error) {
  RgSnapshotOptions options = {.ttl_s = model->ttl_s,
                               .created_ms = model->created_ms,
                               .type = model->type,
                               .owner = rg_slice_of_text(model->owner),
                               .max_file_bytes = model->max_file_bytes};
  return rg_store_change_snapshot_with(store, RG_SNAPSHOT_TAKE, rg_slice_of_text(model->name),
                                       rg_slice_of_text(model->table), &options, error);
}

/* Its namespace goes too, as the source may have dropped that since. */
static gboolean drop_loaded_table(RgStore *store, const char *table, GError **error) {
  RgSlice space = rg_table_name_namespace(table);
  return drop_table(store, table, error) && (rg_slice_equal(space, rg_slice_of_text(RG_DEFAULT_NAMESPACE)) ||
                                             rg_store_delete_namespace(store, space, error));
}

static gboolean copy_snapshot(const RgCopy *self, G_GNUC_UNUSED const char *title, RgProgress *progress,
                              GError **error) {
  gboolean created = FALSE;
  g_autoptr(GError) failure = NULL;
  g_autoptr(RgSource) before = open_snapshot(self, &failure);
  g_autoptr(RgSource) after =
      before && copy_once(self, before, &created, progress, &failure) ? open_snapshot(self, &failure) : NULL;
  gboolean taken = after != NULL && take_snapshot(self->to, self->snapshot, &failure);
  return (!created || drop_loaded_table(self->to, self->snapshot->table, error)) &&
         (taken || rg_fail_with(error, g_steal_pointer(&failure)));
}

/* One side of a comparison. The two stores may cut a row into different pieces, so they are compared cell by cell. */
typedef struct {
  RgCursor *cursor;
  const RgRow *row; /* NULL at the end */
  guint index;
} Side;

static gboolean advance(Side *side, GError **error) {
  if (side->row != NULL && ++side->index < side->row->n_cells)
    return TRUE;
  side->index = 0;
  return rg_cursor_next(side->cursor, &side->row, error);
}

static int compare_positions(const Side *a, const Side *b) {
  if (a->row == NULL || b->row == NULL)
    return a->row == NULL ? 1 : -1;
  const RgCell *first = &a->row->cells[a->index], *second = &b->row->cells[b->index];
  int order = rg_slice_compare(a->row->key, b->row->key);
  order = order != 0 ? order : rg_slice_compare(first->family, second->family);
  return order != 0 ? order : rg_cell_compare(first, second);
}

static gboolean report_cell(const Side *side, const char *difference, GError **error) {
  const RgCell *cell = &side->row->cells[side->index];
  g_autofree char *key = rg_slice_show(side->row->key), *family = rg_slice_show(cell->family);
  g_autofree char *qualifier = rg_slice_show(cell->qualifier);
  return rg_fail(error, RG_ERROR_DAMAGED,
                 "the two sides differ: row '%s', column %s:%s at time %" G_GINT64_FORMAT " %s", key, family, qualifier,
                 cell->timestamp, difference);
}

static gboolean compare_cells(const RgCopy *self, const Side *source, const Side *destination, GError **error) {
  int order = compare_positions(source, destination);
  if (order != 0)
    return order < 0 ? report_cell(source, "is missing at the destination", error)
                     : report_cell(destination, "is only at the destination", error);
  const RgCell *a = &source->row->cells[source->index], *b = &destination->row->cells[destination->index];
  if (!rg_slice_equal(a->value, b->value))
    return report_cell(source, "has another value at the destination", error);
  return !self->compare_ttls || (a->has_ttl == b->has_ttl && a->ttl_ms == b->ttl_ms) ||
         report_cell(source, "has another TTL at the destination", error);
}

static gboolean verify_range(const Job *job, const RgScan *scan, GError **error) {
  g_autoptr(RgCursor) from = rg_cursor_open(job->copy->from, job->schema->name, scan, error);
  g_autoptr(RgCursor) to = from ? rg_cursor_open(job->copy->to, job->schema->name, scan, error) : NULL;
  Side source = {.cursor = from}, destination = {.cursor = to};
  RgTotals totals = {0};
  g_autoptr(GString) last_key = g_string_new(NULL);
  while (to != NULL && advance(&source, error) && advance(&destination, error)) {
    gboolean ended = source.row == NULL && destination.row == NULL;
    if (ended || totals.cells >= CELLS_PER_UPDATE)
      rg_progress_add(job->progress, &totals);
    if (ended || !compare_cells(job->copy, &source, &destination, error))
      return ended;
    if (source.index == 0)
      rg_totals_count(&totals, source.row, last_key);
  }
  return FALSE;
}

static gboolean verify_table(const RgCopy *self, const char *table, RgProgress *progress, GError **error) {
  g_autoptr(RgSource) source = rg_source_open(self->from, table, error);
  if (source == NULL)
    return FALSE;
  g_autoptr(RgSchema) other = rg_store_describe_table(self->to, rg_slice_of_text(table), error);
  g_prefix_error(error, "at the destination, ");
  return other != NULL && rg_check_destination(source->schema, other, error) &&
         run_job(&(Job){self, source->schema, source->boundaries, verify_range, .progress = progress}, error);
}

static gboolean is_dropped(RgStore *store, const char *table) {
  g_autoptr(GError) error = NULL;
  g_autoptr(RgSchema) schema = rg_store_describe_table(store, rg_slice_of_text(table), &error);
  return schema == NULL && error->code == RG_ERROR_TABLE_NOT_FOUND;
}

static gboolean run_step(const RgCopy *self, const char *table,
                         gboolean (*step)(const RgCopy *, const char *, RgProgress *, GError **), const char *done) {
  RgProgress progress;
  rg_progress_start(&progress, table);
  g_autoptr(GError) error = NULL;
  gboolean ok = step(self, table, &progress, &error);
  gboolean is_gone =
      g_error_matches(error, RG_ERROR, RG_ERROR_SNAPSHOT_NOT_FOUND) ||
      (self->all_tables && g_error_matches(error, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND) && is_dropped(self->from, table));
  g_autofree char *totals = rg_progress_finish(&progress);
  if (ok)
    printf("%s: %s %s\n", table, done, totals);
  else if (is_gone)
    printf("%s: not %s, as it was dropped meanwhile\n", table, done);
  else
    rg_transfer_warn("%s: %s", table, error->message);
  fflush(stdout);
  return ok || is_gone;
}

gboolean rg_copy_table(const RgCopy *self, const char *table) {
  return run_step(self, table, copy_table, self->is_backup ? "backed up" : "copied");
}

gboolean rg_copy_snapshot(const RgCopy *self, const RgSnapshotInfo *snapshot) {
  RgCopy copy = *self;
  copy.snapshot = snapshot;
  copy.all_tables = FALSE;
  g_autofree char *title = g_strconcat("snapshot ", snapshot->name, NULL);
  return run_step(&copy, title, copy_snapshot, "backed up");
}

gboolean rg_verify_table(const RgCopy *self, const char *table) {
  return run_step(self, table, verify_table, "verified");
}
