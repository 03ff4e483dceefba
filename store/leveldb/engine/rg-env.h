// rg-env.h: the leveldb::Env of one database.
//
// It discards what LevelDB writes to its log files, which stay empty, and keeps the checkpoint beside them. It enforces
// two durability rules that LevelDB's default Env does not:
// - After one failed write or sync, all later ones fail.
// - The directory is synced before any write that refers to a new file in it.
// It also tells the engine of the flushes that it infers from LevelDB's calls.
// Threads: any.
#pragma once

#include "store/leveldb/engine/rg-db.h"
#include "store/leveldb/engine/rg-files.h"

namespace rg {

class Env final : public leveldb::EnvWrapper {
 public:
  Env(std::string dir, RgDbMode mode, uint64_t checkpoint, RgDb *owner);

  const std::string &dir() const { return dir_; }
  Fault &fault() { return fault_; }
  void Opened() { opening_new_ = false; }
  // For the next flush. Call it while there is none.
  void SetCheckpoint(uint64_t position) { next_checkpoint_ = position; }
  leveldb::Status SyncDir();
  leveldb::Status SyncEverything();
  int64_t MemoryFileBytes() const { return memory_files_ ? memory_files_->TotalBytes() : 0; }

  leveldb::Status NewRandomAccessFile(const std::string &path, leveldb::RandomAccessFile **result) override;
  leveldb::Status NewWritableFile(const std::string &path, leveldb::WritableFile **result) override;
  leveldb::Status GetChildren(const std::string &dir, std::vector<std::string> *result) override;
  leveldb::Status RemoveFile(const std::string &path) override;
  leveldb::Status RenameFile(const std::string &from, const std::string &to) override;
  void Schedule(void (*work)(void *), void *arg) override;

  // LevelDB slows its writers down, but the only one is a flush.
  void SleepForMicroseconds(int) override {}

  // rg_db_open() creates the directory, and the lock on the whole data directory replaces LevelDB's own.
  leveldb::Status CreateDir(const std::string &) override { return leveldb::Status::OK(); }
  leveldb::Status LockFile(const std::string &, leveldb::FileLock **) override { return leveldb::Status::OK(); }

 private:
  class BufferedWriter;
  leveldb::Status NewLog(const std::string &path, leveldb::WritableFile **result);
  void EndFlush(GError **error);

  const std::string dir_;
  RgDb *const owner_;
  const std::unique_ptr<MemoryFiles> memory_files_;  // null unless the database is read-only
  Fault fault_;
  std::atomic<bool> opening_new_;
  std::atomic<uint64_t> checkpoint_;
  std::atomic<uint64_t> next_checkpoint_;
  std::atomic<uint64_t> log_number_{0};  // of the newest log file

  std::atomic<uint64_t> names_made_{0};
  std::mutex dir_mutex_;
  uint64_t names_synced_ = 0;
};

}  // namespace rg
