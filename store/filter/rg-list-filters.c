/* The filters that have members: FilterList (AND and OR), SkipFilter and WhileMatchFilter. */
#include "store/filter/rg-filter-run-private.h"

static guint traits_of_members(const RgFilterSpec *spec) {
  guint any = 0;
  for (guint i = 0; i < spec->n_items; i++)
    any |= spec->members[i]->traits;
  return any;
}

/* Every member sees the key, since a key test may change its state. */
static gboolean test_key_of_list(RgFilterRun *run, RgFilterNode *node, RgSlice row) {
  guint n_passed = 0;
  RG_FOR_EACH_MEMBER(member, node) {
    n_passed += !member->finished && rg_filter_node_test_key(run, member, row);
  }
  return node->filter->spec.kind == RG_FILTER_OR ? n_passed > 0 : n_passed == node->filter->spec.n_items;
}

static guint edit_list(RgFilterNode *node, RgCell *cells, guint n_cells) {
  RG_FOR_EACH_MEMBER(member, node) {
    n_cells = rg_filter_node_edit(member, cells, n_cells);
  }
  return n_cells;
}

/* Short-circuits, as in HBase: later members do not see the row. An empty list passes everything. */
static gboolean test_row_of_list(RgFilterNode *node) {
  gboolean is_or = node->filter->spec.kind == RG_FILTER_OR;
  RG_FOR_EACH_MEMBER(member, node) {
    if (rg_filter_node_test_row(member) == is_or)
      return is_or;
  }
  return !is_or || node->filter->spec.n_items == 0;
}

static gboolean goes_further(RgSeekHint a, RgSeekHint b, gboolean reversed) {
  if (a.action != RG_ROW_HINT_SEEK || b.action != RG_ROW_HINT_SEEK)
    return a.action > b.action;
  int order = rg_slice_compare(a.target, b.target);
  return reversed ? order < 0 : order > 0;
}

/* An OR takes the nearest of its members' hints, and any other kind the furthest. */
static RgSeekHint row_hint_of_members(const RgFilterRun *run, RgFilterNode *node, RgSlice row) {
  gboolean is_or = node->filter->spec.kind == RG_FILTER_OR;
  RgSeekHint hint = is_or ? RG_HINT_STOP : RG_HINT_NONE;
  RG_FOR_EACH_MEMBER(member, node) {
    RgSeekHint own = rg_filter_node_row_hint(run, member, row);
    if (goes_further(own, hint, run->reversed) != is_or)
      hint = own;
  }
  return hint;
}

/* Of two changes to a value, the later one counts. */
static RgOutcome later_change(RgOutcome change, RgOutcome outcome) {
  return outcome & RG_CHANGE_BITS ? outcome & RG_CHANGE_BITS : change;
}

/* ---- AND ---- */

static guint traits_of_and(const RgFilterSpec *spec) {
  guint any = traits_of_members(spec);
  return any | (any & RG_TRAIT_PASSES_AFTER_END ? RG_TRAIT_AND_PASSES_AFTER_END : 0);
}

RG_EVALUATE(evaluate_and) {
  RgOutcome scope = 0;
  RgOutcome change = 0;
  RG_FOR_EACH_MEMBER(member, node) {
    if (G_UNLIKELY(member->finished)) /* only a SKIP asks a list that has finished */
      return RG_NEXT_FAMILY;
    RgOutcome outcome = rg_filter_node_evaluate(run, member, cell);
    scope = MAX(scope, outcome & RG_SCOPE_BITS);
    if (outcome & RG_SKIP)
      return RG_SKIP | scope;
    change = later_change(change, outcome);
  }
  return scope | change;
}

/* Members that follow one with row state give no hint: the seek would hide cells from that one. */
static RgSeekHint column_hint_of_and(const RgFilterRun *run, RgFilterNode *node, RgSlice qualifier) {
  RgSeekHint hint = RG_HINT_NONE;
  RG_FOR_EACH_MEMBER(member, node) {
    RgSeekHint own = rg_filter_node_column_hint(run, member, qualifier);
    if (goes_further(own, hint, FALSE))
      hint = own;
    if (member->filter->traits & RG_ROW_STATE)
      break;
  }
  return hint;
}

RG_DEFINE_FILTER(RG_FILTER_AND, "FilterList", RG_ARGS_MEMBERS, filter_list, RG_OBJECT_ONLY, RG_STATELESS, evaluate_and,
                 .more_traits = traits_of_and, .test_key = test_key_of_list, .edit = edit_list,
                 .test_row = test_row_of_list, .row_hint = row_hint_of_members, .column_hint = column_hint_of_and);

/* ---- OR ---- */

/* Two cases forbid seeks. The row test of an AND that passes after its end depends on whether it finished at this row
 * or an earlier one. And beside a member that includes one version, how far another skips decides which are kept. */
static guint traits_of_or(const RgFilterSpec *spec) {
  guint any = traits_of_members(spec);
  any |= any & RG_TRAIT_AND_PASSES_AFTER_END ? RG_TRAIT_NEEDS_EVERY_KEY : 0;
  return any & RG_TRAIT_ONE_VERSION ? any & ~RG_TRAIT_COLUMN_HINTS : any;
}

static void track(GString **copy, gboolean *tracks, RgSlice name) {
  if (*tracks)
    return;
  if (*copy == NULL)
    *copy = g_string_new(NULL);
  rg_string_assign(*copy, name);
  *tracks = TRUE;
}

/* Once a member has skipped the rest of a column or family, it does not see the cells there that others want. */
static RgOutcome evaluate_member_of_or(RgFilterRun *run, RgFilterNode *member, const RgCell *cell) {
  RgCellPosition *position = &run->position;
  if (member->finished || member->skipped_in == position->family_number)
    return RG_NEXT_FAMILY;
  if (member->skipped_in == position->column_number)
    return RG_NEXT_COLUMN;
  RgOutcome outcome = rg_filter_node_evaluate(run, member, cell);
  if (outcome & RG_SCOPE_BITS) {
    track(&position->family, &position->tracks_family, cell->family);
    if (outcome & RG_SCOPE_COLUMN)
      track(&position->qualifier, &position->tracks_column, cell->qualifier);
    member->skipped_in = outcome & RG_SCOPE_COLUMN ? position->column_number : position->family_number;
  }
  return outcome;
}

RG_EVALUATE(evaluate_or) {
  if (node->filter->spec.n_items == 0)
    return RG_INCLUDE;
  RgOutcome scope = RG_SCOPE_FAMILY;
  RgOutcome skip = RG_SKIP;
  RgOutcome change = 0;
  RG_FOR_EACH_MEMBER(member, node) {
    RgOutcome outcome = evaluate_member_of_or(run, member, cell);
    scope = MIN(scope, outcome & RG_SCOPE_BITS);
    skip &= outcome;
    change = later_change(change, outcome);
  }
  return skip | scope | change;
}

static gboolean all_members_finished(const RgFilterNode *node) {
  return node->n_finished_members > 0 && node->n_finished_members == node->filter->spec.n_items;
}

static RgSeekHint column_hint_of_or(const RgFilterRun *run, RgFilterNode *node, RgSlice qualifier) {
  RgSeekHint hint = RG_HINT_STOP;
  RG_FOR_EACH_MEMBER(member, node) {
    if (member->finished || member->skipped_in == run->position.family_number)
      continue;
    RgSeekHint own = rg_filter_node_column_hint(run, member, qualifier);
    if (!goes_further(own, hint, FALSE))
      hint = own;
  }
  return hint;
}

RG_DEFINE_FILTER(RG_FILTER_OR, "FilterList", RG_ARGS_MEMBERS, filter_list, RG_OBJECT_ONLY, RG_STATELESS, evaluate_or,
                 .more_traits = traits_of_or, .test_key = test_key_of_list, .edit = edit_list,
                 .test_row = test_row_of_list, .has_finished = all_members_finished, .row_hint = row_hint_of_members,
                 .column_hint = column_hint_of_or);

/* ---- SKIP: rejects the whole row if its member skips any cell. Of the member, only `evaluate` is called. ---- */

static guint traits_of_skip(const RgFilterSpec *spec) {
  return traits_of_members(spec) &
         ~(RG_TRAIT_ROW_HINTS | RG_TRAIT_COLUMN_HINTS | RG_TRAIT_EDITS | RG_TRAIT_NEEDS_EVERY_KEY);
}

/* HBase's SKIP never asks its member about the key. But its FuzzyRowFilter looks at the key of each cell, and so
 * works. Its MultiRowRangeFilter crashes. */
static gboolean test_key_of_skip(RgFilterRun *run, RgFilterNode *node, RgSlice row) {
  for (RgFilterNode *below = node + 1; below < node->end; below++) {
    RgFilterKind kind = below->filter->spec.kind;
    if (kind == RG_FILTER_FUZZY_ROW || kind == RG_FILTER_MULTI_ROW_RANGE)
      rg_filter_node_test_key(run, below, row);
  }
  return TRUE;
}

RG_EVALUATE(evaluate_skip) {
  RgOutcome outcome = rg_filter_node_evaluate(run, node + 1, cell);
  node->row.rejected |= (outcome & RG_DECISION_BITS) != RG_INCLUDE;
  return outcome;
}

static gboolean never_finishes(G_GNUC_UNUSED const RgFilterNode *node) {
  return FALSE;
}

RG_DEFINE_FILTER(RG_FILTER_SKIP, "SkipFilter", RG_ARGS_ONE_MEMBER, skip_filter, RG_OBJECT_ONLY, RG_ROW_STATE,
                 evaluate_skip, .traits = RG_TRAIT_WHOLE_ROWS, .more_traits = traits_of_skip,
                 .test_key = test_key_of_skip, .has_finished = never_finishes);

/* ---- WHILE: ends the run at the first key, cell or row that its member rejects. ---- */

static guint traits_of_while(const RgFilterSpec *spec) {
  guint any = traits_of_members(spec);
  any |= any & RG_TRAIT_TESTS_KEYS ? RG_TRAIT_NEEDS_EVERY_KEY : 0;
  return any & ~(RG_TRAIT_EDITS | RG_TRAIT_COLUMN_HINTS);
}

static gboolean test_key_of_while(RgFilterRun *run, RgFilterNode *node, RgSlice row) {
  return rg_filter_node_end_unless(node, rg_filter_node_test_key(run, node + 1, row));
}

RG_EVALUATE(evaluate_while) {
  RgOutcome outcome = rg_filter_node_evaluate(run, node + 1, cell);
  rg_filter_node_end_unless(node, (outcome & RG_DECISION_BITS) == RG_INCLUDE);
  return outcome;
}

static gboolean test_row_of_while(RgFilterNode *node) {
  return rg_filter_node_end_unless(node, rg_filter_node_test_row(node + 1));
}

RG_DEFINE_FILTER(RG_FILTER_WHILE, "WhileMatchFilter", RG_ARGS_ONE_MEMBER, skip_filter, RG_OBJECT_ONLY,
                 RG_ROW_STATE | RG_SCAN_STATE, evaluate_while,
                 .traits = RG_TRAIT_WHOLE_ROWS | RG_TRAIT_PASSES_AFTER_END, .more_traits = traits_of_while,
                 .test_key = test_key_of_while, .test_row = test_row_of_while, .row_hint = row_hint_of_members);
