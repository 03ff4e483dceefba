/* Each change of a source is one commit here, and skips the checks that the source has made. Rows that follow each
 * other in one region, at one time, share a commit. */
#include "store/leveldb/rg-local-standby.h"

#include <gio/gio.h>

#include "store/leveldb/rg-local-store-private.h"
#include "store/leveldb/rows/rg-edit-record.h"

enum { MAX_ROWS_PER_COMMIT = 256 };

static void prepare_origin(RgLocalStore *self, const RgChange *change) {
  self->data_dir->origin = rg_position_is_set(change->position) ? change->position : rg_wal_origin(self->data_dir->wal);
}

/* ---- Rows ---- */

static gboolean edit_row(RgEditor *editor, const RgTable *table, const RgChange *change, guint *n_edits,
                         GError **error) {
  const RgCompiledSchema *compiled = table->compiled;
  for (const RgChangedFamily *changed = change->families; changed < change->families + change->n_families; changed++) {
    const RgStoredFamily *family =
        rg_stored_family_find(compiled->families, compiled->n_families, changed->name, error);
    RgEdit *edit = family ? rg_edit_open(editor, family, change->row, rg_row_hash(change->row), error) : NULL;
    if (edit == NULL)
      return FALSE;
    edit->keeps_markers = !rg_position_is_set(change->position); /* a base may send a row in pieces */
    if (!rg_edit_follow(edit, changed, error) || !rg_edit_finish(edit, error))
      return FALSE;
    *n_edits += rg_edit_record_add(editor->record, edit);
  }
  return TRUE;
}

/* Lowers @count if the rows take too much memory. */
static gboolean commit_rows(RgLocalStore *self, RgTable *table, RgRegion *region, const RgChange *changes, guint *count,
                            guint *n_edits, GError **error) {
  g_autoptr(RgDb) db = rg_lazy_db_for_writing(&region->lazy_db, error);
  RgEditor *editor = self->standby.editor;
  editor->db = db;
  editor->row_bloom = region->row_bloom;
  editor->now = rg_wal_clock_ms(self->data_dir->wal);
  editor->page_bytes = self->options.page_bytes;
  rg_edit_record_begin(editor, RG_RECORD_EDITS, rg_table_name(table));
  gboolean edited = db != NULL;
  guint n_done = 0;
  while (edited && n_done < *count && editor->arena.bytes_taken + rg_db_batch_size(editor->batch) < RG_MAX_CHUNK_BYTES)
    edited = edit_row(editor, table, &changes[n_done++], n_edits, error);
  rg_page_loader_reset(&editor->pages);
  if (!edited)
    return FALSE;
  *count = n_done;
  prepare_origin(self, &changes[n_done - 1]);
  RgWalEntry entry = {editor->record, &table->superseded, .origin = &self->data_dir->origin};
  if (*n_edits > 0 && !rg_db_commit(db, editor->batch, &entry, error))
    return FALSE;
  rg_region_count_write(region, n_done, editor->replaced_bytes, editor->garbage_at_ms);
  return TRUE;
}

static gboolean can_join(const RgChange *change, const RgChange *before, const RgRegion *region) {
  return change->kind == RG_CHANGE_ROW && change->time_ms == before->time_ms &&
         g_str_equal(change->name, before->name) && rg_slice_compare(before->row, change->row) < 0 &&
         rg_region_ends_after(region, change->row);
}

/* Sets @count to how many of the @n_left changes it has applied. That is none if a rewrite has replaced the region. */
static gboolean apply_rows(RgLocalStore *self, const RgChange *changes, guint n_left, guint *count, GError **error) {
  g_autoptr(RgTable) table = rg_local_find_table(self, rg_slice_of_text(changes->name), error);
  if (table == NULL || !rg_engine_wait_for_room(self->data_dir->engine, error))
    return FALSE;
  RgRegion *region = rg_table_region(table, rg_table_locate(table, changes->row));
  RgRowSet rows = {0};
  *count = 0;
  do {
    rg_row_set_add(&rows, rg_row_hash(changes[(*count)++].row));
  } while (*count < MIN(n_left, MAX_ROWS_PER_COMMIT) && can_join(&changes[*count], &changes[*count - 1], region));

  g_autoptr(GError) failure = NULL;
  gboolean committed = FALSE;
  if (rg_write_barrier_enter(&region->barrier, &rows, &(gint64){0})) {
    guint n_edits = 0;
    committed = commit_rows(self, table, region, changes, count, &n_edits, &failure);
    RgSlice delta = committed && n_edits > 0 ? rg_wal_record_body(self->standby.editor->record) : rg_slice(NULL, 0);
    rg_write_barrier_leave(&region->barrier, &rows, delta, n_edits);
    rg_editor_reset(self->standby.editor);
  }
  if (committed)
    return TRUE;
  *count = 0;
  if (failure == NULL || g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_CANCELLED)) {
    g_thread_yield(); /* the rewrite's commit may not yet show */
    return TRUE;
  }
  g_propagate_error(error, g_steal_pointer(&failure));
  return rg_region_prefix_error(region, error);
}

/* ---- Schema changes ---- */

/* Takes the nullable @table. */
static gboolean commit_entry(RgLocalStore *self, RgEntryKind kind, const RgChange *change, RgTable *table,
                             GError **error) {
  g_autoptr(RgTable) owned = table;
  RG_HOLD(rg_catalog_lock(self->catalog));
  return rg_catalog_commit(self->catalog, kind, kind == RG_ENTRY_SNAPSHOT ? change->snapshot : change->name, owned,
                           change, error);
}

static gboolean apply_namespace(RgLocalStore *self, const RgChange *change, GError **error) {
  RG_HOLD(rg_catalog_lock(self->catalog));
  return rg_catalog_commit_namespace(self->catalog, change, error);
}

static gboolean apply_schema(RgLocalStore *self, const RgChange *change, GError **error) {
  RG_HOLD(rg_catalog_lock(self->catalog));
  g_autoptr(RgTable) table = rg_local_find_table(self, rg_slice_of_text(change->name), error);
  return table != NULL && rg_local_commit_schema(self, table, change->kind, change->schema, error);
}

static gboolean apply_schema_change(RgLocalStore *self, const RgChange *change, GError **error) {
  prepare_origin(self, change);
  RgTable *table;
  switch (change->kind) {
    case RG_CHANGE_CREATE_TABLE:
    case RG_CHANGE_TRUNCATE_TABLE:
      table =
          rg_local_make_table(self, change->schema, change->schema->enabled, change->splits, change->n_splits, error);
      return table != NULL && commit_entry(self, RG_ENTRY_TABLE, change, table, error);
    case RG_CHANGE_ALTER_TABLE:
    case RG_CHANGE_ENABLE_TABLE:
    case RG_CHANGE_DISABLE_TABLE:
      return apply_schema(self, change, error);
    case RG_CHANGE_DROP_TABLE:
      return commit_entry(self, RG_ENTRY_TABLE, change, NULL, error);
    case RG_CHANGE_TRUNCATE_REGION:
      return rg_local_truncate_range(self, change, error);
    case RG_CHANGE_TAKE_SNAPSHOT:
      table = rg_local_copy_to_snapshot(self, change, error);
      return table != NULL && commit_entry(self, RG_ENTRY_SNAPSHOT, change, table, error);
    case RG_CHANGE_CLONE_SNAPSHOT:
    case RG_CHANGE_RESTORE_SNAPSHOT:
      table = rg_local_copy_from_snapshot(self, change, error);
      return table != NULL && commit_entry(self, RG_ENTRY_TABLE, change, table, error);
    case RG_CHANGE_DELETE_SNAPSHOT:
      return commit_entry(self, RG_ENTRY_SNAPSHOT, change, NULL, error);
    default:
      return apply_namespace(self, change, error);
  }
}

void rg_standby_set_time(RgStore *store, gint64 source_ms) {
  rg_wal_limit_clock(rg_local(store)->data_dir->wal, source_ms);
}

gboolean rg_standby_apply(RgStore *store, const RgChange *changes, guint n_changes, GError **error) {
  RgLocalStore *self = rg_local(store);
  if (self->standby.editor == NULL)
    self->standby.editor = rg_editor_new();
  for (guint next = 0, count; next < n_changes; next += count) {
    const RgChange *change = &changes[next];
    count = 1;
    rg_standby_set_time(store, change->time_ms);
    if (change->kind == RG_CHANGE_ROW ? !apply_rows(self, change, n_changes - next, &count, error)
                                      : !apply_schema_change(self, change, error))
      return FALSE;
  }
  return TRUE;
}

/* ---- The origin ---- */

static const RgEntryKind all_kinds[] = {RG_ENTRY_TABLE, RG_ENTRY_SNAPSHOT, RG_ENTRY_NAMESPACE};

static gboolean is_built_in(RgEntryKind kind, const char *name) {
  return kind == RG_ENTRY_NAMESPACE &&
         (g_str_equal(name, RG_DEFAULT_NAMESPACE) || g_str_equal(name, RG_SYSTEM_NAMESPACE));
}

static gboolean is_empty(RgLocalStore *self) {
  for (gsize i = 0; i < G_N_ELEMENTS(all_kinds); i++) {
    g_autoptr(GPtrArray) names = rg_catalog_list_names(self->catalog, all_kinds[i]);
    for (guint j = 0; j < names->len; j++) {
      if (!is_built_in(all_kinds[i], names->pdata[j]))
        return FALSE;
    }
  }
  return TRUE;
}

gboolean rg_standby_get_origin(RgStore *store, RgPosition *origin, GError **error) {
  RgLocalStore *self = rg_local(store);
  *origin = rg_wal_origin(self->data_dir->wal);
  return rg_position_is_set(*origin) || rg_data_dir_is_seeding(self->data_dir) || is_empty(self) ||
         rg_fail(error, RG_ERROR_DO_NOT_RETRY,
                 "%s cannot follow a server: it has taken writes as a primary, so the two may have diverged. Move it "
                 "away, and a standby seeds itself in an empty directory",
                 self->data_dir->path);
}

gboolean rg_standby_set_origin(RgStore *store, RgPosition origin, GError **error) {
  RgLocalStore *self = rg_local(store);
  RgWal *wal = self->data_dir->wal;
  gboolean was_seeding = rg_data_dir_is_seeding(self->data_dir);
  if (!rg_position_equal(origin, rg_wal_origin(wal)) && !rg_catalog_log_origin(self->catalog, origin, error))
    return FALSE;
  if (was_seeding)
    rg_maintenance_visit_all(self->maintenance);
  return rg_wal_sync(wal, rg_wal_end(wal) - 1, error);
}

gboolean rg_standby_begin_base(RgStore *store, GError **error) {
  RgLocalStore *self = rg_local(store);
  gboolean ok =
      rg_standby_get_origin(store, &(RgPosition){0}, error) && rg_standby_set_origin(store, RG_ORIGIN_SEEDING, error);
  static const RgChangeKind drops[] = {RG_CHANGE_DROP_TABLE, RG_CHANGE_DELETE_SNAPSHOT, RG_CHANGE_DROP_NAMESPACE};
  for (gsize i = 0; i < G_N_ELEMENTS(all_kinds); i++) {
    g_autoptr(GPtrArray) names = rg_catalog_list_names(self->catalog, all_kinds[i]);
    for (guint j = 0; ok && j < names->len; j++) {
      RgChange drop = {drops[i], .name = names->pdata[j], .snapshot = names->pdata[j]};
      ok = is_built_in(all_kinds[i], drop.name) || apply_schema_change(self, &drop, error);
    }
  }
  return ok;
}

/* ---- The status ---- */

void rg_standby_report(RgStore *store, const RgFollowerInfo *progress, const char *fault) {
  RgStandbyState *self = &rg_local(store)->standby;
  RG_HOLD(&self->lock);
  g_clear_pointer(&self->progress, rg_follower_info_free);
  self->progress = rg_follower_info_copy(progress);
  self->reported_at_us = g_get_monotonic_time();
  g_free(self->fault);
  self->fault = g_strdup(fault);
}

void rg_standby_state_describe(RgStandbyState *self, RgStoreStatus *status) {
  RG_HOLD(&self->lock);
  if (self->progress == NULL)
    return;
  status->standby = rg_follower_info_copy(self->progress);
  status->standby->lag_ms += (g_get_monotonic_time() - self->reported_at_us) / 1000;
  if (status->fault == NULL)
    status->fault = g_strdup(self->fault);
}

void rg_standby_state_clear(RgStandbyState *self) {
  g_clear_pointer(&self->editor, rg_editor_free);
  g_clear_pointer(&self->progress, rg_follower_info_free);
  g_free(self->fault);
}
