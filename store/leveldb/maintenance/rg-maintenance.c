#include "store/leveldb/maintenance/rg-maintenance.h"

#include "base/rg-clock.h"
#include "store/leveldb/catalog/rg-snapshot-record.h"
#include "store/leveldb/maintenance/rg-idle-regions.h"

/* The name of the job that concerns no one table. It does the same small work however many tables there are. */
#define STORE_JOB ""
#define SNAPSHOTS_JOB "/snapshots" /* no table has such a name */

enum {
  TICK_US = 100 * 1000, /* a table's events are gathered for so long, and failed work is retried after it */
  STORE_JOB_PERIOD_US = G_USEC_PER_SEC,
  FLUSH_DONE_US = 3 * G_USEC_PER_SEC, /* by then, a flush that a write has caused has succeeded or failed */
  MIN_CLOCK_STEP_MS = 2000,
  N_REWRITE_THREADS = 2,
  SNAPSHOT_GRACE_MS = 60 * 1000, /* an expired snapshot stays so long, so that a late client is told why it fails */
  MAX_SNAPSHOT_WAIT_MS = 24 * 60 * 60 * 1000,
};

struct RgMaintenance {
  RgRewriter *rewriter;
  RgSplitPolicy policy;
  RgLocalFeed *feed;
  RgJobQueue *short_jobs;
  RgJobQueue *rewrites;

  /* For the store's job: */
  RgIdleRegions idle_regions;
  gint64 clock_offset_ms;
};

static RgTable *find_table(const RgMaintenance *self, const char *name) {
  return rg_catalog_find(self->rewriter->catalog, RG_ENTRY_TABLE, rg_slice_of_text(name));
}

static void on_table_event(gpointer data, const char *table) {
  rg_job_queue_schedule(((RgMaintenance *)data)->short_jobs, table, g_get_monotonic_time() + TICK_US);
}

void rg_maintenance_visit_snapshots(RgMaintenance *self) {
  rg_job_queue_schedule(self->rewrites, SNAPSHOTS_JOB, g_get_monotonic_time() + TICK_US);
}

void rg_maintenance_visit_all(RgMaintenance *self) {
  rg_maintenance_visit_snapshots(self);
  g_autoptr(GPtrArray) tables = rg_catalog_list(self->rewriter->catalog, RG_ENTRY_TABLE);
  for (guint i = 0; i < tables->len; i++)
    on_table_event(self, rg_table_name(tables->pdata[i]));
}

/* ---- A table's jobs ---- */

/* Replays the WAL of a region that nobody has used since a crash, so that the WAL can let go of those records.
 * Logs a new fault, and tries to reopen the region. Returns whether to try again; damage does not clear by itself. */
static gboolean recover(RgRegion *region, gboolean at_once) {
  if (!rg_lazy_db_is_open(&region->lazy_db) && rg_lazy_db_check(&region->lazy_db, NULL) &&
      rg_wal_has_unflushed(region->data_dir->wal, region->number)) {
    g_autoptr(RgDb) opened G_GNUC_UNUSED = rg_lazy_db_for_reading(&region->lazy_db, NULL);
  }
  g_autoptr(GError) fault = NULL;
  gboolean sound = rg_lazy_db_check(&region->lazy_db, &fault);
  if (!sound && !region->fault_logged) {
    rg_region_prefix_error(region, &fault);
    g_warning("%s", fault->message);
  }
  region->fault_logged = !sound;
  if (sound || fault->code != RG_ERROR_IO)
    return FALSE;
  if (at_once)
    rg_lazy_db_reset_backoff(&region->lazy_db);
  g_autoptr(RgDb) db G_GNUC_UNUSED = rg_lazy_db_for_writing(&region->lazy_db, NULL);
  return TRUE;
}

static gint64 visit_table(RgMaintenance *self, const char *name) {
  g_autoptr(RgTable) table = find_table(self, name);
  if (table == NULL)
    return RG_NEVER;
  gboolean written = FALSE, recovering = FALSE;
  for (guint i = 0; i < table->regions->len && !self->rewriter->closing; i++) {
    RgRegion *region = rg_table_region(table, i);
    written |= atomic_exchange(&region->write_reported, FALSE);
    recovering |= recover(region, self->policy.skip_delays);
  }
  gint64 now_us = g_get_monotonic_time();
  rg_job_queue_schedule(self->rewrites, name, now_us);
  return recovering ? now_us + TICK_US : written ? now_us + FLUSH_DONE_US : RG_NEVER;
}

/* Runs one step of the split policy. Returns 0 if it did some work. */
static gint64 rewrite_table(gpointer data, const char *name) {
  RgMaintenance *self = data;
  if (rg_data_dir_is_seeding(self->rewriter->data_dir)) /* or the regions that are still empty would be merged */
    return RG_NEVER;
  g_autoptr(RgTable) table = NULL; /* outlives the lock, as its last reference may remove many files */
  g_autoptr(RgTableLock) lock = rg_rewriter_try_lock_table(self->rewriter, name);
  if (lock == NULL)
    return g_get_monotonic_time() + TICK_US;
  table = find_table(self, name);
  return table ? rg_split_policy_step(&self->policy, table) : RG_NEVER;
}

/* ---- The store's job ---- */

static gint64 clock_offset_ms(void) {
  return rg_clock_now_ms() - g_get_monotonic_time() / 1000;
}

/* A delete from before the clock was set back would seem to lie in the future. */
static void bring_garbage_checks_forward(RgMaintenance *self) {
  g_autoptr(GPtrArray) tables = rg_catalog_list(self->rewriter->catalog, RG_ENTRY_TABLE);
  for (guint i = 0; i < tables->len; i++) {
    const RgTable *table = tables->pdata[i];
    for (guint j = 0; j < table->regions->len; j++) {
      if (rg_table_region(table, j)->garbage_at_ms != G_MAXINT64)
        rg_region_expect_garbage(rg_table_region(table, j), rg_clock_now_ms());
    }
  }
}

/* Jobs wait on the monotonic clock, but cells expire by the wall clock. */
static void follow_clock(RgMaintenance *self) {
  gint64 step_ms = clock_offset_ms() - self->clock_offset_ms;
  if (ABS(step_ms) < MIN_CLOCK_STEP_MS)
    return;
  self->clock_offset_ms += step_ms;
  if (step_ms < 0)
    bring_garbage_checks_forward(self);
  rg_maintenance_visit_all(self);
}

static gint64 maintain_store(RgMaintenance *self) {
  follow_clock(self);
  rg_catalog_maintain(self->rewriter->catalog);
  rg_local_feed_maintain(self->feed);
  rg_data_dir_fill_reserve(self->rewriter->data_dir);
  gboolean is_busy = rg_idle_regions_close(&self->idle_regions);
  return g_get_monotonic_time() + (is_busy ? TICK_US : STORE_JOB_PERIOD_US);
}

static gint64 expire_snapshots(RgMaintenance *self) {
  if (self->policy.keeps_snapshots || self->policy.switches->is_off[RG_SWITCH_SNAPSHOT_CLEANUP])
    return RG_NEVER;
  gint64 before_ms = rg_clock_now_ms() - SNAPSHOT_GRACE_MS;
  gint64 next_ms = rg_snapshot_records_expire(self->rewriter->catalog, before_ms);
  gint64 wait_ms = CLAMP(next_ms - before_ms, 1000, MAX_SNAPSHOT_WAIT_MS);
  return next_ms == G_MAXINT64 ? RG_NEVER : g_get_monotonic_time() + wait_ms * 1000;
}

static gint64 run_long_job(gpointer data, const char *name) {
  return g_str_equal(name, SNAPSHOTS_JOB) ? expire_snapshots(data) : rewrite_table(data, name);
}

static gint64 run_short_job(gpointer data, const char *name) {
  RgMaintenance *self = data;
  if (!g_str_equal(name, STORE_JOB))
    return visit_table(self, name);
  rg_catalog_save_copy_if_due(self->rewriter->catalog);
  return maintain_store(self);
}

/* ---- Running ---- */

void rg_maintenance_run_until_idle(RgMaintenance *self) {
  maintain_store(self);
  expire_snapshots(self);
  g_autoptr(GPtrArray) names = rg_catalog_list_names(self->rewriter->catalog, RG_ENTRY_TABLE);
  for (guint i = 0; i < names->len; i++) {
    visit_table(self, names->pdata[i]);
    while (rewrite_table(self, names->pdata[i]) == 0)
      continue;
  }
}

RgMaintenance *rg_maintenance_new(const RgSplitPolicy *policy, RgLocalFeed *feed, guint64 memory_bytes, gboolean manual,
                                  GError **error) {
  RgMaintenance *self = g_new0(RgMaintenance, 1);
  RgRewriter *rewriter = self->rewriter = policy->rewriter;
  self->policy = *policy;
  self->feed = feed;
  self->short_jobs = rg_job_queue_new(run_short_job, self);
  self->rewrites = rg_job_queue_new(run_long_job, self);
  self->idle_regions = (RgIdleRegions){rewriter->catalog, rewriter->data_dir->engine, .memory_bytes = memory_bytes};
  self->clock_offset_ms = clock_offset_ms();
  rewriter->data_dir->on_table_event = on_table_event;
  rewriter->data_dir->listener = self;
  rg_job_queue_schedule(self->short_jobs, STORE_JOB, g_get_monotonic_time() + TICK_US);
  rg_maintenance_visit_all(self);
  if (manual || (rg_job_queue_start(self->short_jobs, "rg-maintenance", 1, error) &&
                 rg_job_queue_start(self->rewrites, "rg-rewrite", N_REWRITE_THREADS, error)))
    return self;
  rg_maintenance_free(self);
  return NULL;
}

void rg_maintenance_free(RgMaintenance *self) {
  self->rewriter->closing = TRUE;
  rg_job_queue_stop(self->rewrites);
  rg_job_queue_stop(self->short_jobs);
  self->rewriter->data_dir->on_table_event = NULL;
  rg_job_queue_free(self->rewrites);
  rg_job_queue_free(self->short_jobs);
  g_free(self);
}
