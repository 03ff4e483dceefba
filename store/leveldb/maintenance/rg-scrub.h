/* rg-scrub.h: a slow background pass over the WAL, the catalog and every region, which finds damage in data that nobody
 * reads. It opens no database, and holds no region, so it delays no other work. What it finds in a region stands
 * until a later pass finds that region sound. The position is saved, so a pass continues after a restart.
 * Threads: any. */
#pragma once

#include "store/leveldb/catalog/rg-catalog.h"

typedef struct RgScrub RgScrub;

/* Borrows both. With @manual, no thread is started. Returns: (transfer full) */
RgScrub *rg_scrub_new(RgDataDir *data_dir, RgCatalog *catalog, gboolean manual, GError **error);
void rg_scrub_free(RgScrub *self);

/* Return FALSE, with the cause, if the scrub has found the catalog or @region damaged or unreadable. */
gboolean rg_scrub_check_catalog(RgScrub *self, GError **error);
gboolean rg_scrub_check_region(RgScrub *self, const RgRegion *region, GError **error);

/* For a @manual scrub: continues the pass on the calling thread and without pauses, until about @max_bytes have been
 * read. Returns whether the pass has ended. */
gboolean rg_scrub_run(RgScrub *self, guint64 max_bytes);
