// rg-files.h: the files that LevelDB reads and writes.
//
// The number of open databases is not limited by file descriptors: table files are memory-mapped and then closed, and a
// file that is appended to keeps its descriptor only within a process-wide quota. Threads: as LevelDB uses them.
#pragma once

#include <leveldb/env.h>

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "store/leveldb/engine/rg-fault.h"

namespace rg {

// An append-only file. One thread appends; any thread may sync.
class AppendFile {
 public:
  enum class Use { kConstant, kRare };

  // `fault` must outlive the file. Once it is set, every append and sync fails.
  static leveldb::Status Create(const std::string &path, Use use, Fault *fault, std::shared_ptr<AppendFile> *result);
  AppendFile(std::string path, int fd, Fault *fault) : path_(std::move(path)), fd_(fd), fault_(fault) {}
  AppendFile(const AppendFile &) = delete;
  AppendFile &operator=(const AppendFile &) = delete;
  ~AppendFile();

  leveldb::Status Append(const leveldb::Slice &bytes);
  // Group commit: concurrent callers share one fdatasync().
  leveldb::Status Sync();
  // Asks the kernel to start writing, so that a later sync has little to wait for.
  void StartWriteback();
  uint64_t UnsyncedBytes() const;
  const std::string &path() const { return path_; }

 private:
  template <typename Step>
  leveldb::Status WithDescriptor(Step step);

  const std::string path_;
  const int fd_;  // or -1: opened for each use
  Fault *const fault_;
  std::atomic<uint64_t> written_{0};
  std::atomic<uint64_t> synced_{0};
  std::mutex sync_mutex_;
};

// Files that exist only in memory. LevelDB cannot open a database without writing: it turns the WAL into a table file,
// and starts a new manifest and WAL. A read-only database puts those files here, so that it opens on a full disk and
// leaves its directory unchanged. A file's bytes need no lock, as LevelDB reads a table file only after it has finished
// writing it.
class MemoryFiles {
 public:
  using Bytes = std::deque<char>;  // grows without copying, so a large file never needs twice its size

  // The caller deletes what these return. Open returns null if no file was created at `path`.
  leveldb::WritableFile *Create(const std::string &path);
  leveldb::RandomAccessFile *Open(const std::string &path);

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Bytes>> files_;
};

// Opens a table file. A failure of the disk under its mapping is an error from Read, not a crash.
leveldb::Status OpenTableFile(const std::string &path, leveldb::RandomAccessFile **result);

// Counts this thread's opens and reads of table files. A cursor can only have hit corruption if this has changed.
extern thread_local uint64_t table_reads;

}  // namespace rg
