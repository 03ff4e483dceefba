/* rg-results.h: decodes the rows of a reply. Their cells are either inside its protobuf messages or, in the same
 * order, in the cell block that follows them. Threads: one at a time. */
#pragma once

#include "store/cluster/call/rg-attempt.h"
#include "store/hbase-wire/client.pb-c.h"

G_BEGIN_DECLS

/* Each takes the row's cells off the front of the attempt's block, and fails with a retryable error if they are not
 * there. @row borrows from the reply and from @arena. Without cells, its key is unset. */
gboolean rg_results_take(RgAttempt *attempt, const Rpc__Result *result, RgArena *arena, RgRow *row, GError **error);
gboolean rg_results_take_scanned(RgAttempt *attempt, const Rpc__ScanResponse *reply, guint index, RgArena *arena,
                                 RgRow *row, GError **error);

static inline guint rg_results_count_scanned(const Rpc__ScanResponse *reply) {
  return (guint)(reply->n_cells_per_result > 0 ? reply->n_cells_per_result : reply->n_results);
}

G_END_DECLS
