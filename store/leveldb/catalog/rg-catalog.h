/* rg-catalog.h: the namespaces, tables and snapshots of a data directory, held in memory and stored in one LevelDB.
 *
 * Every change is one record in the WAL, which is its commit point. Memory changes as soon as that is appended. No
 * change that depends on it can be more durable than it, as the WAL is one sequence; and the regions that it replaces
 * stay on the disk until it is synced.
 * Threads: lookups need no lock. A change holds rg_catalog_lock() from before the lookups that it depends on. */
#pragma once

#include "store/leveldb/catalog/rg-table.h"
#include "store/rg-feed.h"

typedef struct RgCatalog RgCatalog;

/* The first byte of a record's key. */
typedef enum {
  RG_ENTRY_NAMESPACE = 'n',
  RG_ENTRY_PENDING_SNAPSHOT = 'p', /* a table without regions; see rg-snapshot-record.h */
  RG_ENTRY_SNAPSHOT = 's',
  RG_ENTRY_TABLE = 't',
} RgEntryKind;

/* Borrows @data_dir. With @read_only, neither the catalog nor its regions ever write. Returns: (transfer full) */
RgCatalog *rg_catalog_open(RgDataDir *data_dir, gboolean read_only, GError **error);
void rg_catalog_free(RgCatalog *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgCatalog, rg_catalog_free)

/* Returns: (transfer full) (nullable): the table with this canonical name, or the snapshot. */
RgTable *rg_catalog_find(RgCatalog *self, RgEntryKind kind, RgSlice name);

/* Returns: (transfer full): the names of one kind, sorted. */
GPtrArray *rg_catalog_list_names(RgCatalog *self, RgEntryKind kind);

/* Returns: (transfer full): an RgTable for each table, or each snapshot, in no order. */
GPtrArray *rg_catalog_list(RgCatalog *self, RgEntryKind kind);

/* Returns: (transfer full) (nullable): a copy. */
RgNamespace *rg_catalog_find_namespace(RgCatalog *self, RgSlice name);

RgDataDir *rg_catalog_data_dir(RgCatalog *self);

/* For RG_HOLD. */
RgLock *rg_catalog_lock(RgCatalog *self);

/* These need the lock. NULL deletes the entry. Regions that only the old table had are retired and marked obsolete.
 * Maintenance is notified of a new or changed table. If only the sync fails, the change has been made.
 * @change tells the feed of it, by its kind, names and range. It is NULL if the commit changes no data. */
gboolean rg_catalog_commit(RgCatalog *self, RgEntryKind kind, const char *name, RgTable *table, const RgChange *change,
                           GError **error);
gboolean rg_catalog_commit_namespace(RgCatalog *self, const RgChange *change, GError **error);

/* rg_catalog_commit() in two steps, of which the second needs no lock. */
gboolean rg_catalog_apply(RgCatalog *self, RgEntryKind kind, const char *name, RgTable *table, const RgChange *change,
                          GError **error);
gboolean rg_catalog_sync(RgCatalog *self, GError **error);

/* Appends a record that only sets the WAL's origin. Call it without the lock. */
gboolean rg_catalog_log_origin(RgCatalog *self, RgPosition origin, GError **error);

/* Returns FALSE, with the cause, while the catalog's database cannot be flushed. Changes can still be made. */
gboolean rg_catalog_check(RgCatalog *self, GError **error);

/* Reopens the database if it has a fault. Call without the lock. */
void rg_catalog_maintain(RgCatalog *self);

/* Writes each amended table's record whole, if the disk allows, so that a stopped store has no amendments. */
void rg_catalog_fold_amendments(RgCatalog *self);

/* Updates the backup copy if it is stale and the disk allows. One thread at a time. */
void rg_catalog_save_copy(RgCatalog *self);

/* The same, but a large copy is saved only after enough changes or enough time to pay for it. */
void rg_catalog_save_copy_if_due(RgCatalog *self);

/* Removes the region directories that no record refers to. Removes nothing if a referenced one is missing: the catalog
 * may then have lost its latest records, and the apparent orphans may hold live data. */
gboolean rg_catalog_remove_orphans(RgCatalog *self, GError **error);

/* The part of that which lets the WAL drop their records. */
void rg_catalog_forget_orphans(RgCatalog *self);
