// What a client cannot see from outside: how many attempts are allowed when nobody waits for the answers.
#include <gtest/gtest.h>

#include "server/access/rg-throttle.h"

namespace {

constexpr gint64 kSecond = G_USEC_PER_SEC, kStart = 3600 * kSecond;
constexpr RgThrottleKeys kAda = {1, 2}, kBob = {1, 3};

class Throttle : public testing::Test {
 protected:
  void TearDown() override { rg_throttle_free(throttle); }

  bool Begin(RgThrottleKeys keys, gint64 now_us, bool is_verified = false) {
    gint64 hash_at_us;
    return rg_throttle_begin_attempt(throttle, keys, is_verified, now_us, &hash_at_us);
  }

  RgThrottle *throttle = rg_throttle_new(1);
};

TEST_F(Throttle, AllowsThirtyTwoAttemptsAndThenFourASecond) {
  int tried = 0;
  for (gint64 now_us = kStart; now_us <= kStart + 60 * kSecond; now_us += 1000)
    tried += Begin(kAda, now_us);
  EXPECT_EQ(tried, 32 + 4 * 60);
}

TEST_F(Throttle, KeepsTheRightPasswordWaitingOnlyWhileItsAllowanceIsUsedUp) {
  for (int i = 0; i < 32; i++) {
    EXPECT_TRUE(Begin(kAda, kStart, true));
    EXPECT_TRUE(Begin(kAda, kStart));
  }
  EXPECT_FALSE(Begin(kAda, kStart, true));
  EXPECT_TRUE(Begin(kBob, kStart, true));
  rg_throttle_refund(throttle, kAda);
  EXPECT_TRUE(Begin(kAda, kStart, true));
}

TEST_F(Throttle, SpacesRefusalsOutAndQueuesNoneBeyondTheLongestWait) {
  for (gint64 wait_ms : {0, 0, 0, 250, 750, 1750, 3750, 7750, 11750, 15750, 15750}) {
    Begin(kAda, kStart);
    EXPECT_EQ(rg_throttle_queue_refusal(throttle, kAda, kStart), kStart + wait_ms * 1000);
  }
}

TEST_F(Throttle, HashesAnotherNameAtTheSameAddressFirst) {
  while (Begin(kAda, kStart))
    continue;
  gint64 hash_at_us = 0;
  ASSERT_TRUE(rg_throttle_begin_attempt(throttle, kBob, false, kStart, &hash_at_us));
  EXPECT_EQ(hash_at_us, kStart);
  ASSERT_TRUE(rg_throttle_begin_hashing(throttle, kAda, kStart));
  EXPECT_FALSE(rg_throttle_begin_hashing(throttle, kBob, kStart));
  rg_throttle_end_hashing(throttle);
  EXPECT_FALSE(rg_throttle_begin_hashing(throttle, kAda, kStart));
  EXPECT_TRUE(rg_throttle_begin_hashing(throttle, kBob, kStart));
}

}  // namespace
