/* A rewrite copies source regions to target regions while writers continue. Its steps and invariants:
 *
 * 1. Rows are copied in key order, in rounds. Each round first takes the sources' delta logs and then a new snapshot. A
 *    delta for a row that is already copied is replayed on its target; any other is dropped, because the snapshot
 *    includes it. Invariant: after each round, the targets hold the compacted sources up to the copy position.
 * 2. Writers are throttled to logging a fraction of the bytes copied, so the delta log is bounded and the copy ends.
 * 3. The targets are flushed, and deltas from then on are logged to the WAL under the target's stream. Writers are
 *    paused only while the last deltas are replayed, and the commit is appended; neither waits for the disk.
 * 4. One catalog change commits the rewrite. A crash before it leaves the sources, and one after it the targets; the
 *    next start removes the others. Without a crash, a source's directory is removed when its last reader is done. */
#include "store/leveldb/maintenance/rg-region-rewrite.h"

#include "base/rg-clock.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/rows/rg-edit-record.h"
#include "store/leveldb/rows/rg-row-compactor.h"

enum {
  ROUND_BYTES = 8 * 1024 * 1024,
  ROUND_DELTA_BYTES = 1024 * 1024,
  FINAL_DELTA_BYTES = 256 * 1024, /* bounds the pause */
  COPIED_BYTES_PER_DELTA_BYTE = 4,
  FLUSH_POLL_US = 2000,
  MAX_PAUSED_WAIT_US = 20 * 1000,    /* for the catalog's lock: enough for another commit to end */
  MIN_REGION_DISK_BYTES = 64 * 1024, /* for the files of an empty region, and its catalog write */
  MAX_EVENTS = 50,
};

typedef struct {
  RgRegion *region;
  RgDb *db;
  gint64 compaction_request_ms; /* the region's request when the rewrite began */
} Source;

typedef struct {
  RgRowCompactor compactor;
  RgRewriter *rewriter;
  const RgRewriteRequest *request;
  RgTable *table; /* as of the last round */
  Source *sources;
  guint n_copied; /* of the sources; the next is copied up to, but not including, @position */
  GString *position;
  guint64 bytes_credited;
  GPtrArray *targets;
  guint n_filled; /* of the targets */
  RgDbBatch *batch;
  RgEditor *editor;
  gint64 garbage_at_ms;
  gboolean logs_deltas;
} Job;

/* A target's database needs no lock or reference: it is open from creation, and private to this job. */
static RgDb *db_of(const RgRegion *target) {
  return target->lazy_db.db;
}

static guint count_started(const Job *self) {
  return MIN(self->n_copied + 1, self->request->count);
}

/* ---- Setting up ---- */

/* A rewrite that frees at least half of its sources is the way out of a full disk. So it leaves no room for other
 * writes, and may use the reserve. */
static gboolean make_room(Job *self, GError **error) {
  const RgRewriteRequest *request = self->request;
  RgDataDir *data_dir = self->rewriter->data_dir;
  guint64 source_bytes = 0, promised = self->rewriter->promised_bytes;
  for (guint i = 0; i < request->count; i++)
    source_bytes += rg_region_size(rg_table_region(request->table, request->first + i));
  if (source_bytes > request->expected_bytes * 2 + MIN_REGION_DISK_BYTES) {
    guint64 needed = promised + promised / 8 + MIN_REGION_DISK_BYTES;
    guint64 available = rg_disk_free_bytes(data_dir->regions_path);
    if (available < needed && available + RG_RESERVE_BYTES >= needed)
      rg_data_dir_release_reserve(data_dir);
    if (rg_disk_free_bytes(data_dir->regions_path) >= needed)
      return TRUE;
  }
  return rg_regions_check_room(data_dir, promised, error);
}

/* A source that only refuses writes, as on a full disk, still holds every acknowledged one. */
static gboolean open_source(Source *source, GError **error) {
  RgLazyDb *lazy_db = &source->region->lazy_db;
  g_autoptr(GError) fault = NULL;
  source->db = rg_lazy_db_for_writing(lazy_db, &fault);
  if (source->db != NULL)
    return TRUE;
  source->db = fault->code == RG_ERROR_IO ? rg_lazy_db_peek(lazy_db) : NULL;
  if (source->db == NULL)
    g_propagate_error(error, g_steal_pointer(&fault));
  return source->db != NULL;
}

static gboolean open_sources(Job *self, GError **error) {
  for (guint i = 0; i < self->request->count; i++) {
    Source *source = &self->sources[i];
    source->region = rg_table_region(self->request->table, self->request->first + i);
    source->compaction_request_ms = source->region->compaction_request_ms;
    if (!open_source(source, error))
      return rg_region_prefix_error(source->region, error);
  }
  return TRUE;
}

static gboolean create_targets(Job *self, GError **error) {
  const RgRewriteRequest *request = self->request;
  guint n_split_keys = request->split_keys ? request->split_keys->len : 0;
  RgRegionSpec spec = self->sources[0].region->spec;
  spec.compress = request->table->compiled->compress;
  if (n_split_keys > 0 || request->count > 1) /* a major compaction keeps the region's name */
    spec.id = MAX(rg_clock_now_ms(), spec.id + 1);
  for (guint i = 0; i <= n_split_keys; i++) {
    spec.end = i < n_split_keys ? rg_slice_of_bytes(request->split_keys->pdata[i])
                                : self->sources[request->count - 1].region->spec.end;
    RgRegion *target = rg_region_create(self->rewriter->data_dir, &spec, error);
    if (target == NULL)
      return FALSE;
    g_ptr_array_add(self->targets, target);
    spec.start = spec.end;
    spec.boundary = request->boundary;
  }
  return TRUE;
}

/* Once a database has been reopened, new writes are missing from the snapshots of the old instance. */
static gboolean check_source(const Source *source, GError **error) {
  g_autoptr(RgDb) current = rg_lazy_db_peek(&source->region->lazy_db);
  return current == source->db || rg_fail(error, RG_ERROR_BUSY, "The region was reopened meanwhile");
}

/* Reloads the table, and checks that the sources are still in it and can be relied on. */
static gboolean refresh_table(Job *self, GError **error) {
  RgSlice name = rg_slice_of_text(rg_table_name(self->request->table));
  g_clear_pointer(&self->table, rg_table_unref);
  self->table = rg_catalog_find(self->rewriter->catalog, RG_ENTRY_TABLE, name);
  for (guint i = 0; i < self->request->count; i++) {
    const Source *source = &self->sources[i];
    if (self->table == NULL || !rg_table_find_region(self->table, source->region, NULL))
      return rg_fail(error, RG_ERROR_BUSY, "Table %s was deleted or emptied meanwhile", (const char *)name.data);
    if (!check_source(source, error))
      return rg_region_prefix_error(source->region, error);
  }
  return rg_rewriter_check_open(self->rewriter, error);
}

/* ---- Replaying ---- */

static RgRegion *target_for(const Job *self, RgSlice row) {
  return self->targets->pdata[rg_regions_locate(self->targets, row)];
}

static gboolean replay_edit(Job *self, const RgEditRecord *record, GError **error) {
  RgRegion *target = target_for(self, record->row);
  RgEditor *editor = self->editor;
  editor->db = db_of(target);
  editor->row_bloom = target->row_bloom;
  const RgEdit *edit = rg_edit_record_redo_in_copy(record, editor, error);
  if (edit == NULL)
    return FALSE;
  self->garbage_at_ms = MIN(self->garbage_at_ms, editor->garbage_at_ms);
  target->replaced_bytes += editor->replaced_bytes;
  if (!self->logs_deltas)
    return rg_db_write(editor->db, editor->batch, error);
  rg_edit_record_begin(editor, RG_RECORD_COPIED_EDITS, target->spec.table);
  rg_edit_record_add(editor->record, edit);
  return rg_db_commit(editor->db, editor->batch, &(RgWalEntry){.record = editor->record}, error);
}

/* Leaves out the deleted families, and the rows of the source at @index that have yet to be copied. */
static gboolean replay_delta(Job *self, guint index, GBytes *delta, GError **error) {
  RgEditRecord record;
  gboolean replayed = rg_edit_record_open(&record, rg_slice_of_bytes(delta), error);
  while (replayed && rg_edit_record_has_more(&record) && (replayed = rg_edit_record_next(&record, error))) {
    if ((index < self->n_copied || rg_slice_compare(record.row, rg_slice_of_string(self->position)) < 0) &&
        rg_compiled_schema_family_with_id(self->table->compiled, record.family.id) != NULL)
      replayed = replay_edit(self, &record, error);
    rg_editor_reset(self->editor);
  }
  return replayed;
}

/* Takes and replays the deltas, and lets writers log @allowed_bytes more. With @view, also takes the next snapshot. */
static gboolean catch_up(Job *self, gsize allowed_bytes, RgReadView *view, GError **error) {
  g_autoptr(GPtrArray) taken = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
  for (guint i = 0; i < count_started(self); i++)
    g_ptr_array_add(
        taken, rg_write_barrier_take_deltas(&self->sources[i].region->barrier, allowed_bytes / count_started(self)));
  if (view != NULL)
    *view = rg_read_view_open(self->sources[self->n_copied].db);
  /* This must come last, so that the schema includes every family that the deltas or the snapshot contain. */
  if (!refresh_table(self, error))
    return FALSE;

  self->editor->now = rg_wal_clock_ms(self->rewriter->data_dir->wal);
  for (guint i = 0; i < taken->len; i++) {
    const GPtrArray *deltas = taken->pdata[i];
    for (guint j = 0; j < deltas->len; j++) {
      if (!replay_delta(self, i, deltas->pdata[j], error))
        return FALSE;
    }
  }
  return TRUE;
}

/* ---- Copying ---- */

static gboolean throttle_writers(RgRowCompactor *compactor, GError **error) {
  Job *self = (Job *)compactor;
  gsize earned = (compactor->bytes_read - self->bytes_credited) / COPIED_BYTES_PER_DELTA_BYTE;
  self->bytes_credited = compactor->bytes_read;
  for (guint i = 0; i < count_started(self); i++)
    rg_write_barrier_allow(&self->sources[i].region->barrier, earned / count_started(self));
  return rg_rewriter_check_open(self->rewriter, error) &&
         rg_engine_wait_for_room(self->rewriter->data_dir->engine, error);
}

/* Flushes the targets before @index, whose table files are then written while the next one fills. */
static gboolean fill_target(Job *self, guint index, GError **error) {
  for (; self->n_filled < index; self->n_filled++) {
    RgDb *db = db_of(self->targets->pdata[self->n_filled]);
    if (!rg_db_write(db, self->batch, error) || !rg_db_begin_flush(db, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean copy_rows(Job *self, RgRowCursor *cursor, GError **error) {
  guint64 enough = self->compactor.bytes_read + ROUND_BYTES;
  if (!rg_row_cursor_seek(cursor, rg_slice_of_string(self->position), TRUE, error))
    return FALSE;
  while (rg_slice_is_set(cursor->row) && self->compactor.bytes_read < enough) {
    if (!rg_region_ends_after(self->targets->pdata[self->n_filled], cursor->row) &&
        !fill_target(self, rg_regions_locate(self->targets, cursor->row), error))
      return FALSE;
    RgRegion *region = self->targets->pdata[self->n_filled];
    RgCompactionTarget target = {db_of(region), self->batch, region->row_bloom, region->data_dir->page_bytes};
    if (!rg_row_compactor_compact(&self->compactor, cursor, &target, error) || !rg_row_cursor_next(cursor, error))
      return FALSE;
  }
  rg_string_assign(self->position, cursor->row);
  self->n_copied += !rg_slice_is_set(cursor->row);
  return rg_db_write(db_of(self->targets->pdata[self->n_filled]), self->batch, error);
}

static gboolean copy_round(Job *self, GError **error) {
  const Source *source = &self->sources[self->n_copied];
  g_auto(RgReadView) view = {0};
  if (!catch_up(self, ROUND_DELTA_BYTES, &view, error))
    return FALSE;
  g_autoptr(RgRowCursor) cursor = rg_row_cursor_new(&view, &self->table->compiled->all_families, FALSE);
  self->compactor.now = rg_wal_clock_ms(self->rewriter->data_dir->wal);
  self->compactor.purge_before_ms = MAX(self->request->purge_before_ms, source->compaction_request_ms);
  self->compactor.stream.view = &view;
  gboolean copied = copy_rows(self, cursor, error);
  rg_cell_stream_clear(&self->compactor.stream);
  return copied || rg_region_prefix_error(source->region, error);
}

static gboolean build(Job *self, GError **error) {
  while (self->n_copied < self->request->count) {
    if (!copy_round(self, error))
      return FALSE;
  }
  self->logs_deltas = TRUE;
  for (guint i = 0; i < self->targets->len; i++) {
    if (!rg_db_begin_flush(db_of(self->targets->pdata[i]), error) || !catch_up(self, ROUND_DELTA_BYTES, NULL, error))
      return FALSE;
  }
  for (guint i = 0; i < self->targets->len; i++) {
    for (; rg_db_is_flushing(db_of(self->targets->pdata[i])); g_usleep(FLUSH_POLL_US)) {
      if (!catch_up(self, ROUND_DELTA_BYTES, NULL, error))
        return FALSE;
    }
  }
  for (guint i = 0; i < self->targets->len; i++)
    rg_region_mark_compacted(self->targets->pdata[i], rg_clock_now_ms());
  return catch_up(self, ROUND_DELTA_BYTES, NULL, error) && rg_regions_persist(self->targets, error) &&
         catch_up(self, FINAL_DELTA_BYTES, NULL, error);
}

/* ---- Committing ---- */

/* When compacting the targets could first drop more. */
static gint64 next_garbage_ms(const Job *self) {
  const RgRowCompactor *compactor = &self->compactor;
  gboolean was_altered = self->table->compiled != self->request->table->compiled;
  if (was_altered || compactor->markers_too_young >= RG_MANY_MARKERS)
    return compactor->now;
  gint64 at_ms = MIN(self->garbage_at_ms, compactor->first_expiry_ms ? compactor->first_expiry_ms : G_MAXINT64);
  return compactor->markers_too_young > 0 ? MIN(at_ms, compactor->now + RG_MARKER_LIFE_MS) : at_ms;
}

/* Passes on to @target what is known of its garbage, and any change or request that came during the rewrite. */
static void inherit_state(Job *self, RgRegion *target) {
  target->lazy_db.compress = self->table->compiled->compress;
  target->history.initial_bytes = rg_region_size(target);
  target->history.stats_at_us = g_get_monotonic_time();
  rg_region_expect_garbage(target, next_garbage_ms(self));
  for (guint i = 0; i < self->request->count; i++) {
    const Source *source = &self->sources[i];
    if (source->region->compaction_request_ms != source->compaction_request_ms)
      rg_region_request_compaction(target, source->region->compaction_request_ms);
  }
}

/* Needs the catalog's lock, and the writers drained. */
static gboolean commit(Job *self, GError **error) {
  if (!refresh_table(self, error))
    return FALSE;
  for (guint i = 0; i < self->targets->len; i++)
    inherit_state(self, self->targets->pdata[i]);
  guint first;
  rg_table_find_region(self->table, self->sources[0].region, &first);
  g_autoptr(RgTable) changed = rg_table_replace_regions(self->table, first, self->request->count, self->targets);
  return rg_catalog_apply(self->rewriter->catalog, RG_ENTRY_TABLE, rg_table_name(changed), changed, NULL, error);
}

static void resume_writers(Job *self) {
  for (guint i = 0; i < self->request->count && self->sources[i].region != NULL; i++)
    rg_write_barrier_resume(&self->sources[i].region->barrier);
}

/* Pauses the writers, waits for those under way, and replays their deltas. */
static gboolean drain_writers(Job *self, GError **error) {
  for (guint i = 0; i < self->request->count; i++)
    rg_write_barrier_pause(&self->sources[i].region->barrier);
  return catch_up(self, 0, NULL, error);
}

/* Drains the writers and locks the catalog, without waiting for either while it holds up the other. */
static gboolean prepare_commit(Job *self, gint64 *paused_at_us, GError **error) {
  RgLock *lock = rg_catalog_lock(self->rewriter->catalog);
  for (;;) {
    while (!rg_lock_within(lock, FLUSH_POLL_US)) {
      if (!catch_up(self, FINAL_DELTA_BYTES, NULL, error))
        return FALSE;
    }
    rg_unlock(lock);
    *paused_at_us = g_get_monotonic_time();
    if (!drain_writers(self, error))
      return FALSE;
    if (rg_lock_within(lock, MAX_PAUSED_WAIT_US))
      return TRUE;
    for (guint i = 0; i < self->request->count; i++)
      rg_write_barrier_unpause(&self->sources[i].region->barrier);
  }
}

/* ---- Reporting ---- */

/* Takes @event. */
static void record_event(RgRewriter *self, RgRegionEvent *event) {
  RG_HOLD(&self->events_lock);
  self->event_counts[event->action]++;
  g_queue_push_tail(&self->events, event);
  if (self->events.length > MAX_EVENTS)
    rg_region_event_free(g_queue_pop_head(&self->events));
}

void rg_rewriter_get_status(RgRewriter *self, RgStoreStatus *status) {
  RG_HOLD(&self->events_lock);
  status->splits = self->event_counts[RG_REGION_SPLIT];
  status->merges = self->event_counts[RG_REGION_MERGE];
  status->major_compactions = self->event_counts[RG_REGION_MAJOR_COMPACT];
  for (const GList *link = self->events.head; link != NULL; link = link->next)
    g_ptr_array_add(status->events, rg_region_event_copy(link->data));
}

void rg_rewriter_clear(RgRewriter *self) {
  g_queue_clear_full(&self->events, (GDestroyNotify)rg_region_event_free);
}

static void report(Job *self, gint64 duration_us, gint64 pause_us) {
  guint before = self->request->count, after = self->targets->len;
  RgRegionEvent *event = g_new(RgRegionEvent, 1);
  *event = (RgRegionEvent){
      .action = after > before   ? RG_REGION_SPLIT
                : after < before ? RG_REGION_MERGE
                                 : RG_REGION_MAJOR_COMPACT,
      .table = g_strdup(rg_table_name(self->table)),
      .start = rg_slice_to_bytes(self->sources[0].region->spec.start),
      .end = rg_slice_to_bytes(self->sources[before - 1].region->spec.end),
      .regions_before = before,
      .regions_after = after,
      .finished_ms = rg_clock_now_ms(),
      .duration_us = duration_us,
      .pause_us = pause_us,
  };
  record_event(self->rewriter, event);
}

/* ---- The whole rewrite ---- */

static gboolean run(Job *self, GError **error) {
  gint64 started = g_get_monotonic_time(), paused;
  if (!make_room(self, error) || !open_sources(self, error) || !create_targets(self, error) || !build(self, error) ||
      !prepare_commit(self, &paused, error))
    return FALSE;
  gboolean committed = commit(self, error);
  rg_unlock(rg_catalog_lock(self->rewriter->catalog));
  gint64 finished = g_get_monotonic_time();
  if (committed)
    report(self, finished - started, finished - paused);
  return committed && rg_catalog_sync(self->rewriter->catalog, error);
}

gboolean rg_rewriter_run(RgRewriter *rewriter, const RgRewriteRequest *request, GError **error) {
  g_autofree Source *sources = g_new0(Source, request->count);
  g_autoptr(GString) position = g_string_new(NULL);
  g_autoptr(GPtrArray) targets = rg_regions_new();
  g_autoptr(RgDbBatch) batch = rg_db_batch_new();
  g_autoptr(RgEditor) editor = rg_editor_new();
  editor->page_bytes = rewriter->data_dir->page_bytes;
  Job job = {.compactor.progress = throttle_writers,
             .rewriter = rewriter,
             .request = request,
             .sources = sources,
             .position = position,
             .targets = targets,
             .batch = batch,
             .editor = editor,
             .garbage_at_ms = G_MAXINT64};
  rewriter->promised_bytes += request->expected_bytes;
  RgRegion *first = rg_table_region(request->table, request->first);
  first->is_being_compacted = request->count == 1 && (request->split_keys == NULL || request->split_keys->len == 0);
  gboolean done = run(&job, error);
  first->is_being_compacted = FALSE;
  rewriter->promised_bytes -= request->expected_bytes;
  resume_writers(&job);
  for (guint i = 0; i < request->count; i++)
    g_clear_pointer(&sources[i].db, rg_db_unref);
  g_clear_pointer(&job.table, rg_table_unref);
  rg_row_compactor_clear(&job.compactor);
  return done;
}
