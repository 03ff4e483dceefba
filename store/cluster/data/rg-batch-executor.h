/* rg-batch-executor.h: the gets or the writes of one call, carried out in rounds. A round sends each server its share,
 * and only then waits for the replies. What meets a retryable error goes into the next round. Threads: an executor
 * serves one. */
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
  Rpc__Mutation *parts;
  RgRow *cells; /* of each part */
  guint n_parts;
  Rpc__Condition *condition; /* nullable */
  gboolean not_idempotent;   /* doing it twice would differ from doing it once */

  RgTask *after;              /* nullable: the task before it on the same row */
  gboolean may_share_request; /* @after in one request, which keeps their order */
  gboolean needs_success;     /* of @after, or else fails with it */
  gboolean needs_new_time;    /* on the server's clock, so that the markers of @after do not hide it */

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

  GSList *frames; /* that results borrow from */
  gsize held_bytes;
  RgRowSpace space;
  GError *retryable; /* the last one of this round */
  RgClusterNode *retryable_node;
} RgBatchExecutor;

/* Makes room for @max_tasks, which the caller fills in and counts. @self must be zeroed. Fails for an illegal name. */
gboolean rg_batch_executor_init(RgBatchExecutor *self, RgStore *store, RgSlice table, guint max_tasks, GError **error);

/* Fails, with no task done, if the table is missing or disabled. Otherwise all are done, with an error or without. */
gboolean rg_batch_executor_run(RgBatchExecutor *self, GError **error);

void rg_batch_executor_clear(RgBatchExecutor *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RgBatchExecutor, rg_batch_executor_clear)

/* Ends the attempt of a task that is in flight. @failure is nullable, and may be a retryable error. */
void rg_batch_executor_end_attempt(RgBatchExecutor *self, RgTask *task, const GError *failure);

G_END_DECLS
