/* rg-change-log.h: logs each change of a schema, a namespace or a snapshot, and each truncation, with who asked.
 * It sits below the front ends and the permission checks, so that none of them can go round it.
 * Threads: attach it before the store is shared; any may then make changes. */
#pragma once

#include "store/rg-store.h"

G_BEGIN_DECLS

/* Returns: (transfer full) (nullable): the client for whom this thread is working. */
typedef char *RgShowClient(void);

/* Replaces the methods of @store that make such changes. Reads and writes of rows cost no more than before. */
void rg_change_log_attach(RgStore *store, RgShowClient *show_client);

G_END_DECLS
