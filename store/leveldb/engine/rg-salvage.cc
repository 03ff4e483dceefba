#include "store/leveldb/engine/rg-salvage.h"

#include <glib/gstdio.h>
#include <leveldb/comparator.h>
#include <leveldb/iterator.h>
#include <leveldb/options.h>
#include <leveldb/table.h>

#include <memory>

#include "base/rg-varint.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/engine/rg-log-reader.h"
#include "store/leveldb/engine/rg-table-file.h"

using leveldb::Slice;
using rg::FromLevelDb;

namespace {

// In a table file, a key ends in a tag: its sequence number, shifted left by a byte, and 1 for a value or 0 for a
// deletion. In a log, a record is the first sequence number, a count of 4 bytes, and the writes.
constexpr size_t kTagBytes = 8;
constexpr size_t kRecordHeaderBytes = 12;
constexpr RgSlice kUnset{};

guint64 ReadNumber(const void *bytes) {
  guint64 number;
  memcpy(&number, bytes, sizeof number);
  return GUINT64_FROM_LE(number);
}

RgSlice KeyOf(const Slice &tagged) {
  return tagged.size() < kTagBytes ? kUnset : rg_slice(tagged.data(), tagged.size() - kTagBytes);
}

guint64 TagOf(const Slice &tagged) {
  return tagged.size() < kTagBytes ? 0 : ReadNumber(tagged.data() + tagged.size() - kTagBytes);
}

class TaggedKeyOrder final : public leveldb::Comparator {
  int Compare(const Slice &a, const Slice &b) const override {
    int order = rg_slice_compare(KeyOf(a), KeyOf(b));
    return order != 0 ? order : (TagOf(a) < TagOf(b)) - (TagOf(a) > TagOf(b));
  }
  const char *Name() const override { return "tagged"; }
  void FindShortestSeparator(std::string *, const Slice &) const override {}
  void FindShortSuccessor(std::string *) const override {}
};

// Keeps the newest write of each key in a scratch database. Each value there is prefixed with the write's tag.
class Collector {
 public:
  Collector(RgEngine *engine, RgDb *scratch, RgSalvageSink *sink) : engine_(engine), scratch_(scratch), sink_(sink) {}
  Collector(const Collector &) = delete;
  Collector &operator=(const Collector &) = delete;

  ~Collector() {
    rg_db_batch_free(batch_);
    g_clear_error(&failure_);
  }

  void ReadLog(const char *path) {
    auto each = [](RgSlice record, gpointer self) { static_cast<Collector *>(self)->TakeRecord(record); };
    if (!rg_log_read(path, each, this, nullptr))
      sink_->report_gap(sink_, kUnset, kUnset);
  }

  void ReadTable(const char *path) {
    TaggedKeyOrder order;
    leveldb::Options options;
    options.comparator = &order;
    options.paranoid_checks = true;
    leveldb::RandomAccessFile *file = nullptr;
    leveldb::Table *table = nullptr;
    GStatBuf info;
    if (g_stat(path, &info) == 0 && rg::OpenTableFile(path, &file).ok() &&
        leveldb::Table::Open(options, file, info.st_size, &table).ok())
      ReadBlocks(*table);
    else
      sink_->report_gap(sink_, kUnset, kUnset);
    delete table;
    delete file;
  }

  bool Deliver(GError **error) {
    if (failure_ != nullptr) {
      g_propagate_error(error, g_error_copy(failure_));
      return false;
    }
    g_autoptr(RgDbCursor) cursor = rg_db_cursor_new(scratch_, nullptr);
    bool fine = rg_db_cursor_seek(cursor, rg_slice("", 0), error);
    while (fine && rg_slice_is_set(cursor->key)) {
      RgSlice value = rg_slice(cursor->value.data + kTagBytes, cursor->value.len - kTagBytes);
      bool deleted = (ReadNumber(cursor->value.data) & 0xFF) == 0;
      fine = (deleted || sink_->take_entry(sink_, cursor->key, value, error)) && rg_db_cursor_step(cursor, error);
    }
    return fine;
  }

 private:
  void Take(RgSlice key, guint64 tag, RgSlice value) {
    g_auto(RgArena) arena = {};
    RgSlice known;
    if (failure_ != nullptr || !rg_db_get(scratch_, nullptr, key, &arena, &known, &failure_) ||
        (rg_slice_is_set(known) && ReadNumber(known.data) >= tag))
      return;
    tag = GUINT64_TO_LE(tag);
    std::string tagged(reinterpret_cast<const char *>(&tag), kTagBytes);
    tagged += rg::ToLevelDb(value).ToString();
    rg_db_batch_put(batch_, key, FromLevelDb(tagged));
    if (rg_engine_wait_for_room(engine_, &failure_))
      rg_db_write(scratch_, batch_, &failure_);
  }

  void TakeRecord(RgSlice record) {
    if (record.len < kRecordHeaderBytes)
      return;
    guint64 sequence = ReadNumber(record.data), has_value = 0;
    RgSlice rest = rg_slice(record.data + kRecordHeaderBytes, record.len - kRecordHeaderBytes), key, value = kUnset;
    while (rg_varint_take(&rest, &has_value) && rg_varint_take_bytes(&rest, &key) &&
           (has_value == 0 || rg_varint_take_bytes(&rest, &value)))
      Take(key, sequence++ << 8 | has_value, has_value != 0 ? value : kUnset);
  }

  // An iterator skips damaged blocks but reports only the first, so a new iterator is opened after each gap.
  void ReadBlocks(const leveldb::Table &table) {
    leveldb::ReadOptions options;
    options.verify_checksums = true;
    std::unique_ptr<leveldb::Iterator> at(table.NewIterator(options));
    std::string last;
    for (at->SeekToFirst();; at->Next()) {
      if (!at->status().ok())
        sink_->report_gap(sink_, KeyOf(last), at->Valid() ? KeyOf(at->key()) : kUnset);
      if (!at->Valid())
        return;
      last = at->key().ToString();
      Take(KeyOf(last), TagOf(last), FromLevelDb(at->value()));
      if (!at->status().ok()) {
        at.reset(table.NewIterator(options));
        at->Seek(last);
      }
    }
  }

  RgEngine *const engine_;
  RgDb *const scratch_;
  RgSalvageSink *const sink_;
  RgDbBatch *const batch_ = rg_db_batch_new();
  GError *failure_ = nullptr;
};

bool Collect(RgEngine *engine, const char *dir, const char *scratch_dir, RgSalvageSink *sink, GError **error) {
  RgDbSpec spec{scratch_dir, RG_DB_NEW, 0, FALSE, nullptr};
  g_autoptr(RgDb) scratch = rg_db_open(engine, &spec, error);
  if (scratch == nullptr)
    return false;
  Collector collector(engine, scratch, sink);
  g_autoptr(GPtrArray) names = rg_disk_list(dir, nullptr);
  for (guint i = 0; names && i < names->len; i++) {
    g_autofree char *path = g_build_filename(dir, names->pdata[i], nullptr);
    if (g_str_has_suffix(path, ".ldb"))
      collector.ReadTable(path);
    else if (g_str_has_suffix(path, ".log"))
      collector.ReadLog(path);
  }
  return collector.Deliver(error);
}

}  // namespace

gboolean rg_salvage(RgEngine *engine, const char *dir, const char *scratch_dir, RgSalvageSink *sink, GError **error) {
  bool done = rg_disk_remove_dir(scratch_dir, error) && Collect(engine, dir, scratch_dir, sink, error);
  rg_disk_remove_dir(scratch_dir, nullptr);
  return done;
}
