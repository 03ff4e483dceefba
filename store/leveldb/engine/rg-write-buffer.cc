#include "store/leveldb/engine/rg-write-buffer.h"

#include <algorithm>
#include <utility>

namespace rg {

namespace {

constexpr size_t kFirstSlots = 16;
constexpr size_t kIndexNodeBytes = 48;
constexpr size_t kMaxSlackBytes = 4096;

size_t Hash(std::string_view key) {
  return std::hash<std::string_view>()(key);
}

}  // namespace

const WriteBuffer::Version *WriteBuffer::Entry::At(uint64_t sequence) const {
  const Version *version = newest;
  while (version != nullptr && version->sequence > sequence)
    version = version->older;
  return version;
}

// Returns the slot that has `key`, or else the empty one where it belongs.
size_t WriteBuffer::Locate(std::string_view key, size_t hash) const {
  size_t mask = slots_.size() - 1, at = hash & mask;
  while (slots_[at].entry != nullptr && (slots_[at].hash != hash || slots_[at].entry->key() != key))
    at = (at + 1) & mask;
  return at;
}

void WriteBuffer::Grow() {
  for (const Slot &slot : std::exchange(slots_, std::vector<Slot>(std::max(kFirstSlots, 2 * slots_.size())))) {
    if (slot.entry != nullptr)
      slots_[Locate(slot.entry->key(), slot.hash)] = slot;
  }
}

void WriteBuffer::Put(std::string_view key, RgSlice value, uint64_t sequence, uint64_t pinned) {
  if (2 * entries_.size() >= slots_.size())
    Grow();
  size_t hash = Hash(key);
  Slot &slot = slots_[Locate(key, hash)];
  if (slot.entry == nullptr) {
    slot = {hash, new (rg_arena_alloc(&arena_, sizeof(Entry) + key.size())) Entry{nullptr, key.size()}};
    std::copy(key.begin(), key.end(), reinterpret_cast<char *>(slot.entry + 1));
    entries_.push_back(slot.entry);
  }

  Version *&version = slot.entry->newest;
  bool replaces = version != nullptr && version->sequence > pinned;
  if (!replaces || value.len > version->capacity) {
    // A value that has outgrown its place will probably go on growing.
    size_t capacity = value.len + (replaces ? std::min(value.len / 2, kMaxSlackBytes) : 0);
    version = new (rg_arena_alloc(&arena_, sizeof(Version) + capacity))
        Version{replaces ? version->older : version, 0, 0, static_cast<uint32_t>(capacity), 0};
  }
  version->sequence = sequence;
  version->size = static_cast<uint32_t>(value.len);
  version->is_deletion = !rg_slice_is_set(value);
  std::copy_n(value.data, value.len, reinterpret_cast<guint8 *>(version + 1));
}

const WriteBuffer::Version *WriteBuffer::Find(std::string_view key, uint64_t sequence) const {
  const Entry *entry = slots_.empty() ? nullptr : slots_[Locate(key, Hash(key))].entry;
  return entry != nullptr ? entry->At(sequence) : nullptr;
}

bool WriteBuffer::ExtendIndex(size_t count) {
  for (; count > 0 && index_.size() < entries_.size(); count--)
    index_.insert(index_.end(), entries_[index_.size()]);
  return index_.size() == entries_.size();
}

size_t WriteBuffer::bytes() const {
  return sizeof(*this) + arena_.bytes_taken + slots_.size() * sizeof(Slot) +
         entries_.size() * (2 * sizeof(Entry *) + kIndexNodeBytes);
}

}  // namespace rg
