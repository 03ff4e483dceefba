// rg-engine.h: the private state of RgEngine, which decides when databases flush, and runs their background work.
//
// LevelDB's own flush threshold is out of reach. A flush instead "seals" the memtable (makes it immutable), and LevelDB
// then writes it to a table file. This relies on undocumented behaviour of LevelDB 1.23:
// - Write() with a null batch seals the memtable.
// - Sealing creates a log file. The manifest names that in the same edit as the table file, and the log before it is
//   then removed. That is how the Env detects both.
// - Writes stop at 12 files in level 0, and a database schedules one background job at a time.
// - The order in which a table's blocks are read as it opens, and how its cache is made (rg-table-cache.h).
// Threads: any. LevelDB calls into the engine with its own mutex held, so never call LevelDB while holding the
// engine's.
#pragma once

#include <leveldb/cache.h>
#include <leveldb/filter_policy.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <set>
#include <thread>
#include <vector>

#include "store/leveldb/engine/rg-db-private.h"
#include "store/leveldb/engine/rg-table-cache.h"

// Flushes run at normal priority, because they free memory. Compactions run in a separate, lower-priority pool.
struct RgEngine {
 public:
  RgEngine(RgWal *log, uint64_t buffer_bytes, uint64_t cache_bytes);
  RgEngine(const RgEngine &) = delete;
  RgEngine &operator=(const RgEngine &) = delete;
  ~RgEngine();

  // Starts the threads that the engine cannot do without.
  bool Start(bool timed_sync, GError **error);
  void Add(RgDb *db);
  // Whether an earlier instance of this database still has readers. Table files are not deleted while it does.
  bool HasOtherInDir(const RgDb *db);
  // Closes LevelDB once no thread of the engine uses it.
  void Close(RgDb *db);

  // The stages of a write buffer, in order.
  void Charge(RgDb *db, int64_t bytes, int64_t writes);
  void Freeze(RgDb *db);
  void Sealed(RgDb *db);
  void Release(uint64_t stream, uint64_t checkpoint);
  void Flushed(RgDb *db);

  void Queue(RgDb *db, void (*work)(void *), void *arg);
  // Stops counting the buffers of a database that can no longer flush them.
  void Uncharge(RgDb *db);
  bool WaitForRoom();
  void WaitForFlush(RgDb *db);
  void WaitUntilIdle(RgDb *db);
  void FlushAll();
  // Has the WAL maintained soon, and again until it takes appends.
  void MaintainWal();
  void PauseCommits(bool paused);
  void WaitWhilePaused();
  size_t CountDatabases();
  unsigned CountQueuedJobs();
  int64_t BufferedBytes() const { return std::max<int64_t>(0, active_bytes + frozen_bytes); }

  RgWal *const wal;
  const int64_t budget_bytes;
  const int64_t max_buffer_bytes;
  const std::unique_ptr<leveldb::Cache> cache;
  const std::unique_ptr<const leveldb::FilterPolicy> bloom;
  rg::TableBudget tables;  // with the open databases' overhead, it takes a part of the buffers' budget
  std::atomic<int64_t> active_bytes{0};
  std::atomic<int64_t> frozen_bytes{0};
  std::atomic<bool> commits_paused{false};
  std::atomic<uint64_t> stalls{0};
  std::atomic<uint64_t> stall_us{0};

 private:
  struct Pool {
    std::vector<std::thread> threads;
    size_t idle = 0;
  };

  template <typename Visit>
  void VisitBuffered(Visit visit);
  int64_t MaxTableBytes() const { return budget_bytes / 8 * 5; }
  int64_t RoomBytes() const { return budget_bytes - std::min(MaxTableBytes(), tables.bytes()); }
  // Frozen buffers count too, so that flushes overlap. Otherwise writers would wait for each in turn.
  bool IsNearlyFull() const { return active_bytes > RoomBytes() / 2 && BufferedBytes() > RoomBytes() / 4 * 3; }
  bool IsFull() const { return BufferedBytes() > RoomBytes(); }
  bool IsAlmostFull() const { return BufferedBytes() > RoomBytes() / 8 * 7; }
  bool IsOutgrown(const RgDb *db) const;
  void RequestFlush();
  RgDb *PickToFlush();
  void RunBufferFlusher();
  void RequestTick();
  bool Tick();
  void RunSyncer();
  bool IsPostponed(RgDb *db) const;
  bool AddThread(bool urgent);
  void Dispatch();
  void RunJobs(bool urgent);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable jobs_changed_;
  std::condition_variable flusher_wake_;
  std::condition_variable syncer_wake_;
  std::atomic<bool> flush_requested_{false};
  std::atomic<uint64_t> flush_before_{0};  // a buffer that has a write before this position in the WAL is flushed
  std::atomic<int64_t> burst_until_us_{0};
  bool tick_requested_ = true;
  int idle_ticks_ = 0;
  bool stopping_ = false;
  std::multimap<std::string, RgDb *> dbs_;  // by directory
  std::set<RgDb *> buffered_;               // those with a write that is not yet in a table file
  std::deque<RgDb *> queue_;
  Pool flushers_;
  Pool compactors_;
  std::thread buffer_flusher_;
  std::thread syncer_;
};
