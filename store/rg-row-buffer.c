#include "store/rg-row-buffer.h"

void rg_row_buffer_add(RgRowBuffer *self, const RgRow *row) {
  g_queue_push_tail(&self->rows, rg_row_copy(row));
  for (guint i = 0; i < row->n_cells; i++)
    self->held_bytes += sizeof(RgCell) + rg_cell_size(&row->cells[i], row->key);
}

static gboolean take_row(RgSink *sink, const RgRow *row, G_GNUC_UNUSED GError **error) {
  rg_row_buffer_add((RgRowBuffer *)sink, row);
  return TRUE;
}

RgSink *rg_row_buffer_sink(RgRowBuffer *self) {
  self->sink.take_row = take_row;
  return &self->sink;
}

RgRow rg_row_buffer_peek(const RgRowBuffer *self, guint64 max_cells) {
  const RgRow *first = self->rows.head->data;
  guint n_left = first->n_cells - self->n_consumed_cells;
  return (RgRow){.key = first->key,
                 .cells = first->cells + self->n_consumed_cells,
                 .n_cells = (guint)MIN(n_left, max_cells),
                 .partial = first->partial || n_left > max_cells};
}

void rg_row_buffer_consume(RgRowBuffer *self, guint n_cells) {
  const RgRow *first = self->rows.head->data;
  self->n_consumed_cells += n_cells;
  if (self->n_consumed_cells < first->n_cells)
    return;
  g_free(g_queue_pop_head(&self->rows));
  self->n_consumed_cells = 0;
  if (rg_row_buffer_is_empty(self))
    self->held_bytes = 0;
}

void rg_row_buffer_clear(RgRowBuffer *self) {
  g_queue_clear_full(&self->rows, g_free);
  *self = (RgRowBuffer){0};
}
