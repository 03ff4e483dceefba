/* rg-wal-changes.h: turns records of the WAL into changes. Threads: any. */
#pragma once

#include "store/leveldb/wal/rg-wal.h"
#include "store/rg-feed.h"

/* Adds the changes that @request wants to @page, from the page's position on, for about @max_bytes of the log. Sets the
 * page's position, time and lag. */
gboolean rg_wal_read_changes(RgWal *wal, const RgChangeRequest *request, RgChangePage *page, gsize max_bytes,
                             GError **error);
