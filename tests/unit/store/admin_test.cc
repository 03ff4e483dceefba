// Snapshots, clones and restores while the schema or the table changes, and the state of compactions.
#include <functional>
#include <thread>
#include <utility>

#include "store/leveldb/disk/rg-disk.h"
#include "tests/unit/store/test_store.h"

namespace {

std::function<void()> interruption;

// Runs `during` on another thread at the first disk operation of kind kOp, and waits for it.
template <RgDiskOp kOp>
Failure Interrupt(const std::function<Failure()> &action, std::function<void()> during) {
  interruption = std::move(during);
  static std::thread::id caller;
  caller = std::this_thread::get_id();
  rg_disk_watch([](const RgDiskCall *call) {
    if (call->op == kOp && std::this_thread::get_id() == caller && interruption)
      std::thread(std::exchange(interruption, nullptr)).join();
    return 0;
  });
  Failure failure = action();
  rg_disk_watch(nullptr);
  EXPECT_FALSE(interruption);
  return failure;
}

void AddFamily(TestStore *store, const std::string &table, const std::string &name) {
  g_autoptr(RgFamily) family = rg_family_new(Slice(name), nullptr);
  RgTableChange change{};
  change.action = RG_TABLE_ADD_FAMILY;
  change.family = family;
  EXPECT_TRUE(rg_store_change_table(store->get(), Slice(table), &change, nullptr));
}

TEST(Snapshots, AFamilyAddedMeanwhileDoesNotShowUnderAnotherName) {
  TempDirectory dir;
  TestStore store(dir.path());
  ASSERT_OK(store.Create("t", {{"f", {}}}, {"m"}));
  store.Reopen();
  ASSERT_OK(Interrupt<RG_DISK_OPEN>([&] { return store.Snapshot(RG_SNAPSHOT_TAKE, "s", "t"); },
                                    [&] {
                                      AddFamily(&store, "t", "salary");
                                      EXPECT_OK(store.Write("t", "zoe", {{"salary", "eur", "90000"}}));
                                    }));
  ASSERT_OK(store.Snapshot(RG_SNAPSHOT_CLONE, "s", "clone"));
  AddFamily(&store, "clone", "public");
  Cells cells;
  ASSERT_OK(store.Get("clone", "zoe", &cells));
  ASSERT_EQ(cells.size(), 1U);
  EXPECT_EQ(cells[0].family, "salary");
}

TEST(Snapshots, ARestoreOfATableDeletedMeanwhileIsEnabled) {
  TempDirectory dir;
  TestStore store(dir.path());
  ASSERT_OK(store.Create("t", {{"f", {}}}));
  ASSERT_OK(store.Snapshot(RG_SNAPSHOT_TAKE, "s", "t"));
  ASSERT_OK(store.Change("t", RG_TABLE_DISABLE));
  ASSERT_OK(Interrupt<RG_DISK_MAKE_DIR>([&] { return store.Snapshot(RG_SNAPSHOT_RESTORE, "s"); },
                                        [&] { EXPECT_OK(store.Change("t", RG_TABLE_DELETE)); }));
  EXPECT_OK(store.Write("t", "r", {{"f", "q", "v"}}));
}

TEST(Snapshots, OneThatWasReplacedDoesNotRestoreAnotherTable) {
  TempDirectory dir;
  TestStore store(dir.path());
  ASSERT_OK(store.Create("other", {{"f", {}}}));
  ASSERT_OK(store.Snapshot(RG_SNAPSHOT_TAKE, "s", "other"));
  ASSERT_OK(store.Change("other", RG_TABLE_DISABLE));
  RgSnapshotOptions options{};
  options.source = "t";
  g_autoptr(GError) error = nullptr;
  rg_store_change_snapshot_with(store.get(), RG_SNAPSHOT_RESTORE, Slice("s"), Slice("t"), &options, &error);
  EXPECT_TRUE(g_error_matches(error, RG_ERROR, RG_ERROR_SNAPSHOT_NOT_FOUND));
}

TEST(Compactions, OneThatIsQueuedShowsUntilItHasRun) {
  TempDirectory dir;
  TestStore store(dir.path());
  ASSERT_OK(store.Create("t", {{"f", {}}}));
  auto is_compacting = [&] {
    g_autoptr(GPtrArray) regions = rg_store_list_regions(store.get(), Slice("t"), nullptr);
    return static_cast<RgRegionInfo *>(regions->pdata[0])->is_compacting;
  };
  RgRegionChange change{};
  change.action = RG_REGION_MAJOR_COMPACT;
  change.table = rg_slice_of_text("t");
  change.background = TRUE;
  ASSERT_TRUE(rg_store_change_regions(store.get(), &change, nullptr));
  EXPECT_TRUE(is_compacting());
  rg_local_store_maintain(store.get());
  EXPECT_FALSE(is_compacting());
}

}  // namespace
