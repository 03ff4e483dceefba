#include "store/leveldb/rows/rg-raw-stream.h"

#include "base/rg-search.h"

static const RgCell *stored_cell(const RgRawStream *self) {
  return self->cells->at_end ? NULL : &self->cells->page.cell;
}

static const RgCell *head_marker(const RgRawStream *self) {
  const RgHead *head = &self->cells->head;
  return self->next_marker < head->n_markers ? &head->markers[self->next_marker] : NULL;
}

static const RgCell *first_of(const RgCell *a, const RgCell *b) {
  return b == NULL || (a != NULL && rg_cell_compare(a, b) <= 0) ? a : b;
}

static gboolean select_first(RgRawStream *self) {
  self->cell = first_of(first_of(stored_cell(self), head_marker(self)), self->index->marker);
  return TRUE;
}

static gboolean is_before(const RgCell *cell, const RgCell *place) {
  return cell != NULL && rg_cell_compare(cell, place) < 0;
}

gboolean rg_raw_stream_seek(RgRawStream *self, RgSlice qualifier, gint64 timestamp, GError **error) {
  RgCell place = {.qualifier = qualifier, .timestamp = timestamp, .type = RG_CELL_DELETE_FAMILY};
  RgCellStream *cells = self->cells;
  if (!cells->at_end && rg_slice_compare(cells->page.cell.qualifier, qualifier) < 0 &&
      !rg_cell_stream_seek(cells, qualifier, error))
    return FALSE;
  if (is_before(stored_cell(self), &place) && !rg_cell_stream_seek_version(cells, timestamp, error))
    return FALSE;
  if (is_before(self->index->marker, &place) && !rg_marker_index_seek(self->index, qualifier, timestamp, error))
    return FALSE;
  self->next_marker = RG_LOWER_BOUND(i, cells->head.n_markers, is_before(&cells->head.markers[i], &place));
  return select_first(self);
}

gboolean rg_raw_stream_open(RgRawStream *self, RgSlice qualifier, gint64 timestamp, GError **error) {
  return rg_marker_index_seek(self->index, qualifier, timestamp, error) &&
         rg_raw_stream_seek(self, qualifier, timestamp, error);
}

gboolean rg_raw_stream_next(RgRawStream *self, GError **error) {
  /* A marker that was written twice can be both in the index and outside it. */
  gboolean indexed = self->index->marker != NULL && rg_cell_compare(self->index->marker, self->cell) == 0;
  if (self->cell == head_marker(self))
    self->next_marker++;
  else if (self->cell == stored_cell(self) && !rg_cell_stream_next(self->cells, error))
    return FALSE;
  return (!indexed || rg_marker_index_next(self->index, error)) && select_first(self);
}
