/* Drives a filter tree over rows and cells. What each kind does is in its descriptor's functions. */
#include "store/filter/rg-filter-run-private.h"

static gboolean has_finished(const RgFilterNode *node) {
  const RgFilterDescriptor *descriptor = node->filter->descriptor;
  return descriptor->has_finished ? descriptor->has_finished(node) : node->ended || node->n_finished_members > 0;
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
  const RgFilterDescriptor *descriptor = filter->descriptor;
  *node = (RgFilterNode){filter, descriptor->evaluate, .parent = parent, .end = node + filter->n_nodes};
  RgFilterNode *member = node + 1;
  for (guint i = 0; member < node->end; i++, member = member->end)
    init_node(member, filter->spec.members[i], node);
  if (descriptor->init != NULL)
    descriptor->init(node);
}

RgFilterRun *rg_filter_run_new(RgFilter *filter, gboolean reversed, gboolean seeks) {
  RgFilterRun *self = g_malloc(sizeof *self + filter->n_nodes * sizeof(RgFilterNode));
  *self = (RgFilterRun){reversed, seeks, .seeks_columns = seeks && (filter->traits & RG_TRAIT_COLUMN_HINTS)};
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

/* ---- Seek hints ---- */

static RgSeekHint hint_from_ranges(const RgKeyRanges *ranges, RgSlice key, gboolean reversed) {
  guint index = rg_key_ranges_find(ranges, key);
  if (rg_key_ranges_hold(ranges, index, key))
    return RG_HINT_NONE;
  if (!reversed)
    return index < ranges->n_ranges ? RG_HINT_SEEK(ranges->ranges[index].start) : RG_HINT_STOP;
  if (index == 0)
    return RG_HINT_STOP;
  RgSlice target = ranges->ranges[index - 1].stop;
  return rg_slice_equal(target, key) ? RG_HINT_NONE : RG_HINT_SEEK(target);
}

RgSeekHint rg_filter_node_row_hint(const RgFilterRun *run, RgFilterNode *node, RgSlice row) {
  const RgFilter *filter = node->filter;
  if (!(filter->traits & RG_TRAIT_ROW_HINTS))
    return RG_HINT_NONE;
  return filter->descriptor->row_hint ? filter->descriptor->row_hint(run, node, row)
                                      : hint_from_ranges(&filter->key_ranges, row, run->reversed);
}

RgSeekHint rg_filter_node_column_hint(const RgFilterRun *run, RgFilterNode *node, RgSlice qualifier) {
  const RgFilter *filter = node->filter;
  if (!(filter->traits & RG_TRAIT_COLUMN_HINTS))
    return RG_HINT_NONE;
  return filter->descriptor->column_hint ? filter->descriptor->column_hint(run, node, qualifier)
                                         : hint_from_ranges(&filter->key_ranges, qualifier, FALSE);
}

RgRowHint rg_filter_run_row_hint(RgFilterRun *self, RgSlice row, RgSlice *target) {
  RgSeekHint hint = self->seeks ? rg_filter_node_row_hint(self, self->nodes, row) : RG_HINT_NONE;
  if (hint.action != RG_ROW_HINT_SEEK)
    return hint.action;
  if (hint.target.len == 0) /* only a reversed scan seeks to the empty key, which no row has */
    return RG_ROW_HINT_STOP;
  *target = hint.target;
  return self->nodes->filter->traits & RG_TRAIT_NEEDS_EVERY_KEY ? RG_ROW_HINT_NEXT : RG_ROW_HINT_SEEK;
}

gboolean rg_filter_run_column_hint(RgFilterRun *self, RgSlice *qualifier) {
  *qualifier = self->column_hint.target;
  return self->column_hint.action == RG_ROW_HINT_SEEK;
}

/* ---- Rows and cells ---- */

static void start_column(RgCellPosition *self) {
  self->column_number = ++self->last_number;
  self->tracks_column = FALSE;
}

static void start_family(RgCellPosition *self) {
  self->family_number = ++self->last_number;
  self->tracks_family = FALSE;
  start_column(self);
}

/* Not inlined, to keep the path of most cells short. */
G_GNUC_NO_INLINE static void move_to(RgCellPosition *self, const RgCell *cell) {
  if (!rg_slice_equal(cell->family, rg_slice_of_string(self->family)))
    start_family(self);
  else if (self->tracks_column && !rg_slice_equal(cell->qualifier, rg_slice_of_string(self->qualifier)))
    start_column(self);
}

gboolean rg_filter_run_begin_row(RgFilterRun *self, RgSlice row) {
  for (RgFilterNode *node = self->nodes; node < self->nodes->end; node++) {
    memset(&node->row, 0, sizeof node->row);
    if (node->ended && (node->filter->descriptor->traits & RG_TRAIT_RESTARTS_EACH_ROW))
      rg_filter_node_set_ended(node, FALSE);
  }
  start_family(&self->position);
  return rg_filter_node_test_key(self, self->nodes, row) && self->work.error == NULL;
}

static RgCellDecision include(RgFilterRun *self, RgCell *cell, RgOutcome outcome) {
  if (outcome & RG_CHANGE_BITS) {
    guint32 length = GUINT32_TO_BE((guint32)cell->value.len);
    memcpy(self->value_length, &length, sizeof length);
    cell->value = rg_slice(self->value_length, outcome & RG_LENGTH_AS_VALUE ? sizeof length : 0);
  }
  return outcome & RG_SCOPE_BITS ? RG_CELL_INCLUDE_AND_NEXT_COLUMN : RG_CELL_INCLUDE;
}

static RgCellDecision skip(RgFilterRun *self, const RgCell *cell, RgOutcome outcome) {
  self->column_hint.action = RG_ROW_HINT_NEXT;
  if (outcome & RG_SCOPE_FAMILY)
    return RG_CELL_NEXT_FAMILY;
  if (self->seeks_columns)
    self->column_hint = rg_filter_node_column_hint(self, self->nodes, cell->qualifier);
  if (self->column_hint.action == RG_ROW_HINT_STOP)
    return RG_CELL_NEXT_FAMILY;
  return outcome & RG_SCOPE_COLUMN ? RG_CELL_NEXT_COLUMN : RG_CELL_SKIP;
}

RgCellDecision rg_filter_run_offer(RgFilterRun *self, RgCell *cell) {
  if (self->position.tracks_family)
    move_to(&self->position, cell);
  RgOutcome outcome = rg_filter_node_evaluate(self, self->nodes, cell);
  if (outcome == RG_INCLUDE)
    return RG_CELL_INCLUDE;
  return outcome & RG_SKIP ? skip(self, cell, outcome) : include(self, cell, outcome);
}

gboolean rg_filter_run_end_row(RgFilterRun *self, RgCell *cells, guint *n_cells) {
  *n_cells = rg_filter_node_edit(self->nodes, cells, *n_cells);
  return *n_cells > 0 && self->work.error == NULL && rg_filter_node_test_row(self->nodes);
}
