/* rg-local-scanner.h: a scan of the local store.
 *
 * Between fetches a scanner keeps a row key and a snapshot of the region that it is in, even if that region has been
 * replaced since. When it leaves the region, it finds the next one by key in the table as it is then. So it returns
 * each row once, and whole, across any split or merge.
 * Threads: one at a time. */
#pragma once

#include "store/leveldb/region/rg-filter-prefetcher.h"
#include "store/leveldb/rg-local-store-private.h"
#include "store/leveldb/rows/rg-row-reader.h"
#include "store/rg-row-limit.h"

G_BEGIN_DECLS

typedef struct {
  RgScanner base;
  RgLocalStore *store;
  RgArena arena;
  RgSlice table_name;
  RgScan scan;
  GError *failure;
  gboolean finished;
  RgRowLimit limit;

  /* Where the scan resumes. An empty key is the start of the table in the scan's direction. */
  GString *position;
  gboolean position_inclusive;

  /* Progress within the row at @position, if RgScan.batch cuts it into pieces: */
  gboolean in_row;
  RgRowOffset offset;
  RgRow *pending; /* read, but not yet delivered */

  /* For the region that the scanner is in: */
  RgRegion *region;
  RgReadView view;
  guint64 incarnation;
  gint64 now;
  RgCompiledSchema *compiled;
  RgReadPlan plan;
  RgFilterRun *filter;
  RgFilterPrefetcher *prefetched; /* nullable: the matching rows of all or part of this region */

  RgFilterPrefetcher *prefetcher; /* nullable: filters the next region during fetches */
  guint64 rows_seen;
  guint64 rows_delivered;
} RgLocalScanner;

/* ---- rg-local-scanner.c: moving between regions ---- */

void rg_local_scanner_move_to(RgLocalScanner *self, RgSlice row, gboolean inclusive);
gboolean rg_local_scanner_is_past_stop(const RgLocalScanner *self, RgSlice row);

/* Checks the current state of the table, and enters the region at @position if the scanner is in none. */
gboolean rg_local_scanner_prepare(RgLocalScanner *self, GError **error);
void rg_local_scanner_leave_region(RgLocalScanner *self);

/* Ends a fetch. A scanner that has finished or failed lets go of its region. */
void rg_local_scanner_end_fetch(RgLocalScanner *self);

/* ---- rg-local-fetch.c: the rows ---- */

gboolean rg_local_scanner_fetch(RgScanner *base, RgFetch *fetch, RgSink *sink, GError **error);

G_END_DECLS
