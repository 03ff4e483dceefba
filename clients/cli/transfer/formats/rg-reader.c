#include "clients/cli/transfer/formats/rg-reader.h"

#include "base/rg-error.h"
#include "clients/cli/transfer/formats/rg-text-parse.h"

enum { HEAD_BYTES = 4096 };

static const struct {
  const char *name;
  const RgReaderMethods *methods;
} formats[] = {
    [RG_FORMAT_JSONL] = {"jsonl", &rg_jsonl_reader},
    [RG_FORMAT_CSV] = {"csv", &rg_csv_reader},
    [RG_FORMAT_TSV] = {"tsv", &rg_csv_reader},
    [RG_FORMAT_HBASE] = {"hbase", &rg_sequence_reader},
    [RG_FORMAT_JSON_RECORDS] = {NULL, &rg_json_records_reader},
};

gboolean rg_format_parse(const char *name, RgFileFormat *format, GError **error) {
  *format = RG_FORMAT_UNKNOWN;
  for (RgFileFormat known = RG_FORMAT_JSONL; name != NULL && known <= RG_FORMAT_HBASE; known++) {
    if (g_ascii_strcasecmp(name, formats[known].name) == 0)
      *format = known;
  }
  return name == NULL || *format != RG_FORMAT_UNKNOWN ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--format is jsonl, csv, tsv or hbase, not '%s'", name);
}

static gboolean refuse_other_formats(RgSlice head, GError **error) {
  static const struct {
    const char *magic, *advice;
  } others[] = {
      {"PK\x03\x04", "a zip archive or a workbook: unpack it, or save the sheet as CSV"},
      {"\xD0\xCF\x11\xE0", "an Excel workbook: save the sheet as CSV"},
      {"\x28\xB5\x2F\xFD", "compressed with zstd: pipe it through zstdcat, and give - as the file"},
      {"\3757zXZ", "compressed with xz: pipe it through xzcat, and give - as the file"},
      {"BZh91AY&SY", "compressed with bzip2: pipe it through bzcat, and give - as the file"},
      {"ORC\n", "an ORC file: convert it to CSV"},
      {"Obj\x01", "an Avro file: convert it to CSV"},
      {"PAR1\x15", "a Parquet file: convert it to CSV"},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(others); i++) {
    if (rg_slice_has_prefix(head, rg_slice_of_text(others[i].magic)))
      return rg_fail(error, RG_ERROR_UNSUPPORTED, "it is %s", others[i].advice);
  }
  return TRUE;
}

/* A leading brace is not enough to identify JSON, because a CSV line may start with a {GUID}. JSON under a comment
 * counts too, so that the error is about that line. */
static gboolean starts_as_json(RgSlice text) {
  const char *header = "\n{\"format\":\"rowgate\"";
  if (memmem(text.data, text.len, header, strlen(header)) != NULL)
    return TRUE;
  const guint8 *second = text.len > 0 && strchr("#/`", text.data[0]) ? memchr(text.data, '\n', text.len) : NULL;
  if (second != NULL)
    text = rg_slice(second, (gsize)(text.data + text.len - second));
  gboolean in_object = FALSE;
  for (gsize i = 0; i < text.len; i++) {
    if (text.data[i] == '{')
      in_object = TRUE;
    else if (text.data[i] != '[' && !g_ascii_isspace(text.data[i]))
      return in_object && text.data[i] == '"';
  }
  return FALSE;
}

static gboolean detect_format(RgInputFile *input, const RgReadOptions *options, RgFileFormat *format, GError **error) {
  RgSlice head;
  if (!rg_input_file_peek(input, HEAD_BYTES, &head, error))
    return FALSE;
  *format = options->format;
  if (*format == RG_FORMAT_UNKNOWN && head.len > 3 && memcmp(head.data, "SEQ", 3) == 0 && head.data[3] < '\t')
    *format = RG_FORMAT_HBASE;
  if (*format == RG_FORMAT_HBASE)
    return TRUE;
  gboolean binary = g_strcmp0(options->encoding, "binary") == 0;
  if (!refuse_other_formats(head, error) || (!binary && !rg_input_file_decode(input, options->encoding, error)) ||
      !rg_input_file_peek(input, HEAD_BYTES, &head, error))
    return FALSE;
  if (!binary && head.len > 1 && (head.data[0] == 0 || head.data[1] == 0))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "it starts like UTF-16, but has no byte order mark. If it is, say --encoding utf-16%s",
                   head.data[0] == 0 ? "be" : "le");
  if (*format == RG_FORMAT_UNKNOWN)
    *format = starts_as_json(head) ? RG_FORMAT_JSONL : RG_FORMAT_CSV;
  if (*format == RG_FORMAT_JSONL && options->key != NULL)
    *format = RG_FORMAT_JSON_RECORDS;
  return TRUE;
}

static gboolean check_options(RgFileFormat format, const RgReadOptions *options, GError **error) {
  gboolean maps_columns = options->columns || options->key || options->family || options->integer_columns;
  if (!maps_columns || rg_format_has_records(format))
    return TRUE;
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "an export has its own keys and columns: --key, --family, --columns and --int64 are for CSV and TSV");
}

static void prefix_position(const RgReader *self, GError **error) {
  if (self->position > 0)
    g_prefix_error(error, "%s %" G_GUINT64_FORMAT ": ", self->format == RG_FORMAT_HBASE ? "record" : "line",
                   self->position);
}

RgReader *rg_reader_open(RgInputFile *input, const RgReadOptions *options, GError **error) {
  g_autoptr(RgInputFile) owned = input;
  RgFileFormat format;
  if (!detect_format(input, options, &format, error))
    return NULL;
  g_autoptr(RgReader) self = g_malloc0(formats[format].methods->size);
  self->methods = formats[format].methods;
  self->format = format;
  self->input = g_steal_pointer(&owned);
  self->schema = rg_schema_new(rg_slice_of_text("file"), NULL);
  self->splits = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  self->warnings = g_ptr_array_new_with_free_func(g_free);
  self->prologue = g_string_new(NULL);
  if (!self->methods->start(self, options, error)) {
    prefix_position(self, error);
    return NULL;
  }
  return check_options(format, options, error) ? g_steal_pointer(&self) : NULL;
}

static gboolean check_row(const RgRow *row, GError **error) {
  if (row->key.len == 0)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "the row key is empty");
  if (!rg_row_key_check(row->key, error))
    return FALSE;
  for (guint i = 0; i < row->n_cells; i++) {
    const RgCell *cell = &row->cells[i];
    if (cell->timestamp < 0 || cell->family.len == 0)
      return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "a %s",
                     cell->family.len ? "timestamp is negative" : "cell has no family");
    if (rg_cell_size(cell, row->key) > RG_MAX_CELL_BYTES) {
      g_autofree char *column = rg_text_show(cell->qualifier);
      return rg_fail(error, RG_ERROR_CELL_TOO_LARGE, "the cell of column '%s' takes %zu bytes, and the limit is %d",
                     column, rg_cell_size(cell, row->key), RG_MAX_CELL_BYTES);
    }
  }
  return TRUE;
}

RgReadResult rg_reader_next(RgReader *self, RgRow *row, GError **error) {
  *row = (RgRow){0};
  RgReadResult result = self->methods->next(self, row, error);
  if (result == RG_READ_ROW && !check_row(row, error))
    result = RG_READ_BAD;
  if (result == RG_READ_BAD || result == RG_READ_FAILED)
    prefix_position(self, error);
  return result;
}

gboolean rg_reader_seek(RgReader *self, guint64 offset) {
  return self->methods->resync != NULL && rg_input_file_seek(self->input, offset) && self->methods->resync(self);
}

void rg_reader_free(RgReader *self) {
  self->methods->clear(self);
  rg_input_file_free(self->input);
  rg_schema_free(self->schema);
  g_ptr_array_unref(self->splits);
  g_ptr_array_unref(self->warnings);
  g_string_free(self->prologue, TRUE);
  g_free(self);
}
