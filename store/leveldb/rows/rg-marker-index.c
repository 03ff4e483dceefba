#include "store/leveldb/rows/rg-marker-index.h"

#include "store/leveldb/rows/rg-key.h"

void rg_marker_index_add(RgDbBatch *batch, guint32 family, RgSlice row, const RgCell *marker, RgIndexBounds *bounds) {
  g_autoptr(GString) key = g_string_new(NULL);
  g_autoptr(GString) page = g_string_new(NULL);
  rg_page_start(page);
  rg_page_append_cell(page, marker, NULL);
  rg_db_batch_put(batch, rg_key_set_marker(key, rg_key_of_markers(key, family, row).len, marker),
                  rg_slice_of_string(page));
  gint64 *below = rg_cell_is_family_marker(marker) ? &bounds->family_below : &bounds->version_below;
  *below = MAX(*below, marker->timestamp + 1);
}

static RgSlice key_of(RgMarkerIndex *self, RgSlice qualifier, gint64 timestamp, RgCellType type) {
  if (self->key == NULL) {
    self->key = g_string_new(NULL);
    self->prefix_len = rg_key_of_markers(self->key, self->family->id, self->row).len;
  }
  return rg_key_set_marker(self->key, self->prefix_len,
                           &(RgCell){.qualifier = qualifier, .timestamp = timestamp, .type = type});
}

void rg_marker_index_remove(RgMarkerIndex *self, RgDbBatch *batch, const RgCell *marker) {
  if (marker->timestamp < (rg_cell_is_family_marker(marker) ? self->bounds.family_below : self->bounds.version_below))
    rg_db_batch_delete(batch, key_of(self, marker->qualifier, marker->timestamp, marker->type));
}

static gboolean decode(RgMarkerIndex *self, RgSlice page, GError **error) {
  self->page.cell.family = self->family->name;
  if (!rg_page_open(page, &self->page, error))
    return FALSE;
  self->marker = &self->page.cell;
  return (rg_page_has_more(&self->page) && rg_page_read(&self->page)) || rg_page_fail(error);
}

static gboolean look_up(RgMarkerIndex *self, RgSlice key, GError **error) {
  RgSlice page;
  self->marker = NULL;
  rg_arena_reset(&self->arena);
  if (!rg_db_get(self->view.db, self->view.snapshot, key, &self->arena, &page, error) ||
      (rg_slice_is_set(page) && !decode(self, page, error)))
    return FALSE;
  if (self->marker != NULL && self->erased != NULL && rg_eraser_erases(self->erased, self->marker))
    self->marker = NULL;
  return TRUE;
}

gboolean rg_marker_index_find_version(RgMarkerIndex *self, const RgCell *put, GError **error) {
  return look_up(self, key_of(self, put->qualifier, put->timestamp, RG_CELL_DELETE_VERSION), error);
}

static gboolean read_cursor(RgMarkerIndex *self, GError **error) {
  self->marker = NULL;
  return !rg_slice_has_prefix(self->cursor->key, rg_slice(self->key->str, self->prefix_len)) ||
         decode(self, self->cursor->value, error);
}

gboolean rg_marker_index_seek(RgMarkerIndex *self, RgSlice qualifier, gint64 timestamp, GError **error) {
  self->marker = NULL;
  if (!rg_index_bounds_are_set(self->bounds))
    return TRUE;
  if (self->cursor == NULL)
    self->cursor = rg_db_cursor_new(self->view.db, self->view.snapshot);
  return rg_db_cursor_seek(self->cursor, key_of(self, qualifier, timestamp, RG_CELL_DELETE_FAMILY), error) &&
         read_cursor(self, error);
}

gboolean rg_marker_index_next(RgMarkerIndex *self, GError **error) {
  return rg_db_cursor_step(self->cursor, error) && read_cursor(self, error);
}

/* Only a read of the past under KEEP_DELETED_CELLS can need an older family marker than the head's newest. */
gboolean rg_marker_index_read_past(RgMarkerIndex *self, RgVisibility *visibility, GError **error) {
  if (!visibility->passed_family_marker)
    return TRUE;
  gint64 oldest = MAX(visibility->time.min, visibility->family_deleted_to);
  gboolean read = rg_marker_index_seek(self, rg_slice("", 0), visibility->time.max - 1, error);
  while (read && self->marker != NULL && self->marker->qualifier.len == 0 && self->marker->timestamp >= oldest) {
    if (self->marker->type == RG_CELL_DELETE_FAMILY) {
      visibility->deleted_to = visibility->family_deleted_to = self->marker->timestamp;
      break;
    }
    read = rg_marker_index_next(self, error);
  }
  return read;
}

gboolean rg_marker_index_probe(RgMarkerIndex *self, RgVisibility *visibility, gint64 timestamp, GError **error) {
  if (timestamp <= visibility->deleted_to || timestamp < visibility->time.min || timestamp >= visibility->time.max)
    return TRUE;
  if (self->probed_after != timestamp + 1) {
    if (!look_up(self, key_of(self, rg_slice("", 0), timestamp, RG_CELL_DELETE_FAMILY_VERSION), error))
      return FALSE;
    self->probed_after = timestamp + 1;
    self->probe_found = self->marker != NULL;
  }
  if (self->probe_found)
    visibility->deleted_version = timestamp;
  return TRUE;
}

void rg_marker_index_release(RgMarkerIndex *self) {
  g_clear_pointer(&self->cursor, rg_db_cursor_free);
  g_string_free(g_steal_pointer(&self->key), TRUE);
  rg_arena_clear(&self->arena);
}
