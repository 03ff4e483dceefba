/* Opens and closes the local store. Recovery after a crash takes these steps:
 * 1. Lock the data directory and check its format. A directory that fails either check is not modified.
 * 2. Find the end of the WAL, and the databases that have unflushed records in it.
 * 3. Replay and load the catalog, which alone decides which regions exist. A region is durable before it is named
 *    there.
 * 4. Remove orphaned region directories, left by changes that did not commit or had not yet cleaned up.
 * 5. A region replays its own records when it is first used, or else in the background. So the first call waits only
 *    for its own region, and a damaged region does not stop the others. */
#include "store/leveldb/rg-local-store-private.h"

#include "base/rg-path.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/maintenance/rg-garbage-hints.h"
#include "store/leveldb/rows/rg-page.h"
#include "store/leveldb/wal/rg-wal-followers.h"

/* Of the memory budget, in sixty-fourths. Sixteen are for requests and replies, and the rest for open regions and
 * for a buffer that is being copied to LevelDB. */
enum { BUFFER_SHARE = 27, CACHE_SHARE = 6, ROW_BLOOM_SHARE = 2 };

RgTable *rg_local_find_table(RgLocalStore *self, RgSlice name, GError **error) {
  RgTable *table = rg_catalog_find(self->catalog, RG_ENTRY_TABLE, name);
  if (G_LIKELY(table != NULL))
    return table;
  g_autofree char *canonical = rg_table_name_parse(name, error);
  if (canonical == NULL)
    return NULL;
  table = rg_catalog_find(self->catalog, RG_ENTRY_TABLE, rg_slice_of_text(canonical));
  if (table == NULL)
    g_set_error(error, RG_ERROR, RG_ERROR_TABLE_NOT_FOUND, "%s: the table does not exist", canonical);
  return table;
}

RgTable *rg_local_find_enabled_table(RgLocalStore *self, RgSlice name, GError **error) {
  g_autoptr(RgTable) table = rg_local_find_table(self, name, error);
  if (table == NULL || table->compiled->schema->enabled)
    return g_steal_pointer(&table);
  g_set_error(error, RG_ERROR, RG_ERROR_TABLE_NOT_ENABLED, "%s is disabled.", rg_table_name(table));
  return NULL;
}

gboolean rg_local_check_primary(const RgLocalStore *self, GError **error) {
  return G_LIKELY(!self->options.is_standby) ||
         rg_fail(
             error, RG_ERROR_DO_NOT_RETRY,
             "This server is a standby, and takes no changes: send them to its primary, or start it without --follow");
}

/* A snapshot is never written to, so only damage counts against it. */
static gboolean check_region(RgLocalStore *self, RgEntryKind kind, RgRegion *region, GError **error) {
  g_autoptr(GError) cause = NULL;
  if (rg_lazy_db_probe(&region->lazy_db, &cause) || (kind == RG_ENTRY_SNAPSHOT && cause->code != RG_ERROR_DAMAGED))
    return rg_scrub_check_region(self->scrub, region, error);
  g_propagate_error(error, g_steal_pointer(&cause));
  return rg_region_prefix_error(region, error);
}

static void count_regions(RgLocalStore *self, RgEntryKind kind, RgStoreStatus *status, GError **first) {
  g_autoptr(GPtrArray) tables = rg_catalog_list(self->catalog, kind);
  for (guint i = 0; i < tables->len; i++) {
    const RgTable *table = tables->pdata[i];
    for (guint j = 0; j < table->regions->len; j++) {
      status->faulty_regions += !check_region(self, kind, rg_table_region(table, j), *first ? NULL : first);
      status->pending_compactions += rg_region_is_compacting(rg_table_region(table, j));
    }
  }
}

static void inspect_regions(RgLocalStore *self, RgStoreStatus *status) {
  g_autoptr(GError) first = NULL;
  if (rg_wal_check(self->data_dir->wal, &first) && rg_catalog_check(self->catalog, &first))
    rg_scrub_check_catalog(self->scrub, &first);
  count_regions(self, RG_ENTRY_TABLE, status, &first);
  count_regions(self, RG_ENTRY_SNAPSHOT, status, &first);
  status->fault = first ? g_strdup(first->message) : NULL;
}

static RgStoreStatus *get_status(RgStore *store, GError **error G_GNUC_UNUSED) {
  RgLocalStore *self = rg_local(store);
  RgEngineUsage usage = rg_engine_usage(self->data_dir->engine);
  RgStoreStatus *status = rg_store_status_new();
  status->cluster_id = g_strdup(self->data_dir->cluster_id);
  status->memory_budget_bytes = self->options.memory_bytes;
  status->memtable_bytes = usage.buffer_bytes;
  status->cache_bytes = usage.cache_bytes;
  status->disk_free_bytes = rg_disk_free_bytes(self->data_dir->path);
  status->wal_backlog_bytes = rg_wal_backlog_bytes(self->data_dir->wal);
  status->pending_compactions = usage.queued_jobs;
  status->write_stalls = usage.stalls;
  status->write_stall_us = usage.stall_us;
  inspect_regions(self, status);
  rg_rewriter_get_status(&self->rewriter, status);
  rg_wal_list_followers(self->data_dir->wal, status->followers);
  rg_standby_state_describe(&self->standby, status);
  return status;
}

static RgChangePage *read_changes(RgStore *store, const RgChangeRequest *request, GError **error) {
  return rg_local_feed_read(&rg_local(store)->feed, request, error);
}

static gboolean remove_follower(RgStore *store, const char *name, const char *owner, GError **error) {
  RgDataDir *data_dir = rg_local(store)->data_dir;
  gboolean removed = rg_wal_remove_follower(data_dir->wal, name, owner, error);
  rg_engine_maintain_wal(data_dir->engine);
  return removed;
}

static void store_free(RgStore *store) {
  RgLocalStore *self = rg_local(store);
  g_clear_pointer(&self->scrub, rg_scrub_free);
  if (self->maintenance != NULL) {
    rg_maintenance_free(self->maintenance);
    rg_local_feed_clear(&self->feed);
    rg_wal_maintain_followers(self->data_dir->wal);
    rg_catalog_fold_amendments(self->catalog);
    rg_catalog_maintain(self->catalog);
    rg_catalog_save_copy(self->catalog);
    /* Flush, so that the next start has no WAL to replay, and a corrupted WAL cannot lose data. */
    rg_engine_flush_all(self->data_dir->engine);
    rg_garbage_hints_save(self->data_dir, self->catalog);
  }
  rg_standby_state_clear(&self->standby);
  g_clear_pointer(&self->catalog, rg_catalog_free);
  g_clear_pointer(&self->data_dir, rg_data_dir_free);
  rg_rewriter_clear(&self->rewriter);
  g_free(self);
}

static guint capabilities(RgStore *store G_GNUC_UNUSED) {
  return RG_STORE_LOCAL_DATA | RG_STORE_STATUS | RG_STORE_REGION_SIZES | RG_STORE_DISABLED_TABLES | RG_STORE_CELL_TTLS;
}

static const RgStoreMethods methods = {
    .get = rg_local_get,
    .write = rg_local_write,
    .scan = rg_local_scan,
    .list_tables = rg_local_list_tables,
    .list_table_stats = rg_local_list_table_stats,
    .describe_table = rg_local_describe_table,
    .create_table = rg_local_create_table,
    .change_table = rg_local_change_table,
    .list_namespaces = rg_local_list_namespaces,
    .create_namespace = rg_local_create_namespace,
    .replace_namespace = rg_local_replace_namespace,
    .delete_namespace = rg_local_delete_namespace,
    .list_regions = rg_local_list_regions,
    .find_region = rg_local_find_region,
    .change_regions = rg_local_change_regions,
    .list_snapshots = rg_local_list_snapshots,
    .change_snapshot = rg_local_change_snapshot,
    .get_status = get_status,
    .capabilities = capabilities,
    .free = store_free,
    .get_snapshot_layout = rg_local_get_snapshot_layout,
    .get_switch = rg_local_get_switch,
    .set_switch = rg_local_set_switch,
    .read_changes = read_changes,
    .remove_follower = remove_follower,
};

static gboolean check_seeded(const RgLocalStore *self, GError **error) {
  return self->options.is_standby || !rg_data_dir_is_seeding(self->data_dir) ||
         rg_fail(error, RG_ERROR_DO_NOT_RETRY,
                 "%s is a standby that has only a part of its primary's data. Start it with --follow to finish",
                 self->data_dir->path);
}

RgStore *rg_local_store_open(const char *dir, const RgLocalOptions *options, GError **error) {
  if (!rg_path_check_local(dir, error))
    return NULL;
  RgLocalStore *self = g_new0(RgLocalStore, 1);
  g_autoptr(RgStore) store = &self->base;
  store->methods = &methods;
  self->options = *options;
  self->options.memory_bytes =
      options->memory_bytes ? MAX(options->memory_bytes, RG_MIN_MEMORY_BYTES) : RG_DEFAULT_MEMORY_BYTES;
  self->options.page_bytes = options->page_bytes ? options->page_bytes : RG_DEFAULT_PAGE_BYTES;

  guint64 part = self->options.memory_bytes / 64;
  RgDataDirOptions dir_options = {options->must_exist ? RG_DATA_DIR_EXISTING : RG_DATA_DIR_CREATE,
                                  part * BUFFER_SHARE,
                                  part * CACHE_SHARE,
                                  !options->manual,
                                  self->options.page_bytes,
                                  options->feed_bytes};
  self->data_dir = rg_data_dir_open(dir, &dir_options, error);
  if (self->data_dir == NULL || !check_seeded(self, error))
    return NULL;
  if (options->is_standby)
    rg_wal_limit_clock(self->data_dir->wal, 0);
  self->data_dir->row_bloom_budget_bytes = (gssize)(part * ROW_BLOOM_SHARE);
  rg_switches_load(&self->switches, self->data_dir->path);
  self->catalog = rg_catalog_open(self->data_dir, FALSE, error);
  if (self->catalog == NULL || !rg_catalog_remove_orphans(self->catalog, error))
    return NULL;
  rg_data_dir_fill_reserve(self->data_dir); /* before any write can fill the disk */
  self->rewriter = (RgRewriter){self->data_dir, .catalog = self->catalog};
  RgSplitPolicy policy = {&self->rewriter,
                          options->region_max_bytes,
                          options->region_min_bytes,
                          &self->switches,
                          .keeps_snapshots = options->is_standby,
                          .skip_delays = options->manual};
  self->feed = (RgLocalFeed){self->catalog, .page_bytes = options->feed_page_bytes};
  rg_garbage_hints_load(self->data_dir, self->catalog);
  self->maintenance = rg_maintenance_new(&policy, &self->feed, self->options.memory_bytes, options->manual, error);
  /* The scrub comes last, as it reports to maintenance. */
  self->scrub = self->maintenance ? rg_scrub_new(self->data_dir, self->catalog, options->manual, error) : NULL;
  return self->scrub ? g_steal_pointer(&store) : NULL;
}

void rg_local_store_maintain(RgStore *store) {
  rg_wal_maintain(rg_local(store)->data_dir->wal, G_MAXUINT64);
  rg_maintenance_run_until_idle(rg_local(store)->maintenance);
}

void rg_local_store_flush(RgStore *store) {
  rg_engine_flush_all(rg_local(store)->data_dir->engine);
}

gboolean rg_local_store_scrub(RgStore *store, guint64 max_bytes) {
  return rg_scrub_run(rg_local(store)->scrub, max_bytes);
}
