/* Writes to a cluster. A mutation becomes a task, in which each run of cells with one kind and the same options is a
 * part: one Put, Delete, Increment or Append. HBase gives all parts of an atomic change the same timestamp, so puts
 * that must follow deletes need a second task. */
#include <stdlib.h>

#include "store/cluster/data/rg-batch-executor.h"
#include "store/cluster/rg-cluster-private.h"
#include "store/hbase-wire/rg-rpc-mutation.h"
#include "store/hbase-wire/rg-rpc-query.h"

typedef struct {
  RgBatchExecutor *executor;
  RgBatch *batch;
  guint *last_tasks;                 /* of each mutation */
  RgMutationOptions usual;           /* for cells that have none */
  const RgMutationOptions **options; /* for each cell of the current mutation */

  /* The rows of a batch often have the same attributes, and then share their encoding: */
  const Rpc__MutationProto *last_part; /* nullable */
  const RgAttribute *last_attributes;
  gint64 last_ttl_ms;
} Writer;

/* ---- Parts ---- */

static gint32 type_of(const RgCell *cell) {
  if (cell->type == RG_CELL_INCREMENT || cell->type == RG_CELL_APPEND)
    return cell->type == RG_CELL_INCREMENT ? RG_RPC_INCREMENT : RG_RPC_APPEND;
  return rg_cell_is_marker(cell) ? RG_RPC_DELETE : RG_RPC_PUT;
}

static gboolean can_share_part(const RgCell *a, const RgCell *b) {
  return type_of(a) == type_of(b) && a->type != RG_CELL_DELETE_ROW && b->type != RG_CELL_DELETE_ROW &&
         !a->has_ttl == !b->has_ttl && (!a->has_ttl || a->ttl_ms == b->ttl_ms);
}

static guint count_part(const RgCell *cells, const RgMutationOptions *const *options, guint n_cells) {
  guint count = 1;
  while (count < n_cells && options[count] == options[0] && can_share_part(&cells[0], &cells[count]))
    count++;
  return count;
}

/* On the wire, the cells of an increment or an append are puts. */
static const RgCell *as_puts(RgArena *arena, const RgCell *cells, guint n_cells) {
  RgCell *puts = rg_arena_new(arena, RgCell, n_cells);
  for (guint i = 0; i < n_cells; i++)
    puts[i] = (RgCell){cells[i].family, cells[i].qualifier, cells[i].value, cells[i].timestamp, .type = RG_CELL_PUT};
  return puts;
}

static void write_attributes(Writer *self, Rpc__MutationProto *part, RgAttributeList attributes, gint64 ttl_ms) {
  const RgAttribute *items = attributes.count > 0 ? attributes.items : NULL;
  if (self->last_part != NULL && items == self->last_attributes && ttl_ms == self->last_ttl_ms) {
    part->attribute = self->last_part->attribute;
    part->n_attribute = self->last_part->n_attribute;
    return;
  }
  RgArena *arena = &self->executor->arena;
  guint8 ttl[sizeof ttl_ms];
  rg_counter_encode(ttl_ms, ttl);
  RgAttribute own = {.name = rg_slice_of_text("_ttl")};
  if (ttl_ms != G_MAXINT64)
    own.value = rg_arena_copy(arena, rg_slice(ttl, sizeof ttl));
  part->attribute = rg_rpc_write_attributes(arena, attributes, own, &part->n_attribute);
  self->last_part = part;
  self->last_attributes = items;
  self->last_ttl_ms = ttl_ms;
}

static RgDurability durability_of(const RgMutationOptions *options, const RgCell *cell) {
  if (rg_cell_is_marker(cell) && options->delete_durability != RG_DEFAULT_DURABILITY)
    return options->delete_durability;
  return options->durability;
}

static void add_part(Writer *self, const RgMutation *mutation, RgTask *task, const RgCell *cells, guint n_cells,
                     const RgMutationOptions *options) {
  RgArena *arena = &self->executor->arena;
  Rpc__MutationProto *part = &task->parts[task->n_parts];
  RgRow *row = &task->cells[task->n_parts++];
  *part = (Rpc__MutationProto)RPC__MUTATION_PROTO__INIT;
  *row = (RgRow){task->row, cells, n_cells, FALSE};
  RG_RPC_SET(part, row, rg_slice_to_field(task->row));
  RG_RPC_SET(part, mutate_type, type_of(cells));
  part->durability = (gint32)durability_of(options, cells);
  part->has_durability = part->durability != RG_DEFAULT_DURABILITY;
  write_attributes(self, part, options->attributes, cells->has_ttl ? cells->ttl_ms : G_MAXINT64);
  if (cells->type == RG_CELL_DELETE_ROW) {
    RG_RPC_SET(part, timestamp, cells->timestamp);
    row->n_cells = 0;
    return;
  }
  RG_RPC_SET(part, associated_cell_count, n_cells);
  if (rg_rpc_mutation_computes(part)) {
    RG_RPC_SET(part, nonce, rg_cluster_new_nonce(self->executor->cluster));
    part->time_range = mutation->time ? rg_rpc_write_time(arena, *mutation->time) : NULL;
    row->cells = as_puts(arena, cells, n_cells);
  }
}

/* ---- Tasks ---- */

/* A delete of the newest version counts, because each repeat would delete another version. */
static gboolean is_not_idempotent(const RgCell *cell) {
  return cell->type == RG_CELL_INCREMENT || cell->type == RG_CELL_APPEND ||
         (cell->type == RG_CELL_DELETE_VERSION && cell->timestamp == RG_NOW);
}

static RgTask *add_task(Writer *self, const RgMutation *mutation, const RgCell *cells, guint n_cells) {
  RgArena *arena = &self->executor->arena;
  RgTask *task = &self->executor->tasks[self->executor->n_tasks++];
  *task = (RgTask){.row = mutation->row, .not_idempotent = mutation->condition != NULL};
  if (mutation->condition != NULL)
    task->condition = rg_rpc_write_condition(arena, mutation->row, mutation->condition);
  guint n_parts = 1;
  for (guint i = 0; i < n_cells; i++) {
    task->not_idempotent |= is_not_idempotent(&cells[i]);
    n_parts += i > 0 && count_part(cells + i - 1, self->options + i - 1, 2) == 1;
  }
  task->parts = rg_arena_new(arena, Rpc__MutationProto, n_parts);
  task->cells = rg_arena_new(arena, RgRow, n_parts);
  for (guint first = 0, count; first < n_cells; first += count) {
    count = n_parts == 1 ? n_cells : count_part(cells + first, self->options + first, n_cells - first);
    add_part(self, mutation, task, cells + first, count, self->options[first]);
  }
  return task;
}

/* How many markers must go ahead of the other cells, in a task of their own. */
static guint count_leading_markers(const RgMutation *mutation, const RgCell *cells) {
  if (!mutation->puts_follow_deletes || mutation->condition != NULL)
    return 0;
  guint n_markers = 0;
  gboolean has_put_now = FALSE;
  for (guint i = 0; i < mutation->n_cells; i++) {
    n_markers += rg_cell_is_marker(&cells[i]);
    has_put_now |= !rg_cell_is_marker(&cells[i]) && cells[i].timestamp == RG_NOW;
  }
  return has_put_now ? n_markers : 0;
}

/* A cell block cannot hold such a name, and no table has it. */
static gboolean check_families(const RgCell *cells, guint n_cells, GError **error) {
  for (const RgCell *cell = cells; cell < cells + n_cells; cell++) {
    if (cell->type != RG_CELL_DELETE_ROW && (cell->family.len == 0 || cell->family.len > RG_MAX_FAMILY_NAME_BYTES)) {
      g_autofree char *shown = rg_slice_show(cell->family);
      return rg_fail(error, RG_ERROR_NO_SUCH_FAMILY, "Column family '%s' does not exist in this table", shown);
    }
  }
  return TRUE;
}

static gboolean spread_options(Writer *self, const RgMutation *mutation, GError **error) {
  self->options = rg_arena_new(&self->executor->arena, const RgMutationOptions *, mutation->n_cells);
  const RgMutationOptions *options = mutation->options;
  for (guint i = mutation->n_cells; i-- > 0;) {
    while (options != NULL && options->first_cell > i)
      options = options->previous;
    if (options != NULL && !rg_cluster_check_attributes(options->attributes, error))
      return FALSE;
    self->options[i] = options ? options : &self->usual;
  }
  return TRUE;
}

static void add_tasks(Writer *self, const RgMutation *mutation) {
  const RgCell *cells = rg_batch_cells_of(self->batch, mutation);
  GError *failure = NULL;
  if (!check_families(cells, mutation->n_cells, &failure) || !spread_options(self, mutation, &failure)) {
    self->executor->tasks[self->executor->n_tasks++] = (RgTask){mutation->row, .state = RG_TASK_DONE, .error = failure};
    return;
  }
  guint n_markers = count_leading_markers(mutation, cells);
  if (n_markers == 0) {
    add_task(self, mutation, cells, mutation->n_cells);
    return;
  }
  RgCell *sorted = rg_arena_new(&self->executor->arena, RgCell, mutation->n_cells), *markers = sorted;
  RgCell *others = sorted + n_markers;
  for (guint i = 0; i < mutation->n_cells; i++)
    *(rg_cell_is_marker(&cells[i]) ? markers++ : others++) = cells[i];
  add_task(self, mutation, sorted, n_markers);
  add_task(self, mutation, sorted + n_markers, mutation->n_cells - n_markers)->needs_success = TRUE;
}

/* ---- Order ---- */

/* The address breaks ties, so that the tasks of one row keep their order. */
static int compare_rows(const void *a, const void *b) {
  const RgTask *left = *(RgTask *const *)a, *right = *(RgTask *const *)b;
  int order = rg_slice_compare(left->row, right->row);
  return order ? order : (left > right) - (left < right);
}

static gboolean deletes(const RgTask *task) {
  for (guint i = 0; i < task->n_parts; i++) {
    if (task->parts[i].mutate_type == RG_RPC_DELETE)
      return TRUE;
  }
  return FALSE;
}

static void chain_rows(RgBatchExecutor *executor) {
  RgTask **tasks = rg_arena_new(&executor->arena, RgTask *, executor->n_tasks);
  guint count = 0;
  for (guint i = 0; i < executor->n_tasks; i++) {
    if (executor->tasks[i].state == RG_TASK_WAITING)
      tasks[count++] = &executor->tasks[i];
  }
  qsort(tasks, count, sizeof *tasks, compare_rows);
  for (guint i = 1; i < count; i++) {
    RgTask *task = tasks[i], *after = tasks[i - 1];
    if (!rg_slice_equal(task->row, after->row))
      continue;
    task->after = after;
    task->may_share_request = !rg_task_is_unbatchable(task) && !rg_task_is_unbatchable(after) &&
                              task->parts->mutate_type == after->parts->mutate_type;
    task->needs_new_time = !task->may_share_request && deletes(after);
  }
}

/* ---- Outcomes ---- */

/* Checks the size of counters here, because front ends read them unchecked. */
static gboolean take_result(RgMutation *mutation, const RgTask *task, GError **error) {
  gboolean computes = FALSE, only_counts = TRUE;
  for (guint i = 0; i < task->n_parts; i++) {
    computes |= rg_rpc_mutation_computes(&task->parts[i]);
    only_counts &= task->parts[i].mutate_type != RG_RPC_APPEND;
  }
  if (!computes)
    return TRUE;
  gboolean is_valid = task->result.n_cells > 0;
  for (guint i = 0; only_counts && i < task->result.n_cells; i++)
    is_valid &= task->result.cells[i].value.len == sizeof(gint64);
  if (!is_valid)
    return rg_fail(error, RG_ERROR_OUTCOME_UNKNOWN,
                   "The outcome is unknown: the cluster took the change, but did not return the new value");
  mutation->result = rg_row_copy(&task->result);
  return TRUE;
}

/* Only a mutation's last task is examined: it fails whenever the first does. */
static gboolean report(Writer *self, GError **error) {
  for (guint i = 0; i < self->batch->n_mutations; i++) {
    RgMutation *mutation = &self->batch->mutations[i];
    RgTask *task = &self->executor->tasks[self->last_tasks[i]];
    mutation->error = g_steal_pointer(&task->error);
    mutation->applied = mutation->error == NULL && (task->condition == NULL || task->condition_held) &&
                        take_result(mutation, task, &mutation->error);
  }
  return rg_batch_report(self->batch, error);
}

gboolean rg_cluster_write(RgStore *store, RgSlice table, RgBatch *batch, GError **error) {
  guint max_tasks = batch->n_mutations;
  gboolean has_options = FALSE;
  for (guint i = 0; i < batch->n_mutations; i++) {
    max_tasks += batch->mutations[i].puts_follow_deletes ? 1 : 0;
    has_options |= batch->mutations[i].options != NULL;
  }
  g_auto(RgBatchExecutor) executor = {0};
  if (!rg_batch_executor_init(&executor, store, table, max_tasks, error))
    return FALSE;
  Writer self = {&executor, batch, .last_tasks = rg_arena_new(&executor.arena, guint, batch->n_mutations)};
  if (batch->sync && !has_options) /* otherwise the options say which cells are to be synced */
    self.usual.durability = RG_FSYNC_WAL;
  for (guint i = 0; i < batch->n_mutations; i++) {
    add_tasks(&self, &batch->mutations[i]);
    self.last_tasks[i] = executor.n_tasks - 1;
  }
  if (executor.n_tasks > 1)
    chain_rows(&executor);
  return rg_batch_executor_run(&executor, error) && report(&self, error);
}
