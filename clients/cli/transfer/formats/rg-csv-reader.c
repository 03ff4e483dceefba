/* Reads CSV and TSV: finds the layout, then maps each record to a row. */
#include "base/rg-error.h"
#include "clients/cli/transfer/formats/rg-column-map.h"
#include "clients/cli/transfer/formats/rg-csv-records.h"
#include "clients/cli/transfer/formats/rg-text-parse.h"

enum { SAMPLE_BYTES = 256 * 1024, MIN_SAMPLE_LINES = 30, MAX_SAMPLE_BYTES = 4 * 1024 * 1024 };

typedef struct {
  RgReader reader;
  RgReadOptions options;
  gboolean binary;
  RgCsvRecords *records;
  RgColumnMap *map;
  GString *header; /* without its line ending; empty if there is none */
} CsvReader;

static RgReadResult next_record(CsvReader *self, RgCsvRecord *record, GError **error) {
  RgReadResult result = rg_csv_records_next(self->records, record, error);
  self->reader.position = record->line;
  self->reader.text = record->text;
  if (result == RG_READ_ROW && !self->binary && !rg_text_check_utf8(record->text, error))
    return RG_READ_BAD;
  return result;
}

static void warn_skipped_line(CsvReader *self, const char *reason) {
  g_autofree char *shown = rg_text_show(rg_slice_trim(self->reader.text));
  g_ptr_array_add(self->reader.warnings, g_strdup_printf("line %" G_GUINT64_FORMAT " %s, and is not stored: %s",
                                                         self->reader.position, reason, shown));
}

/* A spreadsheet's total line looks the same as a row with that key, so it is stored, with a warning. */
static void warn_if_total(CsvReader *self, RgSlice key) {
  static const char *const labels[] = {"Total", "TOTAL", "Totals", "Grand Total", "Grand total", "Sum"};
  for (gsize i = 0; key.len > 0 && g_ascii_isupper(key.data[0]) && i < G_N_ELEMENTS(labels); i++) {
    if (rg_slice_equal(key, rg_slice_of_text(labels[i])))
      g_ptr_array_add(self->reader.warnings,
                      g_strdup_printf("line %" G_GUINT64_FORMAT " looks like a sum, and is stored as the row '%s'",
                                      self->reader.position, labels[i]));
  }
}

static RgReadResult next(RgReader *reader, RgRow *row, GError **error) {
  CsvReader *self = (CsvReader *)reader;
  RgCsvRecord record;
  for (gboolean warned = FALSE;; warned = TRUE) {
    RgReadResult result = next_record(self, &record, error);
    if (result != RG_READ_ROW)
      return result;
    /* Concatenated files repeat the header, each perhaps with its own byte order mark. */
    if (self->header->len == 0 ||
        !rg_slice_equal(rg_slice_trim(rg_slice_skip_bom(record.text)), rg_slice_of_string(self->header)))
      break;
    if (!warned)
      warn_skipped_line(self, "repeats the header");
  }
  if (!rg_column_map_apply(self->map, &record, row, error))
    return RG_READ_BAD;
  warn_if_total(self, row->key);
  return RG_READ_ROW;
}

static gboolean resync(RgReader *reader) {
  RgTextLine rest;
  if (!rg_input_file_peek_line(reader->input, 0, &rest, NULL))
    return FALSE;
  rg_input_file_skip(reader->input, rest.size);
  return TRUE;
}

static void clear(RgReader *reader) {
  CsvReader *self = (CsvReader *)reader;
  g_clear_pointer(&self->records, rg_csv_records_free);
  g_clear_pointer(&self->map, rg_column_map_free);
  g_string_free(self->header, TRUE);
}

/* Skips the lines of --skip, and Excel's `sep=;` line. Advances the line number @line past them. */
static gboolean skip_preamble(CsvReader *self, guint64 *line, GError **error) {
  for (;; ++*line) {
    RgTextLine first;
    if (!rg_input_file_peek_line(self->reader.input, 0, &first, error))
      return FALSE;
    const char *text = (const char *)first.text.data;
    gboolean names_separator = first.text.len == strlen("sep=;") && g_ascii_strncasecmp(text, "sep=", 4) == 0;
    if (names_separator && self->options.separator == '\0')
      self->options.separator = text[4];
    if (first.size == 0 || (!names_separator && *line > self->options.skip_lines))
      return TRUE;
    rg_input_file_skip(self->reader.input, first.size);
  }
}

static gboolean peek_sample(RgInputFile *input, RgSlice *sample, GError **error) {
  gsize size = 0;
  for (guint lines = 0; size < (lines < MIN_SAMPLE_LINES ? MAX_SAMPLE_BYTES : SAMPLE_BYTES); lines++) {
    RgTextLine line;
    if (!rg_input_file_peek_line(input, size, &line, error))
      return FALSE;
    if (line.size == 0)
      break;
    size += line.size;
  }
  if (!rg_input_file_peek(input, size, sample, error))
    return FALSE;
  sample->len = size;
  return TRUE;
}

/* A header cannot be distinguished from a first row of plain words, so tell the user what was assumed. */
static void warn_default_key(CsvReader *self, char **names) {
  if (self->options.columns || self->options.key || self->reader.is_exact ||
      g_strv_contains((const char *const *)names, RG_ROW_KEY_COLUMN))
    return;
  g_autofree char *shown = rg_text_show(rg_slice_of_text(names[0]));
  g_ptr_array_add(self->reader.warnings,
                  g_strdup_printf("line %" G_GUINT64_FORMAT " is the header, and its first column, '%s', the row key. "
                                  "--key chooses another; --columns is for a file without a header",
                                  self->reader.position, shown));
}

/* Returns: (transfer full): the names in the header. */
static char **read_header(CsvReader *self, guint n_titles, GError **error) {
  RgCsvRecord record;
  for (guint i = 0; i <= n_titles; i++) {
    RgReadResult result = next_record(self, &record, error);
    if (result == RG_READ_END)
      g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "the header is missing");
    if (result != RG_READ_ROW)
      return NULL;
    if (i < n_titles)
      warn_skipped_line(self, "is taken for a title");
  }
  if (self->options.columns != NULL && !self->options.header)
    warn_skipped_line(self, "is taken for a header");
  rg_string_assign(self->header, rg_slice_trim(rg_slice_skip_bom(record.text)));
  rg_string_assign(self->reader.prologue, record.text);
  char **names = g_new0(char *, record.n_fields + 1);
  for (guint i = 0; i < record.n_fields; i++) {
    RgSlice name = rg_slice_trim(rg_slice_skip_bom(record.fields[i]));
    names[i] = g_strndup((const char *)name.data, name.len);
  }
  warn_default_key(self, names);
  return names;
}

static gboolean start(RgReader *reader, const RgReadOptions *options, GError **error) {
  CsvReader *self = (CsvReader *)reader;
  self->header = g_string_new(NULL);
  self->options = *options;
  self->binary = g_strcmp0(options->encoding, "binary") == 0;
  if (options->columns != NULL && *options->columns == '\0')
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--columns names no column");
  g_auto(GStrv) columns = options->columns ? g_strsplit(options->columns, ",", -1) : NULL;
  for (guint i = 0; columns != NULL && columns[i] != NULL; i++)
    g_strstrip(columns[i]);

  guint64 line = 1;
  RgSlice sample;
  RgCsvLayout layout;
  if (!skip_preamble(self, &line, error) || !peek_sample(reader->input, &sample, error) ||
      !rg_csv_layout_find(&layout, sample, line, columns, &self->options, error))
    return FALSE;
  reader->is_exact = layout.is_exact;
  self->records = rg_csv_records_new(reader->input, layout.dialect, line);
  g_auto(GStrv) header = layout.has_header ? read_header(self, layout.n_titles, error) : NULL;
  if (layout.has_header && header == NULL)
    return FALSE;
  reader->position = 0;
  self->map = rg_column_map_new(columns ? columns : header, &self->options, reader, error);
  return self->map != NULL;
}

const RgReaderMethods rg_csv_reader = {sizeof(CsvReader), start, next, resync, clear};
