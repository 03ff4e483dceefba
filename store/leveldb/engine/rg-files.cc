#include "store/leveldb/engine/rg-files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/engine/rg-table-file.h"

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
  if (found == files_.end())
    return nullptr;
  opened_table_bytes = 0;
  return new MemoryFile(found->second);
}

int64_t MemoryFiles::TotalBytes() {
  std::lock_guard lock(mutex_);
  size_t total = 0;
  for (const auto &[path, bytes] : files_)
    total += bytes->size();
  return static_cast<int64_t>(total);
}

Status AppendFile::Create(const std::string &path, Use use, Fault *fault, std::unique_ptr<AppendFile> *result) {
  return fault->Guard([&](GError **error) {
    int fd = rg_disk_create(path.c_str(), error);
    if (fd < 0)
      return;
    if (use == Use::kRare) {
      close(fd);
      fd = -1;
    }
    *result = std::make_unique<AppendFile>(path, fd, fault);
  });
}

AppendFile::~AppendFile() {
  if (fd_ >= 0)
    close(fd_);
}

template <typename Step>
Status AppendFile::WithDescriptor(Step step) {
  return fault_->Guard([&](GError **error) {
    int fd = fd_ >= 0 ? fd_ : rg_disk_open(path_.c_str(), O_WRONLY | O_APPEND, error);
    if (fd >= 0)
      step(fd, error);
    if (fd != fd_)
      close(fd);
  });
}

Status AppendFile::Append(const Slice &bytes) {
  return WithDescriptor([&](int fd, GError **error) {
    if (rg_disk_append(fd, path_.c_str(), FromLevelDb(bytes), error))
      written_ += bytes.size();
  });
}

Status AppendFile::Sync() {
  return WithDescriptor([&](int fd, GError **error) {
    if (rg_disk_check_whole(fd, path_.c_str(), written_, error))
      rg_disk_sync(fd, path_.c_str(), error);
  });
}

void AppendFile::StartWriteback() const {
  if (fd_ >= 0)
    sync_file_range(fd_, 0, 0, SYNC_FILE_RANGE_WRITE);
}

}  // namespace rg
