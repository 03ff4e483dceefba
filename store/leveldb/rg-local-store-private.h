/* rg-local-store-private.h: what the files of the local store share. The methods are those of rg-backend.h.
 * Threads: any. Lock order: RgTableLock, a region's row locks, rg_catalog_lock(), RgLazyDb.opening. */
#pragma once

#include "store/leveldb/catalog/rg-switches.h"
#include "store/leveldb/maintenance/rg-maintenance.h"
#include "store/leveldb/maintenance/rg-scrub.h"
#include "store/leveldb/rg-local-store.h"
#include "store/leveldb/rows/rg-edit.h"
#include "store/rg-backend.h"

/* About the most memory that the rows of one commit take. */
enum { RG_MAX_CHUNK_BYTES = 4 * 1024 * 1024 };

typedef struct {
  RgEditor *editor; /* nullable */

  RgLock lock;              /* guards the rest */
  RgFollowerInfo *progress; /* nullable, as is @fault */
  gint64 reported_at_us;
  char *fault;
} RgStandbyState;

typedef struct {
  RgStore base;
  RgLocalOptions options; /* with the memory and the page size filled in */
  RgDataDir *data_dir;
  RgCatalog *catalog;
  RgSwitches switches;
  RgRewriter rewriter;
  RgMaintenance *maintenance;
  RgScrub *scrub;
  RgLocalFeed feed;
  RgStandbyState standby;
} RgLocalStore;

static inline RgLocalStore *rg_local(RgStore *store) {
  return (RgLocalStore *)store;
}

/* Finds a table by any spelling of its name. Returns: (transfer full) */
RgTable *rg_local_find_table(RgLocalStore *self, RgSlice name, GError **error);
RgTable *rg_local_find_enabled_table(RgLocalStore *self, RgSlice name, GError **error);

/* Fails in a standby. Each method that changes data asks first. */
gboolean rg_local_check_primary(const RgLocalStore *self, GError **error);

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

/* rg-local-standby.c */
void rg_standby_state_describe(RgStandbyState *self, RgStoreStatus *status);
void rg_standby_state_clear(RgStandbyState *self);

/* rg-local-tables.c */
/* This is slow for many regions, so call it without the catalog's lock.
 * Returns: (transfer full): an empty table that is on the disk but not in the catalog. */
RgTable *rg_local_make_table(RgLocalStore *self, const RgSchema *schema, gboolean enabled, const RgSplitKey *splits,
                             guint n_splits, GError **error);
/* Needs the catalog's lock. It also sets the table's state to that of @schema. */
gboolean rg_local_commit_schema(RgLocalStore *self, const RgTable *table, RgChangeKind kind, const RgSchema *schema,
                                GError **error);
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
/* Applies a TRUNCATE_REGION, whatever the table's regions are here. */
gboolean rg_local_truncate_range(RgLocalStore *self, const RgChange *change, GError **error);
GPtrArray *rg_local_describe_regions(const RgTable *table);
GPtrArray *rg_local_list_regions(RgStore *store, const char *name, GError **error);
gboolean rg_local_find_region(RgStore *store, RgSlice name, RgSlice row, RgArena *arena, RgRegionRange *span,
                              GError **error);
gboolean rg_local_change_regions(RgStore *store, const RgRegionChange *change, GError **error);

/* rg-local-snapshots.c */
/* These make what a TAKE_SNAPSHOT commits, or a CLONE_SNAPSHOT or a RESTORE_SNAPSHOT. Returns: (transfer full) */
RgTable *rg_local_copy_to_snapshot(RgLocalStore *self, const RgChange *change, GError **error);
RgTable *rg_local_copy_from_snapshot(RgLocalStore *self, const RgChange *change, GError **error);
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
