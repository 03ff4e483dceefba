#include "clients/cli/transfer/rg-cursor.h"

enum { FETCH_BYTES = 256 * 1024 };

struct RgCursor {
  RgSink sink;
  RgScanner *scanner;
  GPtrArray *rows;
  guint next;
  gboolean finished;
};

static gboolean keep_row(RgSink *sink, const RgRow *row, G_GNUC_UNUSED GError **error) {
  g_ptr_array_add(((RgCursor *)sink)->rows, rg_row_copy(row));
  return TRUE;
}

RgCursor *rg_cursor_open(RgStore *store, const char *table, const RgScan *scan, GError **error) {
  RgScanner *scanner = rg_store_scan(store, rg_slice_of_text(table), scan, error);
  if (scanner == NULL)
    return NULL;
  RgCursor *self = g_new(RgCursor, 1);
  *self = (RgCursor){.sink = {keep_row}, .scanner = scanner, .rows = g_ptr_array_new_with_free_func(g_free)};
  return self;
}

gboolean rg_cursor_next(RgCursor *self, const RgRow **row, GError **error) {
  *row = NULL;
  while (self->next == self->rows->len) {
    if (self->finished)
      return TRUE;
    g_ptr_array_set_size(self->rows, 0);
    self->next = 0;
    RgFetch fetch = {.max_bytes = FETCH_BYTES};
    if (!rg_scanner_fetch(self->scanner, &fetch, &self->sink, error))
      return FALSE;
    self->finished = fetch.finished;
  }
  *row = self->rows->pdata[self->next++];
  return TRUE;
}

void rg_cursor_free(RgCursor *self) {
  rg_scanner_free(self->scanner);
  g_ptr_array_unref(self->rows);
  g_free(self);
}
