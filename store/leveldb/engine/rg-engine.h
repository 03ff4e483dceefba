// rg-engine.h: the private state of RgEngine and RgDb.
//
// The engine keeps all memtables within one memory budget. LevelDB's own flush threshold is set out of reach; the
// engine instead "seals" a memtable (makes it immutable), and LevelDB then flushes it. This relies on undocumented
// behaviour of LevelDB 1.23:
// - Write() with a null batch seals the memtable.
// - Sealing creates a WAL file, and a finished flush removes one. That is how the Env detects both.
// - Writes stop at 12 files in level 0, and a database schedules one background job at a time.
// Threads: any. Fields marked "engine" are guarded by RgEngine::mutex_. LevelDB calls into the engine with its own
// mutex held, so never call LevelDB while holding the engine's.
#pragma once

#include <leveldb/cache.h>
#include <leveldb/db.h>
#include <leveldb/filter_policy.h>

#include <condition_variable>
#include <deque>
#include <thread>
#include <vector>

#include "store/leveldb/engine/rg-env.h"

struct RgDb {
  explicit RgDb(RgEngine *owner) : engine(owner) {}

  // Makes the memtable immutable, which schedules its flush. First waits for the previous flush, if any.
  leveldb::Status Seal();
  // LevelDB reports a failed flush only to writers, so this makes an empty write if a flush has stopped unfinished.
  void PollBackgroundError();

  RgEngine *const engine;
  std::unique_ptr<rg::Env> env;
  std::unique_ptr<leveldb::DB> db;
  std::atomic<int> references{1};
  std::atomic<int64_t> active_bytes{0};
  std::atomic<int64_t> sealed_bytes{0};
  std::atomic<bool> flushing{false};
  std::atomic<bool> delaying_writers{false};
  std::atomic<bool> idle{false};
  std::atomic<uint64_t> seals{0};
  std::atomic<int> jobs{0};  // queued or running
  std::mutex seal_mutex;

  int64_t bytes_at_last_tick = 0;  // engine
  int pins = 0;                    // engine: uses by the engine's threads, which Close() waits for
  bool closing = false;            // engine
  void (*work)(void *) = nullptr;  // engine: LevelDB queues one job at a time
  void *work_arg = nullptr;        // engine
};

// Flushes run at normal priority, because they free memory. Compactions run in a separate, lower-priority pool.
struct RgEngine {
 public:
  RgEngine(uint64_t memtable_bytes, uint64_t cache_bytes, bool timed_sync);
  RgEngine(const RgEngine &) = delete;
  RgEngine &operator=(const RgEngine &) = delete;
  ~RgEngine();

  void Add(RgDb *db);
  // Whether an earlier instance of this database still has readers. Table files are not deleted while it does.
  bool HasOtherInDir(const RgDb *db);
  // Closes LevelDB once no thread of the engine uses it.
  void Close(RgDb *db);
  void Charge(RgDb *db, int64_t bytes);
  void Sealed(RgDb *db);
  void Flushed(RgDb *db);
  void Queue(RgDb *db, void (*work)(void *), void *arg);
  // Stops counting the memtables of a database that can no longer flush them.
  void Uncharge(RgDb *db);
  bool WaitForRoom();
  void WaitForFlush(RgDb *db);
  void WaitUntilIdle(RgDb *db);
  void SyncAll();
  void FlushAll();
  size_t CountDatabases();

  const int64_t budget_bytes;
  const int64_t max_memtable_bytes;
  const std::unique_ptr<leveldb::Cache> cache;
  const std::unique_ptr<const leveldb::FilterPolicy> bloom;
  std::atomic<int64_t> active_bytes{0};
  std::atomic<int64_t> sealed_bytes{0};
  std::atomic<uint64_t> stalls{0};
  std::atomic<uint64_t> stall_us{0};

 private:
  struct Pool {
    std::vector<std::thread> threads;
    size_t idle = 0;
  };

  template <typename Visit>
  void VisitAll(Visit visit);
  bool IsNearlyFull() const { return active_bytes > room_bytes_ / 4 * 3; }
  bool IsFull() const { return active_bytes + sealed_bytes > room_bytes_; }
  void CountOpenDatabases();
  RgDb *PickToSeal();
  void RunSealer();
  void MarkIdleDatabases();
  void RunSyncer();
  void Dispatch();
  void RunJobs(bool urgent);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable jobs_changed_;
  std::condition_variable sealer_wake_;
  std::condition_variable syncer_wake_;
  std::atomic<bool> sealer_requested_{false};
  std::atomic<bool> written_{false};               // since the last round of syncs began
  std::atomic<int64_t> room_bytes_{budget_bytes};  // the budget minus the open databases' overhead
  bool stopping_ = false;
  std::vector<RgDb *> dbs_;
  std::deque<RgDb *> queue_;
  Pool flushers_;
  Pool compactors_;
  std::thread sealer_;
  std::thread syncer_;
};
