#include "clients/cli/transfer/formats/rg-csv-records.h"

#include <csv.h>

#include "base/rg-arena.h"
#include "base/rg-error.h"
#include "clients/cli/transfer/formats/rg-text-parse.h"

#define QUOTE_ADVICE "If quotes in this file are ordinary characters, say --no-quotes"
#define BACKSLASH_PROBLEM \
  "has a quote after a backslash, where CSV doubles it. Spark does so with option('escape', '\"')"

enum { FIELD_GROWTH_BYTES = 64 * 1024, DOS_END_OF_FILE = 0x1A };

struct RgCsvRecords {
  RgInputFile *input;
  RgCsvDialect dialect;
  guint64 next_line;
  struct csv_parser parser;
  gboolean record_ended;
  RgSlice *fields;
  guint n_fields, capacity;
  RgArena arena;
};

static int is_never_space(G_GNUC_UNUSED unsigned char byte) {
  return 0;
}

static int is_space(unsigned char byte) {
  return byte == ' ';
}

RgCsvRecords *rg_csv_records_new(RgInputFile *input, RgCsvDialect dialect, guint64 line) {
  RgCsvRecords *self = g_new(RgCsvRecords, 1);
  *self = (RgCsvRecords){.input = input, .dialect = dialect, .next_line = line};
  csv_init(&self->parser, CSV_STRICT);
  csv_set_delim(&self->parser, (unsigned char)dialect.separator);
  csv_set_space_func(&self->parser, dialect.trim ? is_space : is_never_space);
  csv_set_blk_size(&self->parser, FIELD_GROWTH_BYTES);
  return self;
}

void rg_csv_records_free(RgCsvRecords *self) {
  csv_free(&self->parser);
  g_free(self->fields);
  rg_arena_clear(&self->arena);
  g_free(self);
}

/* Keeps at most one field beyond the limit, which is enough for the caller to reject the record. */
static void add_field(RgCsvRecords *self, RgSlice field) {
  if (self->n_fields > RG_MAX_CSV_FIELDS)
    return;
  if (self->n_fields == self->capacity) {
    self->capacity = MAX(16, self->capacity * 2);
    self->fields = g_renew(RgSlice, self->fields, self->capacity);
  }
  self->fields[self->n_fields++] = field;
}

static void on_field(void *bytes, size_t len, void *records) {
  RgCsvRecords *self = records;
  add_field(self, rg_arena_copy(&self->arena, rg_slice(len > 0 ? bytes : "", len)));
}

static void on_record_end(G_GNUC_UNUSED int ending, void *records) {
  ((RgCsvRecords *)records)->record_ended = TRUE;
}

/* Most lines have no quote, and finding their separators is several times faster than libcsv's loop. */
static void split_plain_line(RgCsvRecords *self, RgSlice line) {
  for (const guint8 *at = line.data, *limit = at + line.len;;) {
    const guint8 *end = memchr(at, self->dialect.separator, (gsize)(limit - at));
    RgSlice field = rg_slice(at, (gsize)((end ? end : limit) - at));
    add_field(self, self->dialect.trim ? rg_slice_trim(field) : field);
    if (end == NULL)
      return;
    at = end + 1;
  }
}

/* Parses strictly, except that a quote inside an unquoted field (5" disk) is literal, as it is in spreadsheets. */
static gboolean feed(RgCsvRecords *self, RgSlice bytes) {
  for (gsize at = 0;; at++) {
    at += csv_parse(&self->parser, bytes.data + at, bytes.len - at, on_field, on_record_end, self);
    if (at == bytes.len || self->parser.quoted)
      return at == bytes.len;
    csv_set_opts(&self->parser, 0);
    csv_parse(&self->parser, bytes.data + at, 1, on_field, on_record_end, self);
    csv_set_opts(&self->parser, CSV_STRICT);
  }
}

static RgReadResult refuse_quote(RgCsvRecords *self, const char *problem, GError **error) {
  csv_fini(&self->parser, NULL, NULL, NULL);
  g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "field %u %s. " QUOTE_ADVICE, self->n_fields + 1, problem);
  return RG_READ_BAD;
}

static guint count_separators(const RgCsvRecords *self, RgSlice text) {
  guint count = 0;
  for (gsize i = 0; i < text.len; i++)
    count += text.data[i] == (guint8)self->dialect.separator;
  return count;
}

/* A program that doubles the quotes in its values leaves no stray ones. */
static gboolean has_doubled_quote(const RgCsvRecords *self, RgSlice text) {
  for (guint i = 0; i < self->n_fields; i++) {
    if (memchr(self->fields[i].data, '"', self->fields[i].len) != NULL)
      return memmem(text.data, text.len, "\"\"", 2) != NULL;
  }
  return FALSE;
}

/* Two stray quotes make one well-formed field of all the rows between them. So a record of several lines is ambiguous
 * if its first and last lines would each be a whole row without quoting. */
static RgReadResult check_joined_lines(RgCsvRecords *self, const RgCsvRecord *record, GError **error) {
  self->dialect.trusts_quotes = has_doubled_quote(self, record->text);
  if (self->dialect.trusts_quotes || self->next_line == record->line + 1)
    return RG_READ_ROW;
  RgSlice text = record->text;
  while (text.data[text.len - 1] == '\n' || text.data[text.len - 1] == '\r')
    text.len--;
  gsize first_end = 0, last_start = text.len;
  while (text.data[first_end] != '\n' && text.data[first_end] != '\r')
    first_end++;
  while (text.data[last_start - 1] != '\n' && text.data[last_start - 1] != '\r')
    last_start--;
  guint in_first = count_separators(self, rg_slice(text.data, first_end));
  guint in_last = count_separators(self, rg_slice(text.data + last_start, text.len - last_start));
  if (MIN(in_first, in_last) < MAX(self->n_fields - 1, 1))
    return RG_READ_ROW;
  g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT,
              "quotes join it with the lines up to %" G_GUINT64_FORMAT
              ", which look like rows of their own. " QUOTE_ADVICE "; if these lines are one row, say --quotes",
              self->next_line - 1);
  return RG_READ_FAILED;
}

/* Parses the record that starts at @line and may span several lines. Adds their length in bytes to @size. */
static RgReadResult split_quoted_lines(RgCsvRecords *self, RgTextLine line, gsize *size, GError **error) {
  rg_arena_reset(&self->arena);
  self->record_ended = FALSE;
  while (line.size > 0) {
    *size += line.size;
    self->next_line++;
    RgSlice ending = rg_slice(line.text.data + line.text.len, line.size - line.text.len);
    if (!feed(self, line.text) || !feed(self, ending.len > 0 ? ending : rg_slice_of_text("\n")))
      return refuse_quote(self,
                          memmem(line.text.data, line.text.len, "\\\"", 2)
                              ? BACKSLASH_PROBLEM
                              : "starts with a quote, but does not end at the next one",
                          error);
    if (self->record_ended)
      return RG_READ_ROW;
    if (!rg_input_file_peek_line(self->input, *size, &line, error))
      return RG_READ_FAILED;
  }
  return refuse_quote(self, "starts with a quote that is never closed", error);
}

static RgReadResult read_record(RgCsvRecords *self, RgCsvRecord *record, GError **error) {
  *record = (RgCsvRecord){.line = self->next_line};
  self->n_fields = 0;
  RgTextLine line;
  if (!rg_input_file_peek_line(self->input, 0, &line, error))
    return RG_READ_FAILED;
  if (line.size == 0 || (line.size == 1 && line.text.data[0] == DOS_END_OF_FILE))
    return RG_READ_END;

  gsize size = 0;
  RgReadResult result = RG_READ_ROW;
  gboolean has_quote = self->dialect.quotes && memchr(line.text.data, '"', line.text.len);
  if (has_quote) {
    result = split_quoted_lines(self, line, &size, error);
  } else {
    split_plain_line(self, line.text);
    size = line.size;
    self->next_line++;
  }
  if (result == RG_READ_FAILED || !rg_input_file_peek(self->input, 0, &record->text, NULL))
    return RG_READ_FAILED;
  record->text.len = size;
  rg_input_file_skip(self->input, size);
  if (result == RG_READ_ROW && self->n_fields > RG_MAX_CSV_FIELDS) {
    g_set_error(error, RG_ERROR, RG_ERROR_ILLEGAL_ARGUMENT, "it has more than %d fields", RG_MAX_CSV_FIELDS);
    return RG_READ_BAD;
  }
  return result == RG_READ_ROW && has_quote && !self->dialect.trusts_quotes ? check_joined_lines(self, record, error)
                                                                            : result;
}

static gboolean is_blank(const RgCsvRecords *self) {
  for (guint i = 0; i < self->n_fields; i++) {
    if (rg_slice_trim(self->fields[i]).len > 0)
      return FALSE;
  }
  return TRUE;
}

RgReadResult rg_csv_records_next(RgCsvRecords *self, RgCsvRecord *record, GError **error) {
  RgReadResult result;
  do {
    result = read_record(self, record, error);
  } while (result == RG_READ_ROW && is_blank(self));
  if (result != RG_READ_ROW)
    return result;
  for (guint i = 0; self->dialect.separator == RG_HIVE_SEPARATOR && i < self->n_fields; i++) {
    if (rg_slice_equal(self->fields[i], rg_slice_of_text("\\N")))
      self->fields[i] = rg_slice(NULL, 0);
  }
  record->fields = self->fields;
  record->n_fields = record->width = self->n_fields;
  while (record->width > 1 && self->fields[record->width - 1].len == 0)
    record->width--;
  return RG_READ_ROW;
}
