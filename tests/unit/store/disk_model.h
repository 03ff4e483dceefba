// disk_model.h: tracks every change to a directory, to compute what a power cut could leave, and injects failures.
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
// Replaces the contents of `dir`.
void WriteImage(const Image &image, const std::string &dir);
// Reopens an idle store, in `dir` as `kill -9` would leave it.
void KillAndReopen(TestStore &store, const std::string &dir);

// A file's bytes are durable only after a sync of the file, and its name only after a sync of its directory. Of the
// rest, a power cut keeps a prefix of each file's appended bytes, and any subset of the changes to names.
class DiskModel {
 public:
  // All of `image` is durable.
  DiskModel(std::string root, const Image &image);
  void Record(RgDiskOp op, const std::string &path, RgSlice detail, bool fails);
  // With a null `rng`, only what is durable survives.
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
