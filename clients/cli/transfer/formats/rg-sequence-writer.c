/* Writes the uncompressed SequenceFile that HBase's Import job reads. */
#include "base/rg-protobuf.h"
#include "base/rg-varint.h"
#include "clients/cli/transfer/formats/export.pb-c.h"
#include "clients/cli/transfer/formats/rg-sequence-file.h"
#include "clients/cli/transfer/formats/rg-writer.h"

/* Hadoop divides a file among tasks at its sync markers. */
enum { SYNC_INTERVAL_BYTES = 100 * 1024 };

typedef struct {
  RgWriter writer;
  guint32 sync[RG_SEQUENCE_SYNC_BYTES / sizeof(guint32)];
  gsize bytes_since_sync;
  RgArena arena;
} SequenceWriter;

static void add_int32(GString *out, gint32 number) {
  gint32 big_endian = GINT32_TO_BE(number);
  rg_string_append(out, rg_slice(&big_endian, sizeof big_endian));
}

static RgExport__Cell *encode_cell(RgArena *arena, RgSlice key, const RgCell *cell) {
  RgExport__Cell *message = rg_arena_new(arena, RgExport__Cell, 1);
  rg_export__cell__init(message);
  message->has_row = message->has_family = message->has_qualifier = TRUE;
  message->has_timestamp = message->has_cell_type = message->has_value = message->has_tags = TRUE;
  message->row = rg_slice_to_field(key);
  message->family = rg_slice_to_field(cell->family);
  message->qualifier = rg_slice_to_field(cell->qualifier);
  message->timestamp = (guint64)cell->timestamp;
  message->cell_type = cell->type;
  message->value = rg_slice_to_field(cell->value);
  if (cell->has_ttl) {
    guint8 tag[RG_TTL_TAG_BYTES] = {0, RG_TTL_TAG_BYTES - 2, RG_TTL_TAG_TYPE};
    rg_counter_encode(cell->ttl_ms, tag + 3);
    message->tags = rg_slice_to_field(rg_arena_copy(arena, rg_slice(tag, sizeof tag)));
  }
  return message;
}

static void add_record(SequenceWriter *self, const RgRow *piece) {
  GString *out = self->writer.out;
  rg_arena_reset(&self->arena);
  RgExport__Result result = RG_EXPORT__RESULT__INIT;
  result.has_stale = result.has_partial = TRUE;
  result.n_cell = piece->n_cells;
  result.cell = rg_arena_new(&self->arena, RgExport__Cell *, piece->n_cells);
  for (guint i = 0; i < piece->n_cells; i++)
    result.cell[i] = encode_cell(&self->arena, piece->key, &piece->cells[i]);

  guint8 prefix[RG_MAX_VARINT_BYTES];
  gsize result_size = rg_export__result__get_packed_size(&result);
  gsize prefix_size = (gsize)(rg_varint_put(prefix, result_size) - prefix);
  gsize key_size = sizeof(gint32) + piece->key.len, size = key_size + prefix_size + result_size;
  add_int32(out, (gint32)size);
  add_int32(out, (gint32)key_size);
  add_int32(out, (gint32)piece->key.len);
  rg_string_append(out, piece->key);
  rg_string_append(out, rg_slice(prefix, prefix_size));
  g_string_set_size(out, out->len + result_size);
  rg_export__result__pack(&result, (guint8 *)out->str + out->len - result_size);
  self->bytes_since_sync += size;
}

static gboolean add_row(RgWriter *writer, const RgRow *row, G_GNUC_UNUSED GError **error) {
  SequenceWriter *self = (SequenceWriter *)writer;
  for (RgRow rest = *row, piece; rg_row_take_piece(&rest, &piece);) {
    if (self->bytes_since_sync >= SYNC_INTERVAL_BYTES) {
      add_int32(writer->out, RG_SEQUENCE_SYNC_ESCAPE);
      rg_string_append(writer->out, rg_slice(self->sync, sizeof self->sync));
      self->bytes_since_sync = 0;
    }
    add_record(self, &piece);
  }
  return TRUE;
}

static void clear(RgWriter *writer) {
  rg_arena_clear(&((SequenceWriter *)writer)->arena);
}

/* A vint below 128 is one byte. */
static void add_short_string(GString *out, const char *text) {
  g_string_append(g_string_append_c(out, (char)strlen(text)), text);
}

RgWriter *rg_sequence_writer_new(GString *out) {
  SequenceWriter *self = g_new(SequenceWriter, 1);
  *self = (SequenceWriter){.writer = {.add_row = add_row, .clear = clear, .out = out}};
  for (gsize i = 0; i < G_N_ELEMENTS(self->sync); i++)
    self->sync[i] = g_random_int();
  const guint8 not_compressed[] = {FALSE, FALSE};
  g_string_append(out, RG_SEQUENCE_MAGIC);
  add_short_string(out, RG_SEQUENCE_KEY_CLASS);
  add_short_string(out, RG_SEQUENCE_VALUE_CLASS);
  rg_string_append(out, rg_slice(not_compressed, sizeof not_compressed));
  add_int32(out, 0);
  rg_string_append(out, rg_slice(self->sync, sizeof self->sync));
  return &self->writer;
}
