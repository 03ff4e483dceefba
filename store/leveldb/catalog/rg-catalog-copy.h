/* rg-catalog-copy.h: a spare copy of the catalog's records in one file. Only a repair reads it: one damaged block of
 * the catalog would otherwise cost every table that it describes. It may lag behind by a moment.
 * Threads: one at a time. */
#pragma once

#include "store/leveldb/region/rg-data-dir.h"
#include "store/rg-settings.h"

G_BEGIN_DECLS

gboolean rg_catalog_copy_write(const RgDataDir *data_dir, RgDb *catalog, GError **error);

/* Returns: (transfer full): the records by their keys; none if the file is missing or damaged. */
RgSettings *rg_catalog_copy_read(const RgDataDir *data_dir);

G_END_DECLS
