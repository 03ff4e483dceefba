/* A connection's bytes, through framing, dispatch and the decoders into a real store that has the table `t`.
 * Every reply must be a well-formed message. */
#include <stdint.h>

#include "server/thrift/admin/rg-admin-service.h"
#include "server/thrift/rg-thrift-server.h"
#include "server/thrift/v1/rg-thrift1.h"
#include "server/thrift/v2/rg-thrift2.h"
#include "tests/fuzz/scratch-store.h"
#include "thrift/rg-sasl-message.h"

static void check_reply(const RgBuffer *out) {
  if (out->data[0] == RG_SASL_BAD || out->data[0] == RG_SASL_COMPLETE) { /* no reply here fills a frame of 48 MiB */
    g_assert_cmpuint(RG_SASL_HEAD_BYTES + rg_sasl_payload_size(out->data), ==, out->len);
    return;
  }
  gboolean framed = out->data[0] != RG_WIRE_BINARY_MARK && out->data[0] != RG_WIRE_COMPACT_MARK;
  gsize start = framed ? sizeof(gint32) : 0;
  RgMessage reply = {0};
  g_assert_cmpint(rg_message_scan(&reply, out->data + start, out->len - start, G_MAXINT32), ==, RG_MESSAGE_COMPLETE);
  g_assert_cmpuint(start + reply.len, ==, out->len);
  g_assert_false(reply.repeats_field);
}

/* The bytes arrive in two halves. */
static void serve(RgProtocol *protocol, RgCall *call, guint8 *data, gsize size) {
  gpointer session = protocol->open(protocol, rg_slice(data, size));
  gsize used = 0, received = size / 2;
  for (RgStep step = RG_STEP_ANSWERED; step != RG_STEP_CLOSE;) {
    RgReceived input = {data + used, received - used, 0};
    step = protocol->serve(session, call, &input);
    used += input.used;
    if (step == RG_STEP_ANSWERED || step == RG_STEP_CLOSE)
      check_reply(call->out);
    else if (received == size)
      break;
    else
      received = size;
    call->out->len = 0;
    rg_call_after_reply(call, NULL, NULL); /* runs what was left for after the reply */
  }
  protocol->close(session);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const RgService *const services[] = {&rg_thrift1_service, &rg_thrift2_service, &rg_admin_service};
  renew_store();
  RgLeases *leases = rg_leases_new(&(RgLeaseOptions){.max_count = 3});
  g_autoptr(RgThriftServer) server = rg_thrift_server_new(leases, services);
  RgProtocol *protocol = rg_thrift_server_protocol(server);
  RgCall *call = rg_call_new_detached(store);
  g_autofree guint8 *copy = g_memdup2(data, size);
  if (size > 0 && protocol->recognise(protocol, rg_slice(copy, size)) == RG_MATCH_YES)
    serve(protocol, call, copy, size);
  rg_leases_free(leases);
  rg_call_free_detached(call);
  return 0;
}
