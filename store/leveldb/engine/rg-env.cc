#include "store/leveldb/engine/rg-env.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/leveldb/engine/rg-disk.h"
#include "store/leveldb/engine/rg-engine.h"
#include "store/leveldb/engine/rg-table-file.h"

namespace rg {

using leveldb::Slice;
using leveldb::Status;

namespace {

bool IsLog(const std::string &path) {
  return g_str_has_suffix(path.c_str(), ".log");
}

bool IsTable(const std::string &path) {
  return g_str_has_suffix(path.c_str(), ".ldb");
}

// Writes the WAL. During a bulk load it has no file, and discards the records.
class LogWriter final : public leveldb::WritableFile {
 public:
  explicit LogWriter(std::shared_ptr<AppendFile> file) : file_(std::move(file)) {}

  Status Append(const Slice &bytes) override {
    if (file_)
      Fragment().append(bytes.data(), bytes.size());
    return Status::OK();
  }

  Status Flush() override {
    if (!file_)
      return Status::OK();
    Status status = file_->Append(Fragment());
    Fragment().clear();
    return status;
  }

  // Unused: LevelDB would block other writers during the sync. Callers use Env::SyncLog() instead.
  Status Sync() override { return Status::NotSupported("synced writes"); }
  Status Close() override { return Status::OK(); }

 private:
  // LevelDB flushes each fragment at once, so a thread needs one buffer for all logs.
  static std::string &Fragment() {
    thread_local std::string fragment;
    return fragment;
  }

  const std::shared_ptr<AppendFile> file_;
};

}  // namespace

// For tables and manifests. LevelDB syncs both before it relies on them, so its flush after each block is ignored.
class Env::BufferedWriter final : public leveldb::WritableFile {
 public:
  BufferedWriter(Env *env, std::shared_ptr<AppendFile> file) : env_(env), file_(std::move(file)) {}

  // An unfinished table must not keep a full disk full.
  ~BufferedWriter() override {
    if (!closed_ && IsTable(file_->path()))
      rg_disk_remove(file_->path().c_str(), nullptr);
  }

  Status Append(const Slice &bytes) override {
    Status status;
    for (Slice rest = bytes; status.ok() && !rest.empty();) {
      size_t taken = std::min(rest.size(), kBufferBytes - buffer_.size());
      buffer_.append(rest.data(), taken);
      rest.remove_prefix(taken);
      if (buffer_.size() == kBufferBytes)
        status = Drain();
    }
    return status;
  }

  Status Flush() override { return Status::OK(); }

  Status Sync() override {
    // A manifest's record names new files, and may reach the disk as soon as it is written.
    Status status = env_->opening_new_ || IsTable(file_->path()) ? Status::OK() : env_->SyncDir();
    if (status.ok())
      status = Drain();
    buffer_.shrink_to_fit();
    return status.ok() && !env_->opening_new_ ? file_->Sync() : status;
  }

  Status Close() override {
    Status status = Drain();
    closed_ = status.ok();
    return status;
  }

 private:
  // Whole, aligned huge pages: the kernel can then cache and map the file in those.
  static constexpr size_t kBufferBytes = size_t{2} << 20;
  static constexpr size_t kWritebackBytes = size_t{4} << 20;

  Status Drain() {
    if (buffer_.empty())
      return env_->fault_.Get();
    Status status = file_->Append(buffer_);
    since_writeback_ += buffer_.size();
    buffer_.clear();
    if (since_writeback_ >= kWritebackBytes) {
      file_->StartWriteback();
      since_writeback_ = 0;
    }
    return status;
  }

  Env *const env_;
  const std::shared_ptr<AppendFile> file_;
  std::string buffer_;
  size_t since_writeback_ = 0;
  bool closed_ = false;
};

Env::Env(std::string dir, RgDbMode mode, RgDb *owner)
    : EnvWrapper(leveldb::Env::Default()),
      dir_(std::move(dir)),
      owner_(owner),
      memory_files_(mode == RG_DB_READ_ONLY ? std::make_unique<MemoryFiles>() : nullptr),
      opening_new_(mode == RG_DB_NEW || mode == RG_DB_NEW_BULK),
      bulk_(mode == RG_DB_NEW_BULK) {}

std::shared_ptr<AppendFile> Env::UnsyncedLog() {
  std::lock_guard lock(log_mutex_);
  return log_ && log_->UnsyncedBytes() > 0 ? log_ : nullptr;
}

bool Env::CheckLogSizes(GError **error) {
  auto check = [error](const std::string &path, uint64_t written) {
    struct stat info {};
    return stat(path.c_str(), &info) != 0 || static_cast<uint64_t>(info.st_size) >= written ||
           rg_fail(error, RG_ERROR_DAMAGED, "%s has been cut short", path.c_str());
  };
  std::lock_guard lock(log_mutex_);
  return !log_ || (check(sealed_log_.first, sealed_log_.second) && check(log_->path(), log_->size()));
}

Status Env::SyncLog() {
  std::shared_ptr<AppendFile> log = UnsyncedLog();
  Status status = SyncDir();
  return status.ok() && log ? log->Sync() : status;
}

Status Env::SyncDir() {
  uint64_t wanted = names_made_;
  std::lock_guard lock(dir_mutex_);
  return fault_.Guard([&](GError **error) {
    uint64_t covered = names_made_;
    if (names_synced_ < wanted && rg_disk_sync_dir(dir_.c_str(), error))
      names_synced_ = covered;
  });
}

// Syncs the files that were left unsynced while the database was being created: CURRENT and the manifest.
Status Env::SyncEverything() {
  std::vector<std::string> names;
  Status status = fault_.Record(GetChildren(dir_, &names));
  for (const std::string &name : names) {
    if (!status.ok() || IsLog(name) || IsTable(name))
      continue;
    status = fault_.Guard([&](GError **error) {
      std::string path = dir_ + "/" + name;
      int fd = rg_disk_open(path.c_str(), O_RDONLY, error);
      if (fd >= 0) {
        rg_disk_sync(fd, path.c_str(), error);
        close(fd);
      }
    });
  }
  return status.ok() ? SyncLog() : status;
}

Status Env::NewRandomAccessFile(const std::string &path, leveldb::RandomAccessFile **result) {
  *result = memory_files_ ? memory_files_->Open(path) : nullptr;
  return *result ? Status::OK() : OpenTableFile(path, result);
}

Status Env::NewLog(const std::string &path, leveldb::WritableFile **result) {
  std::shared_ptr<AppendFile> log;
  Status status = UnsyncedLog() ? SyncLog() : Status::OK();
  if (status.ok())
    status = AppendFile::Create(path, AppendFile::Use::kConstant, &fault_, &log);
  if (!status.ok())
    return status;
  names_made_++;
  *result = new LogWriter(bulk_ ? nullptr : log);
  {
    std::lock_guard lock(log_mutex_);
    log_.swap(log);
    if (log)
      sealed_log_ = {log->path(), log->size()};
  }
  if (log)
    owner_->engine->Sealed(owner_);
  return status;
}

Status Env::NewWritableFile(const std::string &path, leveldb::WritableFile **result) {
  *result = nullptr;
  if (fault_.IsSet())
    return fault_.Get();
  if (memory_files_) {
    *result = memory_files_->Create(path);
    return Status::OK();
  }
  if (IsLog(path))
    return NewLog(path, result);
  std::shared_ptr<AppendFile> file;
  Status status =
      AppendFile::Create(path, IsTable(path) ? AppendFile::Use::kConstant : AppendFile::Use::kRare, &fault_, &file);
  names_made_++;
  if (status.ok())
    *result = new BufferedWriter(this, file);
  return status;
}

// LevelDB's own implementation treats a read error as the end of the directory, and could thus miss a WAL.
Status Env::GetChildren(const std::string &dir, std::vector<std::string> *result) {
  return Try([&](GError **error) {
    g_autoptr(GPtrArray) names = rg_disk_list(dir.c_str(), error);
    result->clear();
    for (guint i = 0; names && i < names->len; i++)
      result->emplace_back(static_cast<const char *>(names->pdata[i]));
  });
}

// Skipping a removal is safe: LevelDB retries it at its next cleanup of obsolete files.
Status Env::RemoveFile(const std::string &path) {
  if (memory_files_ || fault_.IsSet() || (IsTable(path) && owner_->engine->HasOtherInDir(owner_)))
    return Status::OK();
  if (IsLog(path))
    owner_->engine->Flushed(owner_);
  return fault_.Guard([&](GError **error) { rg_disk_remove(path.c_str(), error); });
}

Status Env::RenameFile(const std::string &from, const std::string &to) {
  if (memory_files_)
    return Status::OK();
  Status status = fault_.Guard([&](GError **error) { rg_disk_rename(from.c_str(), to.c_str(), error); });
  names_made_++;
  return status.ok() && !opening_new_ ? SyncDir() : status;
}

void Env::Schedule(void (*work)(void *), void *arg) {
  owner_->engine->Queue(owner_, work, arg);
}

void Env::SleepForMicroseconds(int micros) {
  owner_->delaying_writers = true;
  rg_engine_count_stall(owner_->engine, micros);
  EnvWrapper::SleepForMicroseconds(micros);
}

}  // namespace rg
