#include "machine.h"

void Machine::Strike() {
  if (!std::exchange(is_struck_, true) && mishap_ == Mishap::kPowerCut)
    remains_ = disk_->AfterPowerCut(rng_.OneIn(3) ? nullptr : &rng_);
}

int Machine::Watch(const DiskCall &call) {
  if (call.path.rfind(path(), 0) != 0)
    return 0;
  std::lock_guard lock(mutex_);
  if (mishap_ && calls_left_-- == 0)
    Strike();
  bool is_dead = is_struck_ && mishap_ != Mishap::kFullDisk;
  bool needs_room = call.op == RG_DISK_CREATE || call.op == RG_DISK_APPEND || call.op == RG_DISK_ALLOCATE ||
                    call.op == RG_DISK_MAKE_DIR;
  bool fails = is_dead || (is_struck_ && needs_room);
  if (!is_dead || call.op == RG_DISK_APPEND)  // which writes half of its bytes even so
    disk_->Record(call, fails);
  return !fails ? 0 : is_dead ? EIO : ENOSPC;
}

void Machine::Suffer(Mishap mishap, size_t n_calls, TestStore *store, const std::function<void()> &work) {
  std::unique_lock lock(mutex_);
  mishap_ = mishap;
  calls_left_ = n_calls;
  lock.unlock();
  work();
  lock.lock();
  Strike();
  lock.unlock();
  if (store != nullptr && mishap != Mishap::kFullDisk)
    store->Close();

  lock.lock();
  if (mishap == Mishap::kPowerCut) {
    WriteImage(remains_, path());
    disk_.emplace(path(), remains_);
  }
  mishap_.reset();
  is_struck_ = false;
  lock.unlock();
  if (store != nullptr && mishap == Mishap::kFullDisk)
    rg_local_store_maintain(store->get());
  else if (store != nullptr)
    store->Reopen();
}
