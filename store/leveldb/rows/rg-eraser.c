#include "store/leveldb/rows/rg-eraser.h"

void rg_eraser_add(RgEraser *self, RgArena *arena, const RgCell *marker) {
  rg_cell_list_append(&self->markers, arena, marker);
  self->has_family_marker |= rg_cell_is_family_marker(marker);
  if (marker->type == RG_CELL_DELETE_COLUMN)
    rg_cell_list_append(&self->column_markers, arena, marker);
  else if (marker->type == RG_CELL_DELETE_FAMILY)
    self->family_below = MAX(self->family_below, marker->timestamp + 1);
}

/* The first marker of the column at or after the given place, or NULL. */
static const RgCell *find(RgCellList *list, RgSlice qualifier, gint64 timestamp, RgCellType type) {
  rg_cell_list_sort(list);
  guint at = rg_cell_list_lower_bound(list, &(RgCell){.qualifier = qualifier, .timestamp = timestamp, .type = type});
  return at < list->len && rg_slice_equal(list->cells[at].qualifier, qualifier) ? &list->cells[at] : NULL;
}

static gboolean has(RgEraser *self, RgSlice qualifier, gint64 timestamp, RgCellType type) {
  const RgCell *found = find(&self->markers, qualifier, timestamp, type);
  return found != NULL && found->timestamp == timestamp && found->type == type;
}

gboolean rg_eraser_erases(RgEraser *self, const RgCell *cell) {
  if (self->markers.len == 0)
    return FALSE;
  if (cell->type != RG_CELL_PUT)
    return has(self, cell->qualifier, cell->timestamp, cell->type);
  const RgCell *newest = find(&self->column_markers, cell->qualifier, G_MAXINT64, RG_CELL_DELETE_COLUMN);
  return cell->timestamp < self->family_below || (newest != NULL && cell->timestamp <= newest->timestamp) ||
         has(self, cell->qualifier, cell->timestamp, RG_CELL_DELETE_VERSION) ||
         has(self, rg_slice("", 0), cell->timestamp, RG_CELL_DELETE_FAMILY_VERSION);
}

void rg_eraser_apply(RgEraser *self, RgCellList *list) {
  rg_cell_list_sort(list);
  if (self->markers.len == 0)
    return;
  list->n_sorted = 0;
  for (guint i = 0; i < list->len; i++) {
    if (!rg_eraser_erases(self, &list->cells[i]))
      list->cells[list->n_sorted++] = list->cells[i];
  }
  list->len = list->n_sorted;
}
