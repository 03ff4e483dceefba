/* rg-cell-list.h: a growing list of cells in an arena. A zeroed list is empty. Threads: one at a time. */
#pragma once

#include "base/rg-arena.h"
#include "store/rg-cell.h"

G_BEGIN_DECLS

typedef struct {
  RgCell *cells;
  guint len;
  guint capacity;
  guint n_sorted; /* this many leading cells are sorted and distinct */
} RgCellList;

void rg_cell_list_grow(RgCellList *self, RgArena *arena);

static inline void rg_cell_list_append(RgCellList *self, RgArena *arena, const RgCell *cell) {
  if (G_UNLIKELY(self->len == self->capacity))
    rg_cell_list_grow(self, arena);
  self->cells[self->len++] = *cell;
}

/* Puts the cells in storage order. Of two that compare equal, the one appended later stays. */
void rg_cell_list_sort(RgCellList *self);

/* The index of the first cell of a sorted list that is not before @cell. */
guint rg_cell_list_lower_bound(const RgCellList *self, const RgCell *cell);

G_END_DECLS
