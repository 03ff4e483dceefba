/* rg-remote-slow-log.h: the slow log of the server behind a remote store. Any other store fails with
 * RG_ERROR_UNSUPPORTED. Threads: any. */
#pragma once

#include "store/rg-store.h"
#include "thrift/rg-generated.h"

G_BEGIN_DECLS

/* Returns: (transfer full): an Hb2TOnlineLogRecord for each call that passes @filter, newest first. */
GPtrArray *rg_remote_list_slow_calls(RgStore *store, Hb2TLogQueryFilter *filter, GError **error);

gboolean rg_remote_clear_slow_calls(RgStore *store, GError **error);

G_END_DECLS
