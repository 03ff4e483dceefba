// machine.h: a directory whose disk can fill up, and whose process can be killed or lose its power at any I/O call.
#pragma once

#include <mutex>

#include "tests/unit/store/disk_model.h"

enum class Mishap { kKill, kPowerCut, kFullDisk };

class Machine {
 public:
  explicit Machine(unsigned seed) : rng_(seed), disk_(std::in_place, dir_.path(), Image()) {}
  const std::string &path() const { return dir_.path(); }

  // For a DiskWatch. It ignores the calls of other directories.
  int Watch(const DiskCall &call);

  // Runs `work`. The mishap comes after `n_calls` I/O calls, or else at the end. Then the machine recovers, and the
  // nullable `store` is open again.
  void Suffer(Mishap mishap, size_t n_calls, TestStore *store, const std::function<void()> &work);

 private:
  void Strike();

  TempDirectory dir_;
  std::mutex mutex_;  // guards the rest
  Rng rng_;
  std::optional<DiskModel> disk_;
  std::optional<Mishap> mishap_;
  size_t calls_left_ = 0;
  bool is_struck_ = false;
  Image remains_;  // of a power cut
};
