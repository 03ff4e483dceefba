// rg-env.h: the leveldb::Env of one database.
//
// It enforces three durability rules that LevelDB's default Env does not:
// - After one failed write or sync, all later ones fail. LevelDB would keep appending to a WAL with a hole in it.
// - A WAL is synced before the next is created, so that a power cut leaves a prefix of the writes.
// - The directory is synced before any write that refers to a new file in it.
// It also tells the engine of the seals, flushes and write delays that it infers from LevelDB's calls.
// Threads: any.
#pragma once

#include "store/leveldb/engine/rg-db.h"
#include "store/leveldb/engine/rg-files.h"

namespace rg {

class Env final : public leveldb::EnvWrapper {
 public:
  Env(std::string dir, RgDbMode mode, RgDb *owner);

  const std::string &dir() const { return dir_; }
  Fault &fault() { return fault_; }
  void Opened() { opening_new_ = false; }
  // Ends a bulk load, during which WAL records are discarded. Takes effect with the next WAL file.
  void EndBulk() { bulk_ = false; }
  leveldb::Status SyncLog();
  leveldb::Status SyncDir();
  leveldb::Status SyncEverything();
  // Returns the current WAL, or null if all of it is synced.
  std::shared_ptr<AppendFile> UnsyncedLog();
  // Fails if a WAL is shorter than what was written to it. Recovery would take that for the end of the writes.
  bool CheckLogSizes(GError **error);
  int64_t MemoryFileBytes() const { return memory_files_ ? memory_files_->TotalBytes() : 0; }

  leveldb::Status NewRandomAccessFile(const std::string &path, leveldb::RandomAccessFile **result) override;
  leveldb::Status NewWritableFile(const std::string &path, leveldb::WritableFile **result) override;
  leveldb::Status GetChildren(const std::string &dir, std::vector<std::string> *result) override;
  leveldb::Status RemoveFile(const std::string &path) override;
  leveldb::Status RenameFile(const std::string &from, const std::string &to) override;
  void Schedule(void (*work)(void *), void *arg) override;
  void SleepForMicroseconds(int micros) override;

  // rg_db_open() creates the directory, and the lock on the whole data directory replaces LevelDB's own.
  leveldb::Status CreateDir(const std::string &) override { return leveldb::Status::OK(); }
  leveldb::Status LockFile(const std::string &, leveldb::FileLock **) override { return leveldb::Status::OK(); }

 private:
  class BufferedWriter;
  leveldb::Status NewLog(const std::string &path, leveldb::WritableFile **result);

  const std::string dir_;
  RgDb *const owner_;
  const std::unique_ptr<MemoryFiles> memory_files_;  // null unless the database is read-only
  Fault fault_;
  std::atomic<bool> opening_new_;
  std::atomic<bool> bulk_;

  std::mutex log_mutex_;
  std::shared_ptr<AppendFile> log_;
  std::pair<std::string, uint64_t> sealed_log_;  // the path and size of the one before

  std::atomic<uint64_t> names_made_{0};
  std::mutex dir_mutex_;
  uint64_t names_synced_ = 0;
};

}  // namespace rg
