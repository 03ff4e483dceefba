// rg-fault.h: a database's first, sticky error (its "fault"), and conversions between GError and leveldb::Status.
// Threads: any.
#pragma once

#include <leveldb/status.h>

#include <atomic>
#include <mutex>

#include "base/rg-error.h"
#include "base/rg-slice.h"

namespace rg {

inline leveldb::Slice ToLevelDb(RgSlice bytes) {
  return bytes.data ? leveldb::Slice(reinterpret_cast<const char *>(bytes.data), bytes.len) : leveldb::Slice();
}

inline RgSlice FromLevelDb(const leveldb::Slice &bytes) {
  return rg_slice(bytes.data(), bytes.size());
}

inline leveldb::Status ToStatus(const GError *error) {
  if (error == nullptr)
    return leveldb::Status::OK();
  return error->code == RG_ERROR_DAMAGED ? leveldb::Status::Corruption(error->message)
                                         : leveldb::Status::IOError(error->message);
}

// Calls `step` with a GError out-parameter, and converts the result to a status.
template <typename Step>
leveldb::Status Try(Step step) {
  g_autoptr(GError) error = nullptr;
  step(&error);
  return ToStatus(error);
}

inline bool Check(const leveldb::Status &status, GError **error) {
  if (G_LIKELY(status.ok()))
    return true;
  std::string text = status.ToString();
  return rg_fail(error, status.IsIOError() ? RG_ERROR_IO : RG_ERROR_DAMAGED, "%s", text.c_str() + text.find(": ") + 2);
}

class Fault {
 public:
  bool IsSet() const { return set_; }

  leveldb::Status Get() const {
    if (G_LIKELY(!set_))
      return leveldb::Status::OK();
    std::lock_guard lock(mutex_);
    return status_;
  }

  // Keeps `status` if it is the first failure, and returns it.
  leveldb::Status Record(leveldb::Status status) {
    if (G_UNLIKELY(!status.ok())) {
      std::lock_guard lock(mutex_);
      if (!set_)
        status_ = status;
      set_ = true;
    }
    return status;
  }

  // Runs a step that changes the disk, unless an earlier one has failed.
  template <typename Step>
  leveldb::Status Guard(Step step) {
    return set_ ? Get() : Record(Try(step));
  }

 private:
  mutable std::mutex mutex_;
  leveldb::Status status_;
  std::atomic<bool> set_{false};
};

}  // namespace rg
