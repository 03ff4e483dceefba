/* rg-split-policy.h: decides which regions to split, merge or major-compact, and runs those rewrites.
 * Threads: the caller holds RgRewriter.lock. */
#pragma once

#include "store/leveldb/maintenance/rg-region-rewrite.h"

/* Set all but the last field. */
typedef struct {
  RgRewriter *rewriter;
  guint64 region_max_bytes;     /* 0: derived from the table's size */
  guint64 region_min_bytes;     /* 0: an eighth of the maximum */
  gboolean skip_delays;         /* for tests: ignores @next_garbage_check_us, and the backoff after a failure */
  gint64 next_garbage_check_us; /* garbage checks wait until then, so that they take only a small share of the time */
} RgSplitPolicy;

/* Runs @table's most urgent split, merge or compaction. Returns FALSE if none was due, or after logging a failure. */
gboolean rg_split_policy_step(RgSplitPolicy *policy, const RgTable *table);
