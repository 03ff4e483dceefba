#include "store/leveldb/rows/rg-cell-list.h"

#include "base/rg-search.h"

enum { FIRST_CAPACITY = 12, MAX_INSERTED_SINGLY = 32 };

void rg_cell_list_reserve(RgCellList *self, RgArena *arena, guint capacity) {
  if (capacity <= self->capacity)
    return;
  self->capacity = MAX(capacity, MAX(FIRST_CAPACITY, self->capacity * 2));
  RgCell *cells = rg_arena_new(arena, RgCell, self->capacity);
  if (self->len > 0)
    memcpy(cells, self->cells, self->len * sizeof *cells);
  self->cells = cells;
}

gboolean rg_cell_list_read(RgCellList *self, RgArena *arena, RgPageReader *reader, GError **error) {
  while (rg_page_has_more(reader)) {
    if (!rg_page_read(reader))
      return rg_page_fail(error);
    rg_cell_list_append(self, arena, &reader->cell);
  }
  self->n_sorted = self->len;
  return TRUE;
}

guint rg_cell_list_lower_bound(const RgCellList *self, const RgCell *cell) {
  return RG_LOWER_BOUND(i, self->n_sorted, rg_cell_compare(&self->cells[i], cell) < 0);
}

static int compare_cells(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED) {
  return rg_cell_compare(a, b);
}

/* Inserts the cell at @index, which is beyond the sorted prefix, into that prefix. */
static void insert(RgCellList *self, guint index) {
  guint end = self->n_sorted;
  if (end == 0 || rg_cell_compare(&self->cells[end - 1], &self->cells[index]) < 0) {
    if (index != end)
      self->cells[end] = self->cells[index];
    self->n_sorted++;
    return;
  }
  RgCell cell = self->cells[index];
  guint at = rg_cell_list_lower_bound(self, &cell);
  if (rg_cell_compare(&self->cells[at], &cell) != 0) {
    memmove(&self->cells[at + 1], &self->cells[at], (end - at) * sizeof cell);
    self->n_sorted++;
  }
  self->cells[at] = cell;
}

void rg_cell_list_sort(RgCellList *self) {
  if (self->len - self->n_sorted > MAX_INSERTED_SINGLY) {
    g_qsort_with_data(self->cells, (gint)self->len, sizeof(RgCell), compare_cells, NULL); /* which is stable */
    self->n_sorted = 0;
  }
  for (guint i = self->n_sorted; i < self->len; i++)
    insert(self, i);
  self->len = self->n_sorted;
}
