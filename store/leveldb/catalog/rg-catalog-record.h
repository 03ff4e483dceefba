/* rg-catalog-record.h: the values of the catalog, as little-endian GVariants. docs/format.md has their types.
 * Decoding fails with RG_ERROR_DAMAGED. All results are (transfer full). Threads: any. */
#pragma once

#include "store/leveldb/catalog/rg-table.h"

G_BEGIN_DECLS

GBytes *rg_catalog_record_of_namespace(const RgNamespace *space);
RgNamespace *rg_catalog_record_to_namespace(RgSlice record, GError **error);

/* A snapshot is stored as a table that never changes. */
GBytes *rg_catalog_record_of_table(const RgTable *table);
RgTable *rg_catalog_record_to_table(RgSlice record, RgDataDir *data_dir, GError **error);

G_END_DECLS
