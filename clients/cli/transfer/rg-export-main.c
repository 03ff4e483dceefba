#include <stdlib.h>
#include <unistd.h>

#include "clients/cli/transfer/formats/rg-text-parse.h"
#include "clients/cli/transfer/rg-export.h"
#include "clients/cli/transfer/rg-transfer-args.h"
#include "clients/cli/transfer/rg-transfer.h"
#include "store/filter/rg-filter.h"

static RgExportOptions options;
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
  g_autoptr(GString) bytes = g_string_new(NULL);
  rg_slice_append_unescaped(rg_slice_of_text(text), bytes);
  return rg_arena_copy(&arena, rg_slice_of_string(bytes));
}

static gboolean read_bounds(RgScan *scan, GError **error) {
  scan->start = read_bytes(start);
  scan->stop = read_bytes(stop);
  if (scan->stop.len > 0 && rg_slice_compare(scan->start, scan->stop) > 0)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--start comes after --stop");
  RgSlice first = read_bytes(prefix);
  g_autoptr(GString) end = g_string_new(NULL);
  rg_slice_prefix_end(first, end);
  if (rg_slice_compare(first, scan->start) > 0)
    scan->start = first;
  if (end->len > 0 && (scan->stop.len == 0 || rg_slice_compare(rg_slice_of_string(end), scan->stop) < 0))
    scan->stop = rg_arena_copy(&arena, rg_slice_of_string(end));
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
  gint64 count = versions == NULL && rg_format_is_delimited(options.format) ? 1 : G_MAXINT32;
  if (versions != NULL && !g_str_equal(versions, "all") &&
      !g_ascii_string_to_signed(versions, 10, 1, G_MAXINT32, &count, NULL))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--versions is a positive number or `all`, not '%s'", versions);
  query->max_versions = (gint32)count;
  return TRUE;
}

static gboolean read_options(char **argv, GError **error) {
  options.scan = rg_scan_default();
  RgQuery *query = &options.scan.query;
  if (!rg_transfer_parse_args(&usage, entries, argv, error) ||
      !rg_format_parse(format ? format : "jsonl", &options.format, error) || !read_bounds(&options.scan, error) ||
      !read_versions(query, error) ||
      (min_time && !rg_text_parse_time(rg_slice_of_text(min_time), &query->time.min, error)) ||
      (max_time && !rg_text_parse_time(rg_slice_of_text(max_time), &query->time.max, error)))
    return FALSE;
  if (query->time.max < query->time.min)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--min-time comes after --max-time");
  if (options.format == RG_FORMAT_HBASE && isatty(STDOUT_FILENO))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--format hbase is binary: send it to a file, with > FILE");
  options.table = argv[1];
  read_columns(query);
  query->filter = filter ? rg_filter_parse_text(rg_slice_of_text(filter), error) : NULL;
  g_prefix_error(error, "--filter: ");
  return filter == NULL || query->filter != NULL;
}

int rg_export_main(G_GNUC_UNUSED int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  if (!read_options(argv, &error))
    return rg_transfer_fail_usage(error);
  g_autoptr(RgStore) store = rg_endpoint_open(&endpoint, &error);
  RgProgress progress;
  rg_progress_start(&progress, options.table);
  progress.visible &= !isatty(STDOUT_FILENO);
  if (store == NULL || !rg_export(store, &options, stdout, &progress, &error))
    return rg_transfer_fail(error);
  g_autofree char *totals = rg_progress_finish(&progress);
  fprintf(stderr, "%s: exported %s\n", options.table, totals);
  return EXIT_SUCCESS;
}
