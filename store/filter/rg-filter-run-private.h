/* rg-filter-run-private.h: the state of a run, one node for each filter of the tree. */
#pragma once

#include "store/filter/rg-filter-private.h"
#include "store/filter/rg-filter-run.h"

/* A decision as bits, with the change to the value of a kept cell. Zero is a plain keep. */
typedef guint RgOutcome;
enum {
  RG_REACH_COLUMN = 1,
  RG_REACH_FAMILY = 2,
  RG_REACH_BITS = 3,
  RG_DROPPED = 4,
  RG_VERDICT_BITS = 7,
  RG_EMPTY_VALUE = 8,
  RG_LENGTH_AS_VALUE = 16,
  RG_CHANGE_BITS = 24,
};

typedef struct RgFilterNode RgFilterNode;
typedef RgOutcome (*RgJudge)(RgFilterRun *run, RgFilterNode *node, const RgCell *cell);

/* Nodes lie in one array, each followed by its members. */
struct RgFilterNode {
  const RgFilter *filter;
  RgJudge judge;
  const RgColumn *tested_column; /* of a SingleColumnValueFilter */
  RgFilterNode *parent;
  RgFilterNode *end; /* past its last descendant, which is where its next sibling is */

  struct {
    guint32 count;   /* of the cells that it has seen */
    guint8 rejected; /* by its key test, or as SKIP */
    guint8 found;    /* it has seen the column that it looks for */
    guint8 passed;   /* and a version of it has passed */
  } row;

  gboolean finished;
  gboolean ended; /* for a reason of its own, not through members */
  guint n_finished_members;
  gint64 n_rows;      /* that PageFilter has counted */
  guint64 skipped_in; /* in an OR: the position whose rest it has already dropped */
  GString *scratch;   /* DependentColumnFilter's timestamps; FuzzyRowFilter's target */
};

#define RG_FOR_EACH_MEMBER(member, node) \
  for (RgFilterNode * (member) = (node) + 1; (member) < (node)->end; (member) = (member)->end)

/* The current family and column, each as a number that no other has had. Cells are compared with the names only
 * while a member of an OR is muted there. */
typedef struct {
  guint64 last_number;
  guint64 family_number;
  guint64 column_number;
  gboolean follows_family;
  gboolean follows_column;
  GString *family;
  GString *qualifier;
} RgCellPosition;

/* How far a filter lets a read jump, among rows or among qualifiers. */
typedef struct {
  RgRowHint hint;
  RgSlice target;
} RgSeekHint;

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

/* Ends @node, or takes that back, and tells its ancestors. */
void rg_filter_node_set_ended(RgFilterNode *node, gboolean ended);

/* Qualifiers of one length mostly differ in their last byte. */
static inline gboolean rg_cell_may_be_in(const RgCell *cell, const RgColumn *column) {
  gsize len = column->qualifier.len;
  return cell->qualifier.len == len && (len == 0 || cell->qualifier.data[len - 1] == column->qualifier.data[len - 1]);
}

static inline gboolean rg_cell_is_in(const RgCell *cell, const RgColumn *column) {
  return rg_cell_may_be_in(cell, column) && rg_slice_equal(cell->qualifier, column->qualifier) &&
         rg_slice_equal(cell->family, column->family);
}

/* An indirect call costs more than most verdicts, so the commonest is given without one: that of a
 * SingleColumnValueFilter on any other column. */
static inline RgOutcome rg_filter_node_evaluate(RgFilterRun *run, RgFilterNode *node, const RgCell *cell) {
  const RgColumn *column = node->tested_column;
  if (column != NULL && (node->row.passed || (!node->row.found && !rg_cell_may_be_in(cell, column))))
    return 0;
  return node->judge(run, node, cell);
}

/* ---- rg-filter-decision.c ---- */

RgJudge rg_judge_for(RgFilterKind kind);
void rg_cell_position_start_family(RgCellPosition *self);
void rg_cell_position_follow(RgCellPosition *self, const RgCell *cell);

/* ---- rg-filter-seek.c ---- */

gboolean rg_fuzzy_keys_match(const RgFilterSpec *spec, RgSlice row);

/* The first row from @row on, in the run's direction, that the key test of any run of @node could pass. */
RgSeekHint rg_filter_node_row_hint(const RgFilterRun *run, RgFilterNode *node, RgSlice row);

/* The first qualifier from @qualifier on that @node could keep or take note of, in the current family. */
RgSeekHint rg_filter_node_column_hint(const RgFilterRun *run, RgFilterNode *node, RgSlice qualifier);
