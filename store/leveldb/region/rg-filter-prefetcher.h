/* rg-filter-prefetcher.h: while a scan with a selective filter reads one region, a second core sifts the next.
 * A scout only lists the rows that pass. The scan then reads those from the scout's own snapshot, in the usual way, so
 * no answer depends on it. Threads: one at a time; a scout's own thread runs only between starting and stopping it. */
#pragma once

#include "store/leveldb/region/rg-region.h"
#include "store/leveldb/rows/rg-read-plan.h"

G_BEGIN_DECLS

typedef struct RgScout RgScout;

/* Whether each row passes or fails on its own, whatever came before, and the filter has no quicker way to seek. */
gboolean rg_scout_suits(const RgFilter *filter);

/* Borrows @plan, whose query has such a filter.
 * Returns: (transfer full) (nullable): a stopped scout at the region's edge; NULL if the region is not open. */
RgScout *rg_scout_new(RgRegion *region, const RgPlan *plan, gboolean reversed);

/* Stops the scout first. */
void rg_scout_free(RgScout *self);

/* Of a stopped scout; 0 for NULL. */
gsize rg_scout_held_bytes(const RgScout *self);

/* Does nothing if the scout runs or is done, or if other scouts have the spare cores. */
void rg_scout_start(RgScout *self);
void rg_scout_stop(RgScout *self);

/* Stops the scout. If it is for @region, and its snapshot will do, moves that and its time to the caller. */
gboolean rg_scout_hand_over(RgScout *self, const RgRegion *region, RgView *view, gint64 *now);

typedef enum {
  RG_SCOUTED_ROW,  /* the next row that passes */
  RG_SCOUTED_REST, /* the first row that it has not looked at; empty for the region's edge */
  RG_SCOUTED_END,  /* no other row of the region passes */
} RgScouted;

/* After the hand-over. @row is valid as long as the scout. */
RgScouted rg_scout_next(RgScout *self, RgSlice *row);

G_END_DECLS
