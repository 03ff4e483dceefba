/* rg-standby.h: keeps a local store, opened as a standby, equal to a server.
 * Threads: one at a time. RgStandby has a thread of its own. */
#pragma once

#include "clients/c/rg-endpoint.h"
#include "clients/cli/transfer/feed/rg-feed-source.h"

G_BEGIN_DECLS

/* Replaces all of @store with a base, and begins again if the server closes that. @request says which tables, and for
 * which follower. Returns: (transfer full): the base's last page. */
RgChangePage *rg_standby_seed(RgStore *store, RgFeedSource *source, RgChangeRequest request, GError **error);

/* Applies the next page of changes, or seeds the store if it needs that. Returns: (transfer full): the last page. */
RgChangePage *rg_standby_step(RgStore *store, RgFeedSource *source, GError **error);

typedef struct RgStandby RgStandby;

/* Takes what @primary holds, and borrows @store. It returns once the store is seeded and the primary has been tried.
 * Until then it fails on an error that no retry can cure, or without an error if @should_stop says so. Later errors go
 * to the log and the store's status. Returns: (transfer full) */
RgStandby *rg_standby_start(RgStore *store, RgEndpoint *primary, gboolean (*should_stop)(void), GError **error);

void rg_standby_stop(RgStandby *self);

/* The same, and the primary keeps nothing more for it. */
void rg_standby_stop_for_good(RgStandby *self);

G_END_DECLS
