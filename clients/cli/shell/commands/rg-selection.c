#include "clients/cli/shell/commands/rg-selection.h"

#include "clients/cli/shell/commands/rg-meta-table.h"
#include "clients/cli/shell/commands/rg-options.h"
#include "clients/cli/shell/language/rg-utf8-text.h"

RgSelection *rg_selection_new(void) {
  RgSelection *self = g_new(RgSelection, 1);
  *self = (RgSelection){.scan = rg_scan_default(),
                        .max_length = -1,
                        .columns = g_array_new(FALSE, FALSE, sizeof(RgColumn)),
                        .converters = g_ptr_array_new()};
  return self;
}

void rg_selection_free(RgSelection *self) {
  rg_filter_unref(self->scan.query.filter);
  g_array_unref(self->columns);
  g_ptr_array_unref(self->converters);
  rg_arena_clear(&self->arena);
  g_free(self);
}

/* The text after the last colon is a converter if it names one, and otherwise part of the qualifier. */
static void add_column(RgSelection *self, RgSlice text) {
  RgColumn column = rg_column_parse(text);
  RgSlice *qualifier = &column.qualifier;
  const guint8 *colon = qualifier->len ? memrchr(qualifier->data, ':', qualifier->len) : NULL;
  gsize kept = colon ? (gsize)(colon - qualifier->data) : 0;
  const RgConverter *converter = colon ? rg_converter_find(rg_slice(colon + 1, qualifier->len - kept - 1)) : NULL;
  if (converter != NULL)
    qualifier->len = kept;
  g_array_append_val(self->columns, column);
  g_ptr_array_add(self->converters, (gpointer)converter);
  self->scan.query.columns = &g_array_index(self->columns, RgColumn, 0);
  self->scan.query.n_columns = self->columns->len;
}

gboolean rg_selection_add_columns(RgSelection *self, const RgValue *columns, GError **error) {
  gboolean is_list = columns->type == RG_VALUE_ARRAY;
  for (guint i = 0; i < (is_list ? columns->items->len : 1); i++) {
    RgSlice text;
    if (!rg_value_get_bytes(is_list ? rg_value_at(columns, i) : columns, "A column", &self->arena, &text, error))
      return FALSE;
    add_column(self, text);
  }
  return TRUE;
}

const RgConverter *rg_selection_converter(const RgSelection *self, const RgCell *cell) {
  for (guint i = 0; i < self->columns->len; i++) {
    const RgColumn *column = &g_array_index(self->columns, RgColumn, i);
    if (self->converters->pdata[i] && rg_slice_equal(column->family, cell->family) &&
        rg_slice_equal(column->qualifier, cell->qualifier))
      return self->converters->pdata[i];
  }
  return self->formatter;
}

static gboolean read_times(RgTimeRange *time, const RgValue *options, GError **error) {
  const RgValue *range = rg_option(options, "TIMERANGE"), *instant = rg_option(options, "TIMESTAMP");
  if (range && instant)
    return rg_refuse(error, RG_SCRIPT_ARGUMENT, "Give either TIMESTAMP or TIMERANGE, not both");
  if (instant) {
    if (!rg_value_get_integer(instant, "TIMESTAMP", 0, G_MAXINT64 - 1, &time->min, error))
      return FALSE;
    time->max = time->min + 1;
  }
  if (range && (range->type != RG_VALUE_ARRAY || range->items->len != 2))
    return rg_value_refuse(range, "TIMERANGE", "[from, to] in milliseconds", error);
  return range == NULL ||
         (rg_value_get_integer(rg_value_at(range, 0), "The start of TIMERANGE", 0, G_MAXINT64, &time->min, error) &&
          rg_value_get_integer(rg_value_at(range, 1), "The end of TIMERANGE", time->min, G_MAXINT64, &time->max,
                               error));
}

static gboolean read_filter(RgFilter **filter, const RgValue *value, GError **error) {
  if (value == NULL)
    return TRUE;
  if (value->type == RG_VALUE_STRING)
    *filter = rg_filter_parse_text(rg_value_bytes(value), error);
  else if (rg_value_is_a(value, &rg_filter_class))
    *filter = rg_filter_ref(value->object.data);
  else
    return rg_value_refuse(value, "FILTER", "a string or a filter object", error);
  if (*filter == NULL && rg_text_has_curly_quote(rg_value_bytes(value)))
    g_prefix_error(error, "FILTER has a curly quote; if it is meant as a quote, " RG_CURLY_ADVICE ". ");
  return *filter != NULL;
}

static gboolean read_formatter(RgSelection *self, const RgValue *name, GError **error) {
  if (name == NULL || (name->type == RG_VALUE_STRING && (self->formatter = rg_converter_find(rg_value_bytes(name)))))
    return TRUE;
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  rg_converter_list_names(names);
  const char *nearest = rg_suggestion_for(name->type == RG_VALUE_STRING ? name->string->str : "", names);
  g_autofree char *shown = rg_value_show(name);
  g_autofree char *advice = nearest ? g_strdup_printf("; did you mean %s?", nearest) : g_strdup("");
  return rg_refuse(error, RG_SCRIPT_ARGUMENT, "FORMATTER must be a converter such as 'toString', not %s%s", shown,
                   advice);
}

static gboolean read_range(RgSelection *self, const RgValue *options, GError **error) {
  RgSlice start = {0}, stop = {0}, prefix = {0};
  gint64 limit = 0, batch = 0;
  if (!rg_option_bytes(options, "STARTKEY", &self->arena, &start, error) ||
      !rg_option_bytes(options, "ENDKEY", &self->arena, &stop, error) ||
      !rg_option_bytes(options, "STARTROW", &self->arena, &start, error) ||
      !rg_option_bytes(options, "ENDROW", &self->arena, &stop, error) ||
      !rg_option_bytes(options, "STOPROW", &self->arena, &stop, error) ||
      !rg_option_bytes(options, "ROWPREFIXFILTER", &self->arena, &prefix, error) ||
      !rg_option_integer(options, "LIMIT", -1, G_MAXINT64, &limit, error) ||
      !rg_option_integer(options, "BATCH", -1, G_MAXINT32, &batch, error) ||
      !rg_option_flag(options, "REVERSED", &self->scan.reversed, error) ||
      !rg_option_flag(options, "RAW", &self->scan.query.raw, error))
    return FALSE;
  rg_scan_set_bounds(&self->scan, start, stop);
  rg_scan_narrow_to_prefix(&self->scan, prefix, &self->arena);
  self->scan.limit = (guint64)MAX(limit, 0);
  self->scan.batch = (guint)MAX(batch, 0);
  return TRUE;
}

static gboolean option_is(const RgValue *options, const char *key, const char *word) {
  const RgValue *value = rg_option(options, key);
  return value != NULL && value->type == RG_VALUE_STRING && g_ascii_strcasecmp(value->string->str, word) == 0;
}

static gboolean read_hints(RgSelection *self, const RgValue *options, GError **error) {
  RgQueryOptions hints = {.is_timeline = option_is(options, "CONSISTENCY", "TIMELINE")};
  hints.read_type = option_is(options, "READ_TYPE", "STREAM")  ? RG_READ_TYPE_STREAM
                    : option_is(options, "READ_TYPE", "PREAD") ? RG_READ_TYPE_PREAD
                                                               : RG_READ_TYPE_DEFAULT;
  gboolean caches_blocks = TRUE;
  if (!rg_option_flag(options, "CACHE_BLOCKS", &caches_blocks, error) ||
      !rg_option_attributes(options, &self->arena, &hints.attributes, error))
    return FALSE;
  hints.skips_block_cache = !caches_blocks;
  self->scan.query.options = rg_query_options_keep(&hints, &self->arena);
  return TRUE;
}

gboolean rg_selection_read_options(RgSelection *self, const RgValue *options, GError **error) {
  const RgValue *column = rg_option(options, "COLUMN"), *columns = rg_option(options, "COLUMNS");
  gint64 versions = 1;
  if ((column && !rg_selection_add_columns(self, column, error)) ||
      (columns && !rg_selection_add_columns(self, columns, error)) ||
      !rg_option_integer(options, "VERSIONS", 1, G_MAXINT64, &versions, error))
    return FALSE;
  self->scan.query.max_versions = (gint32)MIN(versions, G_MAXINT32);
  return rg_option_integer(options, "MAXLENGTH", -1, G_MAXINT64, &self->max_length, error) &&
         read_times(&self->scan.query.time, options, error) &&
         read_filter(&self->scan.query.filter, rg_option(options, "FILTER"), error) &&
         read_formatter(self, rg_option(options, "FORMATTER"), error) && read_range(self, options, error) &&
         read_hints(self, options, error);
}

/* Leaves a user's filter alone: FirstKeyOnlyFilter would hide the cells that it tests. */
void rg_selection_keep_keys_only(RgSelection *self) {
  if (self->scan.query.filter == NULL)
    self->scan.query.filter = rg_filter_parse_text(rg_slice_of_text("FirstKeyOnlyFilter() AND KeyOnlyFilter()"), NULL);
}

gboolean rg_selection_scan(const RgSelection *self, const RgInvocation *call, RgScanSink *sink, GError **error) {
  if (rg_meta_table_is_named(call) && sink->after_fetch == NULL)
    return rg_meta_table_scan(call, &self->scan, &sink->sink, error);
  g_autoptr(RgScanner) scanner = rg_store_scan(rg_store_of(call), rg_argument(call, 0), &self->scan, error);
  RgFetch fetch = RG_SHELL_FETCH;
  while (scanner && !fetch.finished) {
    if (!rg_host_check(call->host, error) || !rg_scanner_fetch(scanner, &fetch, &sink->sink, error) ||
        (sink->after_fetch && !sink->after_fetch(sink, error)))
      return FALSE;
  }
  return scanner != NULL;
}
