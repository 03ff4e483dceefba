#include "store/leveldb/rows/rg-page.h"

#include "base/rg-error.h"

enum {
  HEAD_WIDE = 1,
  HEAD_DELETED_AT_STAMP = 2,
  HEAD_HAS_MARKERS = 4,
  HEAD_HAS_INDEX = 8,
  HEAD_LACKS_COLUMN_MARKERS = 16,
  HEAD_KNOWN_FLAGS = 31,
};

gboolean rg_page_fail(GError **error) {
  return rg_fail(error, RG_ERROR_DAMAGED, "a page of cells is malformed or missing");
}

gboolean rg_page_open(RgSlice page, RgPageReader *reader, GError **error) {
  if (page.len < RG_PAGE_HEADER_BYTES || (page.data[0] != RG_PAGE_FORMAT && page.data[0] != RG_EXTENDED_HEAD_FORMAT))
    return rg_page_fail(error);
  reader->rest = rg_slice(page.data + RG_PAGE_HEADER_BYTES, page.len - RG_PAGE_HEADER_BYTES);
  reader->cell.qualifier = rg_slice("", 0);
  reader->cell.timestamp = reader->cell.ttl_ms = 0;
  return TRUE;
}

static gboolean read_markers(RgPageReader *reader, RgArena *arena, RgHead *head) {
  guint64 count;
  if (!rg_varint_take(&reader->rest, &count) || count > reader->rest.len)
    return FALSE;
  head->markers = rg_arena_new(arena, RgCell, count);
  while (head->n_markers < count) {
    if (!rg_page_has_more(reader) || !rg_page_read(reader))
      return FALSE;
    head->markers[head->n_markers++] = reader->cell;
  }
  return TRUE;
}

gboolean rg_page_open_head(RgSlice page, RgArena *arena, RgHead *head, RgPageReader *reader, GError **error) {
  if (!rg_page_open(page, reader, error))
    return FALSE;
  guint64 flags = 0;
  *head = (RgHead){0};
  if (!rg_varint_take(&reader->rest, &flags) || flags > HEAD_KNOWN_FLAGS ||
      !rg_page_take_number(&reader->rest, &head->stamp) ||
      (flags & HEAD_HAS_INDEX && !(rg_page_take_number(&reader->rest, &head->indexed.version_below) &&
                                   rg_page_take_number(&reader->rest, &head->indexed.family_below))) ||
      (flags & HEAD_HAS_MARKERS && !read_markers(reader, arena, head)))
    return rg_page_fail(error);
  head->wide = (flags & HEAD_WIDE) != 0;
  head->lacks_column_markers = (flags & HEAD_LACKS_COLUMN_MARKERS) != 0;
  head->deleted_at_stamp = (flags & HEAD_DELETED_AT_STAMP) != 0;
  return TRUE;
}

/* Returns room for @most more bytes at the end of @page; finish() says how many were used. */
static guint8 *reserve(GString *page, gsize most) {
  gsize len = page->len;
  if (len + most >= page->allocated_len)
    g_string_truncate(g_string_set_size(page, len + most), len);
  return (guint8 *)page->str + len;
}

static void finish(GString *page, guint8 *end) {
  *end = 0;
  page->len = end - (guint8 *)page->str;
}

static guint8 *put_number(guint8 *out, gint64 number) {
  number = GINT64_TO_LE(number);
  return mempcpy(out, &number, sizeof number);
}

static guint8 *put_bytes(guint8 *out, RgSlice bytes) {
  out = rg_varint_put(out, bytes.len);
  return bytes.len ? mempcpy(out, bytes.data, bytes.len) : out;
}

void rg_page_append_cell(GString *page, const RgCell *cell, const RgCell *previous) {
  gboolean same_qualifier = previous && rg_slice_equal(previous->qualifier, cell->qualifier);
  gboolean same_timestamp = previous && previous->timestamp == cell->timestamp;
  guint8 *out = reserve(page, 1 + 2 * (RG_MAX_VARINT_BYTES + sizeof(gint64)) + cell->qualifier.len + cell->value.len);
  *out++ = cell->type | (same_qualifier ? RG_CELL_SAME_QUALIFIER : 0) | (same_timestamp ? RG_CELL_SAME_TIMESTAMP : 0) |
           (cell->has_ttl ? RG_CELL_HAS_TTL : 0);
  if (!same_qualifier)
    out = put_bytes(out, cell->qualifier);
  if (!same_timestamp)
    out = put_number(out, cell->timestamp);
  if (cell->has_ttl)
    out = put_number(out, cell->ttl_ms);
  finish(page, put_bytes(out, cell->value));
}

void rg_page_start(GString *page) {
  page->len = 0;
  guint8 *out = reserve(page, RG_PAGE_HEADER_BYTES);
  *out++ = RG_PAGE_FORMAT;
  *out++ = 0; /* unused */
  finish(page, out);
}

void rg_page_start_head(GString *page, const RgHead *head) {
  rg_page_start(page);
  gboolean has_index = rg_index_bounds_are_set(head->indexed);
  if (has_index || head->lacks_column_markers)
    page->str[0] = RG_EXTENDED_HEAD_FORMAT;
  guint8 *out = reserve(page, 1 + sizeof head->stamp + sizeof head->indexed + RG_MAX_VARINT_BYTES);
  *out++ = (head->wide ? HEAD_WIDE : 0) | (head->deleted_at_stamp ? HEAD_DELETED_AT_STAMP : 0) |
           (head->n_markers ? HEAD_HAS_MARKERS : 0) | (has_index ? HEAD_HAS_INDEX : 0) |
           (head->lacks_column_markers ? HEAD_LACKS_COLUMN_MARKERS : 0);
  out = put_number(out, head->stamp);
  if (has_index)
    out = put_number(put_number(out, head->indexed.version_below), head->indexed.family_below);
  finish(page, head->n_markers ? rg_varint_put(out, head->n_markers) : out);
  for (guint i = 0; i < head->n_markers; i++)
    rg_page_append_cell(page, &head->markers[i], i > 0 ? &head->markers[i - 1] : NULL);
}
