/* rg-cell-stream.h: the stored cells of one family of one row, in order, whether they are in its head or in pages.
 * Set @view on a zeroed stream; it can then be opened on one row after another. Threads: one at a time. */
#pragma once

#include "store/leveldb/rows/rg-page.h"
#include "store/leveldb/rows/rg-read-plan.h"

G_BEGIN_DECLS

typedef struct {
  const RgReadView *view;

  RgHead head;
  /* The current cell and whether it starts a column. In a wide row its bytes last only until the stream moves. */
  RgPageReader page;
  gboolean at_end;

  RgDbCursor *cursor;
  GString *key; /* starts with the common prefix of the row's page keys */
  gsize pages_len;
  GString *column; /* the last qualifier of the page before */
  gboolean after_last_page;
} RgCellStream;

/* Goes to the first cell whose qualifier is at least @from. Borrows @head until the next opening. */
gboolean rg_cell_stream_open(RgCellStream *self, const RgStoredFamily *family, RgSlice row, RgSlice head, RgSlice from,
                             RgArena *arena, GError **error);

/* For rg_cell_stream_next(). */
gboolean rg_cell_stream_turn_page(RgCellStream *self, GError **error);

/* This and the three functions below must not be called once @at_end is set. */
static inline gboolean rg_cell_stream_next(RgCellStream *self, GError **error) {
  if (G_LIKELY(rg_page_has_more(&self->page)))
    return G_LIKELY(rg_page_read(&self->page)) || rg_page_fail(error);
  self->at_end = !self->head.wide;
  return self->at_end || rg_cell_stream_turn_page(self, error);
}

gboolean rg_cell_stream_next_column(RgCellStream *self, GError **error);

/* Goes on to the first cell whose qualifier is at least @qualifier, which lies beyond the current one. */
gboolean rg_cell_stream_seek(RgCellStream *self, RgSlice qualifier, GError **error);

/* Goes on to the first version of the current column at or before @timestamp, or else to the next column. */
gboolean rg_cell_stream_seek_version(RgCellStream *self, gint64 timestamp, GError **error);

void rg_cell_stream_clear(RgCellStream *self);

G_END_DECLS
