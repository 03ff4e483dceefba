// Databases by themselves: their write buffers, and the budget for open tables that they share.
#include <future>

#include "test_engine.h"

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
    TestEngine engine(dir.path(), kBudgetBytes);
    std::vector<RgDb *> dbs;
    g_autoptr(RgDbBatch) batch = rg_db_batch_new();
    for (int i = 0; i < kDatabases; i++) {
      dbs.push_back(engine.Open(std::to_string(i), RG_DB_NEW, compress));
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
    EXPECT_GT(rg_engine_usage(engine.get()).cache_bytes, kBudgetBytes / 4);
    EXPECT_LE(rg_engine_usage(engine.get()).cache_bytes, kBudgetBytes / 8 * 5);

    for (RgDb *db : dbs)
      rg_db_unref(db);
    EXPECT_EQ(rg_engine_usage(engine.get()).cache_bytes, 0U);
  }
}

using Entries = std::map<std::string, std::string>;

// Short keys of few letters, so that they collide and are prefixes of each other.
std::string RandomKey(Rng *rng) {
  std::string key(1 + rng->Below(3), 0);
  std::generate(key.begin(), key.end(), [rng] { return rng->Pick<char>({'\0', 'a', 'b', '\xFF'}); });
  return key;
}

struct Reader {
  Reader(RgDb *db, Entries present) : view(rg_read_view_open(db)), expected(std::move(present)) {}
  Reader(const Reader &) = delete;

  ~Reader() {
    g_clear_pointer(&cursor, rg_db_cursor_free);
    rg_read_view_close(&view);
  }

  void Get(const std::string &key) const {
    g_auto(RgArena) arena = {};
    RgSlice value;
    ASSERT_TRUE(rg_db_get(view.db, view.snapshot, Slice(key), &arena, &value, nullptr));
    ASSERT_EQ(rg_slice_is_set(value), expected.count(key));
    EXPECT_EQ(Text(value), expected.count(key) ? expected.at(key) : "");
  }

  void Seek(const std::string &key, bool reversed, bool anew) {
    if (anew)
      g_clear_pointer(&cursor, rg_db_cursor_free);
    cursor = cursor ? cursor : rg_db_cursor_new(view.db, view.snapshot);
    ASSERT_TRUE((reversed ? rg_db_cursor_seek_before : rg_db_cursor_seek)(cursor, Slice(key), nullptr));
    auto bound = expected.lower_bound(key);
    if (reversed)
      ahead.assign(expected.begin(), bound);
    else
      ahead.assign(expected.rbegin(), std::make_reverse_iterator(bound));
  }

  // The cursor stays where it is between two calls, while the database changes.
  void Walk(size_t steps) {
    for (; cursor != nullptr && steps > 0; steps--, ahead.pop_back()) {
      ASSERT_EQ(rg_slice_is_set(cursor->key), !ahead.empty());
      if (ahead.empty())
        return;
      ASSERT_EQ(std::pair(Text(cursor->key), Text(cursor->value)), ahead.back());
      ASSERT_TRUE(rg_db_cursor_step(cursor, nullptr));
    }
  }

  RgReadView view;
  const Entries expected;
  RgDbCursor *cursor = nullptr;
  std::vector<std::pair<std::string, std::string>> ahead;  // the next is last
};

void WriteRandomly(RgDb *db, Rng *rng, Entries *entries) {
  g_autoptr(RgDbBatch) batch = rg_db_batch_new();
  for (size_t count = 1 + rng->Below(4); count > 0; count--) {
    std::string key = RandomKey(rng), value(rng->Below(40), static_cast<char>(rng->Below(256)));
    if (rng->OneIn(3)) {
      rg_db_batch_delete(batch, Slice(key));
      entries->erase(key);
    } else {
      rg_db_batch_put(batch, Slice(key), Slice(value));
      (*entries)[key] = value;
    }
  }
  ASSERT_TRUE(rg_db_write(db, batch, nullptr));
}

TEST(WriteBuffer, ConcurrentFlushesChangeNoSnapshotAndNoCursor) {
  for (unsigned seed : Seeds(3)) {
    SCOPED_TRACE("RG_SEED=" + std::to_string(seed));
    Rng rng(seed);
    TempDirectory dir;
    TestEngine engine(dir.path(), kBudgetBytes);
    g_autoptr(RgDb) db = engine.Open("db", RG_DB_NEW);
    Entries entries;
    std::optional<Reader> readers[5];
    std::future<gboolean> flush;
    for (int step = 0; step < 8000 && !HasFailure(); step++) {
      std::optional<Reader> &reader = readers[rng.Below(std::size(readers))];
      if (rng.OneIn(200))
        flush = std::async(std::launch::async, [&] { return rg_db_flush(db, nullptr); });
      if (!reader || rng.OneIn(rng.OneIn(2) ? 5 : 100))
        reader.emplace(db, entries);
      WriteRandomly(db, &rng, &entries);
      reader->Get(RandomKey(&rng));
      if (rng.OneIn(4))
        reader->Seek(RandomKey(&rng), rng.OneIn(2), rng.OneIn(2));
      reader->Walk(rng.Below(12));
    }
  }
}

TEST(WriteBuffer, KeepsOneCopyOfAnOverwrittenValue) {
  TempDirectory dir;
  TestEngine engine(dir.path(), kBudgetBytes);
  g_autoptr(RgDb) db = engine.Open("db", RG_DB_NEW);
  g_auto(RgReadView) before G_GNUC_UNUSED = rg_read_view_open(db);
  g_autoptr(RgDbBatch) batch = rg_db_batch_new();
  for (int i = 0; i < 1000; i++) {
    rg_db_batch_put(batch, Slice("key"), Slice(std::string(1000 + i, 'v')));
    ASSERT_TRUE(rg_db_write(db, batch, nullptr));
  }
  EXPECT_LT(rg_db_size(db), 6000U);
  ASSERT_TRUE(rg_db_flush(db, nullptr));
  EXPECT_LT(rg_db_size(db), 2500U);
  EXPECT_EQ(rg_engine_usage(engine.get()).buffer_bytes, 0U);
}

}  // namespace
