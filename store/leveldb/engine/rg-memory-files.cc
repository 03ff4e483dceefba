#include "store/leveldb/engine/rg-memory-files.h"

#include <algorithm>

namespace rg {

using leveldb::Slice;
using leveldb::Status;

namespace {

class MemoryFile final : public leveldb::WritableFile, public leveldb::RandomAccessFile {
 public:
  explicit MemoryFile(std::shared_ptr<MemoryFiles::Bytes> bytes) : bytes_(std::move(bytes)) {}

  Status Append(const Slice &more) override {
    bytes_->insert(bytes_->end(), more.data(), more.data() + more.size());
    return Status::OK();
  }

  Status Read(uint64_t offset, size_t n, Slice *result, char *scratch) const override {
    if (offset > bytes_->size() || n > bytes_->size() - offset)
      return Status::Corruption("a table file in memory is too short");
    std::copy_n(bytes_->cbegin() + static_cast<std::ptrdiff_t>(offset), n, scratch);
    *result = Slice(scratch, n);
    return Status::OK();
  }

  Status Flush() override { return Status::OK(); }
  Status Sync() override { return Status::OK(); }
  Status Close() override { return Status::OK(); }

 private:
  const std::shared_ptr<MemoryFiles::Bytes> bytes_;
};

}  // namespace

leveldb::WritableFile *MemoryFiles::Create(const std::string &path) {
  std::lock_guard lock(mutex_);
  return new MemoryFile(files_[path] = std::make_shared<Bytes>());
}

leveldb::RandomAccessFile *MemoryFiles::Open(const std::string &path) {
  std::lock_guard lock(mutex_);
  auto found = files_.find(path);
  return found == files_.end() ? nullptr : new MemoryFile(found->second);
}

}  // namespace rg
