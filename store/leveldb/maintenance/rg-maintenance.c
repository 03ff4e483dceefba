#include "store/leveldb/maintenance/rg-maintenance.h"

#include "base/rg-clock.h"

enum { TICK_US = 100 * 1000, MEMORY_PER_OPEN_REGION = 256 * 1024 };

struct RgSteward {
  RgRewriter *rewriter;
  RgBalance balance; /* guarded by the rewriter's lock */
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
    rg_db_slot_hurry(&region->slot);
  g_autoptr(RgDb) db G_GNUC_UNUSED = rg_db_slot_for_writing(&region->slot, NULL);
}

/* Reopens regions with a fault, and closes idle ones while more than @may_stay_open are open. */
static void look_after_regions(RgSteward *self, const RgTable *table, gint64 *may_stay_open) {
  for (guint i = 0; i < table->regions->len && !self->rewriter->closing; i++) {
    RgRegion *region = rg_table_region(table, i);
    recover(region, self->balance.impatient);
    guint64 calls = region->rows_read + region->rows_written;
    gboolean is_idle = calls == region->history.calls_seen;
    region->history.calls_seen = calls;
    if (rg_db_slot_is_open(&region->slot) && --*may_stay_open < 0 && is_idle)
      rg_region_close(region);
  }
}

/* Gives each table one step. Returns whether any had work. */
static gboolean go_round(RgSteward *self) {
  RgRewriter *rewriter = self->rewriter;
  rg_catalog_tend(rewriter->catalog);
  if (!rg_catalog_check(rewriter->catalog, NULL))
    return FALSE;
  rg_folder_fill_reserve(rewriter->folder);

  gboolean worked = FALSE;
  gint64 may_stay_open = self->max_open_regions;
  g_autoptr(GPtrArray) names = rg_catalog_list_names(rewriter->catalog, RG_ENTRY_TABLE);
  for (guint i = 0; i < names->len && !rewriter->closing; i++) {
    g_autoptr(RgTable) table = NULL; /* outlives the lock, as its last reference may remove many files */
    RG_HOLD(&rewriter->lock);
    table = rg_catalog_find(rewriter->catalog, RG_ENTRY_TABLE, rg_slice_of_text(names->pdata[i]));
    if (table == NULL)
      continue;
    look_after_regions(self, table, &may_stay_open);
    worked |= rg_balance_step(&self->balance, table);
  }
  return worked;
}

void rg_steward_work_off(RgSteward *self) {
  while (go_round(self) && !self->rewriter->closing)
    continue;
}

static void rest(RgSteward *self) {
  RG_HOLD(&self->lock);
  if (!self->rewriter->closing)
    rg_cond_wait_until(&self->stop, &self->lock, g_get_monotonic_time() + TICK_US);
}

static void *run(void *data) {
  RgSteward *self = data;
  pthread_setname_np(pthread_self(), "rg-steward");
  gint64 next_copy_us = 0;
  for (rest(self); !self->rewriter->closing;) {
    if (g_get_monotonic_time() >= next_copy_us) {
      rg_catalog_save_copy(self->rewriter->catalog);
      next_copy_us = g_get_monotonic_time() + G_USEC_PER_SEC;
    }
    if (!go_round(self))
      rest(self);
  }
  return NULL;
}

/* Nothing is known of the garbage from before this start. Expiry and deleted families need no write to make more. */
static void suspect_old_garbage(RgCatalog *catalog) {
  g_autoptr(GPtrArray) tables = rg_catalog_list(catalog, RG_ENTRY_TABLE);
  for (guint i = 0; i < tables->len; i++) {
    const RgTable *table = tables->pdata[i];
    gboolean suspect = table->shape->last_family_id > table->shape->n_families;
    for (guint j = 0; j < table->shape->n_families; j++)
      suspect |= table->shape->families[j].rules.ttl_ms != G_MAXINT64;
    for (guint j = 0; suspect && j < table->regions->len; j++)
      rg_region_expect_garbage(rg_table_region(table, j), rg_clock_now_ms());
  }
}

RgSteward *rg_steward_new(const RgBalance *balance, guint64 memory_bytes, gboolean manual) {
  RgSteward *self = g_new0(RgSteward, 1);
  self->rewriter = balance->rewriter;
  self->balance = *balance;
  self->max_open_regions = (gint64)(memory_bytes / MEMORY_PER_OPEN_REGION);
  suspect_old_garbage(self->rewriter->catalog);
  self->has_thread = !manual;
  if (self->has_thread && pthread_create(&self->thread, NULL, run, self) != 0)
    g_error("Cannot start a thread");
  return self;
}

void rg_steward_free(RgSteward *self) {
  self->rewriter->closing = TRUE;
  {
    RG_HOLD(&self->lock);
    rg_cond_broadcast(&self->stop);
  }
  if (self->has_thread)
    pthread_join(self->thread, NULL);
  g_free(self);
}
