/* Get and Mutate: the calls on one row. */
#include "server/hbase-rpc/data/rg-rpc-data.h"
#include "server/hbase-rpc/data/rg-rpc-writer.h"
#include "store/hbase-wire/rg-rpc-query.h"

typedef struct {
  RgSink sink;
  RgRpcCall *call;
  gboolean existence_only;
  gboolean in_block;
  Rpc__Result *result;
} ResultSink;

static gboolean take_row(RgSink *sink, const RgRow *row, GError **error) {
  ResultSink *self = (ResultSink *)sink;
  if (!self->existence_only)
    return (self->result = rg_rpc_call_add_result(self->call, row, self->in_block, error)) != NULL;
  self->result = rg_rpc_new(&self->call->arena, &rpc__result__descriptor);
  RG_RPC_SET(self->result, exists, row->n_cells > 0);
  return TRUE;
}

Rpc__Result *rg_rpc_read_row(RgRpcCall *call, const RgRpcRegion *region, const Rpc__Get *message, gboolean in_block,
                             GError **error) {
  if (message->closest_row_before) { /* asynchbase falls back to a scan on this exception, and only on this one */
    g_set_error(error, RG_RPC_ERROR, RG_RPC_ERROR_UNKNOWN_PROTOCOL,
                "As in HBase 2, closest_row_before is not supported: scan in reverse");
    return NULL;
  }
  RgGet get;
  gboolean parsed = rg_rpc_read_get(message, &call->arena, &get, error);
  G_GNUC_UNUSED g_autoptr(RgFilter) filter = get.query.filter;
  call->net->row = get.row;
  if (!parsed || !rg_rpc_region_check_row(region, get.row, RG_RPC_ERROR_READ_OUTSIDE_REGION, error))
    return NULL;
  ResultSink sink = {{take_row}, call, message->existence_only, in_block, NULL};
  if (region->is_view ? rg_view_get(call, region->table, &get, &sink.sink, error)
                      : rg_store_get(call->store, region->table, &get, 1, &sink.sink, error))
    return sink.result;
  rg_rpc_error_to_not_serving(error);
  return NULL;
}

gboolean rg_rpc_get(RgRpcCall *call, GError **error) {
  const Rpc__GetRequest *request = call->request;
  Rpc__GetResponse *response = call->response;
  RgRpcRegion region;
  if (!rg_rpc_region_find(&region, call, request->region, error))
    return FALSE;
  response->result = rg_rpc_read_row(call, &region, request->get, call->client.reads_blocks_of_get, error);
  return response->result != NULL;
}

gboolean rg_rpc_mutate(RgRpcCall *call, GError **error) {
  const Rpc__MutateRequest *request = call->request;
  Rpc__MutateResponse *response = call->response;
  RgRpcRegion region;
  if (!rg_rpc_charge_cells(call, MIN(request->mutation->associated_cell_count, (guint32)RG_MAX_CELLS_PER_MUTATION),
                           error) ||
      !rg_rpc_region_find(&region, call, request->region, error))
    return FALSE;
  g_auto(RgRpcWriter) writer = rg_rpc_writer(call, &region, request->nonce_group, 1);
  rg_rpc_writer_add(&writer, &request->mutation, 1, request->condition);
  rg_rpc_writer_commit(&writer);
  response->processed = writer.writes[0].applied;
  return rg_rpc_writer_add_result(&writer, &writer.writes[0], call->client.reads_blocks, &response->result, error);
}
