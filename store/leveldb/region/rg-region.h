/* rg-region.h: one contiguous range of a table's rows, kept in one LevelDB. Its bounds never change.
 * Threads: share a region freely. Whoever holds its database also holds the region. */
#pragma once

#include "store/leveldb/region/rg-data-dir.h"
#include "store/leveldb/region/rg-lazy-db.h"
#include "store/leveldb/region/rg-write-barrier.h"
#include "store/leveldb/rows/rg-hot-keys.h"
#include "store/leveldb/rows/rg-row-bloom.h"

G_BEGIN_DECLS

/* Why a region starts where it does. The numbers are stored. */
typedef enum {
  RG_BOUNDARY_USER = 0,  /* asked for: never merged away unasked */
  RG_BOUNDARY_SIZE = 1,  /* by a split: goes when a side is small */
  RG_BOUNDARY_EARLY = 2, /* by a new table's first split: goes when a side is empty */
} RgBoundary;

typedef struct {
  const char *table;
  RgSlice start;
  RgSlice end; /* exclusive; empty: open */
  RgBoundary boundary;
  gint64 id; /* the time in the region's name */
  gboolean compress;
} RgRegionSpec;

/* What the maintenance thread remembers of a region; under the store's rewrite lock. */
typedef struct {
  guint64 initial_bytes;
  guint64 next_stats_bytes;
  gint64 stats_at_ms;
  gint64 measured_request_ms; /* the last wish for a major compaction whose outcome was measured, as the two below */
  guint64 bytes_before_compaction;
  guint64 bytes_after_compaction;
  guint n_failures;
  gint64 backoff_until_us;
  gboolean fault_logged;
  guint64 calls_seen;
} RgRegionHistory;

typedef struct {
  _Atomic int references;
  RgDataDir *data_dir;
  guint64 number; /* of its directory */
  RgRegionSpec spec;
  _Atomic gboolean obsolete; /* the directory goes with the last reference */

  RgLazyDb lazy_db;
  RgWriteBarrier barrier;
  RgRowBloom *row_bloom; /* nullable */
  RgHotKeys hot_keys;

  _Atomic guint64 rows_read;
  _Atomic guint64 rows_written;
  _Atomic gint64 closed_bytes;  /* the size while the database is closed; -1 if not yet known */
  _Atomic gint64 garbage_at_ms; /* from when on a major compaction could drop something; G_MAXINT64: not that we know */
  _Atomic gint64
      compaction_request_ms; /* not 0: a major compaction is wanted, which drops the markers written before this */
  RgRegionHistory history;
} RgRegion;

/* These copy @spec. Returns: (transfer full): a region that is in the directory already; it opens on first use. */
RgRegion *rg_region_load(RgDataDir *data_dir, guint64 number, const RgRegionSpec *spec);

/* Returns: (transfer full): an empty region, doomed until the catalog names it. */
RgRegion *rg_region_create(RgDataDir *data_dir, const RgRegionSpec *spec, RgDbMode mode, GError **error);

RgRegion *rg_region_ref(RgRegion *self);
void rg_region_unref(RgRegion *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgRegion, rg_region_unref)

/* Returns: (transfer full): an empty array that unrefs its regions. */
GPtrArray *rg_regions_new(void);

/* The index of the region that holds @row, among neighbours in key order. */
guint rg_regions_locate(const GPtrArray *regions, RgSlice row);

/* Makes new regions, of which there is at least one, sure to be on the disk. */
gboolean rg_regions_persist(GPtrArray *regions, GError **error);

/* Fails with RG_ERROR_IO unless the disk has room for a copy of @bytes, and for writes to go on meanwhile. */
gboolean rg_regions_check_room(RgDataDir *data_dir, guint64 bytes, GError **error);

static inline gboolean rg_region_ends_after(const RgRegion *self, RgSlice row) {
  return self->spec.end.len == 0 || rg_slice_compare(row, self->spec.end) < 0;
}

static inline gboolean rg_region_holds(const RgRegion *self, RgSlice row) {
  return rg_slice_compare(row, self->spec.start) >= 0 && rg_region_ends_after(self, row);
}

/* Returns: (transfer full) */
GBytes *rg_region_name(const RgRegion *self);

/* Puts the region's name before an error of its disk or its data; others stay as they are. Returns FALSE. */
gboolean rg_region_prefix_error(const RgRegion *self, GError **error);

/* Returns FALSE, with the cause, if the region could not be opened or refuses writes. */
gboolean rg_region_check(RgRegion *self, GError **error);

/* Bytes in table files and memtables. It does not open the region. */
guint64 rg_region_size(RgRegion *self);

void rg_region_expect_garbage(RgRegion *self, gint64 at_ms);

#define RG_PURGE_NO_MARKERS 1 /* as @before_ms */
void rg_region_request_compaction(RgRegion *self, gint64 before_ms);

/* Gives back the memory of an open database, unless that is in use. */
gboolean rg_region_close(RgRegion *self);

G_END_DECLS
