// rg-engine.h: the private state of RgEngine and RgDb.
//
// The engine keeps all memtables within one memory budget. LevelDB's own flush threshold is set out of reach; the
// engine instead "seals" a memtable (makes it immutable), and LevelDB then flushes it. This relies on undocumented
// behaviour of LevelDB 1.23:
// - Write() with a null batch seals the memtable.
// - Sealing creates a WAL file, and a finished flush removes one. That is how the Env detects both.
// - Writes stop at 12 files in level 0, and a database schedules one background job at a time.
// - The order in which a table's blocks are read as it opens, and how its cache is made (rg-table-cache.h).
// Threads: any. Fields marked "engine" are guarded by RgEngine::mutex_. LevelDB calls into the engine with its own
// mutex held, so never call LevelDB while holding the engine's.
#pragma once

#include <leveldb/cache.h>
#include <leveldb/db.h>
#include <leveldb/filter_policy.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <set>
#include <thread>
#include <vector>

#include "store/leveldb/engine/rg-env.h"
#include "store/leveldb/engine/rg-table-cache.h"

struct RgDb {
  RgDb(RgEngine *owner, bool compresses) : engine(owner), compress(compresses) {}

  // Makes the memtable immutable, which schedules its flush. First waits for the previous flush, if any.
  leveldb::Status Seal();
  // LevelDB reports a failed flush only to writers, so this makes an empty write if a flush has stopped unfinished.
  void PollBackgroundError();

  RgEngine *const engine;
  const bool compress;
  std::unique_ptr<rg::Env> env;
  std::unique_ptr<leveldb::DB> db;
  rg::Fault damage;  // the first corruption that a read has met
  std::atomic<int> references{1};
  std::atomic<bool> written{false};  // since the last tick of rg-wal-sync
  std::atomic<int64_t> active_bytes{0};
  std::atomic<int64_t> sealed_bytes{0};
  std::atomic<bool> flushing{false};
  std::atomic<bool> delaying_writers{false};
  std::atomic<bool> idle{false};
  std::atomic<uint64_t> seals{0};
  std::atomic<int> jobs{0};  // queued or running
  std::mutex seal_mutex;

  int64_t overhead_bytes = 0;      // engine
  int pins = 0;                    // engine: uses by the engine's threads, which Close() waits for
  bool unregistered = false;       // engine
  bool closing = false;            // engine
  void (*work)(void *) = nullptr;  // engine: LevelDB queues one job at a time
  void *work_arg = nullptr;        // engine
};

// Flushes run at normal priority, because they free memory. Compactions run in a separate, lower-priority pool.
struct RgEngine {
 public:
  RgEngine(uint64_t memtable_bytes, uint64_t cache_bytes);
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
  unsigned CountQueuedJobs();

  const int64_t budget_bytes;
  const int64_t max_memtable_bytes;
  const std::unique_ptr<leveldb::Cache> cache;
  const std::unique_ptr<const leveldb::FilterPolicy> bloom;
  rg::TableBudget tables;  // with the open databases' overhead, it takes up to half of the memtables' budget
  std::atomic<int64_t> active_bytes{0};
  std::atomic<int64_t> sealed_bytes{0};
  std::atomic<uint64_t> stalls{0};
  std::atomic<uint64_t> stall_us{0};

 private:
  struct Pool {
    std::vector<std::thread> threads;
    size_t idle = 0;
  };

  // A database is busy from a write until that is synced, and until any flush that is due has finished.
  enum class Scope { kBusy, kAll };

  template <typename Visit>
  void VisitAll(Scope scope, Visit visit);
  int64_t RoomBytes() const { return budget_bytes - std::min(budget_bytes / 2, tables.bytes()); }
  bool IsNearlyFull() const { return active_bytes > RoomBytes() / 4 * 3; }
  bool IsFull() const { return active_bytes + sealed_bytes > RoomBytes(); }
  void MarkBusy(RgDb *db);
  void RequestSeal();
  RgDb *PickToSeal();
  void RunSealer();
  void MarkIdleDatabases();
  void RunSyncer();
  bool AddThread(bool urgent);
  void Dispatch();
  void RunJobs(bool urgent);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable jobs_changed_;
  std::condition_variable sealer_wake_;
  std::condition_variable syncer_wake_;
  std::atomic<bool> sealer_requested_{false};
  bool stopping_ = false;
  std::multimap<std::string, RgDb *> dbs_;  // by directory
  std::set<RgDb *> busy_;
  std::deque<RgDb *> queue_;
  Pool flushers_;
  Pool compactors_;
  std::thread sealer_;
  std::thread syncer_;
};
