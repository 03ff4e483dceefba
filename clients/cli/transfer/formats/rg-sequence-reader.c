/* Reads the SequenceFile of HBase's Export job: plain, or deflated by record or by block. */
#include "base/rg-arena.h"
#include "base/rg-convert.h"
#include "base/rg-protobuf.h"
#include "base/rg-varint.h"
#include "clients/cli/transfer/formats/export.pb-c.h"
#include "clients/cli/transfer/formats/rg-reader.h"
#include "clients/cli/transfer/formats/rg-sequence-file.h"
#include "clients/cli/transfer/formats/rg-text-parse.h"

#define damaged(error, what) rg_fail(error, RG_ERROR_DAMAGED, "the file is damaged: %s", what)

enum {
  MAX_RECORD_BYTES = 256 * 1024 * 1024, /* also of a block, before and after inflating */
  MAX_VINT_BYTES = 9,
  SYNC_SEARCH_BYTES = 2 * 1024 * 1024,
};

typedef struct {
  RgReader reader;
  gboolean compressed, in_blocks;
  guint8 sync[RG_SEQUENCE_SYNC_BYTES];
  RgArena arena;
  GConverter *decompressor; /* NULL until the first compressed bytes show whether they are gzip or zlib */
  GString *inflated_sizes, *inflated_values;

  /* What is left of the block: */
  gint64 n_records;
  RgSlice sizes, values;
} SequenceReader;

static gboolean cut(RgSlice *rest, gint64 count, RgSlice *front) {
  if (count < 0 || (guint64)count > rest->len)
    return FALSE;
  *front = rg_slice(rest->data, (gsize)count);
  *rest = rg_slice(rest->data + count, rest->len - (gsize)count);
  return TRUE;
}

/* Reads a Hadoop vint that is not negative. A first byte of -113 - n means that n + 1 bytes follow. */
static gboolean cut_vint(RgSlice *rest, gint64 *number) {
  RgSlice first, digits;
  if (!cut(rest, 1, &first))
    return FALSE;
  *number = first.data[0];
  if (*number < 0x80)
    return TRUE;
  if (*number < 0x8C || *number > 0x8F || !cut(rest, 0x90 - *number, &digits))
    return FALSE;
  *number = 0;
  for (gsize i = 0; i < digits.len; i++)
    *number = *number << 8 | digits.data[i];
  return TRUE;
}

/* Consumes @count bytes of the file. @bytes are valid until the next read. */
static gboolean take(SequenceReader *self, gint64 count, RgSlice *bytes, GError **error) {
  if (count < 0 || count > MAX_RECORD_BYTES)
    return rg_fail(error, RG_ERROR_DAMAGED, "the file is damaged, or a record takes more than the limit of %d MiB",
                   MAX_RECORD_BYTES >> 20);
  RgSlice ahead;
  if (!rg_input_file_peek(self->reader.input, (gsize)count, &ahead, error))
    return FALSE;
  if (!cut(&ahead, count, bytes))
    return rg_fail(error, RG_ERROR_DAMAGED, "the file is cut off");
  rg_input_file_skip(self->reader.input, bytes->len);
  return TRUE;
}

static gboolean take_int32(SequenceReader *self, gint32 *number, GError **error) {
  RgSlice bytes;
  if (!take(self, sizeof *number, &bytes, error))
    return FALSE;
  memcpy(number, bytes.data, sizeof *number);
  *number = GINT32_FROM_BE(*number);
  return TRUE;
}

static gboolean take_vint(SequenceReader *self, gint64 *number, GError **error) {
  RgSlice ahead;
  if (!rg_input_file_peek(self->reader.input, MAX_VINT_BYTES, &ahead, error))
    return FALSE;
  RgSlice rest = ahead;
  if (!cut_vint(&rest, number))
    return rg_fail(error, RG_ERROR_DAMAGED, "the file is %s", ahead.len < MAX_VINT_BYTES ? "cut off" : "damaged");
  rg_input_file_skip(self->reader.input, ahead.len - rest.len);
  return TRUE;
}

static gboolean take_string(SequenceReader *self, RgSlice *bytes, GError **error) {
  gint64 size;
  return take_vint(self, &size, error) && take(self, size, bytes, error);
}

static gboolean take_sync(SequenceReader *self, GError **error) {
  RgSlice sync;
  return take(self, sizeof self->sync, &sync, error) &&
         (memcmp(sync.data, self->sync, sync.len) == 0 || damaged(error, "a sync marker differs from the header's"));
}

/* Replaces @bytes by their inflated form, which is kept in @out. */
static gboolean inflate_bytes(SequenceReader *self, RgSlice *bytes, GString *out, GError **error) {
  if (self->decompressor == NULL)
    self->decompressor = rg_is_gzip(*bytes) ? rg_gzip_decompressor_new() : rg_zlib_decompressor_new();
  g_converter_reset(self->decompressor);
  g_string_truncate(out, 0);
  RgConvertResult result = rg_convert(self->decompressor, bytes, G_CONVERTER_INPUT_AT_END, out, MAX_RECORD_BYTES);
  *bytes = rg_slice_of_string(out);
  if (result == RG_CONVERT_OVER_LIMIT)
    return rg_fail(error, RG_ERROR_DAMAGED, "it inflates to more than the limit of %d MiB", MAX_RECORD_BYTES >> 20);
  return result == RG_CONVERT_FINISHED || damaged(error, "its compressed data cannot be read");
}

/* Keys are ignored, here and in plain records, because every cell contains its row key. */
static gboolean take_block(SequenceReader *self, GError **error) {
  RgSlice key_sizes, keys;
  return take_vint(self, &self->n_records, error) && take_string(self, &key_sizes, error) &&
         take_string(self, &keys, error) && take_string(self, &self->sizes, error) &&
         inflate_bytes(self, &self->sizes, self->inflated_sizes, error) && take_string(self, &self->values, error) &&
         inflate_bytes(self, &self->values, self->inflated_values, error);
}

static gboolean take_record(SequenceReader *self, gint32 size, RgSlice *value, GError **error) {
  gint32 key_size;
  RgSlice key;
  return take_int32(self, &key_size, error) && take(self, size, value, error) &&
         (cut(value, key_size, &key) || damaged(error, "a key is longer than its record")) &&
         (!self->compressed || inflate_bytes(self, value, self->inflated_values, error));
}

/* Leaves @value unset at the end of the file. */
static gboolean take_value(SequenceReader *self, RgSlice *value, GError **error) {
  *value = rg_slice(NULL, 0);
  while (self->n_records == 0) {
    RgSlice ahead;
    gint32 size;
    if (!rg_input_file_peek(self->reader.input, 1, &ahead, error))
      return FALSE;
    if (ahead.len == 0)
      return TRUE;
    if (!take_int32(self, &size, error))
      return FALSE;
    if (size != RG_SEQUENCE_SYNC_ESCAPE)
      return self->in_blocks ? damaged(error, "a block lacks its sync marker") : take_record(self, size, value, error);
    if (!take_sync(self, error) || (self->in_blocks && !take_block(self, error)))
      return FALSE;
  }
  gint64 size;
  self->n_records--;
  return (cut_vint(&self->sizes, &size) && cut(&self->values, size, value)) ||
         damaged(error, "a block holds less than it says");
}

static gboolean read_tags(RgSlice tags, RgCell *cell, GError **error) {
  while (tags.len > 0) {
    RgSlice size, tag;
    if (!cut(&tags, 2, &size) || !cut(&tags, size.data[0] << 8 | size.data[1], &tag))
      return damaged(error, "a cell's tags cannot be read");
    if (size.len + tag.len == RG_TTL_TAG_BYTES && tag.data[0] == RG_TTL_TAG_TYPE) {
      cell->has_ttl = TRUE;
      cell->ttl_ms = rg_counter_decode(tag.data + 1);
    }
  }
  return TRUE;
}

static gboolean read_cell(const RgExport__Cell *message, RgSlice key, RgCell *cell, GError **error) {
  *cell = (RgCell){.family = rg_slice_of_field(message->family),
                   .qualifier = rg_slice_of_field(message->qualifier),
                   .value = rg_slice_of_field(message->value),
                   .timestamp = (gint64)message->timestamp,
                   .type = (RgCellType)message->cell_type};
  gboolean is_marker =
      cell->type >= RG_CELL_DELETE_VERSION && cell->type <= RG_CELL_DELETE_FAMILY && cell->type % 2 == 0;
  if (cell->type != RG_CELL_PUT && !is_marker)
    return damaged(error, "a cell is neither a put nor a delete marker");
  if (!rg_slice_equal(rg_slice_of_field(message->row), key))
    return damaged(error, "the cells of a record name different rows");
  return read_tags(rg_slice_of_field(message->tags), cell, error);
}

static gboolean read_result(SequenceReader *self, RgSlice value, RgRow *row, GError **error) {
  rg_arena_reset(&self->arena);
  RgSlice message;
  const RgExport__Result *result = NULL;
  if (rg_varint_take_bytes(&value, &message) && value.len == 0)
    result = rg_protobuf_unpack(&rg_export__result__descriptor, message, "a record", &self->arena, G_MAXSIZE, NULL);
  if (result == NULL)
    return rg_fail(error, RG_ERROR_DAMAGED, "it holds no Result: the file is damaged, or from HBase 0.94 or older");
  RgCell *cells = rg_arena_new(&self->arena, RgCell, result->n_cell);
  *row = (RgRow){.cells = cells, .n_cells = (guint)result->n_cell};
  for (guint i = 0; i < row->n_cells; i++) {
    row->key = rg_slice_of_field(result->cell[0]->row);
    if (!read_cell(result->cell[i], row->key, &cells[i], error))
      return FALSE;
  }
  return TRUE;
}

static RgReadResult next(RgReader *reader, RgRow *row, GError **error) {
  SequenceReader *self = (SequenceReader *)reader;
  while (row->n_cells == 0) {
    RgSlice value;
    reader->position++;
    if (!take_value(self, &value, error))
      return RG_READ_FAILED;
    if (!rg_slice_is_set(value))
      return RG_READ_END;
    if (!read_result(self, value, row, error))
      return RG_READ_FAILED;
  }
  return RG_READ_ROW;
}

static gboolean resync(RgReader *reader) {
  SequenceReader *self = (SequenceReader *)reader;
  self->n_records = 0;
  for (gsize reach = SYNC_SEARCH_BYTES / 16; reach <= SYNC_SEARCH_BYTES; reach *= 4) {
    RgSlice ahead;
    if (!rg_input_file_peek(reader->input, reach, &ahead, NULL))
      return FALSE;
    const guint8 *sync = memmem(ahead.data, ahead.len, self->sync, sizeof self->sync);
    if (sync != NULL && sync >= ahead.data + sizeof(gint32)) {
      rg_input_file_skip(reader->input, (gsize)(sync - ahead.data) - sizeof(gint32));
      return TRUE;
    }
  }
  return FALSE;
}

static void clear(RgReader *reader) {
  SequenceReader *self = (SequenceReader *)reader;
  rg_arena_clear(&self->arena);
  g_clear_object(&self->decompressor);
  g_string_free(self->inflated_sizes, TRUE);
  g_string_free(self->inflated_values, TRUE);
}

static gboolean take_class(SequenceReader *self, const char *expected, GError **error) {
  RgSlice name;
  if (!take_string(self, &name, error))
    return FALSE;
  g_autofree char *shown = rg_text_show(name);
  return g_str_equal(shown, expected) ||
         rg_fail(error, RG_ERROR_UNSUPPORTED, "this SequenceFile is not from HBase's Export: it holds %s, not %s",
                 shown, expected);
}

static gboolean take_codec(SequenceReader *self, GError **error) {
  RgSlice name;
  if (!take_string(self, &name, error))
    return FALSE;
  g_autofree char *codec = rg_text_show(name);
  if (g_str_has_suffix(codec, ".DefaultCodec") || g_str_has_suffix(codec, ".DeflateCodec") ||
      g_str_has_suffix(codec, ".GzipCodec"))
    return TRUE;
  return rg_fail(error, RG_ERROR_UNSUPPORTED,
                 "it is compressed with %s, which rowgate cannot read. Export it again without compression, or with "
                 "Hadoop's DefaultCodec",
                 codec);
}

static gboolean start(RgReader *reader, G_GNUC_UNUSED const RgReadOptions *options, GError **error) {
  SequenceReader *self = (SequenceReader *)reader;
  self->inflated_sizes = g_string_new(NULL);
  self->inflated_values = g_string_new(NULL);
  RgSlice bytes, magic = rg_slice_of_text(RG_SEQUENCE_MAGIC);
  if (!take(self, (gint64)magic.len, &bytes, error))
    return FALSE;
  if (!rg_slice_equal(bytes, magic))
    return rg_fail(error, RG_ERROR_UNSUPPORTED, "it is not a SequenceFile of version 6, as HBase's Export writes");
  if (!take_class(self, RG_SEQUENCE_KEY_CLASS, error) || !take_class(self, RG_SEQUENCE_VALUE_CLASS, error) ||
      !take(self, 2, &bytes, error))
    return FALSE;
  self->compressed = bytes.data[0];
  self->in_blocks = bytes.data[1];
  gint32 n_metadata;
  if ((self->compressed && !take_codec(self, error)) || !take_int32(self, &n_metadata, error))
    return FALSE;
  for (gint64 i = 0; i < 2 * (gint64)n_metadata; i++) {
    if (!take_string(self, &bytes, error))
      return FALSE;
  }
  if (!take(self, sizeof self->sync, &bytes, error))
    return FALSE;
  memcpy(self->sync, bytes.data, bytes.len);
  return TRUE;
}

const RgReaderMethods rg_sequence_reader = {sizeof(SequenceReader), start, next, resync, clear};
