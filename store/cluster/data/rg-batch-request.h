/* rg-batch-request.h: the tasks of a round that go to one server in one Get, Mutate or Multi request.
 * Threads: that of the executor. */
#pragma once

#include "store/cluster/data/rg-batch-executor.h"

G_BEGIN_DECLS

typedef struct {
  RgBatchExecutor *executor;
  RgTask **tasks; /* in flight, with those of a region side by side */
  guint n_tasks;
  RgAttempt attempt;
} RgBatchRequest;

/* Whether @task needs a request of its own. A server reports one failure for all of a region's actions in a Multi,
 * although it may have applied some; and before HBase 2.4 a batch could not hold a condition. */
static inline gboolean rg_task_is_unbatchable(const RgTask *task) {
  return task->not_idempotent || task->n_parts > 1;
}

/* Call both, in this order. Together they end the attempt of every task. */
void rg_batch_request_send(RgBatchRequest *self);
void rg_batch_request_receive(RgBatchRequest *self);

G_END_DECLS
