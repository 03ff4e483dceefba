/* Repeats another store's edit. That store has said which puts its markers hid, and this one may have other markers. */
#include "store/leveldb/rows/rg-edit.h"

enum { HIDDEN_PUT = RG_CELL_PUT | RG_CELL_TRANSIENT };

static gboolean may_have_markers(const RgEdit *self) {
  gboolean found = self->stored.wide || self->markers.len > 0 || rg_index_bounds_are_set(self->stored.indexed);
  for (guint i = 0; !found && i < self->cells.len; i++)
    found = self->cells.cells[i].type != RG_CELL_PUT;
  return found;
}

/* Under KEEP_DELETED_CELLS, reads of the past need it. But without a marker over it, every read would show it. */
static gboolean add_hidden_put(RgEdit *self, const RgCell *put, GError **error) {
  RgCellList markers = {0};
  return rg_edit_find_markers_over(self, put, &markers, error) && (markers.len == 0 || rg_edit_add(self, put, error));
}

gboolean rg_edit_follow(RgEdit *self, const RgChangedFamily *family, GError **error) {
  const RgCell *end = family->cells + family->n_cells;
  gboolean erases = family->marks_hidden_puts && may_have_markers(self);
  for (const RgCell *cell = family->cells; erases && cell < end; cell++) {
    if (cell->type == RG_CELL_PUT && !rg_edit_erase_markers_over(self, cell, error))
      return FALSE;
  }
  self->stamp = family->stamp;
  self->deleted_at_stamp = family->deleted_at_stamp;
  for (const RgCell *cell = family->cells; cell < end; cell++) {
    if (cell->type != (RgCellType)HIDDEN_PUT && !rg_edit_add(self, cell, error))
      return FALSE;
  }
  gboolean keeps_hidden = self->family->rules.keep_deleted != RG_KEEP_DELETED_NO;
  for (const RgCell *cell = family->cells; keeps_hidden && cell < end; cell++) {
    if (cell->type == (RgCellType)HIDDEN_PUT && !add_hidden_put(self, cell, error))
      return FALSE;
  }
  return TRUE;
}
