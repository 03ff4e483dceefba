#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "clients/cli/bench/rg-latencies.h"
#include "clients/cli/bench/rg-zipfian.h"

namespace {

TEST(Latencies, APercentileIsAtMostTwoPercentAboveTheTruth) {
  for (guint64 ns = 0; ns < G_MAXUINT64 / 4; ns += 1 + ns / 7) {
    RgLatencies latencies = {};
    rg_latencies_add(&latencies, ns);
    rg_latencies_add(&latencies, G_MAXUINT64);
    guint64 median = rg_latencies_percentile_ns(&latencies, 50);
    ASSERT_GE(median, ns);
    ASSERT_LE(median - ns, ns / 50) << ns;
    ASSERT_EQ(rg_latencies_percentile_ns(&latencies, 100), G_MAXUINT64);
  }
}

TEST(Latencies, MergedHalvesGiveThePercentilesOfTheWhole) {
  RgLatencies odd = {}, all = {};
  EXPECT_EQ(rg_latencies_percentile_ns(&all, 99), 0U);
  for (guint64 ns = 1; ns <= 100; ns++)
    rg_latencies_add(ns % 2 ? &odd : &all, ns);
  rg_latencies_merge(&all, &odd);
  for (guint percent : {1, 50, 95, 99, 100})
    EXPECT_EQ(rg_latencies_percentile_ns(&all, percent), percent);
}

TEST(Zipfian, RanksFollowTheLaw) {
  constexpr int kDraws = 20000;
  for (guint32 count : {1, 2, 3, 1000, 100000}) {
    RgZipfian zipfian = rg_zipfian(count);
    std::vector<int> hits(count);
    for (int draw = 0; draw < kDraws; draw++)
      hits.at(rg_zipfian_rank(&zipfian, static_cast<double>(draw) / kDraws))++;
    double expected = 0, found = 0;
    for (guint32 rank = 0; rank < count; rank++) {
      expected += std::pow(rank + 1, -0.99) / zipfian.zeta;
      found += static_cast<double>(hits[rank]) / kDraws;
      ASSERT_NEAR(found, expected, 0.02) << "up to rank " << rank << " of " << count;
    }
    EXPECT_NEAR(expected, 1, 1e-6);
  }
}

}  // namespace
