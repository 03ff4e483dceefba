#include "store/leveldb/rows/rg-edit-record.h"

#include "base/rg-error.h"

enum {
  KEEP_DELETED_BITS = 3,
  NEW_VERSION_BEHAVIOR = 4,
  DELETED_AT_STAMP = 8,
  MARKS_HIDDEN_PUTS = 16,
  KEEPS_MARKERS = 32
};

/* The numbers of an edit, in their order. */
enum { FAMILY_ID, VERSIONS, MIN_VERSIONS, TTL, FLAGS, STAMP, N_NUMBERS };

static gboolean malformed(GError **error) {
  return rg_fail(error, RG_ERROR_DAMAGED, "a record of the write-ahead log is malformed");
}

void rg_edit_record_begin(RgEditor *editor, RgRecordKind kind, const char *table) {
  GString *record = editor->record;
  rg_wal_record_begin(record);
  g_string_append_c(record, (char)kind);
  rg_varint_append_bytes(record, rg_slice_of_text(table));
  guint8 clock[RG_MAX_VARINT_BYTES];
  rg_string_append(record, rg_slice(clock, rg_varint_put(clock, (guint64)editor->now) - clock));
}

gboolean rg_edit_record_add(GString *record, const RgEdit *edit) {
  if (edit->added.len == 0)
    return FALSE;
  const RgRetention *rules = &edit->family->rules;
  const guint64 numbers[N_NUMBERS] = {
      [FAMILY_ID] = edit->family->id,
      [VERSIONS] = (guint32)rules->versions,
      [MIN_VERSIONS] = (guint32)rules->min_versions,
      [TTL] = rules->ttl_ms == G_MAXINT64 ? 0 : (guint64)rules->ttl_ms + 1,
      [FLAGS] = rules->keep_deleted | (rules->deletes_spare_later_writes ? NEW_VERSION_BEHAVIOR : 0) |
                (edit->deleted_at_stamp ? DELETED_AT_STAMP : 0) | (edit->marks_hidden_puts ? MARKS_HIDDEN_PUTS : 0) |
                (edit->keeps_markers ? KEEPS_MARKERS : 0),
      [STAMP] = edit->stamp,
  };
  rg_varint_append_bytes(record, edit->row);
  rg_varint_append_bytes(record, edit->family->name);
  guint8 fields[N_NUMBERS * RG_MAX_VARINT_BYTES + sizeof(guint32)], *end = fields;
  for (int i = 0; i < N_NUMBERS; i++)
    end = rg_varint_put(end, numbers[i]);
  rg_string_append(record, rg_slice(fields, end - fields));

  gsize length_at = record->len;
  g_string_set_size(record, length_at + sizeof(guint32));
  for (guint i = 0; i < edit->added.len; i++)
    rg_page_append_cell(record, &edit->added.cells[i], i > 0 ? &edit->added.cells[i - 1] : NULL);
  guint32 length = GUINT32_TO_LE(record->len - length_at - sizeof length);
  memcpy(record->str + length_at, &length, sizeof length);
  return TRUE;
}

gboolean rg_edit_record_open(RgEditRecord *self, RgSlice body, GError **error) {
  guint64 kind;
  self->rest = body;
  return (rg_varint_take(&self->rest, &kind) && (kind == RG_RECORD_EDITS || kind == RG_RECORD_COPIED_EDITS) &&
          rg_varint_take_bytes(&self->rest, &self->table) && rg_varint_take(&self->rest, &self->clock_ms)) ||
         malformed(error);
}

gboolean rg_edit_record_next(RgEditRecord *self, GError **error) {
  RgSlice *rest = &self->rest;
  guint64 numbers[N_NUMBERS];
  guint32 length;
  gboolean whole = rg_varint_take_bytes(rest, &self->row) && rg_varint_take_bytes(rest, &self->family.name);
  for (int i = 0; i < N_NUMBERS; i++)
    whole &= rg_varint_take(rest, &numbers[i]);
  if (!whole || rest->len < sizeof length)
    return malformed(error);
  memcpy(&length, rest->data, sizeof length);
  self->cells = rg_slice(rest->data + sizeof length, GUINT32_FROM_LE(length));
  if (self->cells.len > rest->len - sizeof length)
    return malformed(error);
  *rest = rg_slice(self->cells.data + self->cells.len, rest->len - sizeof length - self->cells.len);

  self->family.id = (guint32)numbers[FAMILY_ID];
  self->family.rules = (RgRetention){
      .versions = (gint32)numbers[VERSIONS],
      .min_versions = (gint32)numbers[MIN_VERSIONS],
      .ttl_ms = numbers[TTL] == 0 ? G_MAXINT64 : (gint64)(numbers[TTL] - 1),
      .keep_deleted = (RgKeepDeleted)(numbers[FLAGS] & KEEP_DELETED_BITS),
      .deletes_spare_later_writes = (numbers[FLAGS] & NEW_VERSION_BEHAVIOR) != 0,
  };
  self->deleted_at_stamp = (numbers[FLAGS] & DELETED_AT_STAMP) != 0;
  self->marks_hidden_puts = (numbers[FLAGS] & MARKS_HIDDEN_PUTS) != 0;
  self->keeps_markers = (numbers[FLAGS] & KEEPS_MARKERS) != 0;
  self->stamp = (gint64)numbers[STAMP];
  return TRUE;
}

gboolean rg_edit_record_read_cells(const RgEditRecord *self, RgCellList *cells, RgArena *arena, GError **error) {
  RgPageReader reader = {self->cells, .cell.family = self->family.name};
  while (rg_page_has_more(&reader)) {
    guint transient = reader.rest.data[0] & RG_CELL_TRANSIENT;
    if (!rg_page_read(&reader))
      return malformed(error);
    reader.cell.type = (RgCellType)(reader.cell.type | transient);
    rg_cell_list_append(cells, arena, &reader.cell);
  }
  return TRUE;
}

static gboolean add_cells(const RgEditRecord *self, RgEdit *edit, gboolean in_copy, GError **error) {
  RgCellList cells = {0};
  gboolean added = rg_edit_record_read_cells(self, &cells, &edit->editor->arena, error);
  RgChangedFamily changed = {self->family.name, cells.cells, cells.len, self->stamp, self->deleted_at_stamp, FALSE};
  if (in_copy)
    return added && rg_edit_follow(edit, &changed, error);
  for (guint i = 0; added && i < cells.len; i++)
    added = rg_edit_add(edit, &cells.cells[i], error);
  return added;
}

static RgEdit *redo(const RgEditRecord *self, RgEditor *editor, gboolean in_copy, GError **error) {
  RgEdit *edit = rg_edit_open(editor, &self->family, self->row, rg_row_hash(self->row), error);
  if (edit == NULL)
    return NULL;
  edit->keeps_markers = self->keeps_markers;
  edit->stamp = self->stamp;
  edit->deleted_at_stamp = self->deleted_at_stamp;
  return add_cells(self, edit, in_copy, error) && rg_edit_finish(edit, error) ? edit : NULL;
}

RgEdit *rg_edit_record_redo_in_copy(const RgEditRecord *self, RgEditor *editor, GError **error) {
  return redo(self, editor, TRUE, error);
}

gboolean rg_edit_record_redo_all(const RgWalRecord *record, RgEditor *editor, GError **error) {
  RgEditRecord edits = {0};
  gboolean redone = rg_edit_record_open(&edits, record->body, error);
  editor->now = (gint64)edits.clock_ms;
  while (redone && rg_edit_record_has_more(&edits))
    redone = rg_edit_record_next(&edits, error) && redo(&edits, editor, FALSE, error) != NULL;
  rg_page_loader_reset(&editor->pages);
  return redone;
}
