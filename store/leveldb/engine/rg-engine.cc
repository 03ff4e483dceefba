#include "store/leveldb/engine/rg-engine.h"

#include <leveldb/c.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <utility>

#include "base/rg-cores.h"

using namespace std::chrono_literals;

namespace {

constexpr int64_t kMaxBufferBytes = int64_t{64} << 20;
constexpr int64_t kMaxBufferWrites = 1 << 17;   // bounds the time to replay one database
constexpr uint64_t kWalBytesPerBufferByte = 2;  // a buffer is flushed once the WAL has grown so far beyond it
constexpr int64_t kOpenDatabaseBytes = int64_t{16} << 10;
constexpr int kBloomBitsPerKey = 10;
constexpr int kCompactionNiceness = 10;  // no nicer: a flush waits for its own database's compaction
constexpr int kLevel0StopFiles = 12;     // LevelDB's own limit

// Reads are a little slower with a write buffer, so a large one is flushed when its writes stop. When all writes have
// stopped, the small ones are too, if the WAL is long enough to be worth so many table files.
constexpr int kIdleTicks = 2;
constexpr int64_t kMinIdleFlushBytes = int64_t{2} << 20;
constexpr int kAllIdleTicks = 8;
constexpr uint64_t kIdleWalBytes = 64 << 10;  // for each database that has a buffer

// While buffers fill fast, a compaction waits for so many files, and so rewrites the levels below far less often. That
// includes the compactions which LevelDB starts because of reads.
constexpr int kBurstLevel0Files = 6;
constexpr int64_t kBurstUs = G_USEC_PER_SEC * 3 / 2;

constexpr auto kThrottleDelay = 1ms;
constexpr auto kSyncInterval = 250ms;
constexpr auto kPollInterval = 100ms;
constexpr auto kMaxStall = 30s;

bool IsUrgent(const RgDb *db) {
  return db->flushing || db->closing;
}

int CountLevel0Files(RgDb *db) {
  std::string files;
  return db->level0_files = db->db->GetProperty("leveldb.num-files-at-level0", &files) ? std::stoi(files) : 0;
}

// A flush of such a database would block until a compaction has finished.
bool IsLevel0Full(RgDb *db) {
  return CountLevel0Files(db) >= kLevel0StopFiles;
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
      rg_unpin_thread();
      body();
    });
  } catch (const std::system_error &) {
    return {};
  }
}

}  // namespace

RgEngine::RgEngine(RgWal *log, uint64_t buffer_bytes, uint64_t cache_bytes)
    : wal(log),
      budget_bytes(static_cast<int64_t>(buffer_bytes)),
      max_buffer_bytes(std::min(kMaxBufferBytes, budget_bytes / 4)),
      cache(leveldb::NewLRUCache(cache_bytes)),
      bloom(leveldb::NewBloomFilterPolicy(kBloomBitsPerKey)),
      tables(MaxTableBytes(), [this] {
        if (IsNearlyFull())
          RequestFlush();
      }) {}

bool RgEngine::Start(bool timed_sync, GError **error) {
  std::lock_guard lock(mutex_);
  buffer_flusher_ = StartThread("rg-buffer", [this] { RunBufferFlusher(); });
  if (timed_sync)
    syncer_ = StartThread("rg-wal-sync", [this] { RunSyncer(); });
  return (buffer_flusher_.joinable() && syncer_.joinable() == timed_sync && AddThread(true)) ||
         rg_fail(error, RG_ERROR_IO, "Cannot start a thread: the limit on threads or on memory is too low");
}

RgEngine::~RgEngine() {
  {
    std::lock_guard lock(mutex_);
    g_assert(dbs_.empty());
    stopping_ = true;
  }
  for (std::condition_variable *wake : {&jobs_changed_, &flusher_wake_, &syncer_wake_})
    wake->notify_all();
  for (Pool *pool : {&flushers_, &compactors_}) {
    for (std::thread &thread : pool->threads)
      thread.join();
  }
  for (std::thread *thread : {&buffer_flusher_, &syncer_}) {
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
    RequestFlush();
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

void RgEngine::Close(RgDb *db) {
  std::unique_lock lock(mutex_);
  auto [first, end] = dbs_.equal_range(db->env->dir());
  auto own = std::find_if(first, end, [db](const auto &other) { return other.second == db; });
  if (own != end)
    dbs_.erase(own);
  buffered_.erase(db);
  tables.Charge(-db->overhead_bytes);
  db->closing = true;
  Dispatch();
  changed_.wait(lock, [db] { return db->pins == 0; });
  lock.unlock();
  db->base = nullptr;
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
void RgEngine::VisitBuffered(Visit visit) {
  std::unique_lock lock(mutex_);
  std::vector<RgDb *> visited(buffered_.begin(), buffered_.end());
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

void RgEngine::RequestFlush() {
  if (!flush_requested_.exchange(true)) {
    std::lock_guard lock(mutex_);
    flusher_wake_.notify_one();
  }
}

bool RgEngine::IsOutgrown(const RgDb *db) const {
  return db->active_bytes > max_buffer_bytes || db->active_writes > kMaxBufferWrites;
}

void RgEngine::Charge(RgDb *db, int64_t bytes, int64_t writes) {
  active_bytes += bytes;
  db->active_bytes += bytes;
  if (G_UNLIKELY(db->active_writes.fetch_add(writes) == 0 || !db->written)) {
    std::lock_guard lock(mutex_);
    db->written = true;
    buffered_.insert(db);
    RequestTick();
  }
  if (IsOutgrown(db) || IsNearlyFull())
    RequestFlush();
}

void RgEngine::Freeze(RgDb *db) {
  int64_t bytes = db->active_bytes.exchange(0);
  db->frozen_bytes += bytes;
  frozen_bytes += bytes;
  active_bytes -= bytes;
  db->active_writes = 0;
  db->first_position = 0;
}

void RgEngine::Sealed(RgDb *db) {
  std::lock_guard lock(mutex_);
  db->seals++;
  db->flushing = true;
  Dispatch();
}

void RgEngine::Release(uint64_t stream, uint64_t checkpoint) {
  rg_wal_release(wal, stream, checkpoint);
  MaintainWal();
}

void RgEngine::MaintainWal() {
  std::lock_guard lock(mutex_);
  RequestTick();
}

void RgEngine::Flushed(RgDb *db) {
  std::lock_guard lock(mutex_);
  frozen_bytes -= db->frozen_bytes.exchange(0);
  db->flushing = false;
  if (db->active_writes == 0)
    buffered_.erase(db);
  changed_.notify_all();
  flusher_wake_.notify_one();
}

void RgEngine::Uncharge(RgDb *db) {
  Freeze(db);
  db->uncharged_bytes += db->frozen_bytes;
  Flushed(db);
}

bool RgEngine::WaitForRoom() {
  if (G_LIKELY(!IsAlmostFull()))
    return true;
  gint64 started = g_get_monotonic_time();
  RequestFlush();
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kThrottleDelay);  // many short delays instead of one long stall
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

// Returns the largest buffer that is due and can be flushed without blocking, or null. The caller unpins it. A flush
// would wait for the slow thread that compacts its database, so such a buffer counts as much smaller.
RgDb *RgEngine::PickToFlush() {
  RgDb *largest = nullptr;
  bool nearly_full = IsNearlyFull();
  VisitBuffered([&](const std::vector<RgDb *> &dbs) {
    int64_t most = 0;
    for (RgDb *db : dbs) {
      int64_t bytes = db->active_bytes, weight = db->is_compacting ? (bytes + 7) / 8 : bytes;
      uint64_t first = db->first_position;
      bool is_due = nearly_full || IsOutgrown(db) || (first != 0 && first < flush_before_) ||
                    (db->idle_ticks >= kIdleTicks && bytes >= std::min(kMinIdleFlushBytes, max_buffer_bytes));
      if (db->env->fault().IsSet()) {
        Uncharge(db);
      } else if (db->flushing) {
        db->PollBackgroundError();
      } else if (is_due && !IsLevel0Full(db) && weight > most) {
        largest = db;
        most = weight;
      }
    }
    if (largest != nullptr && (nearly_full || IsOutgrown(largest)))
      burst_until_us_ = g_get_monotonic_time() + kBurstUs;
    std::lock_guard lock(mutex_);
    if (largest != nullptr)
      largest->pins++;
  });
  return largest;
}

void RgEngine::RunBufferFlusher() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    lock.unlock();
    RgDb *db = PickToFlush();
    if (db != nullptr)
      db->BeginFlush();
    lock.lock();
    if (db != nullptr) {
      db->pins--;
      changed_.notify_all();
    } else if (stopping_) {
      return;
    } else if (frozen_bytes > 0 || IsNearlyFull()) {
      // Poll, so that writers need not wake this thread: a flush will finish or fail, or level 0 will drain.
      flusher_wake_.wait_for(lock, IsNearlyFull() ? kPollInterval / 10 : kPollInterval / 2);
    } else if (!flush_requested_.exchange(false)) {
      flusher_wake_.wait(lock);
    } else {
      flusher_wake_.wait_for(lock, kPollInterval / 10);
    }
  }
}

void RgEngine::FlushAll() {
  VisitBuffered([this](const std::vector<RgDb *> &dbs) {
    for (RgDb *db : dbs) {
      if (!IsLevel0Full(db))
        db->BeginFlush();
    }
    for (RgDb *db : dbs)
      WaitForFlush(db);
  });
  rg_wal_maintain(wal, 0);
}

// ---- The WAL ----

void RgEngine::PauseCommits(bool paused) {
  std::lock_guard lock(mutex_);
  commits_paused = paused;
  changed_.notify_all();
}

void RgEngine::WaitWhilePaused() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !commits_paused; });
}

// Needs the mutex.
void RgEngine::RequestTick() {
  if (!std::exchange(tick_requested_, true))
    syncer_wake_.notify_one();
}

// Syncs the WAL, and has the buffers flushed that keep it long. Returns whether another tick is needed.
bool RgEngine::Tick() {
  std::unique_lock lock(mutex_);
  idle_ticks_++;
  for (RgDb *db : buffered_) {
    db->idle_ticks = db->written.exchange(false) ? 0 : db->idle_ticks + 1;
    idle_ticks_ = std::min<int>(idle_ticks_, db->idle_ticks);
  }
  bool is_idle = idle_ticks_ >= kAllIdleTicks;
  uint64_t n_buffered = buffered_.size();
  lock.unlock();

  g_autoptr(GError) fault = nullptr;
  rg_wal_maintain(wal, is_idle ? kIdleWalBytes : G_MAXUINT64);
  bool is_damaged = !rg_wal_check(wal, &fault) && fault->code == RG_ERROR_DAMAGED;
  uint64_t end = rg_wal_end(wal), max_bytes = kWalBytesPerBufferByte * budget_bytes;
  bool flushes_all = is_damaged || (is_idle && rg_wal_needed_bytes(wal) > n_buffered * kIdleWalBytes);
  flush_before_ = flushes_all ? end : end - std::min(end, max_bytes);
  if (n_buffered > 0)
    RequestFlush();
  return fault != nullptr || !is_idle;
}

void RgEngine::RunSyncer() {
  std::unique_lock lock(mutex_);
  for (auto next = std::chrono::steady_clock::now(); !stopping_;) {
    if (!tick_requested_) {
      syncer_wake_.wait(lock);
      next = std::chrono::steady_clock::now();
    } else if (!syncer_wake_.wait_until(lock, next + kSyncInterval, [this] { return stopping_; })) {
      next = std::chrono::steady_clock::now();
      tick_requested_ = false;
      lock.unlock();
      bool again = Tick();
      lock.lock();
      tick_requested_ |= again;
    }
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

// Needs the mutex.
bool RgEngine::IsPostponed(RgDb *db) const {
  return !IsUrgent(db) && db->level0_files < kBurstLevel0Files && buffered_.count(db) > 0 &&
         g_get_monotonic_time() < burst_until_us_;
}

void RgEngine::RunJobs(bool urgent) {
  Pool &pool = urgent ? flushers_ : compactors_;
  int usual = getpriority(PRIO_PROCESS, getpid());
  setpriority(PRIO_PROCESS, gettid(), urgent ? usual : usual + kCompactionNiceness);

  std::unique_lock lock(mutex_);
  while (!stopping_) {
    auto is_mine = [&](RgDb *db) { return IsUrgent(db) == urgent || compactors_.threads.empty(); };
    auto next = std::find_if(queue_.begin(), queue_.end(), [&](RgDb *db) { return is_mine(db) && !IsPostponed(db); });
    if (next == queue_.end()) {
      uint64_t wal_end = rg_wal_end(wal);
      if (std::none_of(queue_.begin(), queue_.end(), is_mine))
        jobs_changed_.wait(lock);
      else if (jobs_changed_.wait_for(lock, kPollInterval) == std::cv_status::timeout && rg_wal_end(wal) == wal_end)
        burst_until_us_ = 0;
      continue;
    }
    RgDb *db = *next;
    queue_.erase(next);
    void (*work)(void *) = db->work;
    void *arg = db->work_arg;
    db->is_compacting = !IsUrgent(db);
    pool.idle--;
    lock.unlock();
    work(arg);
    lock.lock();
    pool.idle++;
    db->is_compacting = false;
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

RgEngine *rg_engine_new(RgWal *wal, guint64 buffer_bytes, guint64 cache_bytes, gboolean timed_sync, GError **error) {
  auto self = std::make_unique<RgEngine>(wal, buffer_bytes, cache_bytes);
  return self->Start(timed_sync, error) ? self.release() : nullptr;
}

void rg_engine_free(RgEngine *self) {
  delete self;
}

gboolean rg_engine_wait_for_room(RgEngine *self, GError **error) {
  return self->WaitForRoom() || rg_fail(error, RG_ERROR_BUSY, "The disk has not kept up with writes for 30 seconds");
}

void rg_engine_forget(RgEngine *self, guint64 stream) {
  self->Release(stream, G_MAXUINT64);
}

void rg_engine_flush_all(RgEngine *self) {
  self->FlushAll();
}

void rg_engine_maintain_wal(RgEngine *self) {
  self->MaintainWal();
}

void rg_engine_pause_commits(RgEngine *self, gboolean paused) {
  self->PauseCommits(paused);
}

void rg_engine_count_stall(RgEngine *self, gint64 duration_us) {
  self->stalls++;
  self->stall_us += duration_us;
}

guint64 rg_engine_count_databases(RgEngine *self) {
  return self->CountDatabases();
}

RgEngineUsage rg_engine_usage(RgEngine *self) {
  return {static_cast<guint64>(self->BufferedBytes()), self->cache->TotalCharge() + self->tables.bytes(), self->stalls,
          self->stall_us, self->CountQueuedJobs()};
}
