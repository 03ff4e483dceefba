// rg-write-buffer.h: the entries of a database that have changed since its last flush.
//
// It is a hash table, so a write or a get costs no search, and it sorts its keys only when a cursor needs them. A write
// overwrites the key's value in place, unless a snapshot may read that; the key then has several versions.
// Threads: one at a time. But the bytes of a version that an open snapshot can see never change.
#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "base/rg-arena.h"

namespace rg {

class WriteBuffer {
 public:
  struct Version {
    // Unset for a deletion.
    RgSlice value() const { return rg_slice(is_deletion ? nullptr : this + 1, size); }

    const Version *older;
    uint64_t sequence;
    uint32_t size;
    uint32_t capacity : 31;
    uint32_t is_deletion : 1;
  };

  struct Entry {
    std::string_view key() const { return {reinterpret_cast<const char *>(this + 1), key_size}; }
    // The newest version that is not after `sequence`, or null.
    const Version *At(uint64_t sequence) const;

    Version *newest;
    size_t key_size;
  };

  struct KeyOrder {
    using is_transparent = void;
    bool operator()(const Entry *a, const Entry *b) const { return a->key() < b->key(); }
    bool operator()(const Entry *a, std::string_view b) const { return a->key() < b; }
    bool operator()(std::string_view a, const Entry *b) const { return a < b->key(); }
  };
  using Index = std::set<const Entry *, KeyOrder>;

  WriteBuffer() = default;
  WriteBuffer(const WriteBuffer &) = delete;
  WriteBuffer &operator=(const WriteBuffer &) = delete;
  ~WriteBuffer() { rg_arena_clear(&arena_); }

  // An unset `value` deletes. The versions up to the sequence number `pinned` are kept.
  void Put(std::string_view key, RgSlice value, uint64_t sequence, uint64_t pinned);
  const Version *Find(std::string_view key, uint64_t sequence) const;

  // Adds up to `count` keys to the index. Returns whether it has all of them. The index's iterators stay valid.
  bool ExtendIndex(size_t count);
  const Index &index() const { return index_; }

  // In the order of their first writes.
  const std::vector<const Entry *> &entries() const { return entries_; }

  // The memory that it holds, with room for a full index. Never 0: an empty buffer, too, must be flushed, as it
  // may stand for logged writes that changed nothing.
  size_t bytes() const;

 private:
  struct Slot {
    size_t hash;
    Entry *entry;
  };

  size_t Locate(std::string_view key, size_t hash) const;
  void Grow();

  RgArena arena_{};
  std::vector<Slot> slots_;  // open addressing; at most half are used
  std::vector<const Entry *> entries_;
  Index index_;  // of the first entries
};

inline std::string_view ToView(RgSlice bytes) {
  return {reinterpret_cast<const char *>(bytes.data), bytes.len};
}

}  // namespace rg
