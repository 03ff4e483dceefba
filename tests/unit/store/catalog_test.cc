// The catalog of a table with many regions: what its changes cost, and how its amendments bear crashes and damage.
#include <atomic>
#include <filesystem>
#include <mutex>

#include "disk_model.h"
#include "store/leveldb/offline/rg-offline.h"

namespace {

std::string KeyOf(int number) {
  return std::to_string(100000 + number);
}

std::vector<std::string> SplitKeys(int n_regions) {
  std::vector<std::string> keys;
  for (int i = 1; i < n_regions; i++)
    keys.push_back(KeyOf(i * 10));
  return keys;
}

// The bytes that `work` appends to the WAL, for a table of `n_regions`.
size_t CatalogBytes(int n_regions, const std::function<void(TestStore &, int)> &work) {
  TempDirectory dir;
  std::atomic<size_t> bytes{0};
  DiskWatch watch([&](const DiskCall &call) {
    bytes += call.op == RG_DISK_WRITE ? call.detail.len : 0;
    return 0;
  });
  TestStore store(dir.path());
  EXPECT_OK(store.Create("t", {{"f", {}}}, SplitKeys(n_regions)));
  bytes = 0;
  work(store, n_regions);
  return bytes;
}

TEST(ManyRegions, RewritingEachWritesTheCatalogInProportion) {
  auto work = [](TestStore &store, int n_regions) {
    EXPECT_OK(store.ChangeRegions("t", RG_REGION_MAJOR_COMPACT));
    for (int i = 0; i < n_regions / 4; i++) {
      EXPECT_OK(store.ChangeRegions("t", RG_REGION_SPLIT, KeyOf(i * 10 + 5)));
      EXPECT_OK(store.MergeWithNext("t", i));
    }
  };
  EXPECT_LT(CatalogBytes(160, work), 6 * CatalogBytes(40, work));
}

class Amendments : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(store_.Create("t", {{"f", {}}}, SplitKeys(40)));
    for (int i = 0; i < 400; i += 7)
      ASSERT_OK(store_.Write("t", KeyOf(i), {{"f", "q", "v"}}));
    ASSERT_OK(store_.Scan("t", &rows_));
    ASSERT_OK(store_.ChangeRegions("t", RG_REGION_SPLIT, KeyOf(55)));
    ASSERT_OK(store_.ChangeRegions("t", RG_REGION_SPLIT, KeyOf(999)));
    ASSERT_OK(store_.MergeWithNext("t", 0));
    ASSERT_OK(store_.MergeWithNext("t", 20));
    starts_ = store_.RegionStarts("t");
  }

  void ExpectUnchanged() {
    EXPECT_EQ(store_.RegionStarts("t"), starts_);
    Rows rows;
    EXPECT_OK(store_.Scan("t", &rows));
    EXPECT_EQ(rows, rows_);
  }

  // Returns the new table file.
  std::string FlushCatalog() {
    rg_local_store_flush(store_.get());
    std::string newest;
    for (const auto &file : std::filesystem::directory_iterator(dir_.path() + "/catalog"))
      newest = file.path().extension() == ".ldb" ? std::max(newest, file.path().string()) : newest;
    return newest;
  }

  void KillAndRepairWithout(const char *suffix) {
    Image image;
    for (const auto &[path, bytes] : ReadLiveImage(dir_.path())) {
      if (!g_str_has_prefix(path.c_str(), "catalog/") || !g_str_has_suffix(path.c_str(), suffix))
        image[path] = bytes;
    }
    store_.Close();
    WriteImage(image, dir_.path());
    FILE *out = tmpfile();
    EXPECT_TRUE(rg_offline_repair(dir_.path().c_str(), out, nullptr));
    fclose(out);
    store_.Reopen();
  }

  TempDirectory dir_;
  TestStore store_{dir_.path()};
  Rows rows_;
  std::vector<std::string> starts_;
};

TEST_F(Amendments, SurviveKillsAndRestarts) {
  KillAndReopen(store_);
  ExpectUnchanged();
  ASSERT_OK(store_.ChangeRegions("t", RG_REGION_MAJOR_COMPACT));
  KillAndReopen(store_);
  ExpectUnchanged();
  store_.Reopen();
  ExpectUnchanged();
}

TEST_F(Amendments, GoWithTheirTable) {
  KillAndReopen(store_);
  ASSERT_OK(store_.Change("t", RG_TABLE_DISABLE));
  ASSERT_OK(store_.Change("t", RG_TABLE_DELETE));
  ASSERT_OK(store_.Create("t", {{"f", {}}}));
  KillAndReopen(store_);
  EXPECT_EQ(store_.RegionStarts("t").size(), 1U);
}

TEST_F(Amendments, StayIfOnlyTheirSyncFails) {
  {
    DiskWatch watch([](const DiskCall &call) { return call.op == RG_DISK_SYNC && Has(call.path, "/wal/") ? EIO : 0; });
    EXPECT_TRUE(Has(store_.ChangeRegions("t", RG_REGION_SPLIT, KeyOf(305)), "a power cut could undo it"));
    EXPECT_NE(store_.Write("t", "refused", {{"f", "q", "v"}}), "");
  }
  starts_.insert(std::upper_bound(starts_.begin(), starts_.end(), KeyOf(305)), KeyOf(305));
  ExpectUnchanged();
  KillAndReopen(store_);
  ExpectUnchanged();
}

TEST_F(Amendments, AreSalvagedByRepair) {
  KillAndRepairWithout("CURRENT");
  ExpectUnchanged();
}

TEST_F(Amendments, AreAppliedToTheBackupCopyIfTheirRecordIsLost) {
  store_.Reopen();
  ASSERT_OK(store_.ChangeRegions("t", RG_REGION_SPLIT, KeyOf(305)));
  starts_ = store_.RegionStarts("t");
  KillAndRepairWithout(".ldb");
  ExpectUnchanged();
}

TEST_F(Amendments, ThatCannotBeReadRefuseAChangeOfSchemaButNoRows) {
  std::filesystem::resize_file(FlushCatalog(), 0);
  EXPECT_NE(store_.Change("t", RG_TABLE_DISABLE).find("Cannot change the catalog"), Failure::npos);
  EXPECT_OK(store_.Write("t", "r", {{"f", "q", "v"}}));
}

// A split adds amendments, and disabling the table folds them. A failed append is retried.
TEST_F(Amendments, SurviveAPowerCutBeforeEachSyncOfACommit) {
  Image before = ReadLiveImage(dir_.path());
  std::vector<std::string> split = starts_;
  split.insert(std::upper_bound(split.begin(), split.end(), KeyOf(305)), KeyOf(305));
  RgScan scan = rg_scan_default();
  scan.even_disabled = TRUE;
  store_.Close();

  for (int failing_call : {-1, 0, 1}) {
    std::map<Image, bool> cuts;  // and whether the split had been acknowledged
    {
      WriteImage(before, dir_.path());
      std::mutex mutex;
      DiskModel disk(dir_.path(), before);
      Rng rng(failing_call + 2);
      std::atomic<bool> armed{false}, is_split{false};
      int calls = 0;
      DiskWatch watch([&](const DiskCall &call) {
        std::lock_guard lock(mutex);
        bool fails = armed && call.op == RG_DISK_WRITE && calls++ == failing_call;
        for (int draws = 0; armed && call.op == RG_DISK_SYNC && Has(call.path, "/wal/") && draws < 3; draws++)
          cuts[disk.AfterPowerCut(&rng)] |= is_split;
        disk.Record(call, fails);
        return fails ? EIO : 0;
      });
      TestStore store(dir_.path());
      armed = true;
      ASSERT_OK(store.ChangeRegions("t", RG_REGION_SPLIT, KeyOf(305)));
      is_split = true;
      ASSERT_OK(store.Change("t", RG_TABLE_DISABLE));
      armed = false;
      std::lock_guard lock(mutex);
      cuts[disk.AfterPowerCut(nullptr)] = true;
    }
    EXPECT_GE(cuts.size(), 3U);
    for (const auto &[image, is_split] : cuts) {
      WriteImage(image, dir_.path());
      TestStore store(dir_.path());
      std::vector<std::string> starts = store.RegionStarts("t");
      EXPECT_TRUE(starts == split || (starts == starts_ && !is_split)) << "failing call " << failing_call;
      Rows rows;
      EXPECT_OK(store.Scan("t", &rows, scan));
      EXPECT_EQ(rows, rows_);
    }
  }
}

}  // namespace
