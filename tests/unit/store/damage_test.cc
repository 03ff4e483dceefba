// Corrupt files, and I/O errors that race with other threads.
#include <atomic>
#include <future>

#include "disk_model.h"

namespace {

// The first region of table t, which is regions/1, has rows in two levels of table files and in the WAL.
class Damage : public testing::Test {
 protected:
  void SetUp() override {
    TestStore store(dir_.path());
    ASSERT_OK(store.Create("t", {{"f", {}}}, {"m"}));
    store.Reopen();
    ASSERT_OK(store.Create("later", {{"f", {}}}));
    for (const char *value : {"oldest", "older", "old", "new"}) {
      ASSERT_OK(store.ChangeRegions("t", RG_REGION_FLUSH));
      for (const char *row : {"a", value + 1, "l", "z"})
        ASSERT_OK(store.Write("t", row, {{"f", "q", value}}));
    }
    ASSERT_OK(store.Scan("t", &rows_));
    image_ = ReadLiveImage(dir_.path());
  }

  // Each way to read gives the right answer, or an error that names the region. Returns how many gave an error.
  int CountRefusals(TestStore &store) {
    int refusals = 0;
    auto check = [&](const Failure &failure, bool right) {
      refusals += !failure.empty();
      EXPECT_TRUE(failure.empty() ? right : Has(failure, "Region t,,") && Has(failure, "(regions/1) is damaged"))
          << (failure.empty() ? "a wrong answer" : failure);
    };
    for (const auto &row : rows_) {
      Cells cells;
      Failure failure = store.Get("t", row.first, &cells);
      check(row.first < "m" ? failure : "", cells == row.second);
      for (bool reversed : {false, true}) {
        RgScan scan = rg_scan_default();
        scan.start = Slice(row.first);
        scan.reversed = reversed;
        scan.limit = 1;
        Rows rows;
        failure = store.Scan("t", &rows, scan);
        check(row.first < "m" ? failure : "", rows == Rows{row});
      }
    }
    return refusals;
  }

  // Returns whether the damage was noticed.
  bool Examine(const Image &image, bool in_region) {
    WriteImage(image, dir_.path());
    try {
      TestStore store(dir_.path());
      return CountRefusals(store) > 0;
    } catch (const std::runtime_error &refusal) {
      EXPECT_FALSE(in_region) << refusal.what();
      EXPECT_EQ(ReadImage(dir_.path()).count("regions/1/CURRENT"), 1U);
      return true;
    }
  }

  TempDirectory dir_;
  Image image_;
  Rows rows_;
};

TEST_F(Damage, AFlippedBitAnywhereGivesNoWrongAnswer) {
  Rng rng(Seeds(1).back());
  for (const auto &[path, bytes] : image_) {
    if (!Has(path, "regions/1/") && !Has(path, "catalog/") && !Has(path, "wal/"))
      continue;
    size_t noticed = 0, used = Has(path, "wal/") ? bytes.find_last_not_of('\0') + 1 : bytes.size();
    for (size_t at = 0; at < used; at += 1 + rng.Below(9)) {
      Image damaged = image_;
      damaged[path][at] ^= static_cast<char>(1 << rng.Below(8));
      noticed += Examine(damaged, Has(path, "regions/"));
      ASSERT_FALSE(HasFailure()) << "byte " << at << " of " << path;
    }
    EXPECT_TRUE(noticed >= used / 20 || used < 100) << path;
  }
}

TEST_F(Damage, AMissingFileIsAnError) {
  for (const auto &[path, bytes] : image_) {
    if (path.back() == '/' || Has(path, "regions/2/") || Has(path, "regions/3/") || Has(path, "RESERVE") ||
        path == "catalog.copy")
      continue;
    Image damaged = image_;
    damaged.erase(path);
    // The WAL may still reach back to before a checkpoint, and its older segment is no longer needed.
    bool may_be_harmless =
        Has(path, "regions/1/") ? Has(path, "checkpoint") : path == image_.upper_bound("wal/")->first;
    EXPECT_TRUE(Examine(damaged, Has(path, "regions/")) || may_be_harmless) << path;
  }
}

// A cursor opens the tables of level 0 when it is made. With the others in the cache, its moves then read no file.
TEST_F(Damage, AScanNoticesATableThatWillNotOpen) {
  TestStore store(dir_.path());
  ASSERT_OK(store.Create("u", {{"f", {{"COMPRESSION", "SNAPPY"}}}}));
  for (const char *row : {"b", "b", "a"}) {
    ASSERT_OK(store.Write("u", row, {{"f", "q", std::string(100, 'v')}}));
    ASSERT_OK(store.Write("u", "c", {{"f", "q", std::string(100, 'v')}}));
    ASSERT_OK(store.ChangeRegions("u", RG_REGION_FLUSH));
  }
  store.Close();
  Image image = ReadImage(dir_.path());
  auto newest = std::find_if(image.rbegin(), image.rend(), [](const auto &file) { return Has(file.first, ".ldb"); });
  newest->second.back() ^= 1;
  WriteImage(image, dir_.path());

  store.Reopen();
  RgScan scan = rg_scan_default();
  scan.limit = 1;
  Rows rows;
  for (int attempt = 0; attempt < 2; attempt++)
    EXPECT_TRUE(Has(store.Scan("u", &rows, scan), "is damaged")) << testing::PrintToString(rows);
}

// One thread is about to append to the WAL when the region's flush fails, and a third opens the region again.
TEST(Reopening, LosesNoWriteThatIsUnderWay) {
  TempDirectory dir;
  std::atomic<bool> armed{false};
  std::promise<void> flushing, appending;
  std::shared_future<void> is_appending = appending.get_future();
  DiskWatch watch([&](const DiskCall &call) {
    if (call.op == RG_DISK_WRITE && Has(Text(call.detail), "late")) {
      appending.set_value();
      g_usleep(50000);
    }
    if (call.op != RG_DISK_APPEND || !armed.exchange(false))
      return 0;
    flushing.set_value();
    is_appending.wait();
    return EIO;
  });
  TestStore store(dir.path());
  ASSERT_OK(store.Create("t", {{"f", {}}}));
  ASSERT_OK(store.Write("t", "early", {{"f", "q", "v"}}));

  armed = true;
  auto late = std::async(std::launch::async, [&] {
    flushing.get_future().wait();
    return store.Write("t", "late", {{"f", "q", "v"}});
  });
  EXPECT_NE(store.ChangeRegions("t", RG_REGION_FLUSH), "");
  EXPECT_OK(store.Write("t", "reopened", {{"f", "q", "v"}}));
  EXPECT_OK(late.get());
  Rows rows;
  EXPECT_OK(store.Scan("t", &rows));
  EXPECT_EQ(rows.size(), 3U);
}

TEST(Reopening, LeavesAnOpenScannerItsFiles) {
  TempDirectory dir;
  std::atomic<bool> fail_append{false};
  DiskWatch watch(
      [&](const DiskCall &call) { return call.op == RG_DISK_APPEND && fail_append.exchange(false) ? EIO : 0; });
  TestStore store(dir.path());
  auto flush = [&](const std::vector<std::string> &rows) {
    for (const std::string &row : rows)
      ASSERT_OK(store.Write("t", row, {{"f", "q", "v"}}));
    ASSERT_OK(store.ChangeRegions("t", RG_REGION_FLUSH));
  };
  ASSERT_OK(store.Create("t", {{"f", {}}}));
  flush({"a", "b"});
  flush({"x"});
  flush({"y"});
  store.Reopen();

  RgScan scan = rg_scan_default();
  g_autoptr(RgScanner) scanner = rg_store_scan(store.get(), rg_slice_of_text("t"), &scan, nullptr);
  RgFetch fetch{};
  fetch.max_rows = 1;
  Rows rows;
  ASSERT_OK(Fetch(scanner, &fetch, &rows));
  for (int fault = 0; fault < 2; fault++) {
    ASSERT_OK(store.Write("t", "a", {{"f", "q", "v"}}));
    fail_append = true;
    ASSERT_NE(store.ChangeRegions("t", RG_REGION_FLUSH), "");
    rg_local_store_maintain(store.get());
  }
  // Overlapping files make LevelDB compact, which replaces those that the scanner has yet to open. Level 0 takes at
  // most 12 files, so by the end a compaction has finished.
  for (int i = 0; i < 16; i++)
    flush({"a", "z"});

  fetch.max_rows = 0;
  ASSERT_OK(Fetch(scanner, &fetch, &rows));
  EXPECT_EQ(rows.size(), 4U);
}

}  // namespace
