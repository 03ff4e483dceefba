#include "store/cluster/call/rg-results.h"

#include "store/hbase-wire/rg-cell-block.h"

enum { LEAST_CELL_BYTES = 24 };

static gboolean check_cell(const RgAttempt *attempt, RgRow *row, RgSlice key, const RgCell *cell, GError **error) {
  if (!rg_slice_is_set(row->key))
    row->key = key;
  if (key.len == 0 || key.len > RG_MAX_ROW_KEY_BYTES || !rg_slice_equal(key, row->key))
    return rg_attempt_fail_malformed(attempt, "a cell has no row, or not that of its result", error);
  return cell->type == RG_CELL_PUT || rg_cell_is_stored_marker(cell->type) ||
         rg_attempt_fail_malformed(attempt, "a cell has an unknown type", error);
}

static RgCell cell_of(const Rpc__Cell *message) {
  return (RgCell){rg_slice_of_field(message->family), rg_slice_of_field(message->qualifier),
                  rg_slice_of_field(message->value), (gint64)message->timestamp,
                  .type = (RgCellType)message->cell_type};
}

static gboolean take_row(RgAttempt *attempt, guint32 n_in_block, const Rpc__Result *result, RgArena *arena, RgRow *row,
                         GError **error) {
  if (n_in_block > attempt->block.len / LEAST_CELL_BYTES)
    return rg_attempt_fail_malformed(attempt, "it counts more cells than it has", error);
  guint n_cells = n_in_block + (result ? (guint)result->n_cell : 0);
  RgCell *cells = rg_arena_new(arena, RgCell, n_cells);
  *row = (RgRow){.cells = cells, .n_cells = n_cells, .partial = result && result->partial};
  for (guint i = 0; i < n_cells; i++) {
    RgSlice key, tags = {0};
    if (i >= n_in_block) {
      key = rg_slice_of_field(result->cell[i - n_in_block]->row);
      cells[i] = cell_of(result->cell[i - n_in_block]);
    } else if (!rg_cell_block_take(&attempt->block, &key, &cells[i], &tags, NULL)) {
      return rg_attempt_fail_malformed(attempt, "a cell is cut short", error);
    }
    if (tags.len > 0) { /* the cluster's other tags are its own business */
      rg_cell_read_tags(&cells[i], tags, NULL);
      attempt->has_protected_cell |= rg_cell_tags_protect(tags);
    }
    if (!check_cell(attempt, row, key, &cells[i], error))
      return FALSE;
  }
  return TRUE;
}

gboolean rg_results_take(RgAttempt *attempt, const Rpc__Result *result, RgArena *arena, RgRow *row, GError **error) {
  return take_row(attempt, result ? (guint32)result->associated_cell_count : 0, result, arena, row, error);
}

gboolean rg_results_take_scanned(RgAttempt *attempt, const Rpc__ScanResponse *reply, guint index, RgArena *arena,
                                 RgRow *row, GError **error) {
  if (reply->n_cells_per_result == 0)
    return rg_results_take(attempt, reply->results[index], arena, row, error);
  if (!take_row(attempt, reply->cells_per_result[index], NULL, arena, row, error))
    return FALSE;
  row->partial = index < reply->n_partial_flag_per_result && reply->partial_flag_per_result[index];
  return TRUE;
}
