/* rg-cell-writer.h: encodes a CellSet row by row, directly into the reply buffer. All its text is base64 or digits,
 * so nothing needs escaping.
 * Threads: an object may be used by one thread at a time. */
#pragma once

#include "server/rest/rg-exchange.h"

/* Set @format, and perhaps @framed; zero the rest. */
typedef struct {
  RgBodyFormat format; /* JSON, XML or protobuf */
  gboolean framed;     /* for protobuf: a series of CellSets, each after its length in two bytes */
  guint64 n_rows;      /* not counted while framed */
  gboolean has_frame;  /* clear it when the buffer is sent as a chunk, so that the next row starts a new frame */
  gsize frame_start;
} RgCellWriter;

/* A row without cells is left out. */
gboolean rg_cell_writer_add(RgCellWriter *self, RgCall *call, const RgRow *row, GError **error);

void rg_cell_writer_finish(RgCellWriter *self, RgCall *call);

/* Returns: (transfer none): `family:qualifier`, in @arena. */
RgSlice rg_cell_column(const RgCell *cell, RgArena *arena);

/* Fails if the reply is a raw value, and @query does not name one column. */
gboolean rg_exchange_check_raw_reply(RgExchange *self, const RgQuery *query);

/* Answers with the value of @cell, and its time in X-Timestamp. */
gboolean rg_exchange_send_value(RgExchange *self, const RgCell *cell, GError **error);
