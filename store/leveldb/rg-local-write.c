/* The write path. A batch is sorted by row and written in chunks; a chunk is a run of rows in one region. For each:
 *
 * 1. Wait for room in the write buffers, with no lock held.
 * 2. Lock all its rows at once, which cannot deadlock. If the region has been retired, look up its replacement.
 * 3. Read and edit the rows. Commit them as one WAL record and one batch, so that each mutation is atomic across
 *    families. If the table has changed meanwhile, start again: in the WAL, no write follows a schema that it ignored.
 * 4. Unlock the rows. If a rewrite is running, the same step logs the delta, so those are in commit order for each row.
 * 5. After the last chunk, sync the WAL if asked to. No row is locked by then, so concurrent writers share one sync.
 *
 * A chunk ends before a mutation that must wait for the clock, and the writer sleeps with no lock held. */
#include "store/leveldb/rg-local-store-private.h"

#include <gio/gio.h>

#include "base/rg-clock.h"
#include "store/leveldb/rows/rg-edit-record.h"
#include "store/leveldb/rows/rg-row-change.h"

enum {
  MAX_CHUNK_MUTATIONS = 256,
  MAX_CHUNK_MUTATIONS_IN_ROW = 4096, /* the chunk's last row may go on until this many */
  MIN_REWRITE_LIMIT_BYTES = 32 * 1024 * 1024,
  MAX_REWRITE_LIMIT_BYTES = 256 * 1024 * 1024,
};

typedef struct {
  RgLocalStore *store;
  RgTable *table;
  RgBatch *batch;
  RgEditor *editor;
  guint64 sync_position; /* in the WAL, of the last record that must be synced; or 0 */

  /* The chunk: */
  RgRegion *region;
  RgMutation **mutations;
  guint n_mutations;
  RgRowChange *changes; /* one for each row */
  guint n_changes;
  guint n_edits;
  gint64 wait_for_ms; /* if not 0, the next chunk must wait for the clock */
} Writer;

static RgEditor *editor_of_thread(void) {
  static GPrivate key = G_PRIVATE_INIT((GDestroyNotify)rg_editor_free);
  RgEditor *editor = g_private_get(&key);
  if (G_UNLIKELY(editor == NULL))
    g_private_set(&key, editor = rg_editor_new());
  return editor;
}

static RgTable *find_writable_table(RgLocalStore *store, RgSlice name, GError **error) {
  g_autoptr(RgTable) table = rg_local_find_enabled_table(store, name, error);
  if (table == NULL || !table->compiled->read_only)
    return g_steal_pointer(&table);
  g_set_error(error, RG_ERROR, RG_ERROR_DO_NOT_RETRY, "Table %s is read only: its READONLY attribute is set",
              rg_table_name(table));
  return NULL;
}

/* A cell that could not be read back is refused, whatever the table allows. */
static gsize max_cell_bytes(const Writer *self) {
  gsize most = CLAMP(rg_local_max_row_bytes(self->store) / 2, RG_MAX_CELL_BYTES, RG_MAX_CELL_BYTES_OF_ANY_TABLE);
  gint64 wanted = self->table->compiled->max_cell_bytes;
  return wanted > 0 ? MIN((gsize)wanted, most) : most;
}

/* Starts a chunk with as many of the @n_left mutations as fit. Returns the row locks that it needs. */
static RgRowSet begin_chunk(Writer *self, guint n_left) {
  const RgCompiledSchema *compiled = self->table->compiled;
  self->region = rg_table_region(self->table, rg_table_locate(self->table, self->mutations[0]->row));
  self->changes = rg_arena_new(&self->editor->arena, RgRowChange, MIN(n_left, MAX_CHUNK_MUTATIONS));
  self->n_changes = self->n_edits = 0;
  self->wait_for_ms = 0;
  RgRowSet rows = {0};
  for (self->n_mutations = 0; self->n_mutations < MIN(n_left, MAX_CHUNK_MUTATIONS_IN_ROW); self->n_mutations++) {
    RgSlice row = self->mutations[self->n_mutations]->row;
    if (self->n_changes > 0 && rg_slice_equal(row, self->changes[self->n_changes - 1].row))
      continue;
    if (self->n_mutations >= MAX_CHUNK_MUTATIONS || (self->n_changes > 0 && !rg_region_ends_after(self->region, row)))
      break;
    guint64 hash = rg_row_hash(row);
    self->changes[self->n_changes++] = (RgRowChange){
        self->editor, compiled->families, compiled->n_families, row, hash, .max_cell_bytes = max_cell_bytes(self)};
    rg_row_set_add(&rows, hash);
  }
  return rows;
}

typedef struct {
  RgSink sink;
  RgMutation *mutation;
  gboolean holds;
} ConditionSink;

static gboolean evaluate_condition(RgSink *sink, const RgRow *row, GError **error G_GNUC_UNUSED) {
  ConditionSink *self = (ConditionSink *)sink;
  RgSlice stored = rg_slice(NULL, 0);
  if (row->n_cells > 0)
    stored = row->cells[0].value.len > 0 ? row->cells[0].value : rg_slice("", 0);
  self->holds = rg_condition_holds(self->mutation->condition, stored, &self->mutation->error);
  return TRUE;
}

/* The row is locked, so what an ordinary get finds stays true until the chunk is committed. */
static gboolean query_holds(Writer *self, RgMutation *mutation) {
  ConditionSink check = {{evaluate_condition}, mutation, FALSE};
  RgGet get = {mutation->row, *mutation->condition->query, .first_cell_only = TRUE};
  RgSlice table = rg_slice_of_text(rg_table_name(self->table));
  return rg_store_get(&self->store->base, table, &get, 1, &check.sink, &mutation->error) && check.holds;
}

/* About how much memory the chunk could take with @next in it. */
static gsize chunk_bytes_with(const Writer *self, const RgMutation *next) {
  const RgEditor *editor = self->editor;
  return editor->arena.bytes_taken + rg_db_batch_size(editor->batch) +
         (editor->n_paged_cells + next->n_cells) * editor->page_bytes;
}

/* Shortens the chunk if its pages take too much memory, if a query must see the writes before it, or for the clock. */
static gboolean edit_rows(Writer *self, GError **error) {
  RgRowChange *change = self->changes;
  guint n_done = 0;
  for (; n_done < self->n_mutations; n_done++) {
    RgMutation *mutation = self->mutations[n_done];
    gboolean has_query = mutation->condition != NULL && mutation->condition->query != NULL;
    if (n_done > 0 && (has_query || chunk_bytes_with(self, mutation) > RG_MAX_CHUNK_BYTES))
      break;
    if (!rg_slice_equal(mutation->row, change->row) && !rg_row_change_finish(change++, error))
      return FALSE;
    if (has_query && !query_holds(self, mutation))
      continue;
    if (!rg_row_change_apply(change, mutation, rg_batch_cells_of(self->batch, mutation), error))
      return FALSE;
    if ((self->wait_for_ms = change->wait_for_ms) > 0)
      break;
  }
  self->n_mutations = n_done;
  return rg_row_change_finish(change, error);
}

static gboolean must_sync(const Writer *self) {
  return self->batch->sync || self->table->compiled->sync || self->store->options.sync_always;
}

static void encode_record(Writer *self) {
  rg_edit_record_begin(self->editor, RG_RECORD_EDITS, rg_table_name(self->table));
  for (guint i = 0; i < self->n_changes; i++) {
    for (const RgEdit *edit = self->changes[i].edits; edit != NULL; edit = edit->next)
      self->n_edits += rg_edit_record_add(self->editor->record, edit);
  }
}

static gboolean commit_chunk(Writer *self, RgDb *db, GError **error) {
  RgEditor *editor = self->editor;
  editor->db = db;
  editor->row_bloom = self->region->row_bloom;
  editor->page_bytes = self->store->options.page_bytes;
  editor->max_rewritten_bytes =
      CLAMP(self->store->options.memory_bytes / 2, MIN_REWRITE_LIMIT_BYTES, MAX_REWRITE_LIMIT_BYTES);
  editor->now = rg_clock_now_ms();
  if (!edit_rows(self, error))
    return FALSE;
  encode_record(self);
  rg_page_loader_reset(&editor->pages); /* or its snapshot would keep the pages that the commit overwrites */
  RgWalEntry entry = {editor->record, .cancelled = &self->table->superseded, .origin = &self->store->data_dir->origin,
                      .syncs_soon = must_sync(self)};
  if (self->n_edits > 0 && !rg_db_commit(db, editor->batch, &entry, error))
    return FALSE;
  if (entry.syncs_soon)
    self->sync_position = MAX(self->sync_position, entry.position);
  rg_region_count_write(self->region, self->n_mutations, editor->replaced_bytes, editor->garbage_at_ms);
  return TRUE;
}

static void undo_outcome(RgMutation *mutation) {
  mutation->applied = FALSE;
  g_clear_pointer(&mutation->result, g_free);
}

static void fail_mutations(RgMutation **mutations, guint count, const GError *cause) {
  for (guint i = 0; i < count; i++) {
    undo_outcome(mutations[i]);
    if (mutations[i]->error == NULL)
      mutations[i]->error = g_error_copy(cause);
  }
}

/* Writes the chunk and sets each mutation's outcome. Returns FALSE, having done nothing, if the table has changed. */
static gboolean write_chunk(Writer *self, const RgRowSet *rows) {
  RgRegion *region = self->region;
  gint64 stalled_us = 0;
  gboolean entered = rg_write_barrier_enter(&region->barrier, rows, &stalled_us);
  if (stalled_us > 0)
    rg_engine_count_stall(self->store->data_dir->engine, stalled_us);
  if (!entered)
    return FALSE;

  g_autoptr(GError) failure = NULL;
  g_autoptr(RgDb) db = rg_lazy_db_for_writing(&region->lazy_db, &failure);
  gboolean committed = db != NULL && commit_chunk(self, db, &failure);
  RgSlice delta = committed && self->n_edits > 0 ? rg_wal_record_body(self->editor->record) : rg_slice(NULL, 0);
  rg_write_barrier_leave(&region->barrier, rows, delta, self->n_edits);
  rg_editor_reset(self->editor);
  if (G_LIKELY(committed))
    return TRUE;
  if (g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_CANCELLED)) {
    for (guint i = 0; i < self->n_mutations; i++) {
      undo_outcome(self->mutations[i]);
      g_clear_error(&self->mutations[i]->error);
    }
    return FALSE;
  }
  rg_region_prefix_error(region, &failure);
  fail_mutations(self->mutations, self->n_mutations, failure);
  return TRUE;
}

/* The changes have been made, so a retry would apply a mutation twice. */
static void report_failed_sync(RgBatch *batch, RgMutation **mutations, const GError *cause) {
  for (guint i = 0; i < batch->n_mutations; i++) {
    if (mutations[i]->applied && !rg_batch_is_idempotent(batch, mutations[i]))
      g_set_error(&mutations[i]->error, RG_ERROR, RG_ERROR_OUTCOME_UNKNOWN,
                  "The outcome is unknown: the change may have been applied, so read the row before repeating it. %s",
                  cause->message);
  }
  fail_mutations(mutations, batch->n_mutations, cause);
}

static void write_all(Writer *self, RgSlice table_name) {
  g_autoptr(GError) failure = NULL;
  RgMutation **all = self->mutations;
  guint n_left = self->batch->n_mutations;
  while (n_left > 0 && self->table != NULL && rg_engine_wait_for_room(self->store->data_dir->engine, &failure)) {
    RgRowSet rows = begin_chunk(self, n_left);
    if (write_chunk(self, &rows)) {
      self->mutations += self->n_mutations;
      n_left -= self->n_mutations;
      if (self->wait_for_ms > 0)
        rg_clock_wait_for(self->wait_for_ms);
    } else {
      rg_editor_reset(self->editor);
      g_thread_yield(); /* the commit may not yet show */
      rg_table_unref(self->table);
      self->table = find_writable_table(self->store, table_name, &failure);
    }
  }
  fail_mutations(self->mutations, n_left, failure);
  g_clear_error(&failure);
  if (!rg_wal_sync(self->store->data_dir->wal, self->sync_position, &failure))
    report_failed_sync(self->batch, all, failure);
}

/* The address breaks ties, so that the mutations of one row keep their order. */
static int compare_mutations(const void *a, const void *b) {
  const RgMutation *left = *(RgMutation *const *)a, *right = *(RgMutation *const *)b;
  int order = rg_slice_compare(left->row, right->row);
  return order ? order : (left > right) - (left < right);
}

gboolean rg_local_write(RgStore *store, RgSlice table_name, RgBatch *batch, GError **error) {
  Writer writer = {rg_local(store), .batch = batch, .editor = editor_of_thread()};
  writer.table =
      rg_local_check_primary(writer.store, error) ? find_writable_table(writer.store, table_name, error) : NULL;
  if (writer.table == NULL)
    return FALSE;

  writer.mutations = rg_arena_new(&batch->arena, RgMutation *, batch->n_mutations);
  for (guint i = 0; i < batch->n_mutations; i++)
    writer.mutations[i] = &batch->mutations[i];
  if (batch->n_mutations > 1)
    qsort(writer.mutations, batch->n_mutations, sizeof(RgMutation *), compare_mutations);
  write_all(&writer, table_name);
  g_clear_pointer(&writer.table, rg_table_unref);
  return rg_batch_report(batch, error);
}
