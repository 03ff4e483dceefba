/* rg-idle-regions.h: closes the least recently used regions when the open ones take too much memory.
 * Threads: one at a time. */
#pragma once

#include "store/leveldb/catalog/rg-catalog.h"

/* Set the first three fields on a zeroed struct; it borrows them. */
typedef struct {
  RgCatalog *catalog;
  RgEngine *engine;
  guint64 memory_bytes; /* the store's budget */

  guint64 n_open; /* at the last call */
  gint64 next_search_us;
} RgIdleRegions;

/* Call it periodically; with few regions open it only counts them. Returns whether to call again soon. */
gboolean rg_idle_regions_close(RgIdleRegions *self);
