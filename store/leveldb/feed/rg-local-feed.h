/* rg-local-feed.h: the local store's change feed, and the bases that are being read from it. Threads: any. */
#pragma once

#include "store/leveldb/catalog/rg-catalog.h"

/* Set the first two on a zeroed feed, which borrows the catalog. */
typedef struct {
  RgCatalog *catalog;
  gsize page_bytes; /* 0: the default */

  RgLock lock;  /* guards the queue */
  GQueue bases; /* that no call is reading, the longest idle first */
} RgLocalFeed;

/* As rg_store_read_changes(). */
RgChangePage *rg_local_feed_read(RgLocalFeed *self, const RgChangeRequest *request, GError **error);

/* Call it every second. It closes abandoned bases, and saves the followers' positions. */
void rg_local_feed_maintain(RgLocalFeed *self);

void rg_local_feed_clear(RgLocalFeed *self);
