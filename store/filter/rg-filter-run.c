/* A run from row to row: key tests, edits, row tests and finishing. */
#include <stdlib.h>

#include "store/filter/rg-filter-run-private.h"

static gboolean has_finished(const RgFilterNode *node) {
  switch (node->filter->spec.kind) {
    case RG_FILTER_SKIP:
      return FALSE;
    case RG_FILTER_OR:
      return node->n_finished_members > 0 && node->n_finished_members == node->filter->spec.n_items;
    default:
      return node->ended || node->n_finished_members > 0;
  }
}

void rg_filter_node_set_ended(RgFilterNode *node, gboolean ended) {
  node->ended = ended;
  for (; node != NULL && node->finished != has_finished(node); node = node->parent) {
    node->finished = !node->finished;
    if (node->parent != NULL)
      node->parent->n_finished_members += node->finished ? 1 : -1;
  }
}

static void init_node(RgFilterNode *node, const RgFilter *filter, RgFilterNode *parent) {
  const RgFilterSpec *spec = &filter->spec;
  *node = (RgFilterNode){
      .filter = filter, .judge = rg_judge_for(spec->kind), .parent = parent, .end = node + filter->n_nodes};
  if (spec->kind == RG_FILTER_SINGLE_COLUMN_VALUE || spec->kind == RG_FILTER_SINGLE_COLUMN_VALUE_EXCLUDE)
    node->tested_column = &spec->column;
  RgFilterNode *member = node + 1;
  for (guint i = 0; member < node->end; i++, member = member->end)
    init_node(member, spec->members[i], node);
  if (spec->kind == RG_FILTER_PAGE && spec->limit == 0)
    rg_filter_node_set_ended(node, TRUE);
}

RgFilterRun *rg_filter_run_new(RgFilter *filter, gboolean reversed, gboolean seeks) {
  RgFilterRun *self = g_malloc(sizeof *self + filter->n_nodes * sizeof(RgFilterNode));
  *self = (RgFilterRun){
      .reversed = reversed,
      .seeks = seeks,
      .seeks_columns = seeks && (filter->traits & RG_TRAIT_BOUNDS_QUALIFIERS),
  };
  init_node(self->nodes, rg_filter_ref(filter), NULL);
  return self;
}

static void free_string(GString *string) {
  if (string != NULL)
    g_string_free(string, TRUE);
}

void rg_filter_run_free(RgFilterRun *self) {
  if (self == NULL)
    return;
  for (RgFilterNode *node = self->nodes; node < self->nodes->end; node++)
    free_string(node->scratch);
  free_string(self->position.family);
  free_string(self->position.qualifier);
  rg_comparison_work_clear(&self->work);
  rg_filter_unref((RgFilter *)self->nodes->filter);
  g_free(self);
}

gboolean rg_filter_run_finished(const RgFilterRun *self) {
  return self->nodes->finished || self->work.error != NULL;
}

const GError *rg_filter_run_error(const RgFilterRun *self) {
  return self->work.error;
}

/* ---- Key tests ---- */

static gboolean is_beyond(const RgFilterRun *self, RgSlice row, RgSlice bound) {
  int order = rg_slice_compare(row, bound);
  return self->reversed ? order < 0 : order > 0;
}

/* From 0 up to but not including 1, by a linear congruential generator: GLib's takes a lock. */
static double next_random(RgFilterRun *self) {
  if (self->random_state == 0)
    self->random_state = (guint64)g_random_int() << 32 | g_random_int();
  self->random_state = self->random_state * 6364136223846793005U + 1442695040888963407U;
  return (double)(self->random_state >> 11) * 0x1p-53;
}

static gboolean key_passes(RgFilterRun *self, RgFilterNode *node, RgSlice row);

static gboolean key_passes_list(RgFilterRun *self, RgFilterNode *node, RgSlice row) {
  guint n_passed = 0;
  RG_FOR_EACH_MEMBER(member, node) {
    n_passed += !member->finished && key_passes(self, member, row);
  }
  return node->filter->spec.kind == RG_FILTER_OR ? n_passed > 0 : n_passed == node->filter->spec.n_items;
}

static gboolean end_unless(RgFilterNode *node, gboolean goes_on) {
  if (!goes_on)
    rg_filter_node_set_ended(node, TRUE);
  return goes_on;
}

static gboolean test_key(RgFilterRun *self, RgFilterNode *node, RgSlice row) {
  const RgFilter *filter = node->filter;
  switch (filter->spec.kind) {
    case RG_FILTER_ROW:
      return rg_comparison_passes(&filter->test, row, &self->work);
    case RG_FILTER_PREFIX:
      if (rg_slice_has_prefix(row, filter->spec.bytes))
        return TRUE;
      end_unless(node, !is_beyond(self, row, filter->spec.bytes));
      return FALSE;
    case RG_FILTER_INCLUSIVE_STOP:
      return end_unless(node, !is_beyond(self, row, filter->spec.bytes));
    case RG_FILTER_MULTI_ROW_RANGE:
      return rg_key_ranges_hold(&filter->spans, rg_key_ranges_find(&filter->spans, row), row);
    case RG_FILTER_FUZZY_ROW:
      return rg_fuzzy_keys_match(&filter->spec, row);
    case RG_FILTER_RANDOM_ROW:
      return next_random(self) < filter->spec.chance;
    case RG_FILTER_WHILE:
      return end_unless(node, key_passes(self, node + 1, row));
    default:
      return key_passes_list(self, node, row);
  }
}

static gboolean key_passes(RgFilterRun *self, RgFilterNode *node, RgSlice row) {
  if (node->filter->traits & RG_TRAIT_TESTS_KEYS)
    node->row.rejected = !test_key(self, node, row);
  return !node->row.rejected;
}

gboolean rg_filter_run_begin_row(RgFilterRun *self, RgSlice row) {
  for (RgFilterNode *node = self->nodes; node < self->nodes->end; node++) {
    memset(&node->row, 0, sizeof node->row);
    if (node->ended && node->filter->spec.kind == RG_FILTER_COLUMN_COUNT_GET)
      rg_filter_node_set_ended(node, FALSE);
  }
  rg_cell_position_start_family(&self->position);
  return key_passes(self, self->nodes, row) && self->work.error == NULL;
}

RgRowHint rg_filter_run_row_hint(RgFilterRun *self, RgSlice row, RgSlice *target) {
  if (!self->seeks)
    return RG_ROW_HINT_NEXT;
  RgSeekHint leap = rg_filter_node_row_hint(self, self->nodes, row);
  if (leap.hint != RG_ROW_HINT_SEEK)
    return leap.hint;
  if (leap.target.len == 0) /* only a reversed scan leaps there, and no row has that key */
    return RG_ROW_HINT_STOP;
  *target = leap.target;
  return self->nodes->filter->traits & RG_TRAIT_WATCHES_KEYS ? RG_ROW_HINT_NEXT : RG_ROW_HINT_SEEK;
}

/* ---- Cells ---- */

static RgCellDecision keep(RgFilterRun *self, RgCell *cell, RgOutcome outcome) {
  if (outcome & RG_CHANGE_BITS) {
    guint32 length = GUINT32_TO_BE((guint32)cell->value.len);
    memcpy(self->value_length, &length, sizeof length);
    cell->value = rg_slice(self->value_length, outcome & RG_LENGTH_AS_VALUE ? sizeof length : 0);
  }
  return outcome & RG_REACH_BITS ? RG_CELL_INCLUDE_AND_NEXT_COLUMN : RG_CELL_INCLUDE;
}

static RgCellDecision drop(RgFilterRun *self, const RgCell *cell, RgOutcome outcome) {
  self->column_hint.hint = RG_ROW_HINT_NEXT;
  if (outcome & RG_REACH_FAMILY)
    return RG_CELL_NEXT_FAMILY;
  if (self->seeks_columns)
    self->column_hint = rg_filter_node_column_hint(self, self->nodes, cell->qualifier);
  if (self->column_hint.hint == RG_ROW_HINT_STOP)
    return RG_CELL_NEXT_FAMILY;
  return outcome & RG_REACH_COLUMN ? RG_CELL_NEXT_COLUMN : RG_CELL_SKIP;
}

RgCellDecision rg_filter_run_offer(RgFilterRun *self, RgCell *cell) {
  if (self->position.follows_family)
    rg_cell_position_follow(&self->position, cell);
  RgOutcome outcome = rg_filter_node_evaluate(self, self->nodes, cell);
  if (outcome == 0)
    return RG_CELL_INCLUDE;
  return outcome & RG_DROPPED ? drop(self, cell, outcome) : keep(self, cell, outcome);
}

gboolean rg_filter_run_column_hint(RgFilterRun *self, RgSlice *qualifier) {
  *qualifier = self->column_hint.target;
  return self->column_hint.hint == RG_ROW_HINT_SEEK;
}

/* ---- Edits and row tests ---- */

static int compare_newest_first(const void *a, const void *b) {
  return rg_filter_compare_timestamps(b, a);
}

static gboolean survives_edit(const RgFilterNode *node, const RgCell *cell) {
  if (node->filter->spec.kind == RG_FILTER_SINGLE_COLUMN_VALUE_EXCLUDE)
    return !rg_cell_is_in(cell, &node->filter->spec.column);
  return node->row.count > 0 &&
         bsearch(&cell->timestamp, node->scratch->str, node->row.count, sizeof(gint64), compare_newest_first) != NULL;
}

/* Returns how many cells are left. */
static guint edit(RgFilterNode *node, RgCell *cells, guint n_cells) {
  if (!(node->filter->traits & RG_TRAIT_EDITS))
    return n_cells;
  if (rg_filter_kind_has_members(node->filter->spec.kind)) {
    RG_FOR_EACH_MEMBER(member, node) {
      n_cells = edit(member, cells, n_cells);
    }
    return n_cells;
  }
  guint n_left = 0;
  for (guint i = 0; i < n_cells; i++) {
    if (survives_edit(node, &cells[i]))
      cells[n_left++] = cells[i];
  }
  return n_left;
}

static gboolean row_passes(RgFilterNode *node);

/* Members are asked until one gives the @decisive answer. */
static gboolean row_passes_list(RgFilterNode *node, gboolean decisive) {
  RG_FOR_EACH_MEMBER(member, node) {
    if (row_passes(member) == decisive)
      return decisive;
  }
  return !decisive || node->filter->spec.n_items == 0;
}

static gboolean row_passes(RgFilterNode *node) {
  const RgFilterSpec *spec = &node->filter->spec;
  switch (spec->kind) {
    case RG_FILTER_AND:
    case RG_FILTER_OR:
      return row_passes_list(node, spec->kind == RG_FILTER_OR);
    case RG_FILTER_WHILE:
      return end_unless(node, row_passes(node + 1));
    case RG_FILTER_INCLUSIVE_STOP:
      return TRUE;
    case RG_FILTER_PREFIX:
      return !node->row.rejected && !node->finished;
    case RG_FILTER_PAGE:
      end_unless(node, ++node->n_rows < spec->limit);
      return node->n_rows <= spec->limit;
    case RG_FILTER_SINGLE_COLUMN_VALUE:
    case RG_FILTER_SINGLE_COLUMN_VALUE_EXCLUDE:
      return node->row.found ? node->row.passed != 0 : !spec->filter_if_missing;
    default:
      return !node->row.rejected;
  }
}

gboolean rg_filter_run_end_row(RgFilterRun *self, RgCell *cells, guint *n_cells) {
  *n_cells = edit(self->nodes, cells, *n_cells);
  return *n_cells > 0 && self->work.error == NULL && row_passes(self->nodes);
}
