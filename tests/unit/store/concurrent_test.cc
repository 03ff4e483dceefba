// Writers and scanners on a table whose regions never stop splitting and merging.
#include <atomic>
#include <filesystem>
#include <thread>

#include "test_store.h"

namespace {

constexpr int kWriters = 3, kRows = 60, kRebuilds = 40;

std::string KeyOf(size_t row) {
  return "r" + std::to_string(100 + row);
}

std::string Counter(gint64 number) {
  std::string bytes(8, 0);
  rg_counter_encode(number, reinterpret_cast<guint8 *>(bytes.data()));
  return bytes;
}

gint64 NumberIn(const Cell &cell) {
  return rg_counter_decode(Slice(cell.value).data);
}

// Each change to a row adds one to f:count and to g:count, and makes one more column in h. So a row tells how many
// changes it has had, and shows any that was torn, lost or made twice.
class Rebalancing : public testing::Test {
 protected:
  Rebalancing() : store_(dir_.path(), Options()) {}

  static RgLocalOptions Options() {
    RgLocalOptions options = TestStore::Tiny();
    options.manual = FALSE;
    options.region_max_bytes = 30000;
    return options;
  }

  void Change(size_t row) {
    int number = begun_[row]++;
    EXPECT_OK(store_.Write("t", KeyOf(row),
                           {{"f", "count", Counter(1), RG_NOW, RG_CELL_INCREMENT},
                            {"g", "count", Counter(1), RG_NOW, RG_CELL_INCREMENT},
                            {"h", std::to_string(number), "v"}}));
    done_[row]++;
  }

  void ExpectRow(size_t row, const Cells &cells, int least) {
    ASSERT_GE(cells.size(), 2U);
    gint64 count = NumberIn(cells[0]);
    EXPECT_EQ(NumberIn(cells[1]), count);
    EXPECT_EQ(static_cast<gint64>(cells.size()) - 2, count);
    EXPECT_GE(count, least);
    EXPECT_LE(count, begun_[row]);
  }

  void CheckScan(bool reversed) {
    std::vector<int> least(done_, done_ + kRows);
    RgScan scan = rg_scan_default();
    scan.reversed = reversed;
    g_autoptr(RgScanner) scanner = rg_store_scan(store_.get(), rg_slice_of_text("t"), &scan, nullptr);
    Rows rows;
    RgFetch fetch{};
    for (fetch.max_rows = 7; !fetch.finished; g_usleep(300))
      ASSERT_OK(Fetch(scanner, &fetch, &rows));
    ASSERT_EQ(rows.size(), static_cast<size_t>(kRows));
    for (size_t row = 0; row < kRows; row++) {
      const auto &[key, cells] = rows[reversed ? kRows - 1 - row : row];
      ASSERT_EQ(key, KeyOf(row));
      ExpectRow(row, cells, least[row]);
    }
  }

  void KeepWriting(unsigned seed) {
    for (Rng rng(seed); !over_; g_usleep(rng.Below(600))) {
      size_t row = rng.Below(kRows);
      Change(row);
      int least = done_[row];
      Cells cells;
      EXPECT_OK(store_.Get("t", KeyOf(row), &cells));
      ExpectRow(row, cells, least);
    }
  }

  // A request may fail, as the maintenance thread changes the regions too.
  void ChangeRegions(Rng &rng) {
    for (int rebuilt = 0; rebuilt < kRebuilds && !HasFailure();) {
      size_t n_regions = store_.RegionStarts("t").size();
      RgRegionAction action = rng.OneIn(4) ? RG_REGION_MAJOR_COMPACT : RG_REGION_SPLIT;
      Failure failure = n_regions > 1 + rng.Below(4) ? store_.MergeWithNext("t", rng.Below(n_regions - 1))
                                                     : store_.ChangeRegions("t", action, KeyOf(rng.Below(kRows)));
      rebuilt += failure.empty();
      ASSERT_TRUE(failure.empty() || failure.find("region starts there") != Failure::npos ||
                  failure.find("There is no region") == 0 || failure == "there is no next region")
          << failure;
    }
  }

  TempDirectory dir_;
  TestStore store_;
  std::atomic<int> begun_[kRows] = {}, done_[kRows] = {};
  std::atomic<bool> over_{false};
};

TEST_F(Rebalancing, ConcurrentCallsLoseRepeatAndTearNothing) {
  ASSERT_OK(store_.Create("t", {{"f", {}}, {"g", {{"VERSIONS", "3"}}}, {"h", {}}}));
  for (size_t row = 0; row < kRows; row++)
    Change(row);
  std::vector<std::thread> threads;
  threads.reserve(kWriters + 2);
  for (unsigned seed = 0; seed < kWriters; seed++)
    threads.emplace_back([this, seed] { KeepWriting(seed); });
  for (bool reversed : {false, true}) {
    threads.emplace_back([this, reversed] {
      while (!over_ && !HasFailure())
        CheckScan(reversed);
    });
  }
  Rng rng(1);
  ChangeRegions(rng);
  over_ = true;
  for (std::thread &thread : threads)
    thread.join();
  CheckScan(false);
  store_.Reopen();
  CheckScan(true);
}

// Any of these calls may be refused, as another has just changed the table.
void Administer(TestStore &store, const std::string &table, Rng &rng) {
  switch (rng.Below(8)) {
    case 0:
      store.Change(table, RG_TABLE_DISABLE);
      store.Change(table, rng.OneIn(2) ? RG_TABLE_TRUNCATE : RG_TABLE_TRUNCATE_KEEP_REGIONS);
      break;
    case 1:
      store.Change(table, RG_TABLE_DISABLE);
      store.Change(table, RG_TABLE_DELETE);
      store.Create(table, {{"f", {}}}, {KeyOf(30)});
      break;
    case 2:
      store.Snapshot(RG_SNAPSHOT_DELETE, "s");
      store.Snapshot(RG_SNAPSHOT_TAKE, "s", table);
      break;
    case 3:
      store.Change(table, RG_TABLE_DISABLE);
      store.Snapshot(RG_SNAPSHOT_RESTORE, "s", table);
      store.Change(table, RG_TABLE_ENABLE);
      break;
    default:
      store.ChangeRegions(table, rng.Pick<RgRegionAction>({RG_REGION_SPLIT, RG_REGION_TRUNCATE}),
                          KeyOf(rng.Below(kRows)));
      store.ChangeRegions(table, RG_REGION_MAJOR_COMPACT);
      store.Write(table, KeyOf(rng.Below(kRows)), {{"f", "q", std::string(5000, 'v')}});
  }
}

TEST(Administration, RacingChangesLoseNoOtherTablesWriteAndLeaveNoDirectory) {
  TempDirectory dir;
  RgLocalOptions options = TestStore::Tiny();
  options.manual = FALSE;
  options.region_max_bytes = 30000;
  TestStore store(dir.path(), options);
  ASSERT_OK(store.Create("kept", {{"f", {}}}));
  ASSERT_OK(store.Create("contested", {{"f", {}}}));

  std::atomic<int> n_running{3};
  std::vector<std::thread> threads;
  for (unsigned seed = n_running; seed > 0; seed--) {
    threads.emplace_back([&, seed] {
      Rng rng(seed);
      for (int i = 0; i < kRebuilds; i++)
        Administer(store, "contested", rng);
      n_running--;
    });
  }
  size_t n_written = 0;
  for (; n_running > 0 && n_written < 800; n_written++) {
    EXPECT_OK(store.Write("kept", KeyOf(n_written), {{"f", "q", std::string(1000, 'v')}}));
    EXPECT_OK(n_written % 20 == 0 ? store.ChangeRegions("kept", RG_REGION_MAJOR_COMPACT, KeyOf(n_written)) : "");
  }
  for (std::thread &thread : threads)
    thread.join();

  store.Snapshot(RG_SNAPSHOT_DELETE, "s");
  store.Change("contested", RG_TABLE_DISABLE);
  store.Change("contested", RG_TABLE_DELETE);
  store.Close();  // cancels the rewrites under way
  auto n_directories = std::distance(std::filesystem::directory_iterator(dir.path() + "/regions"), {});
  TestStore reopened(dir.path());
  EXPECT_EQ(reopened.RegionStarts("kept").size(), static_cast<size_t>(n_directories));
  Rows rows;
  EXPECT_OK(reopened.Scan("kept", &rows));
  EXPECT_EQ(rows.size(), n_written);
}

}  // namespace
