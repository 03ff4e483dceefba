/* rg-region-stats.h: reads a region through, to learn what a sweep would leave of it and where it could be split.
 * Threads: any. */
#pragma once

#include "store/leveldb/maintenance/rg-region-rewrite.h"

G_BEGIN_DECLS

typedef struct {
  guint64 bytes_read; /* without overwritten copies and deleted families */
  guint64 bytes_kept;
  guint64 markers_dropped;
  gint64 garbage_at_ms; /* when more could be dropped; G_MAXINT64: never */
  GArray *samples;
} RgCensus;

/* Markers written before @ripe_before_ms count as dropped. Clear @self, which is zeroed, even after a failure. */
gboolean rg_census_take(RgCensus *self, const RgRewriter *rewriter, const RgShape *shape, RgRegion *region,
                        gint64 ripe_before_ms, GError **error);

/* Returns: (transfer full): the rows, as GBytes, that would cut what is kept into about equal pieces. There are fewer
 * than @n_pieces - 1 if the rows are few or uneven. */
GPtrArray *rg_census_cuts(const RgCensus *self, guint n_pieces);

void rg_census_clear(RgCensus *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgCensus, rg_census_clear)

G_END_DECLS
