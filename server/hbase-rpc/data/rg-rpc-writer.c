#include "server/hbase-rpc/data/rg-rpc-writer.h"

#include "store/hbase-wire/rg-rpc-mutation.h"
#include "store/hbase-wire/rg-rpc-query.h"

gboolean rg_rpc_charge_cells(RgRpcCall *call, guint64 n_cells, GError **error) {
  return call->block.len <= RG_BUFFER_FREE_BYTES ||
         rg_call_charge(call->net, call->arena.bytes_taken + n_cells * sizeof(RgCell), error);
}

RgRpcWriter rg_rpc_writer(RgRpcCall *call, const RgRpcRegion *region, guint64 nonce_group, gsize max_writes) {
  return (RgRpcWriter){call, region, nonce_group, .batch.any_cell_size = TRUE,
                       .writes = rg_arena_new(&call->arena, RgRpcWrite, max_writes)};
}

/* ---- Adding ---- */

static gboolean read_parts(RgRpcWriter *self, RgRpcWrite *write, Rpc__MutationProto *const *parts, gsize n_parts) {
  for (gsize i = 0; i < n_parts; i++) {
    if (write->error == NULL)
      rg_rpc_read_mutation(parts[i], &self->call->block, &self->batch, &write->error);
    else
      rg_rpc_skip_mutation(parts[i], &self->call->block);
    write->computes |= rg_rpc_mutation_computes(parts[i]);
    write->wants_result |= rg_rpc_mutation_wants_result(parts[i]);
    if (rg_rpc_mutation_computes(parts[i]) && write->nonce.number == 0)
      write->nonce = (RgNonce){self->nonce_group, parts[i]->nonce, self->call->store};
  }
  return write->error == NULL;
}

static gboolean read_condition(RgRpcWriter *self, RgRpcWrite *write, RgMutation *mutation,
                               const Rpc__Condition *message) {
  if (!rg_slice_equal(rg_slice_of_field(message->row), mutation->row))
    return rg_fail(&write->error, RG_ERROR_DO_NOT_RETRY, "A condition must be on the row that is to change");
  RgCondition *condition = rg_arena_new(&self->call->arena, RgCondition, 1);
  RgQuery *query = rg_arena_new(&self->call->arena, RgQuery, 1);
  gboolean read = rg_rpc_read_condition(message, &self->call->arena, condition, query, &write->error);
  write->filter = query->filter;
  mutation->condition = condition;
  return read;
}

/* The store would refuse the whole batch for one bad mutation. */
static gboolean check(const RgRpcWriter *self, RgMutation *mutation, GError **error) {
  if (self->region->is_view)
    return rg_fail(error, RG_ERROR_UNSUPPORTED, "%.*s is a view of the catalog, and cannot be written",
                   (int)self->region->table.len, self->region->table.data);
  RgBatch alone = {.mutations = mutation, .n_mutations = 1, .cells = self->batch.cells, .any_cell_size = TRUE};
  return rg_batch_check(&alone, error) &&
         rg_rpc_region_check_row(self->region, mutation->row, RG_RPC_ERROR_WRITE_OUTSIDE_REGION, error);
}

void rg_rpc_writer_add(RgRpcWriter *self, Rpc__MutationProto *const *parts, gsize n_parts,
                       const Rpc__Condition *condition) {
  RgRpcWrite *write = &self->writes[self->n_writes++];
  *write = (RgRpcWrite){0};
  RgMutation *mutation = rg_batch_add_row(&self->batch, rg_slice(NULL, 0));
  gboolean is_repeat = FALSE;
  write->queued =
      read_parts(self, write, parts, n_parts) && check(self, mutation, &write->error) &&
      (condition == NULL || read_condition(self, write, mutation, condition)) &&
      rg_nonces_begin(self->call->cluster->nonces, write->nonce, &is_repeat, &write->result, &write->error) &&
      !is_repeat;
  write->applied = is_repeat;
  self->call->net->row = mutation->row;
  if (!write->queued) {
    self->batch.n_cells = mutation->first_cell;
    self->batch.n_mutations--;
  }
}

/* ---- Committing ---- */

static gboolean was_refused_as_a_whole(const RgBatch *batch) {
  for (guint i = 0; i < batch->n_mutations; i++) {
    if (batch->mutations[i].error != NULL)
      return FALSE;
  }
  return TRUE;
}

static void end_write(RgRpcWriter *self, RgRpcWrite *write, const RgMutation *mutation) {
  RgNonces *nonces = self->call->cluster->nonces;
  gboolean is_unknown = g_error_matches(write->error, RG_ERROR, RG_ERROR_OUTCOME_UNKNOWN);
  if (is_unknown)
    rg_nonces_end_unknown(nonces, write->nonce);
  else
    rg_nonces_end(nonces, write->nonce, write->applied, write->wants_result ? write->result : NULL);
  write->is_unsafe_to_repeat =
      (write->applied || is_unknown) && write->nonce.number == 0 && !rg_batch_is_idempotent(&self->batch, mutation);
  self->call->is_unsafe_to_repeat |= write->is_unsafe_to_repeat;
}

void rg_rpc_writer_commit(RgRpcWriter *self) {
  if (self->batch.n_mutations == 0)
    return;
  g_autoptr(GError) failure = NULL;
  gboolean refused = !rg_store_write(self->call->store, self->region->table, &self->batch, &failure) &&
                     was_refused_as_a_whole(&self->batch);
  RgMutation *mutation = self->batch.mutations;
  for (RgRpcWrite *write = self->writes; write < self->writes + self->n_writes; write++) {
    if (!write->queued)
      continue;
    write->applied = mutation->applied;
    write->result = g_steal_pointer(&mutation->result);
    write->error = refused ? g_error_copy(failure) : g_steal_pointer(&mutation->error);
    if (write->error != NULL)
      rg_rpc_error_to_not_serving(&write->error);
    end_write(self, write, mutation++);
  }
}

gboolean rg_rpc_writer_add_result(RgRpcWriter *self, RgRpcWrite *write, gboolean in_block, Rpc__Result **result,
                                  GError **error) {
  *result = NULL;
  if (write->error != NULL)
    return rg_fail_with(error, g_steal_pointer(&write->error));
  if (!write->applied || !write->computes)
    return TRUE;
  if (write->wants_result && write->result == NULL)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY,
                   "An earlier try of this call took effect, but its result is no longer kept: read the row instead");
  *result = rg_rpc_call_add_result(self->call, write->wants_result ? write->result : &(RgRow){0}, in_block, error);
  if (*result == NULL && write->is_unsafe_to_repeat)
    rg_rpc_error_forbid_retry(error);
  return *result != NULL;
}

void rg_rpc_writer_clear(RgRpcWriter *self) {
  for (RgRpcWrite *write = self->writes; write < self->writes + self->n_writes; write++) {
    g_clear_error(&write->error);
    g_free(write->result);
    rg_filter_unref(write->filter);
  }
  rg_batch_clear(&self->batch);
}
