/* Writes the lossless JSON Lines format of docs/import-export.md. */
#include "clients/cli/transfer/formats/rg-jsonl-text.h"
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

static void add_header(GString *out, const RgSchema *schema, const GPtrArray *splits, gboolean markers) {
  rg_jsonl_add_number(
      out, "{\"format\":\"rowgate\",\"version\":", markers ? RG_JSONL_VERSION_WITH_MARKERS : RG_JSONL_VERSION);
  rg_jsonl_add_bytes(out, ",\"table\":", rg_slice_of_text(schema->name));
  rg_jsonl_add_schema(out, schema);
  g_string_append(out, ",\"splits\":[");
  for (guint i = 0; i < splits->len; i++)
    rg_jsonl_add_bytes(out, i > 0 ? "," : "", rg_slice_of_bytes(splits->pdata[i]));
  g_string_append(out, "]}\n");
}

static gboolean add_row(RgWriter *writer, const RgRow *row, G_GNUC_UNUSED GError **error) {
  JsonlWriter *self = (JsonlWriter *)writer;
  GString *out = writer->out;
  for (RgRow rest = *row, piece; rg_row_take_piece(&rest, &piece);) {
    rg_jsonl_add_bytes(out, "{\"row\":", row->key);
    for (guint i = 0; i < piece.n_cells; i++) {
      g_string_append(out, i > 0 ? "}," : ",\"cells\":[");
      rg_jsonl_add_cell(out, &piece.cells[i], self->column);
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
