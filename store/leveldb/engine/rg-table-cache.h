// rg-table-cache.h: the open table files of all databases, within one memory budget.
//
// An open table holds its index and its Bloom filter in memory. LevelDB limits open tables by their number in each
// database, and has no option for another cache. So its call of NewLRUCache() is redirected here.
// Threads: any. TableBudget's mutex is taken before a TableCache's.
#pragma once

#include <leveldb/cache.h>

#include <atomic>
#include <functional>
#include <list>
#include <mutex>

namespace rg {

class TableCache;

class TableBudget {
 public:
  // Calls `charged` after each table that is opened, with no lock of its own held.
  TableBudget(int64_t capacity_bytes, std::function<void()> charged)
      : capacity_bytes_(capacity_bytes), charged_(std::move(charged)) {}

  // Calls `open`, which opens one LevelDB on this thread. That database's tables then count against this budget.
  void Attach(const std::function<void()> &open);
  // For what else an open database holds, which leaves less for tables. `bytes` is negative to give it back.
  void Charge(int64_t bytes) { bytes_ += bytes; }
  // Exceeds the capacity only by the tables that are in use, and the last one opened.
  int64_t bytes() const { return bytes_; }

 private:
  friend class TableCache;
  struct Table;

  const int64_t capacity_bytes_;
  const std::function<void()> charged_;
  std::atomic<int64_t> bytes_{0};
  std::mutex mutex_;
  std::list<Table *> clock_;  // the next candidate for eviction is first
  int64_t table_bytes_ = 0;   // of those in `clock_`
};

}  // namespace rg
