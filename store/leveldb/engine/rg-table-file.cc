#include "store/leveldb/engine/rg-table-file.h"

#include <fcntl.h>
#include <leveldb/options.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/rg-varint.h"
#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/disk/rg-mapping.h"

namespace rg {

using leveldb::Slice;
using leveldb::Status;

thread_local uint64_t table_reads = 0;
thread_local int64_t opened_table_bytes = 0;

namespace {

constexpr size_t kCacheLineBytes = 64;
constexpr size_t kPrefetchDistance = 4096;  // one page
constexpr size_t kBlockTrailerBytes = 5;    // the kind of compression, and a checksum
constexpr int kMetadataReads = 4;           // to open a table, LevelDB reads its footer, index, metaindex and filter
constexpr size_t kMaxSnappyRatio = 22;
constexpr int kMaxMappings = 32768;  // half of what Linux allows by default

std::atomic<int> n_mappings{0};

// The processor's own prefetching stops at each page, so a scan would wait for memory at every block. Prefetches that
// are spread over the copy cost less than a burst of them.
void *CopyBlock(void *destination, const void *source, size_t n) {
  auto *to = static_cast<char *>(destination);
  const auto *from = static_cast<const char *>(source);
  thread_local const char *expected = nullptr;
  bool sequential = std::exchange(expected, from + n) == from;
  size_t done = 0;
  for (; sequential && done + kCacheLineBytes <= n; done += kCacheLineBytes) {
    __builtin_prefetch(from + done + kPrefetchDistance, 0, 2);
    memcpy(to + done, from + done, kCacheLineBytes);
  }
  return memcpy(to + done, from + done, n - done);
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
      n_mappings--;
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
    return rg_mapping_copy(CopyBlock, scratch, mapping_ + offset, n) ? Status::OK() : Unreadable();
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
  } else if (n_mappings < kMaxMappings) {
    mapping = mmap(nullptr, info.st_size, PROT_READ, MAP_SHARED, fd, 0);
    n_mappings += mapping != MAP_FAILED;
  }
  close(fd);
  if (status.ok())
    *result = new TableFile(path, mapping == MAP_FAILED ? nullptr : static_cast<char *>(mapping), info.st_size);
  return status;
}

}  // namespace rg
