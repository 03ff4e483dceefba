/* rg-filter-prefetcher.h: while a scan with a selective filter reads one region, another thread filters the next.
 * The prefetcher only lists the keys of matching rows. The scan then reads and filters those rows as usual, from the
 * prefetcher's snapshot, so results are the same with or without it.
 * Threads: one at a time. The prefetcher's own thread runs only between start and stop. */
#pragma once

#include "store/leveldb/region/rg-region.h"
#include "store/leveldb/rows/rg-read-plan.h"

typedef struct RgFilterPrefetcher RgFilterPrefetcher;

/* Whether each row passes or fails on its own, whatever came before, and the filter has no quicker way to seek. */
gboolean rg_filter_prefetcher_suits(const RgFilter *filter);

/* Borrows @plan, whose query has such a filter.
 * Returns: (transfer full) (nullable): a stopped prefetcher at the region's edge; NULL if the region is not open. */
RgFilterPrefetcher *rg_filter_prefetcher_new(RgRegion *region, const RgReadPlan *plan, gboolean reversed);

/* Stops the prefetcher first. */
void rg_filter_prefetcher_free(RgFilterPrefetcher *self);

/* Of a stopped prefetcher; 0 for NULL. */
gsize rg_filter_prefetcher_held_bytes(const RgFilterPrefetcher *self);

/* Does nothing if it is running or done, or if other prefetchers already occupy the spare cores. */
void rg_filter_prefetcher_start(RgFilterPrefetcher *self);
void rg_filter_prefetcher_stop(RgFilterPrefetcher *self);

/* Stops the prefetcher. If it is for @region, and that has had no writes since its snapshot, moves the snapshot and its
 * time to the caller and returns TRUE. */
gboolean rg_filter_prefetcher_hand_over(RgFilterPrefetcher *self, const RgRegion *region, RgReadView *view,
                                        gint64 *now);

typedef enum {
  RG_PREFETCHED_ROW,  /* the next row that passes */
  RG_PREFETCHED_REST, /* the first row that it has not looked at; empty for the region's edge */
  RG_PREFETCHED_END,  /* no other row of the region passes */
} RgPrefetched;

/* After the hand-over. @row is valid as long as the prefetcher. */
RgPrefetched rg_filter_prefetcher_next(RgFilterPrefetcher *self, RgSlice *row);
