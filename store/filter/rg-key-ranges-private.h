/* rg-key-ranges-private.h: the row keys or qualifiers that one filter can pass, as sorted ranges that do not touch.
 * Threads: any, once made. */
#pragma once

#include "base/rg-arena.h"
#include "store/filter/rg-filter.h"

/* [start, stop). An unset stop is unbounded. */
typedef struct {
  RgSlice start;
  RgSlice stop;
} RgKeyRange;

typedef struct {
  const RgKeyRange *spans;
  guint n_spans;
} RgKeyRanges;

/* The spans are exact for prefixes and ranges, and may hold too much for a test. They borrow from @spec and @arena.
 * Returns FALSE, leaving @self alone, if @spec puts no such bounds on keys or qualifiers. */
gboolean rg_key_ranges_init(RgKeyRanges *self, const RgFilterSpec *spec, RgArena *arena);

/* The index of the first span that stops after @key, or n_spans. */
guint rg_key_ranges_find(const RgKeyRanges *self, RgSlice key);

/* Whether the span that rg_key_ranges_find() gave holds @key. */
static inline gboolean rg_key_ranges_hold(const RgKeyRanges *self, guint index, RgSlice key) {
  return index < self->n_spans && rg_slice_compare(self->spans[index].start, key) <= 0;
}
