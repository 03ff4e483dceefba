/* A region's size on disk includes overwritten values and garbage, so it only triggers a check. The decision is based
 * on RgRegionStats, which reads the region to measure its live data. */
#include "store/leveldb/maintenance/rg-split-policy.h"

#include "base/rg-clock.h"
#include "store/leveldb/maintenance/rg-region-stats.h"

#define MIB ((guint64)1 << 20)
#define MIN_DEFAULT_MAX_BYTES (256 * MIB)
#define MAX_DEFAULT_MAX_BYTES (10240 * MIB)
#define EARLY_SPLIT_BYTES (4 * MIB)
#define EMPTY_BYTES 512

enum {
  EARLY_PIECES = 8,
  EARLY_LEAST_ROWS = 64,
  MAX_PIECES = 64,
  MAX_MERGED = 64,
  /* Once delete markers are numerous enough to slow down scans, they are purged after a much shorter time. */
  MANY_MARKERS = 1000,
  BRIEF_MARKER_LIFE_MS = 5000,
  MIN_GARBAGE_CHECK_GAP_MS = 2000,
  GARBAGE_CHECK_BYTES_PER_MS = 20000,
  GARBAGE_CHECK_PERIOD_FACTOR = 10,
  BACKOFF_STEP_US = 2 * G_USEC_PER_SEC,
};

typedef struct {
  RgSplitPolicy *policy;
  const RgTable *table;
  guint64 *sizes;
  guint64 max_bytes;
  guint64 min_bytes;
  gboolean may_split;
  gboolean may_split_early;
  gint64 now_ms;
} Planner;

static void measure(Planner *self) {
  const RgSplitPolicy *policy = self->policy;
  const RgSettings *settings = self->table->compiled->schema->attributes;
  guint64 total = 0;
  for (guint i = 0; i < self->table->regions->len; i++)
    total += self->sizes[i] = rg_region_size(rg_table_region(self->table, i));
  gint64 own_max = rg_settings_get_number(settings, "MAX_FILESIZE", 0);
  guint64 chosen = own_max > 0 ? (guint64)own_max : policy->region_max_bytes;
  self->max_bytes = chosen ? chosen : CLAMP(total / 16, MIN_DEFAULT_MAX_BYTES, MAX_DEFAULT_MAX_BYTES);
  self->min_bytes = policy->region_min_bytes ? policy->region_min_bytes : self->max_bytes / 8;
  self->may_split = rg_settings_get_flag(settings, "SPLIT_ENABLED", TRUE);
  self->may_split_early = self->may_split && !chosen && self->table->regions->len == 1;
}

static gboolean is_backing_off(const Planner *self, guint index) {
  return !self->policy->skip_delays &&
         g_get_monotonic_time() < rg_table_region(self->table, index)->history.backoff_until_us;
}

static void log_failure(const Planner *self, guint index, const GError *error) {
  RgRegionHistory *history = &rg_table_region(self->table, index)->history;
  if (history->n_failures == 0 && error->code != RG_ERROR_BUSY)
    g_warning("Cannot rebalance table %s for now: %s", rg_table_name(self->table), error->message);
  history->n_failures = MIN(history->n_failures + 1, 30);
  history->backoff_until_us = g_get_monotonic_time() + (gint64)history->n_failures * BACKOFF_STEP_US;
}

static RgRewriteRequest request_for(const Planner *self, guint index) {
  return (RgRewriteRequest){self->table, index, 1, .purge_before_ms = self->now_ms - RG_MARKER_LIFE_MS};
}

/* ---- Splits and major compactions ---- */

static gboolean has_outgrown(const Planner *self, guint index) {
  guint64 limit = self->may_split_early ? EARLY_SPLIT_BYTES : self->max_bytes;
  return self->sizes[index] > MAX(limit, rg_table_region(self->table, index)->history.next_stats_bytes);
}

static gboolean needs_garbage_check(const Planner *self, guint index) {
  const RgRegion *region = rg_table_region(self->table, index);
  gint64 gap_ms = MIN_GARBAGE_CHECK_GAP_MS + (gint64)(self->sizes[index] / GARBAGE_CHECK_BYTES_PER_MS);
  return region->garbage_at_ms < self->now_ms - BRIEF_MARKER_LIFE_MS &&
         self->now_ms >= region->history.stats_at_ms + gap_ms &&
         (self->policy->skip_delays || g_get_monotonic_time() >= self->policy->next_garbage_check_us);
}

static guint count_pieces(const Planner *self, guint index, const RgRegionStats *stats) {
  guint64 size = self->sizes[index], max = self->max_bytes;
  gboolean is_full =
      stats->bytes_kept > max / 5 * 4 || rg_table_region(self->table, index)->history.initial_bytes > max;
  if (self->may_split && size > max && is_full)
    return CLAMP(MIN(size, stats->bytes_kept) / (max / 4 * 3 + 1) + 1, 2, MAX_PIECES);
  gboolean is_early = self->may_split_early && stats->bytes_kept > EARLY_SPLIT_BYTES / 2;
  return is_early && stats->samples->len >= EARLY_LEAST_ROWS ? EARLY_PIECES : 1;
}

static gboolean has_many_markers(const RgRegionStats *stats) {
  return stats->markers_dropped >= MANY_MARKERS && stats->bytes_kept < stats->bytes_read / 10 * 9;
}

static gboolean is_worth_compacting(const Planner *self, guint index, const RgRegionStats *stats,
                                    gboolean checks_garbage) {
  guint64 size = self->sizes[index], kept = stats->bytes_kept;
  guint64 initial = rg_table_region(self->table, index)->history.initial_bytes;
  /* Some rows take far more space on disk than the stats count. To avoid compacting them forever, require a change. */
  gboolean has_changed = size > initial / 5 * 7 || stats->bytes_read > kept * 2;
  gboolean is_bloated = size > MAX(self->max_bytes, kept) / 5 * 7;
  gboolean is_mostly_garbage = checks_garbage && MAX(size, stats->bytes_read) > kept * 2 + MIB / 4;
  return has_many_markers(stats) || (has_changed && (is_bloated || is_mostly_garbage));
}

/* The size at which to collect stats again for a region that needed no rewrite. */
static guint64 next_stats_bytes(const Planner *self, guint64 size) {
  if (size <= self->max_bytes)
    return MIN(size * 2, self->max_bytes);
  guint64 bloated = self->max_bytes / 5 * 7;
  return size <= bloated ? bloated : size + size / 4;
}

static gboolean split_or_compact(const Planner *self, guint index, gboolean checks_garbage, GError **error) {
  RgRegion *region = rg_table_region(self->table, index);
  RgRewriteRequest request = request_for(self, index);
  gint64 brief_ms = self->now_ms - BRIEF_MARKER_LIFE_MS, started_us = g_get_monotonic_time();
  gint64 suspected_ms = checks_garbage ? atomic_exchange(&region->garbage_at_ms, G_MAXINT64) : G_MAXINT64;
  g_auto(RgRegionStats) stats = {0};
  gboolean done = rg_region_stats_collect(&stats, self->policy->rewriter, self->table->compiled, region,
                                          MAX(brief_ms, region->compaction_request_ms), error);
  if (checks_garbage)
    self->policy->next_garbage_check_us =
        started_us + (g_get_monotonic_time() - started_us) * GARBAGE_CHECK_PERIOD_FACTOR;
  region->history.stats_at_ms = self->now_ms;

  g_autoptr(GPtrArray) split_keys = done ? rg_region_stats_split_keys(&stats, count_pieces(self, index, &stats)) : NULL;
  if (done && (split_keys->len > 0 || region->compaction_request_ms ||
               is_worth_compacting(self, index, &stats, checks_garbage))) {
    request.split_keys = split_keys;
    request.boundary = self->sizes[index] > self->max_bytes ? RG_BOUNDARY_SIZE : RG_BOUNDARY_EARLY;
    request.purge_before_ms = has_many_markers(&stats) ? brief_ms : request.purge_before_ms;
    request.expected_bytes = MIN(self->sizes[index], stats.bytes_kept);
    done = rg_rewriter_run(self->policy->rewriter, &request, error);
  } else if (done && has_outgrown(self, index)) {
    region->history.next_stats_bytes = next_stats_bytes(self, self->sizes[index]);
  }
  rg_region_expect_garbage(region, done ? stats.garbage_at_ms : suspected_ms);
  return done;
}

/* ---- Merges ---- */

/* A region with a pending compaction request counts at its compacted size, so that one rewrite can do both jobs. */
static guint64 size_for_merging(const Planner *self, guint index) {
  RgRegion *region = rg_table_region(self->table, index);
  RgRegionHistory *history = &region->history;
  gint64 request_ms = region->compaction_request_ms;
  if (request_ms == 0)
    return self->sizes[index];
  if (history->measured_request_ms != request_ms) {
    g_auto(RgRegionStats) stats = {0};
    gboolean read =
        rg_region_stats_collect(&stats, self->policy->rewriter, self->table->compiled, region, request_ms, NULL);
    history->measured_request_ms = request_ms;
    history->bytes_after_compaction = read ? stats.bytes_kept : self->sizes[index];
    history->bytes_before_compaction = self->sizes[index];
  }
  guint64 grown = self->sizes[index] - MIN(self->sizes[index], history->bytes_before_compaction);
  return MIN(self->sizes[index], history->bytes_after_compaction + grown);
}

/* The result stays well below the maximum, or it would soon split again. */
static gboolean may_join(const Planner *self, guint64 run_bytes, guint index) {
  RgRegion *region = rg_table_region(self->table, index);
  guint64 size = size_for_merging(self, index);
  guint64 small = region->spec.boundary == RG_BOUNDARY_EARLY ? EMPTY_BYTES : self->min_bytes;
  return MIN(run_bytes, size) < small && run_bytes + size <= self->max_bytes / 5 * 3 && !is_backing_off(self, index) &&
         rg_region_check(region, NULL);
}

/* Extends @request over the neighbours that should join its region. */
static void gather_neighbours(const Planner *self, RgRewriteRequest *request) {
  for (guint next = request->first + 1; next < self->table->regions->len && request->count < MAX_MERGED; next++) {
    if (rg_table_region(self->table, next)->spec.boundary == RG_BOUNDARY_USER)
      return;
    if (request->count == 1)
      request->expected_bytes = size_for_merging(self, request->first);
    if (!may_join(self, request->expected_bytes, next))
      return;
    request->expected_bytes += size_for_merging(self, next);
    request->count++;
  }
}

/* ---- Choosing ---- */

/* Returns whether there was anything to do for the region. */
static gboolean merge_or_compact(const Planner *self, guint index, GError **error) {
  RgRewriteRequest merge = request_for(self, index);
  if (rg_settings_get_flag(self->table->compiled->schema->attributes, "MERGE_ENABLED", TRUE))
    gather_neighbours(self, &merge);
  gboolean checks_garbage = needs_garbage_check(self, index);
  if (merge.count > 1)
    rg_rewriter_run(self->policy->rewriter, &merge, error);
  else if (checks_garbage || rg_table_region(self->table, index)->compaction_request_ms)
    split_or_compact(self, index, checks_garbage, error);
  else
    return FALSE;
  return TRUE;
}

gboolean rg_split_policy_step(RgSplitPolicy *policy, const RgTable *table) {
  guint count = table->regions->len, chosen = count;
  g_autofree guint64 *sizes = g_new(guint64, count);
  Planner planner = {policy, table, sizes, .now_ms = rg_clock_now_ms()};
  measure(&planner);

  g_autoptr(GError) error = NULL;
  for (guint i = 0; i < count; i++) {
    if (has_outgrown(&planner, i) && !is_backing_off(&planner, i) && (chosen == count || sizes[i] > sizes[chosen]))
      chosen = i;
  }
  if (chosen < count)
    split_or_compact(&planner, chosen, FALSE, &error);
  for (guint i = 0; chosen == count && i < count; i++) {
    if (!is_backing_off(&planner, i) && merge_or_compact(&planner, i, &error))
      chosen = i;
  }
  if (error != NULL)
    log_failure(&planner, chosen, error);
  return chosen < count && error == NULL;
}
