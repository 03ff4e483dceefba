/* rg-region.h: one contiguous range of a table's rows, kept in one LevelDB. Its bounds never change.
 * Threads: share a region freely. Hold a reference to the region for as long as you hold one to its database. */
#pragma once

#include "store/leveldb/region/rg-data-dir.h"
#include "store/leveldb/region/rg-lazy-db.h"
#include "store/leveldb/region/rg-write-barrier.h"
#include "store/leveldb/rows/rg-row-bloom.h"
#include "store/rg-admin.h"

typedef struct {
  const char *table;
  RgSlice start;
  RgSlice end; /* exclusive; empty: open */
  RgBoundary boundary;
  gint64 id; /* the time in the region's name */
  gboolean compress;
} RgRegionSpec;

typedef struct {
  guint64 read;
  guint64 written;
} RgRowCounts;

/* The split policy's state for a region. Guarded by the table's RgTableLock. */
typedef struct {
  gboolean is_measured;
  guint64 bytes;        /* the size when it was last measured */
  guint64 rows_written; /* by then */
  gint64 written_at_us; /* when that count was first seen */
  guint64 initial_bytes;
  guint64 next_stats_bytes;
  gboolean was_split_forbidden;
  gint64 stats_at_us;
  guint64 replaced_at_check;  /* @replaced_bytes at the last check for garbage */
  gint64 measured_request_ms; /* the last compaction request for which the two sizes below were measured */
  guint64 bytes_before_compaction;
  guint64 bytes_after_compaction;
  guint n_failures;
  gint64 backoff_until_us;
} RgRegionHistory;

typedef struct {
  _Atomic int references;
  RgDataDir *data_dir;
  guint64 number; /* of its directory */
  RgRegionSpec spec;
  GBytes *name;
  _Atomic gboolean obsolete; /* the last unref removes the directory */
  guint64 retired_at;        /* the position in the WAL of the commit that made it obsolete, or 0 */

  RgLazyDb lazy_db;
  RgWriteBarrier barrier;
  RgRowBloom *row_bloom; /* nullable */

  _Atomic guint64 rows_read;
  _Atomic guint64 rows_written;
  RgRowCounts counted;                  /* the part of those two that is in the table's totals, under their lock */
  _Atomic guint64 replaced_bytes;       /* of the entries that writes have overwritten, uncompressed */
  _Atomic gboolean write_reported;      /* maintenance has been told of a write, and has yet to visit */
  _Atomic gint64 closed_bytes;          /* the size while the database is closed; -1 if not yet known */
  _Atomic gint64 garbage_at_ms;         /* when to check for garbage: 0 if nothing is known, G_MAXINT64 for never */
  _Atomic gint64 compaction_request_ms; /* if not 0: compact, and drop delete markers written before this time */
  _Atomic gboolean is_being_compacted;
  _Atomic gint64 compacted_ms; /* -1 until it has been read from the disk */
  RgRegionHistory history;

  /* For the rg-maintenance thread alone: */
  gboolean fault_logged;
  guint64 rows_seen; /* read and written */
  gint64 used_at_us; /* when that count was first seen */
} RgRegion;

/* These copy @spec. Returns: (transfer full): a region that already exists on disk; it opens on first use. */
RgRegion *rg_region_load(RgDataDir *data_dir, guint64 number, const RgRegionSpec *spec);

/* Returns: (transfer full): an empty region. It is marked obsolete until a catalog commit refers to it. */
RgRegion *rg_region_create(RgDataDir *data_dir, const RgRegionSpec *spec, GError **error);

RgRegion *rg_region_ref(RgRegion *self);
void rg_region_unref(RgRegion *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgRegion, rg_region_unref)

/* Returns: (transfer full): an empty array that unrefs its regions. */
GPtrArray *rg_regions_new(void);

/* The index of the region that holds @row, among neighbours in key order. */
guint rg_regions_locate(const GPtrArray *regions, RgSlice row);

/* Makes newly created regions durable. @regions must not be empty. */
gboolean rg_regions_persist(GPtrArray *regions, GError **error);

/* Fails with RG_ERROR_IO unless the disk has room for a copy of @bytes, and for writes to go on meanwhile. */
gboolean rg_regions_check_room(RgDataDir *data_dir, guint64 bytes, GError **error);

static inline gboolean rg_region_ends_after(const RgRegion *self, RgSlice row) {
  return self->spec.end.len == 0 || rg_slice_compare(row, self->spec.end) < 0;
}

static inline gboolean rg_region_holds(const RgRegion *self, RgSlice row) {
  return rg_slice_compare(row, self->spec.start) >= 0 && rg_region_ends_after(self, row);
}

/* Returns: (transfer full): a copy of @name. */
GBytes *rg_region_name(const RgRegion *self);

/* Has maintenance visit the region's table soon. Any lock may be held. */
void rg_region_notify(const RgRegion *self);

/* Prefixes an I/O or corruption error with the region's name and notifies maintenance, and leaves other errors
 * unchanged. Returns FALSE. */
gboolean rg_region_prefix_error(const RgRegion *self, GError **error);

/* Returns FALSE, with the cause, if the region could not be opened or refuses writes. */
gboolean rg_region_check(RgRegion *self, GError **error);

/* Bytes in table files and write buffers. It does not open the region. */
guint64 rg_region_size(RgRegion *self);

/* Lowers @garbage_at_ms to @at_ms, so that the split policy checks the region for garbage after that time.
 * Notify maintenance afterwards. */
void rg_region_expect_garbage(RgRegion *self, gint64 at_ms);

/* Call it after each commit of @n_rows. It notifies maintenance once between two of its visits. */
void rg_region_count_write(RgRegion *self, guint n_rows, guint64 replaced_bytes, gint64 garbage_at_ms);

#define RG_PURGE_NO_MARKERS 1 /* as @before_ms */
void rg_region_request_compaction(RgRegion *self, gint64 before_ms);

/* Whether a major compaction is queued or running. */
static inline gboolean rg_region_is_compacting(const RgRegion *self) {
  return self->is_being_compacted || self->compaction_request_ms != 0;
}

/* When a rewrite made the region, which is its last major compaction; or else 0. A crash may lose the time. */
gint64 rg_region_compacted_ms(RgRegion *self);
void rg_region_mark_compacted(RgRegion *self, gint64 now_ms);

/* Closes the database to free its memory, unless it is in use. Returns whether it did. */
gboolean rg_region_close(RgRegion *self);
