#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "base/rg-clock.h"
#include "base/rg-error.h"
#include "server/hbase-rpc/call/rg-nonces.h"

namespace {

enum class Seen { kNew, kRepeat, kRepeatWithoutResult, kRunning };

Seen Begin(RgNonces *nonces, guint64 number, guint64 group = 1) {
  gboolean is_repeat;
  g_autofree RgRow *result = nullptr;
  g_autoptr(GError) error = nullptr;
  if (!rg_nonces_begin(nonces, {group, number, nullptr}, &is_repeat, &result, &error)) {
    EXPECT_TRUE(rg_error_can_retry(error));
    return Seen::kRunning;
  }
  return !is_repeat ? Seen::kNew : result ? Seen::kRepeat : Seen::kRepeatWithoutResult;
}

void End(RgNonces *nonces, guint64 number, bool took_effect = true) {
  const RgRow row = {rg_slice_of_text("row"), nullptr, 0, FALSE};
  rg_nonces_end(nonces, {1, number, nullptr}, took_effect, &row);
}

TEST(Nonces, OnlyACallThatTookEffectIsRepeated) {
  g_autoptr(RgNonces) nonces = rg_nonces_new(1 << 20);
  EXPECT_EQ(Begin(nonces, 7), Seen::kNew);
  EXPECT_EQ(Begin(nonces, 7), Seen::kRunning);
  End(nonces, 7, false);
  EXPECT_EQ(Begin(nonces, 7), Seen::kNew);
  End(nonces, 7);
  EXPECT_EQ(Begin(nonces, 7), Seen::kRepeat);
  EXPECT_EQ(Begin(nonces, 7, 2), Seen::kNew);
  EXPECT_EQ(Begin(nonces, 0), Seen::kNew);
  EXPECT_EQ(Begin(nonces, 0), Seen::kNew);
}

TEST(Nonces, ACallWhoseOutcomeIsUnknownIsNotRunAgain) {
  g_autoptr(RgNonces) nonces = rg_nonces_new(1 << 20);
  EXPECT_EQ(Begin(nonces, 7), Seen::kNew);
  rg_nonces_end_unknown(nonces, {1, 7, nullptr});
  gboolean is_repeat;
  g_autoptr(GError) error = nullptr;
  EXPECT_FALSE(rg_nonces_begin(nonces, {1, 7, nullptr}, &is_repeat, nullptr, &error));
  EXPECT_TRUE(g_error_matches(error, RG_ERROR, RG_ERROR_OUTCOME_UNKNOWN));
}

TEST(Nonces, ResultsGoBeforeNonces) {
  g_autoptr(RgNonces) nonces = rg_nonces_new(64 * 1024);
  for (guint64 number = 1; number <= 1000; number++) {
    ASSERT_EQ(Begin(nonces, number), Seen::kNew);
    End(nonces, number);
  }
  EXPECT_EQ(Begin(nonces, 1000), Seen::kRepeat);
  EXPECT_EQ(Begin(nonces, 420), Seen::kRepeatWithoutResult);
  EXPECT_EQ(Begin(nonces, 1), Seen::kNew);
}

TEST(Nonces, LastHalfAnHour) {
  g_autoptr(RgNonces) nonces = rg_nonces_new(1 << 20);
  for (gint64 minute : {1, 2, 31}) {
    rg_clock_stop_at(minute * 60000);
    rg_nonces_expire(nonces);
    Begin(nonces, minute);
    End(nonces, minute);
  }
  rg_clock_stop_at(0);
  EXPECT_EQ(Begin(nonces, 1), Seen::kNew);
  EXPECT_EQ(Begin(nonces, 2), Seen::kRepeat);
}

TEST(Nonces, ConcurrentTriesTakeEffectOnce) {
  g_autoptr(RgNonces) nonces = rg_nonces_new(1 << 20);
  std::atomic<int> effects = 0;
  auto try_all = [&] {
    for (guint64 number = 1; number <= 2000; number++) {
      if (Begin(nonces, number) == Seen::kNew) {
        effects++;
        End(nonces, number);
      }
    }
  };
  std::thread other(try_all);
  try_all();
  other.join();
  EXPECT_EQ(effects, 2000);
}

}  // namespace
