#include "disk_model.h"

#include <filesystem>
#include <fstream>
#include <shared_mutex>
#include <sstream>

namespace fs = std::filesystem;

namespace {

constexpr size_t kSectorBytes = 512, kPageBytes = 4096;

std::shared_mutex watcher_mutex;
DiskWatch::Watcher current_watcher;

// The directory of a path, and the name in it.
std::pair<std::string, std::string> Split(const std::string &path) {
  size_t name_at = path.rfind('/', path.size() - 2) + 1;
  return {path.substr(0, name_at), path.substr(name_at)};
}

template <typename Names>
void Apply(const Names &change, Names *names) {
  for (const auto &[name, file] : change) {
    if (file)
      (*names)[name] = file;
    else
      names->erase(name);
  }
}

}  // namespace

DiskWatch::DiskWatch(Watcher watcher) {
  std::lock_guard lock(watcher_mutex);
  outer_ = std::exchange(current_watcher, std::move(watcher));
  rg_disk_watch([](const RgDiskCall *call) {
    std::shared_lock reading(watcher_mutex);
    Watcher current = current_watcher;
    reading.unlock();
    return current ? current({call->op, call->path, call->detail, call->offset}) : 0;
  });
}

DiskWatch::~DiskWatch() {
  std::lock_guard lock(watcher_mutex);
  current_watcher = std::move(outer_);
}

Image ReadImage(const std::string &dir) {
  Image image;
  for (const fs::directory_entry &entry : fs::recursive_directory_iterator(dir)) {
    std::string path = entry.path().string().substr(dir.size() + 1);
    std::ostringstream bytes;
    if (!entry.is_directory() && path != "RESERVE")
      bytes << std::ifstream(entry.path()).rdbuf();
    image[entry.is_directory() ? path + "/" : path] = bytes.str();
  }
  return image;
}

// A database has two logs while it is flushing.
Image ReadLiveImage(const std::string &dir) {
  for (;; g_usleep(1000)) {
    int spare_logs = 0;
    for (const fs::directory_entry &entry : fs::recursive_directory_iterator(dir))
      spare_logs += (entry.path().extension() == ".log") - (entry.path().filename() == "CURRENT");
    if (spare_logs == 0)
      return ReadImage(dir);
  }
}

void WriteImage(const Image &image, const std::string &dir) {
  fs::remove_all(dir);
  fs::create_directory(dir);
  for (const auto &[path, bytes] : image) {
    if (path.back() == '/')
      fs::create_directory(fs::path(dir) / path);
    else
      std::ofstream(fs::path(dir) / path) << bytes;
  }
}

void KillAndReopen(TestStore &store) {
  {
    DiskWatch dead([](const DiskCall &) { return EIO; });
    store.Close();
  }
  store.Reopen();
}

DiskModel::DiskModel(std::string root, const Image &image) : root_(std::move(root)) {
  dirs_[""];
  for (const auto &[path, bytes] : image) {
    auto [dir, name] = Split(path);
    dirs_[dir].present[name] = dirs_[dir].durable[name] =
        std::make_shared<File>(File{bytes, bytes, g_str_has_suffix(name.c_str(), ".wal") != 0});
  }
}

void DiskModel::Change(const std::string &dir, const Names &change) {
  Apply(change, &dirs_[dir].present);
  dirs_[dir].changes.push_back(change);
}

void DiskModel::File::Sync(bool fails) {
  sync_failed |= fails;
  if (!is_mapped && !sync_failed)
    durable = bytes;
  if (is_mapped && !fails) {
    durable.resize(bytes.size());
    for (size_t page : dirty_pages)
      durable.replace(page * kPageBytes, kPageBytes, bytes, page * kPageBytes, kPageBytes);
  }
  dirty_pages.clear();
}

std::string DiskModel::File::AfterPowerCut(Rng *rng) const {
  if (rng == nullptr)
    return durable;
  size_t unsynced = bytes.size() - durable.size();
  if (!is_mapped)
    return bytes.substr(0, durable.size() + (rng->OneIn(2) ? unsynced : rng->Below(unsynced + 1)));
  std::string left = durable;
  left.resize(rng->OneIn(4) ? durable.size() : bytes.size());
  size_t one_lost_in = rng->Pick<size_t>({2, 8, 1000});
  for (size_t at = 0; at < left.size(); at += kSectorBytes) {
    if (dirty_pages.count(at / kPageBytes) && !rng->OneIn(one_lost_in))
      left.replace(at, kSectorBytes, bytes, at, kSectorBytes);
  }
  return left;
}

void DiskModel::Record(const DiskCall &call, bool fails) {
  const auto &[op, path, detail, offset] = call;
  if (fails && op != RG_DISK_APPEND && op != RG_DISK_SYNC)
    return;
  if (op == RG_DISK_SYNC_DIR) {
    Dir &synced = dirs_[(path + "/").substr(root_.size() + 1)];
    synced.durable = synced.present;
    synced.changes.clear();
    return;
  }
  auto [dir, name] = Split(path.substr(root_.size() + 1));
  const Names &present = dirs_[dir].present;
  std::shared_ptr<File> file = present.count(name) ? present.at(name) : nullptr;
  if (op == RG_DISK_CREATE && file) {
    *file = File();
  } else if (op == RG_DISK_CREATE || op == RG_DISK_MAKE_DIR) {
    Change(dir, {{op == RG_DISK_CREATE ? name : name + "/", std::make_shared<File>()}});
  } else if (op == RG_DISK_REMOVE) {
    Change(dir, {{file ? name : name + "/", nullptr}});
  } else if (op == RG_DISK_RENAME) {
    Change(dir, {{name, nullptr}, {Split(Text(detail)).second, file}});
  } else if (op == RG_DISK_APPEND && file) {
    file->bytes += Text(rg_slice(detail.data, fails ? detail.len / 2 : detail.len));
  } else if (op == RG_DISK_ALLOCATE && file) {
    file->is_mapped = true;
    file->bytes.resize(offset);
  } else if (op == RG_DISK_WRITE && file) {
    file->bytes.replace(offset, detail.len, Text(detail));
    for (size_t page = offset / kPageBytes; page * kPageBytes < offset + detail.len; page++)
      file->dirty_pages.insert(page);
  } else if (op == RG_DISK_SYNC && file) {
    file->Sync(fails);
  }
}

void DiskModel::AddDir(const std::string &dir, Rng *rng, Image *image) const {
  auto found = dirs_.find(dir);
  if (found == dirs_.end())
    return;
  Names names = found->second.durable;
  for (const Names &change : found->second.changes) {
    if (rng && rng->OneIn(2))
      Apply(change, &names);
  }
  for (const auto &[name, file] : names) {
    (*image)[dir + name] = file->AfterPowerCut(rng);
    if (name.back() == '/')
      AddDir(dir + name, rng, image);
  }
}

Image DiskModel::AfterPowerCut(Rng *rng) const {
  Image image;
  AddDir("", rng, &image);
  return image;
}
