/* rg-merge-history.h: the parents of the regions that clients have lately merged, which hbase:meta shows. As in HBase,
 * the record is temporary: the oldest are forgotten beyond 1 MiB, and all at a restart. Threads: any. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct RgMergeHistory RgMergeHistory;

RgMergeHistory *rg_merge_history_new(void);
void rg_merge_history_free(RgMergeHistory *self);

/* Takes references to the merged region's @name and to @parents, an array of GBytes that must not change any more. */
void rg_merge_history_add(RgMergeHistory *self, GBytes *name, GPtrArray *parents);

/* Returns: (transfer full) (nullable): the parents of the region @name. */
GPtrArray *rg_merge_history_find(RgMergeHistory *self, GBytes *name);

G_END_DECLS
