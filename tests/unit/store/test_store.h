// test_store.h: a C++ wrapper of the local store, with values that GoogleTest can compare and print.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "store/leveldb/rg-local-store.h"

inline RgSlice Slice(const std::string &text) {
  return rg_slice(text.data(), text.size());
}

inline std::string Text(RgSlice bytes) {
  return bytes.len ? std::string(reinterpret_cast<const char *>(bytes.data), bytes.len) : "";
}

inline bool Has(const std::string &text, const std::string &part) {
  return text.find(part) != std::string::npos;
}

struct Cell {
  std::string family, qualifier, value;
  gint64 timestamp = RG_NOW;
  RgCellType type = RG_CELL_PUT;
  gint64 ttl_ms = -1;  // negative: none

  static Cell Of(const RgCell &cell);
  RgCell Borrow() const;
  bool operator==(const Cell &other) const;
};
std::ostream &operator<<(std::ostream &out, const Cell &cell);

using Cells = std::vector<Cell>;
using Rows = std::vector<std::pair<std::string, Cells>>;
using Settings = std::map<std::string, std::string>;

// The message of a call's error, or empty.
using Failure = std::string;

// Runs `call`, which takes a GError ** and returns whether it has succeeded.
template <typename Call>
Failure Try(Call call) {
  g_autoptr(GError) error = nullptr;
  bool done = call(&error);
  EXPECT_EQ(done, error == nullptr);
  return error ? error->message : "";
}

// The seeds of a random test: RG_SEED=n replays one, and RG_SEEDS=n runs so many instead of `usual_count`.
std::vector<unsigned> Seeds(unsigned usual_count);

class Rng {
 public:
  explicit Rng(unsigned seed) : engine_(seed) {}
  size_t Below(size_t limit) { return engine_() % limit; }
  bool OneIn(size_t count) { return Below(count) == 0; }
  template <typename T>
  T Pick(const std::vector<T> &choices) {
    return choices[Below(choices.size())];
  }

 private:
  std::mt19937 engine_;
};

// An empty directory, in memory if possible, as syncs cost nothing there.
class TempDirectory {
 public:
  TempDirectory();
  TempDirectory(const TempDirectory &) = delete;
  ~TempDirectory();
  const std::string &path() const { return path_; }

 private:
  std::string path_;
};

// Appends the rows of one fetch, joining the pieces of a row.
Failure Fetch(RgScanner *scanner, RgFetch *fetch, Rows *rows);

class TestStore {
 public:
  // The least memory, pages of 128 bytes, and no background work.
  static RgLocalOptions Tiny();

  // Throws if the directory does not open.
  explicit TestStore(std::string dir, RgLocalOptions options = Tiny());
  TestStore(const TestStore &) = delete;
  ~TestStore() { Close(); }
  void Reopen();
  void Close();
  RgStore *get() const { return store_; }

  Failure Create(const std::string &table, const std::map<std::string, Settings> &families,
                 const std::vector<std::string> &split_keys = {}, const Settings &attributes = {});
  Failure Change(const std::string &table, RgTableAction action);
  Failure Snapshot(RgSnapshotAction action, const std::string &snapshot, const std::string &table = "");
  Failure Write(const std::string &table, const std::string &row, const Cells &cells, bool sync = false);
  Failure Get(const std::string &table, const std::string &row, Cells *cells,
              const RgQuery &query = rg_query_default());
  Failure Scan(const std::string &table, Rows *rows, const RgScan &scan = rg_scan_default());

  // For the region that holds `key`, or for all.
  Failure ChangeRegions(const std::string &table, RgRegionAction action, const std::string &key = "");
  Failure MergeWithNext(const std::string &table, size_t index);
  // Also expects the regions to tile the key space.
  std::vector<std::string> RegionStarts(const std::string &table);

 private:
  const std::string dir_;
  const RgLocalOptions options_;
  RgStore *store_ = nullptr;
};

#define ASSERT_OK(call) ASSERT_EQ((call), "")
#define EXPECT_OK(call) EXPECT_EQ((call), "")
