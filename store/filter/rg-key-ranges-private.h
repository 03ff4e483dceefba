/* rg-key-ranges-private.h: the row keys or qualifiers that one filter can pass, as sorted ranges that neither overlap
 * nor adjoin. Seek hints are computed from them. Threads: any, once made. */
#pragma once

#include "base/rg-arena.h"
#include "store/filter/rg-filter.h"

/* [start, stop). An unset stop is unbounded. */
typedef struct {
  RgSlice start;
  RgSlice stop;
} RgKeyRange;

typedef struct {
  const RgKeyRange *ranges;
  guint n_ranges;
} RgKeyRanges;

/* Appends to @ranges, in any order, the RgKeyRange that @spec can pass. They borrow from @spec and @arena.
 * Returns FALSE if @spec sets no bounds. Those of a comparison may be too wide; the others are exact. */
typedef gboolean (*RgKeyRangesFunc)(GArray *ranges, const RgFilterSpec *spec, RgArena *arena);
gboolean rg_key_ranges_add_comparison(GArray *ranges, const RgFilterSpec *spec, RgArena *arena);
gboolean rg_key_ranges_add_prefix(GArray *ranges, const RgFilterSpec *spec, RgArena *arena);
gboolean rg_key_ranges_add_prefixes(GArray *ranges, const RgFilterSpec *spec, RgArena *arena);
gboolean rg_key_ranges_add_column_range(GArray *ranges, const RgFilterSpec *spec, RgArena *arena);
gboolean rg_key_ranges_add_row_ranges(GArray *ranges, const RgFilterSpec *spec, RgArena *arena);

/* Sorts and merges what @collect adds. Returns FALSE, leaving @self alone, if @collect does. */
gboolean rg_key_ranges_init(RgKeyRanges *self, RgKeyRangesFunc collect, const RgFilterSpec *spec, RgArena *arena);

/* The index of the first range that stops after @key, or n_ranges. */
guint rg_key_ranges_find(const RgKeyRanges *self, RgSlice key);

/* Whether the range that rg_key_ranges_find() gave holds @key. */
static inline gboolean rg_key_ranges_hold(const RgKeyRanges *self, guint index, RgSlice key) {
  return index < self->n_ranges && rg_slice_compare(self->ranges[index].start, key) <= 0;
}
