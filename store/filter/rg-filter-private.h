/* rg-filter-private.h: a node of the tree, with what was worked out when it was made. */
#pragma once

#include "store/filter/rg-comparator-private.h"
#include "store/filter/rg-key-ranges-private.h"

/* What a filter, or some member of it, does. */
typedef enum {
  RG_TRAIT_WHOLE_ROWS = 1 << 0,
  RG_TRAIT_TESTS_KEYS = 1 << 1,
  RG_TRAIT_EDITS = 1 << 2,
  RG_TRAIT_BOUNDS_KEYS = 1 << 3,       /* it can tell where the next row of interest is */
  RG_TRAIT_BOUNDS_QUALIFIERS = 1 << 4, /* the same for columns */
  RG_TRAIT_WATCHES_CELLS = 1 << 5,     /* what it is offered changes what it does later */
  RG_TRAIT_WATCHES_KEYS = 1 << 6,      /* the same for rejected keys, so that none may be skipped */
  RG_TRAIT_KEEPS_COLUMNS = 1 << 7,     /* it gives RG_CELL_INCLUDE_AND_NEXT_COLUMN */
  RG_TRAIT_ENDS_QUIETLY = 1 << 8,      /* its row test may accept after it has finished */
  RG_TRAIT_HAS_QUIET_AND = 1 << 9,     /* it holds an AND that ends quietly */
} RgTraits;

struct RgFilter {
  RgFilterSpec spec; /* its qualifiers and timestamps are sorted */
  RgComparison test;
  RgKeyRanges spans;
  gboolean has_spans;
  guint traits;
  guint depth;
  gsize n_nodes;
  gsize held_bytes;
  RgArena arena;
  gint references;
};

/* For qsort() and bsearch(). */
int rg_filter_compare_timestamps(const void *a, const void *b);
