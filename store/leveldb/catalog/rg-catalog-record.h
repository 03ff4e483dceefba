/* rg-catalog-record.h: the values of the catalog, as little-endian GVariants. docs/format.md has their types.
 * Decoding fails with RG_ERROR_DAMAGED. All results are (transfer full). Threads: any. */
#pragma once

#include "store/leveldb/catalog/rg-table.h"
#include "store/rg-feed.h"

GBytes *rg_catalog_record_of_namespace(const RgNamespace *space);
RgNamespace *rg_catalog_record_to_namespace(RgSlice record, GError **error);

/* A snapshot is stored as a table that never changes. */
GBytes *rg_catalog_record_of_table(const RgTable *table);
RgTable *rg_catalog_record_to_table(RgSlice record, RgDataDir *data_dir, GError **error);

/* The same in two parts: a table without regions, and where they start. The second is in @arena. */
RgTable *rg_catalog_record_to_bare_table(RgSlice record, GError **error);
const RgSplitKey *rg_catalog_record_splits(RgSlice record, RgArena *arena, guint *n_splits);

/* An amendment sets or removes the region that starts at one key of a table. It spares a rewrite from writing all the
 * regions of a large table. Its key is this byte, the table's name, a zero byte and the start key. */
enum { RG_AMENDMENT_KIND = 'r' };

/* With an empty @start, the key is a prefix of all the table's amendments. */
GString *rg_catalog_amendment_key(RgSlice table, RgSlice start);

/* The value of an amendment that sets @region. One that removes a region is empty. */
GBytes *rg_catalog_record_of_region(const RgRegion *region);

/* Pass it the catalog's entries in key order, in which amendments come before tables. It collects an amendment in
 * @amendments and returns NULL. It returns any other record, for a table amended, and then sets the nullable
 * @n_applied. */
GBytes *rg_catalog_record_read(RgSettings *amendments, RgSlice key, RgSlice value, guint *n_applied);

/* One of the catalog's records in the WAL. It borrows from the body. */
typedef struct {
  RgSlice batch;     /* for rg_db_batch_take(); a change's new value comes first */
  RgChangeKind kind; /* RG_CHANGE_ROW if it is no change for the feed; otherwise the rest is as in RgChange */
  RgSlice name, snapshot, start, end;
} RgCatalogEntry;

/* @change is nullable. */
GString *rg_catalog_entry_write(const RgChange *change, RgSlice batch);
RgCatalogEntry rg_catalog_entry_read(RgSlice body);

/* The copy is a backup of all records in one file, so that one corrupt block of the catalog does not lose every table
 * described in it. Only `rowgate repair` reads it. It may be slightly out of date. One thread at a time.
 * Returns the copy's size before compression, or 0 on failure. */
gsize rg_catalog_copy_write(const RgDataDir *data_dir, RgDb *catalog, GError **error);

/* Returns: (transfer full): the amended records by their keys; none if the file is missing or damaged. */
RgSettings *rg_catalog_copy_read(const RgDataDir *data_dir);
