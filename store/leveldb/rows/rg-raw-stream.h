/* rg-raw-stream.h: all that is stored of one family of one row, for a raw scan. It merges the cells with the family
 * markers of the head and with the marker index, in storage order. Threads: one at a time. */
#pragma once

#include "store/leveldb/rows/rg-cell-stream.h"
#include "store/leveldb/rows/rg-marker-index.h"

G_BEGIN_DECLS

/* Set the first fields on a zeroed stream, which borrows them. */
typedef struct {
  RgCellStream *cells; /* open, and not beyond where this will be opened */
  RgMarkerIndex *index;

  const RgCell *cell; /* NULL at the end; valid until the stream moves */
  guint next_marker;  /* of the head's */
} RgRawStream;

/* These go to the first cell at or after the given place. A seek only goes forwards, and its @qualifier must not be
 * borrowed from the stream. */
gboolean rg_raw_stream_open(RgRawStream *self, RgSlice qualifier, gint64 timestamp, GError **error);
gboolean rg_raw_stream_seek(RgRawStream *self, RgSlice qualifier, gint64 timestamp, GError **error);

gboolean rg_raw_stream_next(RgRawStream *self, GError **error);

G_END_DECLS
