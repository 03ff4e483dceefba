/* rg-region-stats.h: scans a whole region to measure what a major compaction would keep, and to find split keys.
 * Threads: any. */
#pragma once

#include "store/leveldb/maintenance/rg-region-rewrite.h"

typedef struct {
  guint64 bytes_read; /* without overwritten copies and deleted families */
  guint64 bytes_kept;
  guint64 markers_dropped;
  gboolean has_deleted_family;
  gint64 garbage_at_ms; /* when enough more could be dropped to look again; G_MAXINT64: never */
  GArray *samples;
} RgRegionStats;

/* Markers written before @purge_before_ms count as dropped. Pass a zeroed @self, and clear it even after a failure. */
gboolean rg_region_stats_collect(RgRegionStats *self, const RgRewriter *rewriter, const RgCompiledSchema *compiled,
                                 RgRegion *region, gint64 purge_before_ms, GError **error);

/* Returns: (transfer full): row keys, as GBytes, that divide the live data into @n_pieces of about equal size.
 * There are fewer than @n_pieces - 1 if the rows are few or uneven. */
GPtrArray *rg_region_stats_split_keys(const RgRegionStats *self, guint n_pieces);

void rg_region_stats_clear(RgRegionStats *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgRegionStats, rg_region_stats_clear)
