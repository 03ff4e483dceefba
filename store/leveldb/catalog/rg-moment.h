/* rg-moment.h: read views of many regions that show one moment, and so one position in the WAL.
 * Threads: any. */
#pragma once

#include "store/leveldb/catalog/rg-catalog.h"

/* Returns: (transfer full): an RgReadView of each region, to be freed before the table. It opens the regions, which is
 * slow. So call it once before a moment, and hold the result until that has ended. */
GArray *rg_table_open_views(const RgTable *table, GError **error);

/* While a moment lasts, no write commits and the caller holds the catalog's lock. It ends with its variable. */
typedef RgCatalog RgMoment;
RgMoment *rg_moment_begin(RgCatalog *catalog);
void rg_moment_end(RgMoment *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgMoment, rg_moment_end)
