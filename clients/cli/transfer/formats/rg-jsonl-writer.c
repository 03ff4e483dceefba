/* Writes the lossless JSON Lines format of docs/import-export.md. For speed, it appends text without building a
 * tree. */
#include "clients/cli/transfer/formats/rg-text-parse.h"
#include "clients/cli/transfer/formats/rg-writer.h"

typedef struct {
  RgWriter writer;
  GString *column;
  guint64 n_cells;
} JsonlWriter;

const char *rg_jsonl_marker_name(RgCellType type) {
  static const char *const names[] = {[RG_CELL_DELETE_VERSION] = "version",
                                      [RG_CELL_DELETE_FAMILY_VERSION] = "family-version",
                                      [RG_CELL_DELETE_COLUMN] = "column",
                                      [RG_CELL_DELETE_FAMILY] = "family"};
  return type < G_N_ELEMENTS(names) ? names[type] : NULL;
}

static void add_string(GString *out, RgSlice text) {
  g_string_append_c(out, '"');
  gsize start = 0;
  for (gsize i = 0; i < text.len; i++) {
    guint8 byte = text.data[i];
    if (byte >= ' ' && byte != '"' && byte != '\\')
      continue;
    rg_string_append(out, rg_slice(text.data + start, i - start));
    g_string_append_c(out, '\\');
    g_string_append_c(out, byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte == '\t' ? 't' : (char)byte);
    start = i + 1;
  }
  if (start < text.len)
    rg_string_append(out, rg_slice(text.data + start, text.len - start));
  g_string_append_c(out, '"');
}

/* Appends @before as it is, and then @bytes as a string or in base64. */
static void add_bytes(GString *out, const char *before, RgSlice bytes) {
  g_string_append(out, before);
  if (rg_text_is_printable(bytes)) {
    add_string(out, bytes);
    return;
  }
  g_autofree char *encoded = g_base64_encode(bytes.data, bytes.len);
  g_string_append(out, "{\"base64\":\"");
  g_string_append(out, encoded);
  g_string_append(out, "\"}");
}

static void add_number(GString *out, const char *before, gint64 number) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, number);
  g_string_append(g_string_append(out, before), digits);
}

static void add_settings(GString *out, const char *name, const RgSettings *settings) {
  g_string_append_printf(out, ",\"%s\":[", name);
  for (guint i = 0; i < rg_settings_count(settings); i++) {
    add_bytes(out, i > 0 ? ",[" : "[", rg_settings_key_at(settings, i));
    add_bytes(out, ",", rg_settings_value_at(settings, i));
    g_string_append_c(out, ']');
  }
  g_string_append_c(out, ']');
}

static void add_header(GString *out, const RgSchema *schema, const GPtrArray *splits, gboolean markers) {
  add_number(out, "{\"format\":\"rowgate\",\"version\":", markers ? RG_JSONL_VERSION_WITH_MARKERS : RG_JSONL_VERSION);
  add_bytes(out, ",\"table\":", rg_slice_of_text(schema->name));
  add_settings(out, "attributes", schema->attributes);
  g_string_append(out, ",\"families\":[");
  for (guint i = 0; i < schema->families->len; i++) {
    const RgFamily *family = schema->families->pdata[i];
    add_bytes(out, i > 0 ? ",{\"name\":" : "{\"name\":", rg_slice_of_text(family->name));
    add_settings(out, "attributes", family->attributes);
    add_settings(out, "configuration", family->configuration);
    g_string_append_c(out, '}');
  }
  g_string_append(out, "],\"splits\":[");
  for (guint i = 0; i < splits->len; i++)
    add_bytes(out, i > 0 ? "," : "", rg_slice_of_bytes(splits->pdata[i]));
  g_string_append(out, "]}\n");
}

static gboolean add_row(RgWriter *writer, const RgRow *row, G_GNUC_UNUSED GError **error) {
  JsonlWriter *self = (JsonlWriter *)writer;
  GString *out = writer->out;
  for (RgRow rest = *row, piece; rg_row_take_piece(&rest, &piece);) {
    add_bytes(out, "{\"row\":", row->key);
    for (guint i = 0; i < piece.n_cells; i++) {
      const RgCell *cell = &piece.cells[i];
      add_bytes(out, i > 0 ? "},{\"column\":" : ",\"cells\":[{\"column\":", rg_cell_column_name(cell, self->column));
      add_number(out, ",\"timestamp\":", cell->timestamp);
      if (cell->has_ttl)
        add_number(out, ",\"ttl\":", cell->ttl_ms);
      if (rg_cell_is_marker(cell))
        add_bytes(out, ",\"delete\":", rg_slice_of_text(rg_jsonl_marker_name(cell->type)));
      else
        add_bytes(out, ",\"value\":", cell->value);
    }
    g_string_append(out, "}]}\n");
  }
  self->n_cells += row->n_cells;
  return TRUE;
}

static void finish(RgWriter *writer) {
  g_string_append_printf(writer->out, "{\"end\":true,\"cells\":%" G_GUINT64_FORMAT "}\n",
                         ((JsonlWriter *)writer)->n_cells);
}

static void clear(RgWriter *writer) {
  g_string_free(((JsonlWriter *)writer)->column, TRUE);
}

RgWriter *rg_jsonl_writer_new(GString *out, const RgSchema *schema, const GPtrArray *splits, gboolean markers) {
  JsonlWriter *self = g_new(JsonlWriter, 1);
  *self = (JsonlWriter){.writer = {.add_row = add_row, .finish = finish, .clear = clear, .out = out},
                        .column = g_string_new(NULL)};
  add_header(out, schema, splits, markers);
  return &self->writer;
}
