/* Writes CSV and TSV for spreadsheets: a header, then a line for each row. */
#include <csv.h>

#include "base/rg-error.h"
#include "clients/cli/transfer/formats/rg-column-map.h"
#include "clients/cli/transfer/formats/rg-text-parse.h"
#include "clients/cli/transfer/formats/rg-writer.h"

typedef struct {
  RgWriter writer;
  RgCsvStyle style;
  GHashTable *value_by_name; /* from an RgSlice in @names to the RgSlice in @values at the same index */
  RgSlice *names, *values;
  guint n_columns;
  GPtrArray *cells;
  GString *scratch;
  RgArena numbers; /* the text of the integers in one row */
} CsvWriter;

static guint hash_slice(const void *slice) {
  return (guint)rg_slice_fnv1a(*(const RgSlice *)slice);
}

static gboolean equal_slices(const void *a, const void *b) {
  return rg_slice_equal(*(const RgSlice *)a, *(const RgSlice *)b);
}

static gboolean is_formula(RgSlice text) {
  RgSlice trimmed = rg_slice_trim(text);
  if (text.len > 0 && (text.data[0] == '\t' || text.data[0] == '\r'))
    return TRUE;
  return trimmed.len > 0 && strchr("=+-@", trimmed.data[0]) != NULL && !rg_text_is_number(trimmed);
}

/* Quote a field that contains any common separator: a spreadsheet in another locale would split the field there. */
static gboolean needs_quotes(RgSlice text) {
  for (gsize i = 0; i < text.len; i++) {
    guint8 byte = text.data[i];
    if (byte == '"' || byte == ',' || byte == ';' || byte < ' ')
      return TRUE;
  }
  return text.len > 0 && (text.data[0] == ' ' || text.data[text.len - 1] == ' ');
}

/* Prefixes a formula with an apostrophe, so that it is not evaluated, and writes binary data as \xNN. */
static RgSlice escape_for_spreadsheet(CsvWriter *self, RgSlice text) {
  gboolean printable = rg_text_is_printable(text), formula = text.len > 0 && text.data[0] != 0 && is_formula(text);
  if (printable && !formula)
    return text;
  g_string_assign(self->scratch, formula ? "'" : "");
  if (printable)
    rg_string_append(self->scratch, text);
  else
    rg_slice_append_escaped(text, self->scratch);
  self->writer.escaped_values += !printable;
  self->writer.defused_formulas += formula;
  return rg_slice_of_string(self->scratch);
}

/* Escapes whatever import or a spreadsheet would not leave alone, so that no field needs quotes. */
static void add_exact_field(GString *out, RgSlice text) {
  gboolean is_utf8 = rg_text_is_utf8(text);
  if (text.len == 0 && rg_slice_is_set(text))
    g_string_append(out, RG_EXACT_EMPTY);
  for (gsize i = 0; i < text.len; i++) {
    guint8 byte = text.data[i];
    gboolean is_edge = i == 0 || i == text.len - 1;
    if (byte < ' ' || strchr("\\\",;\x7F", byte) != NULL || (byte >= 0x80 && !is_utf8) || (is_edge && byte == ' ') ||
        (i == 0 && is_formula(text)))
      g_string_append_printf(out, "\\x%02X", byte);
    else
      g_string_append_c(out, (char)byte);
  }
}

static void add_field(CsvWriter *self, RgSlice text) {
  GString *out = self->writer.out;
  if (self->style.exact) {
    add_exact_field(out, text);
    return;
  }
  if (!self->style.raw)
    text = escape_for_spreadsheet(self, text);
  if (!needs_quotes(text)) {
    rg_string_append(out, text);
    return;
  }
  gsize had = out->len, room = 2 * text.len + 2;
  g_string_set_size(out, had + room);
  g_string_truncate(out, had + csv_write(out->str + had, room, text.data, text.len));
}

static void add_line(CsvWriter *self, RgSlice key, const char *timestamp, const char *ttl, const RgSlice *fields) {
  GString *out = self->writer.out;
  add_field(self, key);
  if (self->style.timestamps)
    g_string_append(g_string_append_c(out, self->style.separator), timestamp);
  if (self->style.exact)
    g_string_append(g_string_append_c(out, self->style.separator), ttl);
  for (guint i = 0; i < self->n_columns; i++) {
    g_string_append_c(out, self->style.separator);
    add_field(self, fields[i]);
  }
  g_string_append_c(out, '\n');
}

/* Newest first. Cells share a line if this is 0. */
static int compare_lines(const void *a, const void *b, void *writer) {
  const RgCell *left = *(const RgCell *const *)a, *right = *(const RgCell *const *)b;
  gint64 first = left->timestamp, second = right->timestamp;
  if (first == second && ((CsvWriter *)writer)->style.exact) {
    first = left->has_ttl ? left->ttl_ms : G_MAXINT64;
    second = right->has_ttl ? right->ttl_ms : G_MAXINT64;
  }
  return (first < second) - (first > second);
}

static gboolean show_integer(CsvWriter *self, RgSlice key, RgSlice column, RgSlice *value, GError **error) {
  if (value->len != sizeof(gint64)) {
    g_autofree char *shown_key = rg_text_show(key), *shown_column = rg_text_show(column);
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--int64: in row '%s', %s has %zu bytes, not 8", shown_key,
                   shown_column, value->len);
  }
  char *digits = rg_arena_alloc(&self->numbers, G_ASCII_DTOSTR_BUF_SIZE);
  g_snprintf(digits, G_ASCII_DTOSTR_BUF_SIZE, "%" G_GINT64_FORMAT, rg_counter_decode(value->data));
  *value = rg_slice_of_text(digits);
  return TRUE;
}

static gboolean add_row(RgWriter *writer, const RgRow *row, GError **error) {
  CsvWriter *self = (CsvWriter *)writer;
  g_ptr_array_set_size(self->cells, 0);
  for (guint i = 0; i < row->n_cells; i++)
    g_ptr_array_add(self->cells, (void *)&row->cells[i]);
  if (self->style.timestamps)
    g_ptr_array_sort_with_data(self->cells, compare_lines, self);
  rg_arena_reset(&self->numbers);

  RgCell **cells = (RgCell **)self->cells->pdata;
  for (guint i = 0; i < row->n_cells; i++) {
    RgSlice name = rg_cell_column_name(cells[i], self->scratch);
    RgSlice *value = g_hash_table_lookup(self->value_by_name, &name);
    if (value == NULL) {
      g_autofree char *shown = rg_text_show(name);
      return rg_fail(error, RG_ERROR_IO,
                     "column %s appeared after the header was written: run it again, or list the --columns", shown);
    }
    *value = rg_slice_is_set(cells[i]->value) ? cells[i]->value : rg_slice("", 0);
    if (self->style.is_integer[value - self->values] && !show_integer(self, row->key, name, value, error))
      return FALSE;
    if (i + 1 < row->n_cells && (!self->style.timestamps || compare_lines(&cells[i], &cells[i + 1], self) == 0))
      continue;
    char timestamp[G_ASCII_DTOSTR_BUF_SIZE];
    g_snprintf(timestamp, sizeof timestamp, "%" G_GINT64_FORMAT, cells[i]->timestamp);
    char ttl[G_ASCII_DTOSTR_BUF_SIZE] = "";
    if (cells[i]->has_ttl)
      g_snprintf(ttl, sizeof ttl, "%" G_GINT64_FORMAT, cells[i]->ttl_ms);
    add_line(self, row->key, timestamp, ttl, self->values);
    memset(self->values, 0, self->n_columns * sizeof *self->values);
  }
  return TRUE;
}

static void clear(RgWriter *writer) {
  CsvWriter *self = (CsvWriter *)writer;
  g_hash_table_unref(self->value_by_name);
  g_free(self->names);
  g_free(self->values);
  g_ptr_array_unref(self->cells);
  rg_arena_clear(&self->numbers);
  g_string_free(self->scratch, TRUE);
}

RgWriter *rg_csv_writer_new(GString *out, const GPtrArray *columns, RgCsvStyle style) {
  CsvWriter *self = g_new(CsvWriter, 1);
  *self = (CsvWriter){.writer = {.add_row = add_row, .clear = clear, .out = out},
                      .style = style,
                      .value_by_name = g_hash_table_new(hash_slice, equal_slices),
                      .names = g_new(RgSlice, columns->len),
                      .values = g_new0(RgSlice, columns->len),
                      .n_columns = columns->len,
                      .cells = g_ptr_array_new(),
                      .scratch = g_string_new(NULL)};
  for (guint i = 0; i < columns->len; i++) {
    self->names[i] = rg_slice_of_bytes(columns->pdata[i]);
    g_hash_table_insert(self->value_by_name, &self->names[i], &self->values[i]);
  }
  add_line(self, rg_slice_of_text(style.exact ? RG_EXACT_KEY_COLUMN : RG_ROW_KEY_COLUMN), RG_TIMESTAMP_COLUMN,
           RG_TTL_COLUMN, self->names);
  return &self->writer;
}
