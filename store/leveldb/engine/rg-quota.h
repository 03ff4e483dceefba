// rg-quota.h: a process-wide limit on the use of a resource. Threads: any.
#pragma once

#include <atomic>
#include <cstdint>

namespace rg {

class Quota {
 public:
  explicit Quota(int64_t count) : left_(count) {}

  bool Take() {
    if (left_-- > 0)
      return true;
    left_++;
    return false;
  }

  void Release() { left_++; }

 private:
  std::atomic<int64_t> left_;
};

}  // namespace rg
