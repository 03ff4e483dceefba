// What is particular to the store that is a client of Thrift 2.
#include <atomic>
#include <thread>

#include "clients/c/rg-remote-error.h"
#include "store_fixture.h"

namespace {

using RemoteStore = StoreFixture;
INSTANTIATE_TEST_SUITE_P(, RemoteStore, testing::Values(Backend::kThrift));

TEST_P(RemoteStore, AnUnansweredIncrementHasAnUnknownOutcomeAndEndsItsBatch) {
  if (server_ == 0)
    GTEST_SKIP() << "it needs a server that it can pause";
  Row("a");
  rg_batch_add_increment(&batch_, {Text("f"), Text("n")}, 1);
  Row("a");
  Cell(RG_CELL_PUT, "q");
  kill(server_, SIGSTOP);
  waitpid(server_, nullptr, WUNTRACED);
  std::atomic<bool> done = false;
  std::thread interrupter([&] {
    for (; !done; g_usleep(10000))
      rg_remote_store_interrupt(store_);
  });
  EXPECT_EQ(Write(), RG_ERROR_OUTCOME_UNKNOWN);
  done = true;
  interrupter.join();
  kill(server_, SIGCONT);
  EXPECT_FALSE(rg_batch_can_repeat(&batch_));
  EXPECT_TRUE(g_error_matches(batch_.mutations[1].error, RG_ERROR, RG_ERROR_IO));
}

TEST_P(RemoteStore, RegionsChangeOnlyOnRowgate) {
  RgRegionChange split = {};
  split.action = RG_REGION_SPLIT;
  split.table = Slice(table_);
  split.key = Text("m");
  GError *error = nullptr;
  rg_store_change_regions(store_, &split, &error);
  g_autoptr(GPtrArray) regions = rg_store_list_regions(store_, Slice(table_), nullptr);
  EXPECT_EQ(Code(error), server_ ? kOk : RG_ERROR_UNSUPPORTED);
  ASSERT_EQ(regions->len, server_ ? 3U : 2U);
  EXPECT_EQ(String(rg_slice_of_bytes(static_cast<RgRegionInfo *>(regions->pdata[1])->start)), "b");
}

TEST_P(RemoteStore, AScanOutlivesARestartWithoutAGap) {
  for (const char *key : {"a", "b", "c", "d"}) {
    Row(key);
    Cell(RG_CELL_PUT, "q");
  }
  ASSERT_EQ(Write(), kOk);
  RgScan scan = rg_scan_default();
  g_autoptr(RgScanner) scanner = rg_store_scan(store_, Slice(table_), &scan, nullptr);
  Collector found;
  RgFetch first = {}, rest = {};
  first.max_rows = 2;
  ASSERT_TRUE(rg_scanner_fetch(scanner, &first, &found.sink, nullptr));
  if (server_ > 0) {
    StopServer();
    StartServer();
    rg_store_free(Connect());
  }
  ASSERT_TRUE(rg_scanner_fetch(scanner, &rest, &found.sink, nullptr));
  EXPECT_EQ(found.keys, (Lines{"a", "b", "c", "d"}));
}

TEST(RemoteError, FindsTheCauseInHBasesMessages) {
  const struct {
    const char *message;
    RgErrorCode code;
    const char *sentence;
  } cases[] = {
      {"t", RG_ERROR_TABLE_NOT_FOUND, "t: there is no such table"},
      {"t is disabled.", RG_ERROR_TABLE_NOT_ENABLED, "t is disabled."},
      {"tableName=t, state=ENABLED", RG_ERROR_TABLE_NOT_DISABLED, "t is enabled, and this needs a disabled table"},
      {"Failed 2 actions: t: 2 times, servers with issues: null", RG_ERROR_TABLE_NOT_FOUND,
       "t: there is no such table"},
      {"a.b.DoNotRetryIOException: Field is not a long\n\tat a.b.C", RG_ERROR_DO_NOT_RETRY, "Field is not a long"},
      {"a.DoNotRetryIOException: The outcome is unknown: why", RG_ERROR_OUTCOME_UNKNOWN, "The outcome is unknown: why"},
      {"java.io.IOException: \x1B[2Jfull", RG_ERROR_IO, " [2Jfull"},
  };
  for (const auto &each : cases) {
    g_autoptr(GError) error = rg_remote_error_new(Text(each.message), Text("default:t"), RG_ERROR_IO);
    EXPECT_EQ(error->code, each.code) << each.message;
    EXPECT_STREQ(error->message, each.sentence);
  }
}

}  // namespace
