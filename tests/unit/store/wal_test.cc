// The WAL by itself: what survives kills, power cuts and failing calls, and what it calls damage.
#include <filesystem>
#include <future>

#include "disk_model.h"
#include "store/leveldb/wal/rg-wal.h"

namespace {

constexpr guint64 kStreams = 3;

struct Record {
  guint64 stream, position;
  std::string body;

  bool operator==(const Record &other) const {
    return stream == other.stream && position == other.position && body == other.body;
  }
};
using Records = std::vector<Record>;

// A log, and what its databases would know: the last position and the checkpoint of each stream.
class Wal : public testing::Test {
 protected:
  Wal() : wal_(rg_wal_create(path_.c_str(), nullptr)) {}
  ~Wal() override { g_clear_pointer(&wal_, rg_wal_free); }

  bool Append(guint64 stream, const std::string &body) {
    g_autoptr(GString) record = g_string_new(nullptr);
    rg_wal_record_begin(record);
    rg_string_append(record, Slice(body));
    RgWalEntry entry{record, nullptr, FALSE, nullptr, 0, body.size() % 2 == 1};
    if (!rg_wal_append(wal_, &entry, stream, last_[stream], 0, nullptr))
      return false;
    last_[stream] = entry.position;
    std::lock_guard lock(mutex_);
    appended_.push_back({stream, entry.position, body});
    return true;
  }

  bool Sync() { return rg_wal_sync(wal_, rg_wal_end(wal_) - 1, nullptr); }

  void Flush(guint64 stream) {
    if (Sync())
      rg_wal_release(wal_, stream, checkpoints_[stream] = last_[stream]);
  }

  Records Unflushed() const {
    Records records;
    std::copy_if(appended_.begin(), appended_.end(), std::back_inserter(records),
                 [this](const Record &record) { return record.position > checkpoints_[record.stream]; });
    return records;
  }

  // Opens the log again, and sets `replayed` to the records after the checkpoints.
  Failure Recover(Records *replayed) {
    g_clear_pointer(&wal_, rg_wal_free);
    g_autoptr(GError) error = nullptr;
    wal_ = rg_wal_open(path_.c_str(), &error);
    auto take = [](const RgWalRecord *record, gpointer into, GError **) -> gboolean {
      static_cast<Records *>(into)->push_back({record->stream, record->position, Text(record->body)});
      return TRUE;
    };
    replayed->clear();
    for (guint64 stream = 0; stream < kStreams && error == nullptr; stream++) {
      size_t before = replayed->size();
      rg_wal_release(wal_, stream, checkpoints_[stream]);
      rg_wal_replay(wal_, stream, checkpoints_[stream], take, replayed, &error);
      last_[stream] = replayed->size() > before ? replayed->back().position : checkpoints_[stream];
    }
    std::sort(replayed->begin(), replayed->end(), [](const auto &a, const auto &b) { return a.position < b.position; });
    return error ? error->message : "";
  }

  // Each opening starts a segment with its first append.
  void StartSegment() {
    Records replayed;
    ASSERT_OK(Recover(&replayed));
    ASSERT_EQ(replayed, Unflushed());
  }

  size_t CountSegments() const { return ReadImage(path_).size(); }

  TempDirectory dir_;
  const std::string path_ = dir_.path() + "/wal";
  RgWal *wal_;
  std::mutex mutex_;
  Records appended_;
  guint64 last_[kStreams] = {}, checkpoints_[kStreams] = {};
};

// Zeros too, which must not pass for unwritten sectors once they are synced.
std::string RandomBody(Rng *rng) {
  return std::string(rng->Below(rng->OneIn(8) ? 9000 : 300), static_cast<char>(rng->Below(3)));
}

TEST_F(Wal, KeepsAPrefixWithAllSyncedRecordsThroughAnyFailures) {
  for (unsigned seed : Seeds(150)) {
    SCOPED_TRACE("RG_SEED=" + std::to_string(seed));
    Rng rng(seed);
    DiskModel disk(dir_.path(), ReadImage(dir_.path()));
    size_t n_synced = appended_.size(), one_fails_in = rng.Pick<size_t>({8, 30, 100000});
    std::optional<Image> cut;
    Records expected;
    guint64 synced_position = 0, checkpoints[kStreams];
    {
      DiskWatch watch([&](const DiskCall &call) {
        if (!cut && rng.OneIn(100)) {
          cut = disk.AfterPowerCut(&rng);
          synced_position = n_synced > 0 ? appended_[n_synced - 1].position : 0;
          std::copy_n(checkpoints_, kStreams, checkpoints);
        }
        bool fails = call.op != RG_DISK_OPEN && rng.OneIn(one_fails_in);
        disk.Record(call, fails);
        return fails ? EIO : 0;
      });
      while (!cut && !HasFailure()) {
        size_t dice = rng.Below(20);
        if (dice < 12)
          Append(rng.Below(kStreams), RandomBody(&rng));
        else if (dice < 14 && Sync())
          n_synced = appended_.size();
        else if (dice < 17)
          Flush(rng.Below(kStreams));
        else if (dice < 19)
          rg_wal_maintain(wal_, 0);
        else
          StartSegment();
      }
    }
    g_clear_pointer(&wal_, rg_wal_free);
    WriteImage(*cut, dir_.path());
    std::copy_n(checkpoints, kStreams, checkpoints_);
    Records replayed, unflushed = Unflushed();
    ASSERT_OK(Recover(&replayed));
    ASSERT_LE(replayed.size(), unflushed.size());
    ASSERT_TRUE(std::equal(replayed.begin(), replayed.end(), unflushed.begin()));
    ASSERT_TRUE(replayed.size() == unflushed.size() || unflushed[replayed.size()].position > synced_position);
    ASSERT_GT(rg_wal_end(wal_), synced_position);
    ASSERT_TRUE(rg_wal_verify(wal_, nullptr, nullptr, nullptr));
    appended_ = replayed;
  }
}

// The disk reads a page while it is being written to, so it may get a sector that has only a part of a write.
TEST_F(Wal, AWriteThatTheDiskHasSeenInPartIsATornEnd) {
  for (size_t size : {100, 101, 3000, 3001}) {
    StartSegment();
    ASSERT_TRUE(Append(0, "synced") && Sync());
    const Records synced = appended_;
    std::vector<Image> cuts;
    {
      DiskWatch watch([&](const DiskCall &call) {
        if (call.op == RG_DISK_WRITE && Has(Text(call.detail), "xxxx")) {
          std::string part = Text(call.detail).replace(48, 16, 16, '\0');
          cuts.push_back(ReadImage(path_));
          cuts.back().rbegin()->second.replace(call.offset, part.size(), part);
        }
        return 0;
      });
      ASSERT_TRUE(Append(0, std::string(size, 'x')));
    }
    ASSERT_EQ(cuts.size(), 1U);
    WriteImage(cuts[0], path_);
    EXPECT_EQ(Recover(&appended_), "") << size;
    ASSERT_EQ(appended_, synced);
  }
}

TEST_F(Wal, AFlippedBitIsDamageEvenInAnUnsyncedRecord) {
  for (int segment = 0; segment < 2; segment++) {
    StartSegment();
    for (const char *body : {"first", "", "last"})
      ASSERT_TRUE(Append(segment, body));
    ASSERT_TRUE(segment == 1 || Sync());
  }
  const Image image = ReadImage(path_);
  Rng rng(1);
  size_t noticed = 0;
  for (const auto &[name, bytes] : image) {
    for (size_t at = 0; at <= bytes.find_last_not_of('\0'); at++) {
      Image damaged = image;
      damaged[name][at] ^= static_cast<char>(1 << rng.Below(8));
      WriteImage(damaged, path_);
      Records replayed;
      bool failed = !Recover(&replayed).empty();
      ASSERT_TRUE(failed || replayed == appended_) << "byte " << at << " of " << name;
      noticed += failed;
    }
  }
  EXPECT_GT(noticed, 300U);
}

TEST_F(Wal, ASyncedRecordCannotGoUnnoticed) {
  for (int segment = 0; segment < 3; segment++) {
    StartSegment();
    ASSERT_TRUE(Append(0, std::string(10000, 'x')) && Sync());
  }
  rg_wal_maintain(wal_, 0);
  const Image image = ReadImage(path_);
  ASSERT_EQ(image.size(), 3U);
  for (const auto &[name, bytes] : image) {
    std::string zeroed = std::string(bytes).replace(4096, 4096, 4096, '\0');
    for (const std::optional<std::string> &left :
         std::vector<std::optional<std::string>>{std::nullopt, "", bytes.substr(0, 4096), zeroed}) {
      Image damaged = image;
      left ? void(damaged[name] = *left) : void(damaged.erase(name));
      WriteImage(damaged, path_);
      Records replayed;
      EXPECT_NE(Recover(&replayed), "") << name << " with " << (left ? left->size() : 0) << " bytes";
    }
  }
}

TEST_F(Wal, AStreamThatIsNeverFlushedKeepsOnlyItsOwnSegment) {
  ASSERT_TRUE(Append(0, "stuck"));
  for (int i = 0; i < 5; i++) {
    StartSegment();
    ASSERT_TRUE(Append(1, "busy"));
    Flush(1);
    rg_wal_maintain(wal_, 0);
    EXPECT_EQ(CountSegments(), 2U);
  }
  StartSegment();
  Flush(0);
  rg_wal_maintain(wal_, 0);
  EXPECT_EQ(CountSegments(), 1U);
  EXPECT_EQ(rg_wal_backlog_bytes(wal_), 0U);
}

TEST_F(Wal, OneUnflushedRecordNeedsItsWholeSegment) {
  ASSERT_TRUE(Append(0, std::string(100000, 'x')) && Append(1, "small"));
  Flush(0);
  EXPECT_LT(rg_wal_backlog_bytes(wal_), 100U);
  EXPECT_GT(rg_wal_needed_bytes(wal_), 100000U);
  Flush(1);
  rg_wal_maintain(wal_, 0);
  EXPECT_LT(rg_wal_needed_bytes(wal_), 1000U);
}

TEST_F(Wal, TakesARecordLargerThanASegment) {
  ASSERT_TRUE(Append(0, "small") && Append(1, std::string(33 << 20, 'x')) && Append(0, std::string(20000, 'y')));
  StartSegment();
}

TEST_F(Wal, ConcurrentWritersShareSyncs) {
  std::atomic<int> n_syncs{0};
  DiskWatch watch([&](const DiskCall &call) {
    if (call.op == RG_DISK_SYNC && ++n_syncs == 1) {
      for (size_t count = 0; count < kStreams; g_usleep(1000)) {
        std::lock_guard lock(mutex_);
        count = appended_.size();
      }
    }
    return 0;
  });
  std::vector<std::future<bool>> writers;
  for (guint64 stream = 0; stream < kStreams; stream++)
    writers.push_back(std::async(std::launch::async, [this, stream] { return Append(stream, "v") && Sync(); }));
  for (std::future<bool> &writer : writers)
    EXPECT_TRUE(writer.get());
  EXPECT_LE(n_syncs, 2);
}

}  // namespace
