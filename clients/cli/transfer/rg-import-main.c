/* `rowgate import`: loads files into a table, and reports rejected lines on standard error. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/rg-path.h"
#include "clients/cli/transfer/formats/rg-reader.h"
#include "clients/cli/transfer/rg-import-audit.h"
#include "clients/cli/transfer/rg-input-paths.h"
#include "clients/cli/transfer/rg-loader.h"
#include "clients/cli/transfer/rg-target.h"
#include "clients/cli/transfer/rg-transfer.h"

static struct {
  const char *table;
  char **paths; /* files, `-`, or output directories of jobs */
  RgReadOptions read;
  gboolean create;
  gboolean dry_run;
  const char *rejects_path; /* nullable */
  guint jobs;
} options;
static RgEndpoint endpoint;
static char *format, *separator, *spaces;
static int jobs = RG_DEFAULT_JOBS, skip_lines;

static const RgTransferUsage usage = {
    "TABLE FILE...",
    "Loads CSV, TSV, JSON Lines, or what `rowgate export` or HBase's Export job wrote, into a table.\n"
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
    {"separator", 0, 0, RG_OPTION_TEXT, &separator, "One character, tab, or a code such as \\001 (recognised)",
     "CHARACTER"},
    {"no-quotes", 0, 0, G_OPTION_ARG_NONE, &options.read.no_quotes, "Quotes are ordinary characters", NULL},
    {"quotes", 0, 0, G_OPTION_ARG_NONE, &options.read.quotes,
     "Quotes enclose fields, even if lines inside look like rows", NULL},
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
  g_autoptr(GString) decoded = g_string_new(NULL);
  rg_slice_append_unescaped(rg_slice_of_text(separator), decoded);
  guint64 code;
  if (*separator == '\\' && g_ascii_string_to_unsigned(separator + 1, 8, 1, 0x7F, &code, NULL))
    g_string_printf(decoded, "%c", (char)code);
  const char *text = g_str_equal(separator, "tab") || g_str_equal(separator, "\\t") ? "\t" : decoded->str;
  options.read.separator = *text;
  return (strlen(text) == 1 && strchr("\"\r\n", *text) == NULL) ||
         rg_fail(
             error, RG_ERROR_ILLEGAL_ARGUMENT,
             "--separator is `tab`, or one ASCII character other than a quote, which may be written as \\001 or \\x01");
}

static gboolean read_options(char **argv, GError **error) {
  if (!rg_transfer_parse_args(&usage, entries, argv, error) || !rg_transfer_check_jobs(jobs, error) ||
      !rg_format_parse(format, &options.read.format, error) || !read_separator(error))
    return FALSE;
  if (options.read.quotes && options.read.no_quotes)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--quotes and --no-quotes exclude each other");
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

enum { MAX_SHOWN_PROBLEMS = 20, ROWS_PER_UPDATE = 1024 };

typedef struct {
  RgProgress *progress;
  GPtrArray *paths, *splits;
  RgTarget *target;
  RgLoader *loader; /* NULL in a dry run */
  guint file_index;
  const char *file_name;

  RgTotals unwritten; /* what a dry run would have written */
  GString *last_key;
  RgImportAudit audit;
  GString *versions_key;
  GHashTable *versions; /* in exact CSV, the count for each column of that row, by the address of its qualifier */
  GString *part_header; /* that of the previous file, if it is a part of the same job */
  guint64 n_bad_lines, n_warnings;
  FILE *rejects;
  const char *rejects_epilogue;
} Import;

static void import_clear(Import *self) {
  g_clear_pointer(&self->loader, rg_loader_free);
  g_clear_pointer(&self->target, rg_target_free);
  g_clear_pointer(&self->splits, g_ptr_array_unref);
  g_ptr_array_unref(self->paths);
  g_string_free(self->last_key, TRUE);
  rg_import_audit_clear(&self->audit);
  g_string_free(self->versions_key, TRUE);
  g_hash_table_unref(self->versions);
  g_string_free(self->part_header, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Import, import_clear)

static gboolean is_an_input(const Import *self, const char *path) {
  struct stat wanted, input;
  for (guint i = 0; i < self->paths->len && stat(path, &wanted) == 0 && S_ISREG(wanted.st_mode); i++) {
    const char *other = self->paths->pdata[i];
    if ((g_str_equal(other, "-") ? fstat(STDIN_FILENO, &input) : stat(other, &input)) == 0 &&
        input.st_dev == wanted.st_dev && input.st_ino == wanted.st_ino)
      return TRUE;
  }
  return FALSE;
}

static gboolean fail_rejects(GError **error) {
  return rg_fail(error, RG_ERROR_IO, "cannot write %s: %s", options.rejects_path, g_strerror(errno));
}

static gboolean open_rejects(Import *self, GError **error) {
  const char *path = options.rejects_path;
  if (path == NULL)
    return TRUE;
  if (!rg_path_check_local(path, error))
    return FALSE;
  if (is_an_input(self, path))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "--rejects would write over the input %s", path);
  self->rejects = fopen(path, "wbe");
  return self->rejects != NULL || fail_rejects(error);
}

static gboolean keep_bad_line(Import *self, const RgReader *reader, GError **error) {
  if (self->n_bad_lines == 1)
    fwrite(reader->prologue->str, 1, reader->prologue->len, self->rejects);
  self->rejects_epilogue = reader->epilogue;
  RgSlice text = reader->text;
  fwrite(text.data, 1, text.len, self->rejects);
  if (text.data[text.len - 1] != '\n' && text.data[text.len - 1] != '\r')
    fputc('\n', self->rejects);
  return !ferror(self->rejects) || fail_rejects(error);
}

static gboolean close_rejects(Import *self, GError **error) {
  if (self->rejects_epilogue != NULL)
    fputs(self->rejects_epilogue, self->rejects);
  return self->rejects == NULL || fclose(g_steal_pointer(&self->rejects)) == 0 || fail_rejects(error);
}

static gboolean take_bad_line(Import *self, const RgReader *reader, const GError *problem, GError **error) {
  if (reader->text.len == 0)
    return rg_fail(error, problem->code, "%s: %s", self->file_name, problem->message);
  if (self->rejects == NULL && !options.dry_run)
    return rg_fail(error, problem->code,
                   "%s: %s. The lines before it are stored. --rejects FILE sets bad lines aside and goes on; --dry-run "
                   "lists them",
                   self->file_name, problem->message);
  if (++self->n_bad_lines <= MAX_SHOWN_PROBLEMS)
    rg_transfer_warn("%s: %s", self->file_name, problem->message);
  return self->rejects == NULL || keep_bad_line(self, reader, error);
}

static void show_warnings(Import *self, RgReader *reader) {
  for (guint i = 0; i < reader->warnings->len; i++) {
    if (++self->n_warnings <= MAX_SHOWN_PROBLEMS)
      rg_transfer_warn("%s: %s", self->file_name, (const char *)reader->warnings->pdata[i]);
  }
  g_ptr_array_set_size(reader->warnings, 0);
}

/* Each line of a row holds one more version of its columns. */
static gboolean count_versions(Import *self, const RgRow *row, GError **error) {
  if (!rg_slice_equal(row->key, rg_slice_of_string(self->versions_key))) {
    rg_string_assign(self->versions_key, row->key);
    g_hash_table_remove_all(self->versions);
  }
  for (const RgCell *cell = row->cells; cell < row->cells + row->n_cells; cell++) {
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(self->versions, cell->qualifier.data)) + 1;
    g_hash_table_insert(self->versions, (void *)cell->qualifier.data, GUINT_TO_POINTER(count));
    if (!rg_target_keep_versions(self->target, cell->family, count, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean prepare_table(Import *self, const RgReader *reader, const RgRow *row, GError **error) {
  if (reader->is_exact)
    return count_versions(self, row, error);
  if (!rg_format_has_records(reader->format))
    return rg_target_prepare_row(self->target, row, error);
  /* A JSON line may bring a new family. One that repeats a key overwrites, as in CSV, and is no further version. */
  for (guint i = 0; reader->format == RG_FORMAT_JSON_RECORDS && i < row->n_cells; i++) {
    if (!rg_target_keep_versions(self->target, row->cells[i].family, 1, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean take_row(Import *self, const RgReader *reader, const RgRow *row, GError **error) {
  if (!prepare_table(self, reader, row, error)) {
    g_prefix_error(error, "%s: ", self->file_name);
    return FALSE;
  }
  rg_import_audit_expiry(&self->audit, row, self->target->schema);
  if (rg_format_has_records(reader->format) && !reader->is_exact &&
      rg_import_audit_line(&self->audit, row, self->target->schema) && self->audit.n_overwrites == 1) {
    g_autofree char *key = rg_slice_show(row->key);
    rg_transfer_warn("%s: line %" G_GUINT64_FORMAT
                     " repeats the row key '%s', and others may too. Their values replace the earlier ones; --key "
                     "chooses another key",
                     self->file_name, reader->position, key);
  }
  if (self->loader != NULL)
    return rg_loader_add(self->loader, row, error);
  rg_totals_count(&self->unwritten, row, self->last_key);
  return TRUE;
}

static void update_progress(Import *self, const RgInputFile *input) {
  if (self->progress->visible && rg_input_file_size(input) > 0) {
    double share = (double)rg_input_file_position(input) / (double)rg_input_file_size(input);
    rg_progress_set_fraction(self->progress, (self->file_index + share) / self->paths->len);
  }
  if (self->loader == NULL)
    rg_progress_add(self->progress, &self->unwritten);
}

static gboolean read_rows(Import *self, RgReader *reader, GError **error) {
  for (guint64 count = 0;; count++) {
    RgRow row;
    g_autoptr(GError) problem = NULL;
    RgReadResult result = rg_reader_next(reader, &row, &problem);
    if (reader->warnings->len > 0)
      show_warnings(self, reader);
    if (count % ROWS_PER_UPDATE == 0)
      update_progress(self, reader->input);
    if (result == RG_READ_END)
      return TRUE;
    if (result == RG_READ_FAILED)
      return rg_fail(error, problem->code, "%s: %s", self->file_name, problem->message);
    if (result == RG_READ_ROW ? !take_row(self, reader, &row, error) : !take_bad_line(self, reader, problem, error))
      return FALSE;
  }
}

/* Where the start of a file does not tell all families and their VERSIONS, the table is altered as rows arrive. */
static gboolean create_table(Import *self, const RgReader *reader, GError **error) {
  if (self->splits == NULL)
    self->splits = reader->format == RG_FORMAT_JSONL ? g_ptr_array_ref(reader->splits)
                                                     : rg_sample_splits(self->paths, &options.read);
  self->target->splits = self->splits;
  self->target->takes_markers = reader->has_markers;
  self->target->infers_schema =
      reader->format != RG_FORMAT_JSONL && (!rg_format_is_delimited(reader->format) || reader->is_exact);
  return reader->format == RG_FORMAT_HBASE || rg_target_create(self->target, reader->schema, self->splits, error);
}

/* Deleted cells stay deleted, and readable in the past, only under settings like those of the file's table. */
static gboolean reuse_table(Import *self, RgReader *reader, GError **error) {
  if (!reader->has_markers || self->target->model != NULL)
    return TRUE;
  self->target->takes_markers = TRUE;
  rg_settings_remove(reader->schema->attributes, rg_slice_of_text("READONLY"));
  return rg_target_reuse(self->target, reader->schema, error);
}

/* Spark writes no header unless it is asked to, and the first row of each part would then be lost as one. */
static gboolean check_part_header(Import *self, const RgReader *reader, const char *path, GError **error) {
  const char *previous = self->file_index > 0 ? self->paths->pdata[self->file_index - 1] : "";
  g_autofree char *dir = g_path_get_dirname(path), *previous_dir = g_path_get_dirname(previous);
  gboolean is_sibling =
      rg_input_path_is_part(path) && rg_input_path_is_part(previous) && g_str_equal(dir, previous_dir);
  gboolean differs = is_sibling && self->part_header->len > 0 && !g_string_equal(self->part_header, reader->prologue);
  rg_string_assign(self->part_header, rg_slice_of_string(reader->prologue));
  return !differs || !rg_format_is_delimited(reader->format) || options.read.columns || options.read.header ||
         rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "%s: its first line is not that of the part before it, so the parts seem to have no header. Name the "
                 "columns with --columns, or confirm the headers with --header",
                 path);
}

static gboolean import_file(Import *self, const char *path, GError **error) {
  self->file_name = g_str_equal(path, "-") ? "standard input" : path;
  RgReadOptions read = options.read;
  /* The reader borrows it, and the target replaces its own whenever it alters the table. */
  g_autoptr(RgSchema) schema = self->target->schema ? rg_schema_copy(self->target->schema) : NULL;
  read.table = schema;
  RgInputFile *input = rg_input_file_open(path, error);
  RgSlice head;
  if (input != NULL && rg_input_path_is_part(path) && rg_input_file_peek(input, 1, &head, NULL) && head.len == 0) {
    rg_input_file_free(input); /* a task of the job had no rows */
    return TRUE;
  }
  g_autoptr(RgReader) reader = input ? rg_reader_open(input, &read, error) : NULL;
  if (reader == NULL) {
    g_prefix_error(error, "%s: ", self->file_name);
    return FALSE;
  }
  return check_part_header(self, reader, path, error) &&
         (self->target->schema ? reuse_table(self, reader, error) : create_table(self, reader, error)) &&
         read_rows(self, reader, error);
}

static gboolean open_target(Import *self, RgStore *store, GError **error) {
  RgTarget *target = self->target = rg_target_open(store, options.table, error);
  if (target == NULL)
    return FALSE;
  target->dry_run = options.dry_run;
  if (target->schema == NULL && !options.create)
    return rg_fail(error, RG_ERROR_TABLE_NOT_FOUND, "table %s does not exist; --create makes it", target->name);
  if (target->schema != NULL && !target->schema->enabled)
    return rg_fail(error, RG_ERROR_TABLE_NOT_ENABLED, "table %s is disabled", target->name);
  if (target->schema != NULL && rg_settings_get_flag(target->schema->attributes, "READONLY", FALSE))
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "table %s is READONLY", target->name);
  if (!options.dry_run)
    self->loader = rg_loader_new(store, target->name, options.jobs, self->progress);
  return TRUE;
}

static gboolean check_outcome(const Import *self, GError **error) {
  const char *rejects = options.rejects_path;
  if (self->n_bad_lines > 0)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "%" G_GUINT64_FORMAT " bad line%s not stored%s%s",
                   self->n_bad_lines, self->n_bad_lines == 1 ? " is" : "s are", rejects ? ", but kept in " : "",
                   rejects ? rejects : "");
  if (self->target->dropped_versions > 0)
    return rg_fail(error, RG_ERROR_CONSTRAINT,
                   "%" G_GUINT64_FORMAT
                   " older versions are not stored, as the families of table %s keep fewer. Raise their VERSIONS and "
                   "import again",
                   self->target->dropped_versions, self->target->name);
  if (self->target->schema == NULL)
    return rg_fail(error, RG_ERROR_TABLE_NOT_FOUND, "table %s was not made: the file has no rows to take families from",
                   self->target->name);
  return TRUE;
}

/* Fails unless every row was stored. @progress counts the stored rows, also after a failure. */
static gboolean import_files(RgStore *store, RgProgress *progress, GError **error) {
  g_auto(Import) self = {.progress = progress,
                         .paths = g_ptr_array_new_with_free_func(g_free),
                         .versions = g_hash_table_new(NULL, NULL),
                         .versions_key = g_string_new(NULL),
                         .part_header = g_string_new(NULL),
                         .last_key = g_string_new(NULL)};
  for (char **path = options.paths; *path != NULL; path++) {
    if (!rg_input_paths_add(self.paths, *path, error))
      return FALSE;
  }
  if (!open_target(&self, store, error) || !open_rejects(&self, error))
    return FALSE;
  g_autoptr(GError) stop = NULL;
  for (; stop == NULL && self.file_index < self.paths->len; self.file_index++)
    import_file(&self, self.paths->pdata[self.file_index], &stop);

  if (options.dry_run)
    rg_progress_add(progress, &self.unwritten);
  /* Rows read before a bad line are still stored. If storing them fails, that error takes precedence. */
  gboolean stored = self.loader == NULL || rg_loader_flush(self.loader, error);
  rg_import_audit_report(&self.audit);
  if (!close_rejects(&self, stored ? error : NULL) || !stored)
    return FALSE;
  if (stop == NULL)
    return rg_target_finish(self.target, error) && check_outcome(&self, error);
  g_propagate_error(error, g_steal_pointer(&stop));
  return FALSE;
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
  gboolean complete = import_files(store, &progress, &error);
  g_autofree char *totals = rg_progress_finish(&progress);
  if (complete || progress.totals.cells > 0)
    printf("%s: %s %s\n", options.table, options.dry_run ? "would store" : "stored", totals);
  fflush(stdout);
  return complete ? EXIT_SUCCESS : rg_transfer_fail(error);
}
