/* rg-catalog.h: the namespaces, tables and snapshots of a data directory, held in memory and stored in one LevelDB.
 *
 * Every change is one synced write for one entry, which is its commit point. If that write fails, the record may or may
 * not be on disk: the commit is uncertain. Until the old record has been written back, memory keeps the old record, the
 * regions of both records stay on disk, and all row writes are refused.
 * Threads: lookups need no lock. A change holds rg_catalog_lock() from before the lookups that it depends on. */
#pragma once

#include "store/leveldb/catalog/rg-table.h"

typedef struct RgCatalog RgCatalog;

/* The first byte of a record's key. */
typedef enum { RG_ENTRY_NAMESPACE = 'n', RG_ENTRY_SNAPSHOT = 's', RG_ENTRY_TABLE = 't' } RgEntryKind;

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

/* For RG_HOLD. */
RgLock *rg_catalog_lock(RgCatalog *self);

/* These need the lock. NULL deletes the entry. Regions that only the old table had are retired and marked obsolete.
 * Maintenance is notified of a new or changed table. */
gboolean rg_catalog_commit(RgCatalog *self, RgEntryKind kind, const char *name, RgTable *table, GError **error);
gboolean rg_catalog_commit_namespace(RgCatalog *self, const char *name, const RgNamespace *space, GError **error);

/* Returns FALSE, with the cause, while a commit is uncertain. */
gboolean rg_catalog_check(RgCatalog *self, GError **error);

/* Tries to roll back an uncertain commit, and flushes the catalog if its WAL is long. Call without the lock. */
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
