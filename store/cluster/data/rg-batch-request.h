/* rg-batch-request.h: tasks that go to one server in one request: a Get, a Mutate or a Multi. Threads: the executor's.
 */
#pragma once

#include "store/cluster/data/rg-batch-executor.h"

G_BEGIN_DECLS

typedef struct {
  RgBatchExecutor *executor;
  RgTask **tasks; /* in flight, with those of a region side by side */
  guint n_tasks;
  RgAttempt attempt;
} RgBatchRequest;

/* Whether @task needs a request of its own. A server reports one failure for a region's whole share of a batch, though
 * it may have applied some of it; and before HBase 2.4 a batch could hold no condition. */
static inline gboolean rg_task_is_unbatchable(const RgTask *task) {
  return task->not_idempotent || task->n_parts > 1;
}

/* Between them, these two settle every task. */
void rg_batch_request_send(RgBatchRequest *self);
void rg_batch_request_receive(RgBatchRequest *self);

G_END_DECLS
