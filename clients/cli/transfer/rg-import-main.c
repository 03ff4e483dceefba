#include <stdio.h>
#include <stdlib.h>

#include "clients/cli/transfer/rg-import.h"
#include "clients/cli/transfer/rg-transfer-args.h"
#include "clients/cli/transfer/rg-transfer.h"

static RgImportOptions options;
static RgEndpoint endpoint;
static char *format, *separator, *spaces;
static int jobs = RG_DEFAULT_JOBS, skip_lines;

static const RgTransferUsage usage = {
    "TABLE FILE...",
    "Loads CSV, TSV, or what `rowgate export` or HBase's Export job wrote, into a table.\n"
    "A FILE may be gzipped; - is standard input.",
    2,
    G_MAXINT,
    {&endpoint}};

static const GOptionEntry entries[] = {
    {"create", 0, 0, G_OPTION_ARG_NONE, &options.create, "Make the table if it does not exist", NULL},
    {"dry-run", 0, 0, G_OPTION_ARG_NONE, &options.dry_run, "Check every line, and change nothing", NULL},
    {"rejects", 0, 0, RG_OPTION_TEXT, &options.rejects_path, "Keep bad lines in this file, and go on", "FILE"},
    {"key", 0, 0, RG_OPTION_TEXT, &options.read.key,
     "The row key's column (the first), or a template such as '{user|salt:16}-{user}-{time|subtract-from:max}'",
     "COLUMN"},
    {"family", 0, 0, RG_OPTION_TEXT, &options.read.family,
     "The family of columns without one (the table's only family, or d in a new table)", "F"},
    {"columns", 0, 0, RG_OPTION_TEXT, &options.read.columns,
     "Names for the fields, as for ImportTsv: HBASE_ROW_KEY,d:name,,HBASE_TS_KEY. An empty one skips its field",
     "LIST"},
    {"int64", 0, 0, RG_OPTION_TEXTS, &options.read.integer_columns,
     "Store this column as an 8-byte integer; may be repeated", "COLUMN"},
    {"keep-empty", 0, 0, G_OPTION_ARG_NONE, &options.read.keep_empty, "Store empty fields as empty cells", NULL},
    {"format", 0, 0, RG_OPTION_TEXT, &format, "csv, tsv, jsonl or hbase (recognised)", "FORMAT"},
    {"encoding", 0, 0, RG_OPTION_TEXT, &options.read.encoding,
     "Of a file without a byte order mark (utf-8); binary keeps any bytes", "NAME"},
    {"separator", 0, 0, RG_OPTION_TEXT, &separator, "One character, or tab (recognised)", "CHARACTER"},
    {"no-quotes", 0, 0, G_OPTION_ARG_NONE, &options.read.no_quotes, "Quotes are ordinary characters", NULL},
    {"spaces", 0, 0, RG_OPTION_TEXT, &spaces, "keep or trim the spaces round fields", "WHAT"},
    {"skip", 0, 0, G_OPTION_ARG_INT, &skip_lines, "Pass over the first N lines", "N"},
    {"header", 0, 0, G_OPTION_ARG_NONE, &options.read.header, "The first line that is not skipped is a header", NULL},
    {"short-lines", 0, 0, G_OPTION_ARG_NONE, &options.read.short_lines, "Fields missing at a line's end are empty",
     NULL},
    {"jobs", 0, 0, G_OPTION_ARG_INT, &jobs, "Connections to write on (4)", "N"},
    {0},
};

static gboolean read_separator(GError **error) {
  if (separator == NULL)
    return TRUE;
  const char *text = g_str_equal(separator, "tab") || g_str_equal(separator, "\\t") ? "\t" : separator;
  options.read.separator = *text;
  return (strlen(text) == 1 && strchr("\"\r\n", *text) == NULL) ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--separator is `tab`, or one ASCII character other than a quote");
}

static gboolean read_options(char **argv, GError **error) {
  if (!rg_transfer_parse_args(&usage, entries, argv, error) || !rg_transfer_check_jobs(jobs, error) ||
      !rg_format_parse(format, &options.read.format, error) || !read_separator(error))
    return FALSE;
  if (skip_lines < 0)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--skip cannot be negative");
  if (spaces != NULL && !g_str_equal(spaces, "keep") && !g_str_equal(spaces, "trim"))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--spaces is keep or trim, not '%s'", spaces);
  if (spaces != NULL)
    options.read.spaces = g_str_equal(spaces, "trim") ? RG_SPACES_TRIM : RG_SPACES_KEEP;
  options.read.skip_lines = (guint)skip_lines;
  options.jobs = (guint)jobs;
  options.table = argv[1];
  options.paths = argv + 2;
  return TRUE;
}

int rg_import_main(G_GNUC_UNUSED int argc, char **argv) {
  g_autoptr(GError) error = NULL;
  if (!read_options(argv, &error))
    return rg_transfer_fail_usage(error);
  g_autoptr(RgStore) store = rg_endpoint_open(&endpoint, &error);
  if (store == NULL)
    return rg_transfer_fail(error);

  RgProgress progress;
  rg_progress_start(&progress, options.table);
  gboolean complete = rg_import(store, &options, &progress, &error);
  g_autofree char *totals = rg_progress_finish(&progress);
  if (complete || progress.totals.cells > 0)
    printf("%s: %s %s\n", options.table, options.dry_run ? "would store" : "stored", totals);
  fflush(stdout);
  return complete ? EXIT_SUCCESS : rg_transfer_fail(error);
}
