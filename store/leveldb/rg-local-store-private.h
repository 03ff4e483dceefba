/* rg-local-store-private.h: what the files of the local store share. The methods are those of rg-backend.h.
 * Threads: any. Lock order: RgTableLock, a region's row locks, rg_catalog_lock(), RgLazyDb.opening. */
#pragma once

#include "store/leveldb/catalog/rg-switches.h"
#include "store/leveldb/maintenance/rg-maintenance.h"
#include "store/leveldb/maintenance/rg-scrub.h"
#include "store/leveldb/rg-local-store.h"
#include "store/rg-backend.h"

typedef struct {
  RgStore base;
  RgLocalOptions options; /* with the memory and the page size filled in */
  RgDataDir *data_dir;
  RgCatalog *catalog;
  RgSwitches switches;
  RgRewriter rewriter;
  RgMaintenance *maintenance;
  RgScrub *scrub;
} RgLocalStore;

static inline RgLocalStore *rg_local(RgStore *store) {
  return (RgLocalStore *)store;
}

/* Finds a table by any spelling of its name. Returns: (transfer full) */
RgTable *rg_local_find_table(RgLocalStore *self, RgSlice name, GError **error);
RgTable *rg_local_find_enabled_table(RgLocalStore *self, RgSlice name, GError **error);

/* Fails unless a table could be created under this canonical name. */
gboolean rg_local_check_new_table(RgLocalStore *self, const char *name, GError **error);

/* Logs what the store keeps of @schema without obeying it, if anything. */
void rg_local_log_warning(const RgSchema *schema);

/* The most that one row may take in memory. */
static inline gsize rg_local_max_row_bytes(const RgLocalStore *self) {
  return self->options.memory_bytes / 4;
}

/* rg-local-get.c, rg-local-write.c, rg-local-scanner.c */
gboolean rg_local_get(RgStore *store, RgSlice table, const RgGet *gets, guint n_gets, RgSink *sink, GError **error);
gboolean rg_local_write(RgStore *store, RgSlice table, RgBatch *batch, GError **error);
RgScanner *rg_local_scan(RgStore *store, RgSlice table, const RgScan *scan, GError **error);

/* rg-local-tables.c */
GPtrArray *rg_local_list_tables(RgStore *store, GError **error);
GPtrArray *rg_local_list_table_stats(RgStore *store, GError **error);
RgSchema *rg_local_describe_table(RgStore *store, const char *name, GError **error);
gboolean rg_local_create_table(RgStore *store, const RgSchema *schema, const RgSlice *split_keys, guint n_split_keys,
                               GError **error);
gboolean rg_local_change_table(RgStore *store, const char *name, const RgTableChange *change, GError **error);

/* rg-local-namespaces.c */
GPtrArray *rg_local_list_namespaces(RgStore *store, GError **error);
gboolean rg_local_create_namespace(RgStore *store, const RgNamespace *space, GError **error);
gboolean rg_local_replace_namespace(RgStore *store, const RgNamespace *space, GError **error);
gboolean rg_local_delete_namespace(RgStore *store, const char *name, GError **error);

/* rg-local-regions.c */
GPtrArray *rg_local_describe_regions(const RgTable *table);
GPtrArray *rg_local_list_regions(RgStore *store, const char *name, GError **error);
gboolean rg_local_find_region(RgStore *store, RgSlice name, RgSlice row, RgArena *arena, RgRegionRange *span,
                              GError **error);
gboolean rg_local_change_regions(RgStore *store, const RgRegionChange *change, GError **error);

/* rg-local-snapshots.c */
/* @source, the table that it must have been taken from, is nullable. Returns: (transfer full) */
RgTable *rg_local_find_snapshot(RgLocalStore *self, const char *name, const char *source, GError **error);
RgSchema *rg_local_get_snapshot_layout(RgStore *store, const char *name, const char *table, GPtrArray **regions,
                                       GError **error);
GPtrArray *rg_local_list_snapshots(RgStore *store, GError **error);
gboolean rg_local_change_snapshot(RgStore *store, RgSnapshotAction action, const char *name, const char *table,
                                  const RgSnapshotOptions *options, GError **error);

/* rg-local-switches.c */
gboolean rg_local_get_switch(RgStore *store, RgSwitch which, gboolean *is_on, GError **error);
gboolean rg_local_set_switch(RgStore *store, RgSwitch which, gboolean on, gboolean *was_on, GError **error);
