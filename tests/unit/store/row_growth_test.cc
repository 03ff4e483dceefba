// The work of one read or write must not grow with what the row already holds. Work is counted as the bytes of the
// pages that it writes, and as the blocks that this thread reads from table files.
#include <malloc.h>

#include "base/rg-clock.h"
#include "disk_model.h"
#include "store/leveldb/engine/rg-db-batch.h"

namespace rg {
extern thread_local uint64_t table_reads;
}

namespace {

struct Work {
  size_t bytes = 0, appends = 0, reads = 0, peak_heap = 0;
};

size_t HeapBytes() {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

class RowGrowth : public testing::Test {
 protected:
  RowGrowth() { rg_clock_stop_at(1'000'000); }
  ~RowGrowth() override { rg_clock_stop_at(0); }

  static RgLocalOptions Options() {
    RgLocalOptions options = TestStore::Tiny();
    options.page_bytes = 4096;
    return options;
  }

  Work Measure(const std::function<void()> &action) {
    EXPECT_OK(store_.ChangeRegions("t", RG_REGION_FLUSH));
    work_ = {};
    size_t reads = rg::table_reads, heap = HeapBytes(), bytes = rg_db_batch_count_thread_bytes();
    measuring_ = true;
    action();
    measuring_ = false;
    return {rg_db_batch_count_thread_bytes() - bytes, work_.appends, rg::table_reads - reads,
            work_.peak_heap - std::min(heap, work_.peak_heap)};
  }

  void Create(const Settings &settings) { ASSERT_OK(store_.Create("t", {{"f", settings}})); }
  void Write(const Cells &cells) { EXPECT_OK(store_.Write("t", "r", cells)); }

  void WriteVersions(gint64 count) {
    Cells cells;
    for (gint64 time = 1; time <= count; time++)
      cells.push_back({"f", "q", std::string(100, 'v'), time});
    Write(cells);
  }

  Cells Read(RgTimeRange time = {0, G_MAXINT64}, bool raw = false) {
    RgQuery query = rg_query_default();
    query.time = time;
    query.max_versions = G_MAXINT32;
    query.raw = raw;
    Cells cells;
    EXPECT_OK(store_.Get("t", "r", &cells, query));
    return cells;
  }

  static inline thread_local bool measuring_ = false;
  Work work_;
  DiskWatch watch_{[this](const DiskCall &call) {
    if (measuring_ && call.op == RG_DISK_WRITE && call.detail.len > sizeof(guint64))
      work_ = {0, work_.appends + 1, 0, std::max(work_.peak_heap, HeapBytes())};
    return 0;
  }};
  TempDirectory dir_;
  TestStore store_{dir_.path(), Options()};
};

class MarkerGrowth : public RowGrowth, public testing::WithParamInterface<std::tuple<RgCellType, const char *>> {};

TEST_P(MarkerGrowth, ACycleOfPutAndDeleteCostsTheSameEveryTime) {
  auto [type, keep_deleted] = GetParam();
  Create({{"KEEP_DELETED_CELLS", keep_deleted}});
  constexpr gint64 kCycles = 5000;
  auto cycle = [&, type = type](gint64 time) { return Cells{{"f", "q", "v", time}, {"f", "q", "", time, type}}; };
  for (gint64 time = 1; time < kCycles;) {
    Cells cells;
    for (int i = 0; i < 100; i++) {
      for (const Cell &cell : cycle(time++))
        cells.push_back(cell);
    }
    Write(cells);
  }
  Work work = Measure([&] {
    for (const Cell &cell : cycle(kCycles + 1))
      Write({cell});
    EXPECT_EQ(Read(), Cells());
  });
  EXPECT_LT(work.bytes, 10'000U);
  EXPECT_LT(work.reads, 15U);

  Write({{"f", "q", "late", 7}});
  EXPECT_EQ(Read(), Cells());
}

TEST_P(MarkerGrowth, RepeatedDeletesCostTheSameUnderNewVersionBehavior) {
  auto [type, keep_deleted] = GetParam();
  Create({{"KEEP_DELETED_CELLS", keep_deleted}, {"NEW_VERSION_BEHAVIOR", "true"}});
  for (gint64 time = 1; time <= 1000; time++)
    Write({{"f", "q", "v", time}, {"f", "q", "", time, type}});
  for (gint64 time = 1001; time <= 1500; time++)
    Write({{"f", "q", "", time, type}});
  EXPECT_LT(Read({0, G_MAXINT64}, true).size(), 70U);
  EXPECT_EQ(Read(), Cells());
}

INSTANTIATE_TEST_SUITE_P(, MarkerGrowth,
                         testing::Combine(testing::Values(RG_CELL_DELETE_VERSION, RG_CELL_DELETE_COLUMN,
                                                          RG_CELL_DELETE_FAMILY_VERSION, RG_CELL_DELETE_FAMILY),
                                          testing::Values("FALSE", "TRUE")));

TEST_F(RowGrowth, ATimeRangeReadsOnlyItsOwnVersions) {
  Create({{"VERSIONS", "1000000"}});
  WriteVersions(5000);
  for (bool raw : {false, true}) {
    for (gint64 start : {1, 2500, 4991})
      EXPECT_LT(Measure([&] { EXPECT_EQ(Read({start, start + 10}, raw).size(), 10U); }).reads, 10U) << start;
  }
  Write({{"f", "q", "", 4000, RG_CELL_DELETE_COLUMN}});
  EXPECT_EQ(Read({1, 11}), Cells());
}

TEST_F(RowGrowth, DeletingTheNewestVersionsPassesEachOnce) {
  Create({{"VERSIONS", "1000000"}});
  WriteVersions(1000);
  EXPECT_LT(Measure([&] { Write(Cells(999, {"f", "q", "", RG_NOW, RG_CELL_DELETE_VERSION})); }).reads, 300U);
  EXPECT_EQ(Read().size(), 1U);
}

TEST_F(RowGrowth, ALargeValueIsNotRewrittenWithItsNeighbours) {
  Create({{"VERSIONS", "100"}});
  std::string large(200'000, 'x');
  Write({{"f", "d", large, 50}, {"f", "m", large, 50}});
  Work work = Measure([&] {
    for (int i = 1; i <= 10; i++) {
      for (const char *prefix : {"a", "g", "z"})
        Write({{"f", prefix + std::to_string(i), "v"}});
      Write({{"f", "m", "newer", 50 + i}});
    }
  });
  EXPECT_LT(work.bytes, large.size() / 4);
  EXPECT_EQ(Read().size(), 42U);
}

TEST_F(RowGrowth, AScatteredPutHoldsOnePageAtATime) {
  if (HeapBytes() == 0)
    GTEST_SKIP() << "this allocator gives no figures";
  Create({});
  Cells all, scattered;
  for (int i = 0; i < 50'000; i++)
    (i % 100 ? all : scattered).push_back({"f", std::to_string(1'000'000 + i), "v"});
  Write(all);
  Work work = Measure([&] { Write(scattered); });
  EXPECT_LT(work.peak_heap, 5 * work.bytes);
}

// The rows are locked only for one append, so a batch that waits for the clock between appends holds none meanwhile.
TEST_F(RowGrowth, ABatchCommitsBeforeItWaitsForTheClock) {
  Create({});
  g_auto(RgBatch) batch{};
  const Cell cells[] = {{"f", "q", "", RG_NOW, RG_CELL_DELETE_COLUMN}, {"f", "q", "v"}};
  for (int i = 0; i < 300; i++) {
    RgCell cell = cells[i % 2].Borrow();
    rg_batch_add_row(&batch, rg_slice_of_text("r"));
    rg_batch_add_cell(&batch, &cell);
  }
  gint64 start = rg_clock_now_ms();
  Work work = Measure([&] { EXPECT_TRUE(rg_store_write(store_.get(), rg_slice_of_text("t"), &batch, nullptr)); });
  EXPECT_EQ(rg_clock_now_ms() - start, 50);
  EXPECT_GT(work.appends, 50U);
  EXPECT_EQ(Read().size(), 1U);
}

TEST_F(RowGrowth, AColumnLargerThanAReadIsScannedInPieces) {
  Create({{"VERSIONS", "100"}});
  for (gint64 time = 1; time <= 20; time++)
    Write({{"f", "q", std::string(300'000, 'v'), time}});
  for (bool raw : {false, true}) {
    RgScan scan = rg_scan_default();
    scan.batch = 100;
    scan.query.max_versions = 19;
    scan.query.raw = raw;
    Rows rows;
    ASSERT_OK(store_.Scan("t", &rows, scan));
    EXPECT_EQ(rows.at(0).second.size(), 19U);
  }
}

}  // namespace
