/* Invariants:
 * - The tasks of one row take effect in the caller's order: each waits for its @after, or shares a request with it.
 * - A task that is not idempotent is never resent once it may have run. */
#include "store/cluster/data/rg-batch-executor.h"

#include <stdlib.h>

#include "store/hbase-wire/rg-cell-block.h"

enum {
  MAX_ROUND_TASKS = 4096, /* HBase warns of a request with more than 5,000 */
  MAX_ROUND_BYTES = 8 * 1024 * 1024,
  MAX_ROUND_UNBATCHABLE = 32,
  CLOCK_TICK_US = 1000,
};

gboolean rg_batch_executor_init(RgBatchExecutor *self, RgStore *store, RgSlice table, guint max_tasks, GError **error) {
  self->table = rg_table_name_parse(table, error);
  self->cluster = rg_cluster_of(store);
  self->retry = rg_retry_begin(&self->cluster->context);
  self->memory.limit_bytes = self->cluster->context.reply_bytes;
  self->max_round_tasks = MAX_ROUND_TASKS;
  self->tasks = rg_arena_new(&self->arena, RgTask, max_tasks);
  return self->table != NULL;
}

void rg_batch_executor_clear(RgBatchExecutor *self) {
  for (guint i = 0; i < self->n_tasks; i++)
    g_clear_error(&self->tasks[i].error);
  g_clear_error(&self->retryable);
  g_slist_free_full(self->frames, g_free);
  rg_reply_memory_lower(&self->memory, 0);
  rg_arena_clear(&self->arena);
  g_free(self->table);
}

/* ---- Outcomes ---- */

/* Takes the nullable @error. */
static void finish(RgTask *task, GError *error) {
  task->state = RG_TASK_DONE;
  task->error = error;
}

void rg_batch_executor_end_attempt(RgBatchExecutor *self, RgTask *task, const GError *failure) {
  gboolean is_retryable = failure != NULL && failure->domain == RG_RETRYABLE;
  if (is_retryable)
    rg_location_cache_invalidate(self->cluster->locator.cache, self->table, task->location, failure);
  gboolean is_reply_unread = g_error_matches(failure, RG_ERROR, RG_ERROR_RESULT_TOO_LARGE);
  if (task->not_idempotent && (is_retryable ? rg_retryable_may_have_run(failure) : is_reply_unread)) {
    finish(task, rg_retryable_to_unknown_outcome(failure));
  } else if (!is_retryable) {
    finish(task, failure ? g_error_copy(failure) : NULL);
  } else if (failure->code == RG_RETRYABLE_FAILED && ++task->n_failures >= RG_RETRY_MAX_FAILURES) {
    finish(task, g_error_new_literal(RG_ERROR, RG_ERROR_IO, failure->message));
  } else {
    task->state = RG_TASK_WAITING;
    g_clear_error(&self->retryable);
    self->retryable = g_error_copy(failure);
    self->retryable_node = task->location->node;
  }
}

/* ---- One round ---- */

typedef struct {
  RgTask **tasks;
  guint n_tasks;
  guint n_unbatchable;
  gsize bytes;
  gboolean needs_new_time;
} Round;

static gboolean is_ready(const RgTask *task) {
  if (task->state != RG_TASK_WAITING)
    return FALSE;
  return task->after == NULL || task->after->state == RG_TASK_DONE ||
         (task->after->state == RG_TASK_IN_FLIGHT && task->may_share_request);
}

static RgLocation *locate(RgBatchExecutor *self, const Round *round, const RgTask *task, GError **error) {
  if (task->after != NULL && task->after->state == RG_TASK_IN_FLIGHT)
    return rg_location_ref(task->after->location);
  RgLocation *last = round->n_tasks > 0 ? round->tasks[round->n_tasks - 1]->location : NULL;
  if (last != NULL && rg_location_holds(last, task->row, RG_LOCATE_AT))
    return rg_location_ref(last);
  return rg_locator_find(&self->cluster->locator, &self->retry, self->table, task->row, RG_LOCATE_AT, error);
}

static gsize size_of(const RgTask *task) {
  gsize bytes = task->get && task->get->n_attribute > 0 ? protobuf_c_message_get_packed_size(&task->get->base) : 0;
  for (guint i = 0; i < task->n_parts; i++) {
    bytes += rg_cell_block_size(&task->cells[i]);
    bytes += task->parts[i].n_attribute > 0 ? protobuf_c_message_get_packed_size(&task->parts[i].base) : 0;
  }
  return bytes;
}

static gboolean choose_tasks(RgBatchExecutor *self, Round *round, RgTask *first, guint count, GError **error) {
  for (RgTask *task = first;
       task < first + count && round->bytes < MAX_ROUND_BYTES && round->n_unbatchable < MAX_ROUND_UNBATCHABLE; task++) {
    if (!is_ready(task))
      continue;
    if (task->needs_success && task->after->error != NULL) {
      finish(task, g_error_copy(task->after->error));
      continue;
    }
    task->location = locate(self, round, task, error);
    if (task->location == NULL)
      return FALSE;
    task->state = RG_TASK_IN_FLIGHT;
    round->tasks[round->n_tasks++] = task;
    round->n_unbatchable += rg_task_is_unbatchable(task);
    round->needs_new_time |= task->needs_new_time;
    round->bytes += size_of(task);
  }
  return TRUE;
}

static int compare_addresses(const void *a, const void *b) {
  return ((guintptr)a > (guintptr)b) - ((guintptr)a < (guintptr)b);
}

/* By request, then by region, and then in the caller's order. */
static int compare_tasks(const void *a, const void *b) {
  const RgTask *left = *(RgTask *const *)a, *right = *(RgTask *const *)b;
  int order = rg_task_is_unbatchable(left) - rg_task_is_unbatchable(right);
  order = order ? order : compare_addresses(left->location->node, right->location->node);
  order = order ? order : compare_addresses(left->location, right->location);
  return order ? order : compare_addresses(left, right);
}

static guint count_together(RgTask *const *tasks, guint n_tasks) {
  guint count = 1;
  while (count < n_tasks && !rg_task_is_unbatchable(tasks[count]) &&
         tasks[count]->location->node == tasks[0]->location->node)
    count++;
  return count;
}

static void send_round(RgBatchExecutor *self, Round *round) {
  if (round->needs_new_time)
    g_usleep(CLOCK_TICK_US);
  if (round->n_tasks > 1)
    qsort(round->tasks, round->n_tasks, sizeof *round->tasks, compare_tasks);
  guint n_requests = 0;
  for (guint i = 0; i < round->n_tasks; i += count_together(round->tasks + i, round->n_tasks - i))
    n_requests++;
  RgBatchRequest single;
  g_autofree RgBatchRequest *several = n_requests > 1 ? g_new(RgBatchRequest, n_requests) : NULL;
  RgBatchRequest *requests = several ? several : &single;
  for (guint i = 0, n_sent = 0; i < n_requests; n_sent += requests[i++].n_tasks) {
    RgTask **tasks = round->tasks + n_sent;
    requests[i] = (RgBatchRequest){self, tasks, .n_tasks = count_together(tasks, round->n_tasks - n_sent)};
    rg_batch_request_send(&requests[i]);
  }
  for (guint i = 0; i < n_requests; i++)
    rg_batch_request_receive(&requests[i]);
  rg_reply_memory_lower(&self->memory, self->held_bytes);
}

/* A task that finished before its predecessor on the same row is run again. Returns whether any task is done. */
static gboolean end_round(const Round *round) {
  gboolean has_advanced = FALSE;
  for (guint i = 0; i < round->n_tasks; i++) {
    RgTask *task = round->tasks[i];
    g_clear_pointer(&task->location, rg_location_unref);
    if (task->state == RG_TASK_IN_FLIGHT || (task->after != NULL && task->after->state != RG_TASK_DONE)) {
      task->state = RG_TASK_WAITING;
      g_clear_error(&task->error);
    }
    has_advanced |= task->state == RG_TASK_DONE;
  }
  return has_advanced;
}

/* A quota may let a large batch through only slowly. So once a server has been busy, progress renews the deadline. */
static void adapt_to_load(RgBatchExecutor *self, const Round *round, gboolean advanced) {
  gboolean is_busy = rg_retryable_is(self->retryable, RG_RETRYABLE_BUSY);
  self->is_throttled |= is_busy;
  if (!self->is_throttled)
    return;
  if (!is_busy)
    self->max_round_tasks = MIN(self->max_round_tasks * 2, MAX_ROUND_TASKS);
  else if (!advanced)
    self->max_round_tasks = MAX(round->n_tasks / 2, 1);
  if (advanced)
    self->retry.deadline_us = g_get_monotonic_time() + self->cluster->context.timeout_us;
}

static gboolean run_round(RgBatchExecutor *self, RgTask **room, guint first, gboolean *has_advanced, GError **error) {
  Round round = {.tasks = room};
  gboolean chosen =
      choose_tasks(self, &round, self->tasks + first, MIN(self->n_tasks - first, self->max_round_tasks), error);
  if (chosen)
    send_round(self, &round);
  gboolean advanced = end_round(&round);
  *has_advanced |= advanced;
  adapt_to_load(self, &round, advanced);
  if (!chosen || self->retryable == NULL)
    return chosen;
  self->retry.node = self->retryable_node;
  self->retry.n_failures = 0; /* each task counts its own */
  self->retry.n_pauses = advanced ? 0 : self->retry.n_pauses;
  return rg_retry_after(&self->retry, g_steal_pointer(&self->retryable), error);
}

/* ---- All rounds ---- */

gboolean rg_batch_executor_run(RgBatchExecutor *self, GError **error) {
  RgTask **room = rg_arena_new(&self->arena, RgTask *, MIN(self->n_tasks, MAX_ROUND_TASKS));
  g_autoptr(GError) failure = NULL;
  gboolean has_advanced = FALSE;
  guint first = 0;
  while (first < self->n_tasks && run_round(self, room, first, &has_advanced, &failure)) {
    while (first < self->n_tasks && self->tasks[first].state == RG_TASK_DONE)
      first++;
  }
  if (!has_advanced && rg_error_is_table_unavailable(failure))
    return rg_fail_with(error, g_steal_pointer(&failure));
  for (; first < self->n_tasks; first++) {
    if (self->tasks[first].state != RG_TASK_DONE)
      finish(&self->tasks[first], g_error_copy(failure));
  }
  return TRUE;
}
