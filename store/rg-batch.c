#include "store/rg-batch.h"

#include "base/rg-error.h"

enum {
  MAX_KEPT_CELLS = 4096,
  /* HBase's client omits a cell's 4-byte length from its size check, so only its server refuses a cell that is at most
   * this much too large. */
  CLIENT_SLACK_BYTES = 4,
};

gboolean rg_condition_holds(const RgCondition *self, RgSlice stored, GError **error) {
  gboolean present = rg_slice_is_set(stored);
  if (self->query != NULL && !rg_slice_is_set(self->column.family))
    return present;
  if (self->value.len == 0)
    return (stored.len == 0) != (self->op == RG_COMPARE_NOT_EQUAL);
  if (present && self->op == RG_COMPARE_NO_OP)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "NO_OP cannot compare values: pick another operator");
  return present && rg_compare_op_holds(self->op, rg_slice_compare(self->value, stored));
}

RgMutation *rg_batch_add_row(RgBatch *self, RgSlice row) {
  if (self->n_mutations == self->mutations_capacity) {
    self->mutations_capacity = MAX(4, self->mutations_capacity * 2);
    self->mutations = g_renew(RgMutation, self->mutations, self->mutations_capacity);
  }
  RgMutation *mutation = &self->mutations[self->n_mutations++];
  *mutation = (RgMutation){.row = row, .first_cell = self->n_cells};
  return mutation;
}

RgCell *rg_batch_add_cell(RgBatch *self, const RgCell *cell) {
  g_assert(self->n_mutations > 0);
  if (self->n_cells == self->cells_capacity) {
    self->cells_capacity = MAX(8, self->cells_capacity * 2);
    self->cells = g_renew(RgCell, self->cells, self->cells_capacity);
  }
  self->mutations[self->n_mutations - 1].n_cells++;
  self->cells[self->n_cells] = *cell;
  return &self->cells[self->n_cells++];
}

RgCell *rg_batch_add_increment(RgBatch *self, RgColumn column, gint64 amount) {
  guint8 *bytes = rg_arena_alloc(&self->arena, sizeof amount);
  rg_counter_encode(amount, bytes);
  return rg_batch_add_cell(self, &(RgCell){.family = column.family,
                                           .qualifier = column.qualifier,
                                           .value = rg_slice(bytes, sizeof amount),
                                           .timestamp = RG_NOW,
                                           .type = RG_CELL_INCREMENT});
}

void rg_batch_add_delete(RgBatch *self, RgCellType type, RgColumn column, gint64 timestamp) {
  RgCell marker = {.family = column.family, .qualifier = column.qualifier, .timestamp = timestamp, .type = type};
  rg_batch_add_cell(self, &marker);
}

void rg_batch_set_options(RgBatch *self, guint first_cell, RgAttributeList attributes, RgDurability durability) {
  RgMutation *mutation = &self->mutations[self->n_mutations - 1];
  if (attributes.count == 0 && durability == RG_DEFAULT_DURABILITY && mutation->options == NULL)
    return;
  RgMutationOptions *options = rg_arena_new(&self->arena, RgMutationOptions, 1);
  *options = (RgMutationOptions){attributes, durability, .first_cell = first_cell - mutation->first_cell,
                                 .previous = mutation->options};
  mutation->options = options;
  self->sync |= durability == RG_FSYNC_WAL;
}

void rg_batch_end_delete(RgBatch *self, guint first_cell) {
  g_autoptr(GTree) last_deletes = NULL; /* from a family to its last family marker */
  for (guint i = first_cell + 1; i < self->n_cells; i++) {
    if (self->cells[i].type != RG_CELL_DELETE_FAMILY)
      continue;
    if (last_deletes == NULL)
      last_deletes = g_tree_new(rg_order_slices);
    RgSlice *family = rg_arena_new(&self->arena, RgSlice, 1);
    *family = self->cells[i].family;
    g_tree_insert(last_deletes, family, GUINT_TO_POINTER(i));
  }
  if (last_deletes == NULL)
    return;
  guint kept = first_cell;
  for (guint i = first_cell; i < self->n_cells; i++) {
    if (!rg_cell_is_marker(&self->cells[i]) ||
        i >= GPOINTER_TO_UINT(g_tree_lookup(last_deletes, &self->cells[i].family)))
      self->cells[kept++] = self->cells[i];
  }
  self->mutations[self->n_mutations - 1].n_cells -= self->n_cells - kept;
  self->n_cells = kept;
}

gboolean rg_batch_is_idempotent(const RgBatch *self, const RgMutation *mutation) {
  const RgCell *cells = rg_batch_cells_of(self, mutation);
  for (const RgCell *cell = cells; cell < cells + mutation->n_cells; cell++) {
    gboolean deletes_newest = cell->type == RG_CELL_DELETE_VERSION && cell->timestamp == RG_NOW;
    if (deletes_newest || cell->type == RG_CELL_INCREMENT || cell->type == RG_CELL_APPEND)
      return FALSE;
  }
  return mutation->condition == NULL;
}

gboolean rg_batch_report(const RgBatch *self, GError **error) {
  const GError *first = NULL;
  for (guint i = 0; i < self->n_mutations; i++) {
    const GError *failure = self->mutations[i].error;
    if (failure != NULL && g_error_matches(failure, RG_ERROR, RG_ERROR_OUTCOME_UNKNOWN))
      return rg_fail_with(error, g_error_copy(failure));
    first = first ? first : failure;
  }
  if (first == NULL)
    return TRUE;
  for (guint i = 0; i < self->n_mutations && rg_error_can_retry(first); i++) {
    if (self->mutations[i].applied && !rg_batch_is_idempotent(self, &self->mutations[i]))
      return rg_fail(error, RG_ERROR_OUTCOME_UNKNOWN,
                     "Part of the batch was applied, and must not be sent again. The rest failed: %s", first->message);
  }
  return rg_fail_with(error, g_error_copy(first));
}

gboolean rg_batch_can_repeat(const RgBatch *self) {
  for (const RgMutation *mutation = self->mutations; mutation < self->mutations + self->n_mutations; mutation++) {
    if ((mutation->applied || g_error_matches(mutation->error, RG_ERROR, RG_ERROR_OUTCOME_UNKNOWN)) &&
        !rg_batch_is_idempotent(self, mutation))
      return FALSE;
  }
  return TRUE;
}

static gboolean check_cell(const RgBatch *self, const RgCell *cell, RgSlice row, GError **error) {
  if (cell->timestamp < 0)
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "Timestamp cannot be negative. ts=%" G_GINT64_FORMAT,
                   cell->timestamp);
  if (cell->family.len == 0 && !rg_cell_is_marker(cell))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "Family cannot be empty: name a column as family:qualifier");
  if (cell->type == RG_CELL_INCREMENT && cell->value.len != sizeof(gint64))
    return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "An increment's amount takes 8 bytes, not %zu", cell->value.len);
  if (cell->type == RG_CELL_PUT && rg_cell_size(cell, row) > RG_MAX_CELL_BYTES + CLIENT_SLACK_BYTES &&
      !self->any_cell_size)
    return rg_fail(error, RG_ERROR_CELL_TOO_LARGE, "KeyValue size too large: %zu bytes, and the limit is %d",
                   rg_cell_size(cell, row), RG_MAX_CELL_BYTES);
  return TRUE;
}

gboolean rg_batch_check(const RgBatch *self, GError **error) {
  for (guint i = 0; i < self->n_mutations; i++) {
    const RgMutation *mutation = &self->mutations[i];
    if (!rg_row_key_check(mutation->row, error))
      return FALSE;
    if (mutation->time != NULL && !rg_time_range_check(*mutation->time, error))
      return FALSE;
    if (mutation->n_cells == 0)
      return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "No columns to write");
    if (mutation->n_cells > RG_MAX_CELLS_PER_MUTATION)
      return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT, "One change to a row can have at most %d cells, not %u",
                     RG_MAX_CELLS_PER_MUTATION, mutation->n_cells);
    for (guint j = 0; j < mutation->n_cells; j++) {
      if (!check_cell(self, &rg_batch_cells_of(self, mutation)[j], mutation->row, error))
        return FALSE;
    }
  }
  return TRUE;
}

static void clear_mutations(RgBatch *self) {
  for (guint i = 0; i < self->n_mutations; i++) {
    g_clear_error(&self->mutations[i].error);
    g_free(self->mutations[i].result);
  }
  self->n_mutations = self->n_cells = 0;
  self->sync = self->any_cell_size = FALSE;
}

void rg_batch_reset(RgBatch *self) {
  if (self->cells_capacity > MAX_KEPT_CELLS || self->mutations_capacity > MAX_KEPT_CELLS) {
    rg_batch_clear(self);
    return;
  }
  clear_mutations(self);
  rg_arena_reset(&self->arena);
}

void rg_batch_clear(RgBatch *self) {
  clear_mutations(self);
  g_free(self->mutations);
  g_free(self->cells);
  rg_arena_clear(&self->arena);
  *self = (RgBatch){0};
}
