/* rg-ranges.h: runs a job on each region of a table, a few at a time.
 * Threads: any. */
#pragma once

#include "clients/cli/transfer/rg-progress.h"
#include "store/rg-query.h"

G_BEGIN_DECLS

/* Called on several threads at once. */
typedef gboolean (*RgRangeJob)(const RgScan *scan, const void *data, GError **error);

/* Calls @job once for each key range between @splits (GBytes), with @scan restricted to that range. Uses up to
 * @n_threads threads, including the caller's. After the first failure, no further range is started. */
gboolean rg_for_each_range(const GPtrArray *splits, const RgScan *scan, guint n_threads, RgRangeJob job,
                           const void *data, RgProgress *progress, GError **error);

G_END_DECLS
