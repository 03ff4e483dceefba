#include "store/leveldb/rows/rg-edit.h"

#include "store/leveldb/rows/rg-key.h"

enum { MAX_KEPT_RECORD_BYTES = 1024 * 1024 };

RgEditor *rg_editor_new(void) {
  RgEditor *self = g_new0(RgEditor, 1);
  self->batch = rg_db_batch_new();
  self->writer = rg_page_writer_new();
  self->key = g_string_new(NULL);
  self->record = g_string_new(NULL);
  self->garbage_at_ms = G_MAXINT64;
  return self;
}

void rg_editor_reset(RgEditor *self) {
  rg_page_loader_reset(&self->pages);
  rg_db_batch_empty(self->batch);
  rg_arena_reset(&self->arena);
  if (self->record->allocated_len > MAX_KEPT_RECORD_BYTES) {
    g_string_free(self->record, TRUE);
    self->record = g_string_new(NULL);
  }
  self->garbage_at_ms = G_MAXINT64;
  self->replaced_bytes = self->n_paged_cells = 0;
}

void rg_editor_free(RgEditor *self) {
  rg_page_loader_clear(&self->pages);
  rg_arena_clear(&self->arena);
  rg_db_batch_free(self->batch);
  rg_page_writer_free(self->writer);
  g_string_free(self->key, TRUE);
  g_string_free(self->record, TRUE);
  g_free(self);
}

RgEdit *rg_edit_open(RgEditor *editor, const RgStoredFamily *family, RgSlice row, guint64 row_hash, GError **error) {
  RgEdit *self = rg_arena_new(&editor->arena, RgEdit, 1);
  *self = (RgEdit){.family = family, .row = row, .editor = editor};
  RgSlice head = rg_slice(NULL, 0);
  if ((!editor->row_bloom || rg_row_bloom_add(editor->row_bloom, family->id, row_hash)) &&
      !rg_db_get(editor->db, NULL, rg_key_of_head(editor->key, family->id, row), &editor->arena, &head, error))
    return NULL;
  if (!rg_slice_is_set(head))
    return self;

  RgPageReader reader = {.cell.family = family->name};
  if (!rg_page_open_head(head, &editor->arena, &self->stored, &reader, error) ||
      !rg_cell_list_read(&self->cells, &editor->arena, &reader, error))
    return NULL;
  guint n_markers = self->stored.n_markers;
  self->markers = (RgCellList){self->stored.markers, n_markers, n_markers, n_markers};
  self->head_bytes = head.len;
  self->stamp = self->stored.stamp;
  self->deleted_at_stamp = self->stored.deleted_at_stamp;
  return self;
}

static void apply_recent_erasures(RgEdit *self) {
  if (G_LIKELY(self->erasures == NULL) || self->erasures->recent.markers.len == 0)
    return;
  rg_eraser_apply(&self->erasures->recent, &self->cells);
  rg_eraser_apply(&self->erasures->recent, &self->markers);
  self->erasures->recent = (RgEraser){0};
}

void rg_edit_settle(RgEdit *self) {
  apply_recent_erasures(self);
  rg_cell_list_sort(&self->cells);
  rg_cell_list_sort(&self->markers);
}

/* ---- Reading ---- */

/* Goes through one column as it is now, merging the cells in memory with those of the stored pages. */
typedef struct {
  RgEdit *edit;
  RgSlice qualifier;
  guint next_new;
  RgPageLoader *pages; /* NULL once they have no more */
  guint next_stored;
} Column;

static gboolean open_column(Column *self, RgEdit *edit, RgSlice qualifier, gint64 newest, GError **error) {
  RgCell start = {.qualifier = qualifier, .timestamp = newest, .type = RG_CELL_DELETE_FAMILY};
  *self = (Column){edit, qualifier, .next_new = rg_cell_list_lower_bound(&edit->cells, &start)};
  if (!edit->stored.wide)
    return TRUE;
  self->pages = &edit->editor->pages;
  rg_page_loader_begin_row(self->pages, edit->editor->db, edit->family, edit->row);
  if (!rg_page_loader_seek(self->pages, qualifier, newest, error))
    return FALSE;
  self->next_stored = rg_cell_list_lower_bound(&self->pages->list, &start);
  return TRUE;
}

static const RgCell *cell_of_column(const Column *self, const RgCellList *list, guint index) {
  return index < list->len && rg_slice_equal(list->cells[index].qualifier, self->qualifier) ? &list->cells[index]
                                                                                            : NULL;
}

static gboolean peek_stored(Column *self, const RgCell **cell, GError **error) {
  RgErasures *erasures = self->edit->erasures;
  for (*cell = NULL; self->pages != NULL;) {
    *cell = cell_of_column(self, &self->pages->list, self->next_stored);
    if (*cell != NULL && (erasures == NULL || !rg_eraser_erases(&erasures->all, *cell)))
      break;
    if (*cell != NULL) {
      self->next_stored++;
    } else if (rg_page_loader_ends_before(self->pages, self->qualifier, RG_COLUMN_END)) {
      self->next_stored = 0;
      if (!rg_page_loader_next(self->pages, error))
        return FALSE;
    } else {
      self->pages = NULL;
    }
  }
  return TRUE;
}

/* Sets @cell to NULL at the column's end. */
static gboolean take_cell(Column *self, const RgCell **cell, GError **error) {
  const RgCell *stored, *added = cell_of_column(self, &self->edit->cells, self->next_new);
  if (!peek_stored(self, &stored, error))
    return FALSE;
  int order = added == NULL ? 1 : stored == NULL ? -1 : rg_cell_compare(added, stored);
  self->next_new += order <= 0;
  self->next_stored += order >= 0;
  *cell = order <= 0 ? added : stored;
  return TRUE;
}

static RgSlice or_empty(RgSlice bytes) {
  return rg_slice_is_set(bytes) ? bytes : rg_slice("", 0);
}

/* Searches from @newest down. No marker above that may hide anything below it. */
static gboolean find_from(RgEdit *self, gint64 newest, guint n_newer, RgTimeRange time, RgCell *found, GError **error) {
  rg_edit_settle(self);
  RgVisibility visibility;
  rg_visibility_begin_family(&visibility, &self->family->rules, time, self->editor->now, self->markers.cells,
                             self->markers.len);
  visibility.versions_seen = n_newer;
  g_auto(RgMarkerIndex) index = rg_edit_marker_index(self);
  Column column;
  if (!rg_marker_index_begin(&index, &visibility, error) ||
      !open_column(&column, self, found->qualifier, newest, error))
    return FALSE;
  found->value = rg_slice(NULL, 0);
  for (const RgCell *cell; take_cell(&column, &cell, error);) {
    if (cell == NULL || rg_visibility_hides_from(&visibility, cell->timestamp))
      return TRUE;
    if (!rg_marker_index_check(&index, &visibility, cell, error))
      return FALSE;
    if (rg_visibility_evaluate(&visibility, cell) == RG_STATE_VISIBLE) {
      *found = *cell;
      found->qualifier = column.qualifier;
      found->value = or_empty(cell->value);
      return TRUE;
    }
  }
  return FALSE;
}

gboolean rg_edit_find(RgEdit *self, RgSlice qualifier, RgTimeRange time, RgCell *found, GError **error) {
  *found = (RgCell){.qualifier = or_empty(qualifier)};
  return find_from(self, RG_NEWEST, 0, time, found, error);
}

gboolean rg_edit_find_older(RgEdit *self, guint n_found, RgCell *found, GError **error) {
  return find_from(self, found->timestamp - 1, n_found, RG_ALL_TIME, found, error);
}

static gint64 time_above(const RgCell *cell) {
  return cell->timestamp + (cell->type != RG_CELL_PUT && cell->timestamp < G_MAXINT64);
}

gboolean rg_edit_raise_to_newest(RgEdit *self, RgSlice qualifier, gint64 *time, GError **error) {
  rg_edit_settle(self);
  Column column;
  const RgCell *newest;
  if (!open_column(&column, self, or_empty(qualifier), RG_NEWEST, error) || !take_cell(&column, &newest, error))
    return FALSE;
  *time = MAX(*time, newest ? time_above(newest) : 0);
  *time = MAX(*time, self->markers.len > 0 ? time_above(&self->markers.cells[0]) : 0);
  *time = MAX(*time, MAX(self->stored.indexed.family_below, self->stored.indexed.version_below));
  return TRUE;
}

/* ---- Changing ---- */

void rg_edit_erase(RgEdit *self, const RgCell *marker) {
  RgArena *arena = &self->editor->arena;
  if (self->erasures == NULL)
    *(self->erasures = rg_arena_new(arena, RgErasures, 1)) = (RgErasures){0};
  rg_eraser_add(&self->erasures->all, arena, marker);
  rg_eraser_add(&self->erasures->recent, arena, marker);
  rg_cell_list_append(&self->added, arena, marker);
  self->added.cells[self->added.len - 1].type = (RgCellType)(marker->type | RG_CELL_TRANSIENT);
  self->editor->n_paged_cells += self->stored.wide;
  rg_edit_expect_garbage(self, self->editor->now);
  g_auto(RgMarkerIndex) index = rg_edit_marker_index(self);
  rg_marker_index_remove(&index, self->editor->batch, marker);
}

static void add_if_over(RgEdit *self, const RgCell *marker, const RgCell *put, RgCellList *found) {
  gboolean exact = marker->type == RG_CELL_DELETE_VERSION || marker->type == RG_CELL_DELETE_FAMILY_VERSION;
  if (marker->type == RG_CELL_PUT || (exact && marker->timestamp != put->timestamp))
    return;
  RgSlice qualifier = rg_cell_is_family_marker(marker) ? rg_slice("", 0) : put->qualifier;
  RgCell place = {put->family, qualifier, .timestamp = marker->timestamp, .type = marker->type};
  rg_cell_list_append(found, &self->editor->arena, &place);
}

static gboolean find_indexed_markers_over(RgEdit *self, const RgCell *put, RgCellList *found, GError **error) {
  g_auto(RgMarkerIndex) index = rg_edit_marker_index(self);
  if (put->timestamp < index.bounds.version_below && !rg_marker_index_find_version(&index, put, error))
    return FALSE;
  if (index.marker != NULL)
    add_if_over(self, index.marker, put, found);
  if (put->timestamp >= index.bounds.family_below)
    return TRUE;
  gboolean read = rg_marker_index_seek(&index, rg_slice("", 0), G_MAXINT64, error);
  while (read && index.marker && index.marker->qualifier.len == 0 && index.marker->timestamp >= put->timestamp) {
    if (rg_cell_is_family_marker(index.marker) && !(index.erased && rg_eraser_erases(index.erased, index.marker)))
      add_if_over(self, index.marker, put, found);
    read = rg_marker_index_next(&index, error);
  }
  return read;
}

gboolean rg_edit_find_markers_over(RgEdit *self, const RgCell *put, RgCellList *found, GError **error) {
  rg_edit_settle(self);
  for (guint i = 0; i < self->markers.len && self->markers.cells[i].timestamp >= put->timestamp; i++)
    add_if_over(self, &self->markers.cells[i], put, found);
  Column column;
  if (!open_column(&column, self, put->qualifier, RG_NEWEST, error))
    return FALSE;
  for (const RgCell *cell; take_cell(&column, &cell, error);) {
    if (cell == NULL || cell->timestamp < put->timestamp)
      return find_indexed_markers_over(self, put, found, error);
    add_if_over(self, cell, put, found);
  }
  return FALSE;
}

gboolean rg_edit_erase_markers_over(RgEdit *self, const RgCell *put, GError **error) {
  RgCellList markers = {0};
  if (!rg_edit_find_markers_over(self, put, &markers, error))
    return FALSE;
  for (guint i = 0; i < markers.len; i++)
    rg_edit_erase(self, &markers.cells[i]);
  return TRUE;
}

/* Reads do not look for version markers in the index, so one that hides @put must rejoin it. */
static gboolean restore_version_marker(RgEdit *self, const RgCell *put, GError **error) {
  g_auto(RgMarkerIndex) index = rg_edit_marker_index(self);
  if (!rg_marker_index_find_version(&index, put, error))
    return FALSE;
  if (index.marker != NULL) {
    RgCell marker = *index.marker;
    marker.qualifier = put->qualifier;
    marker.value = rg_arena_copy(&self->editor->arena, marker.value);
    rg_cell_list_append(&self->cells, &self->editor->arena, &marker);
  }
  return TRUE;
}

gboolean rg_edit_add(RgEdit *self, const RgCell *cell, GError **error) {
  RgCell plain;
  if (G_UNLIKELY(cell->type & RG_CELL_TRANSIENT)) {
    plain = *cell;
    plain.type = rg_changed_cell_type(cell);
    cell = &plain;
    if (plain.type != RG_CELL_PUT) {
      rg_edit_erase(self, cell);
      return TRUE;
    }
  }
  RgEditor *editor = self->editor;
  gboolean is_put = cell->type == RG_CELL_PUT;
  apply_recent_erasures(self);
  rg_cell_list_append(&self->added, &editor->arena, cell);
  rg_cell_list_append(rg_cell_is_family_marker(cell) ? &self->markers : &self->cells, &editor->arena, cell);
  rg_edit_expect_garbage(self, is_put ? rg_retention_expiry(&self->family->rules, cell) : editor->now);
  editor->n_paged_cells += self->stored.wide;
  return G_LIKELY(cell->timestamp >= self->stored.indexed.version_below) || !is_put ||
         restore_version_marker(self, cell, error);
}
