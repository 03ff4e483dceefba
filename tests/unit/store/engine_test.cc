// What the databases of one engine share: the budget for open tables.
#include <future>

#include "store/leveldb/engine/rg-db.h"
#include "test_store.h"

namespace {

constexpr guint64 kBudgetBytes = 2 << 20;
constexpr int kDatabases = 16, kKeys = 200;

// Long keys that differ only at the end, and a block for each: an index of 200 KB for each database.
std::string Key(int number) {
  return std::string(1000, 'k') + std::to_string(1000 + number);
}

TEST(Engine, KeepsTheIndexesOfOpenTablesWithinItsBudget) {
  for (bool compress : {false, true}) {
    TempDirectory dir;
    RgEngine *engine = rg_engine_new(kBudgetBytes, 0, FALSE, nullptr);
    std::vector<RgDb *> dbs;
    g_autoptr(RgDbBatch) batch = rg_db_batch_new();
    for (int i = 0; i < kDatabases; i++) {
      std::string path = dir.path() + "/" + std::to_string(i);
      dbs.push_back(rg_db_open(engine, path.c_str(), RG_DB_NEW, compress, nullptr, nullptr));
      for (int key = 0; key < kKeys; key++)
        rg_db_batch_put(batch, Slice(Key(key)), Slice(std::string(4096, static_cast<char>('a' + i))));
      ASSERT_TRUE(rg_db_write(dbs.back(), batch, nullptr) && rg_db_flush(dbs.back(), nullptr));
    }

    auto read = [&](unsigned seed) {
      Rng rng(seed);
      for (int i = 0; i < 200; i++) {
        size_t db = rng.Below(kDatabases);
        g_auto(RgArena) arena = {};
        RgSlice value;
        ASSERT_TRUE(rg_db_get(dbs[db], nullptr, Slice(Key(i % kKeys)), &arena, &value, nullptr));
        ASSERT_EQ(Text(value), std::string(4096, static_cast<char>('a' + db)));
      }
    };
    std::future<void> other = std::async(std::launch::async, read, 1);
    read(2);
    other.wait();
    EXPECT_GT(rg_engine_usage(engine).cache_bytes, kBudgetBytes / 4);
    EXPECT_LE(rg_engine_usage(engine).cache_bytes, kBudgetBytes / 2);

    for (RgDb *db : dbs)
      rg_db_unref(db);
    EXPECT_EQ(rg_engine_usage(engine).cache_bytes, 0U);
    rg_engine_free(engine);
  }
}

}  // namespace
