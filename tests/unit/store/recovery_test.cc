// Flushes, replays and repairs in states that one fault alone does not reach.
#include <sys/resource.h>

#include <mutex>

#include "base/rg-clock.h"
#include "disk_model.h"
#include "store/leveldb/offline/rg-offline.h"
#include "test_engine.h"

namespace {

guint64 BacklogBytes(TestStore &store) {
  g_autoptr(RgStoreStatus) status = rg_store_get_status(store.get(), nullptr);
  return status->wal_backlog_bytes;
}

size_t CountRows(TestStore &store, const std::string &table) {
  Rows rows;
  EXPECT_OK(store.Scan(table, &rows));
  return rows.size();
}

// The manifest that is read after the kill is newer than the one on the disk.
TEST(Recovery, SurvivesAPowerCutAfterAKillDuringAFlush) {
  TempDirectory dir;
  {
    TestStore store(dir.path());
    ASSERT_OK(store.Create("t", {{"f", {}}}));
    ASSERT_OK(store.Write("t", "flushed", {{"f", "q", "v"}}));
  }
  DiskModel disk(dir.path(), ReadImage(dir.path()));
  std::set<Image> cuts;
  {
    std::mutex mutex;
    enum { kStarting, kFlushing, kDead, kRestarted } stage = kStarting;
    auto enter = [&](auto next) {
      std::lock_guard lock(mutex);
      stage = next;
    };
    DiskWatch watch([&](const DiskCall &call) {
      std::lock_guard lock(mutex);
      if (stage == kFlushing && call.op == RG_DISK_SYNC && Has(call.path, "regions/1/MANIFEST"))
        stage = kDead;
      if (stage == kDead)
        return EIO;
      disk.Record(call, false);
      if (stage == kRestarted)
        cuts.insert(disk.AfterPowerCut(nullptr));
      return 0;
    });
    TestStore store(dir.path());
    ASSERT_OK(store.Write("t", "logged", {{"f", "q", "v"}}, true));
    enter(kFlushing);
    ASSERT_NE(store.ChangeRegions("t", RG_REGION_FLUSH), "");
    store.Close();
    enter(kRestarted);
    store.Reopen();
    ASSERT_EQ(CountRows(store, "t"), 2U);
  }
  for (const Image &image : cuts) {
    WriteImage(image, dir.path());
    TestStore store(dir.path());
    ASSERT_EQ(CountRows(store, "t"), 2U);
  }
}

TEST(Recovery, ExpiresNothingByAClockThatWasSetBackSince) {
  constexpr gint64 kNow = 1700000000000, kDayMs = 86400000;
  TempDirectory dir;
  TestStore store(dir.path());
  rg_clock_stop_at(kNow + kDayMs);
  EXPECT_OK(store.Create("t", {{"f", {{"TTL", "3600"}}}}));
  rg_clock_stop_at(kNow);
  EXPECT_OK(store.Write("t", "row", {{"f", "q", "v"}}));
  KillAndReopen(store);
  EXPECT_EQ(CountRows(store, "t"), 1U);
  rg_clock_stop_at(0);
}

TEST(Recovery, KeepsADroppedRegionsRecordsJustUntilTheDropIsSynced) {
  TempDirectory dir;
  std::atomic<bool> syncs_fail{false};
  DiskWatch watch([&](const DiskCall &call) { return syncs_fail && call.op == RG_DISK_SYNC ? EIO : 0; });
  TestStore store(dir.path());
  ASSERT_OK(store.Create("t", {{"f", {}}}));
  store.Reopen();
  ASSERT_OK(store.Write("t", "row", {{"f", "q", "v"}}));
  KillAndReopen(store);
  ASSERT_OK(store.Change("t", RG_TABLE_DISABLE));
  rg_local_store_maintain(store.get());
  auto count_segments = [&] { return ReadImage(dir.path() + "/wal").size(); };
  ASSERT_EQ(count_segments(), 2U);

  syncs_fail = true;
  EXPECT_TRUE(Has(store.Change("t", RG_TABLE_DELETE), "a power cut could undo it"));
  rg_local_store_maintain(store.get());
  EXPECT_EQ(count_segments(), 2U);
  syncs_fail = false;
  rg_local_store_maintain(store.get());
  EXPECT_EQ(count_segments(), 1U);
}

TEST(Flush, ReleasesARecordThatChangedNoPage) {
  TempDirectory dir;
  TestStore store(dir.path());
  ASSERT_OK(store.Create("t", {{"f", {{"NEW_VERSION_BEHAVIOR", "true"}}}}));
  ASSERT_OK(store.Write("t", "wide", {{"f", "a", std::string(200, 'v')}, {"f", "b", std::string(200, 'v')}}));
  rg_local_store_flush(store.get());
  ASSERT_OK(store.Write("t", "wide", {{"f", "absent", "", 1, RG_CELL_DELETE_COLUMN}}));
  ASSERT_GT(BacklogBytes(store), 0U);
  rg_local_store_flush(store.get());
  EXPECT_EQ(BacklogBytes(store), 0U);
}

// A flush ends with a listing of the directory, whose failure LevelDB ignores.
TEST(Flush, EndsIfTheDescriptorsRunOutAtItsLastStep) {
  TempDirectory dir;
  TestEngine engine(dir.path(), 1 << 20);
  g_autoptr(RgDb) db = engine.Open("db", RG_DB_NEW);
  g_autoptr(RgDbBatch) batch = rg_db_batch_new();
  rg_db_batch_put(batch, Slice("key"), Slice("value"));
  ASSERT_TRUE(rg_db_write(db, batch, nullptr));
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  DiskWatch watch([none = rlimit{0, usual.rlim_max}](const DiskCall &call) {
    return call.op == RG_DISK_SYNC && Has(call.path, "MANIFEST") ? setrlimit(RLIMIT_NOFILE, &none) : 0;
  });
  rg_db_begin_flush(db, nullptr);  // it fails too if the flush is quick
  for (int tries = 0; tries < 30000 && rg_db_is_flushing(db); tries++)
    g_usleep(1000);
  setrlimit(RLIMIT_NOFILE, &usual);
  EXPECT_FALSE(rg_db_is_flushing(db));
  g_autoptr(GError) fault = nullptr;
  ASSERT_FALSE(rg_db_check(db, &fault));
  EXPECT_TRUE(Has(fault->message, "cannot list")) << fault->message;
}

TEST(Repair, GivesNoRegionTheRecordsOfAnEarlierOneWithItsNumber) {
  TempDirectory dir;
  TestStore store(dir.path());
  ASSERT_OK(store.Create("unflushed", {{"f", {}}}));
  ASSERT_OK(store.Write("unflushed", "keeps the segment", {{"f", "q", "v"}}));
  ASSERT_OK(store.Create("dropped", {{"f", {}}}));
  ASSERT_OK(store.Write("dropped", "old", {{"f", "q", "v"}}));
  ASSERT_OK(store.Change("dropped", RG_TABLE_DISABLE));
  ASSERT_OK(store.Change("dropped", RG_TABLE_DELETE));
  KillAndReopen(store);
  ASSERT_OK(store.Write("unflushed", "starts a segment", {{"f", "q", "v"}}, true));
  KillAndReopen(store);
  ASSERT_OK(store.Create("t", {{"f", {}}}));
  ASSERT_OK(store.Write("t", "new", {{"f", "q", "v"}}));
  Image image = ReadLiveImage(dir.path());
  store.Close();
  ASSERT_EQ(image.erase("regions/2/CURRENT"), 1U);
  WriteImage(image, dir.path());

  FILE *out = tmpfile();
  EXPECT_TRUE(rg_offline_repair(dir.path().c_str(), out, nullptr));
  fclose(out);
  store.Reopen();
  EXPECT_EQ(CountRows(store, "t"), 1U);
}

}  // namespace
