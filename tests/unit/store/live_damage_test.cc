// Files that are damaged, or cannot be read, while the store has them open; and the scrub that looks for that.
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "disk_model.h"
#include "test_engine.h"

namespace {

namespace fs = std::filesystem;

constexpr size_t kSectorBytes = 512;

// In place, so that the change shows through a mapping.
void Overwrite(const std::string &path, size_t offset, const std::string &bytes) {
  int fd = open(path.c_str(), O_WRONLY);
  ASSERT_EQ(pwrite(fd, bytes.data(), bytes.size(), static_cast<off_t>(offset)), static_cast<ssize_t>(bytes.size()));
  close(fd);
}

// Table t has one region, regions/1. Its newest table file hides older values of all its rows.
class LiveDamage : public testing::TestWithParam<const char *> {
 protected:
  void SetUp() override {
    store_.emplace(dir_.path());
    ASSERT_OK(store_->Create("t", {{"f", {{"COMPRESSION", GetParam()}}}}));
    for (char version : {'a', 'b'}) {
      for (int i = 0; i < 150; i++)
        ASSERT_OK(store_->Write("t", "row" + std::to_string(i), {{"f", "q", std::string(80, version)}}));
      ASSERT_OK(store_->ChangeRegions("t", RG_REGION_FLUSH));
    }
    ASSERT_OK(store_->Scan("t", &rows_));
    path_ = Newest("regions/1", ".ldb");
    sound_ = ReadImage(dir_.path()).at(path_.substr(dir_.path().size() + 1));
  }

  std::string Newest(const std::string &dir, const std::string &part) const {
    std::string newest;
    for (const auto &entry : fs::directory_iterator(dir_.path() + "/" + dir)) {
      if (Has(entry.path().filename(), part))
        newest = std::max(newest, entry.path().string());
    }
    return newest;
  }

  // Each read gives the right answer, or an error that names the region. Returns how many gave an error.
  int CountRefusals() {
    int refusals = 0;
    auto check = [&](const Failure &failure, bool right) {
      refusals += !failure.empty();
      EXPECT_TRUE(failure.empty() ? right : Has(failure, "(regions/1)")) << failure;
    };
    for (const auto &[row, expected] : rows_) {
      Cells cells;
      Failure failure = store_->Get("t", row, &cells);
      check(failure, cells == expected);
    }
    for (bool reversed : {false, true}) {
      RgScan scan = rg_scan_default();
      scan.reversed = reversed;
      Rows rows;
      Failure failure = store_->Scan("t", &rows, scan);
      check(failure, rows == (reversed ? Rows(rows_.rbegin(), rows_.rend()) : rows_));
    }
    return refusals;
  }

  std::string Fault() {
    g_autoptr(RgStoreStatus) status = rg_store_get_status(store_->get(), nullptr);
    return status->fault ? status->fault : "";
  }

  std::string FaultAfterScrub() {
    EXPECT_TRUE(rg_local_store_scrub(store_->get(), G_MAXUINT64));
    return Fault();
  }

  void Flip(size_t at, int bit = 0) { Overwrite(path_, at, {static_cast<char>(sound_[at] ^ 1 << bit)}); }
  void Mend() { Overwrite(path_, 0, sound_); }

  TempDirectory dir_;
  std::optional<TestStore> store_;
  Rows rows_;
  std::string path_, sound_;
};

INSTANTIATE_TEST_SUITE_P(Compression, LiveDamage, testing::Values("NONE", "SNAPPY"));

// The metaindex is the smallest block, and is longer than the stride at the file's end.
TEST_P(LiveDamage, EveryBlockOfAnOpenTableGivesTheRightAnswerOrAnError) {
  Rng rng(Seeds(1).back());
  int refusals = 0;
  for (size_t at = 0; at < sound_.size(); at += 1 + rng.Below(at + 600 < sound_.size() ? kSectorBytes : 32)) {
    if (rng.OneIn(2))
      Flip(at, static_cast<int>(rng.Below(8)));
    else
      Overwrite(path_, at, std::string(std::min(kSectorBytes, sound_.size() - at), rng.OneIn(2) ? '\0' : '\xFF'));
    refusals += CountRefusals();
    store_->Reopen();
    refusals += CountRefusals();
    Mend();
    ASSERT_EQ(CountRefusals(), 0);
    ASSERT_FALSE(HasFailure()) << "byte " << at << " of " << sound_.size();
  }
  EXPECT_GT(refusals, 0);
}

TEST_P(LiveDamage, AnOpenTableMayBeCutShort) {
  for (size_t size : {sound_.size() - 1, sound_.size() / 2, size_t{0}}) {
    store_->Reopen();
    Cells cells;
    ASSERT_OK(store_->Get("t", rows_[0].first, &cells));
    fs::resize_file(path_, size);
    EXPECT_EQ(CountRefusals() > 0, size < sound_.size() - 1) << size;
    EXPECT_EQ(Has(Fault(), "(regions/1) is damaged"), size < sound_.size() - 1) << size;
    Mend();
  }
}

TEST_P(LiveDamage, AFooterMayClaimAnySize) {
  store_->Reopen();
  Overwrite(path_, sound_.size() - 48, "\1\1\1" + std::string(8, '\xFF') + "\x7F");
  EXPECT_EQ(CountRefusals(), rows_.size() + 2);
}

TEST_P(LiveDamage, ABlockCannotChangeOnceItHasBeenVerified) {
  store_->Close();
  TestEngine engine(dir_.path(), 8 << 20);
  g_autoptr(RgDb) db = engine.Open("regions/1", RG_DB_READ_ONLY);
  g_autoptr(RgDbCursor) cursor = rg_db_cursor_new(db, nullptr);
  ASSERT_TRUE(rg_db_cursor_seek(cursor, rg_slice("", 0), nullptr));
  fs::resize_file(path_, 0);
  EXPECT_TRUE(Has(Text(cursor->value), std::string(80, 'b')));
}

TEST_P(LiveDamage, NothingIsWrittenOrCopiedFromAWrongRead) {
  store_->Reopen();
  Flip(10);
  EXPECT_TRUE(Has(store_->Write("t", rows_[0].first, {{"f", "other", "v"}}), "(regions/1) is damaged"));
  EXPECT_TRUE(Has(store_->Snapshot(RG_SNAPSHOT_TAKE, "s", "t"), "(regions/1) is damaged"));
  EXPECT_TRUE(Has(store_->ChangeRegions("t", RG_REGION_SPLIT, "row5"), "(regions/1) is damaged"));
  // Enough files for LevelDB to compact them into the damaged one.
  for (int i = 0; i < 6; i++) {
    for (const char *row : {"a", "z"})
      store_->Write("t", row, {{"f", "", "", RG_NOW, RG_CELL_DELETE_FAMILY}});
    store_->ChangeRegions("t", RG_REGION_FLUSH);
  }
  store_->Close();
  Mend();
  store_->Reopen();
  EXPECT_EQ(CountRefusals(), 0);
}

TEST_P(LiveDamage, AReadErrorLastsOnlyAsLongAsItsCause) {
  store_->Close();
  std::atomic<bool> failing{true};
  DiskWatch watch(
      [&](const DiskCall &call) { return failing && call.op == RG_DISK_OPEN && call.path == path_ ? EIO : 0; });
  store_->Reopen();
  EXPECT_EQ(CountRefusals(), rows_.size() + 2);
  EXPECT_TRUE(Has(FaultAfterScrub(), "Input/output error"));
  failing = false;
  EXPECT_EQ(CountRefusals(), 0);
  EXPECT_OK(FaultAfterScrub());
  store_->Close();
}

TEST_P(LiveDamage, AWalThatLosesBytesRefusesWritesUntilAllIsFlushed) {
  for (bool removes : {false, true}) {
    std::string row = removes ? "removed" : "cut short";
    ASSERT_OK(store_->Write("t", row, {{"f", "q", "v"}}));
    std::string segment = Newest("wal", ".wal");
    removes ? void(fs::remove(segment)) : fs::resize_file(segment, 0);
    EXPECT_TRUE(Has(store_->Write("t", "synced", {{"f", "q", "v"}}, true), "cut short"));
    rg_local_store_maintain(store_->get());
    EXPECT_NE(Fault(), "");
    EXPECT_NE(store_->Write("t", "later", {{"f", "q", "v"}}), "");

    rg_local_store_flush(store_->get());
    EXPECT_OK(store_->Write("t", "later", {{"f", "q", "v"}}, true));
    KillAndReopen(*store_);
    Cells cells;
    EXPECT_OK(store_->Get("t", row, &cells));
    EXPECT_EQ(cells.size(), 1U);
  }
}

TEST_P(LiveDamage, AManifestThatLosesBytesIsNotAppendedTo) {
  fs::resize_file(Newest("regions/1", "MANIFEST"), 10);
  ASSERT_OK(store_->Write("t", "zz", {{"f", "q", "v"}}));
  EXPECT_TRUE(Has(store_->ChangeRegions("t", RG_REGION_FLUSH), "cut short"));
}

TEST_P(LiveDamage, AMissingFileIsAFaultBeforeTheRegionIsUsed) {
  for (const char *part : {".ldb", ".log", "MANIFEST", "CURRENT"}) {
    store_->Reopen();
    std::string path = Newest("regions/1", part);
    fs::rename(path, path + "-");
    EXPECT_TRUE(Has(Fault(), "(regions/1) is damaged")) << part;
    fs::rename(path + "-", path);
    EXPECT_OK(Fault());
  }
}

TEST_P(LiveDamage, TheScrubFindsAFlippedBitInAnyBlock) {
  Rng rng(Seeds(1).back());
  for (size_t at = 0; at < sound_.size() - 48; at += 1 + rng.Below(at + 600 < sound_.size() ? kSectorBytes : 32)) {
    Flip(at, static_cast<int>(rng.Below(8)));
    ASSERT_TRUE(Has(FaultAfterScrub(), "(regions/1) is damaged")) << "byte " << at;
    Mend();
    ASSERT_OK(FaultAfterScrub());
  }
}

TEST_P(LiveDamage, TheScrubCoversTheWalAndTheCatalog) {
  ASSERT_OK(store_->Write("t", "row", {{"f", "q", "v"}}));
  Overwrite(Newest("wal", ".wal"), 200, "rot");
  EXPECT_OK(FaultAfterScrub());
  KillAndReopen(*store_);
  Cells cells;
  EXPECT_OK(store_->Get("t", "row", &cells));
  EXPECT_EQ(cells.size(), 1U);
  Overwrite(Newest("catalog", ".ldb"), 10, "rot");
  EXPECT_TRUE(Has(FaultAfterScrub(), "The catalog is damaged"));
}

TEST_P(LiveDamage, TheScrubReachesTheLastSnapshotAcrossRestarts) {
  for (const char *name : {"s1", "s2", "s3"})
    ASSERT_OK(store_->Snapshot(RG_SNAPSHOT_TAKE, name, "t"));
  Overwrite(Newest("regions/4", ".ldb"), 10, "rot");
  int restarts = 0;
  for (; Fault().empty() && restarts < 10; restarts++) {
    store_->Reopen();
    rg_local_store_scrub(store_->get(), 64 << 10);
  }
  EXPECT_EQ(restarts, 5);  // the catalog, the table and the snapshots, one at a time
  EXPECT_TRUE(Has(Fault(), "Snapshot s3: Region t,,"));
  ASSERT_OK(store_->Snapshot(RG_SNAPSHOT_DELETE, "s3"));
  EXPECT_OK(Fault());
}

}  // namespace
