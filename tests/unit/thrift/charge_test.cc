#include <gtest/gtest.h>

#include <string>

#include "server/thrift/admin/rg-admin-service.h"
#include "server/thrift/rg-dispatch.h"
#include "server/thrift/v1/rg-thrift1.h"
#include "server/thrift/v2/rg-thrift2.h"
#include "tests/unit/exhausted-budget.h"

namespace {

using std::string_literals::operator""s;

// The reply to a mutateRow whose mutations are empty structs, from a server that has no memory left.
std::string ReplyWithoutMemory(guint32 n_mutations) {
  guint32 count = GUINT32_TO_BE(n_mutations);
  std::string request = "\x80\1\0\1\0\0\0\11mutateRow\0\0\0\0\13\0\1\0\0\0\1t\13\0\2\0\0\0\1r\17\0\3\14"s +
                        std::string(reinterpret_cast<const char *>(&count), sizeof count) +
                        std::string(n_mutations + 1, '\0');
  const auto *bytes = reinterpret_cast<const guint8 *>(request.data());
  RgMessage message = {};
  EXPECT_EQ(rg_message_scan(&message, bytes, request.size(), request.size()), RG_MESSAGE_COMPLETE);

  const RgService *const services[] = {&rg_thrift1_service, &rg_thrift2_service, &rg_admin_service};
  RgDispatcher *dispatcher = rg_dispatcher_new(nullptr, services);
  RgCall *call = rg_call_new_detached(nullptr);
  ExhaustBudget(call->budget);
  RgApi api = RG_API_THRIFT1;
  rg_dispatcher_answer(dispatcher, call, bytes, &message, &api);
  std::string reply(reinterpret_cast<const char *>(call->out->data), call->out->len);
  rg_call_free_detached(call);
  rg_dispatcher_free(dispatcher);
  return reply;
}

TEST(ChargeForElements, OnlyALargeRequestNeedsMemoryToBeDecoded) {
  EXPECT_NE(ReplyWithoutMemory(100000).find("Other calls hold the memory"), std::string::npos);
  EXPECT_NE(ReplyWithoutMemory(1000).find("column is missing"), std::string::npos);
}

}  // namespace
