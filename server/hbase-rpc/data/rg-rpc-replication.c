/* ReplicateWALEntry: rowgate as the peer of an HBase cluster. The source forgets the edits that are acknowledged, and
 * resends all of a failed call. Cells have timestamps, so neither repeats nor their order change the result. */
#include "base/rg-log-limiter.h"
#include "server/hbase-rpc/data/rg-rpc-data.h"
#include "server/hbase-rpc/data/rg-rpc-writer.h"
#include "store/hbase-wire/rg-cell-block.h"

/* The WAL keeps its own events as cells of this family. */
#define META_FAMILY "METAFAMILY"
#define BULK_LOAD "HBASE::BULK_LOAD"

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *unused) {
  return rg_order_slices(a, b);
}

static void free_batch(void *batch) {
  rg_batch_clear(batch);
  g_free(batch);
}

static RgBatch *batch_of(GTree *batches, RgSlice table, RgArena *arena) {
  RgBatch *batch = g_tree_lookup(batches, &table);
  if (batch == NULL) {
    batch = g_new(RgBatch, 1);
    *batch = (RgBatch){.sync = TRUE, .any_cell_size = TRUE};
    g_tree_insert(batches, memcpy(rg_arena_new(arena, RgSlice, 1), &table, sizeof table), batch);
  }
  return batch;
}

static gboolean check_cell(RgCell *cell, RgSlice tags, GError **error) {
  if (cell->type != RG_CELL_PUT && !rg_cell_is_stored_marker(cell->type))
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A cell of type %d does not belong in a WAL", cell->type);
  if (cell->timestamp == RG_NOW)
    return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "A replicated cell must have a timestamp");
  if (rg_cell_tags_protect(tags))
    return rg_fail(error, RG_ERROR_UNSUPPORTED,
                   "A cell has a visibility label or an ACL, which rowgate would not obey");
  return rg_cell_read_tags(cell, tags, error);
}

/* An entry's cells of one row are one atomic change. */
static gboolean read_entry(RgRpcCall *call, const Rpc__WALEntry *entry, GTree *batches, GError **error) {
  static const RgMutationOptions replicated = {.is_replicated = TRUE};
  if (entry->n_key_value_bytes > 0)
    return rg_fail(error, RG_ERROR_UNSUPPORTED, "An entry's cells must be in the cell block, not in key_value_bytes");
  RgMutation *mutation = NULL;
  RgBatch *batch = NULL;
  for (guint32 i = 0; i < entry->associated_cell_count; i++) {
    RgSlice row, tags;
    RgCell cell;
    if (!rg_cell_block_take(&call->block, &row, &cell, &tags, error))
      return FALSE;
    if (rg_slice_is(cell.family, META_FAMILY) && rg_slice_is(cell.qualifier, BULK_LOAD))
      return rg_fail(error, RG_ERROR_UNSUPPORTED, "A bulk load cannot be replicated, as rowgate reads no HFiles");
    if (rg_slice_is(cell.family, META_FAMILY))
      continue;
    if (!check_cell(&cell, tags, error))
      return FALSE;
    batch = batch ? batch : batch_of(batches, call->net->table, &call->arena);
    if (mutation == NULL || !rg_slice_equal(mutation->row, row) || mutation->n_cells == RG_MAX_CELLS_PER_MUTATION) {
      mutation = rg_batch_add_row(batch, row);
      mutation->options = &replicated;
    }
    rg_batch_add_cell(batch, &cell);
  }
  return TRUE;
}

static gboolean replicate(RgRpcCall *call, GError **error) {
  const Rpc__ReplicateWALEntryRequest *request = call->request;
  guint64 n_cells = 0;
  for (gsize i = 0; i < request->n_entry; i++)
    n_cells += request->entry[i]->associated_cell_count;
  /* Each cell may be a mutation of its own, which takes about as much again. */
  if (!rg_rpc_charge_cells(call, 2 * MIN(n_cells, call->block.len / rg_cell_size(&(RgCell){0}, rg_slice("", 1))),
                           error))
    return FALSE;
  g_autoptr(GTree) batches = g_tree_new_full(compare_names, NULL, NULL, free_batch);
  for (gsize i = 0; i < request->n_entry; i++) {
    call->net->table = rg_slice_of_field(request->entry[i]->key->table_name);
    if (!read_entry(call, request->entry[i], batches, error))
      return FALSE;
  }
  for (GTreeNode *node = g_tree_node_first(batches); node != NULL; node = g_tree_node_next(node)) {
    call->net->table = *(const RgSlice *)g_tree_node_key(node);
    if (!rg_store_write(call->store, call->net->table, g_tree_node_value(node), error))
      return FALSE;
  }
  return TRUE;
}

/* The source repeats a failed call for ever, and tells only its own log. */
gboolean rg_rpc_replicate(RgRpcCall *call, GError **error) {
  static RgLogLimiter limiter;
  if (replicate(call, error))
    return TRUE;
  g_autofree char *table = rg_slice_show(call->net->table), *source = rg_peer_show(call->net->peer);
  if (rg_log_limiter_allows(&limiter))
    g_warning("Replication from %s is held up at the table '%s': %s", source, table, (*error)->message);
  return FALSE;
}
