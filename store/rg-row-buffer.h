/* rg-row-buffer.h: a queue of rows that were fetched from a scanner but not yet delivered, such as those left over
 * between two pages. It owns copies of the rows, and the first row can be consumed a few cells at a time.
 * Threads: one at a time. */
#pragma once

#include "store/rg-query.h"

G_BEGIN_DECLS

/* A zeroed buffer is empty and ready for use. */
typedef struct {
  RgSink sink;
  GQueue rows;            /* of RgRow */
  guint n_consumed_cells; /* of the first row */
  gsize held_bytes;       /* about the memory of all rows added since the buffer was last empty */
} RgRowBuffer;

/* Appends a copy of @row, which must have a cell. */
void rg_row_buffer_add(RgRowBuffer *self, const RgRow *row);

/* Returns: (transfer none): a sink for rg_scanner_fetch() that adds each row to the buffer. */
RgSink *rg_row_buffer_sink(RgRowBuffer *self);

static inline gboolean rg_row_buffer_is_empty(const RgRowBuffer *self) {
  return self->rows.length == 0;
}

/* Returns up to @max_cells unconsumed cells of the first row, marked as partial if the row has more. They are valid
 * until the row's last cell is consumed. The buffer must not be empty. */
RgRow rg_row_buffer_peek(const RgRowBuffer *self, guint64 max_cells);

/* Removes @n_cells cells that were just peeked. */
void rg_row_buffer_consume(RgRowBuffer *self, guint n_cells);

/* Frees the rows, and leaves the buffer empty and usable. */
void rg_row_buffer_clear(RgRowBuffer *self);

G_END_DECLS
