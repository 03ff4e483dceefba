#include "store/leveldb/rows/rg-cell-stream.h"

#include "store/leveldb/rows/rg-key.h"

static RgSlice pages_start(const RgCellStream *self) {
  return rg_slice(self->key->str, self->pages_len);
}

/* Reads the first cell of the page under the cursor. Every wide row has a last page, and only that can be empty. */
static gboolean enter_page(RgCellStream *self, GError **error) {
  if (!rg_slice_has_prefix(self->cursor->key, pages_start(self)))
    return rg_page_fail(error);
  if (!rg_page_open(self->cursor->value, &self->page, error))
    return FALSE;
  self->after_last_page = rg_key_is_last_page(self->cursor->key, self->pages_len);
  self->at_end = !rg_page_has_more(&self->page);
  return (self->at_end ? self->after_last_page : rg_page_read(&self->page)) || rg_page_fail(error);
}

static gboolean seek_page(RgCellStream *self, RgSlice qualifier, gint64 timestamp, GError **error) {
  RgSlice key = rg_key_set_bound(self->key, self->pages_len, qualifier, timestamp);
  return rg_db_cursor_seek(self->cursor, key, error) && enter_page(self, error);
}

gboolean rg_cell_stream_turn_page(RgCellStream *self, GError **error) {
  self->at_end = self->after_last_page;
  if (self->at_end)
    return TRUE;
  rg_string_assign(self->column, self->page.cell.qualifier);
  if (!rg_db_cursor_step(self->cursor, error) || !enter_page(self, error))
    return FALSE;
  self->page.new_column = !rg_slice_equal(self->page.cell.qualifier, rg_slice_of_string(self->column));
  return TRUE;
}

static gboolean skip_to(RgCellStream *self, RgSlice qualifier, GError **error) {
  while (!self->at_end && rg_slice_compare(self->page.cell.qualifier, qualifier) < 0) {
    if (!rg_cell_stream_next(self, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean open_pages(RgCellStream *self, guint32 family, RgSlice row, RgSlice from, GError **error) {
  if (self->cursor == NULL) {
    self->cursor = rg_db_cursor_new(self->view->db, self->view->snapshot);
    self->key = g_string_new(NULL);
    self->column = g_string_new(NULL);
  }
  self->pages_len = rg_key_of_pages(self->key, family, row).len;
  /* In a scan of wide rows, the first page is just one step from the last page of the row before. */
  if (self->after_last_page && from.len == 0 && rg_slice_compare(self->cursor->key, pages_start(self)) < 0) {
    if (!rg_db_cursor_step(self->cursor, error))
      return FALSE;
    if (rg_slice_has_prefix(self->cursor->key, pages_start(self)))
      return enter_page(self, error);
  }
  return seek_page(self, from, RG_NEWEST, error);
}

gboolean rg_cell_stream_open(RgCellStream *self, const RgStoredFamily *family, RgSlice row, RgSlice head, RgSlice from,
                             RgArena *arena, GError **error) {
  self->page.cell.family = family->name;
  self->at_end = FALSE;
  if (!rg_page_open_head(head, arena, &self->head, &self->page, error))
    return FALSE;
  if (!(self->head.wide ? open_pages(self, family->id, row, from, error) : rg_cell_stream_next(self, error)))
    return FALSE;
  return from.len == 0 || skip_to(self, from, error);
}

gboolean rg_cell_stream_seek(RgCellStream *self, RgSlice qualifier, GError **error) {
  if (self->head.wide) {
    RgSlice key = rg_key_set_bound(self->key, self->pages_len, qualifier, RG_NEWEST);
    if (rg_slice_compare(key, self->cursor->key) > 0 && !seek_page(self, qualifier, RG_NEWEST, error))
      return FALSE;
  }
  return skip_to(self, qualifier, error);
}

gboolean rg_cell_stream_next_column(RgCellStream *self, GError **error) {
  do {
    if (self->head.wide && !rg_page_has_more(&self->page) && !rg_key_ends_column(self->cursor->key, self->pages_len)) {
      g_autoptr(GString) successor = g_string_new(NULL);
      rg_string_append(successor, self->page.cell.qualifier);
      g_string_append_c(successor, 0);
      return rg_cell_stream_seek(self, rg_slice_of_string(successor), error);
    }
    if (!rg_cell_stream_next(self, error))
      return FALSE;
  } while (!self->at_end && !self->page.new_column);
  return TRUE;
}

gboolean rg_cell_stream_seek_version(RgCellStream *self, gint64 timestamp, GError **error) {
  self->page.new_column = FALSE;
  if (self->head.wide) {
    RgSlice key = rg_key_set_bound(self->key, self->pages_len, self->page.cell.qualifier, timestamp);
    if (rg_slice_compare(key, self->cursor->key) > 0) {
      rg_string_assign(self->column, self->page.cell.qualifier);
      if (!rg_db_cursor_seek(self->cursor, key, error) || !enter_page(self, error))
        return FALSE;
      self->page.new_column = !rg_slice_equal(self->page.cell.qualifier, rg_slice_of_string(self->column));
    }
  }
  while (!self->at_end && !self->page.new_column && self->page.cell.timestamp > timestamp) {
    if (!rg_cell_stream_next(self, error))
      return FALSE;
  }
  return TRUE;
}

void rg_cell_stream_clear(RgCellStream *self) {
  if (self->cursor != NULL) {
    rg_db_cursor_free(self->cursor);
    g_string_free(self->key, TRUE);
    g_string_free(self->column, TRUE);
  }
  *self = (RgCellStream){.view = self->view};
}
