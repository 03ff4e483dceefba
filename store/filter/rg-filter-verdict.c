/* What each kind of filter says to a cell. */
#include <stdlib.h>

#include "store/filter/rg-filter-run-private.h"
#include "store/rg-order.h"

enum {
  KEEP = 0,
  KEEP_COLUMN = RG_REACH_COLUMN,
  DROP = RG_DROPPED,
  DROP_COLUMN = RG_DROPPED | RG_REACH_COLUMN,
  DROP_FAMILY = RG_DROPPED | RG_REACH_FAMILY,
};

#define JUDGE(name) \
  static RgOutcome name(RgFilterRun *run G_GNUC_UNUSED, RgFilterNode *node, const RgCell *cell G_GNUC_UNUSED)

static gboolean passes(RgFilterRun *run, const RgFilterNode *node, RgSlice data) {
  return rg_comparison_passes(&node->filter->test, data, &run->work);
}

/* ---- Lists and wrappers ---- */

static void start_column(RgCellPosition *self) {
  self->column_number = ++self->last_number;
  self->follows_column = FALSE;
}

void rg_cell_position_start_family(RgCellPosition *self) {
  self->family_number = ++self->last_number;
  self->follows_family = FALSE;
  start_column(self);
}

void rg_cell_position_follow(RgCellPosition *self, const RgCell *cell) {
  if (!rg_slice_equal(cell->family, rg_slice_of_string(self->family)))
    rg_cell_position_start_family(self);
  else if (self->follows_column && !rg_slice_equal(cell->qualifier, rg_slice_of_string(self->qualifier)))
    start_column(self);
}

static void remember(GString **copy, gboolean *follows, RgSlice name) {
  if (*follows)
    return;
  if (*copy == NULL)
    *copy = g_string_new(NULL);
  rg_string_assign(*copy, name);
  *follows = TRUE;
}

/* A member of an OR is not asked again within the reach of its last decision. */
static RgOutcome ask_unless_muted(RgFilterRun *run, RgFilterNode *member, const RgCell *cell) {
  RgCellPosition *position = &run->position;
  if (member->finished || member->skipped_in == position->family_number)
    return DROP_FAMILY;
  if (member->skipped_in == position->column_number)
    return DROP_COLUMN;
  RgOutcome outcome = rg_filter_node_evaluate(run, member, cell);
  if (outcome & RG_REACH_BITS) {
    remember(&position->family, &position->follows_family, cell->family);
    if (outcome & RG_REACH_COLUMN)
      remember(&position->qualifier, &position->follows_column, cell->qualifier);
    member->skipped_in = outcome & RG_REACH_COLUMN ? position->column_number : position->family_number;
  }
  return outcome;
}

/* Of two changes to a value, the later one counts. */
static RgOutcome later_change(RgOutcome change, RgOutcome outcome) {
  return outcome & RG_CHANGE_BITS ? outcome & RG_CHANGE_BITS : change;
}

JUDGE(judge_and) {
  RgOutcome reach = 0;
  RgOutcome change = 0;
  RG_FOR_EACH_MEMBER(member, node) {
    RgOutcome outcome = rg_filter_node_evaluate(run, member, cell);
    reach = MAX(reach, outcome & RG_REACH_BITS);
    if (outcome & RG_DROPPED)
      return RG_DROPPED | reach;
    change = later_change(change, outcome);
  }
  return reach | change;
}

JUDGE(judge_or) {
  if (node->filter->spec.n_items == 0)
    return KEEP;
  RgOutcome reach = RG_REACH_FAMILY;
  RgOutcome dropped = RG_DROPPED;
  RgOutcome change = 0;
  RG_FOR_EACH_MEMBER(member, node) {
    RgOutcome outcome = ask_unless_muted(run, member, cell);
    reach = MIN(reach, outcome & RG_REACH_BITS);
    dropped &= outcome;
    change = later_change(change, outcome);
  }
  return dropped | reach | change;
}

JUDGE(judge_skip) {
  RgOutcome outcome = rg_filter_node_evaluate(run, node + 1, cell);
  node->row.rejected |= (outcome & RG_VERDICT_BITS) != KEEP;
  return outcome;
}

JUDGE(judge_while) {
  RgOutcome outcome = rg_filter_node_evaluate(run, node + 1, cell);
  if ((outcome & RG_VERDICT_BITS) != KEEP)
    rg_filter_node_set_ended(node, TRUE);
  return outcome;
}

/* ---- Filters without memory ---- */

JUDGE(judge_by_key) {
  return node->row.rejected ? DROP_FAMILY : KEEP;
}

JUDGE(judge_family) {
  return passes(run, node, cell->family) ? KEEP : DROP_FAMILY;
}

JUDGE(judge_qualifier) {
  return passes(run, node, cell->qualifier) ? KEEP : DROP;
}

JUDGE(judge_value) {
  return passes(run, node, cell->value) ? KEEP : DROP;
}

JUDGE(judge_column_prefixes) {
  const RgKeyRanges *spans = &node->filter->spans;
  guint index = rg_key_ranges_find(spans, cell->qualifier);
  if (index == spans->n_spans)
    return DROP_FAMILY;
  return rg_key_ranges_hold(spans, index, cell->qualifier) ? KEEP : DROP;
}

JUDGE(judge_column_range) {
  const RgFilterRange *range = &node->filter->spec.range;
  int from_start = rg_slice_is_set(range->start) ? rg_slice_compare(cell->qualifier, range->start) : 1;
  if (from_start < 0)
    return DROP;
  if (from_start == 0 && !range->start_inclusive)
    return DROP_COLUMN;
  int from_stop = rg_slice_is_set(range->stop) ? rg_slice_compare(cell->qualifier, range->stop) : -1;
  return from_stop < 0 || (from_stop == 0 && range->stop_inclusive) ? KEEP : DROP_FAMILY;
}

JUDGE(judge_timestamps) {
  const RgFilterSpec *spec = &node->filter->spec;
  if (bsearch(&cell->timestamp, spec->timestamps, spec->n_items, sizeof(gint64), rg_filter_compare_timestamps))
    return KEEP;
  return spec->n_items == 0 || cell->timestamp < spec->timestamps[0] ? DROP_COLUMN : DROP;
}

JUDGE(judge_key_only) {
  return node->filter->spec.length_as_value ? RG_LENGTH_AS_VALUE : RG_EMPTY_VALUE;
}

/* ---- Filters that count or watch ---- */

JUDGE(judge_column_value) {
  if (!rg_cell_is_in(cell, &node->filter->spec.column))
    return node->row.found ? DROP_FAMILY : DROP_COLUMN;
  node->row.found = TRUE;
  return passes(run, node, cell->value) ? KEEP : DROP;
}

JUDGE(judge_first_key_only) {
  if (node->row.found)
    return DROP_FAMILY;
  node->row.found = TRUE;
  return KEEP;
}

JUDGE(judge_first_matching_qualifiers) {
  const RgFilterSpec *spec = &node->filter->spec;
  if (node->row.found)
    return DROP_FAMILY;
  node->row.found =
      bsearch(&cell->qualifier, spec->qualifiers, spec->n_items, sizeof(RgSlice), rg_order_slices) != NULL;
  return KEEP;
}

JUDGE(judge_column_pagination) {
  const RgFilterSpec *spec = &node->filter->spec;
  if (node->row.count >= spec->offset + spec->limit)
    return DROP_FAMILY;
  if (node->row.count == 0 && rg_slice_compare(cell->qualifier, spec->bytes) < 0)
    return DROP;
  return node->row.count++ < spec->offset ? DROP_COLUMN : KEEP_COLUMN;
}

JUDGE(judge_column_count_get) {
  if (node->row.count++ < node->filter->spec.limit)
    return KEEP_COLUMN;
  rg_filter_node_set_ended(node, TRUE);
  return DROP_COLUMN;
}

JUDGE(judge_single_column_value) {
  const RgFilterSpec *spec = &node->filter->spec;
  if (node->row.passed)
    return KEEP;
  if (node->row.found && spec->latest_version_only)
    return DROP_FAMILY;
  if (!rg_cell_is_in(cell, &spec->column))
    return KEEP;
  node->row.found = TRUE;
  node->row.passed = passes(run, node, cell->value);
  return node->row.passed || !spec->latest_version_only ? KEEP : DROP_FAMILY;
}

JUDGE(judge_dependent_column) {
  const RgFilterSpec *spec = &node->filter->spec;
  if (!rg_cell_is_in(cell, &spec->column))
    return KEEP;
  if (spec->comparator.kind != RG_COMPARATOR_NONE && !passes(run, node, cell->value))
    return DROP;
  if (node->scratch == NULL)
    node->scratch = g_string_new(NULL);
  g_string_truncate(node->scratch, node->row.count++ * sizeof(gint64));
  rg_string_append(node->scratch, rg_slice(&cell->timestamp, sizeof(gint64)));
  return spec->drop_column ? DROP : KEEP;
}

RgJudge rg_judge_for(RgFilterKind kind) {
  static const RgJudge judges[RG_N_FILTER_KINDS] = {
      [RG_FILTER_AND] = judge_and,
      [RG_FILTER_OR] = judge_or,
      [RG_FILTER_SKIP] = judge_skip,
      [RG_FILTER_WHILE] = judge_while,
      [RG_FILTER_FAMILY] = judge_family,
      [RG_FILTER_QUALIFIER] = judge_qualifier,
      [RG_FILTER_VALUE] = judge_value,
      [RG_FILTER_COLUMN_VALUE] = judge_column_value,
      [RG_FILTER_COLUMN_PREFIX] = judge_column_prefixes,
      [RG_FILTER_MULTIPLE_COLUMN_PREFIX] = judge_column_prefixes,
      [RG_FILTER_COLUMN_RANGE] = judge_column_range,
      [RG_FILTER_TIMESTAMPS] = judge_timestamps,
      [RG_FILTER_KEY_ONLY] = judge_key_only,
      [RG_FILTER_FIRST_KEY_ONLY] = judge_first_key_only,
      [RG_FILTER_FIRST_MATCHING_QUALIFIERS] = judge_first_matching_qualifiers,
      [RG_FILTER_COLUMN_PAGINATION] = judge_column_pagination,
      [RG_FILTER_COLUMN_COUNT_GET] = judge_column_count_get,
      [RG_FILTER_SINGLE_COLUMN_VALUE] = judge_single_column_value,
      [RG_FILTER_SINGLE_COLUMN_VALUE_EXCLUDE] = judge_single_column_value,
      [RG_FILTER_DEPENDENT_COLUMN] = judge_dependent_column,
  };
  return judges[kind] ? judges[kind] : judge_by_key;
}
