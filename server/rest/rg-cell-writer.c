#include "server/rest/rg-cell-writer.h"

#include "base/rg-protobuf.h"
#include "server/rest/rest.pb-c.h"

enum {
  MARKUP_BYTES = 100, /* more than any format puts around one row or cell */
  FRAME_HEAD_BYTES = 2,
  USUAL_FRAME_BYTES = G_MAXINT16, /* Java clients read the length as a signed number */
};

/* The fixed text that precedes each part of a CellSet, and the text that closes it. */
typedef struct {
  const char *start, *key, *cells, *column, *timestamp, *value, *cell_end, *row_end, *separator, *end;
} Markup;

static const Markup json_markup = {
    "{\"Row\":[", "{\"key\":\"", "\",\"Cell\":[", "{\"column\":\"", "\",\"timestamp\":", ",\"$\":\"", "\"}", "]}",
    ",",          "]}",
};

static const Markup xml_markup = {
    "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?><CellSet>",
    "<Row key=\"",
    "\">",
    "<Cell column=\"",
    "\" timestamp=\"",
    "\">",
    "</Cell>",
    "</Row>",
    "",
    "</CellSet>",
};

static const Markup *markup_of(const RgCellWriter *self) {
  return self->format == RG_JSON ? &json_markup : &xml_markup;
}

static gsize cell_bytes(const RgCell *cell) {
  return cell->family.len + 1 + cell->qualifier.len + cell->value.len;
}

/* ---- JSON and XML ---- */

/* Encodes the @parts as one string. */
static void append_base64(RgBuffer *out, const RgSlice *parts, guint n_parts) {
  gint state = 0;
  gint saved = 0;
  for (guint i = 0; i < n_parts; i++) {
    char *room = (char *)rg_buffer_room(out, parts[i].len / 3 * 4 + 8);
    out->len += g_base64_encode_step(parts[i].data, parts[i].len, FALSE, room, &state, &saved);
  }
  char *room = (char *)rg_buffer_room(out, 8);
  out->len += g_base64_encode_close(FALSE, room, &state, &saved);
}

static void append_timestamp(RgBuffer *out, guint64 timestamp) {
  if (timestamp >= 10)
    append_timestamp(out, timestamp / 10);
  rg_buffer_append_byte(out, (guint8)('0' + timestamp % 10));
}

static void append_text_row(const RgCellWriter *self, RgBuffer *out, const RgRow *row) {
  const Markup *markup = markup_of(self);
  rg_buffer_append_text(out, self->n_rows == 0 ? markup->start : markup->separator);
  rg_buffer_append_text(out, markup->key);
  append_base64(out, &row->key, 1);
  for (const RgCell *cell = row->cells; cell < row->cells + row->n_cells; cell++) {
    rg_buffer_append_text(out, cell == row->cells ? markup->cells : markup->separator);
    rg_buffer_append_text(out, markup->column);
    append_base64(out, (RgSlice[]){cell->family, rg_slice(":", 1), cell->qualifier}, 3);
    rg_buffer_append_text(out, markup->timestamp);
    append_timestamp(out, (guint64)cell->timestamp);
    rg_buffer_append_text(out, markup->value);
    append_base64(out, &cell->value, 1);
    rg_buffer_append_text(out, markup->cell_end);
  }
  rg_buffer_append_text(out, markup->row_end);
}

/* ---- Protobuf. Each row is encoded as its own CellSet; concatenated, they parse as a single CellSet. ---- */

static Rest__Cell *message_of(const RgCell *cell, RgArena *arena) {
  Rest__Cell *message = rg_arena_new(arena, Rest__Cell, 1);
  rest__cell__init(message);
  message->has_column = message->has_timestamp = message->has_data = TRUE;
  message->column = rg_slice_to_field(rg_cell_column(cell, arena));
  message->timestamp = cell->timestamp;
  message->data = rg_slice_to_field(cell->value);
  return message;
}

static void append_protobuf_row(RgBuffer *out, const RgRow *row) {
  g_auto(RgArena) arena = {0};
  Rest__CellSet__Row message = REST__CELL_SET__ROW__INIT;
  message.has_key = TRUE;
  message.key = rg_slice_to_field(row->key);
  message.values = rg_arena_new(&arena, Rest__Cell *, row->n_cells);
  for (; message.n_values < row->n_cells; message.n_values++)
    message.values[message.n_values] = message_of(&row->cells[message.n_values], &arena);
  Rest__CellSet set = REST__CELL_SET__INIT;
  set.n_rows = 1;
  set.rows = &(Rest__CellSet__Row *){&message};
  guint8 *room = rg_buffer_room(out, rest__cell_set__get_packed_size(&set));
  out->len += rest__cell_set__pack(&set, room);
}

/* Returns as many leading cells of @row as fit in USUAL_FRAME_BYTES, but at least one. Sets @size to an upper bound
 * on their encoded size. */
static RgRow cut_for_frame(RgRow row, gsize *size) {
  enum { OVERHEAD_BYTES = 24 };
  guint n_cells = 0;
  *size = row.key.len + OVERHEAD_BYTES;
  for (; n_cells < row.n_cells; n_cells++) {
    gsize grown = *size + cell_bytes(&row.cells[n_cells]) + OVERHEAD_BYTES;
    if (n_cells > 0 && grown > USUAL_FRAME_BYTES)
      break;
    *size = grown;
  }
  row.n_cells = n_cells;
  return row;
}

static gboolean append_framed_row(RgCellWriter *self, RgCall *call, RgRow rest, GError **error) {
  RgBuffer *out = call->out;
  while (rest.n_cells > 0) {
    gsize size;
    RgRow piece = cut_for_frame(rest, &size);
    if (!rg_call_reserve(call, size + FRAME_HEAD_BYTES, error))
      return FALSE;
    if (!self->has_frame || out->len - self->frame_start + size > USUAL_FRAME_BYTES) {
      rg_buffer_append(out, "\0\0", FRAME_HEAD_BYTES);
      self->has_frame = TRUE;
      self->frame_start = out->len;
    }
    append_protobuf_row(out, &piece);
    gsize frame_bytes = out->len - self->frame_start;
    if (frame_bytes > G_MAXUINT16) {
      g_set_error(error, RG_HTTP_ERROR, 406,
                  "A scan in protobuf cannot carry a cell of 64 KiB or more; ask for JSON or XML, or use a scanner");
      return FALSE;
    }
    out->data[self->frame_start - 2] = (guint8)(frame_bytes >> 8);
    out->data[self->frame_start - 1] = (guint8)frame_bytes;
    rest.cells += piece.n_cells;
    rest.n_cells -= piece.n_cells;
  }
  return TRUE;
}

/* ---- All formats ---- */

RgSlice rg_cell_column(const RgCell *cell, RgArena *arena) {
  gsize len = cell->family.len + 1 + cell->qualifier.len;
  guint8 *column = rg_arena_alloc(arena, len);
  memcpy(column, cell->family.data, cell->family.len);
  column[cell->family.len] = ':';
  if (cell->qualifier.len > 0)
    memcpy(column + cell->family.len + 1, cell->qualifier.data, cell->qualifier.len);
  return rg_slice(column, len);
}

gboolean rg_cell_writer_add(RgCellWriter *self, RgCall *call, const RgRow *row, GError **error) {
  if (row->n_cells == 0)
    return TRUE;
  if (self->format == RG_PROTOBUF && self->framed)
    return append_framed_row(self, call, *row, error);
  gsize size = row->key.len;
  for (guint i = 0; i < row->n_cells; i++)
    size += cell_bytes(&row->cells[i]);
  if (!rg_call_reserve(call, size / 3 * 4 + (gsize)(row->n_cells + 2) * MARKUP_BYTES, error))
    return FALSE;
  if (self->format == RG_PROTOBUF)
    append_protobuf_row(call->out, row);
  else
    append_text_row(self, call->out, row);
  self->n_rows++;
  return TRUE;
}

void rg_cell_writer_finish(RgCellWriter *self, RgCall *call) {
  if (self->format == RG_PROTOBUF)
    return;
  if (self->n_rows == 0)
    rg_buffer_append_text(call->out, markup_of(self)->start);
  rg_buffer_append_text(call->out, markup_of(self)->end);
}

gboolean rg_exchange_check_raw_reply(RgExchange *self, const RgQuery *query) {
  return self->reply_format != RG_RAW || query->n_columns == 1 ||
         rg_exchange_fail(self, 400,
                          "A reply in application/octet-stream is one value, so the path must name one column");
}

gboolean rg_exchange_send_value(RgExchange *self, const RgCell *cell, GError **error) {
  if (!rg_call_reserve(self->call, cell->value.len, error))
    return FALSE;
  char timestamp[24];
  g_snprintf(timestamp, sizeof timestamp, "%" G_GINT64_FORMAT, cell->timestamp);
  rg_http_reply_add_header(self->reply, "X-Timestamp", timestamp);
  rg_buffer_append(self->call->out, cell->value.data, cell->value.len);
  return TRUE;
}
