/* rg-wal-followers.h: reading the log in order, and keeping it for those who do.
 *
 * 1. A reader sees only synced records, so a power cut takes back nothing that it has seen.
 * 2. A position is good only in the history that wrote the byte before it, and any record that it lies within. A
 *    restored or replaced log refuses it.
 * 3. The segments after a named follower's position are kept, as are those that anyone has read in the last half
 *    minute. A position holds the log until a later one is on the disk.
 * 4. Such segments take at most the limit, and a third of the disk's free space. Beyond that, the oldest positions
 *    expire. Reading then fails with RG_ERROR_POSITION_EXPIRED, and never skips a record.
 * Threads: any. */
#pragma once

#include "store/leveldb/wal/rg-wal.h"
#include "store/rg-feed.h"

G_BEGIN_DECLS

#define RG_DEFAULT_FEED_BYTES ((guint64)8 << 30)

/* Call it before the log is maintained. 0 is the default. */
void rg_wal_limit_feed(RgWal *self, guint64 max_bytes);

/* ---- Reading ---- */

/* The end of the log, which may not be synced yet. No later record is committed before @now_ms. */
RgPosition rg_wal_now(RgWal *self, gint64 *now_ms);

gboolean rg_wal_find_oldest(RgWal *self, RgPosition *oldest, GError **error);

/* Calls @each with the records from @position on, for about @max_bytes, and advances @position past them. While it
 * runs, @position is at that record's start. Sets @bytes_left to those that are synced and not yet read. */
gboolean rg_wal_read(RgWal *self, RgPosition *position, gsize max_bytes, RgWalRecordFunc each, gpointer data,
                     guint64 *bytes_left, GError **error);

/* ---- Named followers. An @owner may use only the names that it has added; NULL may use any. ---- */

/* Unsets @position if there is no such follower. */
gboolean rg_wal_find_follower(RgWal *self, const char *name, const char *owner, RgPosition *position, GError **error);

/* A new follower is on the disk before this returns. */
gboolean rg_wal_set_follower(RgWal *self, const char *name, const char *owner, RgPosition position, GError **error);

gboolean rg_wal_remove_follower(RgWal *self, const char *name, const char *owner, GError **error);

/* Adds an RgFollowerInfo for each, in the order of their names. */
void rg_wal_list_followers(RgWal *self, GPtrArray *infos);

/* Call it every second. It saves the positions if the disk allows, and logs those that have expired.
 * Returns whether the log should be maintained, as it is kept for someone or has been until now. */
gboolean rg_wal_maintain_followers(RgWal *self);

G_END_DECLS
