// rg-files.h: the files that LevelDB writes.
// Threads: as LevelDB uses them.
#pragma once

#include <leveldb/env.h>

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "store/leveldb/engine/rg-fault.h"

namespace rg {

// An append-only file. One that is rarely written keeps no descriptor, so descriptors do not limit the open databases.
class AppendFile {
 public:
  enum class Use { kConstant, kRare };

  // `fault` must outlive the file. Once it is set, every append and sync fails.
  static leveldb::Status Create(const std::string &path, Use use, Fault *fault, std::unique_ptr<AppendFile> *result);
  AppendFile(std::string path, int fd, Fault *fault) : path_(std::move(path)), fd_(fd), fault_(fault) {}
  AppendFile(const AppendFile &) = delete;
  AppendFile &operator=(const AppendFile &) = delete;
  ~AppendFile();

  leveldb::Status Append(const leveldb::Slice &bytes);
  // Fails if the file has been removed or cut short.
  leveldb::Status Sync();
  // Asks the kernel to start writing, so that a later sync has little to wait for.
  void StartWriteback() const;
  const std::string &path() const { return path_; }

 private:
  template <typename Step>
  leveldb::Status WithDescriptor(Step step);

  const std::string path_;
  const int fd_;  // or -1: opened for each use
  Fault *const fault_;
  uint64_t written_ = 0;
};

// Files that exist only in memory. LevelDB cannot open a database without writing: it starts a new manifest, and turns
// any log into a table file. A read-only database puts those files here, so that it opens on a full disk and
// leaves its directory unchanged. A file's bytes need no lock, as LevelDB reads a table file only after it has finished
// writing it.
class MemoryFiles {
 public:
  using Bytes = std::deque<char>;  // grows without copying, so a large file never needs twice its size

  // The caller deletes what these return. Open returns null if no file was created at `path`.
  leveldb::WritableFile *Create(const std::string &path);
  leveldb::RandomAccessFile *Open(const std::string &path);
  int64_t TotalBytes();

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Bytes>> files_;
};

}  // namespace rg
