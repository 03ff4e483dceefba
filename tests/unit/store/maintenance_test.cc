// Space comes back by itself, and long work holds up no other table.
#include <atomic>
#include <filesystem>
#include <future>

#include "base/rg-clock.h"
#include "base/rg-convert.h"
#include "disk_model.h"

namespace {

constexpr gint64 kStartMs = 1800000000000, kSecondMs = 1000, kDayMs = 86400 * kSecondMs;
constexpr int kRows = 100;
constexpr size_t kValueBytes = 4000, kLoadedBytes = kRows * kValueBytes;

std::string KeyOf(int number) {
  return std::to_string(100000 + number);
}

RgLocalOptions Options() {
  RgLocalOptions options = TestStore::Tiny();
  options.page_bytes = 0;
  return options;
}

guint64 BytesOf(TestStore &store, const std::string &table) {
  g_autoptr(GPtrArray) regions = rg_store_list_regions(store.get(), Slice(table), nullptr);
  guint64 bytes = 0;
  for (guint i = 0; i < regions->len; i++)
    bytes += static_cast<RgRegionInfo *>(regions->pdata[i])->size_bytes;
  return bytes;
}

// ---- Space ----

enum class Cause { kDeletes, kOverwrites, kFamilyTtl, kCellTtl, kDeletedFamily, kLoweredVersions };
enum class Event { kNothing, kRestart, kKill, kClone, kRestore, kClockSetBack };

class Space : public testing::Test {
 protected:
  void SetUp() override { rg_clock_stop_at(kStartMs); }
  void TearDown() override { rg_clock_stop_at(0); }

  void Load(const std::string &family, gint64 ttl_ms = -1) {
    for (int i = 0; i < kRows; i++)
      ASSERT_OK(
          store_.Write("t", KeyOf(i), {{family, "q", std::string(kValueBytes, 'v'), RG_NOW, RG_CELL_PUT, ttl_ms}}));
  }

  void ChangeFamily(RgTableAction action, const std::string &name) {
    g_autoptr(RgFamily) family = rg_family_new(Slice(name), nullptr);
    RgTableChange change{};
    change.action = action;
    change.family = action == RG_TABLE_DELETE_FAMILY ? nullptr : family;
    change.family_name = Slice(name);
    ASSERT_TRUE(rg_store_change_table(store_.get(), rg_slice_of_text("t"), &change, nullptr));
  }

  // Returns the bytes that stay live. The regions are freshly compacted and checked before the data dies.
  size_t MakeGarbage(Cause cause) {
    Settings settings = {{"VERSIONS", cause == Cause::kLoweredVersions ? "3" : "1"}};
    if (cause == Cause::kFamilyTtl)
      settings["TTL"] = "60";
    EXPECT_OK(store_.Create("t", {{"f", settings}, {"g", {}}}));
    for (int i = 0; i < (cause == Cause::kLoweredVersions ? 3 : 1); i++)
      Load("f", cause == Cause::kCellTtl ? 60 * kSecondMs : -1);
    if (cause == Cause::kDeletedFamily)
      Load("g");
    EXPECT_OK(store_.ChangeRegions("t", RG_REGION_MAJOR_COMPACT));
    store_.Reopen();
    rg_local_store_maintain(store_.get());
    switch (cause) {
      case Cause::kDeletes:
      case Cause::kOverwrites:
        for (int i = 0; i < kRows * 3 / 4; i++) {
          Cell cell = {"f", "q", "", RG_NOW, cause == Cause::kDeletes ? RG_CELL_DELETE_COLUMN : RG_CELL_PUT};
          EXPECT_OK(store_.Write("t", KeyOf(i), {cell}));
        }
        return kLoadedBytes / 4;
      case Cause::kDeletedFamily:
        ChangeFamily(RG_TABLE_DELETE_FAMILY, "g");
        return kLoadedBytes;
      case Cause::kLoweredVersions:
        ChangeFamily(RG_TABLE_REPLACE_FAMILY, "f");
        return kLoadedBytes;
      default:
        return 0;
    }
  }

  void Undergo(Event event) {
    if (event == Event::kRestart) {
      store_.Reopen();
    } else if (event == Event::kKill) {
      KillAndReopen(store_);
    } else if (event == Event::kClockSetBack) {
      rg_clock_stop_at(kStartMs - kDayMs);
      rg_local_store_maintain(store_.get());
    } else if (event != Event::kNothing) {
      ASSERT_OK(store_.Snapshot(RG_SNAPSHOT_TAKE, "s", "t"));
      ASSERT_OK(store_.Change("t", RG_TABLE_DISABLE));
      ASSERT_OK(event == Event::kClone ? store_.Change("t", RG_TABLE_DELETE) : "");
      ASSERT_OK(store_.Snapshot(event == Event::kClone ? RG_SNAPSHOT_CLONE : RG_SNAPSHOT_RESTORE, "s", "t"));
    }
  }

  void Pass(gint64 duration_ms) {
    rg_clock_stop_at(rg_clock_now_ms() + duration_ms);
    rg_local_store_maintain(store_.get());
  }

  TempDirectory dir_;
  TestStore store_{dir_.path(), Options()};
};

class SpaceComesBack : public Space, public testing::WithParamInterface<std::tuple<Cause, Event>> {};

TEST_P(SpaceComesBack, WhateverHappensMeanwhile) {
  auto [cause, event] = GetParam();
  size_t live_bytes = MakeGarbage(cause);
  Undergo(event);
  bool expires = cause == Cause::kFamilyTtl || cause == Cause::kCellTtl;
  Pass(expires ? 2 * kDayMs : 10 * kSecondMs);
  EXPECT_GE(BytesOf(store_, "t"), live_bytes);
  EXPECT_LT(BytesOf(store_, "t"), live_bytes + kLoadedBytes / 10);
}

INSTANTIATE_TEST_SUITE_P(, SpaceComesBack,
                         testing::Combine(testing::Values(Cause::kDeletes, Cause::kOverwrites, Cause::kFamilyTtl,
                                                          Cause::kCellTtl, Cause::kDeletedFamily,
                                                          Cause::kLoweredVersions),
                                          testing::Values(Event::kNothing, Event::kRestart, Event::kKill, Event::kClone,
                                                          Event::kRestore, Event::kClockSetBack)));

TEST_F(Space, ComesBackFromARegionThatRefusesWrites) {
  ASSERT_OK(store_.Create("t", {{"f", {{"TTL", "60"}}}, {"g", {}}}));
  ASSERT_OK(store_.Write("t", "kept", {{"g", "q", "v", 1}}));
  Load("f");
  DiskWatch watch([](const DiskCall &call) {
    return call.op == RG_DISK_APPEND && call.path.find("/regions/1/") != std::string::npos ? ENOSPC : 0;
  });
  EXPECT_NE(store_.ChangeRegions("t", RG_REGION_FLUSH), "");
  EXPECT_NE(store_.Write("t", "refused", {{"f", "q", "v"}}), "");
  Pass(kDayMs);
  EXPECT_LT(BytesOf(store_, "t"), kLoadedBytes / 10);
  Rows rows;
  EXPECT_OK(store_.Scan("t", &rows));
  EXPECT_EQ(rows, (Rows{{"kept", {{"g", "q", "v", 1}}}}));
  EXPECT_OK(store_.Write("t", "taken", {{"f", "q", "v"}}));
  store_.Close();
}

TEST_F(Space, AReserveThatWasCutShortIsFilledAgain) {
  std::string path = dir_.path() + "/RESERVE";
  auto full_bytes = std::filesystem::file_size(path);
  std::filesystem::resize_file(path, 0);
  Pass(kSecondMs);
  EXPECT_EQ(std::filesystem::file_size(path), full_bytes);
}

TEST_F(Space, ARestartReadsNoRegionThatIsKnownToHaveNoGarbage) {
  ASSERT_OK(store_.Create("t", {{"f", {{"TTL", "86400"}}}}));
  Load("f");
  store_.Reopen();
  std::atomic<int> files_created{0};
  DiskWatch watch([&](const DiskCall &call) {
    files_created +=
        call.op == RG_DISK_CREATE && call.path.find("/regions/") != std::string::npos;  // as opening a region does
    return 0;
  });
  Pass(60 * kSecondMs);
  EXPECT_EQ(files_created, 0);
  store_.Close();
}

TEST_F(Space, CellsExpireOnTimeAfterTheClockWasSetBack) {
  ASSERT_OK(store_.Create("t", {{"f", {{"TTL", "60"}}}}));
  ASSERT_OK(store_.Write("t", "r", {{"f", "old", "1"}, {"f", "deleted", "", RG_NOW, RG_CELL_DELETE_COLUMN}}));
  rg_clock_stop_at(kStartMs - kDayMs);
  for (const char *qualifier : {"deleted", "new", "new", "old"})
    ASSERT_OK(store_.Write("t", "r", {{"f", qualifier, "2"}}));
  Cells cells;
  EXPECT_OK(store_.Get("t", "r", &cells));
  ASSERT_EQ(cells.size(), 3U);
  EXPECT_EQ(cells[1], (Cell{"f", "new", "2", kStartMs - kDayMs}));
  EXPECT_EQ(cells[0].value + cells[2].value, "22");
  ASSERT_OK(store_.Write("t", "r", {{"", "", "", RG_NOW, RG_CELL_DELETE_ROW}}));
  ASSERT_OK(store_.Write("t", "r", {{"f", "last", "3"}}));
  EXPECT_OK(store_.Get("t", "r", &cells));
  ASSERT_EQ(cells.size(), 1U);
  EXPECT_EQ(cells[0].qualifier, "last");
}

// ---- Waiting ----

// Holds the first thread whose disk call matches, until it is opened.
class Gate {
 public:
  explicit Gate(const std::function<bool(RgDiskOp, const std::string &)> &matches)
      : watch_([this, matches](const DiskCall &call) {
          if (armed_ && matches(call.op, call.path) && armed_.exchange(false)) {
            reached_.set_value();
            opened_.get_future().wait();
          }
          return fails_appends && call.op == RG_DISK_APPEND && call.path.find("/regions/") != std::string::npos ? EIO
                                                                                                                : 0;
        }) {}

  void Arm() { armed_ = true; }
  void AwaitArrival() { reached_.get_future().wait(); }
  void Open() { opened_.set_value(); }

  std::atomic<bool> fails_appends{false};

 private:
  std::atomic<bool> armed_{false};
  std::promise<void> reached_, opened_;
  DiskWatch watch_;
};

bool Eventually(const std::function<bool()> &holds) {
  for (int tries = 0; tries < 3000 && !holds(); tries++)
    g_usleep(10000);
  return holds();
}

bool Finishes(const std::future<void> &task) {
  return task.wait_for(std::chrono::seconds(30)) == std::future_status::ready;
}

TEST(Waiting, ALongRewriteHoldsUpNeitherOtherTablesNorRecovery) {
  TempDirectory dir;
  Gate gate([](RgDiskOp op, const std::string &) { return op == RG_DISK_MAKE_DIR; });
  RgLocalOptions options = Options();
  options.manual = FALSE;
  TestStore store(dir.path(), options);
  ASSERT_OK(store.Create("slow", {{"f", {}}}));
  gate.Arm();
  RgRegionChange request{};
  request.action = RG_REGION_MAJOR_COMPACT;
  request.table = rg_slice_of_text("slow");
  request.background = TRUE;
  ASSERT_TRUE(rg_store_change_regions(store.get(), &request, nullptr));
  gate.AwaitArrival();

  auto others = std::async(std::launch::async, [&] {
    EXPECT_OK(store.Create("newcomer", {{"f", {}}}));
    EXPECT_OK(store.ChangeRegions("newcomer", RG_REGION_SPLIT, "m"));
    EXPECT_OK(store.Write("newcomer", "r", {{"f", "q", "v"}}));
    gate.fails_appends = true;
    EXPECT_NE(store.ChangeRegions("newcomer", RG_REGION_FLUSH), "");
    gate.fails_appends = false;
  });
  EXPECT_TRUE(Finishes(others));
  EXPECT_TRUE(Eventually([&] {
    g_autoptr(GPtrArray) regions = rg_store_list_regions(store.get(), rg_slice_of_text("newcomer"), nullptr);
    return static_cast<RgRegionInfo *>(regions->pdata[regions->len - 1])->fault == nullptr;
  }));
  EXPECT_TRUE(Eventually([&] {
    g_autofree char *copy = nullptr;
    gsize len = 0;
    g_file_get_contents((dir.path() + "/catalog.copy").c_str(), &copy, &len, nullptr);
    g_autoptr(GConverter) gunzip = rg_gzip_decompressor_new();
    g_autoptr(GString) records = g_string_new(nullptr);
    RgSlice input = rg_slice(copy, len);
    return len > 0 &&
           rg_convert(gunzip, &input, G_CONVERTER_INPUT_AT_END, records, G_MAXSSIZE) == RG_CONVERT_FINISHED &&
           Text(rg_slice_of_string(records)).find("newcomer") != std::string::npos;
  }));
  gate.Open();
}

TEST(Waiting, MakingATablesRegionsHoldsUpNoOtherTable) {
  for (bool truncates : {false, true}) {
    TempDirectory dir;
    Gate gate([](RgDiskOp op, const std::string &) { return op == RG_DISK_MAKE_DIR; });
    TestStore store(dir.path());
    ASSERT_OK(store.Create("old", {{"f", {}}}));
    ASSERT_OK(store.Change("old", RG_TABLE_DISABLE));
    gate.Arm();
    auto slow = std::async(std::launch::async, [&] {
      return truncates ? store.Change("old", RG_TABLE_TRUNCATE) : store.Create("new", {{"f", {}}});
    });
    gate.AwaitArrival();
    auto rival = std::async(std::launch::async, [&] {
      EXPECT_OK(store.Create("new", {{"f", {}}}));
      EXPECT_OK(store.Change("old", RG_TABLE_ENABLE));
    });
    EXPECT_TRUE(Finishes(rival));
    gate.Open();
    EXPECT_NE(slow.get().find(truncates ? "is enabled" : "already exists"), Failure::npos);
  }
}

TEST(Waiting, ASplitWaitsForAWriterWithoutTheCatalogsLock) {
  TempDirectory dir;
  Gate gate([](RgDiskOp op, const std::string &path) { return op == RG_DISK_OPEN && Has(path, ".ldb"); });
  TestStore store(dir.path());
  ASSERT_OK(store.Create("t", {{"f", {}}}));
  ASSERT_OK(store.Write("t", "r", {{"f", "q", "old", 1}}));
  store.Reopen();
  gate.Arm();
  auto writer = std::async(std::launch::async, [&] { EXPECT_OK(store.Write("t", "r", {{"f", "q", "v", 1}})); });
  gate.AwaitArrival();
  auto split = std::async(std::launch::async, [&] { EXPECT_OK(store.ChangeRegions("t", RG_REGION_SPLIT, "m")); });
  split.wait_for(std::chrono::milliseconds(300));  // if the split is slower, the test passes more easily
  auto create = std::async(std::launch::async, [&] { EXPECT_OK(store.Create("other", {{"f", {}}})); });
  EXPECT_TRUE(Finishes(create));
  gate.Open();
  split.wait();
  Cells cells;
  EXPECT_OK(store.Get("t", "r", &cells));
  EXPECT_EQ(cells, (Cells{{"f", "q", "v", 1}}));
}

}  // namespace
