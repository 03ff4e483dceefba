#include "store/leveldb/engine/rg-files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csetjmp>
#include <csignal>

#include "store/leveldb/engine/rg-disk.h"

namespace rg {

using leveldb::Slice;
using leveldb::Status;

thread_local uint64_t table_reads = 0;

namespace {

constexpr size_t kCacheLineBytes = 64;
constexpr size_t kMaxPrefetchedBytes = 16384;

// A process-wide limit on the use of a resource.
class Quota {
 public:
  explicit Quota(int64_t count) : left_(count) {}

  bool Take() {
    if (left_-- > 0)
      return true;
    left_++;
    return false;
  }

  void Release() { left_++; }

 private:
  std::atomic<int64_t> left_;
};

// A quarter of the limit; the rest is for connections.
Quota &Descriptors() {
  static Quota quota([] {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    return static_cast<int64_t>(MIN(limit.rlim_cur, 1U << 20) / 4);
  }());
  return quota;
}

// Half of what Linux allows by default.
Quota &Mappings() {
  static Quota quota(32768);
  return quota;
}

Status ReadError(const std::string &path) {
  return Status::IOError("cannot read " + path, g_strerror(errno));
}

thread_local sigjmp_buf *volatile bus_error_exit = nullptr;

void OnBusError(int number) {
  if (bus_error_exit != nullptr)
    siglongjmp(*bus_error_exit, 1);
  signal(number, SIG_DFL);
  raise(number);
}

void CatchBusErrors() {
  struct sigaction action {};
  action.sa_handler = OnBusError;
  action.sa_flags = SA_NODEFER;
  sigaction(SIGBUS, &action, nullptr);
}

// Reads a byte of each page, which raises SIGBUS if the disk fails or the file has shrunk.
bool CanRead(const volatile char *bytes, size_t n) {
  constexpr size_t kPageBytes = 4096;
  sigjmp_buf exit;
  if (sigsetjmp(exit, 0) != 0) {
    bus_error_exit = nullptr;
    return false;
  }
  bus_error_exit = &exit;
  for (size_t i = 0; i < n; i += kPageBytes)
    static_cast<void>(bytes[i]);
  if (n > 0)
    static_cast<void>(bytes[n - 1]);
  bus_error_exit = nullptr;
  return true;
}

class MappedTable final : public leveldb::RandomAccessFile {
 public:
  MappedTable(std::string path, char *bytes, size_t size) : path_(std::move(path)), bytes_(bytes), size_(size) {}

  ~MappedTable() override {
    munmap(bytes_, size_);
    Mappings().Release();
  }

  Status Read(uint64_t offset, size_t n, Slice *result, char *) const override {
    table_reads++;
    if (offset > size_ || n > size_ - offset)
      return Status::Corruption(path_ + " is too short");
    if (!CanRead(bytes_ + offset, n))
      return Status::IOError("cannot read " + path_, g_strerror(EIO));
    *result = Slice(bytes_ + offset, n);
    // The processor's own prefetching stops at each page, and a scan would wait for memory at every block.
    thread_local const char *expected = nullptr;
    const char *end = bytes_ + offset + n;
    const char *from = result->data() == expected ? end : result->data();
    for (size_t i = 0; i < std::min(n, kMaxPrefetchedBytes); i += kCacheLineBytes)
      __builtin_prefetch(from + i, 0, 2);
    expected = end;
    return Status::OK();
  }

 private:
  const std::string path_;
  char *const bytes_;
  const size_t size_;
};

class UnmappedTable final : public leveldb::RandomAccessFile {
 public:
  explicit UnmappedTable(std::string path) : path_(std::move(path)) {}

  Status Read(uint64_t offset, size_t n, Slice *result, char *scratch) const override {
    table_reads++;
    int fd = -1;
    Status status = Try([&](GError **error) { fd = rg_disk_open(path_.c_str(), O_RDONLY, error); });
    if (fd < 0)
      return status;
    ssize_t got = pread(fd, scratch, n, static_cast<off_t>(offset));
    if (got < 0)
      status = ReadError(path_);
    *result = Slice(scratch, MAX(got, 0));
    close(fd);
    return status;
  }

 private:
  const std::string path_;
};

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

Status OpenTableFile(const std::string &path, leveldb::RandomAccessFile **result) {
  static std::once_flag once;
  std::call_once(once, CatchBusErrors);
  table_reads++;
  int fd = -1;
  Status status = Try([&](GError **error) { fd = rg_disk_open(path.c_str(), O_RDONLY, error); });
  if (fd < 0)
    return status;

  struct stat info {};
  void *bytes = MAP_FAILED;
  if (fstat(fd, &info) == 0 && Mappings().Take()) {
    bytes = mmap(nullptr, info.st_size, PROT_READ, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
      Mappings().Release();
  }
  close(fd);
  if (bytes == MAP_FAILED)
    *result = new UnmappedTable(path);
  else
    *result = new MappedTable(path, static_cast<char *>(bytes), info.st_size);
  return status;
}

Status AppendFile::Create(const std::string &path, Use use, Fault *fault, std::shared_ptr<AppendFile> *result) {
  return fault->Guard([&](GError **error) {
    int fd = rg_disk_create(path.c_str(), error);
    if (fd < 0)
      return;
    if (use == Use::kRare || !Descriptors().Take()) {
      close(fd);
      fd = -1;
    }
    *result = std::make_shared<AppendFile>(path, fd, fault);
  });
}

AppendFile::~AppendFile() {
  if (fd_ >= 0) {
    close(fd_);
    Descriptors().Release();
  }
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
  uint64_t wanted = written_;
  std::lock_guard lock(sync_mutex_);
  if (synced_ >= wanted)
    return fault_->Get();
  return WithDescriptor([&](int fd, GError **error) {
    uint64_t covered = written_;
    if (rg_disk_sync(fd, path_.c_str(), error))
      synced_ = covered;
  });
}

void AppendFile::StartWriteback() {
  if (fd_ >= 0)
    sync_file_range(fd_, static_cast<off_t>(synced_), 0, SYNC_FILE_RANGE_WRITE);
}

uint64_t AppendFile::UnsyncedBytes() const {
  uint64_t synced = synced_;
  return written_ - synced;
}

}  // namespace rg
