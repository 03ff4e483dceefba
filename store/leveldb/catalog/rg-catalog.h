/* rg-catalog.h: the namespaces, tables and snapshots of a data directory, in memory and in one LevelDB.
 *
 * A change is one synced write of one record, and is the commit point of whatever it describes. If the write fails,
 * nobody knows whether the disk has it. The catalog is then in doubt: memory keeps the old record, the regions of both
 * records stay, and no row may be written, until the old record has been written again.
 * Threads: any may look things up. Whoever changes the catalog holds its lock from the lookups that the change rests
 * on. */
#pragma once

#include "store/leveldb/catalog/rg-table.h"

G_BEGIN_DECLS

typedef struct RgCatalog RgCatalog;

/* The first byte of a record's key. */
typedef enum { RG_ENTRY_NAMESPACE = 'n', RG_ENTRY_SNAPSHOT = 's', RG_ENTRY_TABLE = 't' } RgEntryKind;

/* Borrows @data_dir. With @read_only, neither the catalog nor its regions ever write. Returns: (transfer full) */
RgCatalog *rg_catalog_open(RgDataDir *data_dir, gboolean read_only, GError **error);
void rg_catalog_free(RgCatalog *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgCatalog, rg_catalog_free)

/* Returns: (transfer full) (nullable): the table with this canonical name, or the snapshot. */
RgTable *rg_catalog_find(RgCatalog *self, RgEntryKind kind, RgSlice name);

/* Returns: (transfer full): the names of one kind, in no order. */
GPtrArray *rg_catalog_list_names(RgCatalog *self, RgEntryKind kind);

/* Returns: (transfer full): an RgTable for each table, or each snapshot, in no order. */
GPtrArray *rg_catalog_list(RgCatalog *self, RgEntryKind kind);

/* Returns: (transfer full) (nullable): a copy. */
RgNamespace *rg_catalog_find_namespace(RgCatalog *self, RgSlice name);

/* For RG_HOLD. */
RgLock *rg_catalog_lock(RgCatalog *self);

/* These need the lock. NULL deletes the entry. The regions that only the old table had are retired and doomed. */
gboolean rg_catalog_commit(RgCatalog *self, RgEntryKind kind, const char *name, RgTable *table, GError **error);
gboolean rg_catalog_commit_namespace(RgCatalog *self, const char *name, const RgNamespace *space, GError **error);

/* Returns FALSE, with the cause, while the catalog is in doubt. */
gboolean rg_catalog_check(RgCatalog *self, GError **error);

/* Tries to end a doubt, and keeps the catalog's log short. Call without the lock. */
void rg_catalog_maintain(RgCatalog *self);

/* Brings the spare copy up to date, if the disk allows. One thread at a time. */
void rg_catalog_save_copy(RgCatalog *self);

/* Removes the region directories that no record names, but only if every named one is there: a catalog that has lost
 * its latest records would otherwise cost their data. */
gboolean rg_catalog_remove_orphans(RgCatalog *self, GError **error);

G_END_DECLS
