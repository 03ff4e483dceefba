#include "clients/cli/transfer/rg-cursor.h"

#include "store/rg-row-buffer.h"

enum { FETCH_BYTES = 256 * 1024 };

struct RgCursor {
  RgScanner *scanner;
  RgRowBuffer rows;
  RgRow current; /* stays in @rows until the next call */
  gboolean finished;
};

RgCursor *rg_cursor_open(RgStore *store, const char *table, const RgScan *scan, GError **error) {
  RgScanner *scanner = rg_store_scan(store, rg_slice_of_text(table), scan, error);
  if (scanner == NULL)
    return NULL;
  RgCursor *self = g_new(RgCursor, 1);
  *self = (RgCursor){.scanner = scanner};
  return self;
}

gboolean rg_cursor_next(RgCursor *self, const RgRow **row, GError **error) {
  *row = NULL;
  if (!rg_row_buffer_is_empty(&self->rows))
    rg_row_buffer_consume(&self->rows, self->current.n_cells);
  while (rg_row_buffer_is_empty(&self->rows)) {
    if (self->finished)
      return TRUE;
    RgFetch fetch = {.max_bytes = FETCH_BYTES};
    if (!rg_scanner_fetch(self->scanner, &fetch, rg_row_buffer_sink(&self->rows), error))
      return FALSE;
    self->finished = fetch.finished;
  }
  self->current = rg_row_buffer_peek(&self->rows, G_MAXUINT);
  *row = &self->current;
  return TRUE;
}

void rg_cursor_free(RgCursor *self) {
  rg_scanner_free(self->scanner);
  rg_row_buffer_clear(&self->rows);
  g_free(self);
}
