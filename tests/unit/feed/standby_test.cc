// A standby: its promotion, and the cases in which its own compactions could make it differ from its primary.
#include <mutex>

#include "pair.h"
#include "tests/unit/store/disk_model.h"

namespace {

using Standby = Pair;

TEST_F(Standby, RefusesChanges) {
  ASSERT_OK(Follow());
  EXPECT_FAILS(standby_.Write("t", "r", {{"f", "q", "v"}}), "is a standby");
  EXPECT_FAILS(standby_.Create("u", {{"f", {}}}), "is a standby");
  EXPECT_FAILS(standby_.Change("t", RG_TABLE_DISABLE), "is a standby");
  EXPECT_FAILS(standby_.Snapshot(RG_SNAPSHOT_TAKE, "s", "t"), "is a standby");
}

// Write n gives both families of the row "r(n % 7)" the value n.
TEST_F(Standby, AfterAPowerCutAtAnyCallIsPromotedWithAPrefixOfWholeRows) {
  std::vector<Rows> history{{}};
  ASSERT_OK(Follow());
  standby_.Close();
  for (int n = 0; n < 30; n++) {
    Put(primary_, "r" + std::to_string(n % 7), std::to_string(n) + std::string(200, 'v'));
    history.push_back(RowsOf(primary_));
  }
  std::vector<Image> cuts;
  {
    Rng rng(1);
    std::mutex mutex;
    DiskModel disk(standby_dir_.path(), ReadImage(standby_dir_.path()));
    DiskWatch watch([&](const DiskCall &call) {
      std::lock_guard lock(mutex);
      if (call.path.rfind(standby_dir_.path(), 0) == 0) {
        cuts.push_back(disk.AfterPowerCut(&rng));
        disk.Record(call, false);
      }
      return 0;
    });
    standby_.Reopen();
    EXPECT_OK(Follow());
    standby_.Close();
  }
  std::set<ptrdiff_t> lengths;
  for (const Image &cut : cuts) {
    WriteImage(cut, standby_dir_.path());
    TestStore promoted(standby_dir_.path());
    auto prefix = std::find(history.begin(), history.end(), RowsOf(promoted));
    ASSERT_NE(prefix, history.end()) << testing::PrintToString(RowsOf(promoted));
    lengths.insert(prefix - history.begin());
  }
  EXPECT_GT(lengths.size(), 10U);
}

TEST_F(Standby, LetsALaterWriteWinEvenIfItsClockIsBehind) {
  for (gint64 behind_ms : {0, 50, 60'000}) {
    TempDirectory dir;
    TestStore standby(dir.path(), StandbyOptions());
    Put(primary_, "in base");
    ASSERT_OK(CatchUp(standby, link_));
    Put(primary_, "put");
    ASSERT_OK(primary_.Write("t", "deleted", {{"", "", "", RG_NOW, RG_CELL_DELETE_ROW}}));
    Now(primary_);
    ASSERT_OK(CatchUp(standby, link_));
    standby.Close();

    Wait(-behind_ms);
    TestStore promoted(dir.path());
    for (const char *row : {"in base", "put", "deleted"}) {
      Put(promoted, row, "later");
      Cells cells;
      ASSERT_OK(promoted.Get("t", row, &cells));
      ASSERT_EQ(cells.size(), 2U) << row << ", " << behind_ms << " ms behind";
      EXPECT_EQ(cells[0].value + " " + cells[1].value, "later later") << row << ", " << behind_ms << " ms behind";
    }
    Wait(100'000);
  }
}

TEST_F(Standby, IsNotPromotedWithHalfOfItsBase) {
  for (int n = 0; n < 50; n++)
    Put(primary_, std::to_string(n));
  link_.is_cut = [calls = 0]() mutable { return ++calls > 8; };
  EXPECT_FAILS(Follow(), "connection was cut");
  standby_.Close();
  RgLocalOptions options = PrimaryOptions();
  EXPECT_FAILS(Try([&](GError **error) {
                 g_autoptr(RgStore) promoted = rg_local_store_open(standby_dir_.path().c_str(), &options, error);
                 return promoted != nullptr;
               }),
               "only a part of its primary's data");
}

TEST_F(Standby, FollowsAgainAfterAPromotionWithoutChanges) {
  ASSERT_OK(Follow());
  standby_.Close();
  EXPECT_OK(TestStore(standby_dir_.path()).ChangeRegions("t", RG_REGION_SPLIT, "m"));
  standby_.Reopen();
  Put(primary_, "r");
  ASSERT_OK(Follow());
  EXPECT_EQ(RowsOf(standby_), RowsOf(primary_));
}

TEST_F(Standby, AndItsOldPrimaryRefuseEachOtherOnceTheyHaveDiverged) {
  TempDirectory second_dir;
  TestStore second(second_dir.path(), StandbyOptions());
  ASSERT_OK(Follow());
  ASSERT_OK(CatchUp(second, link_));
  standby_.Close();
  Put(primary_, "only in the old");
  TestStore promoted(standby_dir_.path());
  Put(promoted, "only in the new");
  Link to_promoted(&promoted);
  EXPECT_FAILS(CatchUp(second, to_promoted), "replaced");

  primary_.Close();
  TestStore demoted(primary_dir_.path(), StandbyOptions());
  EXPECT_FAILS(CatchUp(demoted, to_promoted), "may have diverged");
  EXPECT_EQ(RowsOf(demoted).at(0).first, "only in the old");
  demoted.Close();

  primary_.Reopen();
  promoted.Close();
  standby_.Reopen();
  EXPECT_FAILS(Follow(), "may have diverged");
  EXPECT_EQ(RowsOf(standby_).at(0).first, "only in the new");
}

TEST_F(Standby, CanBeFollowedItselfWithThePrimarysCommitTimes) {
  TempDirectory dir;
  TestStore second(dir.path(), StandbyOptions());
  Link chain(&standby_);
  ASSERT_OK(Follow());
  ASSERT_OK(CatchUp(second, chain));
  Wait(10);
  Put(primary_, "r");
  Wait(5000);
  ASSERT_OK(Follow());
  std::vector<gint64> times;
  chain.observe = [&](const RgChangePage &page) {
    for (guint i = 0; i < page.changes->len; i++)
      times.push_back(rg_change_page_at(&page, i)->time_ms);
  };
  ASSERT_OK(CatchUp(second, chain));
  EXPECT_EQ(RowsOf(second), RowsOf(primary_));
  EXPECT_EQ(times, std::vector<gint64>{kStart + 10});

  Wait(5000);  // while the standby hears nothing, an archive of it does not age
  Page page;
  ASSERT_OK(Step(second, chain, &page));
  EXPECT_EQ(page->now_ms, kStart + 5010);
}

// ---- Compactions ----

Cells Raw(TestStore &store, const std::string &table) {
  RgScan scan = rg_scan_default();
  scan.query.raw = TRUE;
  Rows rows;
  EXPECT_OK(store.Scan(table, &rows, scan));
  return rows.empty() ? Cells() : rows[0].second;
}

TEST_F(Standby, ThatLagsKeepsTheCellsWhoseTtlThePrimaryHasRaised) {
  ASSERT_OK(primary_.Create("brief", {{"f", {{"TTL", "10"}}}}));
  ASSERT_OK(primary_.Write("brief", "r", {{"f", "q", "v"}}));
  ASSERT_OK(Follow());
  g_autoptr(RgSchema) schema = rg_store_describe_table(primary_.get(), Slice("brief"), nullptr);
  rg_settings_set_number(rg_schema_find_family(schema, Slice("f"))->attributes, "TTL", 100);
  RgTableChange change{};
  change.action = RG_TABLE_REPLACE_SCHEMA;
  change.schema = schema;
  ASSERT_TRUE(rg_store_change_table(primary_.get(), Slice("brief"), &change, nullptr));

  Wait(50'000);
  standby_.Reopen();
  ASSERT_OK(standby_.ChangeRegions("brief", RG_REGION_MAJOR_COMPACT));
  ASSERT_OK(Follow());
  EXPECT_EQ(RowsOf(standby_, "brief").size(), 1U);

  Wait(60'000);
  ASSERT_OK(Follow());
  ASSERT_OK(standby_.ChangeRegions("brief", RG_REGION_MAJOR_COMPACT));
  EXPECT_EQ(Raw(standby_, "brief"), Cells());
}

// One side drops many markers, and then puts come at their timestamps.
class LatePuts : public Pair, public testing::WithParamInterface<std::tuple<RgCellType, const char *, bool>> {};

TEST_P(LatePuts, ShowInAStandbyAsInItsPrimary) {
  auto [type, keeps_deleted, primary_compacts] = GetParam();
  ASSERT_OK(primary_.Create("u", {{"f", {{"VERSIONS", "20"}, {"KEEP_DELETED_CELLS", keeps_deleted}}}}));
  bool is_of_column = type == RG_CELL_DELETE_VERSION || type == RG_CELL_DELETE_COLUMN;
  for (gint64 timestamp = 1; timestamp <= 12; timestamp++)
    ASSERT_OK(primary_.Write("u", "r", {{"f", is_of_column ? "q" : "", "", timestamp, type}}));
  ASSERT_OK(primary_.Write("u", "r", {{"f", "other", "v"}}));
  ASSERT_OK(Follow());
  Wait(10);
  ASSERT_OK((primary_compacts ? primary_ : standby_).ChangeRegions("u", RG_REGION_MAJOR_COMPACT));
  for (gint64 timestamp : {7, 2, 12})
    ASSERT_OK(primary_.Write("u", "r", {{"f", "q", "late", timestamp}}));
  ASSERT_OK(Follow());

  auto versions = [](TestStore &store) {
    RgQuery query = rg_query_default();
    query.max_versions = 20;
    Cells cells;
    EXPECT_OK(store.Get("u", "r", &cells, query));
    return cells;
  };
  if (g_str_equal(keeps_deleted, "FALSE")) {  // or else a compaction keeps some markers
    ASSERT_EQ(versions(primary_).size(), primary_compacts ? 4U : 1U);
  }
  EXPECT_EQ(versions(standby_), versions(primary_));
  KillAndReopen(standby_);
  ASSERT_OK(standby_.ChangeRegions("u", RG_REGION_SPLIT, "z"));
  EXPECT_EQ(versions(standby_), versions(primary_));
}

INSTANTIATE_TEST_SUITE_P(, LatePuts,
                         testing::Combine(testing::Values(RG_CELL_DELETE_VERSION, RG_CELL_DELETE_COLUMN,
                                                          RG_CELL_DELETE_FAMILY_VERSION, RG_CELL_DELETE_FAMILY),
                                          testing::Values("FALSE", "TRUE"), testing::Bool()));

TEST_F(Standby, AgreesOnAPutUnderAMarkerThatThePrimaryIsJustDropping) {
  ASSERT_OK(primary_.Write("t", "r", {{"f", "q", "", 10, RG_CELL_DELETE_COLUMN}}));
  ASSERT_OK(Follow());
  bool has_put = false;
  {
    DiskWatch watch([&](const DiskCall &call) {
      if (Has(call.path, "COMPACTED") && !std::exchange(has_put, true)) {  // the rows have been copied
        EXPECT_OK(primary_.Write("t", "r", {{"f", "q", "hidden", 5}}));
      }
      return 0;
    });
    ASSERT_OK(primary_.ChangeRegions("t", RG_REGION_MAJOR_COMPACT));
    ASSERT_OK(Follow());
    KillAndReopen(primary_);
    EXPECT_EQ(RowsOf(primary_), Rows());
    EXPECT_EQ(RowsOf(standby_), Rows());
    primary_.Close();
    standby_.Close();
  }
  EXPECT_TRUE(has_put);
}

TEST_F(Standby, KeepsTheMarkersThatABaseSendsApartFromTheirPuts) {
  ASSERT_OK(primary_.Create(
      "u", {{"f", {{"VERSIONS", "20"}, {"KEEP_DELETED_CELLS", "TRUE"}, {"NEW_VERSION_BEHAVIOR", "true"}}}}));
  for (gint64 timestamp = 1; timestamp <= 20; timestamp++) {
    ASSERT_OK(primary_.Write("u", "r", {{"f", "q", "deleted", timestamp}}));
    ASSERT_OK(primary_.Write("u", "r", {{"f", "", "", timestamp, RG_CELL_DELETE_FAMILY_VERSION}}));
  }
  ASSERT_OK(Follow());
  EXPECT_EQ(RowsOf(standby_, "u"), Rows());
  KillAndReopen(standby_);
  EXPECT_EQ(RowsOf(standby_, "u"), Rows());
}

}  // namespace
