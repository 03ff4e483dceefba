/* Feeds one connection's bytes to HBase's RPC or to the ZooKeeper stand-in, over a real store.
 * The clock stands at 1000 ms, so that the regions are always "t,,1000" and "t,m,1000". */
#include "base/rg-clock.h"
#include "server/hbase-rpc/rg-rpc-server.h"
#include "store/hbase-wire/rg-rpc-message.h"
#include "tests/fuzz/scratch-store.h"

enum { NOW_MS = 1000, NONCE_BYTES = 1024 };

/* Whatever is sent must be one whole frame. */
static void check_reply(const RgBuffer *out) {
  RgSlice rest = rg_slice(out->data, out->len), frame;
  g_assert_true(out->len == 0 || (rg_rpc_take_sized(&rest, &frame) && rest.len == 0));
}

static void serve(RgProtocol *protocol, RgCall *call, guint8 *data, gsize size) {
  if (size == 0 || protocol->recognise(protocol, rg_slice(data, size)) != RG_MATCH_YES)
    return;
  gpointer session = protocol->open(protocol, rg_slice(data, size));
  RgStep step = RG_STEP_ANSWERED;
  for (gsize used = 0; step == RG_STEP_ANSWERED && used < size; call->out->len = 0) {
    RgReceived input = {data + used, size - used, 0};
    step = protocol->serve(session, call, &input);
    g_assert_true(step != RG_STEP_ANSWERED || input.used > 0);
    used += input.used;
    check_reply(call->out);
  }
  protocol->close(session);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  rg_clock_stop_at(NOW_MS);
  renew_store();
  RgLeases *leases = rg_leases_new(&(RgLeaseOptions){.max_count = 3});
  g_autoptr(RgRpcServer) server = rg_rpc_server_new(leases, &(RgRpcOptions){.nonce_bytes = NONCE_BYTES});
  RgCall *call = rg_call_new_detached(store);
  g_autofree guint8 *copy = g_memdup2(data, size);
  serve(rg_rpc_server_protocol(server), call, copy, size);
  serve(rg_rpc_server_zookeeper(server), call, copy, size);
  rg_leases_free(leases);
  rg_call_free_detached(call);
  return 0;
}
