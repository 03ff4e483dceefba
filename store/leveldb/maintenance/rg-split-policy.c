/* A region's size on disk counts overwritten copies and garbage. So it only raises a suspicion; a census decides. */
#include "store/leveldb/maintenance/rg-split-policy.h"

#include "base/rg-clock.h"
#include "store/leveldb/maintenance/rg-region-stats.h"

#define MIB ((guint64)1 << 20)
#define LEAST_DEFAULT_MAX_BYTES (256 * MIB)
#define MOST_DEFAULT_MAX_BYTES (10240 * MIB)
#define EARLY_SPLIT_BYTES (4 * MIB)
#define EMPTY_BYTES 512

enum {
  EARLY_PIECES = 8,
  EARLY_LEAST_ROWS = 64,
  MOST_PIECES = 64,
  MOST_MERGED = 64,
  /* Where so many markers have built up that scans wade through them, they live only briefly. */
  MANY_MARKERS = 1000,
  BRIEF_MARKER_LIFE_MS = 5000,
  LEAST_REVIEW_GAP_MS = 2000,
  REVIEW_BYTES_PER_MS = 20000,
  REST_PER_REVIEW = 10,
  REST_AFTER_FAILURE_US = 2 * G_USEC_PER_SEC,
};

typedef struct {
  RgBalance *balance;
  const RgTable *table;
  guint64 *sizes;
  guint64 max_bytes;
  guint64 min_bytes;
  gboolean may_split;
  gboolean may_split_early;
  gint64 now_ms;
} Step;

static void measure(Step *self) {
  const RgBalance *balance = self->balance;
  const RgSettings *settings = self->table->shape->schema->attributes;
  guint64 total = 0;
  for (guint i = 0; i < self->table->regions->len; i++)
    total += self->sizes[i] = rg_region_size(rg_table_region(self->table, i));
  gint64 own_max = rg_settings_get_number(settings, "MAX_FILESIZE", 0);
  guint64 chosen = own_max > 0 ? (guint64)own_max : balance->region_max_bytes;
  self->max_bytes = chosen ? chosen : CLAMP(total / 16, LEAST_DEFAULT_MAX_BYTES, MOST_DEFAULT_MAX_BYTES);
  self->min_bytes = balance->region_min_bytes ? balance->region_min_bytes : self->max_bytes / 8;
  self->may_split = rg_settings_get_flag(settings, "SPLIT_ENABLED", TRUE);
  self->may_split_early = self->may_split && !chosen && self->table->regions->len == 1;
}

static gboolean is_resting(const Step *self, guint index) {
  return !self->balance->impatient &&
         g_get_monotonic_time() < rg_table_region(self->table, index)->history.resting_until_us;
}

static void log_failure(const Step *self, guint index, const GError *error) {
  RgRegionHistory *history = &rg_table_region(self->table, index)->history;
  if (history->n_failures == 0 && error->code != RG_ERROR_BUSY)
    g_warning("Cannot rebalance table %s for now: %s", rg_table_name(self->table), error->message);
  history->n_failures = MIN(history->n_failures + 1, 30);
  history->resting_until_us = g_get_monotonic_time() + (gint64)history->n_failures * REST_AFTER_FAILURE_US;
}

static RgRebuild request_for(const Step *self, guint index) {
  return (RgRebuild){self->table, index, 1, .ripe_before_ms = self->now_ms - RG_MARKER_LIFE_MS};
}

/* ---- Splits and sweeps ---- */

static gboolean has_outgrown(const Step *self, guint index) {
  guint64 limit = self->may_split_early ? EARLY_SPLIT_BYTES : self->max_bytes;
  return self->sizes[index] > MAX(limit, rg_table_region(self->table, index)->history.next_census_bytes);
}

static gboolean is_due_for_review(const Step *self, guint index) {
  const RgRegion *region = rg_table_region(self->table, index);
  gint64 gap_ms = LEAST_REVIEW_GAP_MS + (gint64)(self->sizes[index] / REVIEW_BYTES_PER_MS);
  return region->garbage_at_ms < self->now_ms - BRIEF_MARKER_LIFE_MS &&
         self->now_ms >= region->history.counted_at_ms + gap_ms &&
         (self->balance->impatient || g_get_monotonic_time() >= self->balance->next_review_us);
}

static guint count_pieces(const Step *self, guint index, const RgCensus *census) {
  guint64 size = self->sizes[index], max = self->max_bytes;
  gboolean is_full = census->bytes_kept > max / 5 * 4 || rg_table_region(self->table, index)->history.birth_bytes > max;
  if (self->may_split && size > max && is_full)
    return CLAMP(MIN(size, census->bytes_kept) / (max / 4 * 3 + 1) + 1, 2, MOST_PIECES);
  gboolean is_early = self->may_split_early && census->bytes_kept > EARLY_SPLIT_BYTES / 2;
  return is_early && census->samples->len >= EARLY_LEAST_ROWS ? EARLY_PIECES : 1;
}

static gboolean has_many_markers(const RgCensus *census) {
  return census->markers_dropped >= MANY_MARKERS && census->bytes_kept < census->bytes_read / 10 * 9;
}

static gboolean is_worth_sweeping(const Step *self, guint index, const RgCensus *census, gboolean reviewed) {
  guint64 size = self->sizes[index], kept = census->bytes_kept;
  guint64 birth = rg_table_region(self->table, index)->history.birth_bytes;
  /* Some rows take much more on disk than a census counts: sweep those only if the region has changed. */
  gboolean has_changed = size > birth / 5 * 7 || census->bytes_read > kept * 2;
  gboolean is_bloated = size > MAX(self->max_bytes, kept) / 5 * 7;
  gboolean is_hollow = reviewed && MAX(size, census->bytes_read) > kept * 2 + MIB / 4;
  return has_many_markers(census) || (has_changed && (is_bloated || is_hollow));
}

/* The size at which a region that was left as it is gets its next census. */
static guint64 next_census_bytes(const Step *self, guint64 size) {
  if (size <= self->max_bytes)
    return MIN(size * 2, self->max_bytes);
  guint64 bloated = self->max_bytes / 5 * 7;
  return size <= bloated ? bloated : size + size / 4;
}

static gboolean examine(const Step *self, guint index, gboolean reviewed, GError **error) {
  RgRegion *region = rg_table_region(self->table, index);
  RgRebuild request = request_for(self, index);
  gint64 brief_ms = self->now_ms - BRIEF_MARKER_LIFE_MS, started_us = g_get_monotonic_time();
  gint64 suspected_ms = reviewed ? atomic_exchange(&region->garbage_at_ms, G_MAXINT64) : G_MAXINT64;
  g_auto(RgCensus) census = {0};
  gboolean done = rg_census_take(&census, self->balance->rewriter, self->table->shape, region,
                                 MAX(brief_ms, region->sweep_before_ms), error);
  if (reviewed)
    self->balance->next_review_us = started_us + (g_get_monotonic_time() - started_us) * REST_PER_REVIEW;
  region->history.counted_at_ms = self->now_ms;

  g_autoptr(GPtrArray) cuts = done ? rg_census_cuts(&census, count_pieces(self, index, &census)) : NULL;
  if (done && (cuts->len > 0 || region->sweep_before_ms || is_worth_sweeping(self, index, &census, reviewed))) {
    request.cuts = cuts;
    request.boundary = self->sizes[index] > self->max_bytes ? RG_BOUNDARY_SIZE : RG_BOUNDARY_EARLY;
    request.ripe_before_ms = has_many_markers(&census) ? brief_ms : request.ripe_before_ms;
    request.expected_bytes = MIN(self->sizes[index], census.bytes_kept);
    done = rg_rebuild(self->balance->rewriter, &request, error);
  } else if (done && has_outgrown(self, index)) {
    region->history.next_census_bytes = next_census_bytes(self, self->sizes[index]);
  }
  rg_region_expect_garbage(region, done ? census.garbage_at_ms : suspected_ms);
  return done;
}

/* ---- Merges ---- */

/* A region that awaits a sweep counts with what will be left of it, so that one rebuild does both. */
static guint64 size_for_merging(const Step *self, guint index) {
  RgRegion *region = rg_table_region(self->table, index);
  RgRegionHistory *history = &region->history;
  gint64 wish = region->sweep_before_ms;
  if (wish == 0)
    return self->sizes[index];
  if (history->counted_wish != wish) {
    g_auto(RgCensus) census = {0};
    gboolean read = rg_census_take(&census, self->balance->rewriter, self->table->shape, region, wish, NULL);
    history->counted_wish = wish;
    history->bytes_after_wish = read ? census.bytes_kept : self->sizes[index];
    history->bytes_before_wish = self->sizes[index];
  }
  guint64 grown = self->sizes[index] - MIN(self->sizes[index], history->bytes_before_wish);
  return MIN(self->sizes[index], history->bytes_after_wish + grown);
}

/* The result stays well below the maximum, or it would soon split again. */
static gboolean may_join(const Step *self, guint64 run_bytes, guint index) {
  RgRegion *region = rg_table_region(self->table, index);
  guint64 size = size_for_merging(self, index);
  guint64 small = region->spec.boundary == RG_BOUNDARY_EARLY ? EMPTY_BYTES : self->min_bytes;
  return MIN(run_bytes, size) < small && run_bytes + size <= self->max_bytes / 5 * 3 && !is_resting(self, index) &&
         rg_region_check(region, NULL);
}

/* Extends @request over the neighbours that should join its region. */
static void gather_neighbours(const Step *self, RgRebuild *request) {
  for (guint next = request->first + 1; next < self->table->regions->len && request->count < MOST_MERGED; next++) {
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
static gboolean tend_region(const Step *self, guint index, GError **error) {
  RgRebuild merge = request_for(self, index);
  if (rg_settings_get_flag(self->table->shape->schema->attributes, "MERGE_ENABLED", TRUE))
    gather_neighbours(self, &merge);
  gboolean reviewed = is_due_for_review(self, index);
  if (merge.count > 1)
    rg_rebuild(self->balance->rewriter, &merge, error);
  else if (reviewed || rg_table_region(self->table, index)->sweep_before_ms)
    examine(self, index, reviewed, error);
  else
    return FALSE;
  return TRUE;
}

gboolean rg_balance_step(RgBalance *balance, const RgTable *table) {
  guint count = table->regions->len, chosen = count;
  g_autofree guint64 *sizes = g_new(guint64, count);
  Step step = {balance, table, sizes, .now_ms = rg_clock_now_ms()};
  measure(&step);

  g_autoptr(GError) error = NULL;
  for (guint i = 0; i < count; i++) {
    if (has_outgrown(&step, i) && !is_resting(&step, i) && (chosen == count || sizes[i] > sizes[chosen]))
      chosen = i;
  }
  if (chosen < count)
    examine(&step, chosen, FALSE, &error);
  for (guint i = 0; chosen == count && i < count; i++) {
    if (!is_resting(&step, i) && tend_region(&step, i, &error))
      chosen = i;
  }
  if (error != NULL)
    log_failure(&step, chosen, error);
  return chosen < count && error == NULL;
}
