/* rg-cell-list.h: a growing list of cells in an arena. A zeroed list is empty. Threads: one at a time. */
#pragma once

#include "store/leveldb/rows/rg-page.h"

G_BEGIN_DECLS

typedef struct {
  RgCell *cells;
  guint len;
  guint capacity;
  guint n_sorted; /* this many leading cells are sorted and distinct */
} RgCellList;

/* Makes room for at least @capacity cells. */
void rg_cell_list_reserve(RgCellList *self, RgArena *arena, guint capacity);

static inline void rg_cell_list_append(RgCellList *self, RgArena *arena, const RgCell *cell) {
  if (G_UNLIKELY(self->len == self->capacity))
    rg_cell_list_reserve(self, arena, self->len + 1);
  self->cells[self->len++] = *cell;
}

/* Fills an empty list with the remaining cells of a page, whose bytes they borrow. */
gboolean rg_cell_list_read(RgCellList *self, RgArena *arena, RgPageReader *reader, GError **error);

/* Puts the cells in storage order. Of two that compare equal, the one appended later stays. */
void rg_cell_list_sort(RgCellList *self);

/* The index of the first cell of a sorted list that is not before @cell. */
guint rg_cell_list_lower_bound(const RgCellList *self, const RgCell *cell);

G_END_DECLS
