// disk_model.h: follows every change to a directory, to tell what a power cut could leave of it, and makes calls fail.
#pragma once

#include <functional>
#include <memory>

#include "store/leveldb/engine/rg-disk.h"
#include "test_store.h"

// Shows the store's calls to `watcher`, which gives an errno or 0. Close the store before the watch ends.
class DiskWatch {
 public:
  using Watcher = std::function<int(RgDiskOp op, const std::string &path, RgSlice detail)>;
  explicit DiskWatch(Watcher watcher);
  DiskWatch(const DiskWatch &) = delete;
  ~DiskWatch();
};

// The contents of files by their paths within a directory; a directory's own path ends in a slash.
using Image = std::map<std::string, std::string>;

Image ReadImage(const std::string &dir);
// What a kill would leave of a store that is open and idle.
Image ReadLiveImage(const std::string &dir);
// Replaces all that `directory` has.
void WriteImage(const Image &image, const std::string &dir);

// Only a file's sync makes its bytes safe, and only a directory's sync its names. Of the rest, a power cut leaves the
// start of what was appended to each file, and any of the changes to names.
class DiskModel {
 public:
  // All of `image` is safe.
  DiskModel(std::string root, const Image &image);
  void Record(RgDiskOp op, const std::string &path, RgSlice detail, bool fails);
  // Without `luck`, nothing survives that is not safe.
  Image AfterPowerCut(Rng *rng) const;

 private:
  struct File {
    std::string bytes;
    size_t synced = 0;
    bool sync_failed = false;  // Linux then forgets the dirty pages, and later syncs succeed without them
  };
  using Names = std::map<std::string, std::shared_ptr<File>>;  // a directory is a File without bytes
  struct Dir {
    Names present, durable;
    std::vector<Names> changes;  // each is atomic; a null File removes the name
  };

  void Change(const std::string &dir, const Names &change);
  void AddDir(const std::string &dir, Rng *rng, Image *image) const;

  const std::string root_;
  std::map<std::string, Dir> dirs_;  // by paths as in an Image; the root's is empty
};
