// Moves a write buffer into LevelDB.
#include <leveldb/write_batch.h>

#include <algorithm>

#include "store/leveldb/engine/rg-engine.h"

using leveldb::Status;
using rg::WriteBuffer;

namespace {

constexpr size_t kBatchBytes = size_t{128} << 10;

// A version to copy. Those of one round are what the snapshot of that index sees, and the ones before it do not.
struct Copy {
  size_t round;
  const WriteBuffer::Entry *entry;
  const WriteBuffer::Version *version;

  bool operator<(const Copy &other) const {
    return round != other.round ? round < other.round : entry->key() < other.entry->key();
  }
};

class Flush {
 public:
  // Freezes the active buffer. It holds the open snapshots until the end.
  explicit Flush(RgDb *db) : db_(db) {
    std::scoped_lock lock(db->write_mutex, db->mutex);
    buffer_ = db->frozen = std::move(db->active);
    position_ = db->position;
    for (RgDbSnapshot &snapshot : db->snapshots) {
      snapshot.references++;
      snapshots_.push_back(&snapshot);
    }
    db->engine->Freeze(db);
  }

  Flush(const Flush &) = delete;
  Flush &operator=(const Flush &) = delete;

  ~Flush() {
    std::lock_guard lock(db_->mutex);
    for (RgDbSnapshot *snapshot : snapshots_)
      db_->CloseSnapshot(snapshot);
  }

  // After a failure the frozen buffer stays, and hides what has been copied of it.
  Status Run() {
    Status status = CopyRounds();
    if (status.ok()) {
      Publish();
      status = SyncWal();
    }
    return status.ok() ? Seal() : status;
  }

 private:
  std::vector<Copy> ListCopies() const {
    std::vector<Copy> copies;
    copies.reserve(buffer_->entries().size());
    for (const WriteBuffer::Entry *entry : buffer_->entries()) {
      for (const WriteBuffer::Version *version = entry->newest; version != nullptr; version = version->older) {
        auto is_before = [version](const RgDbSnapshot *snapshot) { return snapshot->sequence < version->sequence; };
        size_t round = std::partition_point(snapshots_.begin(), snapshots_.end(), is_before) - snapshots_.begin();
        if (version == entry->newest || round < copies.back().round)
          copies.push_back({round, entry, version});
      }
    }
    std::sort(copies.begin(), copies.end());
    return copies;
  }

  Status CopyRounds() {
    std::vector<Copy> copies = ListCopies();
    leveldb::WriteBatch batch;
    auto next = copies.cbegin();
    Status status;
    while (status.ok() && rounds_.size() <= snapshots_.size()) {
      if (next == copies.cend() || next->round != rounds_.size()) {
        rounds_.push_back(db_->SnapshotLevelDb());
        continue;
      }
      for (; next != copies.cend() && next->round == rounds_.size() && batch.ApproximateSize() < kBatchBytes; ++next) {
        leveldb::Slice key(next->entry->key().data(), next->entry->key().size());
        if (next->version->is_deletion)
          batch.Delete(key);
        else
          batch.Put(key, rg::ToLevelDb(next->version->value()));
      }
      status = db_->Write(&batch);
      batch.Clear();
    }
    return status;
  }

  void Publish() {
    {
      std::lock_guard lock(db_->mutex);
      for (size_t i = 0; i < snapshots_.size(); i++) {
        snapshots_[i]->flushed = std::move(rounds_[i]);
        db_->flushed_snapshots.splice(db_->flushed_snapshots.end(), db_->snapshots, snapshots_[i]->place);
      }
      db_->base = std::move(rounds_.back());
      db_->frozen = nullptr;
    }
    buffer_ = nullptr;
  }

  // If the WAL has lost records, the flush is what saves them.
  Status SyncWal() {
    Status status = rg::Try([this](GError **error) { rg_wal_sync(db_->engine->wal, position_, error); });
    return status.IsCorruption() ? Status::OK() : db_->env->fault().Record(status);
  }

  // A null batch makes LevelDB seal the memtable, unless it is grouped with another thread's write. So retry.
  Status Seal() {
    db_->env->SetCheckpoint(position_);
    uint64_t before = db_->seals;
    Status status;
    while (status.ok() && db_->seals == before)
      status = db_->Write(nullptr);
    return status;
  }

  RgDb *const db_;
  rg::SharedBuffer buffer_;
  uint64_t position_;
  std::vector<RgDbSnapshot *> snapshots_;
  std::vector<rg::SharedSnapshot> rounds_;  // LevelDB as of the end of each
};

}  // namespace

Status RgDb::BeginFlush() {
  std::lock_guard lock(flush_mutex);
  engine->WaitForFlush(this);
  if (active_bytes > 0 && !env->fault().IsSet() && !Flush(this).Run().ok())
    engine->Uncharge(this);
  return env->fault().Get();
}

void RgDb::PollBackgroundError() {
  leveldb::WriteBatch nothing;
  if (flushing && jobs == 0 && !Write(&nothing).ok())
    engine->Uncharge(this);
}

gboolean rg_db_begin_flush(RgDb *self, GError **error) {
  return rg::Check(self->BeginFlush(), error);
}

gboolean rg_db_is_flushing(RgDb *self) {
  self->PollBackgroundError();
  return self->flushing && !self->env->fault().IsSet();
}

gboolean rg_db_flush(RgDb *self, GError **error) {
  self->BeginFlush();
  self->engine->WaitForFlush(self);
  return rg_db_check(self, error);
}
