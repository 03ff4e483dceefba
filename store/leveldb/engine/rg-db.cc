// Opening a database, in order:
// 1. If it is being reopened after a fault, wait for the old instance's background jobs. That instance never writes
//    again, so only one instance changes the directory at a time.
// 2. Verify the manifest and the WALs, because LevelDB's recovery overlooks some corruption (see rg-log-reader.h).
// 3. Let LevelDB replay the WAL into a table file; in read-only mode that file stays in memory.
// 4. Register with the engine, whose threads may then seal and sync the database.
#include "store/leveldb/engine/rg-db.h"

#include <leveldb/write_batch.h>

#include "store/leveldb/engine/rg-disk.h"
#include "store/leveldb/engine/rg-engine.h"
#include "store/leveldb/engine/rg-log-reader.h"
#include "store/leveldb/engine/rg-table-file.h"

using leveldb::Status;
using rg::Check;
using rg::ToLevelDb;

struct RgDbBatch {
  leveldb::WriteBatch writes;
  int64_t entries = 0;
};

namespace {

constexpr size_t kTableFileBytes = size_t{32} << 20;
constexpr size_t kBlockBytes = 4096;
constexpr int64_t kMemtableEntryOverhead = 48;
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
  options.write_buffer_size = 2 * db->engine->budget_bytes;  // the engine decides when to flush
  options.max_file_size = kTableFileBytes;
  options.block_size = kBlockBytes;
  options.block_cache = db->engine->cache.get();
  options.filter_policy = db->engine->bloom.get();
  options.compression = db->compress ? leveldb::kSnappyCompression : leveldb::kNoCompression;
  return options;
}

leveldb::ReadOptions ReadingAt(const RgDb *db, const RgDbSnapshot *snapshot) {
  leveldb::ReadOptions options;
  options.verify_checksums = true;
  options.fill_cache = db->compress;  // the kernel's page cache has the blocks that need no decompression
  options.snapshot = reinterpret_cast<const leveldb::Snapshot *>(snapshot);
  return options;
}

bool CheckRead(RgDb *db, const Status &status, GError **error) {
  if (G_UNLIKELY(status.IsCorruption()))
    db->damage.Record(status);
  return Check(status, error);
}

Status Write(RgDb *db, leveldb::WriteBatch *writes) {
  rg::Fault &fault = db->env->fault();
  if (!fault.IsSet())
    fault.Record(db->db->Write(leveldb::WriteOptions(), writes));
  // Check again: if another thread has hit a fault, the database may have been reopened before this write reached the
  // WAL. The new instance would not have the write, so it must not be acknowledged.
  if (!fault.IsSet())
    return Status::OK();
  db->engine->Uncharge(db);
  return fault.Get();
}

}  // namespace

Status RgDb::Seal() {
  std::lock_guard lock(seal_mutex);
  engine->WaitForFlush(this);
  // Sealing syncs the old WAL while LevelDB holds its mutex. Sync most of it now, to keep that short.
  if (env->UnsyncedLog())
    env->SyncLog();
  // A null batch makes LevelDB seal the memtable, unless it is grouped with another thread's write. So retry.
  uint64_t before = seals;
  Status status;
  while (status.ok() && seals == before)
    status = Write(this, nullptr);
  return status;
}

void RgDb::PollBackgroundError() {
  leveldb::WriteBatch nothing;
  if (flushing && jobs == 0)
    Write(this, &nothing);
}

RgDb *rg_db_open(RgEngine *engine, const char *dir, RgDbMode mode, gboolean compress, RgDb *predecessor,
                 GError **error) {
  bool is_new = mode == RG_DB_NEW || mode == RG_DB_NEW_BULK;
  if (predecessor != nullptr) {
    engine->WaitUntilIdle(predecessor);
    if (!predecessor->env->CheckLogSizes(error))
      return nullptr;
  }
  if (!(is_new ? rg_disk_make_dir(dir, error) : rg_log_check_database(dir, error)))
    return nullptr;

  g_autoptr(RgDb) self = new RgDb(engine, compress);
  self->env = std::make_unique<rg::Env>(dir, mode, self);
  leveldb::DB *db = nullptr;
  Status status;
  engine->tables.Attach([&] { status = leveldb::DB::Open(OptionsFor(self, is_new), dir, &db); });
  if (!Check(status, error))
    return nullptr;
  self->db.reset(db);
  self->env->Opened();
  engine->Add(self);
  return static_cast<RgDb *>(g_steal_pointer(&self));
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

RgReadView rg_read_view_open(RgDb *db) {
  return {rg_db_ref(db), reinterpret_cast<const RgDbSnapshot *>(db->db->GetSnapshot())};
}

void rg_read_view_close(RgReadView *self) {
  if (self->db == nullptr)
    return;
  self->db->db->ReleaseSnapshot(reinterpret_cast<const leveldb::Snapshot *>(self->snapshot));
  g_clear_pointer(&self->db, rg_db_unref);
}

gboolean rg_db_get(RgDb *self, const RgDbSnapshot *snapshot, RgSlice key, RgArena *arena, RgSlice *value,
                   GError **error) {
  thread_local std::string found;
  Status status = self->db->Get(ReadingAt(self, snapshot), ToLevelDb(key), &found);
  *value = status.ok() ? rg_arena_copy(arena, rg::FromLevelDb(found)) : rg_slice(nullptr, 0);
  if (found.capacity() > kMaxKeptBuffer)
    std::string().swap(found);
  return status.IsNotFound() || CheckRead(self, status, error);
}

gboolean rg_db_write(RgDb *self, RgDbBatch *batch, GError **error) {
  if (batch->entries == 0)
    return TRUE;
  Status status = Write(self, &batch->writes);
  if (status.ok())
    self->engine->Charge(self, static_cast<int64_t>(rg_db_batch_size(batch)) + batch->entries * kMemtableEntryOverhead);
  rg_db_batch_empty(batch);
  return Check(status, error);
}

gboolean rg_db_sync(RgDb *self, GError **error) {
  return Check(self->env->SyncLog(), error);
}

gboolean rg_db_flush(RgDb *self, GError **error) {
  if (self->active_bytes > 0)
    self->Seal();
  self->engine->WaitForFlush(self);
  return rg_db_check(self, error);
}

gboolean rg_db_end_bulk(RgDb *self, GError **error) {
  self->env->EndBulk();
  return Check(self->Seal(), error);
}

gboolean rg_db_is_flushing(RgDb *self) {
  self->PollBackgroundError();
  return self->flushing && !self->env->fault().IsSet();
}

gboolean rg_db_persist(RgDb *self, GError **error) {
  return Check(self->env->SyncEverything(), error);
}

guint64 rg_db_size(RgDb *self) {
  leveldb::Range everything("", "\xFF\xFF\xFF\xFF\xFF");
  uint64_t bytes = 0;
  self->db->GetApproximateSizes(&everything, 1, &bytes);
  return bytes + rg_db_memtable_size(self);
}

guint64 rg_db_memtable_size(RgDb *self) {
  return self->active_bytes + self->sealed_bytes;
}

// ---- Batches ----

RgDbBatch *rg_db_batch_new() {
  return new RgDbBatch;
}

void rg_db_batch_free(RgDbBatch *self) {
  delete self;
}

void rg_db_batch_put(RgDbBatch *self, RgSlice key, RgSlice value) {
  self->writes.Put(ToLevelDb(key), ToLevelDb(value));
  self->entries++;
}

void rg_db_batch_delete(RgDbBatch *self, RgSlice key) {
  self->writes.Delete(ToLevelDb(key));
  self->entries++;
}

void rg_db_batch_empty(RgDbBatch *self) {
  if (rg_db_batch_size(self) > kMaxKeptBuffer) {
    self->~RgDbBatch();  // a WriteBatch has no other way to give its memory back
    new (self) RgDbBatch;
  }
  self->writes.Clear();
  self->entries = 0;
}

gsize rg_db_batch_size(const RgDbBatch *self) {
  return self->writes.ApproximateSize();
}

// ---- Cursors ----

namespace {

struct Cursor : RgDbCursor {
  template <typename Step>
  bool Move(Step step, GError **error) {
    uint64_t reads = rg::table_reads;
    step(*iterator);
    bool valid = iterator->Valid();
    bool failed = (!valid || !status_checked || reads != rg::table_reads) && !CheckRead(db, iterator->status(), error);
    status_checked = !failed;
    key = valid && !failed ? rg::FromLevelDb(iterator->key()) : rg_slice(nullptr, 0);
    value = valid && !failed ? rg::FromLevelDb(iterator->value()) : rg_slice(nullptr, 0);
    return !failed;
  }

  RgDb *db;
  std::unique_ptr<leveldb::Iterator> iterator;
  bool status_checked = false;  // an iterator opens the tables of level 0 when it is made, before any move
};

}  // namespace

RgDbCursor *rg_db_cursor_new(RgDb *db, const RgDbSnapshot *snapshot) {
  return new Cursor{{}, db, std::unique_ptr<leveldb::Iterator>(db->db->NewIterator(ReadingAt(db, snapshot)))};
}

void rg_db_cursor_free(RgDbCursor *self) {
  delete static_cast<Cursor *>(self);
}

gboolean rg_db_cursor_seek(RgDbCursor *self, RgSlice key, GError **error) {
  return static_cast<Cursor *>(self)->Move([&](leveldb::Iterator &at) { at.Seek(ToLevelDb(key)); }, error);
}

gboolean rg_db_cursor_seek_before(RgDbCursor *self, RgSlice key, GError **error) {
  auto step = [&](leveldb::Iterator &at) {
    at.Seek(ToLevelDb(key));
    if (at.Valid())
      at.Prev();
    else
      at.SeekToLast();
  };
  return static_cast<Cursor *>(self)->Move(step, error);
}

gboolean rg_db_cursor_next(RgDbCursor *self, GError **error) {
  return static_cast<Cursor *>(self)->Move([](leveldb::Iterator &at) { at.Next(); }, error);
}

gboolean rg_db_cursor_previous(RgDbCursor *self, GError **error) {
  return static_cast<Cursor *>(self)->Move([](leveldb::Iterator &at) { at.Prev(); }, error);
}
