#include "clients/cli/transfer/formats/rg-writer.h"

void rg_writer_free(RgWriter *self) {
  self->clear(self);
  g_free(self);
}

gboolean rg_row_take_piece(RgRow *rest, RgRow *piece) {
  if (rest->n_cells == 0)
    return FALSE;
  guint count = 0;
  for (gsize size = 0; count < rest->n_cells && size < RG_PIECE_BYTES; count++)
    size += rg_cell_size(&rest->cells[count], rest->key);
  *piece = (RgRow){rest->key, rest->cells, count, rest->partial || count < rest->n_cells};
  rest->cells += count;
  rest->n_cells -= count;
  return TRUE;
}

RgSlice rg_cell_column_name(const RgCell *cell, GString *name) {
  rg_string_assign(name, cell->family);
  g_string_append_c(name, ':');
  rg_string_append(name, cell->qualifier);
  return rg_slice_of_string(name);
}
