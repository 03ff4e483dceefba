/* Encodes the requests of a batch, and decodes their replies. */
#include "store/cluster/data/rg-batch-executor.h"
#include "store/hbase-wire/rg-rpc-mutation.h"

static void fail_unanswered(const RgBatchRequest *self, guint first, guint count, const GError *failure) {
  for (guint i = first; i < first + count; i++) {
    if (self->tasks[i]->state == RG_TASK_IN_FLIGHT)
      rg_batch_executor_end_attempt(self->executor, self->tasks[i], failure);
  }
}

/* How many tasks, from @first on, are for one region. */
static guint count_in_region(const RgBatchRequest *self, guint first) {
  guint count = 1;
  while (first + count < self->n_tasks && self->tasks[first + count]->location == self->tasks[first]->location)
    count++;
  return count;
}

/* ---- Requests ---- */

static RgClusterCall write_get(const RgTask *task, RgArena *arena) {
  Rpc__GetRequest *request = rg_rpc_new(arena, &rpc__get_request__descriptor);
  request->region = &task->location->wire_name;
  request->get = task->get;
  return (RgClusterCall){.method = "Get", .request = request, .reply_type = &rpc__get_response__descriptor};
}

static RgClusterCall write_mutate(const RgTask *task, guint64 nonce_group, RgArena *arena) {
  Rpc__MutateRequest *request = rg_rpc_new(arena, &rpc__mutate_request__descriptor);
  request->region = &task->location->wire_name;
  request->mutation = task->parts;
  request->condition = task->condition;
  if (task->not_idempotent)
    RG_RPC_SET(request, nonce_group, nonce_group);
  return (RgClusterCall){"Mutate", request, &rpc__mutate_response__descriptor, .rows = task->cells, .n_rows = 1};
}

static void add_action(Rpc__RegionAction *region, guint index, Rpc__Get *get, Rpc__MutationProto *part,
                       RgArena *arena) {
  Rpc__Action *action = region->action[region->n_action++] = rg_rpc_new(arena, &rpc__action__descriptor);
  RG_RPC_SET(action, index, index);
  action->get = get;
  action->mutation = part;
}

static Rpc__RegionAction *add_region(Rpc__MultiRequest *request, const RgTask *task, guint n_actions, RgArena *arena) {
  Rpc__RegionAction *region = rg_rpc_new(arena, &rpc__region_action__descriptor);
  region->region = &task->location->wire_name;
  region->action = rg_arena_new(arena, Rpc__Action *, n_actions);
  return request->region_action[request->n_region_action++] = region;
}

static Rpc__MultiRequest *new_multi(guint max_regions, RgArena *arena) {
  Rpc__MultiRequest *request = rg_rpc_new(arena, &rpc__multi_request__descriptor);
  request->region_action = rg_arena_new(arena, Rpc__RegionAction *, max_regions);
  return request;
}

static gboolean has_result(const RgTask *task) {
  for (guint i = 0; i < task->n_parts; i++) {
    if (rg_rpc_mutation_computes(&task->parts[i]))
      return TRUE;
  }
  return FALSE;
}

/* Every release of HBase reads a condition on the request, but then sends no result. The releases that allow
 * increments and appends here also read one on the region. */
static RgClusterCall write_atomic(const RgTask *task, guint64 nonce_group, RgArena *arena) {
  Rpc__MultiRequest *request = new_multi(1, arena);
  RG_RPC_SET(request, nonce_group, nonce_group);
  Rpc__RegionAction *region = add_region(request, task, task->n_parts, arena);
  RG_RPC_SET(region, atomic, TRUE);
  *(has_result(task) ? &region->condition : &request->condition) = task->condition;
  for (guint i = 0; i < task->n_parts; i++)
    add_action(region, i, NULL, &task->parts[i], arena);
  return (RgClusterCall){"Multi", request, &rpc__multi_response__descriptor, .rows = task->cells,
                         .n_rows = task->n_parts};
}

static RgClusterCall write_batch(const RgBatchRequest *self, RgArena *arena) {
  Rpc__MultiRequest *request = new_multi(self->n_tasks, arena);
  RgRow *rows = rg_arena_new(arena, RgRow, self->n_tasks);
  Rpc__RegionAction *region = NULL;
  guint n_rows = 0;
  for (guint i = 0; i < self->n_tasks; i++) {
    const RgTask *task = self->tasks[i];
    if (region == NULL || task->location != self->tasks[i - 1]->location)
      region = add_region(request, task, count_in_region(self, i), arena);
    add_action(region, i, task->get, task->parts, arena);
    if (task->n_parts > 0)
      rows[n_rows++] = task->cells[0];
  }
  return (RgClusterCall){"Multi", request, &rpc__multi_response__descriptor, .rows = rows, .n_rows = n_rows};
}

static RgClusterCall write_call(const RgBatchRequest *self, RgArena *arena) {
  const RgTask *task = self->tasks[0];
  guint64 nonce_group = self->executor->cluster->nonce_group;
  if (self->n_tasks > 1)
    return write_batch(self, arena);
  if (task->get != NULL)
    return write_get(task, arena);
  return task->n_parts == 1 ? write_mutate(task, nonce_group, arena) : write_atomic(task, nonce_group, arena);
}

/* A write waits until the call's deadline, or until its region has moved. If it were resent while the server could
 * still apply the first copy, that copy could later overwrite a newer write. */
void rg_batch_request_send(RgBatchRequest *self) {
  const RgTask *task = self->tasks[0];
  RgRetry *retry = &self->executor->retry;
  g_auto(RgArena) arena = {0};
  RgClusterCall call = write_call(self, &arena);
  call.not_idempotent = task->not_idempotent;
  call.memory = task->get ? &self->executor->memory : NULL;
  self->sent_us = g_get_monotonic_time();
  g_autoptr(GError) failure = NULL;
  if (!rg_attempt_send(&self->attempt, task->location->node, RG_CLIENT_SERVICE, &call,
                       task->get ? rg_retry_read_timeout_us(retry) : 0, retry, &failure))
    fail_unanswered(self, 0, self->n_tasks, failure);
}

/* ---- Replies ---- */

static gboolean take_result(RgBatchRequest *self, RgTask *task, const Rpc__Result *result, GError **error) {
  RgRow row;
  if (!rg_results_take(&self->attempt, result, &self->executor->arena, &row, error))
    return FALSE;
  if (row.n_cells == 0)
    return TRUE;
  if (!rg_slice_equal(row.key, task->row))
    return rg_attempt_fail_malformed(&self->attempt, "it has another row than was asked for", error);
  task->result = row;
  return TRUE;
}

static gboolean read_single(RgBatchRequest *self, const Rpc__Result *result, gboolean condition_held, GError **error) {
  RgTask *task = self->tasks[0];
  if (!take_result(self, task, result, error))
    return FALSE;
  task->condition_held = condition_held;
  rg_batch_executor_end_attempt(self->executor, task, NULL);
  return TRUE;
}

static gboolean read_atomic(RgBatchRequest *self, const Rpc__MultiResponse *reply, GError **error) {
  if (reply->n_region_action_result != 1)
    return rg_attempt_fail_malformed(&self->attempt, "it is not for one region", error);
  const Rpc__RegionActionResult *region = reply->region_action_result[0];
  if (region->exception != NULL)
    return rg_fail_with(error, rg_retryable_of_pair(region->exception));
  for (gsize i = 0; i < region->n_result_or_exception; i++) {
    if (region->result_or_exception[i]->exception != NULL)
      return rg_fail_with(error, rg_retryable_of_pair(region->result_or_exception[i]->exception));
    if (!take_result(self, self->tasks[0], region->result_or_exception[i]->result, error))
      return FALSE;
  }
  return read_single(self, NULL, reply->has_processed ? reply->processed : region->processed, error);
}

static gboolean read_outcome(RgBatchRequest *self, const Rpc__ResultOrException *outcome, GError **error) {
  RgTask *task = outcome->index < self->n_tasks ? self->tasks[outcome->index] : NULL;
  if (task == NULL || task->state != RG_TASK_IN_FLIGHT)
    return rg_attempt_fail_malformed(&self->attempt, "it answers an action twice, or one that was not sent", error);
  g_autoptr(GError) failure = outcome->exception ? rg_retryable_of_pair(outcome->exception) : NULL;
  if (!take_result(self, task, outcome->result, error))
    return FALSE;
  rg_batch_executor_end_attempt(self->executor, task, failure);
  return TRUE;
}

static gboolean read_batch(RgBatchRequest *self, const Rpc__MultiResponse *reply, GError **error) {
  for (guint i = 0, first = 0, count; i < reply->n_region_action_result && first < self->n_tasks; i++, first += count) {
    const Rpc__RegionActionResult *region = reply->region_action_result[i];
    count = count_in_region(self, first);
    for (gsize j = 0; j < region->n_result_or_exception; j++) {
      if (!read_outcome(self, region->result_or_exception[j], error))
        return FALSE;
    }
    g_autoptr(GError) failure = region->exception ? rg_retryable_of_pair(region->exception) : NULL;
    if (failure != NULL)
      fail_unanswered(self, first, count, failure);
  }
  for (guint i = 0; i < self->n_tasks; i++) {
    if (self->tasks[i]->state == RG_TASK_IN_FLIGHT)
      return rg_attempt_fail_malformed(&self->attempt, "it leaves an action unanswered", error);
  }
  return TRUE;
}

static gboolean have_all_moved(const RgBatchRequest *self) {
  RgBatchExecutor *executor = self->executor;
  for (guint i = 0; i < self->n_tasks; i += count_in_region(self, i)) {
    if (!rg_locator_has_moved(&executor->cluster->locator, &executor->retry, executor->table, self->tasks[i]->location))
      return FALSE;
  }
  return TRUE;
}

/* HBase reopens a region elsewhere only after it has fenced off the old server's WAL. */
static void wait_unless_moved(RgBatchRequest *self) {
  enum { CHECKS_PER_TIMEOUT = 12 };
  RgRetry *retry = &self->executor->retry;
  gint64 interval_us = retry->context->timeout_us / CHECKS_PER_TIMEOUT;
  for (gint64 since_us = self->sent_us; !rg_attempt_wait(&self->attempt, retry, since_us + interval_us);
       since_us = g_get_monotonic_time()) {
    if (have_all_moved(self))
      self->attempt.deadline_us = g_get_monotonic_time();
  }
}

static gboolean read_reply(RgBatchRequest *self, GError **error) {
  RgBatchExecutor *executor = self->executor;
  if (self->tasks[0]->get == NULL)
    wait_unless_moved(self);
  const void *reply = rg_attempt_finish(&self->attempt, &executor->retry, &executor->arena, error);
  gsize most = MIN(executor->memory.limit_bytes ? executor->memory.limit_bytes : G_MAXSIZE, RG_MAX_CLUSTER_REPLY_BYTES);
  if (executor->held_bytes > 0 && executor->held_bytes + self->attempt.pending.size > most) {
    g_clear_error(error);
    return rg_fail(error, RG_ERROR_RESULT_TOO_LARGE, "The rows of one batch can have at most %zu MiB: ask for fewer",
                   most >> 20);
  }
  if (reply == NULL)
    return FALSE;
  if (self->n_tasks > 1)
    return read_batch(self, reply, error);
  if (self->tasks[0]->get != NULL)
    return read_single(self, ((const Rpc__GetResponse *)reply)->result, FALSE, error);
  if (self->tasks[0]->n_parts > 1)
    return read_atomic(self, reply, error);
  const Rpc__MutateResponse *mutated = reply;
  return read_single(self, mutated->result, mutated->processed, error);
}

void rg_batch_request_receive(RgBatchRequest *self) {
  if (self->attempt.connection == NULL)
    return;
  g_autoptr(GError) failure = NULL;
  if (!read_reply(self, &failure))
    fail_unanswered(self, 0, self->n_tasks, failure);
  gboolean is_borrowed_from = FALSE;
  for (guint i = 0; i < self->n_tasks; i++)
    is_borrowed_from |= self->tasks[i]->result.n_cells > 0;
  if (is_borrowed_from) {
    self->executor->held_bytes += self->attempt.pending.size;
    self->executor->frames = g_slist_prepend(self->executor->frames, g_steal_pointer(&self->attempt.pending.frame));
  }
  rg_attempt_clear(&self->attempt);
}
