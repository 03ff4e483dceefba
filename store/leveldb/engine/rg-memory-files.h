// rg-memory-files.h: files that exist only in memory.
//
// LevelDB cannot open a database without writing: it turns the WAL into a table file, and starts a new manifest and
// WAL. A read-only database puts those files here, so that it opens on a full disk and leaves its directory unchanged.
// Threads: any. A file's bytes need no lock, as LevelDB reads a table file only after it has finished writing it.
#pragma once

#include <leveldb/env.h>

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace rg {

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

}  // namespace rg
