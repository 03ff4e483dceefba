#include "server/hbase-rpc/call/rg-rpc-call.h"

#include "store/hbase-wire/rg-cell-block.h"
#include "store/hbase-wire/rg-rpc-frame.h"

Rpc__ServerName *rg_rpc_cluster_server(const RgRpcCluster *self, const RgCall *net, RgArena *arena) {
  Rpc__ServerName *server = rg_rpc_new(arena, &rpc__server_name__descriptor);
  server->host_name = rg_rpc_copy_text(arena, self->advertised_host ? self->advertised_host : net->local->host);
  server->port = self->advertised_host ? self->advertised_port : net->local->port;
  server->start_code = (guint64)self->started_ms;
  return server;
}

char *rg_rpc_cluster_id(RgStore *store, RgArena *arena, GError **error) {
  g_autoptr(RgStoreStatus) status = rg_store_get_status(store, error);
  return status ? rg_rpc_copy_text(arena, status->cluster_id) : NULL;
}

/* ---- Cells ---- */

gboolean rg_rpc_call_add_cells(RgRpcCall *self, const RgRow *row, GError **error) {
  gsize size = rg_cell_block_size(row) + (self->client.reads_tags ? rg_cell_block_tags_size(row) : 0);
  if (size == 0)
    return TRUE;
  if (!rg_call_reserve(self->net, size, error))
    return FALSE;
  guint8 *out = rg_buffer_room(self->net->out, size);
  if (self->client.reads_tags)
    rg_cell_block_write_with_tags(out, row);
  else
    rg_cell_block_write(out, row);
  self->net->out->len += size;
  self->cell_bytes += size;
  return TRUE;
}

/* The copies in the arena are not charged to the memory budget, so as much output
 * is reserved instead. */
static gboolean embed_cells(RgRpcCall *self, Rpc__Result *result, const RgRow *row, GError **error) {
  self->cell_bytes += rg_cell_block_size(row);
  if (!rg_call_reserve(self->net, self->cell_bytes, error))
    return FALSE;
  ProtobufCBinaryData key = rg_rpc_copy(&self->arena, row->key);
  result->n_cell = row->n_cells;
  result->cell = rg_arena_new(&self->arena, Rpc__Cell *, row->n_cells);
  for (guint i = 0; i < row->n_cells; i++) {
    Rpc__Cell *cell = result->cell[i] = rg_rpc_new(&self->arena, &rpc__cell__descriptor);
    cell->row = key;
    cell->family = rg_rpc_copy(&self->arena, row->cells[i].family);
    cell->qualifier = rg_rpc_copy(&self->arena, row->cells[i].qualifier);
    cell->timestamp = (guint64)row->cells[i].timestamp;
    cell->cell_type = (gint32)row->cells[i].type;
    cell->value = rg_rpc_copy(&self->arena, row->cells[i].value);
  }
  return TRUE;
}

Rpc__Result *rg_rpc_call_add_result(RgRpcCall *self, const RgRow *row, gboolean in_block, GError **error) {
  Rpc__Result *result = rg_rpc_new(&self->arena, &rpc__result__descriptor);
  if (row->partial)
    RG_RPC_SET(result, partial, TRUE);
  if (!in_block)
    return embed_cells(self, result, row, error) ? result : NULL;
  RG_RPC_SET(result, associated_cell_count, (gint32)row->n_cells);
  return rg_rpc_call_add_cells(self, row, error) ? result : NULL;
}

/* ---- The reply ---- */

/* The cells are written first, straight from the store, and the head of the frame is then put before them. */
static gboolean reply_success(RgRpcCall *self, Rpc__ResponseHeader header, GError **error) {
  RgBuffer *out = self->net->out;
  Rpc__CellBlockMeta block = RPC__CELL_BLOCK_META__INIT;
  RG_RPC_SET(&block, length, (guint32)(out->len - self->reply_start));
  header.cell_block_meta = block.length > 0 ? &block : NULL;
  gsize head_size = rg_rpc_frame_head_size(&header, self->response);
  if (!rg_call_reserve(self->net, head_size, error))
    return FALSE;
  guint8 *start = out->data + self->reply_start;
  memmove(start + head_size, start, block.length);
  rg_rpc_frame_write_head(start, &header, self->response, block.length);
  out->len += head_size;
  return TRUE;
}

gboolean rg_rpc_call_reply(RgRpcCall *self, guint32 call_id, const GError *failure) {
  Rpc__ResponseHeader header = RPC__RESPONSE_HEADER__INIT;
  header.call_id = call_id;
  g_autoptr(GError) no_room = NULL;
  if (failure == NULL && reply_success(self, header, &no_room))
    return TRUE;

  RgBuffer *out = self->net->out;
  out->len = self->reply_start;
  g_autoptr(GError) reported = g_error_copy(failure ? failure : no_room);
  if (self->is_unsafe_to_repeat)
    rg_rpc_error_forbid_retry(&reported);
  header.exception = rg_rpc_error_to_failure(reported, &self->arena);
  gsize size = rg_rpc_frame_head_size(&header, NULL);
  rg_rpc_frame_write_head(rg_buffer_room(out, size), &header, NULL, 0);
  out->len += size;
  return FALSE;
}
