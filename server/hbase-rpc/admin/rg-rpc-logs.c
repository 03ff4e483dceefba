/* The slow log of this server, which has the calls of all front ends. It knows their tables, but neither their regions
 * nor their users. The logs of large replies and of the balancer are empty. */
#include "server/hbase-rpc/admin/rg-rpc-admin.h"

#define PROTOS RG_HBASE_PACKAGE "shaded.protobuf.generated."

enum { OPERATOR_AND = 0, LARGE_LOG = 1, MAX_FILTER_BYTES = 1024 * 1024 };

static gboolean matches(const Rpc__SlowLogResponseRequest *filter, const RgSlowCall *slow) {
  int n_asked = (filter->table_name.len > 0) + (filter->client_address.len > 0);
  int n_held = (filter->table_name.len > 0 &&
                rg_slice_has_prefix(rg_slice_of_text(slow->table), rg_slice_of_field(filter->table_name))) +
               (filter->client_address.len > 0 && rg_rpc_field_is(filter->client_address, slow->client));
  return n_held == n_asked || (n_held > 0 && filter->filter_by_operator != OPERATOR_AND);
}

static Rpc__SlowLogPayload *write_payload(RgArena *arena, const RgSlowCall *slow) {
  g_autofree char *details = g_strdup_printf("%s.%s%s", slow->front_end, slow->method, slow->failed ? " (failed)" : "");
  g_autofree char *param = g_strdup_printf("table=%s, row=%s", slow->table, slow->row);
  Rpc__SlowLogPayload *payload = rg_rpc_new(arena, &rpc__slow_log_payload__descriptor);
  payload->start_time = slow->started_ms;
  payload->processing_time = (gint32)(slow->duration_us / 1000);
  payload->response_size = (gint64)slow->reply_bytes;
  payload->client_address = rg_rpc_copy_text(arena, slow->client);
  payload->server_class = (char *)slow->front_end;
  payload->method_name = (char *)slow->method;
  payload->call_details = rg_rpc_copy_text(arena, details);
  payload->param = rg_rpc_copy_text(arena, param);
  return payload;
}

static gboolean select_calls(RgRpcCall *call, const Rpc__SlowLogResponseRequest *filter, Rpc__SlowLogResponses *out,
                             GError **error) {
  if (filter->region_name.len > 0 || filter->user_name.len > 0)
    return rg_fail(error, RG_ERROR_UNSUPPORTED,
                   "The slow log cannot be filtered by region or user: filter by table or client");
  g_autoptr(GPtrArray) calls = rg_slow_log_list(call->net->slow_log);
  out->slow_log_payloads = rg_arena_new(&call->arena, Rpc__SlowLogPayload *, calls->len);
  for (guint i = 0; filter->log_type != LARGE_LOG && i < calls->len && out->n_slow_log_payloads < filter->limit; i++) {
    if (matches(filter, calls->pdata[i]))
      out->slow_log_payloads[out->n_slow_log_payloads++] = write_payload(&call->arena, calls->pdata[i]);
  }
  return TRUE;
}

gboolean rg_rpc_get_slow_log(RgRpcCall *call, GError **error) {
  return select_calls(call, call->request, call->response, error);
}

static gboolean pack_slow_log(RgRpcCall *call, RgSlice request, ProtobufCBinaryData *packed, GError **error) {
  const Rpc__SlowLogResponseRequest *filter =
      rg_protobuf_unpack(&rpc__slow_log_response_request__descriptor, request, "The slow log's filter", &call->arena,
                         call->arena.bytes_taken + MAX_FILTER_BYTES, error);
  Rpc__SlowLogResponses calls = RPC__SLOW_LOG_RESPONSES__INIT;
  if (filter == NULL || !select_calls(call, filter, &calls, error))
    return FALSE;
  g_autoptr(GBytes) bytes = rg_protobuf_pack(&calls);
  *packed = rg_rpc_copy(&call->arena, rg_slice_of_bytes(bytes));
  return TRUE;
}

/* The request and the response each name the Java class of the message that they wrap. */
gboolean rg_rpc_get_log_entries(RgRpcCall *call, GError **error) {
  static const struct {
    const char *request, *response;
  } logs[] = {
      {PROTOS "AdminProtos$SlowLogResponseRequest", PROTOS "AdminProtos$SlowLogResponses"},
      {PROTOS "MasterProtos$BalancerDecisionsRequest", PROTOS "MasterProtos$BalancerDecisionsResponse"},
      {PROTOS "MasterProtos$BalancerRejectionsRequest", PROTOS "MasterProtos$BalancerRejectionsResponse"},
  };
  const Rpc__LogRequest *request = call->request;
  Rpc__LogRequest *response = call->response;
  for (gsize i = 0; i < (rg_rpc_is_local(call) ? G_N_ELEMENTS(logs) : 1); i++) {
    if (!rg_rpc_field_is(request->log_class_name, logs[i].request))
      continue;
    response->log_class_name = rg_slice_to_field(rg_slice_of_text(logs[i].response));
    response->log_message = rg_slice_to_field(rg_slice("", 0));
    return i > 0 || pack_slow_log(call, rg_slice_of_field(request->log_message), &response->log_message, error);
  }
  g_autofree char *shown = rg_slice_show(rg_slice_of_field(request->log_class_name));
  return rg_fail(error, RG_ERROR_UNSUPPORTED, "The log '%s' is not supported by rowgate", shown);
}

gboolean rg_rpc_clear_slow_log(RgRpcCall *call, GError **error G_GNUC_UNUSED) {
  rg_slow_log_clear(call->net->slow_log);
  *rg_rpc_flag_of(call) = TRUE;
  return TRUE;
}
