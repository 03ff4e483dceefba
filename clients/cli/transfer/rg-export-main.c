/* `rowgate export`: writes the rows of a scan to standard output. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "clients/cli/transfer/formats/rg-key-template.h"
#include "clients/cli/transfer/formats/rg-reader.h"
#include "clients/cli/transfer/formats/rg-text-parse.h"
#include "clients/cli/transfer/formats/rg-writer.h"
#include "clients/cli/transfer/rg-cursor.h"
#include "clients/cli/transfer/rg-progress.h"
#include "clients/cli/transfer/rg-source.h"
#include "clients/cli/transfer/rg-transfer.h"
#include "store/filter/rg-filter.h"

enum {
  OUTPUT_BYTES = 256 * 1024,
  MAX_EXPORTED_COLUMNS = 16384, /* the most that a spreadsheet can open, including the row key */
};

static struct {
  const char *table;
  RgScan scan;
  RgFileFormat format;

  /* For CSV and TSV: */
  gboolean raw, exact;
  char **integer_columns;
} options;
static RgArena arena;
static RgEndpoint endpoint;
static char *format, *start, *stop, *prefix, *columns, *min_time, *max_time, *versions, *filter;

static const RgTransferUsage usage = {
    "TABLE", "Writes a table to standard output. In keys and columns, \\xNN stands for any byte.", 1, 1, {&endpoint}};

static const GOptionEntry entries[] = {
    {"format", 0, 0, RG_OPTION_TEXT, &format, "jsonl (lossless, the default), csv, tsv, or hbase for its Import job",
     "FORMAT"},
    {"raw", 0, 0, G_OPTION_ARG_NONE, &options.raw, "In csv and tsv, leave formulas and binary values as they are",
     NULL},
    {"exact", 0, 0, G_OPTION_ARG_NONE, &options.exact, "Write csv or tsv that imports back exactly, with all versions",
     NULL},
    {"int64", 0, 0, RG_OPTION_TEXTS, &options.integer_columns,
     "In csv and tsv, show this column's 8 bytes as a number; may be repeated", "COLUMN"},
    {"start", 0, 0, RG_OPTION_TEXT, &start, "The first row", "KEY"},
    {"stop", 0, 0, RG_OPTION_TEXT, &stop, "Only rows before this one", "KEY"},
    {"prefix", 0, 0, RG_OPTION_TEXT, &prefix, "Only rows that start so", "KEY"},
    {"columns", 0, 0, RG_OPTION_TEXT, &columns, "Only these families and columns: f,g:name", "LIST"},
    {"min-time", 0, 0, RG_OPTION_TEXT, &min_time, "Only cells from this time on: milliseconds, or ISO 8601", "TIME"},
    {"max-time", 0, 0, RG_OPTION_TEXT, &max_time, "Only cells before this time", "TIME"},
    {"versions", 0, 0, RG_OPTION_TEXT, &versions, "The newest N of each column, or all (all; 1 in csv and tsv)", "N"},
    {"filter", 0, 0, RG_OPTION_TEXT, &filter, "In HBase's filter language", "TEXT"},
    {0},
};

static RgSlice read_bytes(const char *text) {
  return rg_arena_unescape(&arena, rg_slice_of_text(text));
}

static gboolean read_bounds(RgScan *scan, GError **error) {
  scan->start = read_bytes(start);
  scan->stop = read_bytes(stop);
  if (scan->stop.len > 0 && rg_slice_compare(scan->start, scan->stop) > 0)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--start comes after --stop");
  rg_scan_narrow_to_prefix(scan, read_bytes(prefix), &arena);
  return TRUE;
}

/* Whole families are listed last, because HBase would read [f, f:q] as selecting only f:q. */
static void read_columns(RgQuery *query) {
  g_auto(GStrv) names = g_strsplit(columns ? columns : "", ",", -1);
  RgColumn *list = rg_arena_new(&arena, RgColumn, g_strv_length(names));
  query->columns = list;
  for (int whole = FALSE; whole <= TRUE; whole++) {
    for (char **name = names; *name != NULL; name++) {
      RgColumn column = rg_column_parse(read_bytes(g_strstrip(*name)));
      if (rg_slice_is_set(column.qualifier) != whole)
        list[query->n_columns++] = column;
    }
  }
}

static gboolean read_versions(RgQuery *query, GError **error) {
  gint64 count = versions == NULL && rg_format_is_delimited(options.format) && !options.exact ? 1 : G_MAXINT32;
  if (versions != NULL && !g_str_equal(versions, "all") &&
      !g_ascii_string_to_signed(versions, 10, 1, G_MAXINT32, &count, NULL))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--versions is a positive number or `all`, not '%s'", versions);
  query->max_versions = (gint32)count;
  return TRUE;
}

static gboolean read_options(char **argv, GError **error) {
  options.scan = rg_scan_default();
  RgQuery *query = &options.scan.query;
  static const RgQueryOptions one_pass = {.skips_block_cache = TRUE};
  query->options = &one_pass;
  if (!rg_transfer_parse_args(&usage, entries, argv, error) ||
      !rg_format_parse(format          ? format
                       : options.exact ? "csv"
                                       : "jsonl",
                       &options.format, error) ||
      !read_bounds(&options.scan, error) || !read_versions(query, error) ||
      (min_time && !rg_text_parse_time(rg_slice_of_text(min_time), &query->time.min, error)) ||
      (max_time && !rg_text_parse_time(rg_slice_of_text(max_time), &query->time.max, error)))
    return FALSE;
  if (query->time.max < query->time.min)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--min-time comes after --max-time");
  if (options.format == RG_FORMAT_HBASE && isatty(STDOUT_FILENO))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--format hbase is binary: send it to a file, with > FILE");
  if ((options.exact || options.integer_columns) && !rg_format_is_delimited(options.format))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--exact and --int64 are for --format csv or tsv");
  if (options.exact && (options.raw || options.integer_columns))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "--exact escapes bytes in its own way: leave out --raw and --int64");
  options.table = argv[1];
  read_columns(query);
  query->filter = filter ? rg_filter_parse_text(rg_slice_of_text(filter), error) : NULL;
  g_prefix_error(error, "--filter: ");
  return filter == NULL || query->filter != NULL;
}

static gboolean add_column(GPtrArray *names, GHashTable *known, RgSlice name, GError **error) {
  g_autoptr(GBytes) borrowed = g_bytes_new_static(name.data, name.len);
  if (g_hash_table_contains(known, borrowed))
    return TRUE;
  g_ptr_array_add(names, rg_slice_to_bytes(name));
  g_hash_table_add(known, names->pdata[names->len - 1]);
  return names->len + 2 <= MAX_EXPORTED_COLUMNS ||
         rg_fail(error, RG_ERROR_RESULT_TOO_LARGE,
                 "the table has more than %d columns, too many for a spreadsheet: choose some with --columns, or "
                 "another --format",
                 MAX_EXPORTED_COLUMNS - 2);
}

static gboolean scan_for_columns(RgStore *store, GPtrArray *names, GHashTable *known, GError **error) {
  RgScan scan = options.scan;
  g_autoptr(RgFilter) no_values = rg_filter_parse_text(rg_slice_of_text("KeyOnlyFilter()"), NULL);
  if (scan.query.filter == NULL) {
    scan.query.filter = no_values;
    scan.batch = RG_CELLS_PER_PIECE;
  }
  g_autoptr(RgCursor) cursor = rg_cursor_open(store, options.table, &scan, error);
  g_autoptr(GString) name = g_string_new(NULL);
  for (const RgRow *row; cursor != NULL && rg_cursor_next(cursor, &row, error);) {
    if (row == NULL) {
      g_ptr_array_sort(names, rg_order_bytes);
      return TRUE;
    }
    for (guint i = 0; i < row->n_cells; i++) {
      if (!add_column(names, known, rg_cell_column_name(&row->cells[i], name), error))
        return FALSE;
    }
  }
  return FALSE;
}

/* The CSV header must list every column. Unless the query names them all, an extra scan finds them first. */
static gboolean find_columns(RgStore *store, GPtrArray *names, GError **error) {
  const RgQuery *query = &options.scan.query;
  gboolean all_named = query->n_columns > 0;
  for (guint i = 0; i < query->n_columns; i++)
    all_named &= rg_slice_is_set(query->columns[i].qualifier);
  g_autoptr(GHashTable) known = g_hash_table_new(g_bytes_hash, g_bytes_equal);
  if (!all_named)
    return scan_for_columns(store, names, known, error);
  g_autoptr(GString) name = g_string_new(NULL);
  for (guint i = 0; i < query->n_columns; i++) {
    RgCell cell = {.family = query->columns[i].family, .qualifier = query->columns[i].qualifier};
    if (!add_column(names, known, rg_cell_column_name(&cell, name), error))
      return FALSE;
  }
  return TRUE;
}

/* Returns: (transfer none): for each of @names, whether --int64 names it. */
static const gboolean *find_integers(const GPtrArray *names, GError **error) {
  gboolean *is_integer = rg_arena_new(&arena, gboolean, names->len + 1);
  g_auto(GStrv) texts = g_new0(char *, names->len + 1);
  for (guint i = 0; i < names->len; i++) {
    RgSlice name = rg_slice_of_bytes(names->pdata[i]);
    texts[i] = g_strndup((const char *)name.data, name.len);
    is_integer[i] = FALSE;
  }
  for (char **name = options.integer_columns; name != NULL && *name != NULL && names->len > 0; name++) {
    guint index;
    if (!rg_find_column(texts, *name, &index, error)) {
      g_prefix_error(error, "--int64: ");
      return NULL;
    }
    is_integer[index] = TRUE;
  }
  return is_integer;
}

/* Whether the options take whole families with their whole history, as a raw scan does. */
static gboolean selects_all_cells(void) {
  const RgQuery *query = &options.scan.query;
  for (guint i = 0; i < query->n_columns; i++) {
    if (rg_slice_is_set(query->columns[i].qualifier))
      return FALSE;
  }
  return !rg_format_is_delimited(options.format) && query->max_versions == G_MAXINT32 && !filter && !min_time &&
         !max_time;
}

static RgWriter *open_writer(const RgSource *source, GString *out, GPtrArray *names, GError **error) {
  RgStore *store = source->store;
  if (rg_source_keeps_deleted_cells(source)) {
    options.scan.query.raw = selects_all_cells() && rg_source_can_copy_markers(source, store);
    if (!options.scan.query.raw)
      rg_transfer_warn("the deleted cells that KEEP_DELETED_CELLS keeps are left out");
  }
  if (options.format == RG_FORMAT_HBASE)
    return rg_sequence_writer_new(out);
  if (rg_format_is_delimited(options.format)) {
    RgCsvStyle style = {.separator = options.format == RG_FORMAT_TSV ? '\t' : ',',
                        .raw = options.raw,
                        .exact = options.exact,
                        .is_integer = find_columns(store, names, error) ? find_integers(names, error) : NULL,
                        .timestamps = options.exact || options.scan.query.max_versions > 1};
    return style.is_integer ? rg_csv_writer_new(out, names, style) : NULL;
  }
  return rg_jsonl_writer_new(out, source->schema, source->user_splits, options.scan.query.raw);
}

/* The header would not describe the rows, or the rows would be of two different tables. */
static gboolean check_unchanged(const RgSource *source, GError **error) {
  RgSourceChange change;
  return rg_source_check(source, &change, error) &&
         (change == RG_SOURCE_UNCHANGED ||
          rg_fail(error, RG_ERROR_CONSTRAINT, "table %s was %s during the export: run it again", source->schema->name,
                  rg_source_change_name(change)));
}

static gboolean flush_output(GString *out, RgProgress *progress, RgTotals *totals, GError **error) {
  if (fwrite(out->str, 1, out->len, stdout) != out->len || fflush(stdout) != 0)
    return rg_fail(error, RG_ERROR_IO, "cannot write the output: %s", g_strerror(errno));
  g_string_truncate(out, 0);
  rg_progress_add(progress, totals);
  return TRUE;
}

static gboolean write_rows(const RgSource *source, RgCursor *cursor, RgWriter *writer, RgProgress *progress,
                           GError **error) {
  RgTotals totals = {0};
  g_autoptr(GString) last_key = g_string_new(NULL);
  for (const RgRow *row; rg_cursor_next(cursor, &row, error);) {
    if (row == NULL) {
      if (!check_unchanged(source, error))
        return FALSE;
      if (writer->finish != NULL)
        writer->finish(writer);
      return flush_output(writer->out, progress, &totals, error);
    }
    rg_totals_count(&totals, row, last_key);
    if (!writer->add_row(writer, row, error) ||
        (writer->out->len >= OUTPUT_BYTES && !flush_output(writer->out, progress, &totals, error)))
      return FALSE;
  }
  return FALSE;
}

static gboolean export_table(RgStore *store, RgProgress *progress, GError **error) {
  g_autoptr(GString) out = g_string_new(NULL);
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  g_autoptr(RgSource) source = rg_source_open(store, options.table, error);
  g_autoptr(RgWriter) writer = source ? open_writer(source, out, names, error) : NULL;
  if (writer == NULL)
    return FALSE;
  RgScan scan = options.scan;
  if (scan.query.filter == NULL && !rg_format_is_delimited(options.format)) /* some filters need whole rows */
    scan.batch = RG_CELLS_PER_PIECE;
  g_autoptr(RgCursor) cursor = rg_cursor_open(store, options.table, &scan, error);
  if (cursor == NULL || !write_rows(source, cursor, writer, progress, error))
    return FALSE;
  if (writer->escaped_values > 0)
    rg_transfer_warn("%" G_GUINT64_FORMAT
                     " fields are not text, and show their bytes as \\xNN. --int64 shows a counter as a number; "
                     "--exact writes a file that imports back",
                     writer->escaped_values);
  if (writer->defused_formulas > 0)
    rg_transfer_warn("%" G_GUINT64_FORMAT
                     " fields would run as formulas in a spreadsheet, and got an apostrophe in front. "
                     "--raw leaves them as they are; --exact writes a file that imports back",
                     writer->defused_formulas);
  return TRUE;
}

int rg_export_main(G_GNUC_UNUSED int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  if (!read_options(argv, &error))
    return rg_transfer_fail_usage(error);
  g_autoptr(RgStore) store = rg_endpoint_open(&endpoint, &error);
  RgProgress progress;
  rg_progress_start(&progress, options.table);
  progress.visible &= !isatty(STDOUT_FILENO);
  if (store == NULL || !export_table(store, &progress, &error))
    return rg_transfer_fail(error);
  g_autofree char *totals = rg_progress_finish(&progress);
  fprintf(stderr, "%s: exported %s\n", options.table, totals);
  return EXIT_SUCCESS;
}
