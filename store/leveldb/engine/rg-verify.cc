#include "store/leveldb/engine/rg-verify.h"

#include <leveldb/filter_policy.h>
#include <leveldb/iterator.h>
#include <leveldb/options.h>
#include <leveldb/table.h>

#include <map>
#include <memory>
#include <utility>

#include "base/rg-varint.h"
#include "store/leveldb/disk/rg-crc32c.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/engine/rg-log-reader.h"
#include "store/leveldb/engine/rg-table-file.h"

using leveldb::Slice;
using leveldb::Status;

namespace {

std::string FilePath(const char *dir, guint64 number, const char *suffix) {
  g_autofree char *path = g_strdup_printf("%s/%06" G_GUINT64_FORMAT ".%s", dir, number, suffix);
  return path;
}

// The state that the edits of a manifest add up to. An edit is a list of tagged fields.
struct Manifest {
  enum Tag { kComparator = 1, kLogNumber = 2, kCompactPointer = 5, kDeletedFile = 6, kNewFile = 7 };

  void Apply(RgSlice edit) {
    guint64 tag = 0;
    while (rg_varint_take(&edit, &tag) && TakeField(tag, &edit))
      continue;
  }

  bool TakeField(guint64 tag, RgSlice *edit) {
    guint64 level = 0, number = 0;
    RgSlice bytes;
    switch (tag) {
      case kComparator:
        return rg_varint_take_bytes(edit, &bytes);
      case kLogNumber:
        return rg_varint_take(edit, &log_number);
      case kCompactPointer:
        return rg_varint_take(edit, &level) && rg_varint_take_bytes(edit, &bytes);
      case kDeletedFile:  // an edit that moves a file to another level deletes it first
        return rg_varint_take(edit, &level) && rg_varint_take(edit, &number) && table_bytes.erase(number) > 0;
      case kNewFile:
        return rg_varint_take(edit, &level) && rg_varint_take(edit, &number) &&
               rg_varint_take(edit, &table_bytes[number]) && rg_varint_take_bytes(edit, &bytes) &&
               rg_varint_take_bytes(edit, &bytes);
      default:
        return rg_varint_take(edit, &number);
    }
  }

  guint64 log_number = 0;
  std::map<guint64, guint64> table_bytes;  // by file number
};

bool CheckSize(const std::string &path, guint64 least_bytes, GError **error) {
  guint64 bytes = 0;
  return rg_disk_file_bytes(path.c_str(), &bytes, error) &&
         (bytes >= least_bytes || rg_fail(error, RG_ERROR_DAMAGED, "%s has been cut short", path.c_str()));
}

// Verifies each block as it is read, because LevelDB does without a damaged filter and says nothing.
class VerifyingFile final : public leveldb::RandomAccessFile {
 public:
  VerifyingFile(std::string path, leveldb::RandomAccessFile *file, RgVerifyProgressFunc progress, gpointer data)
      : path_(std::move(path)), file_(file), progress_(progress), data_(data) {}

  Status Read(uint64_t offset, size_t n, Slice *result, char *scratch) const override {
    if (cancelled || !first_error.ok())
      return Status::IOError("cancelled");
    first_error = file_->Read(offset, n, result, scratch);
    if (first_error.ok() && std::exchange(past_footer_, true) && !HasRightChecksum(rg::FromLevelDb(*result)))
      first_error = Status::Corruption(path_ + " has a damaged block at byte " + std::to_string(offset));
    cancelled = first_error.ok() && !progress_(n, data_);
    return first_error;
  }

  mutable Status first_error;
  mutable bool cancelled = false;

 private:
  static bool HasRightChecksum(RgSlice block) {
    gsize len = block.len - sizeof(guint32);
    return rg_crc32c_extend(0, rg_slice(block.data, len)) == rg_crc32c_unmask(block.data + len);
  }

  const std::string path_;
  const std::unique_ptr<leveldb::RandomAccessFile> file_;
  const RgVerifyProgressFunc progress_;
  void *const data_;
  mutable bool past_footer_ = false;
};

Status ReadAllBlocks(VerifyingFile *file, guint64 bytes) {
  std::unique_ptr<const leveldb::FilterPolicy> bloom(leveldb::NewBloomFilterPolicy(1));  // only its name matters
  leveldb::Options options;
  options.filter_policy = bloom.get();
  leveldb::Table *opened = nullptr;
  Status status = leveldb::Table::Open(options, file, bytes, &opened);
  if (!status.ok())
    return status;
  std::unique_ptr<leveldb::Table> table(opened);
  std::unique_ptr<leveldb::Iterator> at(table->NewIterator(leveldb::ReadOptions()));
  for (at->SeekToFirst(); at->Valid();)
    at->Next();
  return at->status();
}

}  // namespace

GArray *rg_verify_manifest(const char *dir, GError **error) {
  g_autofree char *path = rg_log_find_manifest(dir, error);
  Manifest manifest;
  auto apply = [](RgSlice edit, gpointer data) { static_cast<Manifest *>(data)->Apply(edit); };
  if (path == nullptr || !rg_log_read(path, apply, &manifest, error) ||
      !CheckSize(FilePath(dir, manifest.log_number, "log"), 0, error))
    return nullptr;
  g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(guint64));
  for (const auto &[number, bytes] : manifest.table_bytes) {
    if (!CheckSize(FilePath(dir, number, "ldb"), bytes, error))
      return nullptr;
    g_array_append_val(numbers, number);
  }
  return static_cast<GArray *>(g_steal_pointer(&numbers));
}

gboolean rg_verify_table_file(const char *dir, guint64 number, RgVerifyProgressFunc progress, gpointer data,
                              GError **error) {
  std::string path = FilePath(dir, number, "ldb");
  guint64 bytes = 0;
  leveldb::RandomAccessFile *opened = nullptr;
  if (!rg_disk_file_bytes(path.c_str(), &bytes, error) || !rg::Check(rg::OpenTableFile(path, &opened), error))
    return FALSE;
  VerifyingFile file(path, opened, progress, data);
  Status status = ReadAllBlocks(&file, bytes);
  if (!file.first_error.ok() || file.cancelled)
    return rg::Check(file.first_error, error);
  if (rg::Check(status, error))
    return TRUE;
  g_prefix_error(error, "%s: ", path.c_str());
  return FALSE;
}
