#include "store/leveldb/rows/rg-edit.h"

#include "base/rg-search.h"
#include "store/leveldb/rows/rg-key.h"

enum {
  /* A write loads its whole column, to drop the versions that it pushes over the family's limit. Beyond these limits it
   * loads only its own page, and leaves the rest to a major compaction. */
  MAX_VERSIONS_TRIMMED = 64,
  MAX_BYTES_TRIMMED = 32 * 1024 * 1024,
  MAX_KEPT_KEY_BYTES = 128 * 1024,
};

struct RgEditPage {
  RgSlice key;        /* unset for the cells of a head */
  RgSlice known_from; /* no other page lies between this key and its own */
  RgCellList list;
  guint rewrites;
  gsize stored_bytes;
  gboolean changed;
};

RgEditor *rg_editor_new(void) {
  RgEditor *self = g_new0(RgEditor, 1);
  self->batch = rg_db_batch_new();
  self->writer = rg_page_writer_new();
  self->key = g_string_new(NULL);
  self->garbage_at_ms = G_MAXINT64;
  return self;
}

void rg_editor_reset(RgEditor *self) {
  g_clear_pointer(&self->cursor, rg_db_cursor_free);
  rg_db_batch_empty(self->batch);
  rg_arena_reset(&self->arena);
  self->replaced_bytes = 0;
  self->garbage_at_ms = G_MAXINT64;
  if (self->key->allocated_len > MAX_KEPT_KEY_BYTES) {
    g_string_free(self->key, TRUE);
    self->key = g_string_new(NULL);
  }
}

void rg_editor_free(RgEditor *self) {
  rg_editor_reset(self);
  rg_arena_clear(&self->arena);
  rg_db_batch_free(self->batch);
  rg_page_writer_free(self->writer);
  g_string_free(self->key, TRUE);
  g_free(self);
}

/* ---- Loading pages ---- */

static RgEditPage *insert_page(RgEdit *self, guint index, RgPageReader *reader, GError **error) {
  RgArena *arena = &self->editor->arena;
  RgEditPage *page = rg_arena_new(arena, RgEditPage, 1);
  *page = (RgEditPage){.stored_bytes = reader->rest.len};
  while (rg_page_has_more(reader)) {
    if (!rg_page_read(reader)) {
      rg_page_fail(error);
      return NULL;
    }
    rg_cell_list_append(&page->list, arena, &reader->cell);
  }
  page->list.n_sorted = page->list.len;

  RgEditPage **pages = self->pages;
  if (self->n_pages == self->pages_capacity) {
    self->pages_capacity = self->pages_capacity * 2 + 1;
    self->pages = rg_arena_new(arena, RgEditPage *, self->pages_capacity);
    for (guint i = 0; i < index; i++)
      self->pages[i] = pages[i];
  }
  for (guint i = self->n_pages++; i > index; i--)
    self->pages[i] = pages[i - 1];
  return self->pages[index] = page;
}

RgEdit *rg_edit_open(RgEditor *editor, const RgStoredFamily *family, RgSlice row, guint64 row_hash, GError **error) {
  RgEdit *self = rg_arena_new(&editor->arena, RgEdit, 1);
  *self = (RgEdit){.family = family, .row = row, .editor = editor};
  RgSlice head = rg_slice(NULL, 0);
  if ((!editor->row_bloom || rg_row_bloom_add(editor->row_bloom, family->id, row_hash)) &&
      !rg_db_get(editor->db, NULL, rg_key_of_head(editor->key, family->id, row), &editor->arena, &head, error))
    return NULL;

  RgPageReader reader = {.cell.family = family->name};
  if (rg_slice_is_set(head)) {
    if (!rg_page_open_head(head, &editor->arena, &self->stored, &reader, error))
      return NULL;
    guint n_markers = self->stored.n_markers;
    self->markers = (RgCellList){self->stored.markers, n_markers, n_markers, n_markers};
    self->head_rewrites = rg_page_rewrites(head) + 1;
    self->stamp = self->stored.stamp;
    self->deleted_at_stamp = self->stored.deleted_at_stamp;
  }
  return self->stored.wide || insert_page(self, 0, &reader, error) ? self : NULL;
}

static gsize start_page_key(RgEdit *self) {
  return rg_key_of_pages(self->editor->key, self->family->id, self->row).len;
}

/* Returns the first page at or after the editor's key. */
static RgEditPage *load_page(RgEdit *self, gsize pages_len, GError **error) {
  RgEditor *editor = self->editor;
  RgSlice key = rg_slice_of_string(editor->key);
  guint at = RG_LOWER_BOUND(i, self->n_pages, rg_slice_compare(self->pages[i]->key, key) < 0);
  RgEditPage *page = at < self->n_pages ? self->pages[at] : NULL;
  if (page && rg_slice_compare(page->known_from, key) <= 0)
    return page;

  if (editor->cursor == NULL)
    editor->cursor = rg_db_cursor_new(editor->db, NULL);
  RgDbCursor *found = editor->cursor;
  if (!rg_db_cursor_seek(found, key, error))
    return NULL;
  if (!rg_slice_has_prefix(found->key, rg_slice(key.data, pages_len))) {
    rg_page_fail(error);
    return NULL;
  }
  if (page == NULL || !rg_slice_equal(page->key, found->key)) {
    RgPageReader reader = {.cell.family = self->family->name};
    if (!rg_page_open(rg_arena_copy(&editor->arena, found->value), &reader, error) ||
        (page = insert_page(self, at, &reader, error)) == NULL)
      return NULL;
    page->key = rg_arena_copy(&editor->arena, found->key);
    page->rewrites = rg_page_rewrites(found->value) + 1;
  }
  page->known_from = rg_arena_copy(&editor->arena, key);
  return page;
}

static RgEditPage *page_for(RgEdit *self, RgSlice qualifier, gint64 timestamp, GError **error) {
  if (!self->stored.wide)
    return self->pages[0];
  gsize pages_len = start_page_key(self);
  rg_key_set_bound(self->editor->key, pages_len, qualifier, timestamp);
  return load_page(self, pages_len, error);
}

/* Moves @page on to the next one that may hold a part of the column, or of the row for an unset @qualifier.
 * Sets it to NULL if there is none. */
static gboolean turn_page(RgEdit *self, RgSlice qualifier, RgEditPage **page, GError **error) {
  RgSlice bound = g_steal_pointer(page)->key;
  if (!self->stored.wide)
    return TRUE;
  GString *key = self->editor->key;
  gsize pages_len = start_page_key(self);
  RgSlice end = rg_slice_is_set(qualifier) ? rg_key_set_bound(key, pages_len, qualifier, RG_COLUMN_END)
                                           : rg_key_set_last(key, pages_len);
  if (rg_slice_compare(bound, end) >= 0)
    return TRUE;
  rg_string_assign(key, bound);
  g_string_append_c(key, 0);
  *page = load_page(self, pages_len, error);
  return *page != NULL;
}

static RgSlice or_empty(RgSlice bytes) {
  return rg_slice_is_set(bytes) ? bytes : rg_slice("", 0);
}

/* ---- Reading ---- */

gboolean rg_edit_find(RgEdit *self, RgSlice qualifier, RgTimeRange time, guint rank, RgCell *found, GError **error) {
  RgVisibility visibility;
  rg_cell_list_sort(&self->markers);
  rg_visibility_begin_family(&visibility, &self->family->rules, time, self->editor->now, self->markers.cells,
                             self->markers.len);
  *found = (RgCell){.qualifier = or_empty(qualifier), .timestamp = G_MAXINT64};
  RgEditPage *page = page_for(self, qualifier, G_MAXINT64, error);
  if (page == NULL)
    return FALSE;
  while (page != NULL) {
    RgCellList *list = &page->list;
    rg_cell_list_sort(list);
    for (guint i = rg_cell_list_lower_bound(list, found); i < list->len; i++) {
      const RgCell *cell = &list->cells[i];
      if (!rg_slice_equal(cell->qualifier, qualifier) || cell->timestamp <= visibility.deleted_to)
        return TRUE;
      if (rg_visibility_evaluate(&visibility, cell) == RG_STATE_VISIBLE && rank-- == 0) {
        *found = *cell;
        found->value = or_empty(cell->value);
        return TRUE;
      }
    }
    if (!turn_page(self, found->qualifier, &page, error))
      return FALSE;
  }
  return TRUE;
}

/* ---- Changing ---- */

static void expect_garbage_at(RgEdit *self, gint64 time_ms) {
  self->editor->garbage_at_ms = MIN(self->editor->garbage_at_ms, time_ms);
}

static gboolean is_family_marker(const RgCell *cell) {
  return cell->type == RG_CELL_DELETE_FAMILY || cell->type == RG_CELL_DELETE_FAMILY_VERSION;
}

static gboolean hides(const RgCell *marker, const RgCell *cell) {
  gboolean exact = marker->type == RG_CELL_DELETE_VERSION || marker->type == RG_CELL_DELETE_FAMILY_VERSION;
  return (exact ? cell->timestamp == marker->timestamp : cell->timestamp <= marker->timestamp) &&
         (is_family_marker(marker) || rg_slice_equal(marker->qualifier, cell->qualifier));
}

/* For a family whose deletes must not hide later writes: removes the matching cells now, and stores no marker. */
static gboolean erase(RgEdit *self, const RgCell *marker, GError **error) {
  RgSlice qualifier = is_family_marker(marker) ? rg_slice(NULL, 0) : or_empty(marker->qualifier);
  RgEditPage *page = page_for(self, qualifier, G_MAXINT64, error);
  if (page == NULL)
    return FALSE;
  while (page != NULL) {
    RgCellList *list = &page->list;
    rg_cell_list_sort(list);
    list->n_sorted = 0;
    for (guint i = 0; i < list->len; i++) {
      if (!hides(marker, &list->cells[i]))
        list->cells[list->n_sorted++] = list->cells[i];
    }
    page->changed |= list->n_sorted < list->len;
    list->len = list->n_sorted;
    if (!turn_page(self, qualifier, &page, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean load_column(RgEdit *self, RgSlice qualifier, GError **error) {
  RgEditPage *page = page_for(self, qualifier, G_MAXINT64, error);
  if (page == NULL)
    return FALSE;
  gsize most = self->family->rules.versions <= MAX_VERSIONS_TRIMMED ? MAX_BYTES_TRIMMED : 0;
  for (gsize loaded = 0; page != NULL && loaded <= most;) {
    loaded += page->stored_bytes;
    if (!turn_page(self, or_empty(qualifier), &page, error))
      return FALSE;
  }
  if (page != NULL)
    expect_garbage_at(self, self->editor->now);
  return TRUE;
}

gboolean rg_edit_add(RgEdit *self, const RgCell *cell, GError **error) {
  RgArena *arena = &self->editor->arena;
  const RgRetention *rules = &self->family->rules;
  rg_cell_list_append(&self->added, arena, cell);
  expect_garbage_at(self, cell->type == RG_CELL_PUT ? rg_retention_expiry(rules, cell) : self->editor->now);
  if (cell->type != RG_CELL_PUT && rules->deletes_spare_later_writes)
    return erase(self, cell, error);
  if (is_family_marker(cell)) {
    rg_cell_list_append(&self->markers, arena, cell);
    return TRUE;
  }
  if (self->stored.wide && !load_column(self, cell->qualifier, error))
    return FALSE;
  RgEditPage *page = page_for(self, cell->qualifier, cell->timestamp, error);
  if (page == NULL)
    return FALSE;
  rg_cell_list_append(&page->list, arena, cell);
  page->changed = TRUE;
  return TRUE;
}

/* Returns the bytes of the cells that stay. @column is the last qualifier that the pruner has seen. */
static gsize prune_page(RgEditPage *page, RgPruner *pruner, RgSlice *column) {
  RgCellList *list = &page->list;
  rg_cell_list_sort(list);
  gsize bytes = 0;
  guint kept = 0;
  for (guint i = 0; i < list->len; i++) {
    const RgCell *cell = &list->cells[i];
    if (!rg_slice_equal(cell->qualifier, *column))
      rg_pruner_begin_column(pruner);
    *column = cell->qualifier;
    if (!rg_pruner_keeps(pruner, cell, FALSE))
      continue;
    bytes += rg_page_cell_bytes(cell);
    if (kept++ != i)
      list->cells[kept - 1] = *cell;
  }
  page->changed |= kept < list->len;
  list->len = list->n_sorted = kept;
  return bytes;
}

static void begin_writing(RgEdit *self, const RgCellList *list, gsize bytes) {
  RgEditor *editor = self->editor;
  gsize limit = bytes <= editor->page_bytes ? G_MAXSIZE : editor->page_bytes * 3 / 5;
  rg_page_writer_begin(editor->writer, editor->batch, self->family->id, self->row, limit);
  for (guint i = 0; i < list->len; i++)
    rg_page_writer_add(editor->writer, &list->cells[i]);
}

static void finish_head(RgEdit *self, RgPruner *pruner) {
  RgHead head = {self->stored.wide, self->stamp, self->deleted_at_stamp, self->markers.cells, 0};
  rg_pruner_begin_column(pruner);
  for (guint i = 0; i < self->markers.len; i++) {
    if (rg_pruner_keeps_family_marker(pruner, &self->markers.cells[i], FALSE))
      head.markers[head.n_markers++] = self->markers.cells[i];
  }
  RgEditor *editor = self->editor;
  rg_page_writer_end_head(editor->writer, &head, self->head_rewrites);
  editor->replaced_bytes += self->head_rewrites > 0 ? RG_HEAD_OVERHEAD_BYTES + self->row.len : 0;
  if (self->head_rewrites >= G_MAXUINT8)
    rg_hot_keys_add(editor->hot_keys, rg_key_of_head(editor->key, self->family->id, self->row));
}

static gboolean has_head_changed(const RgEdit *self) {
  for (guint i = 0; i < self->added.len; i++) {
    if (is_family_marker(&self->added.cells[i]))
      return TRUE;
  }
  return self->stamp != self->stored.stamp || self->deleted_at_stamp != self->stored.deleted_at_stamp;
}

void rg_edit_finish(RgEdit *self) {
  if (self->added.len == 0)
    return;
  RgPruner pruner;
  rg_cell_list_sort(&self->markers);
  rg_pruner_begin_family(&pruner, &self->family->rules, self->editor->now, self->markers.cells, self->markers.len);
  RgSlice column = rg_slice("", 0);
  if (!self->stored.wide) {
    rg_pruner_keep_small_deleted_cells(&pruner);
    self->editor->replaced_bytes += self->pages[0]->stored_bytes;
    begin_writing(self, &self->pages[0]->list, prune_page(self->pages[0], &pruner, &column));
    finish_head(self, &pruner);
    return;
  }

  for (guint i = 0; i < self->n_pages; i++) {
    RgEditPage *page = self->pages[i];
    gsize bytes = prune_page(page, &pruner, &column);
    if (page->changed) {
      self->editor->replaced_bytes += page->stored_bytes;
      begin_writing(self, &page->list, bytes);
      rg_page_writer_end_page(self->editor->writer, page->key, page->rewrites);
    }
  }
  if (has_head_changed(self)) {
    begin_writing(self, &(RgCellList){0}, 0);
    finish_head(self, &pruner);
  }
}
