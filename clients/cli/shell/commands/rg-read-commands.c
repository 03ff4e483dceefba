/* The commands that read: get, scan, count and get_counter. */
#include "clients/cli/shell/commands/rg-meta-table.h"
#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/commands/rg-selection.h"

#define GET_OPTIONS RG_CELL_OPTIONS " " RG_HINT_OPTIONS
#define SCAN_OPTIONS RG_CELL_OPTIONS " " RG_RANGE_OPTIONS " " RG_HINT_OPTIONS

enum { DEFAULT_COUNT_INTERVAL = 1000 };

/* ---- Rows for a block ---- */

typedef struct {
  RgSelection *selection;
  RgValue *options;   /* nullable: the selection borrows from it */
  RgScanner *scanner; /* NULL once it has ended */
  RgValue *rows;      /* nullable: read, but not yet given */
} Cursor;

static void cursor_free(void *data) {
  Cursor *self = data;
  g_clear_pointer(&self->scanner, rg_scanner_free);
  g_clear_pointer(&self->selection, rg_selection_free);
  g_clear_pointer(&self->options, rg_value_unref);
  g_clear_pointer(&self->rows, rg_value_unref);
  g_free(self);
}

const RgClass rg_cursor_class = {"a cursor", cursor_free};

static RgValue *cursor_new(Cursor cursor) {
  return rg_value_new_object(&rg_cursor_class, "#<Cursor>", g_memdup2(&cursor, sizeof cursor));
}

static gboolean cursor_fetch(Cursor *self, const RgInvocation *call, GError **error) {
  RgFetch fetch = RG_SHELL_FETCH;
  RgRowPrinter printer = rg_row_printer_keep(call, self->selection, self->rows = rg_value_new_array());
  gboolean succeeded = rg_scanner_fetch(self->scanner, &fetch, &printer.scan_sink.sink, error);
  if (fetch.finished)
    g_clear_pointer(&self->scanner, rg_scanner_free);
  return succeeded;
}

RgValue *rg_cursor_invoke(const RgInvocation *call, GError **error) {
  Cursor *self = call->receiver->object.data;
  if (g_str_equal(call->name, "close"))
    g_clear_pointer(&self->scanner, rg_scanner_free);
  if (self->rows == NULL && self->scanner && !cursor_fetch(self, call, error))
    return NULL;
  return self->rows ? g_steal_pointer(&self->rows) : rg_value_new_nil();
}

/* Takes @selection. The first fetch is part of the command, so that a missing table is reported as usual. */
static RgValue *open_cursor(const RgInvocation *call, RgSelection *selection, GError **error) {
  g_autoptr(RgValue) cursor =
      cursor_new((Cursor){selection, .options = call->n_args > 1 ? rg_value_ref(call->args[1]) : NULL});
  Cursor *self = cursor->object.data;
  if (rg_meta_table_is_named(call)) {
    RgRowPrinter printer = rg_row_printer_keep(call, selection, self->rows = rg_value_new_array());
    return rg_selection_scan(selection, call, &printer.scan_sink, error) ? g_steal_pointer(&cursor) : NULL;
  }
  self->scanner = rg_store_scan(rg_store_of(call), rg_argument(call, 0), &selection->scan, error);
  return self->scanner && cursor_fetch(self, call, error) ? g_steal_pointer(&cursor) : NULL;
}

/* ---- Commands ---- */

static gboolean read_row(const RgInvocation *call, RgSelection *selection, RgSink *sink, GError **error) {
  RgGet get = {rg_argument(call, 1), selection->scan.query, FALSE};
  if (!rg_meta_table_is_named(call))
    return rg_store_get(rg_store_of(call), rg_argument(call, 0), &get, 1, sink, error);
  rg_scan_set_bounds(&selection->scan, get.row, get.row);
  return rg_row_key_check(get.row, error) && rg_meta_table_scan(call, &selection->scan, sink, error);
}

static RgValue *run_get(const RgInvocation *call, GError **error) {
  g_autoptr(RgSelection) selection = rg_selection_new();
  const RgValue *last = call->args[call->n_args - 1], *options = last->type == RG_VALUE_HASH ? last : NULL;
  for (guint i = 2; i < call->n_args - (options != NULL); i++) {
    if (!rg_selection_add_columns(selection, call->args[i], error))
      return NULL;
  }
  if (!rg_options_check(options, GET_OPTIONS, error) || !rg_selection_read_options(selection, options, error))
    return NULL;
  g_autoptr(RgValue) rows = call->has_block ? rg_value_new_array() : NULL;
  RgRowPrinter printer =
      rows ? rg_row_printer_keep(call, selection, rows) : rg_row_printer_begin(call, selection, FALSE);
  if (!read_row(call, selection, &printer.scan_sink.sink, error))
    return NULL;
  if (rows != NULL)
    return cursor_new((Cursor){.rows = g_steal_pointer(&rows)});
  rg_output_count(rg_output_of(call), printer.n_rows);
  return rg_value_new_nil();
}

static void print_metric(RgOutput *output, const char *name, guint64 value) {
  g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, value);
  rg_output_pair(output, rg_slice_of_text(name), rg_slice_of_text(text));
}

static RgValue *run_scan(const RgInvocation *call, GError **error) {
  g_autoptr(RgSelection) selection = rg_selection_new();
  const RgValue *options = call->n_args > 1 ? call->args[1] : NULL;
  gboolean wants_metrics = FALSE;
  if (!rg_options_check(options, SCAN_OPTIONS " ALL_METRICS", error) ||
      !rg_option_flag(options, "ALL_METRICS", &wants_metrics, error) ||
      !rg_selection_read_options(selection, options, error))
    return NULL;
  if (call->has_block)
    return open_cursor(call, g_steal_pointer(&selection), error);
  RgRowPrinter printer = rg_row_printer_begin(call, selection, TRUE);
  if (!rg_selection_scan(selection, call, &printer.scan_sink, error))
    return NULL;
  RgOutput *output = rg_output_of(call);
  rg_output_count(output, printer.n_rows);
  if (wants_metrics) {
    rg_output_heading(output, "METRIC", "VALUE");
    print_metric(output, "BYTES_IN_RESULTS", printer.n_bytes);
    print_metric(output, "ROWS_IN_RESULTS", printer.n_rows);
  }
  return rg_value_new_nil();
}

typedef struct {
  RgScanSink scan_sink;
  RgOutput *output;
  gint64 interval;
  gint64 count;
} Counter;

static gboolean count_row(RgSink *sink, const RgRow *row, G_GNUC_UNUSED GError **error) {
  Counter *self = (Counter *)sink;
  if (++self->count % self->interval == 0) {
    g_autofree char *key = rg_output_show(self->output, row->key);
    rg_output_line(self->output, "Current count: %" G_GINT64_FORMAT ", row: %s", self->count, key);
  }
  return TRUE;
}

static RgValue *run_count(const RgInvocation *call, GError **error) {
  g_autoptr(RgSelection) selection = rg_selection_new();
  Counter counter = {{{count_row}, NULL}, rg_output_of(call), DEFAULT_COUNT_INTERVAL, 0};
  const RgValue *given = call->n_args > 1 ? call->args[1] : NULL;
  const RgValue *options = given && given->type == RG_VALUE_HASH ? given : NULL;
  const RgValue *interval = options ? rg_option(options, "INTERVAL") : given;
  if (!rg_options_check(options, SCAN_OPTIONS " INTERVAL", error) ||
      (interval && !rg_value_get_integer(interval, "INTERVAL", 1, G_MAXINT64, &counter.interval, error)) ||
      !rg_selection_read_options(selection, options, error))
    return NULL;
  rg_selection_keep_keys_only(selection);
  if (!rg_selection_scan(selection, call, &counter.scan_sink, error))
    return NULL;
  rg_output_count(counter.output, (guint64)counter.count);
  return rg_value_new_integer(counter.count);
}

typedef struct {
  RgSink sink;
  const RgInvocation *call;
  gboolean found;
} CounterReader;

static gboolean read_counter(RgSink *sink, const RgRow *row, GError **error) {
  CounterReader *self = (CounterReader *)sink;
  self->found = row->n_cells > 0;
  return !self->found || rg_print_counter(self->call, row->cells[0].value, error);
}

static RgValue *run_get_counter(const RgInvocation *call, GError **error) {
  RgColumn column = rg_argument_column(call, 2);
  RgGet get = {rg_argument(call, 1), rg_query_default(), FALSE};
  get.query.columns = &column;
  get.query.n_columns = 1;
  CounterReader reader = {{read_counter}, call, FALSE};
  gboolean succeeded = rg_store_get(rg_store_of(call), rg_argument(call, 0), &get, 1, &reader.sink, error);
  if (succeeded && !reader.found)
    rg_output_line(rg_output_of(call), "No counter found at specified coordinates");
  return rg_nil_if(succeeded);
}

const RgCommand rg_read_commands[] = {
    {"get", "tk*&", run_get, RG_COMMAND_OF_TABLE,
     "Prints one row, or some of its columns.\n"
     "get 't', 'r'\n"
     "get 't', 'r', 'f:a', 'f:hits:toLong'\n"
     "get 't', 'r', {COLUMN => 'f:a', VERSIONS => 3, TIMERANGE => [from, to]}\n"
     "get 't', 'r', {FILTER => \"ValueFilter(=, 'binary:x')\", FORMATTER => 'toString', MAXLENGTH => 80}"},
    {"scan", "t|h&", run_scan, RG_COMMAND_OF_TABLE,
     "Prints a range of rows. It takes the options of get, too.\n"
     "scan 't', {LIMIT => 10}\n"
     "scan 't', {STARTROW => 'a', STOPROW => 'm', COLUMNS => ['f:a', 'g']}\n"
     "scan 't', {ROWPREFIXFILTER => 'user1|', REVERSED => true, BATCH => 100}\n"
     "scan 't', {RAW => true, VERSIONS => 10}\n"
     "scan('t') { |row, values| puts values['f:a'] }"},
    {"count", "t|v", run_count, RG_COMMAND_OF_TABLE,
     "Counts rows, and gives their number. It takes the options of scan, too.\n"
     "count 't', INTERVAL => 100000\n"
     "n = count 't', FILTER => \"PrefixFilter('a')\""},
    {"get_counter", "tkk", run_get_counter, RG_COMMAND_OF_TABLE,
     "Prints a counter that incr made.\n"
     "get_counter 't', 'r', 'f:hits'"},
    {0},
};
