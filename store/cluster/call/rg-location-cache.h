/* rg-location-cache.h: the cached locations of regions.
 *
 * A stale location cannot give a wrong answer: a region's name stands for one key range of one table for ever, and a
 * server refuses a name that it does not serve.
 *
 * A location that may be stale stays in the cache. One caller reloads it while the others keep using it, so the callers
 * of a dead server wait for that server and do not overload the one that holds hbase:meta.
 * Threads: any. The cache's lock is never held during a load. */
#pragma once

#include "store/cluster/call/rg-retry.h"

G_BEGIN_DECLS

/* A region and its server. Share it freely. */
typedef struct {
  RgSlice name;                   /* in full */
  Rpc__RegionSpecifier wire_name; /* @name, for requests to point to */
  RgSlice start;
  RgSlice end;
  gint64 id;
  RgClusterNode *node; /* its address is NULL if the region has no server */
  gboolean open;       /* as far as hbase:meta knows */

  /* Private to the cache, and guarded by its lock: */
  gboolean is_stale;
  gboolean is_reloading;
} RgLocation;

static inline RgLocation *rg_location_ref(RgLocation *self) {
  return (RgLocation *)g_atomic_rc_box_acquire(self);
}

static inline void rg_location_unref(RgLocation *self) {
  g_atomic_rc_box_release(self);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgLocation, rg_location_unref)

typedef enum {
  RG_LOCATE_AT,
  RG_LOCATE_BELOW, /* the region of the keys just below the row; for an empty row, the last region */
} RgLocateMode;

static inline gboolean rg_location_holds(const RgLocation *self, RgSlice row, RgLocateMode mode) {
  if (mode == RG_LOCATE_BELOW && row.len == 0)
    return self->end.len == 0;
  int least = mode == RG_LOCATE_BELOW ? 1 : 0;
  return rg_slice_compare(row, self->start) >= least &&
         (self->end.len == 0 || rg_slice_compare(row, self->end) < least);
}

typedef struct RgLocationCache RgLocationCache;

/* Returns: (transfer full) */
RgLocationCache *rg_location_cache_new(void);
void rg_location_cache_free(RgLocationCache *self);

/* Sets @must_reload if the location is marked stale and no other caller is reloading it. The caller must then end the
 * reload, whatever its result. Returns: (transfer full) (nullable) */
RgLocation *rg_location_cache_lookup(RgLocationCache *self, const char *table, RgSlice row, RgLocateMode mode,
                                     gboolean *must_reload);
void rg_location_cache_end_reload(RgLocationCache *self, RgLocation *location);

/* Replaces the locations that @location overlaps. */
void rg_location_cache_insert(RgLocationCache *self, const char *table, RgLocation *location);

/* Marks the locations that may be stale, given the @failure of a call to @location. */
void rg_location_cache_invalidate(RgLocationCache *self, const char *table, RgLocation *location,
                                  const GError *failure);

/* Drops the locations that contradict @current, which lists all regions of @table in key order. */
void rg_location_cache_refresh(RgLocationCache *self, const char *table, const GPtrArray *current);

/* Drops the locations of @table, which saves its next call a failed attempt. */
void rg_location_cache_forget(RgLocationCache *self, const char *table);

G_END_DECLS
