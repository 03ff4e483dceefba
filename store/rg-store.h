/* rg-store.h: the one interface between front ends and back ends, in the terms of HBase's data model.
 *
 * Arguments are borrowed for the length of the call. A table may be named in any legal spelling. Errors are reported in
 * HBase's order: bad arguments (rg_error_is_argument()), then a missing or disabled table, then an unknown family.
 * Threads: share a store freely. Every call may block. A scanner serves one thread at a time. */
#pragma once

#include "base/rg-error.h"
#include "store/rg-admin.h"
#include "store/rg-batch.h"
#include "store/rg-feed.h"
#include "store/rg-name.h"
#include "store/rg-query.h"

G_BEGIN_DECLS

typedef struct RgStore RgStore;
typedef struct RgScanner RgScanner;

enum { RG_MAX_SPLIT_KEYS = 10000 };

/* Closes the store. Its scanners must be gone, and no call may be running. */
void rg_store_free(RgStore *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgStore, rg_store_free)

/* What only some stores can do. Ask for these, never for which back end a store is. */
typedef enum {
  RG_STORE_LOCAL_DATA = 1 << 0,      /* the data is in this process, so its status is complete and cheap to get */
  RG_STORE_STATUS = 1 << 1,          /* rg_store_get_status() works */
  RG_STORE_REGION_SIZES = 1 << 2,    /* regions report their exact size on disk */
  RG_STORE_SYSTEM_TABLES = 1 << 3,   /* `hbase:meta` is a table that can be scanned */
  RG_STORE_DISABLED_TABLES = 1 << 4, /* RgScan.even_disabled is obeyed */
  RG_STORE_CELL_TTLS = 1 << 5,       /* a raw scan returns each cell's own TTL */
} RgStoreCapability;

/* Whether the store has all of @capabilities, a set of RgStoreCapability flags. It does not block. */
gboolean rg_store_supports(RgStore *self, guint capabilities);

/* ---- Rows ---- */

/* Gives @sink exactly one row for each get, in order; it has no cells if nothing matches. Stops at the first error. */
gboolean rg_store_get(RgStore *self, RgSlice table, const RgGet *gets, guint n_gets, RgSink *sink, GError **error);

/* Applies each mutation of @batch atomically, in order where they share a row, and fills in its outcome.
 * Returns FALSE if any failed, with the first unknown outcome or else the first failure in @error; the others are still
 * applied. If the batch as a whole is refused (its arguments, the table's state), nothing is written and no mutation
 * has an error of its own. @error is retryable only if the whole batch can be repeated. */
gboolean rg_store_write(RgStore *self, RgSlice table, RgBatch *batch, GError **error);

/* Checks the name and @scan, but does not touch the table before the first fetch.
 * Returns: (transfer full): a scanner, which keeps its own copy of @scan. */
RgScanner *rg_store_scan(RgStore *self, RgSlice table, const RgScan *scan, GError **error);

/* Gives @sink the next rows, none of them empty. Once a fetch has failed after reading anything, all later ones fail
 * too: a scan never has a gap. */
gboolean rg_scanner_fetch(RgScanner *self, RgFetch *fetch, RgSink *sink, GError **error);

/* About how much memory the scanner holds between fetches. */
gsize rg_scanner_held_bytes(const RgScanner *self);

void rg_scanner_free(RgScanner *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgScanner, rg_scanner_free)

/* ---- Tables ---- */

/* Returns: (transfer full): an RgSchema for each table, in the order of rg_table_name_compare(). */
GPtrArray *rg_store_list_tables(RgStore *self, GError **error);

/* Returns: (transfer full): an RgTableStats for each table, in any order. It is cheap only with RG_STORE_LOCAL_DATA. */
GPtrArray *rg_store_list_table_stats(RgStore *self, GError **error);

/* Returns: (transfer full) */
RgSchema *rg_store_describe_table(RgStore *self, RgSlice table, GError **error);

/* The same two, but a schema may have only its name and state. A cluster tells those to whoever may use the table, and
 * for one table it needs no master. */
GPtrArray *rg_store_list_tables_in_brief(RgStore *self, GError **error);
RgSchema *rg_store_describe_table_in_brief(RgStore *self, RgSlice table, GError **error);

/* The split keys may come in any order, but must differ and not be empty. The namespace must exist. */
gboolean rg_store_create_table(RgStore *self, const RgSchema *schema, const RgSlice *split_keys, guint n_split_keys,
                               GError **error);

gboolean rg_store_change_table(RgStore *self, RgSlice table, const RgTableChange *change, GError **error);

/* ---- Namespaces ---- */

/* Returns: (transfer full): an RgNamespace for each, sorted by name. */
GPtrArray *rg_store_list_namespaces(RgStore *self, GError **error);

/* Returns: (transfer full) */
RgNamespace *rg_store_describe_namespace(RgStore *self, RgSlice name, GError **error);

/* The same two, but a namespace may have only its name, which a cluster tells to anyone. */
GPtrArray *rg_store_list_namespaces_in_brief(RgStore *self, GError **error);
RgNamespace *rg_store_describe_namespace_in_brief(RgStore *self, RgSlice name, GError **error);

gboolean rg_store_create_namespace(RgStore *self, const RgNamespace *space, GError **error);
gboolean rg_store_replace_namespace(RgStore *self, const RgNamespace *space, GError **error);
gboolean rg_store_delete_namespace(RgStore *self, RgSlice name, GError **error);

/* ---- Regions, snapshots and health ---- */

/* Returns: (transfer full): an RgRegionInfo for each region of the table, enabled or not, in key order. */
GPtrArray *rg_store_list_regions(RgStore *self, RgSlice table, GError **error);

/* Finds the region of an enabled table that holds @row now, quickly enough to be asked for every call.
 * A back end that cannot fails with RG_ERROR_UNSUPPORTED. */
gboolean rg_store_find_region(RgStore *self, RgSlice table, RgSlice row, RgArena *arena, RgRegionRange *range,
                              GError **error);

/* Returns when the change is complete, unless it asks for the background. Reads and writes go on meanwhile. */
gboolean rg_store_change_regions(RgStore *self, const RgRegionChange *change, GError **error);

/* Returns: (transfer full): an RgSnapshotInfo for each snapshot, sorted by name. */
GPtrArray *rg_store_list_snapshots(RgStore *self, GError **error);

/* @table is read only by TAKE and CLONE. */
gboolean rg_store_change_snapshot(RgStore *self, RgSnapshotAction action, RgSlice snapshot, RgSlice table,
                                  GError **error);
gboolean rg_store_change_snapshot_with(RgStore *self, RgSnapshotAction action, RgSlice snapshot, RgSlice table,
                                       const RgSnapshotOptions *options, GError **error);

/* Returns: (transfer full) */
RgSnapshotInfo *rg_store_describe_snapshot(RgStore *self, RgSlice snapshot, GError **error);

/* Returns: (transfer full): the schema in a snapshot of @table. Sets @regions as rg_store_list_regions() would, with
 * the snapshot's time as the table's. A back end that cannot read snapshots fails with RG_ERROR_UNSUPPORTED. */
RgSchema *rg_store_get_snapshot_layout(RgStore *self, RgSlice snapshot, RgSlice table, GPtrArray **regions,
                                       GError **error);

/* A back end that lacks the switch fails with RG_ERROR_UNSUPPORTED. */
gboolean rg_store_get_switch(RgStore *self, RgSwitch which, gboolean *is_on, GError **error);
gboolean rg_store_set_switch(RgStore *self, RgSwitch which, gboolean on, gboolean *was_on, GError **error);

/* Returns: (transfer full) */
RgStoreStatus *rg_store_get_status(RgStore *self, GError **error);

/* ---- The change feed. A back end that has none fails with RG_ERROR_UNSUPPORTED. ---- */

/* It never waits for a change. Fails with RG_ERROR_POSITION_EXPIRED if the position or the base is no longer kept.
 * Returns: (transfer full) */
RgChangePage *rg_store_read_changes(RgStore *self, const RgChangeRequest *request, GError **error);

/* @owner is nullable, as in RgChangeRequest. */
gboolean rg_store_remove_follower(RgStore *self, const char *name, const char *owner, GError **error);

G_END_DECLS
