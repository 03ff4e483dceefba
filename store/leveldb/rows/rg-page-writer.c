#include "store/leveldb/rows/rg-page-writer.h"

#include "store/leveldb/rows/rg-key.h"

/* Space is reserved before the cells, so that the header, which is known last, can be prepended without a copy. */
enum { HEADROOM_BYTES = 64, MAX_KEPT_BYTES = 256 * 1024 };

struct RgPageWriter {
  RgDbBatch *batch;
  guint32 family;
  RgSlice row;
  gsize limit_bytes;
  gboolean has_cut;
  gboolean has_column_marker;
  GString *cells;
  GString *header;
  GString *key;
  RgCell previous;
  gsize previous_qualifier_at; /* in @cells, which may move */
};

static void new_buffers(RgPageWriter *self) {
  self->cells = g_string_sized_new(HEADROOM_BYTES + RG_DEFAULT_PAGE_BYTES);
  self->header = g_string_new(NULL);
  self->key = g_string_new(NULL);
}

static void free_buffers(RgPageWriter *self) {
  g_string_free(self->cells, TRUE);
  g_string_free(self->header, TRUE);
  g_string_free(self->key, TRUE);
}

RgPageWriter *rg_page_writer_new(void) {
  RgPageWriter *self = g_new0(RgPageWriter, 1);
  new_buffers(self);
  return self;
}

void rg_page_writer_free(RgPageWriter *self) {
  free_buffers(self);
  g_free(self);
}

void rg_page_writer_begin(RgPageWriter *self, RgDbBatch *batch, guint32 family, RgSlice row, gsize limit_bytes) {
  self->batch = batch;
  self->family = family;
  self->row = row;
  self->limit_bytes = limit_bytes;
  self->has_cut = self->has_column_marker = FALSE;
  self->cells->len = HEADROOM_BYTES;
}

static void end(RgPageWriter *self) {
  if (self->cells->allocated_len + self->header->allocated_len + self->key->allocated_len > MAX_KEPT_BYTES) {
    free_buffers(self);
    new_buffers(self);
  }
}

static RgSlice pending_cells(const RgPageWriter *self) {
  return rg_slice(self->cells->str + HEADROOM_BYTES, self->cells->len - HEADROOM_BYTES);
}

static void put(RgPageWriter *self, RgSlice key) {
  RgSlice cells = pending_cells(self);
  if (self->header->len <= HEADROOM_BYTES) {
    char *start = memcpy(self->cells->str + HEADROOM_BYTES - self->header->len, self->header->str, self->header->len);
    rg_db_batch_put(self->batch, key, rg_slice(start, self->header->len + cells.len));
  } else {
    rg_string_append(self->header, cells);
    rg_db_batch_put(self->batch, key, rg_slice_of_string(self->header));
  }
  self->cells->len = HEADROOM_BYTES;
}

static gsize start_page_key(RgPageWriter *self) {
  return rg_key_of_pages(self->key, self->family, self->row).len;
}

static gboolean is_large(const RgPageWriter *self, gsize bytes) {
  return bytes / 2 > self->limit_bytes;
}

static RgSlice last_qualifier(const RgPageWriter *self) {
  return rg_slice(self->cells->str + self->previous_qualifier_at, self->previous.qualifier.len);
}

static RgSlice key_of_bound(RgPageWriter *self, RgSlice qualifier, gint64 timestamp) {
  return rg_key_set_bound(self->key, start_page_key(self), qualifier, timestamp);
}

static void cut_at(RgPageWriter *self, RgSlice key) {
  rg_page_start(self->header);
  put(self, key);
  self->has_cut = TRUE;
}

/* Ends the page before @next. Returns FALSE if no key can separate the two cells: a marker and a put that have the same
 * column and timestamp. The gap between two cells goes to the smaller page, so that writes there avoid a large value.
 */
static gboolean cut_before(RgPageWriter *self, const RgCell *next) {
  gboolean same_column = rg_slice_equal(last_qualifier(self), next->qualifier);
  if (same_column && self->previous.timestamp == next->timestamp)
    return FALSE;
  if (is_large(self, next->value.len) && !is_large(self, pending_cells(self).len))
    cut_at(self, key_of_bound(self, next->qualifier, same_column ? next->timestamp + 1 : RG_COLUMN_START));
  else
    cut_at(self, key_of_bound(self, last_qualifier(self), same_column ? self->previous.timestamp : RG_COLUMN_END));
  return TRUE;
}

static gsize varint_bytes(guint64 number) {
  return (g_bit_storage(number) + 6) / 7;
}

void rg_page_writer_add(RgPageWriter *self, const RgCell *cell) {
  gsize pending = pending_cells(self).len;
  self->previous.qualifier = last_qualifier(self);
  self->has_column_marker |= cell->type == RG_CELL_DELETE_COLUMN;
  gboolean first = pending == 0 || (pending + rg_page_cell_bytes(cell) > self->limit_bytes && cut_before(self, cell));

  gsize at = self->cells->len;
  rg_page_append_cell(self->cells, cell, first ? NULL : &self->previous);
  if (!(self->cells->str[at] & RG_CELL_SAME_QUALIFIER)) {
    self->previous_qualifier_at = at + 1 + varint_bytes(cell->qualifier.len);
    self->previous.qualifier.len = cell->qualifier.len;
  }
  self->previous.timestamp = cell->timestamp;
}

void rg_page_writer_end_before(RgPageWriter *self, const RgCell *next) {
  if (pending_cells(self).len > 0)
    cut_before(self, next);
  end(self);
}

static gboolean ends_in_large_value(const RgPageWriter *self) {
  return is_large(self, pending_cells(self).len);
}

void rg_page_writer_end_page(RgPageWriter *self, RgSlice key) {
  if (ends_in_large_value(self) && rg_slice_compare(key_of_bound(self, last_qualifier(self), RG_COLUMN_END), key) < 0)
    cut_at(self, rg_slice_of_string(self->key));
  if (pending_cells(self).len == 0 && !rg_key_is_last_page(key, start_page_key(self))) {
    rg_db_batch_delete(self->batch, key);
  } else {
    rg_page_start(self->header);
    put(self, key);
  }
  end(self);
}

void rg_page_writer_end_head(RgPageWriter *self, const RgHead *head, gint32 versions) {
  RgHead written = *head;
  /* A large value stays in the head only while it is alone. */
  if (ends_in_large_value(self) && (self->has_cut || head->n_markers > 0))
    cut_at(self, key_of_bound(self, last_qualifier(self), RG_COLUMN_END));
  if (self->has_cut) {
    rg_page_start(self->header);
    put(self, rg_key_set_last(self->key, start_page_key(self)));
    written.wide = TRUE;
    written.lacks_column_markers = versions > RG_MANY_VERSIONS && !self->has_column_marker;
  }
  rg_page_start_head(self->header, &written);
  put(self, rg_key_of_head(self->key, self->family, self->row));
  end(self);
}
