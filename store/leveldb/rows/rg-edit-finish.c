/* The end of an edit: merges its cells into the stored ones, prunes them, and writes the pages that change. */
#include "store/leveldb/rows/rg-edit.h"

#include "base/rg-error.h"
#include "base/rg-search.h"
#include "store/leveldb/rows/rg-key.h"
#include "store/leveldb/rows/rg-redundant-markers.h"

enum {
  /* A write goes through its whole column, to drop the versions that it pushes over the family's limit. Beyond these
   * limits, or RG_MANY_VERSIONS, it changes only its own page, and leaves the rest to a major compaction. */
  MAX_BYTES_TRIMMED = 32 * 1024 * 1024,
  MAX_MARKERS_TRIMMED = 256,
  /* A head or a page keeps one movable marker for this many bytes of a page, before they go to the marker index. */
  PAGE_BYTES_PER_MARKER = 64,
};

typedef struct {
  RgEdit *edit;
  RgEditor *editor;
  RgHead head; /* to be written */
  RgPruner pruner;
  RgMarkerIndex index;
  RgSlice column;    /* the last qualifier that the pruner has seen */
  RgCellList hidden; /* the puts that it has found under a marker */

  /* In a wide row: */
  gboolean has_page; /* the loader's page is done, as are all before it that need to be */
  guint n_merged;    /* of the edit's cells */
  gsize bytes_read;
  gsize bytes_rewritten;
  gsize markers_kept;
} Finisher;

static gboolean is_too_many(const Finisher *self, guint n_markers) {
  return n_markers > self->editor->page_bytes / PAGE_BYTES_PER_MARKER;
}

/* Under NEW_VERSION_BEHAVIOR markers stay where a later put can erase them, and redundant ones are dropped instead. */
static gboolean uses_index(const Finisher *self) {
  return !self->edit->family->rules.deletes_spare_later_writes;
}

static void add_to_index(Finisher *self, const RgCell *marker) {
  rg_marker_index_add(self->editor->batch, self->edit->family->id, self->edit->row, marker, &self->head.indexed);
}

static gboolean is_lone_version_marker(const RgCellList *list, guint at) {
  const RgCell *cell = &list->cells[at];
  return cell->type == RG_CELL_DELETE_VERSION && (at + 1 == list->len || cell[1].timestamp != cell->timestamp ||
                                                  !rg_slice_equal(cell[1].qualifier, cell->qualifier));
}

/* Returns the bytes that it takes out of @list. */
static gsize index_version_markers(Finisher *self, RgCellList *list) {
  guint n_lone = 0, kept = 0;
  for (guint i = 0; i < list->len; i++)
    n_lone += is_lone_version_marker(list, i);
  if (!is_too_many(self, n_lone))
    return 0;
  gsize bytes = 0;
  for (guint i = 0; i < list->len; i++) {
    if (is_lone_version_marker(list, i)) {
      add_to_index(self, &list->cells[i]);
      bytes += rg_page_cell_bytes(&list->cells[i]);
    } else {
      list->cells[kept++] = list->cells[i];
    }
  }
  list->len = list->n_sorted = kept;
  return bytes;
}

static void note_hidden(Finisher *self, const RgCell *put) {
  RgArena *arena = &self->editor->arena;
  RgCell place = {.qualifier = rg_arena_copy(arena, put->qualifier), .timestamp = put->timestamp, .type = RG_CELL_PUT};
  rg_cell_list_append(&self->hidden, arena, &place);
}

static void mark_hidden_puts(Finisher *self) {
  RgCellList *hidden = &self->hidden, *added = &self->edit->added;
  rg_cell_list_sort(hidden);
  for (RgCell *cell = added->cells; cell < added->cells + added->len; cell++) {
    guint at = rg_cell_list_lower_bound(hidden, cell);
    if (at < hidden->len && rg_cell_compare(&hidden->cells[at], cell) == 0)
      cell->type = (RgCellType)(RG_CELL_PUT | RG_CELL_TRANSIENT);
  }
}

/* Drops what need not be kept from the sorted @list. Sets @bytes to the size of the rest. */
static gboolean prune(Finisher *self, RgCellList *list, gsize *bytes, GError **error) {
  gsize kept_bytes = 0;
  guint kept = 0, n_markers = 0;
  for (guint i = 0; i < list->len; i++) {
    const RgCell *cell = &list->cells[i];
    if (!rg_slice_equal(cell->qualifier, self->column))
      rg_pruner_begin_column(&self->pruner);
    self->column = cell->qualifier;
    if (!rg_marker_index_check(&self->index, &self->pruner.visibility, cell, error))
      return FALSE;
    if (G_UNLIKELY(rg_visibility_is_deleted(&self->pruner.visibility, cell->timestamp)) && cell->type == RG_CELL_PUT)
      note_hidden(self, cell);
    if (!rg_pruner_keeps(&self->pruner, cell, FALSE))
      continue;
    kept_bytes += rg_page_cell_bytes(cell);
    n_markers += cell->type != RG_CELL_PUT;
    if (kept++ != i)
      list->cells[kept - 1] = *cell;
  }
  list->len = list->n_sorted = kept;
  self->markers_kept += n_markers;
  if (G_UNLIKELY(is_too_many(self, n_markers))) {
    if (uses_index(self))
      kept_bytes -= index_version_markers(self, list);
    else if (!self->edit->keeps_markers)
      kept_bytes -= rg_drop_redundant_markers(list);
    self->markers_kept -= kept - list->len;
  }
  *bytes = kept_bytes;
  return TRUE;
}

static void begin_writing(Finisher *self, const RgCell *cells, guint n_cells, gsize bytes) {
  RgEditor *editor = self->editor;
  gsize limit = bytes <= editor->page_bytes ? G_MAXSIZE : editor->page_bytes * 3 / 5;
  rg_page_writer_begin(editor->writer, editor->batch, self->edit->family->id, self->edit->row, limit);
  for (guint i = 0; i < n_cells; i++)
    rg_page_writer_add(editor->writer, &cells[i]);
}

/* ---- The pages of a wide row ---- */

/* Moves the new cells that belong in the loaded page into it. Returns their bytes. */
static gsize merge_new_cells(Finisher *self) {
  RgPageLoader *pages = &self->editor->pages;
  guint n_left = self->edit->cells.len - self->n_merged;
  if (n_left == 0)
    return 0;
  const RgCell *cells = self->edit->cells.cells + self->n_merged;
  guint count = RG_LOWER_BOUND(i, n_left, !rg_page_loader_ends_before(pages, cells[i].qualifier, cells[i].timestamp));
  gsize bytes = 0;
  rg_cell_list_reserve(&pages->list, &pages->arena, pages->list.len + count);
  for (guint i = 0; i < count; i++) {
    rg_cell_list_append(&pages->list, &pages->arena, &cells[i]);
    bytes += rg_page_cell_bytes(&cells[i]);
    self->head.lacks_column_markers &= cells[i].type != RG_CELL_DELETE_COLUMN;
  }
  rg_cell_list_sort(&pages->list);
  self->n_merged += count;
  return bytes;
}

/* Whether the page can stay as it is stored, with its one large @value, while the new cells before it get their own. */
static gboolean can_leave_value(const RgCellList *list, RgSlice value) {
  if (!rg_slice_is_set(value) || list->len == 0)
    return FALSE;
  const RgCell *last = &list->cells[list->len - 1];
  return last->value.data == value.data && (list->len == 1 || last[-1].timestamp != last->timestamp ||
                                            !rg_slice_equal(last[-1].qualifier, last->qualifier));
}

static gboolean count_rewritten(Finisher *self, gsize bytes, GError **error) {
  gsize limit = self->editor->max_rewritten_bytes;
  self->bytes_rewritten += bytes;
  return limit == 0 || self->bytes_rewritten <= limit ||
         rg_fail(error, RG_ERROR_DO_NOT_RETRY,
                 "This change is scattered over more than %zu bytes of its row, all of which it must rewrite at once. "
                 "Divide it into smaller changes, or raise --memory",
                 limit);
}

static gboolean finish_page(Finisher *self, GError **error) {
  RgEditor *editor = self->editor;
  RgPageLoader *pages = &editor->pages;
  RgCellList *list = &pages->list;
  guint n_stored = list->len;
  gboolean is_large = n_stored == 1 && list->cells[0].value.len > 2 * editor->page_bytes;
  RgSlice large_value = is_large ? list->cells[0].value : rg_slice(NULL, 0);
  rg_page_loader_forget(pages);
  self->has_page = TRUE;
  self->bytes_read += pages->at->value.len;
  if (self->edit->erasures != NULL)
    rg_eraser_apply(&self->edit->erasures->all, list);
  gsize new_bytes = merge_new_cells(self), bytes;
  if (!prune(self, list, &bytes, error))
    return FALSE;
  self->column = rg_arena_copy(&editor->arena, self->column);
  if (new_bytes == 0 && list->len == n_stored)
    return TRUE;

  if (can_leave_value(list, large_value)) {
    begin_writing(self, list->cells, list->len - 1, bytes);
    rg_page_writer_end_before(editor->writer, &list->cells[list->len - 1]);
    return TRUE;
  }
  begin_writing(self, list->cells, list->len, bytes);
  rg_page_writer_end_page(editor->writer, pages->at->key);
  editor->replaced_bytes += pages->at->value.len;
  return count_rewritten(self, bytes - MIN(bytes, new_bytes), error);
}

static gboolean finish_page_at(Finisher *self, RgSlice qualifier, gint64 timestamp, GError **error) {
  RgPageLoader *pages = &self->editor->pages;
  if (self->has_page && !rg_page_loader_ends_before(pages, qualifier, timestamp))
    return TRUE;
  return rg_page_loader_seek(pages, qualifier, timestamp, error) && finish_page(self, error);
}

static gboolean finish_next_page(Finisher *self, GError **error) {
  return rg_page_loader_next(&self->editor->pages, error) && finish_page(self, error);
}

static gboolean trim_column(Finisher *self, RgSlice qualifier, GError **error) {
  gsize most_bytes = self->bytes_read + MAX_BYTES_TRIMMED, most_markers = self->markers_kept + MAX_MARKERS_TRIMMED;
  if (!finish_page_at(self, qualifier, RG_NEWEST, error))
    return FALSE;
  while (rg_page_loader_ends_before(&self->editor->pages, qualifier, RG_COLUMN_END)) {
    if (self->edit->family->rules.versions > RG_MANY_VERSIONS || self->bytes_read > most_bytes ||
        self->markers_kept > most_markers) {
      rg_edit_expect_garbage(self->edit, self->editor->now);
      self->edit->marks_hidden_puts = FALSE; /* a marker may be in a page that is skipped */
      break;
    }
    if (!finish_next_page(self, error))
      return FALSE;
  }
  return TRUE;
}

/* Finishes the pages from that of @timestamp to the column's end. */
static gboolean finish_column_from(Finisher *self, RgSlice qualifier, gint64 timestamp, GError **error) {
  gboolean done = finish_page_at(self, qualifier, timestamp, error);
  while (done && rg_page_loader_ends_before(&self->editor->pages, qualifier, RG_COLUMN_END))
    done = finish_next_page(self, error);
  return done;
}

static gboolean finish_all_pages(Finisher *self, GError **error) {
  gboolean done = finish_page_at(self, rg_slice("", 0), RG_COLUMN_START, error);
  while (done && !rg_page_loader_is_last(&self->editor->pages))
    done = finish_next_page(self, error);
  return done;
}

/* Goes to the pages of the new cells and of the erasures, in order. */
static gboolean finish_pages(Finisher *self, GError **error) {
  RgEdit *edit = self->edit;
  rg_page_loader_begin_row(&self->editor->pages, self->editor->db, edit->family, edit->row);
  if (edit->erasures != NULL && edit->erasures->all.has_family_marker)
    return finish_all_pages(self, error);
  RgCellList none = {0}, *erasures = edit->erasures ? &edit->erasures->all.markers : &none;
  rg_cell_list_sort(erasures);
  const RgCell *last = NULL;
  for (guint n_cells = 0, n_erasures = 0; n_cells < edit->cells.len || n_erasures < erasures->len;) {
    gboolean erases =
        n_cells == edit->cells.len ||
        (n_erasures < erasures->len && rg_cell_compare(&erasures->cells[n_erasures], &edit->cells.cells[n_cells]) < 0);
    const RgCell *cell = erases ? &erasures->cells[n_erasures++] : &edit->cells.cells[n_cells++];
    if ((last == NULL || !rg_slice_equal(last->qualifier, cell->qualifier)) &&
        !trim_column(self, cell->qualifier, error))
      return FALSE;
    last = cell;
    if (erases && cell->type == RG_CELL_DELETE_COLUMN
            ? !finish_column_from(self, cell->qualifier, cell->timestamp, error)
            : !finish_page_at(self, cell->qualifier, cell->timestamp, error))
      return FALSE;
  }
  return TRUE;
}

/* ---- The head ---- */

static void prune_family_markers(Finisher *self, const RgCellList *cells) {
  RgHead *head = &self->head;
  const RgCellList *markers = &self->edit->markers;
  gboolean indexes = uses_index(self) && is_too_many(self, markers->len);
  gint64 newest_delete = self->pruner.visibility.family_deleted_to;
  rg_pruner_begin_column(&self->pruner);
  head->markers = markers->cells;
  head->n_markers = 0;
  for (guint i = 0; i < markers->len; i++) {
    const RgCell *marker = &markers->cells[i];
    if (!rg_pruner_keeps_family_marker(&self->pruner, marker, FALSE))
      continue;
    if (indexes && (marker->type != RG_CELL_DELETE_FAMILY || marker->timestamp < newest_delete))
      add_to_index(self, marker);
    else
      head->markers[head->n_markers++] = *marker;
  }
  if (G_UNLIKELY(is_too_many(self, head->n_markers)) && !uses_index(self) && !head->wide && !self->edit->keeps_markers)
    head->n_markers = rg_drop_redundant_family_markers(head->markers, head->n_markers, cells);
}

static void write_head(Finisher *self, const RgCellList *cells, gsize bytes) {
  RgEdit *edit = self->edit;
  RgEditor *editor = self->editor;
  prune_family_markers(self, cells);
  begin_writing(self, cells->cells, cells->len, bytes);
  rg_page_writer_end_head(editor->writer, &self->head, edit->family->rules.versions);
  editor->replaced_bytes += edit->head_bytes > 0 ? RG_HEAD_OVERHEAD_BYTES + edit->row.len + edit->head_bytes : 0;
}

static gboolean has_head_changed(const Finisher *self) {
  const RgEdit *edit = self->edit;
  for (guint i = 0; i < edit->added.len; i++) {
    if (rg_cell_is_family_marker(&edit->added.cells[i]))
      return TRUE;
  }
  return edit->markers.len != edit->stored.n_markers || edit->stamp != edit->stored.stamp ||
         edit->deleted_at_stamp != edit->stored.deleted_at_stamp ||
         self->head.indexed.version_below != edit->stored.indexed.version_below ||
         self->head.lacks_column_markers != edit->stored.lacks_column_markers;
}

static gboolean finish(Finisher *self, GError **error) {
  RgCellList *cells = &self->edit->cells;
  gsize bytes = 0;
  if (self->head.wide) {
    if (!finish_pages(self, error))
      return FALSE;
    if (has_head_changed(self))
      write_head(self, &(RgCellList){0}, 0);
    return TRUE;
  }
  if (self->head.indexed.family_below == 0) /* else each would cost every read a lookup */
    rg_pruner_keep_small_deleted_cells(&self->pruner);
  if (!prune(self, cells, &bytes, error))
    return FALSE;
  write_head(self, cells, bytes);
  return TRUE;
}

gboolean rg_edit_finish(RgEdit *self, GError **error) {
  if (self->added.len == 0)
    return TRUE;
  rg_edit_settle(self);
  Finisher finisher = {self, self->editor, self->stored, .index = rg_edit_marker_index(self),
                       .column = rg_slice("", 0)};
  finisher.head.stamp = self->stamp;
  finisher.head.deleted_at_stamp = self->deleted_at_stamp;
  rg_pruner_begin_family(&finisher.pruner, &self->family->rules, self->editor->now, self->markers.cells,
                         self->markers.len);
  self->marks_hidden_puts = TRUE;
  gboolean finished = finish(&finisher, error);
  if (G_UNLIKELY(finisher.hidden.len > 0))
    mark_hidden_puts(&finisher);
  rg_marker_index_clear(&finisher.index);
  return finished;
}
