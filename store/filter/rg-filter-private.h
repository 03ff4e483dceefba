/* rg-filter-private.h: the descriptor of a filter kind, and a node of the filter tree.
 *
 * Each kind has one RG_DEFINE_FILTER, next to the functions that implement it. The parsers and the run know a kind
 * only through it. Threads: descriptors and filters are immutable. */
#pragma once

#include "store/filter/filter.pb-c.h"
#include "store/filter/rg-comparator-private.h"
#include "store/filter/rg-filter-run.h"
#include "store/filter/rg-key-ranges-private.h"

/* Properties of a filter or of one of its members. They tell a run which steps it can omit, and when it may seek. */
typedef enum {
  /* The state that a kind keeps. */
  RG_STATELESS = 0,
  RG_ROW_STATE = 1 << 0,  /* a cell can change later decisions, so a seek must not hide cells from it */
  RG_SCAN_STATE = 1 << 1, /* see rg_filter_is_stateful() */

  /* Declared in a descriptor's @traits. */
  RG_TRAIT_WHOLE_ROWS = 1 << 2,        /* see rg_filter_needs_whole_rows() */
  RG_TRAIT_SELECTS_RANGES = 1 << 3,    /* see rg_filter_selects_row_ranges() */
  RG_TRAIT_ONE_VERSION = 1 << 4,       /* it returns RG_CELL_INCLUDE_AND_NEXT_COLUMN */
  RG_TRAIT_PASSES_AFTER_END = 1 << 5,  /* its row test may still pass after it has finished */
  RG_TRAIT_RESTARTS_EACH_ROW = 1 << 6, /* having ended, it starts again with the next row */

  /* Derived from a descriptor's functions, and from members. */
  RG_TRAIT_TESTS_KEYS = 1 << 7,
  RG_TRAIT_EDITS = 1 << 8,
  RG_TRAIT_ROW_HINTS = 1 << 9,
  RG_TRAIT_COLUMN_HINTS = 1 << 10,
  RG_TRAIT_NEEDS_EVERY_KEY = 1 << 11,      /* rejected keys change its state, so no row may be skipped */
  RG_TRAIT_AND_PASSES_AFTER_END = 1 << 12, /* it contains an AND with RG_TRAIT_PASSES_AFTER_END */
} RgFilterTraits;

/* An RgCellDecision as bits that lists can combine, with the change to make to an included cell's value. */
typedef guint RgOutcome;
enum {
  RG_INCLUDE = 0,
  RG_SCOPE_COLUMN = 1, /* the rest of the column is skipped */
  RG_SCOPE_FAMILY = 2, /* the rest of the family is skipped */
  RG_SCOPE_BITS = 3,
  RG_SKIP = 4, /* this cell is skipped */
  RG_NEXT_COLUMN = RG_SKIP | RG_SCOPE_COLUMN,
  RG_NEXT_FAMILY = RG_SKIP | RG_SCOPE_FAMILY,
  RG_DECISION_BITS = 7,
  RG_EMPTY_VALUE = 8,
  RG_LENGTH_AS_VALUE = 16,
  RG_CHANGE_BITS = 24,
};

/* How far a read may seek, among rows or qualifiers. A hint may fall short, but must never pass a row or a cell that
 * would be included, or that would change some filter's state. */
typedef struct {
  RgRowHint action;
  RgSlice target; /* for RG_ROW_HINT_SEEK */
} RgSeekHint;

typedef struct RgFilterNode RgFilterNode;
typedef RgOutcome (*RgEvaluateFunc)(RgFilterRun *run, RgFilterNode *node, const RgCell *cell);

typedef struct {
  const char *name; /* of the Java class */
  RgFilterArguments arguments;
  const ProtobufCMessageDescriptor *message;  /* its wire form, which must be the one for @arguments */
  enum { RG_OBJECT_ONLY, RG_IN_TEXT } syntax; /* whether filter text can call it by name */
  guint state;
  RgEvaluateFunc evaluate; /* HBase's filterCell() */

  /* The rest is optional. These apply when a filter is made: */
  guint traits;
  guint (*more_traits)(const RgFilterSpec *spec); /* those that depend on arguments or members */
  gboolean (*check)(const RgFilterSpec *spec, GError **error);
  RgKeyRangesFunc ranges; /* the row keys, if it has @test_key, or else the qualifiers that it can pass */

  /* These apply in a run: */
  void (*init)(RgFilterNode *node);
  gboolean (*test_key)(RgFilterRun *run, RgFilterNode *node, RgSlice row); /* the inverse of filterRowKey() */
  guint (*edit)(RgFilterNode *node, RgCell *cells, guint n_cells); /* filterRowCells(); returns how many are left */
  gboolean (*test_row)(RgFilterNode *node); /* the inverse of filterRow(); by default, the key test's result */
  gboolean (*has_finished)(const RgFilterNode *node); /* filterAllRemaining(); by default, if it or a member ended */

  /* getNextCellHint(), for a kind without @ranges. See rg_filter_node_row_hint() and rg_filter_node_column_hint(). */
  RgSeekHint (*row_hint)(const RgFilterRun *run, RgFilterNode *node, RgSlice row);
  RgSeekHint (*column_hint)(const RgFilterRun *run, RgFilterNode *node, RgSlice qualifier);
} RgFilterDescriptor;

/* The arguments after @state are the function for `evaluate`, then any optional fields as designated initializers.
 * A kind in RG_FILTER_KINDS that lacks its definition fails to link. */
#define RG_DEFINE_FILTER(kind, name, arguments, message, syntax, state, ...)                     \
  const RgFilterDescriptor kind##_descriptor = {name,   arguments, &pb__##message##__descriptor, \
                                                syntax, state,     .evaluate = __VA_ARGS__}

extern const RgFilterDescriptor *const rg_filter_descriptors[RG_N_FILTER_KINDS];

typedef struct {
  const char *name;                          /* of the Java class */
  const ProtobufCMessageDescriptor *message; /* its wire form */
} RgComparatorDescriptor;

extern const RgComparatorDescriptor rg_comparator_descriptors[RG_N_COMPARATOR_KINDS];

struct RgFilter {
  const RgFilterDescriptor *descriptor;
  RgFilterSpec spec; /* its qualifiers and timestamps are sorted */
  RgComparison comparison;
  RgKeyRanges key_ranges;
  guint traits;
  guint depth;
  gsize n_nodes;
  gsize held_bytes;
  RgArena arena;
  gint references;
};

/* For qsort() and bsearch(). */
int rg_filter_compare_timestamps(const void *a, const void *b);
