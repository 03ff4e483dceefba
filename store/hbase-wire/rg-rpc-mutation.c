#include "store/hbase-wire/rg-rpc-mutation.h"

#include "store/hbase-wire/rg-cell-block.h"
#include "store/hbase-wire/rg-rpc-query.h"

typedef struct {
  const Rpc__MutationProto *message;
  RgBatch *batch;
  RgSlice ttl;
} Reader;

static gboolean check_row(Reader *self, RgSlice row, GError **error) {
  RgMutation *mutation = &self->batch->mutations[self->batch->n_mutations - 1];
  if (!rg_slice_is_set(mutation->row))
    mutation->row = row;
  return rg_slice_equal(mutation->row, row) ||
         rg_fail(error, RG_ERROR_UNSUPPORTED, "An atomic change to more than one row is not supported");
}

static gboolean add_cell(Reader *self, RgCell *cell, GError **error) {
  static const RgCellType types[] = {
      [RG_RPC_APPEND] = RG_CELL_APPEND, [RG_RPC_INCREMENT] = RG_CELL_INCREMENT, [RG_RPC_PUT] = RG_CELL_PUT};
  if (self->message->mutate_type == RG_RPC_DELETE ? !rg_cell_is_stored_marker(cell->type) : cell->type != RG_CELL_PUT)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A cell of type %d does not belong in this mutation", cell->type);
  if (self->batch->mutations[self->batch->n_mutations - 1].n_cells > RG_MAX_CELLS_PER_MUTATION)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "One change to a row can have at most %d cells",
                   RG_MAX_CELLS_PER_MUTATION);
  if (self->message->mutate_type != RG_RPC_DELETE) {
    cell->type = types[self->message->mutate_type];
    cell->has_ttl = self->ttl.len == sizeof cell->ttl_ms;
    cell->ttl_ms = cell->has_ttl ? rg_counter_decode(self->ttl.data) : 0;
  }
  rg_batch_add_cell(self->batch, cell);
  return TRUE;
}

static gboolean read_block(Reader *self, RgSlice block, GError **error) {
  for (guint32 i = 0; i < self->message->associated_cell_count; i++) {
    RgSlice row;
    RgCell cell;
    if (!rg_cell_block_take(&block, &row, &cell, error) || !check_row(self, row, error) ||
        !add_cell(self, &cell, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean read_value(Reader *self, RgSlice family, const Rpc__QualifierValue *value, GError **error) {
  static const RgCellType markers[] = {RG_CELL_DELETE_VERSION, RG_CELL_DELETE_COLUMN, RG_CELL_DELETE_FAMILY,
                                       RG_CELL_DELETE_FAMILY_VERSION};
  gboolean deletes = self->message->mutate_type == RG_RPC_DELETE;
  if (deletes && (guint32)value->delete_type >= G_N_ELEMENTS(markers))
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A delete has the unknown type %d", value->delete_type);
  gint64 default_time = deletes ? RG_NOW : self->message->timestamp;
  RgCell cell = {
      .family = family,
      .qualifier = rg_slice_of_field(value->qualifier),
      .value = rg_slice_of_field(value->value),
      .timestamp = value->has_timestamp ? value->timestamp : default_time,
      .type = deletes ? markers[value->delete_type] : RG_CELL_PUT,
  };
  return add_cell(self, &cell, error);
}

static gboolean read_families(Reader *self, GError **error) {
  for (gsize i = 0; i < self->message->n_column_value; i++) {
    const Rpc__ColumnValue *family = self->message->column_value[i];
    for (gsize j = 0; j < family->n_qualifier_value; j++) {
      if (!read_value(self, rg_slice_of_field(family->family), family->qualifier_value[j], error))
        return FALSE;
    }
  }
  return TRUE;
}

gboolean rg_rpc_read_mutation(const Rpc__MutationProto *message, RgSlice *block, RgBatch *batch, GError **error) {
  RgSlice cells = *block;
  rg_rpc_skip_mutation(message, block);
  if (message->mutate_type < RG_RPC_APPEND || message->mutate_type > RG_RPC_DELETE)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A mutation has the unknown type %d", message->mutate_type);
  if (rg_rpc_mutation_computes(message) && !rg_rpc_is_all_time(message->time_range))
    return rg_fail(error, RG_ERROR_UNSUPPORTED, "A time range on an Increment or an Append is not supported");

  Reader self = {message, batch, rg_rpc_attribute(message->attribute, message->n_attribute, "_ttl")};
  if (message->has_row && !check_row(&self, rg_slice_of_field(message->row), error))
    return FALSE;
  batch->sync |= message->durability == RG_RPC_FSYNC_WAL;
  if (message->mutate_type == RG_RPC_DELETE && message->associated_cell_count == 0 && message->n_column_value == 0)
    rg_batch_add_cell(batch, &(RgCell){.timestamp = message->timestamp, .type = RG_CELL_DELETE_ROW});
  return message->associated_cell_count > 0 ? read_block(&self, cells, error) : read_families(&self, error);
}

gboolean rg_rpc_mutation_computes(const Rpc__MutationProto *message) {
  return message->mutate_type == RG_RPC_APPEND || message->mutate_type == RG_RPC_INCREMENT;
}

gboolean rg_rpc_mutation_wants_result(const Rpc__MutationProto *message) {
  if (!rg_rpc_mutation_computes(message))
    return FALSE;
  RgSlice wanted = rg_rpc_attribute(message->attribute, message->n_attribute, "_rr_");
  return wanted.len != 1 || wanted.data[0] != 0;
}

void rg_rpc_skip_mutation(const Rpc__MutationProto *message, RgSlice *block) {
  RgSlice cell;
  for (guint32 i = 0; i < message->associated_cell_count && block->len > 0; i++) {
    if (!rg_rpc_take_sized(block, &cell))
      block->len = 0;
  }
}
