// disk_model.h: tracks every change to a directory, to compute what a power cut could leave, and injects failures.
#pragma once

#include <functional>
#include <memory>
#include <set>

#include "store/leveldb/disk/rg-disk.h"
#include "test_store.h"

struct DiskCall {
  RgDiskOp op;
  std::string path;
  RgSlice detail;
  guint64 offset;
};

// Shows the store's calls to `watcher`, which gives an errno or 0. Close the store before the watch ends.
class DiskWatch {
 public:
  using Watcher = std::function<int(const DiskCall &call)>;
  explicit DiskWatch(Watcher watcher);
  DiskWatch(const DiskWatch &) = delete;
  ~DiskWatch();

 private:
  Watcher outer_;
};

// The contents of files by their paths within a directory; a directory's own path ends in a slash.
using Image = std::map<std::string, std::string>;

Image ReadImage(const std::string &dir);
// What a kill would leave of a store that is open and idle.
Image ReadLiveImage(const std::string &dir);
// Replaces the contents of `dir`.
void WriteImage(const Image &image, const std::string &dir);
// Closes the store without letting it change the disk, as `kill -9` would, and opens it again.
void KillAndReopen(TestStore &store);

// A file's bytes are durable only after a sync of the file, and its name only after a sync of its directory. Of the
// rest, a power cut keeps a prefix of each file's appended bytes, any of the sectors that were written through a
// mapping, and any subset of the changes to names.
class DiskModel {
 public:
  // All of `image` is durable.
  DiskModel(std::string root, const Image &image);
  void Record(const DiskCall &call, bool fails);
  // With a null `rng`, only what is durable survives.
  Image AfterPowerCut(Rng *rng) const;

 private:
  struct File {
    void Sync(bool fails);
    std::string AfterPowerCut(Rng *rng) const;

    std::string bytes, durable;
    bool is_mapped = false;
    std::set<size_t> dirty_pages = {};  // if it is mapped
    bool sync_failed = false;           // Linux then forgets the dirty pages, and later syncs succeed without them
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
