// A cursor merges the write buffers with a LevelDB iterator. Of equal keys, the upper layer's counts.
#include "store/leveldb/engine/rg-db-private.h"
#include "store/leveldb/engine/rg-table-file.h"

using rg::ToView;
using rg::WriteBuffer;

namespace {

constexpr size_t kKeysIndexedPerLock = 1024;

// Goes through the entries of a buffer that a snapshot sees. Moving needs the database's mutex.
class BufferCursor {
 public:
  BufferCursor(rg::SharedBuffer buffer, uint64_t sequence) : buffer_(std::move(buffer)), sequence_(sequence) {}

  void Seek(std::string_view target, bool reversed) {
    at_ = buffer_->index().lower_bound(target);
    Settle(reversed);
  }

  void Step(bool reversed) {
    if (!reversed)
      ++at_;
    Settle(reversed);
  }

  const WriteBuffer::Version *version = nullptr;  // null past the end
  std::string_view key;

 private:
  // Finds the first visible entry from `at_` on, or the last one before it.
  void Settle(bool reversed) {
    const WriteBuffer::Index &index = buffer_->index();
    version = nullptr;
    while (at_ != (reversed ? index.begin() : index.end())) {
      if (reversed)
        --at_;
      key = (*at_)->key();
      if ((version = (*at_)->At(sequence_)) != nullptr)
        return;
      if (!reversed)
        ++at_;
    }
  }

  rg::SharedBuffer buffer_;
  uint64_t sequence_;
  WriteBuffer::Index::const_iterator at_;
};

class Cursor : public RgDbCursor {
 public:
  Cursor(RgDb *db, const RgDbSnapshot *given) : RgDbCursor{}, db_(db) {
    std::unique_lock lock(db->mutex);
    own_snapshot_ = given == nullptr ? db->OpenSnapshot() : nullptr;
    const RgDbSnapshot *snapshot = given != nullptr ? given : own_snapshot_;
    bool is_flushed = snapshot->flushed != nullptr;
    rg::SharedSnapshot base = is_flushed ? snapshot->flushed : db->base;
    for (const rg::SharedBuffer &buffer : {db->active, db->frozen}) {
      if (buffer == nullptr || is_flushed)
        continue;
      buffers_.emplace_back(buffer, snapshot->sequence);
      while (!buffer->ExtendIndex(kKeysIndexedPerLock)) {
        lock.unlock();
        sched_yield();
        lock.lock();
      }
    }
    lock.unlock();
    iterator_.reset(db->db->NewIterator(db->ReadingAt(base)));
  }

  Cursor(const Cursor &) = delete;
  Cursor &operator=(const Cursor &) = delete;

  ~Cursor() {
    if (own_snapshot_ != nullptr) {
      std::lock_guard lock(db_->mutex);
      db_->CloseSnapshot(own_snapshot_);
    }
  }

  // Goes to the first key at or after `target`, or with `reversed` to the last before it.
  bool Seek(RgSlice target, bool reversed, GError **error) {
    reversed_ = reversed;
    if (!buffers_.empty()) {
      std::lock_guard lock(db_->mutex);
      for (BufferCursor &buffer : buffers_)
        buffer.Seek(ToView(target), reversed);
    }
    uint64_t reads = rg::table_reads;
    iterator_->Seek(rg::ToLevelDb(target));
    if (reversed && iterator_->Valid())
      iterator_->Prev();
    else if (reversed)
      iterator_->SeekToLast();
    return CheckStored(reads, error) && Settle(error);
  }

  bool Step(GError **error) { return Pass(error) && Settle(error); }

 private:
  // Takes the entry under the iterator, which has moved since `reads`.
  bool CheckStored(uint64_t reads, GError **error) {
    bool valid = iterator_->Valid();
    is_status_ok_ = (valid && is_status_ok_ && reads == rg::table_reads) || db_->CheckRead(iterator_->status(), error);
    stored_key_ = valid && is_status_ok_ ? rg::FromLevelDb(iterator_->key()) : RgSlice{};
    if (!is_status_ok_)
      key = value = {};
    return is_status_ok_;
  }

  // Moves each layer that is at the current key.
  bool Pass(GError **error) {
    for (size_t i = 0; is_buffered_ && i < buffers_.size(); i++) {
      if (buffers_[i].version != nullptr && buffers_[i].key == ToView(key)) {
        std::lock_guard lock(db_->mutex);
        buffers_[i].Step(reversed_);
      }
    }
    if (is_buffered_ && !(rg_slice_is_set(stored_key_) && rg_slice_equal(stored_key_, key)))
      return true;
    uint64_t reads = rg::table_reads;
    reversed_ ? iterator_->Prev() : iterator_->Next();
    return CheckStored(reads, error);
  }

  // Shows the nearest key of all layers, and passes those that are deleted.
  bool Settle(GError **error) {
    for (;;) {
      key = stored_key_;
      is_buffered_ = false;
      for (auto buffer = buffers_.rbegin(); buffer != buffers_.rend(); ++buffer) {
        if (buffer->version != nullptr &&
            (!rg_slice_is_set(key) || (reversed_ ? buffer->key >= ToView(key) : buffer->key <= ToView(key)))) {
          key = rg_slice(buffer->key.data(), buffer->key.size());
          value = buffer->version->value();
          is_buffered_ = true;
        }
      }
      if (!is_buffered_)
        value = rg_slice_is_set(key) ? rg::FromLevelDb(iterator_->value()) : RgSlice{};
      if (!is_buffered_ || rg_slice_is_set(value))
        return true;
      if (!Pass(error))
        return false;
    }
  }

  RgDb *const db_;
  RgDbSnapshot *own_snapshot_;
  std::vector<BufferCursor> buffers_;  // from the top down
  std::unique_ptr<leveldb::Iterator> iterator_;
  RgSlice stored_key_{};
  bool reversed_ = false;
  bool is_buffered_ = false;
  bool is_status_ok_ = false;  // an iterator opens the tables of level 0 when it is made, before any move
};

}  // namespace

RgDbCursor *rg_db_cursor_new(RgDb *db, const RgDbSnapshot *snapshot) {
  return new Cursor(db, snapshot);
}

void rg_db_cursor_free(RgDbCursor *self) {
  delete static_cast<Cursor *>(self);
}

gboolean rg_db_cursor_seek(RgDbCursor *self, RgSlice key, GError **error) {
  return static_cast<Cursor *>(self)->Seek(key, false, error);
}

gboolean rg_db_cursor_seek_before(RgDbCursor *self, RgSlice key, GError **error) {
  return static_cast<Cursor *>(self)->Seek(key, true, error);
}

gboolean rg_db_cursor_step(RgDbCursor *self, GError **error) {
  return static_cast<Cursor *>(self)->Step(error);
}
