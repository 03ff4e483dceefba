// Opens, writes and reads a database. Opening takes these steps:
// 1. If it is being reopened after a fault, wait for the old instance's writers and background jobs. That instance
//    never writes again, so only one instance changes the directory at a time.
// 2. Verify the manifest, because LevelDB's recovery overlooks some corruption (see rg-log-reader.h).
// 3. Find the checkpoint, and remove any that a flush has left unfinished.
// 4. Open LevelDB. In a database of data format 1, it replays its own log into a table file.
// 5. Remove older checkpoints. Until LevelDB has synced a new manifest, a power cut could have made them hold again.
// 6. Register with the engine, whose threads may then flush the database.
#include "store/leveldb/engine/rg-db.h"

#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/engine/rg-checkpoint.h"
#include "store/leveldb/engine/rg-engine.h"
#include "store/leveldb/engine/rg-log-reader.h"

using leveldb::Status;
using rg::Check;
using rg::ToLevelDb;

namespace {

constexpr size_t kTableFileBytes = size_t{32} << 20;
constexpr size_t kBlockBytes = 6 << 10;  // smaller blocks make a get cheaper, but their indexes take more memory
// LevelDB would flush a larger memtable by itself, and so tear a flush of ours. It allows no higher limit.
constexpr int64_t kMaxMemtableBytes = int64_t{1} << 30;
constexpr uint64_t kSpareDiskBytes = 512 << 10;  // more than the data directory's reserve
constexpr size_t kMaxKeptBuffer = size_t{1} << 20;

class SilentLogger final : public leveldb::Logger {
  void Logv(const char *, std::va_list) override {}
};

leveldb::Options OptionsFor(RgDb *db, bool is_new) {
  static SilentLogger logger;
  leveldb::Options options;
  options.env = db->env.get();
  options.info_log = &logger;
  options.create_if_missing = options.error_if_exists = is_new;
  options.paranoid_checks = true;
  options.write_buffer_size = kMaxMemtableBytes;
  options.max_file_size = kTableFileBytes;
  options.block_size = kBlockBytes;
  options.block_cache = db->engine->cache.get();
  options.filter_policy = db->engine->bloom.get();
  options.compression = db->compress ? leveldb::kSnappyCompression : leveldb::kNoCompression;
  return options;
}

bool PrepareDirectory(const RgDbSpec &spec, uint64_t *checkpoint, GError **error) {
  guint64 log_number = 0;
  if (spec.mode == RG_DB_NEW)
    return rg_disk_make_dir(spec.dir, error);
  return rg_log_check_database(spec.dir, &log_number, error) &&
         rg_checkpoint_find(spec.dir, log_number, checkpoint, error) &&
         (spec.mode == RG_DB_READ_ONLY || rg_checkpoint_keep_only(spec.dir, 0, *checkpoint, error));
}

// Needs the write mutex. `position` is 0 for a write that is not logged.
void Apply(RgDb *db, RgDbBatch *batch, uint64_t position) {
  std::unique_lock lock(db->mutex);
  size_t bytes_before = db->active ? db->active->bytes() : 0;
  if (db->active == nullptr)
    db->active = std::make_shared<rg::WriteBuffer>();
  uint64_t pinned = db->snapshots.empty() ? 0 : db->snapshots.back().sequence;
  int64_t count = 0;
  db->sequence++;
  for (RgSlice rest = rg_db_batch_bytes(batch), key, value; rg_db_batch_take(&rest, &key, &value); count++)
    db->active->Put(rg::ToView(key), value, db->sequence, pinned);
  auto bytes = static_cast<int64_t>(db->active->bytes() - bytes_before);
  lock.unlock();

  if (position != 0) {
    db->position = position;
    if (db->first_position == 0)
      db->first_position = position;
  }
  db->engine->Charge(db, bytes, std::max<int64_t>(count, 1));
}

bool CheckRoom(const RgDb *db, const RgDbBatch *batch, GError **error) {
  return db->active_bytes + static_cast<int64_t>(rg_db_batch_size(batch)) < kMaxMemtableBytes / 4 * 3 ||
         rg_fail(error, RG_ERROR_BUSY, "The disk has not kept up with writes");
}

// The WAL leaves the disk room to flush what it holds, as only that can shorten it.
uint64_t SpareDiskBytes(const RgEngine *engine) {
  return kSpareDiskBytes + engine->BufferedBytes();
}

bool TryCommit(RgDb *db, RgDbBatch *batch, RgWalEntry *entry, GError **error) {
  std::unique_lock lock(db->write_mutex);
  while (G_UNLIKELY(db->engine->commits_paused) && !entry->is_essential) {
    lock.unlock();
    db->engine->WaitWhilePaused();
    lock.lock();
  }
  if ((!entry->is_essential && !rg_db_check(db, error)) || !CheckRoom(db, batch, error) ||
      !rg_wal_append(db->engine->wal, entry, db->stream, db->position, SpareDiskBytes(db->engine), error))
    return false;
  Apply(db, batch, entry->position);
  return true;
}

}  // namespace

// ---- Opening ----

RgDb *rg_db_open(RgEngine *engine, const RgDbSpec *spec, GError **error) {
  if (RgDb *predecessor = spec->predecessor) {
    std::scoped_lock lock(predecessor->flush_mutex, predecessor->write_mutex);
    engine->WaitUntilIdle(predecessor);
  }
  uint64_t checkpoint = 0;
  if (!PrepareDirectory(*spec, &checkpoint, error))
    return nullptr;

  g_autoptr(RgDb) self = new RgDb(engine, *spec);
  self->position = checkpoint;
  self->env = std::make_unique<rg::Env>(spec->dir, spec->mode, checkpoint, self);
  leveldb::DB *db = nullptr;
  Status status;
  engine->tables.Attach([&] { status = leveldb::DB::Open(OptionsFor(self, spec->mode == RG_DB_NEW), spec->dir, &db); });
  if (!Check(status, error))
    return nullptr;
  self->db.reset(db);
  if (spec->mode == RG_DB_EXISTING)
    rg_checkpoint_keep_only(spec->dir, checkpoint, checkpoint, nullptr);  // or else the next flush does it
  self->base = self->SnapshotLevelDb();
  self->env->Opened();
  engine->Add(self);
  return static_cast<RgDb *>(g_steal_pointer(&self));
}

gboolean rg_db_recover(RgDb *self, RgDbRedoFunc redo, gpointer data, GError **error) {
  auto replay = [&](const RgWalRecord *record, GError **failure) {
    if (rg_db_check(self, nullptr))
      self->engine->WaitForRoom();
    RgDbBatch *batch = redo(self, record, data, failure);
    if (batch != nullptr) {
      std::lock_guard lock(self->write_mutex);
      Apply(self, batch, record->position);
      rg_db_batch_empty(batch);
    }
    return batch != nullptr;
  };
  auto call = [](const RgWalRecord *record, gpointer step, GError **failure) -> gboolean {
    return (*static_cast<decltype(replay) *>(step))(record, failure);
  };
  uint64_t checkpoint = self->position;
  if (rg_db_check(self, nullptr))  // or else the manifest that names the checkpoint may not have been synced
    self->engine->Release(self->stream, checkpoint);
  return rg_wal_replay(self->engine->wal, self->stream, checkpoint, call, &replay, error);
}

RgDb *rg_db_ref(RgDb *self) {
  self->references++;
  return self;
}

void rg_db_unref(RgDb *self) {
  if (--self->references > 0)
    return;
  self->engine->Close(self);
  delete self;
}

gboolean rg_db_is_shared(RgDb *self) {
  return self->references > 1;
}

gboolean rg_db_check(RgDb *self, GError **error) {
  return Check(self->env->fault().Get(), error);
}

gboolean rg_db_check_reads(RgDb *self, GError **error) {
  return Check(self->damage.Get(), error);
}

void rg_db_refuse_writes(RgDb *self, const GError *cause) {
  self->env->fault().Record(rg::ToStatus(cause));
}

// ---- Writing ----

gboolean rg_db_commit(RgDb *self, RgDbBatch *batch, RgWalEntry *entry, GError **error) {
  g_autoptr(GError) failure = nullptr;
  bool committed = TryCommit(self, batch, entry, &failure);
  // On a small disk, the WAL may be what fills it.
  if (G_UNLIKELY(!committed) && g_error_matches(failure, RG_ERROR, RG_ERROR_IO) && !entry->is_essential &&
      rg_disk_free_bytes(self->env->dir().c_str()) <
          SpareDiskBytes(self->engine) + rg_db_batch_size(batch) + (64 << 10)) {
    g_clear_error(&failure);
    rg_engine_flush_all(self->engine);
    committed = TryCommit(self, batch, entry, &failure);
  }
  if (G_UNLIKELY(!committed))
    self->engine->MaintainWal();
  rg_db_batch_empty(batch);
  return committed || rg_fail_with(error, static_cast<GError *>(g_steal_pointer(&failure)));
}

gboolean rg_db_write(RgDb *self, RgDbBatch *batch, GError **error) {
  std::lock_guard lock(self->write_mutex);
  bool allowed = rg_db_check(self, error) && CheckRoom(self, batch, error);
  if (allowed && rg_db_batch_size(batch) > 0)
    Apply(self, batch, 0);
  rg_db_batch_empty(batch);
  return allowed;
}

Status RgDb::Write(leveldb::WriteBatch *writes) {
  if (!env->fault().IsSet())
    env->fault().Record(db->Write(leveldb::WriteOptions(), writes));
  return env->fault().Get();
}

gboolean rg_db_persist(RgDb *self, GError **error) {
  return Check(self->env->SyncEverything(), error);
}

guint64 rg_db_size(RgDb *self) {
  leveldb::Range everything("", "\xFF\xFF\xFF\xFF\xFF");
  uint64_t bytes = 0;
  self->db->GetApproximateSizes(&everything, 1, &bytes);
  return bytes + self->active_bytes + self->frozen_bytes + self->uncharged_bytes;
}

// ---- Reading ----

rg::SharedSnapshot RgDb::SnapshotLevelDb() {
  return {db->GetSnapshot(), [this](const leveldb::Snapshot *snapshot) { db->ReleaseSnapshot(snapshot); }};
}

RgDbSnapshot *RgDb::OpenSnapshot() {
  if (snapshots.empty() || snapshots.back().sequence != sequence) {
    snapshots.push_back({sequence, 0, nullptr, {}});
    snapshots.back().place = std::prev(snapshots.end());
  }
  snapshots.back().references++;
  return &snapshots.back();
}

void RgDb::CloseSnapshot(RgDbSnapshot *snapshot) {
  if (--snapshot->references == 0)
    (snapshot->flushed ? flushed_snapshots : snapshots).erase(snapshot->place);
}

RgReadView rg_read_view_open(RgDb *db) {
  std::lock_guard lock(db->mutex);
  return {rg_db_ref(db), db->OpenSnapshot()};
}

RgReadView rg_read_view_open_after_commit(RgDb *db) {
  std::lock_guard lock(db->write_mutex);
  return rg_read_view_open(db);
}

void rg_read_view_close(RgReadView *self) {
  if (self->db == nullptr)
    return;
  {
    std::lock_guard lock(self->db->mutex);
    self->db->CloseSnapshot(self->snapshot);
  }
  g_clear_pointer(&self->db, rg_db_unref);
}

leveldb::ReadOptions RgDb::ReadingAt(const rg::SharedSnapshot &snapshot) const {
  leveldb::ReadOptions options;
  options.verify_checksums = true;
  options.fill_cache = compress;  // the kernel's page cache has the blocks that need no decompression
  options.snapshot = snapshot.get();
  return options;
}

bool RgDb::CheckRead(const Status &status, GError **error) {
  if (G_UNLIKELY(status.IsCorruption()))
    damage.Record(status);
  return Check(status, error);
}

gboolean rg_db_get(RgDb *self, const RgDbSnapshot *snapshot, RgSlice key, RgArena *arena, RgSlice *value,
                   GError **error) {
  std::unique_lock lock(self->mutex);
  bool is_flushed = snapshot != nullptr && snapshot->flushed != nullptr;
  for (const rg::WriteBuffer *buffer : {self->active.get(), self->frozen.get()}) {
    const rg::WriteBuffer::Version *version =
        buffer && !is_flushed ? buffer->Find(rg::ToView(key), snapshot ? snapshot->sequence : self->sequence) : nullptr;
    if (version != nullptr) {
      *value = rg_arena_copy(arena, version->value());
      return TRUE;
    }
  }
  rg::SharedSnapshot base = is_flushed ? snapshot->flushed : self->base;
  lock.unlock();

  thread_local std::string found;
  Status status = self->db->Get(self->ReadingAt(base), ToLevelDb(key), &found);
  *value = status.ok() ? rg_arena_copy(arena, rg::FromLevelDb(found)) : rg_slice(nullptr, 0);
  if (found.capacity() > kMaxKeptBuffer)
    std::string().swap(found);
  return status.IsNotFound() || self->CheckRead(status, error);
}
