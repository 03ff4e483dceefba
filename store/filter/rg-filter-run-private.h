/* rg-filter-run-private.h: the state of a run, with one node for each filter of the tree, and the operations on nodes
 * that the filter kinds share. Threads: one at a time. */
#pragma once

#include "store/filter/rg-filter-private.h"

/* Nodes lie in one array in pre-order: each is followed by its members. */
struct RgFilterNode {
  const RgFilter *filter;
  RgEvaluateFunc evaluate;
  const RgColumn *tested_column; /* of a SingleColumnValueFilter; see rg_filter_node_evaluate() */
  RgFilterNode *parent;
  RgFilterNode *end; /* past its last descendant, which is where its next sibling is */

  struct {
    guint32 count;   /* of the cells that it has seen */
    guint8 rejected; /* by its key test, or by a SkipFilter's member */
    guint8 found;    /* it has seen the column that it looks for */
    guint8 passed;   /* a version of that column has passed the comparison, or the key has the prefix */
  } row;             /* zeroed for each row */

  gboolean finished;
  gboolean ended; /* it finished by itself, not through its members */
  guint n_finished_members;
  gint64 n_rows;      /* that PageFilter has counted */
  guint64 skipped_in; /* for a member of an OR: the number of the family or column whose rest it has skipped */
  GString *scratch;   /* DependentColumnFilter's timestamps; FuzzyRowFilter's seek target */
};

#define RG_FOR_EACH_MEMBER(member, node) \
  for (RgFilterNode * (member) = (node) + 1; (member) < (node)->end; (member) = (member)->end)

/* The current family and column, each identified by a number that is never reused. Their names are copied, and
 * compared with each cell, only while some member of an OR is skipping the rest of one. */
typedef struct {
  guint64 last_number;
  guint64 family_number;
  guint64 column_number;
  gboolean tracks_family;
  gboolean tracks_column;
  GString *family;
  GString *qualifier;
} RgCellPosition;

struct RgFilterRun {
  gboolean reversed;
  gboolean seeks;
  gboolean seeks_columns;
  RgSeekHint column_hint;
  guint8 value_length[4];
  guint64 random_state;
  RgCellPosition position;
  RgComparisonWork work;
  RgFilterNode nodes[];
};

/* Begins the definition of an RgEvaluateFunc. */
#define RG_EVALUATE(name) \
  static RgOutcome name(RgFilterRun *run G_GNUC_UNUSED, RgFilterNode *node, const RgCell *cell G_GNUC_UNUSED)

/* Sets or clears @node's `ended`, and updates `finished` in it and its ancestors. */
void rg_filter_node_set_ended(RgFilterNode *node, gboolean ended);

/* Ends @node if @condition is false. Returns @condition. */
static inline gboolean rg_filter_node_end_unless(RgFilterNode *node, gboolean condition) {
  if (!condition)
    rg_filter_node_set_ended(node, TRUE);
  return condition;
}

static inline gboolean rg_filter_node_test_key(RgFilterRun *run, RgFilterNode *node, RgSlice row) {
  if (node->filter->traits & RG_TRAIT_TESTS_KEYS)
    node->row.rejected = !node->filter->descriptor->test_key(run, node, row);
  return !node->row.rejected;
}

/* A quick test that rules out most other columns: qualifiers of one length mostly differ in their last byte. */
static inline gboolean rg_cell_may_be_in(const RgCell *cell, const RgColumn *column) {
  gsize len = column->qualifier.len;
  return cell->qualifier.len == len && (len == 0 || cell->qualifier.data[len - 1] == column->qualifier.data[len - 1]);
}

/* An indirect call costs more than most evaluations, so the commonest case is decided without one: a
 * SingleColumnValueFilter on any column but its own. */
static inline RgOutcome rg_filter_node_evaluate(RgFilterRun *run, RgFilterNode *node, const RgCell *cell) {
  const RgColumn *column = node->tested_column;
  if (column != NULL && (node->row.passed || (!node->row.found && !rg_cell_may_be_in(cell, column))))
    return RG_INCLUDE;
  return node->evaluate(run, node, cell);
}

static inline guint rg_filter_node_edit(RgFilterNode *node, RgCell *cells, guint n_cells) {
  return node->filter->traits & RG_TRAIT_EDITS ? node->filter->descriptor->edit(node, cells, n_cells) : n_cells;
}

static inline gboolean rg_filter_node_test_row(RgFilterNode *node) {
  const RgFilterDescriptor *descriptor = node->filter->descriptor;
  return descriptor->test_row ? descriptor->test_row(node) : !node->row.rejected;
}

/* ---- Seek hints ---- */

#define RG_HINT_NONE ((RgSeekHint){.action = RG_ROW_HINT_NEXT})
#define RG_HINT_STOP ((RgSeekHint){.action = RG_ROW_HINT_STOP})
#define RG_HINT_SEEK(target) ((RgSeekHint){RG_ROW_HINT_SEEK, (target)})

/* The first row from @row on, in the run's direction, that the key test of any run of @node could pass. */
RgSeekHint rg_filter_node_row_hint(const RgFilterRun *run, RgFilterNode *node, RgSlice row);

/* The first qualifier from @qualifier on, in the current family, that @node could include or that changes its state. */
RgSeekHint rg_filter_node_column_hint(const RgFilterRun *run, RgFilterNode *node, RgSlice qualifier);
