/* Detects the layout of a delimited file from its first lines. */
#include "base/rg-error.h"
#include "clients/cli/transfer/formats/rg-csv-records.h"
#include "clients/cli/transfer/formats/rg-text-parse.h"
#include "store/rg-query.h"

enum { MAX_SAMPLE_RECORDS = 100, MAX_TITLES = 20, MIN_YEAR_DIGITS = 4 };

/* The first records of the file, parsed with one candidate dialect. */
typedef struct {
  RgCsvRecord records[MAX_SAMPLE_RECORDS];
  guint n_records;
  RgArena arena;
} Sample;

static void sample_clear(Sample *self) {
  rg_arena_clear(&self->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)

static void sample_read(Sample *self, RgSlice text, RgCsvDialect dialect, guint64 line) {
  g_autoptr(RgInputFile) input = rg_input_file_new(text);
  dialect.trusts_quotes = TRUE; /* the reader reports stray ones, in their turn */
  g_autoptr(RgCsvRecords) records = rg_csv_records_new(input, dialect, line);
  while (self->n_records < MAX_SAMPLE_RECORDS) {
    RgCsvRecord record;
    RgReadResult result = rg_csv_records_next(records, &record, NULL);
    if (result == RG_READ_END || result == RG_READ_FAILED)
      return;
    RgSlice *fields = rg_arena_new(&self->arena, RgSlice, record.n_fields);
    for (guint i = 0; i < record.n_fields; i++)
      fields[i] = rg_arena_copy(&self->arena, record.fields[i]);
    record.fields = fields;
    self->records[self->n_records++] = record;
  }
}

/* Scores a separator: first by the number of records that it splits, then by how many have the same field count. */
static guint score(const Sample *sample, char **columns) {
  guint divided = 0, alike = 0, wanted = columns ? g_strv_length(columns) : 0;
  for (guint i = 0; i < sample->n_records; i++) {
    guint n_fields = sample->records[i].n_fields, same = 0;
    if (n_fields < 2)
      continue;
    divided++;
    for (guint j = 0; j < sample->n_records; j++)
      same += sample->records[j].n_fields == n_fields;
    if (wanted == 0 || wanted == n_fields)
      alike = MAX(alike, same);
  }
  return divided * (MAX_SAMPLE_RECORDS + 1) + alike;
}

static gboolean find_separator(RgCsvDialect *dialect, RgSlice text, char **columns, GError **error) {
  RgCsvDialect tried = {.quotes = dialect->quotes, .trim = TRUE};
  guint best = 0;
  char tied_separator = '\0';
  for (const char *separator = "\t,;|"; *separator != '\0'; separator++) {
    tried.separator = *separator;
    g_auto(Sample) sample = {0};
    sample_read(&sample, text, tried, 1);
    guint points = score(&sample, columns);
    if (points > best) {
      best = points;
      dialect->separator = *separator;
      tied_separator = '\0';
    } else if (points == best && dialect->separator != '\t') { /* a tab wins ties: it is rarely part of a value */
      tied_separator = *separator;
    }
  }
  if (best == 0 && dialect->quotes && memchr(text.data, '"', text.len))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "no comma, tab, semicolon or bar stands outside quotes. Name the separator with --separator, or "
                   "say --no-quotes if quotes are ordinary characters");
  if (best == 0)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "no comma, tab, semicolon or bar divides its lines, and a row needs a key and a value. Name the "
                   "separator with --separator");
  if (tied_separator != '\0')
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "both '%c' and '%c' could be the separator: say which with --separator", dialect->separator,
                   tied_separator);
  return TRUE;
}

static guint count_filled(const RgCsvRecord *record) {
  guint filled = 0;
  for (guint i = 0; i < record->width; i++)
    filled += rg_slice_trim(record->fields[i]).len > 0;
  return filled;
}

/* Counts the title lines above the header. A title is much narrower than the table: one field, or a label and a
 * value. */
static guint count_titles(const Sample *sample) {
  for (guint i = 0; i < MIN(sample->n_records, MAX_TITLES); i++) {
    const RgCsvRecord *record = &sample->records[i];
    guint filled = count_filled(record), wider = 0, below = sample->n_records - i - 1;
    for (guint j = i + 1; j < sample->n_records; j++)
      wider += count_filled(&sample->records[j]) >= filled + 2;
    gboolean is_title = record->width == 1 || (filled > 0 && filled <= 2 && wider * 2 > below);
    if (!is_title)
      return i;
  }
  return 0;
}

static gboolean same_name(RgSlice a, RgSlice b) {
  return a.len == b.len && a.len > 0 && g_ascii_strncasecmp((const char *)a.data, (const char *)b.data, a.len) == 0;
}

/* Whether most of the fields beside the key spell the names that --columns gives them. */
static gboolean repeats_names(const RgCsvRecord *record, char **columns) {
  guint named = 0, repeated = 0;
  for (guint i = 0; i < record->n_fields && columns[i] != NULL; i++) {
    RgSlice name = rg_slice_of_text(columns[i]), field = rg_slice_trim(record->fields[i]);
    gboolean same = same_name(field, name) || same_name(field, rg_column_parse(name).qualifier);
    named += same || (name.len > 0 && !g_str_has_prefix(columns[i], "HBASE_"));
    repeated += same;
  }
  return repeated * 2 > named;
}

static gboolean is_year(RgSlice text) {
  gint64 number;
  return text.len == MIN_YEAR_DIGITS && rg_text_parse_integer(text, &number, NULL) && number >= 1800 && number < 2200;
}

/* Returns: the first field of the supposed header that looks like a value, or an unset slice. */
static RgSlice find_value(const RgCsvRecord *header, const RgCsvRecord *next) {
  gboolean next_is_header_too =
      next != NULL && next->width > 0 && header->width > 0 && rg_slice_equal(header->fields[0], next->fields[0]);
  for (guint i = 0; i < header->width; i++) {
    RgSlice name = rg_slice_trim(header->fields[i]);
    gboolean recurs = next && !next_is_header_too && i < next->width && rg_slice_equal(name, next->fields[i]);
    if ((rg_text_is_number(name) && (i == 0 || !is_year(name))) ||
        (name.len > 1 && recurs && !memchr(name.data, ':', name.len)))
      return name;
  }
  return rg_slice(NULL, 0);
}

static gboolean is_comment(const RgCsvRecord *record) {
  RgSlice first = record->width > 0 ? record->fields[0] : rg_slice(NULL, 0);
  return (first.len > 1 && first.data[0] == '#') || rg_slice_has_prefix(first, rg_slice_of_text("//")) ||
         rg_slice_has_prefix(first, rg_slice_of_text("-- "));
}

static gboolean find_header(RgCsvLayout *self, const Sample *sample, char **columns, const RgReadOptions *options,
                            GError **error) {
  guint titles = options->header ? 0 : count_titles(sample);
  const RgCsvRecord *first = &sample->records[titles];
  self->has_header = options->header || columns == NULL || repeats_names(first, columns);
  self->n_titles = self->has_header ? titles : 0;
  if (options->header || columns != NULL)
    return TRUE;
  if (self->dialect.separator == RG_HIVE_SEPARATOR)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "Hive's files have no header. Name the columns with --columns, or say --header if this one has");
  if (is_comment(first))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                   "line %" G_GUINT64_FORMAT
                   " could be a comment or the header. Pass over it with --skip, or confirm it with --header",
                   first->line);
  RgSlice value = find_value(first, titles + 1 < sample->n_records ? first + 1 : NULL);
  if (!rg_slice_is_set(value))
    return TRUE;
  g_autofree char *shown = rg_text_show(value);
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "line %" G_GUINT64_FORMAT
                 " should be the header, but '%s' looks like a value. Name the columns with --columns, pass over "
                 "lines above the header with --skip, or confirm it with --header",
                 first->line, shown);
}

/* Whether half or more of its separators have a space beside them. */
static gboolean is_spaced(const RgCsvRecord *record) {
  guint spaced = 0;
  for (guint i = 1; i < record->width; i++) {
    RgSlice before = record->fields[i - 1], after = record->fields[i];
    spaced += (before.len > 0 && before.data[before.len - 1] == ' ') || (after.len > 0 && after.data[0] == ' ');
  }
  return spaced > 0 && spaced * 2 + 1 >= record->width;
}

/* In "1, Ann, Oslo" the spaces are probably formatting, but trimming them could alter data, so the user must choose. */
static gboolean check_spaces(const RgCsvLayout *self, const Sample *sample, GError **error) {
  const RgCsvRecord *first = &sample->records[self->n_titles];
  if (self->n_titles + 1 >= sample->n_records || first->width == 0 || !is_spaced(first) || !is_spaced(first + 1))
    return TRUE;
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "line %" G_GUINT64_FORMAT
                 " has spaces beside its separators. Say whether such spaces belong to the values: --spaces keep, "
                 "or --spaces trim",
                 first[1].line);
}

/* No header, and hardly any value, has Hive's separator in it. */
static gboolean starts_as_hive(RgSlice text) {
  const guint8 *separator = memchr(text.data, RG_HIVE_SEPARATOR, text.len);
  return separator != NULL && memchr(text.data, '\n', (gsize)(separator - text.data)) == NULL &&
         rg_text_is_utf8(rg_slice(text.data, (gsize)(separator - text.data))) && memchr(text.data, 0, text.len) == NULL;
}

gboolean rg_csv_layout_find(RgCsvLayout *self, RgSlice text, guint64 line, char **columns, const RgReadOptions *options,
                            GError **error) {
  *self = (RgCsvLayout){
      .dialect = {options->separator, !options->no_quotes, options->quotes, options->spaces == RG_SPACES_TRIM}};
  gsize key_len = strlen(RG_EXACT_KEY_COLUMN);
  if (columns == NULL && text.len > key_len && rg_slice_has_prefix(text, rg_slice_of_text(RG_EXACT_KEY_COLUMN))) {
    *self = (RgCsvLayout){{(char)text.data[key_len], TRUE, TRUE, FALSE}, .has_header = TRUE, .is_exact = TRUE};
    return TRUE;
  }
  self->dialect.trusts_quotes |=
      columns == NULL && rg_slice_has_prefix(text, rg_slice_of_text(RG_ROW_KEY_COLUMN)); /* an export */
  if (self->dialect.separator == '\0' && options->format != RG_FORMAT_TSV && starts_as_hive(text))
    self->dialect.separator = RG_HIVE_SEPARATOR;
  self->dialect.quotes &= self->dialect.separator != RG_HIVE_SEPARATOR || options->quotes;
  gboolean needs_none = rg_slice_trim(text).len == 0 || (columns != NULL && g_strv_length(columns) == 1);
  if (self->dialect.separator == '\0' && (options->format == RG_FORMAT_TSV || needs_none))
    self->dialect.separator = '\t';
  if (self->dialect.separator == '\0' && !find_separator(&self->dialect, text, columns, error))
    return FALSE;

  g_auto(Sample) sample = {0};
  sample_read(&sample, text, self->dialect, line);
  if (sample.n_records == 0)
    return columns != NULL || rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "it is empty, without even a header");
  return find_header(self, &sample, columns, options, error) &&
         (options->spaces != RG_SPACES_UNKNOWN || check_spaces(self, &sample, error));
}
