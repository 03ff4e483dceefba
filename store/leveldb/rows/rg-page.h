/* rg-page.h: the LevelDB values of a region. Each holds sorted cells of one family of one row. A row has one "head" per
 * family; when the cells outgrow it, the row is "wide" and they move to "pages". docs/format.md has the grammar.
 * Decoded cells borrow from the page's bytes. The value of a stored delete marker (tombstone) is its write time.
 * Threads: any. */
#pragma once

#include "base/rg-arena.h"
#include "base/rg-varint.h"
#include "store/rg-cell.h"

G_BEGIN_DECLS

enum {
  RG_PAGE_FORMAT = 1,
  RG_EXTENDED_HEAD_FORMAT = 2, /* a head with a marker index, or without column markers */
  RG_MANY_VERSIONS = 64,       /* a family that keeps more is not read or trimmed a whole column at a time */
  RG_DEFAULT_PAGE_BYTES = 4096,
  RG_PAGE_HEADER_BYTES = 2,
  RG_HEAD_OVERHEAD_BYTES = 32, /* about what a head takes on disk beside its row and its cells */
};

enum {
  RG_CELL_TYPE_BITS = 0x0F,
  RG_CELL_SAME_QUALIFIER = 0x10,
  RG_CELL_SAME_TIMESTAMP = 0x20,
  RG_CELL_HAS_TTL = 0x40,
};

/* The markers in a row's marker index have timestamps below these. */
typedef struct {
  gint64 version_below;
  gint64 family_below;
} RgIndexBounds;

static inline gboolean rg_index_bounds_are_set(RgIndexBounds self) {
  return (self.version_below | self.family_below) != 0;
}

/* The fields of a head other than its cells. */
typedef struct {
  gboolean wide;             /* the cells are in pages of their own */
  gint64 stamp;              /* the last timestamp that the server assigned */
  gboolean deleted_at_stamp; /* a marker may hide a put at that time */
  RgCell *markers;           /* the family markers, in storage order */
  guint n_markers;
  gboolean lacks_column_markers; /* the pages are known to hold no RG_CELL_DELETE_COLUMN */
  RgIndexBounds indexed;
} RgHead;

typedef struct {
  RgSlice rest;
  RgCell cell;         /* the last one read; the reader leaves its family alone */
  gboolean new_column; /* as far as this page can tell: always for its first cell */
} RgPageReader;

/* These set @reader before the first cell, and fail with RG_ERROR_DAMAGED. The markers go in @arena. */
gboolean rg_page_open(RgSlice page, RgPageReader *reader, GError **error);
gboolean rg_page_open_head(RgSlice page, RgArena *arena, RgHead *head, RgPageReader *reader, GError **error);

/* Sets @error to RG_ERROR_DAMAGED, and returns FALSE. */
gboolean rg_page_fail(GError **error);

static inline gboolean rg_page_take_number(RgSlice *input, gint64 *number) {
  if (input->len < sizeof *number)
    return FALSE;
  memcpy(number, input->data, sizeof *number);
  *number = GINT64_FROM_LE(*number);
  *input = rg_slice(input->data + sizeof *number, input->len - sizeof *number);
  return TRUE;
}

static inline gboolean rg_page_has_more(const RgPageReader *self) {
  return self->rest.len > 0;
}

/* Reads the next cell, of which there must be one. Returns FALSE if it is malformed. */
static inline gboolean rg_page_read(RgPageReader *self) {
  RgCell *cell = &self->cell;
  guint flags = self->rest.data[0];
  RgSlice rest = rg_slice(self->rest.data + 1, self->rest.len - 1);
  cell->type = (RgCellType)(flags & RG_CELL_TYPE_BITS);
  cell->has_ttl = (flags & RG_CELL_HAS_TTL) != 0;
  self->new_column = !(flags & RG_CELL_SAME_QUALIFIER);
  gboolean whole = (!self->new_column || rg_varint_take_bytes(&rest, &cell->qualifier)) &&
                   (flags & RG_CELL_SAME_TIMESTAMP || rg_page_take_number(&rest, &cell->timestamp)) &&
                   (!cell->has_ttl || rg_page_take_number(&rest, &cell->ttl_ms)) &&
                   rg_varint_take_bytes(&rest, &cell->value);
  self->rest = rest;
  return whole;
}

/* A marker's value is the time when it was written, negated if it came by replication. */
static inline gboolean rg_marker_is_replicated(const RgCell *marker) {
  return marker->value.len == sizeof(gint64) && rg_counter_decode(marker->value.data) < 0;
}

static inline gint64 rg_marker_written_ms(const RgCell *marker) {
  gint64 value = marker->value.len == sizeof(gint64) ? rg_counter_decode(marker->value.data) : 0;
  return ABS(MAX(value, -G_MAXINT64));
}

/* A lower bound on the encoded size of @cell. */
static inline gsize rg_page_cell_bytes(const RgCell *cell) {
  return 4 + cell->qualifier.len + cell->value.len;
}

/* Appends @cell to @page. @previous is the cell before it in the same list, or NULL. */
void rg_page_append_cell(GString *page, const RgCell *cell, const RgCell *previous);

/* These replace the contents of @page with all that comes before its cells. */
void rg_page_start(GString *page);
void rg_page_start_head(GString *page, const RgHead *head);

G_END_DECLS
