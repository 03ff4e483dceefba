// pair.h: a fixture with a primary that has the table "t", and an empty standby of it.
#pragma once

#include "base/rg-clock.h"
#include "link.h"

class Pair : public testing::Test {
 protected:
  static constexpr gint64 kStart = 1'700'000'000'000;

  Pair() {
    rg_clock_stop_at(kStart);
    EXPECT_OK(primary_.Create("t", {{"f", {}}, {"g", {}}}));
  }
  ~Pair() override { rg_clock_stop_at(0); }

  static void Wait(gint64 ms) { rg_clock_stop_at(rg_clock_now_ms() + ms); }

  static void Put(TestStore &store, const std::string &row, const std::string &value = "v") {
    EXPECT_OK(store.Write("t", row, {{"f", "q", value}, {"g", "q", value}}));
  }

  static Rows RowsOf(TestStore &store, const std::string &table = "t") {
    Rows rows;
    EXPECT_OK(store.Scan(table, &rows));
    return rows;
  }

  // Brings the standby up to date.
  Failure Follow() {
    Now(primary_);
    return CatchUp(standby_, link_);
  }

  TempDirectory primary_dir_, standby_dir_;
  TestStore primary_{primary_dir_.path(), PrimaryOptions()}, standby_{standby_dir_.path(), StandbyOptions()};
  Link link_{&primary_};
};

#define EXPECT_FAILS(call, part) EXPECT_PRED2(Has, (call), (part))
