/* rg-split-policy.h: decides which regions to split, merge or major-compact, and runs those rewrites.
 * Threads: the caller holds the table's RgTableLock. */
#pragma once

#include "store/leveldb/catalog/rg-switches.h"
#include "store/leveldb/maintenance/rg-job-queue.h"
#include "store/leveldb/maintenance/rg-region-rewrite.h"

/* A smaller region is never checked for garbage. */
enum { RG_MIN_CHECKED_BYTES = 16 * 1024 };

/* Set all but the last field. */
typedef struct {
  RgRewriter *rewriter;
  guint64 region_max_bytes; /* 0: derived from the table's size */
  guint64 region_min_bytes; /* 0: an eighth of the maximum */
  const RgSwitches *switches;
  gboolean keeps_snapshots;            /* even expired ones, as in a standby, whose source deletes them */
  gboolean skip_delays;                /* for tests: waits for nothing but the wall clock */
  _Atomic gint64 checks_paid_until_us; /* each garbage check adds a multiple of its duration, to limit their share */
} RgSplitPolicy;

/* Runs @table's most urgent split, merge, compaction or garbage check, and returns 0. If none is due, or after logging
 * a failure, returns when to call again if nothing else changes: a time of g_get_monotonic_time(), or RG_NEVER. */
gint64 rg_split_policy_step(RgSplitPolicy *policy, const RgTable *table);

/* Whether so much of @region has been overwritten that it should be checked for garbage. */
gboolean rg_split_policy_suspects_overwrites(RgRegion *region);
