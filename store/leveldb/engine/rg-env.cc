#include "store/leveldb/engine/rg-env.h"

#include <fcntl.h>
#include <unistd.h>

#include "store/leveldb/disk/rg-disk.h"
#include "store/leveldb/engine/rg-checkpoint.h"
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

class DiscardingWriter final : public leveldb::WritableFile {
  Status Append(const Slice &) override { return Status::OK(); }
  Status Flush() override { return Status::OK(); }
  Status Sync() override { return Status::OK(); }
  Status Close() override { return Status::OK(); }
};

}  // namespace

// For tables and manifests. LevelDB syncs both before it relies on them, so its flush after each block is ignored.
class Env::BufferedWriter final : public leveldb::WritableFile {
 public:
  BufferedWriter(Env *env, std::unique_ptr<AppendFile> file) : env_(env), file_(std::move(file)) {}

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
  const std::unique_ptr<AppendFile> file_;
  std::string buffer_;
  size_t since_writeback_ = 0;
  bool closed_ = false;
};

Env::Env(std::string dir, RgDbMode mode, uint64_t checkpoint, RgDb *owner)
    : EnvWrapper(leveldb::Env::Default()),
      dir_(std::move(dir)),
      owner_(owner),
      memory_files_(mode == RG_DB_READ_ONLY ? std::make_unique<MemoryFiles>() : nullptr),
      opening_new_(mode == RG_DB_NEW),
      checkpoint_(checkpoint),
      next_checkpoint_(checkpoint) {}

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
  Status status = GetChildren(dir_, &names);
  for (const std::string &name : names) {
    if (!status.ok() || (name != "CURRENT" && !g_str_has_prefix(name.c_str(), "MANIFEST")))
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
  return status.ok() ? SyncDir() : status;
}

Status Env::NewRandomAccessFile(const std::string &path, leveldb::RandomAccessFile **result) {
  *result = memory_files_ ? memory_files_->Open(path) : nullptr;
  return *result ? Status::OK() : OpenTableFile(path, result);
}

// LevelDB starts a log as it opens, and then whenever it seals the memtable.
Status Env::NewLog(const std::string &path, leveldb::WritableFile **result) {
  uint64_t number = g_ascii_strtoull(path.c_str() + dir_.size() + 1, nullptr, 10);
  std::unique_ptr<AppendFile> log;
  Status status = AppendFile::Create(path, AppendFile::Use::kRare, &fault_, &log);
  if (next_checkpoint_ != checkpoint_)
    status = fault_.Guard([&](GError **error) { rg_checkpoint_create(dir_.c_str(), number, next_checkpoint_, error); });
  names_made_++;
  if (!status.ok())
    return status;
  *result = new DiscardingWriter;
  if (log_number_.exchange(number) != 0)
    owner_->engine->Sealed(owner_);
  return status;
}

void Env::EndFlush(GError **error) {
  if (next_checkpoint_ != checkpoint_ &&
      !rg_checkpoint_keep_only(dir_.c_str(), next_checkpoint_, next_checkpoint_, error))
    return;
  checkpoint_ = next_checkpoint_.load();
  owner_->engine->Release(owner_->stream, checkpoint_);
  owner_->engine->Flushed(owner_);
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
  std::unique_ptr<AppendFile> file;
  Status status =
      AppendFile::Create(path, IsTable(path) ? AppendFile::Use::kConstant : AppendFile::Use::kRare, &fault_, &file);
  names_made_++;
  if (status.ok())
    *result = new BufferedWriter(this, std::move(file));
  return status;
}

// LevelDB's own implementation treats a read error as the end of the directory, and could thus miss a log. A failure is
// a fault, or a flush would never end: LevelDB ignores it when it looks for the old log to remove.
Status Env::GetChildren(const std::string &dir, std::vector<std::string> *result) {
  return fault_.Record(Try([&](GError **error) {
    g_autoptr(GPtrArray) names = rg_disk_list(dir.c_str(), error);
    result->clear();
    for (guint i = 0; names && i < names->len; i++)
      result->emplace_back(static_cast<const char *>(names->pdata[i]));
  }));
}

// Skipping a removal is safe: LevelDB retries it at its next cleanup of obsolete files.
Status Env::RemoveFile(const std::string &path) {
  if (memory_files_ || fault_.IsSet() || (IsTable(path) && owner_->engine->HasOtherInDir(owner_)))
    return Status::OK();
  return fault_.Guard([&](GError **error) {
    if (rg_disk_remove(path.c_str(), error) && IsLog(path) && owner_->flushing)
      EndFlush(error);
  });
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

}  // namespace rg
