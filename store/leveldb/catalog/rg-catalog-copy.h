/* rg-catalog-copy.h: a backup of the catalog's records in one file, so that one corrupt block of the catalog does not
 * lose every table described in it. Only `rowgate repair` reads it. It may be slightly out of date.
 * Threads: one at a time. */
#pragma once

#include "store/leveldb/region/rg-data-dir.h"
#include "store/rg-settings.h"

G_BEGIN_DECLS

gboolean rg_catalog_copy_write(const RgDataDir *data_dir, RgDb *catalog, GError **error);

/* Returns: (transfer full): the records by their keys; none if the file is missing or damaged. */
RgSettings *rg_catalog_copy_read(const RgDataDir *data_dir);

G_END_DECLS
