/* rg-search.h: binary search over anything that has indexes. Unlike bsearch(), it finds an insertion point, and its
 * comparison is inlined.
 * Threads: any. */
#pragma once

#include <glib.h>

/* The first @index below @count for which the expression @is_before is false, or @count if there is none.
 * @is_before must hold for some first indexes and for no later one.
 *
 *   guint at = RG_LOWER_BOUND(i, n_keys, rg_slice_compare(keys[i], key) < 0); */
#define RG_LOWER_BOUND(index, count, is_before)      \
  G_GNUC_EXTENSION({                                 \
    guint low_ = 0;                                  \
    for (guint high_ = (count); low_ < high_;) {     \
      const guint index = low_ + (high_ - low_) / 2; \
      if (is_before)                                 \
        low_ = index + 1;                            \
      else                                           \
        high_ = index;                               \
    }                                                \
    low_;                                            \
  })
