/* Multi: for each of several regions, either independent gets and writes, or one atomic change to a row. */
#include "server/hbase-rpc/data/rg-rpc-data.h"
#include "server/hbase-rpc/data/rg-rpc-writer.h"
#include "server/scanners/rg-scan-reply.h"
#include "store/hbase-wire/rg-rpc-mutation.h"

enum { MAX_ACTIONS = 200000, CELLS_TOGETHER = 50000, FULL_REPLY_BYTES = 8 * 1024 * 1024 };

/* The actions for one region. */
typedef struct {
  RgRpcCall *call;
  gint64 *next_check_us;
  guint64 nonce_group;
  const Rpc__RegionAction *request;
  Rpc__RegionActionResult *response;
  RgRpcRegion region;
  GError *last_error; /* consecutive actions with the same error share one message */
  Rpc__NameBytesPair *last_failure;
} Part;

/* Takes the nullable @error. */
static void add_outcome(Part *self, guint32 index, Rpc__Result *result, GError *error) {
  Rpc__ResultOrException *outcome = rg_rpc_new(&self->call->arena, &rpc__result_or_exception__descriptor);
  self->response->result_or_exception[self->response->n_result_or_exception++] = outcome;
  outcome->index = index;
  outcome->result = result;
  if (error == NULL)
    return;
  if (!g_error_matches(self->last_error, error->domain, error->code) ||
      !g_str_equal(self->last_error->message, error->message))
    self->last_failure = rg_rpc_error_to_pair(error, &self->call->arena);
  outcome->exception = self->last_failure;
  g_clear_error(&self->last_error);
  self->last_error = error;
}

static void skip_cells(Part *self) {
  for (gsize i = 0; i < self->request->n_action; i++) {
    if (self->request->action[i]->mutation != NULL)
      rg_rpc_skip_mutation(self->request->action[i]->mutation, &self->call->block);
  }
}

static Rpc__Result *empty_result(Part *self) {
  return rg_rpc_new(&self->call->arena, &rpc__result__descriptor);
}

/* ---- Independent actions ---- */

/* The client resends the actions that are refused here. One that does not know the exception for it is refused as late
 * as possible, and with one that all clients retry. */
static gboolean check_room(const RgRpcCall *call, GError **error) {
  static const char reason[] = "The reply is full: ask again for the rest";
  if (!call->client.knows_full_batch)
    return call->cell_bytes < call->net->max_reply_bytes / 2 || rg_fail(error, RG_ERROR_BUSY, reason);
  return call->cell_bytes < MIN(call->net->max_reply_bytes / 4, (gsize)FULL_REPLY_BYTES) ||
         rg_rpc_fail(error, RG_RPC_ERROR_BATCH_FULL, reason);
}

static void run_get(Part *self, const Rpc__Action *action) {
  GError *failure = NULL;
  Rpc__Result *result = NULL;
  if (action->get == NULL)
    g_set_error(&failure, RG_ERROR, RG_ERROR_UNSUPPORTED,
                "Coprocessors are not supported: a batch may hold gets and writes");
  else if (check_room(self->call, &failure))
    result = rg_rpc_read_row(self->call, &self->region, action->get, self->call->client.reads_blocks, &failure);
  add_outcome(self, action->index, result, failure);
}

static void write_together(Part *self, Rpc__Action *const *actions, gsize n_actions) {
  g_auto(RgRpcWriter) writer = rg_rpc_writer(self->call, &self->region, self->nonce_group, n_actions);
  for (gsize i = 0; i < n_actions; i++) {
    if (actions[i]->mutation != NULL)
      rg_rpc_writer_add(&writer, &actions[i]->mutation, 1, NULL);
  }
  rg_rpc_writer_commit(&writer);

  RgRpcWrite *write = writer.writes;
  for (gsize i = 0; i < n_actions; i++) {
    if (actions[i]->mutation == NULL)
      continue;
    GError *failure = NULL;
    Rpc__Result *result;
    if (rg_rpc_writer_add_result(&writer, write++, self->call->client.reads_blocks, &result, &failure) &&
        result == NULL)
      result = empty_result(self);
    add_outcome(self, actions[i]->index, result, failure);
  }
}

/* How many actions make one batch of the store. An append ends one, as its result may be of any size. */
static gsize count_together(Rpc__Action *const *actions, gsize n_actions) {
  gsize count = 0;
  for (guint64 n_cells = 0; count < n_actions && n_cells < CELLS_TOGETHER;) {
    const Rpc__MutationProto *mutation = actions[count++]->mutation;
    if (mutation != NULL && mutation->mutate_type == RG_RPC_APPEND)
      break;
    n_cells += mutation ? mutation->associated_cell_count : 0;
  }
  return count;
}

/* Once the reply is full it stays so, and so no write overtakes an earlier one. */
static void run_writes(Part *self, gsize first, gsize end) {
  Rpc__Action *const *action = self->request->action + first;
  for (gsize n_left = end - first, count; n_left > 0; action += count, n_left -= count) {
    GError *full = NULL;
    count = 1;
    if ((*action)->mutation == NULL)
      continue;
    if (check_room(self->call, &full)) {
      count = count_together(action, n_left);
      write_together(self, action, count);
    } else {
      rg_rpc_skip_mutation((*action)->mutation, &self->call->block);
      add_outcome(self, (*action)->index, NULL, full);
    }
  }
}

/* As in HBase, a get overtakes puts and deletes, unless an increment or an append lies between them and it. */
static gboolean run_independently(Part *self, GError **error) {
  gsize written_end = 0, due_end = 0;
  for (gsize i = 0; i < self->request->n_action; i++) {
    const Rpc__Action *action = self->request->action[i];
    if (action->mutation != NULL) {
      due_end = rg_rpc_mutation_computes(action->mutation) ? i + 1 : due_end;
      continue;
    }
    if (!rg_call_check_abandoned(self->call->net, self->next_check_us, error))
      return FALSE;
    run_writes(self, written_end, due_end);
    written_end = due_end;
    run_get(self, action);
  }
  run_writes(self, written_end, self->request->n_action);
  return TRUE;
}

/* ---- An atomic change. The client wants an outcome for each action, and reads the result from the first. ---- */

static gboolean run_atomically(Part *self, const Rpc__Condition *condition, GError **error) {
  gsize n_actions = self->request->n_action;
  Rpc__MutationProto **parts = rg_arena_new(&self->call->arena, Rpc__MutationProto *, n_actions);
  for (gsize i = 0; i < n_actions; i++) {
    parts[i] = self->request->action[i]->mutation;
    if (parts[i] == NULL) {
      skip_cells(self);
      return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "An atomic change can hold only mutations");
    }
  }
  g_auto(RgRpcWriter) writer = rg_rpc_writer(self->call, &self->region, self->nonce_group, 1);
  rg_rpc_writer_add(&writer, parts, n_actions, condition);
  rg_rpc_writer_commit(&writer);
  Rpc__Result *result;
  if (!rg_rpc_writer_add_result(&writer, &writer.writes[0], FALSE, &result, error))
    return FALSE;
  RG_RPC_SET(self->response, processed, writer.writes[0].applied);
  /* Under a condition, HBase sends no empty results, and clients before 2.4 fail on any result. */
  Rpc__Result *empty = condition == NULL ? empty_result(self) : NULL;
  gboolean sends_result = result != NULL && condition == self->request->condition;
  for (guint32 i = 0; i < n_actions; i++)
    add_outcome(self, i, i == 0 && sends_result ? result : empty, NULL);
  return TRUE;
}

/* ---- The call ---- */

/* Returns FALSE only if the whole call is to end. */
static gboolean run_part(Part *self, const Rpc__Condition *condition, GError **error) {
  self->response->result_or_exception =
      rg_arena_new(&self->call->arena, Rpc__ResultOrException *, self->request->n_action);
  g_autoptr(GError) failure = NULL;
  if (!rg_rpc_region_find(&self->region, self->call, self->request->region, &failure)) {
    skip_cells(self);
  } else if (!self->request->atomic && condition == NULL) {
    return run_independently(self, error);
  } else if (self->request->n_action > 0) {
    run_atomically(self, condition, &failure);
  } else {
    RG_RPC_SET(self->response, processed, TRUE);
  }
  if (failure != NULL)
    self->response->exception = rg_rpc_error_to_pair(failure, &self->call->arena);
  return TRUE;
}

static gboolean check_size(const Rpc__MultiRequest *request, GError **error) {
  gsize n_actions = 0;
  for (gsize i = 0; i < request->n_region_action; i++)
    n_actions += MAX(request->region_action[i]->n_action, 1);
  return n_actions <= MAX_ACTIONS ||
         rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A batch can have at most %d actions, not %zu", MAX_ACTIONS, n_actions);
}

/* The most cells of the call's block that one batch of the store can hold. */
static guint64 count_cells_together(const Rpc__MultiRequest *request) {
  guint64 n_cells = 0;
  for (gsize i = 0; i < request->n_region_action; i++) {
    for (gsize j = 0; j < request->region_action[i]->n_action; j++) {
      const Rpc__MutationProto *mutation = request->region_action[i]->action[j]->mutation;
      n_cells += mutation ? mutation->associated_cell_count : 0;
    }
  }
  return MIN(n_cells, (guint64)CELLS_TOGETHER + RG_MAX_CELLS_PER_MUTATION);
}

gboolean rg_rpc_multi(RgRpcCall *call, GError **error) {
  const Rpc__MultiRequest *request = call->request;
  Rpc__MultiResponse *response = call->response;
  if (!check_size(request, error) || !rg_rpc_charge_cells(call, count_cells_together(request), error))
    return FALSE;
  gint64 next_check_us = 0;
  response->n_region_action_result = request->n_region_action;
  response->region_action_result = rg_arena_new(&call->arena, Rpc__RegionActionResult *, request->n_region_action);
  for (gsize i = 0; i < request->n_region_action; i++) {
    response->region_action_result[i] = rg_rpc_new(&call->arena, &rpc__region_action_result__descriptor);
    Part part = {call, &next_check_us, request->nonce_group, request->region_action[i],
                 .response = response->region_action_result[i]};
    const Rpc__Condition *condition = part.request->condition ? part.request->condition : request->condition;
    gboolean continues = run_part(&part, condition, error);
    g_clear_error(&part.last_error);
    if (!continues)
      return FALSE;
    if (part.response->has_processed)
      RG_RPC_SET(response, processed, part.response->processed);
  }
  return TRUE;
}
