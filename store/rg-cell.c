#include "store/rg-cell.h"

#include "base/rg-error.h"

gboolean rg_row_key_check(RgSlice key, GError **error) {
  if (key.len == 0)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "Row length is 0: a row key needs at least one byte");
  if (key.len > RG_MAX_ROW_KEY_BYTES)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "Row length %zu is > %d, the longest row key", key.len,
                   RG_MAX_ROW_KEY_BYTES);
  return TRUE;
}

static void move_to(guint8 **space, RgSlice *slice) {
  if (slice->len > 0)
    memcpy(*space, slice->data, slice->len);
  slice->data = *space;
  *space += slice->len;
}

RgRow *rg_row_copy(const RgRow *self) {
  gsize size = sizeof *self + self->n_cells * sizeof(RgCell) + self->key.len;
  for (guint i = 0; i < self->n_cells; i++)
    size += self->cells[i].family.len + self->cells[i].qualifier.len + self->cells[i].value.len;

  RgRow *copy = g_malloc(size);
  RgCell *cells = (RgCell *)(copy + 1);
  guint8 *space = (guint8 *)(cells + self->n_cells);
  *copy = *self;
  copy->cells = cells;
  move_to(&space, &copy->key);
  for (guint i = 0; i < self->n_cells; i++) {
    cells[i] = self->cells[i];
    move_to(&space, &cells[i].family);
    move_to(&space, &cells[i].qualifier);
    move_to(&space, &cells[i].value);
  }
  return copy;
}
