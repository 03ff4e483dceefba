#include "store/hbase-wire/rg-rpc-mutation.h"

#include "base/rg-clock.h"
#include "store/hbase-wire/rg-cell-block.h"
#include "store/hbase-wire/rg-rpc-query.h"

typedef struct {
  const Rpc__MutationProto *message;
  RgBatch *batch;
  gint64 ttl_ms; /* G_MAXINT64 if the message sets none */
} Reader;

static gboolean check_row(Reader *self, RgSlice row, GError **error) {
  RgMutation *mutation = &self->batch->mutations[self->batch->n_mutations - 1];
  if (!rg_slice_is_set(mutation->row))
    mutation->row = row;
  return rg_slice_equal(mutation->row, row) ||
         rg_fail(error, RG_ERROR_UNSUPPORTED, "An atomic change to more than one row is not supported");
}

/* A Put may hold markers beside its values. */
static gboolean may_hold(const Rpc__MutationProto *message, RgCellType type) {
  if (type == RG_CELL_PUT)
    return message->mutate_type != RG_RPC_DELETE;
  return rg_cell_is_stored_marker(type) && !rg_rpc_mutation_computes(message);
}

static gboolean add_cell(Reader *self, RgCell *cell, RgSlice tags, GError **error) {
  static const RgCellType types[] = {
      [RG_RPC_APPEND] = RG_CELL_APPEND, [RG_RPC_INCREMENT] = RG_CELL_INCREMENT, [RG_RPC_PUT] = RG_CELL_PUT};
  if (!may_hold(self->message, cell->type))
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A cell of type %d does not belong in this mutation", cell->type);
  if (self->batch->mutations[self->batch->n_mutations - 1].n_cells > RG_MAX_CELLS_PER_MUTATION)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "One change to a row can have at most %d cells",
                   RG_MAX_CELLS_PER_MUTATION);
  if (tags.len > 0 && !rg_cell_read_tags(cell, tags, error))
    return FALSE;
  if (self->ttl_ms != G_MAXINT64) {
    cell->has_ttl = TRUE;
    cell->ttl_ms = self->ttl_ms;
  }
  if (cell->type == RG_CELL_PUT) {
    cell->type = types[self->message->mutate_type];
  } else {
    cell->has_ttl = FALSE;
    /* Only a Delete looks for the newest version. */
    if (cell->type == RG_CELL_DELETE_VERSION && cell->timestamp == RG_NOW && self->message->mutate_type == RG_RPC_PUT)
      cell->timestamp = rg_clock_now_ms();
  }
  rg_batch_add_cell(self->batch, cell);
  return TRUE;
}

static gboolean read_block(Reader *self, RgSlice block, GError **error) {
  for (guint32 i = 0; i < self->message->associated_cell_count; i++) {
    RgSlice row, tags;
    RgCell cell;
    if (!rg_cell_block_take(&block, &row, &cell, &tags, error) || !check_row(self, row, error) ||
        !add_cell(self, &cell, tags, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean read_value(Reader *self, RgSlice family, const Rpc__QualifierValue *value, GError **error) {
  static const RgCellType markers[] = {RG_CELL_DELETE_VERSION, RG_CELL_DELETE_COLUMN, RG_CELL_DELETE_FAMILY,
                                       RG_CELL_DELETE_FAMILY_VERSION};
  gboolean is_put = self->message->mutate_type == RG_RPC_PUT;
  gboolean deletes = self->message->mutate_type == RG_RPC_DELETE || (is_put && value->has_delete_type);
  if (deletes && (guint32)value->delete_type >= G_N_ELEMENTS(markers))
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A delete has the unknown type %d", value->delete_type);
  if (!deletes && !value->has_value)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "Missing required field: qualifier value");
  gint64 default_time = is_put ? self->message->timestamp : RG_NOW;
  RgCell cell = {
      .family = family,
      .qualifier = rg_slice_of_field(value->qualifier),
      .value = deletes ? rg_slice("", 0) : rg_slice_of_field(value->value),
      .timestamp = value->has_timestamp ? value->timestamp : default_time,
      .type = deletes ? markers[value->delete_type] : RG_CELL_PUT,
  };
  return add_cell(self, &cell, rg_slice_of_field(value->tags), error);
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

static gboolean has_computed_cell(const RgBatch *batch, const RgMutation *mutation) {
  const RgCell *cells = rg_batch_cells_of(batch, mutation);
  for (guint i = mutation->n_cells; i-- > 0;) {
    if (cells[i].type == RG_CELL_INCREMENT || cells[i].type == RG_CELL_APPEND)
      return TRUE;
  }
  return FALSE;
}

/* The store has one range for all increments and appends of an atomic change. */
static gboolean read_time_range(const Rpc__MutationProto *message, RgBatch *batch, GError **error) {
  RgMutation *mutation = &batch->mutations[batch->n_mutations - 1];
  RgTimeRange time = rg_rpc_read_time(message->time_range), earlier = mutation->time ? *mutation->time : RG_ALL_TIME;
  if (time.min == earlier.min && time.max == earlier.max)
    return TRUE;
  if (mutation->time != NULL || has_computed_cell(batch, mutation))
    return rg_fail(error, RG_ERROR_UNSUPPORTED,
                   "Different time ranges on the increments and appends of one atomic change are not supported");
  RgTimeRange *copy = rg_arena_new(&batch->arena, RgTimeRange, 1);
  *copy = time;
  mutation->time = copy;
  return TRUE;
}

gboolean rg_rpc_read_mutation(const Rpc__MutationProto *message, RgSlice *block, RgBatch *batch, GError **error) {
  RgSlice cells = *block;
  rg_rpc_skip_mutation(message, block);
  if (message->mutate_type < RG_RPC_APPEND || message->mutate_type > RG_RPC_DELETE)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A mutation has the unknown type %d", message->mutate_type);
  if (rg_rpc_mutation_computes(message) && !read_time_range(message, batch, error))
    return FALSE;

  RgSlice ttl = rg_rpc_attribute(message->attribute, message->n_attribute, "_ttl");
  if (rg_slice_is_set(ttl) && ttl.len != sizeof(gint64))
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "The attribute _ttl must have 8 bytes, not %zu", ttl.len);

  Reader self = {message, batch, rg_slice_is_set(ttl) ? rg_counter_decode(ttl.data) : G_MAXINT64};
  if (message->has_row && !check_row(&self, rg_slice_of_field(message->row), error))
    return FALSE;
  rg_batch_set_options(
      batch, batch->n_cells, rg_rpc_read_attributes(message->attribute, message->n_attribute, &batch->arena),
      (guint32)message->durability <= RG_FSYNC_WAL ? (RgDurability)message->durability : RG_DEFAULT_DURABILITY);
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
