/* rg-followed-copy.h: copies tables, and then keeps the copies up to date from the source's change feed.
 *
 * It has no state of its own on disk. The source keeps its position, under a follower's name. Each table that it has
 * made has the attribute RG_COPY_ATTRIBUTE, and it changes no table that lacks it.
 * Rows are read as the source has them now. So the destination equals the source once a step has found no changes, and
 * not at each position before that. Snapshots are not copied.
 * Threads: one call at a time. */
#pragma once

#include "clients/cli/transfer/feed/rg-feed-source.h"
#include "clients/cli/transfer/rg-copy.h"

G_BEGIN_DECLS

/* Its value identifies the copy. Once the table is complete, a space and a position follow: the table has all the
 * changes before that. */
#define RG_COPY_ATTRIBUTE "rowgate.copy"

typedef struct RgFollowedCopy RgFollowedCopy;

/* Borrows its arguments. @copy needs only its stores and its jobs, and @source reads from the first of those.
 * @tables has canonical names and ends in NULL, or is NULL for all tables and namespaces. Returns: (transfer full) */
RgFollowedCopy *rg_followed_copy_new(const RgCopy *copy, RgFeedSource *source, const char *follower,
                                     const char *const *tables);

/* Applies the next page of changes, after copying the tables that the destination lacks. It logs each such copy by
 * g_message(). After a failure or a crash, the next step goes on. Returns: (transfer full): the page. */
RgChangePage *rg_followed_copy_step(RgFollowedCopy *self, GError **error);

void rg_followed_copy_free(RgFollowedCopy *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RgFollowedCopy, rg_followed_copy_free)

G_END_DECLS
