/* rg-batch-executor.h: executes the gets or the writes of one call, in rounds. A round sends every server its tasks,
 * and only then waits for the replies. A task that fails with a retryable error goes into the next round.
 * Rounds shrink while a server is too busy for them, as one that exceeds a quota by itself would never pass.
 * Threads: one at a time. */
#pragma once

#include "store/cluster/call/rg-cluster.h"
#include "store/cluster/call/rg-results.h"

G_BEGIN_DECLS

typedef enum { RG_TASK_WAITING, RG_TASK_IN_FLIGHT, RG_TASK_DONE } RgTaskState;

/* One get, or one atomic change to a row. Start from zero. */
typedef struct RgTask RgTask;
struct RgTask {
  RgSlice row;
  Rpc__Get *get;
  Rpc__MutationProto *parts;
  RgRow *cells; /* of each part */
  guint n_parts;
  Rpc__Condition *condition; /* nullable */
  gboolean not_idempotent;   /* it must not be resent once it may have run */

  RgTask *after;              /* nullable: the task before it on the same row */
  gboolean may_share_request; /* it may go in one request with @after, which keeps their order */
  gboolean needs_success;     /* if @after fails, it fails with the same error */
  gboolean needs_new_time;    /* it needs a later timestamp than the delete markers of @after */

  /* Set by the executor: */
  RgTaskState state;
  GError *error; /* owned by the executor */
  gboolean condition_held;
  RgRow result;

  RgLocation *location; /* while it is in flight */
  guint n_failures;
};

typedef struct {
  RgCluster *cluster;
  char *table;
  RgRetry retry;
  RgArena arena;
  RgTask *tasks;
  guint n_tasks;

  GSList *frames; /* the reply frames that results point into */
  gsize held_bytes;
  RgReplyMemory memory;
  guint max_round_tasks;
  gboolean is_throttled;
  GError *retryable; /* the last one of this round */
  RgClusterNode *retryable_node;
} RgBatchExecutor;

/* Allocates @max_tasks, which the caller fills in and counts. @self must be zeroed. Fails for an illegal table name. */
gboolean rg_batch_executor_init(RgBatchExecutor *self, RgStore *store, RgSlice table, guint max_tasks, GError **error);

/* Fails, with no task done, if the table is missing or disabled. Otherwise every task ends as done, and has its own
 * error if it failed. */
gboolean rg_batch_executor_run(RgBatchExecutor *self, GError **error);

void rg_batch_executor_clear(RgBatchExecutor *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgBatchExecutor, rg_batch_executor_clear)

/* Ends the attempt of a task that is in flight. @failure is nullable, and may be a retryable error. */
void rg_batch_executor_end_attempt(RgBatchExecutor *self, RgTask *task, const GError *failure);

/* ---- rg-batch-request.c ---- */

/* The tasks of a round that go to one server in one Get, Mutate or Multi request. */
typedef struct {
  RgBatchExecutor *executor;
  RgTask **tasks; /* in flight, with those of a region side by side */
  guint n_tasks;
  RgAttempt attempt;
  gint64 sent_us;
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
