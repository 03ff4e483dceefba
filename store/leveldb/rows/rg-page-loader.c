#include "store/leveldb/rows/rg-page-loader.h"

#include "store/leveldb/rows/rg-key.h"

enum { MAX_KEPT_KEY_BYTES = 128 * 1024 };

void rg_page_loader_begin_row(RgPageLoader *self, RgDb *db, const RgStoredFamily *family, RgSlice row) {
  if (self->key == NULL) {
    self->key = g_string_new(NULL);
    self->sought = g_string_new(NULL);
  }
  self->db = db;
  self->family = family->name;
  self->pages_len = rg_key_of_pages(self->key, family->id, row).len;
}

RgSlice rg_page_loader_key(RgPageLoader *self, RgSlice qualifier, gint64 timestamp) {
  return rg_key_set_bound(self->key, self->pages_len, qualifier, timestamp);
}

/* Loads the first page at or after the loader's key. */
static gboolean load(RgPageLoader *self, GError **error) {
  RgSlice key = rg_slice_of_string(self->key);
  if (self->sought->len > 0 && rg_slice_compare(rg_slice_of_string(self->sought), key) <= 0 &&
      rg_slice_compare(key, self->at->key) <= 0)
    return TRUE;
  rg_page_loader_forget(self);
  if (self->at == NULL)
    self->at = rg_db_cursor_new(self->db, NULL);
  if (!rg_db_cursor_seek(self->at, key, error))
    return FALSE;
  if (!rg_slice_has_prefix(self->at->key, rg_slice(key.data, self->pages_len)))
    return rg_page_fail(error);
  rg_arena_reset(&self->arena);
  self->list = (RgCellList){0};
  RgPageReader reader = {.cell.family = self->family};
  if (!rg_page_open(self->at->value, &reader, error) || !rg_cell_list_read(&self->list, &self->arena, &reader, error))
    return FALSE;
  rg_string_assign(self->sought, key);
  return TRUE;
}

gboolean rg_page_loader_seek(RgPageLoader *self, RgSlice qualifier, gint64 timestamp, GError **error) {
  rg_page_loader_key(self, qualifier, timestamp);
  return load(self, error);
}

gboolean rg_page_loader_next(RgPageLoader *self, GError **error) {
  rg_string_assign(self->key, self->at->key);
  g_string_append_c(self->key, 0);
  return load(self, error);
}

gboolean rg_page_loader_is_last(const RgPageLoader *self) {
  return rg_key_is_last_page(self->at->key, self->pages_len);
}

gboolean rg_page_loader_ends_before(RgPageLoader *self, RgSlice qualifier, gint64 timestamp) {
  return !rg_page_loader_is_last(self) &&
         rg_slice_compare(self->at->key, rg_page_loader_key(self, qualifier, timestamp)) < 0;
}

void rg_page_loader_forget(RgPageLoader *self) {
  g_string_truncate(self->sought, 0);
}

static void free_keys(RgPageLoader *self) {
  g_string_free(g_steal_pointer(&self->key), TRUE);
  g_string_free(g_steal_pointer(&self->sought), TRUE);
}

void rg_page_loader_reset(RgPageLoader *self) {
  if (self->at == NULL)
    return;
  g_clear_pointer(&self->at, rg_db_cursor_free);
  rg_arena_reset(&self->arena);
  rg_page_loader_forget(self);
  if (self->key->allocated_len > MAX_KEPT_KEY_BYTES)
    free_keys(self);
}

void rg_page_loader_clear(RgPageLoader *self) {
  rg_page_loader_reset(self);
  rg_arena_clear(&self->arena);
  if (self->key != NULL)
    free_keys(self);
}
