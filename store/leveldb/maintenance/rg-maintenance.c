#include "store/leveldb/maintenance/rg-maintenance.h"

#include "base/rg-clock.h"

enum { TICK_US = 100 * 1000, MEMORY_PER_OPEN_REGION = 256 * 1024 };

struct RgMaintenance {
  RgRewriter *rewriter;
  RgSplitPolicy policy; /* guarded by the rewriter's lock */
  gint64 max_open_regions;
  pthread_t thread;
  gboolean has_thread;
  RgLock lock;
  RgCond stop;
};

static void recover(RgRegion *region, gboolean at_once) {
  g_autoptr(GError) fault = NULL;
  gboolean sound = rg_region_check(region, &fault);
  if (!sound && !region->history.fault_logged)
    g_warning("%s", fault->message);
  region->history.fault_logged = !sound;
  if (sound || fault->code != RG_ERROR_IO)
    return;
  if (at_once)
    rg_lazy_db_reset_backoff(&region->lazy_db);
  g_autoptr(RgDb) db G_GNUC_UNUSED = rg_lazy_db_for_writing(&region->lazy_db, NULL);
}

/* Reopens regions with a fault, and closes idle ones while more than @may_stay_open are open. */
static void maintain_regions(RgMaintenance *self, const RgTable *table, gint64 *may_stay_open) {
  for (guint i = 0; i < table->regions->len && !self->rewriter->closing; i++) {
    RgRegion *region = rg_table_region(table, i);
    recover(region, self->policy.skip_delays);
    guint64 calls = region->rows_read + region->rows_written;
    gboolean is_idle = calls == region->history.calls_seen;
    region->history.calls_seen = calls;
    if (rg_lazy_db_is_open(&region->lazy_db) && --*may_stay_open < 0 && is_idle)
      rg_region_close(region);
  }
}

/* Runs one step of the split policy on each table. Returns whether any had work. */
static gboolean maintain_tables(RgMaintenance *self) {
  RgRewriter *rewriter = self->rewriter;
  rg_catalog_maintain(rewriter->catalog);
  if (!rg_catalog_check(rewriter->catalog, NULL))
    return FALSE;
  rg_data_dir_fill_reserve(rewriter->data_dir);

  gboolean worked = FALSE;
  gint64 may_stay_open = self->max_open_regions;
  g_autoptr(GPtrArray) names = rg_catalog_list_names(rewriter->catalog, RG_ENTRY_TABLE);
  for (guint i = 0; i < names->len && !rewriter->closing; i++) {
    g_autoptr(RgTable) table = NULL; /* outlives the lock, as its last reference may remove many files */
    RG_HOLD(&rewriter->lock);
    table = rg_catalog_find(rewriter->catalog, RG_ENTRY_TABLE, rg_slice_of_text(names->pdata[i]));
    if (table == NULL)
      continue;
    maintain_regions(self, table, &may_stay_open);
    worked |= rg_split_policy_step(&self->policy, table);
  }
  return worked;
}

void rg_maintenance_run_until_idle(RgMaintenance *self) {
  while (maintain_tables(self) && !self->rewriter->closing)
    continue;
}

static void wait_for_tick(RgMaintenance *self) {
  RG_HOLD(&self->lock);
  if (!self->rewriter->closing)
    rg_cond_wait_until(&self->stop, &self->lock, g_get_monotonic_time() + TICK_US);
}

static void *run(void *data) {
  RgMaintenance *self = data;
  pthread_setname_np(pthread_self(), "rg-maintenance");
  gint64 next_copy_us = 0;
  for (wait_for_tick(self); !self->rewriter->closing;) {
    if (g_get_monotonic_time() >= next_copy_us) {
      rg_catalog_save_copy(self->rewriter->catalog);
      next_copy_us = g_get_monotonic_time() + G_USEC_PER_SEC;
    }
    if (!maintain_tables(self))
      wait_for_tick(self);
  }
  return NULL;
}

/* Garbage estimates are not persisted. TTLs and deleted families make garbage without any new write, so schedule a
 * check of the tables that have either. */
static void schedule_garbage_checks(RgCatalog *catalog) {
  g_autoptr(GPtrArray) tables = rg_catalog_list(catalog, RG_ENTRY_TABLE);
  for (guint i = 0; i < tables->len; i++) {
    const RgTable *table = tables->pdata[i];
    gboolean suspect = table->compiled->last_family_id > table->compiled->n_families;
    for (guint j = 0; j < table->compiled->n_families; j++)
      suspect |= table->compiled->families[j].rules.ttl_ms != G_MAXINT64;
    for (guint j = 0; suspect && j < table->regions->len; j++)
      rg_region_expect_garbage(rg_table_region(table, j), rg_clock_now_ms());
  }
}

RgMaintenance *rg_maintenance_new(const RgSplitPolicy *policy, guint64 memory_bytes, gboolean manual) {
  RgMaintenance *self = g_new0(RgMaintenance, 1);
  self->rewriter = policy->rewriter;
  self->policy = *policy;
  self->max_open_regions = (gint64)(memory_bytes / MEMORY_PER_OPEN_REGION);
  schedule_garbage_checks(self->rewriter->catalog);
  self->has_thread = !manual;
  if (self->has_thread && pthread_create(&self->thread, NULL, run, self) != 0)
    g_error("Cannot start a thread");
  return self;
}

void rg_maintenance_free(RgMaintenance *self) {
  self->rewriter->closing = TRUE;
  {
    RG_HOLD(&self->lock);
    rg_cond_broadcast(&self->stop);
  }
  if (self->has_thread)
    pthread_join(self->thread, NULL);
  g_free(self);
}
