#include <gtest/gtest.h>

#include <string>

#include "base/rg-error.h"
#include "server/hbase-rpc/call/rg-rpc-call.h"
#include "store/hbase-wire/rg-rpc-frame.h"

namespace {

// Whether the client may send the call again after it has failed for lack of memory.
bool InvitesRetry(bool is_unsafe_to_repeat) {
  RgRpcCall call = {};
  call.net = rg_call_new_detached(nullptr);
  call.is_unsafe_to_repeat = is_unsafe_to_repeat;
  g_autoptr(GError) busy = g_error_new_literal(RG_ERROR, RG_ERROR_BUSY, "No memory for the reply");
  EXPECT_FALSE(rg_rpc_call_reply(&call, 1, busy));

  RgSlice frame = rg_slice(call.net->out->data + sizeof(guint32), call.net->out->len - sizeof(guint32));
  const auto *header = static_cast<const Rpc__ResponseHeader *>(
      rg_rpc_frame_take(&frame, &rpc__response_header__descriptor, "the header", &call.arena, 1 << 20, nullptr));
  bool invites_retry = !header->exception->do_not_retry;
  EXPECT_NE(std::string(header->exception->stack_trace).find(busy->message), std::string::npos);
  rg_arena_clear(&call.arena);
  rg_call_free_detached(call.net);
  return invites_retry;
}

TEST(Reply, AFailureAfterAWriteThatIsUnsafeToRepeatIsFinal) {
  EXPECT_TRUE(InvitesRetry(false));
  EXPECT_FALSE(InvitesRetry(true));
}

}  // namespace
