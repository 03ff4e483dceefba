#include "store/leveldb/engine/rg-engine.h"

#include <leveldb/c.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include "base/rg-cores.h"

using namespace std::chrono_literals;

namespace {

constexpr int64_t kMaxMemtableBytes = int64_t{64} << 20;
constexpr int64_t kOpenDatabaseBytes = int64_t{16} << 10;
constexpr int kBloomBitsPerKey = 10;
constexpr int kCompactionNiceness = 10;  // no nicer: a flush waits for its own database's compaction
constexpr int kLevel0StopFiles = 12;     // LevelDB's own limit
constexpr int64_t kMinIdleFlushBytes = int64_t{2} << 20;
constexpr auto kSyncInterval = 250ms;
constexpr auto kPollInterval = 100ms;
constexpr auto kMaxStall = 30s;

bool IsUrgent(const RgDb *db) {
  return db->flushing || db->closing;
}

// Sealing such a database would block its writers until a compaction has finished.
bool IsLevel0Full(RgDb *db) {
  std::string files;
  return db->db->GetProperty("leveldb.num-files-at-level0", &files) && std::stoi(files) >= kLevel0StopFiles;
}

// A thread may be started by a write of the --init script, which runs with these signals unblocked.
void BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

// The result is not joinable if the system has no thread to give.
template <typename Body>
std::thread StartThread(const char *name, Body body) {
  try {
    return std::thread([name, body] {
      pthread_setname_np(pthread_self(), name);
      BlockStopSignals();
      body();
    });
  } catch (const std::system_error &) {
    return {};
  }
}

}  // namespace

RgEngine::RgEngine(uint64_t memtable_bytes, uint64_t cache_bytes)
    : budget_bytes(static_cast<int64_t>(memtable_bytes)),
      max_memtable_bytes(std::min(kMaxMemtableBytes, budget_bytes / 3)),
      cache(leveldb::NewLRUCache(cache_bytes)),
      bloom(leveldb::NewBloomFilterPolicy(kBloomBitsPerKey)),
      tables(budget_bytes / 2, [this] {
        if (IsNearlyFull())
          RequestSeal();
      }) {}

bool RgEngine::Start(bool timed_sync, GError **error) {
  std::lock_guard lock(mutex_);
  sealer_ = StartThread("rg-memtable", [this] { RunSealer(); });
  if (timed_sync)
    syncer_ = StartThread("rg-wal-sync", [this] { RunSyncer(); });
  return (sealer_.joinable() && syncer_.joinable() == timed_sync && AddThread(true)) ||
         rg_fail(error, RG_ERROR_IO, "Cannot start a thread: the limit on threads or on memory is too low");
}

RgEngine::~RgEngine() {
  {
    std::lock_guard lock(mutex_);
    g_assert(dbs_.empty());
    stopping_ = true;
  }
  for (std::condition_variable *wake : {&jobs_changed_, &sealer_wake_, &syncer_wake_})
    wake->notify_all();
  for (Pool *pool : {&flushers_, &compactors_}) {
    for (std::thread &thread : pool->threads)
      thread.join();
  }
  for (std::thread *thread : {&sealer_, &syncer_}) {
    if (thread->joinable())
      thread->join();
  }
}

// ---- The databases ----

void RgEngine::Add(RgDb *db) {
  {
    std::lock_guard lock(mutex_);
    dbs_.emplace(db->env->dir(), db);
    db->overhead_bytes = kOpenDatabaseBytes + db->env->MemoryFileBytes();
    tables.Charge(db->overhead_bytes);
  }
  if (IsNearlyFull())
    RequestSeal();
}

unsigned RgEngine::CountQueuedJobs() {
  std::lock_guard lock(mutex_);
  return queue_.size();
}

size_t RgEngine::CountDatabases() {
  std::lock_guard lock(mutex_);
  return dbs_.size();
}

bool RgEngine::HasOtherInDir(const RgDb *db) {
  std::lock_guard lock(mutex_);
  auto [first, end] = dbs_.equal_range(db->env->dir());
  return std::any_of(first, end, [db](const auto &other) { return other.second != db; });
}

// Needs the mutex.
void RgEngine::MarkBusy(RgDb *db) {
  if (db->unregistered)
    return;
  if (busy_.empty())
    syncer_wake_.notify_one();
  busy_.insert(db);
}

void RgEngine::Close(RgDb *db) {
  std::unique_lock lock(mutex_);
  auto [first, end] = dbs_.equal_range(db->env->dir());
  auto own = std::find_if(first, end, [db](const auto &other) { return other.second == db; });
  if (own != end)
    dbs_.erase(own);
  db->unregistered = true;
  busy_.erase(db);
  tables.Charge(-db->overhead_bytes);
  db->closing = true;
  Dispatch();
  changed_.wait(lock, [db] { return db->pins == 0; });
  lock.unlock();
  db->db.reset();
  Uncharge(db);
  WaitUntilIdle(db);
}

void RgEngine::WaitUntilIdle(RgDb *db) {
  std::unique_lock lock(mutex_);
  db->closing = true;
  Dispatch();
  changed_.wait(lock, [db] { return db->jobs == 0; });
}

template <typename Visit>
void RgEngine::VisitAll(Scope scope, Visit visit) {
  std::unique_lock lock(mutex_);
  std::vector<RgDb *> visited;
  if (scope == Scope::kBusy)
    visited.assign(busy_.begin(), busy_.end());
  else
    std::transform(dbs_.begin(), dbs_.end(), std::back_inserter(visited), [](const auto &db) { return db.second; });
  for (RgDb *db : visited)
    db->pins++;
  lock.unlock();
  visit(visited);
  lock.lock();
  for (RgDb *db : visited)
    db->pins--;
  changed_.notify_all();
}

// ---- Memory ----

void RgEngine::RequestSeal() {
  if (!sealer_requested_.exchange(true)) {
    std::lock_guard lock(mutex_);
    sealer_wake_.notify_one();
  }
}

void RgEngine::Charge(RgDb *db, int64_t bytes) {
  active_bytes += bytes;
  bool outgrown = (db->active_bytes += bytes) > max_memtable_bytes;
  if (G_UNLIKELY(!db->written)) {
    std::lock_guard lock(mutex_);
    db->written = true;
    MarkBusy(db);
  }
  if (outgrown || IsNearlyFull())
    RequestSeal();
}

void RgEngine::Sealed(RgDb *db) {
  std::lock_guard lock(mutex_);
  int64_t bytes = db->active_bytes.exchange(0);
  db->sealed_bytes += bytes;
  sealed_bytes += bytes;
  active_bytes -= bytes;
  db->seals++;
  db->idle = false;
  db->flushing = true;
  MarkBusy(db);
  Dispatch();
}

void RgEngine::Flushed(RgDb *db) {
  std::lock_guard lock(mutex_);
  sealed_bytes -= db->sealed_bytes.exchange(0);
  db->flushing = false;
  changed_.notify_all();
  sealer_wake_.notify_one();
}

void RgEngine::Uncharge(RgDb *db) {
  active_bytes -= db->active_bytes.exchange(0);
  Flushed(db);
}

bool RgEngine::WaitForRoom() {
  if (G_LIKELY(!IsFull()))
    return true;
  gint64 started = g_get_monotonic_time();
  RequestSeal();
  std::unique_lock lock(mutex_);
  bool room = changed_.wait_for(lock, kMaxStall, [this] { return !IsFull(); });
  rg_engine_count_stall(this, g_get_monotonic_time() - started);
  return room;
}

void RgEngine::WaitForFlush(RgDb *db) {
  auto is_over = [db] { return !db->flushing || db->env->fault().IsSet(); };
  std::unique_lock lock(mutex_);
  while (!changed_.wait_for(lock, kPollInterval, is_over)) {
    lock.unlock();
    db->PollBackgroundError();
    lock.lock();
  }
}

// Returns the largest memtable that needs a flush and can be sealed without blocking, or null. The caller unpins it.
RgDb *RgEngine::PickToSeal() {
  RgDb *largest = nullptr;
  bool nearly_full = IsNearlyFull();
  VisitAll(nearly_full ? Scope::kAll : Scope::kBusy, [&](const std::vector<RgDb *> &dbs) {
    int64_t most = 0;
    for (RgDb *db : dbs) {
      int64_t bytes = db->active_bytes;
      if (db->env->fault().IsSet()) {
        if (bytes > 0 || db->flushing)
          Uncharge(db);
      } else if (db->flushing) {
        db->PollBackgroundError();
      } else if (bytes > most && (nearly_full || db->idle || bytes > max_memtable_bytes) && !IsLevel0Full(db)) {
        largest = db;
        most = bytes;
      }
    }
    std::lock_guard lock(mutex_);
    if (largest != nullptr)
      largest->pins++;
  });
  return largest;
}

void RgEngine::RunSealer() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    lock.unlock();
    RgDb *db = PickToSeal();
    if (db != nullptr)
      db->Seal();
    lock.lock();
    if (db != nullptr) {
      db->pins--;
      changed_.notify_all();
    } else if (stopping_) {
      return;
    } else if (sealed_bytes > 0 || IsNearlyFull()) {
      // Poll, so that writers need not wake this thread: a flush will finish or fail, or level 0 will drain.
      sealer_wake_.wait_for(lock, IsNearlyFull() ? kPollInterval / 10 : kPollInterval / 2);
    } else if (!sealer_requested_.exchange(false)) {
      sealer_wake_.wait(lock);
    } else {
      sealer_wake_.wait_for(lock, kPollInterval / 10);
    }
  }
}

void RgEngine::FlushAll() {
  VisitAll(Scope::kAll, [this](const std::vector<RgDb *> &dbs) {
    for (RgDb *db : dbs) {
      if (db->active_bytes > 0 && !IsLevel0Full(db))
        db->Seal();
    }
    for (RgDb *db : dbs)
      WaitForFlush(db);
  });
}

// ---- Syncing the WALs ----

void RgEngine::SyncAll() {
  VisitAll(Scope::kBusy, [](const std::vector<RgDb *> &dbs) {
    std::vector<RgDb *> unsynced;
    for (RgDb *db : dbs) {
      if (std::shared_ptr<rg::AppendFile> log = db->env->UnsyncedLog()) {
        log->StartWriteback();
        unsynced.push_back(db);
      }
    }
    for (RgDb *db : unsynced)
      db->env->SyncLog();
  });
}

// A lookup in a large memtable costs more than one in a table file, and every read has to make it. So once the writes
// to a database have stopped, its memtable is flushed.
void RgEngine::MarkIdleDatabases() {
  std::lock_guard lock(mutex_);
  for (auto at = busy_.begin(); at != busy_.end();) {
    RgDb *db = *at;
    bool written = db->written.exchange(false);
    db->idle = !written && db->active_bytes >= std::min(kMinIdleFlushBytes, max_memtable_bytes);
    if (db->idle || db->flushing) {
      sealer_requested_ = true;
      sealer_wake_.notify_one();
    }
    at = written || db->idle || db->flushing ? std::next(at) : busy_.erase(at);
  }
}

void RgEngine::RunSyncer() {
  auto next = std::chrono::steady_clock::now() + kSyncInterval;
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (busy_.empty()) {
      syncer_wake_.wait(lock);
      next = std::chrono::steady_clock::now() + kSyncInterval;
      continue;
    }
    if (syncer_wake_.wait_until(lock, next, [this] { return stopping_; }))
      return;
    next = std::chrono::steady_clock::now() + kSyncInterval;
    lock.unlock();
    MarkIdleDatabases();
    SyncAll();
    lock.lock();
  }
}

// ---- Background work ----

void RgEngine::Queue(RgDb *db, void (*work)(void *), void *arg) {
  std::lock_guard lock(mutex_);
  db->work = work;
  db->work_arg = arg;
  db->jobs++;
  queue_.push_back(db);
  Dispatch();
}

bool RgEngine::AddThread(bool urgent) {
  Pool &pool = urgent ? flushers_ : compactors_;
  std::thread thread = StartThread(urgent ? "rg-flush" : "rg-compact", [this, urgent] { RunJobs(urgent); });
  if (!thread.joinable())
    return false;
  pool.idle++;
  pool.threads.push_back(std::move(thread));
  return true;
}

// Starts threads as the queue needs them. If the system refuses, the jobs wait for the threads that there are.
void RgEngine::Dispatch() {
  if (queue_.empty())
    return;
  auto n_urgent = static_cast<size_t>(std::count_if(queue_.begin(), queue_.end(), IsUrgent));
  size_t cores = rg_count_cores();
  if (n_urgent > flushers_.idle && flushers_.threads.size() < std::max<size_t>(4, cores))
    AddThread(true);
  if (queue_.size() - n_urgent > compactors_.idle && compactors_.threads.size() < std::max<size_t>(2, cores / 2))
    AddThread(false);
  jobs_changed_.notify_all();
}

void RgEngine::RunJobs(bool urgent) {
  Pool &pool = urgent ? flushers_ : compactors_;
  int usual = getpriority(PRIO_PROCESS, getpid());
  setpriority(PRIO_PROCESS, gettid(), urgent ? usual : usual + kCompactionNiceness);

  std::unique_lock lock(mutex_);
  while (!stopping_) {
    auto is_mine = [urgent](RgDb *db) { return IsUrgent(db) == urgent; };
    auto next =
        std::find_if(queue_.begin(), queue_.end(), [&](RgDb *db) { return is_mine(db) && db->delaying_writers; });
    if (next == queue_.end())
      next = std::find_if(queue_.begin(), queue_.end(), is_mine);
    if (next == queue_.end() && compactors_.threads.empty())
      next = queue_.begin();  // none could be started
    if (next == queue_.end()) {
      jobs_changed_.wait(lock);
      continue;
    }
    RgDb *db = *next;
    queue_.erase(next);
    db->delaying_writers = false;
    void (*work)(void *) = db->work;
    void *arg = db->work_arg;
    pool.idle--;
    lock.unlock();
    work(arg);
    lock.lock();
    pool.idle++;
    db->jobs--;
    changed_.notify_all();
  }
}

// ---- The C interface ----

gboolean rg_engine_check_version(GError **error) {
  int major = leveldb_major_version(), minor = leveldb_minor_version();
  return (major == leveldb::kMajorVersion && minor == leveldb::kMinorVersion) ||
         rg_fail(error, RG_ERROR_UNSUPPORTED,
                 "rowgate needs LevelDB %d.%d, but the library that it loaded is LevelDB %d.%d", leveldb::kMajorVersion,
                 leveldb::kMinorVersion, major, minor);
}

RgEngine *rg_engine_new(guint64 memtable_bytes, guint64 cache_bytes, gboolean timed_sync, GError **error) {
  auto self = std::make_unique<RgEngine>(memtable_bytes, cache_bytes);
  return self->Start(timed_sync, error) ? self.release() : nullptr;
}

void rg_engine_free(RgEngine *self) {
  delete self;
}

gboolean rg_engine_wait_for_room(RgEngine *self, GError **error) {
  return self->WaitForRoom() || rg_fail(error, RG_ERROR_BUSY, "The disk has not kept up with writes for 30 seconds");
}

void rg_engine_sync_all(RgEngine *self) {
  self->SyncAll();
}

void rg_engine_flush_all(RgEngine *self) {
  self->FlushAll();
}

void rg_engine_count_stall(RgEngine *self, gint64 duration_us) {
  self->stalls++;
  self->stall_us += duration_us;
}

guint64 rg_engine_count_databases(RgEngine *self) {
  return self->CountDatabases();
}

RgEngineUsage rg_engine_usage(RgEngine *self) {
  auto memtables = static_cast<guint64>(std::max<int64_t>(0, self->active_bytes + self->sealed_bytes));
  return {memtables, self->cache->TotalCharge() + self->tables.bytes(), self->stalls, self->stall_us,
          self->CountQueuedJobs()};
}
