#include "store/leveldb/engine/rg-table-file.h"

#include <fcntl.h>
#include <leveldb/options.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <utility>

#include "base/rg-varint.h"
#include "store/leveldb/engine/rg-disk.h"
#include "store/leveldb/engine/rg-quota.h"

namespace rg {

using leveldb::Slice;
using leveldb::Status;

thread_local uint64_t table_reads = 0;
thread_local int64_t opened_table_bytes = 0;

namespace {

constexpr size_t kCacheLineBytes = 64;
constexpr size_t kPrefetchDistance = 4096;  // a usual block
constexpr size_t kBlockTrailerBytes = 5;    // the kind of compression, and a checksum
constexpr int kMetadataReads = 4;           // to open a table, LevelDB reads its footer, index, metaindex and filter
constexpr size_t kMaxSnappyRatio = 22;

// Half of what Linux allows by default.
Quota &Mappings() {
  static Quota quota(32768);
  return quota;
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

// The processor's own prefetching stops at each page, so a scan would wait for memory at every block. Prefetches that
// are spread over the copy cost less than a burst of them.
[[gnu::noinline]] void CopyBlock(char *to, const char *from, size_t n) {
  thread_local const char *expected = nullptr;
  bool sequential = std::exchange(expected, from + n) == from;
  size_t done = 0;
  for (; sequential && done + kCacheLineBytes <= n; done += kCacheLineBytes) {
    __builtin_prefetch(from + done + kPrefetchDistance, 0, 2);
    memcpy(to + done, from + done, kCacheLineBytes);
  }
  memcpy(to + done, from + done, n - done);
}

// Reading a mapping raises SIGBUS if the disk fails or the file has shrunk.
bool CopyMapped(char *to, const char *from, size_t n) {
  sigjmp_buf exit;
  if (sigsetjmp(exit, 0) != 0) {
    bus_error_exit = nullptr;
    return false;
  }
  bus_error_exit = &exit;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  CopyBlock(to, from, n);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  bus_error_exit = nullptr;
  return true;
}

// A footer starts with the offsets and sizes of two blocks. It has no checksum, and LevelDB allocates what it claims.
bool PointsWithin(RgSlice footer, uint64_t file_bytes) {
  guint64 number = 0;
  for (int i = 0; i < 4; i++) {
    if (!rg_varint_take(&footer, &number) || number > file_bytes)
      return false;
  }
  return true;
}

guint64 UncompressedBytes(RgSlice block) {
  guint64 bytes = block.len;
  if (block.len > kBlockTrailerBytes && block.data[block.len - kBlockTrailerBytes] == leveldb::kSnappyCompression)
    rg_varint_take(&block, &bytes);
  return std::min<guint64>(bytes, kMaxSnappyRatio * block.len);  // its checksum has yet to be verified
}

class TableFile final : public leveldb::RandomAccessFile {
 public:
  // Without a `mapping`, the file is opened for each read.
  TableFile(std::string path, char *mapping, size_t size) : path_(std::move(path)), mapping_(mapping), size_(size) {}

  ~TableFile() override {
    if (mapping_ != nullptr) {
      munmap(mapping_, size_);
      Mappings().Release();
    }
  }

  Status Read(uint64_t offset, size_t n, Slice *result, char *scratch) const override {
    table_reads++;
    if (offset > size_ || n > size_ - offset)
      return Status::Corruption(path_ + " is too short");
    *result = Slice(scratch, n);
    Status status = mapping_ ? ReadMapped(offset, n, scratch) : ReadUnmapped(offset, n, scratch);
    return G_UNLIKELY(metadata_reads_ < kMetadataReads) && status.ok() ? InspectMetadata(FromLevelDb(*result)) : status;
  }

 private:
  Status Unreadable() const {
    return Status::Corruption("cannot read " + path_, "it has been cut short, or the disk has failed");
  }

  Status ReadMapped(uint64_t offset, size_t n, char *scratch) const {
    return CopyMapped(scratch, mapping_ + offset, n) ? Status::OK() : Unreadable();
  }

  Status ReadUnmapped(uint64_t offset, size_t n, char *scratch) const {
    int fd = -1;
    Status status = Try([&](GError **error) { fd = rg_disk_open(path_.c_str(), O_RDONLY, error); });
    if (fd < 0)
      return status;
    bool whole = pread(fd, scratch, n, static_cast<off_t>(offset)) == static_cast<ssize_t>(n);
    close(fd);
    return whole ? status : Unreadable();
  }

  Status InspectMetadata(RgSlice bytes) const {
    if (metadata_reads_++ == 0)
      return PointsWithin(bytes, size_) ? Status::OK() : Status::Corruption(path_ + " has a damaged footer");
    opened_table_bytes += static_cast<int64_t>(UncompressedBytes(bytes));
    return Status::OK();
  }

  const std::string path_;
  char *const mapping_;
  const size_t size_;
  mutable std::atomic<int> metadata_reads_{0};
};

}  // namespace

Status OpenTableFile(const std::string &path, leveldb::RandomAccessFile **result) {
  static std::once_flag once;
  std::call_once(once, CatchBusErrors);
  table_reads++;
  opened_table_bytes = 0;
  int fd = -1;
  Status status = Try([&](GError **error) { fd = rg_disk_open(path.c_str(), O_RDONLY, error); });
  if (fd < 0)
    return status;

  struct stat info {};
  void *mapping = MAP_FAILED;
  if (fstat(fd, &info) != 0) {
    status = Status::IOError("cannot read " + path, g_strerror(errno));
  } else if (Mappings().Take()) {
    mapping = mmap(nullptr, info.st_size, PROT_READ, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
      Mappings().Release();
  }
  close(fd);
  if (status.ok())
    *result = new TableFile(path, mapping == MAP_FAILED ? nullptr : static_cast<char *>(mapping), info.st_size);
  return status;
}

}  // namespace rg
