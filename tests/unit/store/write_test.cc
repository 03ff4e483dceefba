// Corners of writes that the model does not cover: failures of the disk, and limits.
#include <atomic>

#include "disk_model.h"
#include "store/filter/rg-filter.h"

namespace {

TEST(Write, AFailureIsRetryableOnlyIfARepeatDoesNoHarm) {
  const Cell put{"f", "q", "v"}, append{"f", "q", "v", RG_NOW, RG_CELL_APPEND};
  const Cell delete_newest{"f", "q", "", RG_NOW, RG_CELL_DELETE_VERSION};
  for (RgDiskOp failing : {RG_DISK_WRITE, RG_DISK_SYNC}) {
    for (const Cell &second : {put, append, delete_newest}) {
      std::atomic<bool> armed = false;
      DiskWatch watch([&](const DiskCall &call) { return armed && call.op == failing ? EIO : 0; });
      TempDirectory dir;
      TestStore store(dir.path());
      ASSERT_OK(store.Create("t", {{"f", {}}}));
      ASSERT_OK(store.Write("t", "r", {put}));
      g_auto(RgBatch) batch{};
      batch.sync = TRUE;
      for (const RgCell &cell : {put.Borrow(), second.Borrow()}) {
        rg_batch_add_row(&batch, rg_slice_of_text("r"));
        rg_batch_add_cell(&batch, &cell);
      }
      g_autoptr(GError) error = nullptr;
      armed = true;
      ASSERT_FALSE(rg_store_write(store.get(), rg_slice_of_text("t"), &batch, &error));
      EXPECT_EQ(batch.mutations[0].error->code, RG_ERROR_IO);
      EXPECT_EQ(error->code, second == put || failing != RG_DISK_SYNC ? RG_ERROR_IO : RG_ERROR_OUTCOME_UNKNOWN);
    }
  }
}

TEST(Batch, AFamilyMarkerDiscardsTheEarlierMarkersOfItsFamilyAndItsDelete) {
  const Cells cells = {{"f", "q", "", 1, RG_CELL_DELETE_COLUMN}, {"f", "", "", 9, RG_CELL_DELETE_FAMILY},
                       {"g", "q", "", 2, RG_CELL_DELETE_COLUMN}, {"f", "q", "v", 3},
                       {"f", "q", "", 8, RG_CELL_DELETE_COLUMN}, {"f", "", "", 4, RG_CELL_DELETE_FAMILY},
                       {"f", "q", "", 5, RG_CELL_DELETE_COLUMN}};
  g_auto(RgBatch) batch{};
  rg_batch_add_row(&batch, rg_slice_of_text("r"));
  for (const Cell &cell : cells) {
    RgCell borrowed = cell.Borrow();
    rg_batch_add_cell(&batch, &borrowed);
  }
  rg_batch_end_delete(&batch, 1);
  Cells kept;
  for (guint i = 0; i < batch.mutations[0].n_cells; i++)
    kept.push_back(Cell::Of(batch.cells[i]));
  EXPECT_EQ(kept, (Cells{cells[0], cells[2], cells[3], cells[5], cells[6]}));
}

TEST(Write, ATableSetsItsOwnCellSizeLimit) {
  TempDirectory dir;
  RgLocalOptions options = TestStore::Tiny();
  options.memory_bytes = RG_DEFAULT_MEMORY_BYTES;
  TestStore store(dir.path(), options);
  ASSERT_OK(store.Create("low", {{"f", {}}}, {}, {{"hbase.server.keyvalue.maxsize", "127"}}));
  const Cell append{"f", "q", std::string(100, 'a'), RG_NOW, RG_CELL_APPEND};
  EXPECT_OK(store.Write("low", "r", {{"f", "q", std::string(100, 'v')}}));
  EXPECT_EQ(store.Write("low", "r", {{"f", "q", std::string(101, 'v')}}),
            "Cell with size 128 exceeds limit of 127 bytes");
  EXPECT_EQ(store.Write("low", "r", {append}), "Cell with size 227 exceeds limit of 127 bytes");

  ASSERT_OK(store.Create("none", {{"f", {}}}, {}, {{"hbase.server.keyvalue.maxsize", "0"}}));
  EXPECT_OK(store.Write("none", "r", {{"f", "q", std::string(RG_MAX_CELL_BYTES - 50, 'v')}}));
  EXPECT_OK(store.Write("none", "r", {append}));
}

TEST(Write, TooScatteredAChangeIsRefusedWhole) {
  TempDirectory dir;
  RgLocalOptions options = TestStore::Tiny();
  options.page_bytes = 1 << 20;
  TestStore store(dir.path(), options);
  ASSERT_OK(store.Create("t", {{"f", {}}}));
  Cells scattered;
  for (int i = 100; i < 170; i++) {
    ASSERT_OK(store.Write("t", "r", {{"f", std::to_string(i), std::string(550'000, 'v')}}));
    scattered.push_back({"f", std::to_string(i) + "+", "v"});
  }
  EXPECT_NE(store.Write("t", "r", scattered).find("Divide it into smaller changes"), std::string::npos);
  scattered.resize(5);
  EXPECT_OK(store.Write("t", "r", scattered));
}

TEST(Read, AFilterSeesNoCellPastTheStoreLimit) {
  TempDirectory dir;
  TestStore store(dir.path());
  ASSERT_OK(store.Create("t", {{"f", {}}}));
  ASSERT_OK(store.Write("t", "r", {{"f", "a", "good"}, {"f", "b", "bad"}}));
  g_autoptr(RgFilter) filter = rg_filter_parse_text(rg_slice_of_text("SKIP ValueFilter(=, 'binary:good')"), nullptr);
  RgQuery query = rg_query_default();
  query.filter = filter;
  query.store_limit = 1;
  Cells cells;
  ASSERT_OK(store.Get("t", "r", &cells, query));
  EXPECT_EQ(cells.size(), 1U);
}

}  // namespace
