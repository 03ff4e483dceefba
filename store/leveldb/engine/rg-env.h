// rg-env.h: the LevelDB environment of one database.
//
// It closes the gaps through which LevelDB loses data:
// - The first failed change is final. LevelDB would go on appending to a log with a hole in it.
// - A log is synced before the next one starts, so that a power cut leaves a prefix of the writes.
// - The directory is synced before anything that relies on a new name in it.
// Threads: any.
#pragma once

#include "store/leveldb/engine/rg-db.h"
#include "store/leveldb/engine/rg-files.h"
#include "store/leveldb/engine/rg-memory-files.h"

namespace rg {

// What the environment sees of its database's life.
class EnvListener {
 public:
  virtual ~EnvListener() = default;
  virtual void MemtableSealed() = 0;
  virtual void MemtableFlushed() = 0;
  virtual void WriteDelayed(int micros) = 0;
  virtual void ScheduleWork(void (*work)(void *), void *arg) = 0;
  // Whether an earlier database of the same directory still has readers. Table files stay while it does.
  virtual bool SharesDir() = 0;
};

class Env final : public leveldb::EnvWrapper {
 public:
  Env(std::string dir, RgDbMode mode, EnvListener *listener);

  const std::string &dir() const { return dir_; }
  Fault &fault() { return fault_; }
  void Opened() { opening_new_ = false; }
  // Logs that are created from now on keep their records.
  void EndBulk() { bulk_ = false; }
  leveldb::Status SyncLog();
  leveldb::Status SyncDir();
  leveldb::Status SyncEverything();
  // Returns the log, if it has bytes that are not on the disk.
  std::shared_ptr<AppendFile> UnsyncedLog();

  leveldb::Status NewRandomAccessFile(const std::string &path, leveldb::RandomAccessFile **result) override;
  leveldb::Status NewWritableFile(const std::string &path, leveldb::WritableFile **result) override;
  leveldb::Status GetChildren(const std::string &dir, std::vector<std::string> *result) override;
  leveldb::Status RemoveFile(const std::string &path) override;
  leveldb::Status RenameFile(const std::string &from, const std::string &to) override;
  void Schedule(void (*work)(void *), void *arg) override { listener_->ScheduleWork(work, arg); }
  void SleepForMicroseconds(int micros) override;

  // The store makes the directory, and locks the one above it.
  leveldb::Status CreateDir(const std::string &) override { return leveldb::Status::OK(); }
  leveldb::Status LockFile(const std::string &, leveldb::FileLock **) override { return leveldb::Status::OK(); }

 private:
  class BufferedWriter;
  leveldb::Status NewLog(const std::string &path, leveldb::WritableFile **result);

  const std::string dir_;
  EnvListener *const listener_;
  const std::unique_ptr<MemoryFiles> memory_files_;  // null unless the database is read-only
  Fault fault_;
  std::atomic<bool> opening_new_;
  std::atomic<bool> bulk_;

  std::mutex log_mutex_;
  std::shared_ptr<AppendFile> log_;

  std::atomic<uint64_t> names_made_{0};
  std::mutex dir_mutex_;
  uint64_t names_synced_ = 0;
};

}  // namespace rg
