#include "store/leveldb/feed/rg-wal-changes.h"

#include "base/rg-error.h"
#include "store/leveldb/catalog/rg-catalog-record.h"
#include "store/leveldb/catalog/rg-snapshot-record.h"
#include "store/leveldb/rows/rg-edit-record.h"
#include "store/leveldb/wal/rg-wal-followers.h"

typedef struct {
  const RgChangeRequest *request;
  RgChangePage *page;
  GArray *families;  /* of the row that is being read */
  const char *table; /* of the last record of edits, and whether it is wanted */
  gboolean is_wanted;
} Reader;

static RgChange *add_change(Reader *self, const RgWalRecord *record, RgPosition after) {
  RgChange *change = rg_change_page_add(self->page);
  change->position = after;
  change->time_ms = record->time_ms;
  return change;
}

/* ---- Rows ---- */

static void add_row(Reader *self, const RgWalRecord *record, RgSlice row, RgPosition after) {
  RgChange *change = add_change(self, record, after);
  RgSlice families = rg_slice(self->families->data, self->families->len * sizeof(RgChangedFamily));
  change->name = self->table;
  change->row = row;
  change->families = (const RgChangedFamily *)rg_arena_copy(&self->page->arena, families).data;
  change->n_families = self->families->len;
}

static gboolean add_family(Reader *self, const RgEditRecord *edit, GError **error) {
  RgCellList cells = {0};
  if (!rg_edit_record_read_cells(edit, &cells, &self->page->arena, error))
    return FALSE;
  RgChangedFamily family = {edit->family.name,      cells.cells, cells.len, edit->stamp, edit->deleted_at_stamp,
                            edit->marks_hidden_puts};
  g_array_append_val(self->families, family);
  return TRUE;
}

/* The edits of a row are next to each other. The page's position may lie within the record. */
static gboolean read_rows(Reader *self, const RgWalRecord *record, GError **error) {
  RgEditRecord edit;
  if (!rg_edit_record_open(&edit, record->body, error))
    return FALSE;
  if (self->table == NULL || !rg_slice_is(edit.table, self->table)) {
    self->table = rg_arena_text(&self->page->arena, edit.table);
    self->is_wanted = rg_change_request_wants(self->request, self->table, FALSE);
  }
  if (!self->is_wanted)
    return TRUE;
  edit.rest = rg_arena_copy(&self->page->arena, edit.rest);
  RgPosition start = self->page->position, after = {record->position, 0, start.history};
  RgSlice row = {0};
  g_array_set_size(self->families, 0);
  while (rg_edit_record_has_more(&edit)) {
    if (!rg_edit_record_next(&edit, error))
      return FALSE;
    if (self->families->len > 0 && !rg_slice_equal(edit.row, row)) {
      if (++after.n_rows > start.n_rows)
        add_row(self, record, row, after);
      g_array_set_size(self->families, 0);
    }
    row = edit.row;
    if (!add_family(self, &edit, error))
      return FALSE;
  }
  add_row(self, record, row, (RgPosition){record->end, 0, start.history});
  return TRUE;
}

/* ---- Schema changes ---- */

/* @value is the catalog's new record. */
static gboolean describe(RgChange *change, RgSlice value, RgChangePage *page, GError **error) {
  if (rg_change_is_of_namespace(change->kind)) {
    change->space = rg_change_page_keep_namespace(page, rg_catalog_record_to_namespace(value, error));
    return change->space != NULL;
  }
  g_autoptr(RgTable) table = rg_catalog_record_to_bare_table(value, error);
  if (table == NULL)
    return FALSE;
  if (change->kind == RG_CHANGE_TAKE_SNAPSHOT)
    change->options = rg_snapshot_record_options(table, &page->arena);
  else
    change->schema = rg_change_page_keep_schema(page, rg_schema_copy(table->compiled->schema));
  if (change->kind == RG_CHANGE_CREATE_TABLE || change->kind == RG_CHANGE_TRUNCATE_TABLE)
    change->splits = rg_catalog_record_splits(value, &page->arena, &change->n_splits);
  return TRUE;
}

static gboolean read_schema_change(Reader *self, const RgWalRecord *record, GError **error) {
  RgChangePage *page = self->page;
  RgCatalogEntry entry = rg_catalog_entry_read(record->body);
  if (entry.kind == RG_CHANGE_ROW || entry.kind >= RG_N_CHANGE_KINDS)
    return rg_fail(error, RG_ERROR_DAMAGED, "A record of the write-ahead log is of no known kind");
  const char *name = rg_arena_text(&page->arena, entry.name);
  if (!rg_change_request_wants(self->request, name, rg_change_is_of_namespace(entry.kind)))
    return TRUE;
  RgChange *change = add_change(self, record, (RgPosition){record->end, 0, page->position.history});
  change->kind = entry.kind;
  change->name = name;
  if (rg_change_is_of_snapshot(entry.kind))
    change->snapshot = rg_arena_text(&page->arena, entry.snapshot);
  if (entry.kind == RG_CHANGE_TRUNCATE_REGION) {
    change->row = rg_arena_copy(&page->arena, entry.start);
    change->end = rg_arena_copy(&page->arena, entry.end);
    return TRUE;
  }
  RgSlice key, value = {0};
  rg_db_batch_take(&entry.batch, &key, &value);
  return !rg_slice_is_set(value) || describe(change, value, page, error);
}

static gboolean read_record(const RgWalRecord *record, gpointer data, GError **error) {
  Reader *self = data;
  self->page->time_ms = record->time_ms;
  switch (record->body.data[0]) {
    case RG_RECORD_EDITS:
      return read_rows(self, record, error);
    case RG_RECORD_SCHEMA_CHANGE:
      return read_schema_change(self, record, error);
    default:
      return TRUE;
  }
}

gboolean rg_wal_read_changes(RgWal *wal, const RgChangeRequest *request, RgChangePage *page, gsize max_bytes,
                             GError **error) {
  RgPosition now = rg_wal_now(wal, &page->now_ms);
  g_autoptr(GArray) families = g_array_new(FALSE, FALSE, sizeof(RgChangedFamily));
  Reader reader = {request, page, .families = families};
  if ((request->sync && !rg_wal_sync(wal, now.offset - 1, error)) ||
      !rg_wal_read(wal, &page->position, max_bytes, read_record, &reader, &page->lag_bytes, error))
    return FALSE;
  if (page->position.offset >= now.offset)
    page->time_ms = MAX(page->time_ms, page->now_ms);
  return TRUE;
}
