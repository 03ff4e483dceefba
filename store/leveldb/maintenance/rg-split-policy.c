/* A region's size on disk includes overwritten values and garbage, so it only triggers a check. The decision is based
 * on RgRegionStats, which reads the region to measure its live data. */
#include "store/leveldb/maintenance/rg-split-policy.h"

#include "store/leveldb/maintenance/rg-region-stats.h"
#include "store/rg-table-policy.h"

#define MIB ((guint64)1 << 20)
#define MIN_DEFAULT_MAX_BYTES (2048 * MIB)
#define MAX_DEFAULT_MAX_BYTES (10240 * MIB)
#define EARLY_SPLIT_BYTES (4 * MIB)
#define EMPTY_BYTES 512

enum {
  EARLY_PIECES = 8,
  EARLY_LEAST_ROWS = 64,
  MAX_PIECES = 64,
  MAX_MERGED = 64,
  MIN_GARBAGE_BYTES = 64 * 1024,
  /* Once delete markers are numerous enough to slow down scans, they are purged after a much shorter time. */
  BRIEF_MARKER_LIFE_MS = 5000,
  MIN_GARBAGE_CHECK_GAP_US = 2 * G_USEC_PER_SEC,
  GARBAGE_CHECK_BYTES_PER_US = 20,
  GARBAGE_CHECK_PERIOD_FACTOR = 10,
  GARBAGE_CHECK_CREDIT_US = G_USEC_PER_SEC, /* lets many quick checks run in one go */
  /* While writes go on, LevelDB's own compactions drop overwritten copies. Those that they leave are ours to drop. */
  QUIET_US = 5 * G_USEC_PER_SEC,
  MAX_WAIT_FOR_QUIET_US = 600 * G_USEC_PER_SEC,
  MAX_WAIT_MS = 24 * 60 * 60 * 1000,    /* keeps a far expiry from overflowing */
  BACKOFF_STEP_US = 2 * G_USEC_PER_SEC, /* for a region whose rewrite has failed */
  RETRY_US = 100 * 1000,                /* for its table's other regions */
};

typedef struct {
  RgSplitPolicy *policy;
  const RgTable *table;
  guint64 *sizes;
  guint64 max_bytes;
  guint64 min_bytes;
  gboolean may_split;
  gboolean may_split_early;
  gboolean may_merge;
  gboolean may_compact;
  gint64 now_ms;
  gint64 now_us;
} Planner;

/* Measures only a region that has been written to, or with @afresh: a flush or a compaction also changes the size. */
static guint64 measure_region(const Planner *self, guint index, gboolean afresh) {
  RgRegion *region = rg_table_region(self->table, index);
  RgRegionHistory *history = &region->history;
  guint64 rows_written = region->rows_written;
  if (rows_written != history->rows_written)
    history->written_at_us = self->now_us;
  if (afresh || !history->is_measured || rows_written != history->rows_written)
    history->bytes = rg_region_size(region);
  if (history->stats_at_us == 0 && rows_written > 0)
    history->stats_at_us = self->now_us;
  history->is_measured = TRUE;
  history->rows_written = rows_written;
  return self->sizes[index] = history->bytes;
}

static void measure(Planner *self) {
  const RgSplitPolicy *policy = self->policy;
  const RgSchema *schema = self->table->compiled->schema;
  guint64 total = 0;
  for (guint i = 0; i < self->table->regions->len; i++)
    total += measure_region(self, i, FALSE);
  guint64 own_max = rg_table_policy_max_bytes(schema);
  guint64 chosen = own_max > 0 ? own_max : policy->region_max_bytes;
  self->max_bytes = chosen ? chosen : CLAMP(total / 16, MIN_DEFAULT_MAX_BYTES, MAX_DEFAULT_MAX_BYTES);
  self->min_bytes = policy->region_min_bytes ? policy->region_min_bytes : self->max_bytes / 8;
  self->may_split = rg_switches_check_split(policy->switches, schema, NULL);
  self->may_merge = rg_switches_check_merge(policy->switches, schema, NULL);
  self->may_compact = rg_switches_may_compact(policy->switches, schema);
  self->may_split_early = self->may_split && !chosen && self->table->regions->len == 1;
}

static gboolean is_backing_off(const Planner *self, guint index) {
  return !self->policy->skip_delays && self->now_us < rg_table_region(self->table, index)->history.backoff_until_us;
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
  RgRegionHistory *history = &rg_table_region(self->table, index)->history;
  if (self->may_split && history->was_split_forbidden)
    history->next_stats_bytes = 0;
  history->was_split_forbidden = !self->may_split;
  return self->sizes[index] > MAX(limit, history->next_stats_bytes);
}

static gboolean suspects_overwrites(const RgRegion *region, guint64 size) {
  guint64 replaced = region->replaced_bytes;
  return replaced > size / 3 && replaced - region->history.replaced_at_check > size / 8 + MIN_GARBAGE_BYTES;
}

gboolean rg_split_policy_suspects_overwrites(RgRegion *region) {
  return suspects_overwrites(region, rg_region_size(region));
}

/* When the region should next be checked for garbage. */
static gint64 garbage_check_due_us(const Planner *self, guint index) {
  const RgRegion *region = rg_table_region(self->table, index);
  const RgRegionHistory *history = &region->history;
  guint64 size = self->sizes[index];
  gint64 garbage_at_ms = region->garbage_at_ms, due_us = RG_NEVER;
  if (garbage_at_ms != G_MAXINT64) {
    gint64 wait_ms = CLAMP(garbage_at_ms, 0, self->now_ms + MAX_WAIT_MS) - self->now_ms + BRIEF_MARKER_LIFE_MS + 1;
    due_us = self->now_us + wait_ms * 1000;
  }
  if (suspects_overwrites(region, size)) {
    gint64 quiet_us = MIN(history->written_at_us + QUIET_US, history->stats_at_us + MAX_WAIT_FOR_QUIET_US);
    due_us = self->policy->skip_delays ? 0 : MIN(due_us, quiet_us);
  }
  if (size < RG_MIN_CHECKED_BYTES || !self->may_compact)
    return RG_NEVER;
  if (self->policy->skip_delays)
    return due_us;
  if (history->stats_at_us != 0)
    due_us = MAX(due_us, history->stats_at_us + MIN_GARBAGE_CHECK_GAP_US + (gint64)size / GARBAGE_CHECK_BYTES_PER_US);
  gint64 paid_until_us = self->policy->checks_paid_until_us;
  return paid_until_us > self->now_us + GARBAGE_CHECK_CREDIT_US ? MAX(due_us, paid_until_us) : due_us;
}

static void pay_for_garbage_check(RgSplitPolicy *policy, gint64 started_us) {
  gint64 cost_us = (g_get_monotonic_time() - started_us) * GARBAGE_CHECK_PERIOD_FACTOR;
  gint64 known = policy->checks_paid_until_us;
  while (!atomic_compare_exchange_weak(&policy->checks_paid_until_us, &known, MAX(known, started_us) + cost_us))
    continue;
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
  return stats->markers_dropped >= RG_MANY_MARKERS && stats->bytes_kept < stats->bytes_read / 10 * 9;
}

static gboolean is_worth_compacting(const Planner *self, guint index, const RgRegionStats *stats,
                                    gboolean checks_garbage) {
  guint64 size = self->sizes[index], kept = stats->bytes_kept;
  const RgRegion *region = rg_table_region(self->table, index);
  guint64 written = stats->bytes_read + region->replaced_bytes;
  /* Some rows take far more space on disk than the stats count. To avoid compacting them forever, require a change. */
  gboolean has_changed = size > region->history.initial_bytes / 5 * 7 || written > kept * 2;
  gboolean is_bloated = size > MAX(self->max_bytes, kept) / 5 * 7;
  /* The stats count uncompressed bytes, so a compressed size does not show the overwritten copies. */
  guint64 stored = MAX(size, self->table->compiled->compress ? written : stats->bytes_read);
  gboolean is_mostly_garbage = checks_garbage && stored > kept * 2 + MIN_GARBAGE_BYTES;
  return has_many_markers(stats) || stats->has_deleted_family || (has_changed && (is_bloated || is_mostly_garbage));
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
  guint64 replaced_bytes = region->replaced_bytes;
  g_auto(RgRegionStats) stats = {0};
  gboolean done = rg_region_stats_collect(&stats, self->policy->rewriter, self->table->compiled, region,
                                          MAX(brief_ms, region->compaction_request_ms), error);
  if (checks_garbage)
    pay_for_garbage_check(self->policy, started_us);
  region->history.stats_at_us = self->now_us;
  measure_region(self, index, TRUE);

  g_autoptr(GPtrArray) split_keys = done ? rg_region_stats_split_keys(&stats, count_pieces(self, index, &stats)) : NULL;
  if (done)
    rg_table_policy_restrict_keys(self->table->compiled->schema, region->spec.start, split_keys);
  if (done && (split_keys->len > 0 || region->compaction_request_ms ||
               (self->may_compact && is_worth_compacting(self, index, &stats, checks_garbage)))) {
    request.split_keys = split_keys;
    request.boundary = self->sizes[index] > self->max_bytes ? RG_BOUNDARY_SIZE : RG_BOUNDARY_EARLY;
    request.purge_before_ms = has_many_markers(&stats) ? brief_ms : request.purge_before_ms;
    request.expected_bytes = MIN(self->sizes[index], stats.bytes_kept);
    done = rg_rewriter_run(self->policy->rewriter, &request, error);
  } else if (done && has_outgrown(self, index)) {
    region->history.next_stats_bytes = next_stats_bytes(self, self->sizes[index]);
  }
  if (done && checks_garbage)
    region->history.replaced_at_check = replaced_bytes;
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
         rg_lazy_db_check(&region->lazy_db, NULL);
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
  if (self->may_merge)
    gather_neighbours(self, &merge);
  gboolean checks_garbage = garbage_check_due_us(self, index) <= self->now_us;
  if (merge.count > 1)
    rg_rewriter_run(self->policy->rewriter, &merge, error);
  else if (checks_garbage || rg_table_region(self->table, index)->compaction_request_ms)
    split_or_compact(self, index, checks_garbage, error);
  else
    return FALSE;
  return TRUE;
}

static gint64 next_due_us(const Planner *self) {
  gint64 due_us = RG_NEVER;
  for (guint i = 0; i < self->table->regions->len; i++) {
    gint64 backoff_until_us = rg_table_region(self->table, i)->history.backoff_until_us;
    due_us = MIN(due_us, backoff_until_us > self->now_us ? backoff_until_us : garbage_check_due_us(self, i));
  }
  return due_us;
}

gint64 rg_split_policy_step(RgSplitPolicy *policy, const RgTable *table) {
  guint count = table->regions->len, chosen = count;
  g_autofree guint64 *sizes = g_new(guint64, count);
  Planner planner = {policy, table, sizes, .now_ms = rg_wal_clock_ms(policy->rewriter->data_dir->wal),
                     .now_us = g_get_monotonic_time()};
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
  if (error == NULL)
    return chosen < count ? 0 : next_due_us(&planner);
  log_failure(&planner, chosen, error);
  return planner.now_us + RETRY_US;
}
