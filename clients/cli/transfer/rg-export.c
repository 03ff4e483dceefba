#include "clients/cli/transfer/rg-export.h"

#include <errno.h>

#include "clients/cli/transfer/formats/rg-writer.h"
#include "clients/cli/transfer/rg-cursor.h"
#include "clients/cli/transfer/rg-target.h"
#include "clients/cli/transfer/rg-transfer-args.h"
#include "store/filter/rg-filter.h"

enum { OUTPUT_BYTES = 256 * 1024 };

static gboolean add_column(GPtrArray *columns, GHashTable *known, RgSlice name, GError **error) {
  g_autoptr(GBytes) borrowed = g_bytes_new_static(name.data, name.len);
  if (g_hash_table_contains(known, borrowed))
    return TRUE;
  g_ptr_array_add(columns, rg_slice_to_bytes(name));
  g_hash_table_add(known, columns->pdata[columns->len - 1]);
  return columns->len + 2 <= RG_MAX_EXPORTED_COLUMNS ||
         rg_fail(error, RG_ERROR_RESULT_TOO_LARGE,
                 "the table has more than %d columns, too many for a spreadsheet: choose some with --columns, or "
                 "another --format",
                 RG_MAX_EXPORTED_COLUMNS - 2);
}

static gboolean scan_for_columns(RgStore *store, const RgExportOptions *options, GPtrArray *columns, GHashTable *known,
                                 GError **error) {
  RgScan scan = options->scan;
  g_autoptr(RgFilter) no_values = rg_filter_parse_text(rg_slice_of_text("KeyOnlyFilter()"), NULL);
  if (scan.query.filter == NULL) {
    scan.query.filter = no_values;
    scan.batch = RG_CELLS_PER_PIECE;
  }
  g_autoptr(RgCursor) cursor = rg_cursor_open(store, options->table, &scan, error);
  g_autoptr(GString) name = g_string_new(NULL);
  for (const RgRow *row; cursor != NULL && rg_cursor_next(cursor, &row, error);) {
    if (row == NULL) {
      g_ptr_array_sort(columns, rg_order_bytes);
      return TRUE;
    }
    for (guint i = 0; i < row->n_cells; i++) {
      if (!add_column(columns, known, rg_cell_column_name(&row->cells[i], name), error))
        return FALSE;
    }
  }
  return FALSE;
}

/* The CSV header must list every column. Unless the query names them all, an extra scan finds them first. */
static gboolean find_columns(RgStore *store, const RgExportOptions *options, GPtrArray *columns, GError **error) {
  const RgQuery *query = &options->scan.query;
  gboolean all_named = query->n_columns > 0;
  for (guint i = 0; i < query->n_columns; i++)
    all_named &= rg_slice_is_set(query->columns[i].qualifier);
  g_autoptr(GHashTable) known = g_hash_table_new(g_bytes_hash, g_bytes_equal);
  if (!all_named)
    return scan_for_columns(store, options, columns, known, error);
  g_autoptr(GString) name = g_string_new(NULL);
  for (guint i = 0; i < query->n_columns; i++) {
    RgCell cell = {.family = query->columns[i].family, .qualifier = query->columns[i].qualifier};
    if (!add_column(columns, known, rg_cell_column_name(&cell, name), error))
      return FALSE;
  }
  return TRUE;
}

static RgWriter *open_writer(RgStore *store, const RgExportOptions *options, GString *out, GPtrArray *columns,
                             GError **error) {
  g_autoptr(RgSchema) schema = rg_store_describe_table(store, rg_slice_of_text(options->table), error);
  if (schema == NULL)
    return NULL;
  if (options->format == RG_FORMAT_HBASE)
    return rg_sequence_writer_new(out);
  if (rg_format_is_delimited(options->format)) {
    RgCsvStyle style = {options->format == RG_FORMAT_TSV ? '\t' : ',', options->raw,
                        options->scan.query.max_versions > 1};
    return find_columns(store, options, columns, error) ? rg_csv_writer_new(out, columns, style) : NULL;
  }
  g_autoptr(GPtrArray) splits = rg_list_splits(store, schema->name, error);
  return splits ? rg_jsonl_writer_new(out, schema, splits) : NULL;
}

static gboolean flush_output(GString *out, FILE *file, RgProgress *progress, RgTotals *totals, GError **error) {
  if (fwrite(out->str, 1, out->len, file) != out->len || fflush(file) != 0)
    return rg_fail(error, RG_ERROR_IO, "cannot write the output: %s", g_strerror(errno));
  g_string_truncate(out, 0);
  rg_progress_add(progress, totals);
  return TRUE;
}

static gboolean write_rows(RgCursor *cursor, RgWriter *writer, FILE *file, RgProgress *progress, GError **error) {
  RgTotals totals = {0};
  g_autoptr(GString) last_key = g_string_new(NULL);
  for (const RgRow *row; rg_cursor_next(cursor, &row, error);) {
    if (row == NULL) {
      if (writer->finish != NULL)
        writer->finish(writer);
      return flush_output(writer->out, file, progress, &totals, error);
    }
    rg_totals_count(&totals, row, last_key);
    if (!writer->add_row(writer, row, error) ||
        (writer->out->len >= OUTPUT_BYTES && !flush_output(writer->out, file, progress, &totals, error)))
      return FALSE;
  }
  return FALSE;
}

gboolean rg_export(RgStore *store, const RgExportOptions *options, FILE *file, RgProgress *progress, GError **error) {
  g_autoptr(GString) out = g_string_new(NULL);
  g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  g_autoptr(RgWriter) writer = open_writer(store, options, out, columns, error);
  if (writer == NULL)
    return FALSE;
  RgScan scan = options->scan;
  if (scan.query.filter == NULL && !rg_format_is_delimited(options->format)) /* some filters need whole rows */
    scan.batch = RG_CELLS_PER_PIECE;
  g_autoptr(RgCursor) cursor = rg_cursor_open(store, options->table, &scan, error);
  if (cursor == NULL || !write_rows(cursor, writer, file, progress, error))
    return FALSE;
  if (writer->escaped_values > 0)
    rg_transfer_warn("%" G_GUINT64_FORMAT
                     " fields are not text, and show their bytes as \\xNN. --raw writes them as they are; JSON Lines "
                     "loses nothing",
                     writer->escaped_values);
  return TRUE;
}
