/* rg-local-store.h: the store that keeps its regions as LevelDB databases in a data directory. Threads: any. */
#pragma once

#include "store/rg-store.h"

G_BEGIN_DECLS

#define RG_DEFAULT_MEMORY_BYTES ((guint64)512 << 20)
#define RG_MIN_MEMORY_BYTES ((guint64)16 << 20)

/* Zero picks the default everywhere. */
typedef struct {
  guint64 memory_bytes;     /* the process's budget; the store leaves a quarter of it for requests and replies */
  guint64 region_max_bytes; /* default: a sixteenth of the table, between 2 and 10 GiB */
  guint64 region_min_bytes; /* default: an eighth of the maximum */
  gboolean sync_always;     /* default: the WAL is synced within a second */
  guint64 feed_bytes;       /* the most WAL that is kept only for followers; default: 8 GiB */
  gboolean is_standby;      /* it takes no change but those of rg-local-standby.h */
  gboolean must_exist;      /* default: a missing or empty directory becomes a new data directory */

  /* For tests: */
  gsize page_bytes;
  gsize feed_page_bytes;
  gboolean manual; /* nothing happens in the background but what rg_local_store_maintain() does */
} RgLocalOptions;

/* Opens the data directory @dir, and holds it against other processes. A directory that is not ours, is in use or has
 * an unknown format is refused untouched. Returns: (transfer full) */
RgStore *rg_local_store_open(const char *dir, const RgLocalOptions *options, GError **error);

/* Runs the background work on the calling thread: syncs the WAL, reopens failed regions, splits, merges and compacts.
 */
void rg_local_store_maintain(RgStore *store);

/* Flushes the catalog and all regions, as the background work does once the WAL is long or damaged. */
void rg_local_store_flush(RgStore *store);

/* Continues the scrub of a @manual store for about @max_bytes. Returns whether that has ended a pass. */
gboolean rg_local_store_scrub(RgStore *store, guint64 max_bytes);

G_END_DECLS
