/* The filters that look at cells. */
#include <stdlib.h>

#include "store/filter/rg-filter-run-private.h"

static gboolean passes(RgFilterRun *run, const RgFilterNode *node, RgSlice data) {
  return rg_comparison_passes(&node->filter->comparison, data, &run->work);
}

static inline gboolean is_in_column(const RgCell *cell, const RgColumn *column) {
  return rg_cell_may_be_in(cell, column) && rg_slice_equal(cell->qualifier, column->qualifier) &&
         rg_slice_equal(cell->family, column->family);
}

/* ---- Filters that decide on each cell by itself ---- */

RG_EVALUATE(evaluate_family) {
  return passes(run, node, cell->family) ? RG_INCLUDE : RG_NEXT_FAMILY;
}

RG_DEFINE_FILTER(RG_FILTER_FAMILY, "FamilyFilter", RG_ARGS_COMPARISON, value_filter, RG_IN_TEXT, RG_STATELESS,
                 evaluate_family);

RG_EVALUATE(evaluate_qualifier) {
  return passes(run, node, cell->qualifier) ? RG_INCLUDE : RG_SKIP;
}

RG_DEFINE_FILTER(RG_FILTER_QUALIFIER, "QualifierFilter", RG_ARGS_COMPARISON, value_filter, RG_IN_TEXT, RG_STATELESS,
                 evaluate_qualifier, .ranges = rg_key_ranges_add_comparison);

RG_EVALUATE(evaluate_value) {
  return passes(run, node, cell->value) ? RG_INCLUDE : RG_SKIP;
}

RG_DEFINE_FILTER(RG_FILTER_VALUE, "ValueFilter", RG_ARGS_COMPARISON, value_filter, RG_IN_TEXT, RG_STATELESS,
                 evaluate_value);

RG_EVALUATE(evaluate_prefixes) {
  const RgKeyRanges *ranges = &node->filter->key_ranges;
  guint index = rg_key_ranges_find(ranges, cell->qualifier);
  if (index == ranges->n_ranges)
    return RG_NEXT_FAMILY;
  return rg_key_ranges_hold(ranges, index, cell->qualifier) ? RG_INCLUDE : RG_SKIP;
}

RG_DEFINE_FILTER(RG_FILTER_COLUMN_PREFIX, "ColumnPrefixFilter", RG_ARGS_QUALIFIER, column_prefix_filter, RG_IN_TEXT,
                 RG_STATELESS, evaluate_prefixes, .ranges = rg_key_ranges_add_prefix);

static gboolean check_distinct_prefixes(const RgFilterSpec *spec, GError **error) {
  for (guint i = 1; i < spec->n_items; i++) {
    if (rg_slice_equal(spec->qualifiers[i - 1], spec->qualifiers[i])) {
      g_autofree char *shown = rg_slice_show(spec->qualifiers[i]);
      return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "MultipleColumnPrefixFilter has the prefix '%s' twice", shown);
    }
  }
  return TRUE;
}

RG_DEFINE_FILTER(RG_FILTER_MULTIPLE_COLUMN_PREFIX, "MultipleColumnPrefixFilter", RG_ARGS_QUALIFIERS,
                 first_key_value_matching_qualifiers_filter, RG_IN_TEXT, RG_STATELESS, evaluate_prefixes,
                 .check = check_distinct_prefixes, .ranges = rg_key_ranges_add_prefixes);

RG_EVALUATE(evaluate_column_range) {
  const RgFilterRange *range = &node->filter->spec.range;
  int from_start = rg_slice_is_set(range->start) ? rg_slice_compare(cell->qualifier, range->start) : 1;
  if (from_start < 0)
    return RG_SKIP;
  if (from_start == 0 && !range->start_inclusive)
    return RG_NEXT_COLUMN;
  int from_stop = rg_slice_is_set(range->stop) ? rg_slice_compare(cell->qualifier, range->stop) : -1;
  return from_stop < 0 || (from_stop == 0 && range->stop_inclusive) ? RG_INCLUDE : RG_NEXT_FAMILY;
}

RG_DEFINE_FILTER(RG_FILTER_COLUMN_RANGE, "ColumnRangeFilter", RG_ARGS_COLUMN_RANGE, row_range, RG_IN_TEXT, RG_STATELESS,
                 evaluate_column_range, .ranges = rg_key_ranges_add_column_range);

RG_EVALUATE(evaluate_timestamps) {
  const RgFilterSpec *spec = &node->filter->spec;
  if (bsearch(&cell->timestamp, spec->timestamps, spec->n_items, sizeof(gint64), rg_filter_compare_timestamps))
    return RG_INCLUDE;
  return spec->n_items == 0 || cell->timestamp < spec->timestamps[0] ? RG_NEXT_COLUMN : RG_SKIP;
}

RG_DEFINE_FILTER(RG_FILTER_TIMESTAMPS, "TimestampsFilter", RG_ARGS_TIMESTAMPS, timestamps_filter, RG_IN_TEXT,
                 RG_STATELESS, evaluate_timestamps);

RG_EVALUATE(evaluate_key_only) {
  return node->filter->spec.length_as_value ? RG_LENGTH_AS_VALUE : RG_EMPTY_VALUE;
}

RG_DEFINE_FILTER(RG_FILTER_KEY_ONLY, "KeyOnlyFilter", RG_ARGS_LENGTH_AS_VALUE, page_filter, RG_IN_TEXT, RG_STATELESS,
                 evaluate_key_only);

/* ---- Filters whose decision depends on earlier cells of the row ---- */

RG_EVALUATE(evaluate_column_value) {
  if (!is_in_column(cell, &node->filter->spec.column))
    return node->row.found ? RG_NEXT_FAMILY : RG_NEXT_COLUMN;
  node->row.found = TRUE;
  return passes(run, node, cell->value) ? RG_INCLUDE : RG_SKIP;
}

RG_DEFINE_FILTER(RG_FILTER_COLUMN_VALUE, "ColumnValueFilter", RG_ARGS_COLUMN_COMPARISON, single_column_value_filter,
                 RG_IN_TEXT, RG_ROW_STATE, evaluate_column_value);

RG_EVALUATE(evaluate_first_key_only) {
  return node->row.count++ == 0 ? RG_INCLUDE : RG_NEXT_FAMILY;
}

RG_DEFINE_FILTER(RG_FILTER_FIRST_KEY_ONLY, "FirstKeyOnlyFilter", RG_ARGS_NONE, first_key_only_filter, RG_IN_TEXT,
                 RG_ROW_STATE, evaluate_first_key_only);

RG_EVALUATE(evaluate_first_matching) {
  const RgFilterSpec *spec = &node->filter->spec;
  if (node->row.found)
    return RG_NEXT_FAMILY;
  node->row.found =
      bsearch(&cell->qualifier, spec->qualifiers, spec->n_items, sizeof(RgSlice), rg_order_slices) != NULL;
  return RG_INCLUDE;
}

RG_DEFINE_FILTER(RG_FILTER_FIRST_MATCHING_QUALIFIERS, "FirstKeyValueMatchingQualifiersFilter", RG_ARGS_QUALIFIERS,
                 first_key_value_matching_qualifiers_filter, RG_OBJECT_ONLY, RG_ROW_STATE, evaluate_first_matching);

static gboolean is_before_page(const RgFilterNode *node, RgSlice qualifier) {
  return node->row.count == 0 && rg_slice_compare(qualifier, node->filter->spec.bytes) < 0;
}

RG_EVALUATE(evaluate_pagination) {
  const RgFilterSpec *spec = &node->filter->spec;
  if (node->row.count >= spec->offset + spec->limit)
    return RG_NEXT_FAMILY;
  if (is_before_page(node, cell->qualifier))
    return RG_SKIP;
  return node->row.count++ < spec->offset ? RG_NEXT_COLUMN : RG_INCLUDE | RG_SCOPE_COLUMN;
}

static guint traits_of_pagination(const RgFilterSpec *spec) {
  return rg_slice_is_set(spec->bytes) ? RG_TRAIT_COLUMN_HINTS : 0;
}

static RgSeekHint seek_page(G_GNUC_UNUSED const RgFilterRun *run, RgFilterNode *node, RgSlice qualifier) {
  return is_before_page(node, qualifier) ? RG_HINT_SEEK(node->filter->spec.bytes) : RG_HINT_NONE;
}

RG_DEFINE_FILTER(RG_FILTER_COLUMN_PAGINATION, "ColumnPaginationFilter", RG_ARGS_COLUMN_PAGE, column_pagination_filter,
                 RG_IN_TEXT, RG_ROW_STATE, evaluate_pagination, .traits = RG_TRAIT_ONE_VERSION,
                 .more_traits = traits_of_pagination, .column_hint = seek_page);

RG_EVALUATE(evaluate_column_count) {
  gboolean fits = node->row.count++ < node->filter->spec.limit;
  return rg_filter_node_end_unless(node, fits) ? RG_INCLUDE | RG_SCOPE_COLUMN : RG_NEXT_COLUMN;
}

RG_DEFINE_FILTER(RG_FILTER_COLUMN_COUNT_GET, "ColumnCountGetFilter", RG_ARGS_COLUMN_LIMIT, page_filter, RG_IN_TEXT,
                 RG_ROW_STATE | RG_SCAN_STATE, evaluate_column_count,
                 .traits = RG_TRAIT_ONE_VERSION | RG_TRAIT_PASSES_AFTER_END | RG_TRAIT_RESTARTS_EACH_ROW);

/* ---- Filters that decide on the whole row by one of its columns ---- */

static void set_tested_column(RgFilterNode *node) {
  node->tested_column = &node->filter->spec.column;
}

RG_EVALUATE(evaluate_condition) {
  const RgFilterSpec *spec = &node->filter->spec;
  if (node->row.passed)
    return RG_INCLUDE;
  if (node->row.found && spec->latest_version_only)
    return RG_NEXT_FAMILY;
  if (!is_in_column(cell, &spec->column))
    return RG_INCLUDE;
  node->row.found = TRUE;
  node->row.passed = passes(run, node, cell->value);
  return node->row.passed || !spec->latest_version_only ? RG_INCLUDE : RG_NEXT_FAMILY;
}

static gboolean condition_holds(RgFilterNode *node) {
  return node->row.found ? node->row.passed != 0 : !node->filter->spec.filter_if_missing;
}

RG_DEFINE_FILTER(RG_FILTER_SINGLE_COLUMN_VALUE, "SingleColumnValueFilter", RG_ARGS_ROW_CONDITION,
                 single_column_value_filter, RG_IN_TEXT, RG_ROW_STATE, evaluate_condition,
                 .traits = RG_TRAIT_WHOLE_ROWS, .init = set_tested_column, .test_row = condition_holds);

static guint remove_tested_column(RgFilterNode *node, RgCell *cells, guint n_cells) {
  guint n_left = 0;
  for (guint i = 0; i < n_cells; i++) {
    if (!is_in_column(&cells[i], node->tested_column))
      cells[n_left++] = cells[i];
  }
  return n_left;
}

RG_DEFINE_FILTER(RG_FILTER_SINGLE_COLUMN_VALUE_EXCLUDE, "SingleColumnValueExcludeFilter", RG_ARGS_ROW_CONDITION,
                 single_column_value_exclude_filter, RG_IN_TEXT, RG_ROW_STATE, evaluate_condition,
                 .traits = RG_TRAIT_WHOLE_ROWS, .init = set_tested_column, .edit = remove_tested_column,
                 .test_row = condition_holds);

/* Collects the timestamps of the reference column in @node's scratch. They arrive newest first. */
RG_EVALUATE(evaluate_dependent_column) {
  const RgFilterSpec *spec = &node->filter->spec;
  if (!is_in_column(cell, &spec->column))
    return RG_INCLUDE;
  if (spec->comparator.kind != RG_COMPARATOR_NONE && !passes(run, node, cell->value))
    return RG_SKIP;
  if (node->scratch == NULL)
    node->scratch = g_string_new(NULL);
  g_string_truncate(node->scratch, node->row.count++ * sizeof(gint64));
  rg_string_append(node->scratch, rg_slice(&cell->timestamp, sizeof(gint64)));
  return spec->drop_column ? RG_SKIP : RG_INCLUDE;
}

static int compare_newest_first(const void *a, const void *b) {
  return rg_filter_compare_timestamps(b, a);
}

static guint remove_other_timestamps(RgFilterNode *node, RgCell *cells, guint n_cells) {
  guint n_left = 0;
  for (guint i = 0; node->row.count > 0 && i < n_cells; i++) {
    if (bsearch(&cells[i].timestamp, node->scratch->str, node->row.count, sizeof(gint64), compare_newest_first))
      cells[n_left++] = cells[i];
  }
  return n_left;
}

RG_DEFINE_FILTER(RG_FILTER_DEPENDENT_COLUMN, "DependentColumnFilter", RG_ARGS_REFERENCE_COLUMN, dependent_column_filter,
                 RG_IN_TEXT, RG_ROW_STATE, evaluate_dependent_column, .traits = RG_TRAIT_WHOLE_ROWS,
                 .edit = remove_other_timestamps);
