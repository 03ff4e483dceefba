// Random work on a primary, with mishaps on every machine and on the network. A standby, and an archive restored to any
// time, must show what the primary held at that point, and so must a followed copy once it has caught up.
// RG_SEED=n replays a failed run.
#include <set>

#include "base/rg-clock.h"
#include "clients/cli/transfer/feed/rg-archiver.h"
#include "clients/cli/transfer/feed/rg-restore.h"
#include "clients/cli/transfer/rg-followed-copy.h"
#include "contents.h"
#include "link.h"
#include "machine.h"
#include "store/leveldb/rg-local-standby.h"
#include "workload.h"

namespace {

constexpr gint64 kStart = 1'700'000'000'000;
constexpr int kSteps = 400;

// The primary after one call.
struct Version {
  Contents contents;
  std::shared_ptr<Contents> after_power_cut = nullptr;  // which may have taken the call back
};

// A change that the standby has been sent, or its base.
struct Sent {
  gint64 time_ms;
  std::string table = "", row = "";  // only of a row's change
};

class Trial {
 public:
  explicit Trial(unsigned seed)
      : rng_(seed),
        workload_(seed + 1),
        primary_machine_(seed + 2),
        standby_machine_(seed + 3),
        archive_machine_(seed + 4),
        copy_machine_(seed + 5),
        watch_([this](const DiskCall &call) {
          return primary_machine_.Watch(call) | standby_machine_.Watch(call) | archive_machine_.Watch(call) |
                 copy_machine_.Watch(call);
        }),
        primary_(primary_machine_.path(), Vary(PrimaryOptions())),
        standby_(standby_machine_.path(), Vary(StandbyOptions())),
        copy_(copy_machine_.path(), Vary(PrimaryOptions())),
        keep_ms_(rng_.Pick<guint64>({0, 2000})) {
    rg_clock_stop_at(kStart);
    history_[kStart] = {Contents::Of(primary_)};
    standby_link_.is_cut = archive_link_.is_cut = copy_link_.is_cut = [this] { return Interfere(); };
    standby_link_.observe = [this](const RgChangePage &page) { NoteSent(page); };
    archive_link_.observe =
        copy_link_.observe = [this](const RgChangePage &page) { synced_ms_ = std::max(synced_ms_, page.time_ms); };
    for (size_t count = rng_.Pick<size_t>({0, 40, 100}); count > 0; count--)
      ChangePrimary();
  }

  ~Trial() { rg_clock_stop_at(0); }

  void Step() {
    size_t dice = rng_.Below(100);
    if (dice < 65)
      ChangePrimary();
    else if (dice < 69)
      HarmPrimary();
    else if (dice < 75)
      workload_.Rebalance(primary_);
    else if (dice < 80)
      Risk(standby_machine_, &standby_, [this] { workload_.Rebalance(standby_); });
    else if (dice < 90)
      AdvanceStandby();
    else if (dice < 94)
      AdvanceCopy();
    else if (dice < 98)
      Risk(archive_machine_, nullptr, [this] { ExpectOnlyMishap(Archive()); });
    else
      CheckArchive();
  }

  void Finish() {
    is_calm_ = true;
    for (TestStore *store : {&primary_, &standby_, &copy_})
      store->Reopen();
    rg_local_store_maintain(primary_.get());
    Now(primary_);
    ASSERT_OK(CatchUp(standby_, standby_link_));
    EXPECT_TRUE(Shows(standby_, Contents::Of(primary_)));
    CheckCopy();
    ASSERT_OK(Archive());
    CheckRestore(RG_ARCHIVE_END, {Contents::Of(primary_)});
    CheckArchive();
  }

  const std::set<RgChangeKind> &kinds_sent() const { return kinds_sent_; }

 private:
  RgLocalOptions Vary(RgLocalOptions options) {
    options.page_bytes = rng_.Pick<gsize>({64, 200, 4096});
    options.feed_page_bytes = rng_.Pick<gsize>({200, 1000, 5000});
    options.region_max_bytes = 8000;
    return options;
  }

  // ---- Mishaps ----

  Mishap RandomMishap() { return rng_.Pick<Mishap>({Mishap::kKill, Mishap::kPowerCut, Mishap::kFullDisk}); }

  void Risk(Machine &machine, TestStore *store, const std::function<void()> &work) {
    if (rng_.OneIn(4))
      machine.Suffer(RandomMishap(), rng_.Below(rng_.OneIn(2) ? 8 : 60), store, work);
    else
      work();
  }

  // The primary goes on while it is read.
  bool Interfere() {
    if (!is_calm_ && rng_.OneIn(30))
      ChangePrimary();
    if (!is_calm_ && rng_.OneIn(100))
      workload_.Rebalance(primary_);
    return !is_calm_ && rng_.OneIn(100);
  }

  // In particular, no position may expire or be refused.
  static void ExpectOnlyMishap(const Failure &failure) {
    EXPECT_TRUE(failure.empty() || Has(failure, "connection was cut") || Has(failure, g_strerror(EIO)) ||
                Has(failure, g_strerror(ENOSPC)))
        << failure;
  }

  // ---- The primary. Each call has a time of its own. ----

  gint64 Tick() {
    rg_clock_stop_at(rg_clock_now_ms() + (rng_.OneIn(100) ? 3000 : 2 + static_cast<gint64>(rng_.Below(40))));
    return rg_clock_now_ms();
  }

  void ChangePrimary() {
    gint64 time_ms = Tick();
    workload_.Change(primary_);
    history_[time_ms] = {Contents::Of(primary_)};
  }

  void HarmPrimary() {
    gint64 time_ms = Tick();
    Mishap mishap = RandomMishap();
    primary_machine_.Suffer(mishap, rng_.Below(rng_.OneIn(2) ? 3 : 30), &primary_, [this] {
      if (rng_.OneIn(3))
        workload_.Rebalance(primary_);
      else
        workload_.Change(primary_);
    });
    rg_local_store_maintain(primary_.get());  // it deletes a snapshot that was not finished
    auto left = std::make_shared<Contents>(Contents::Of(primary_));
    for (auto at = history_.lower_bound(synced_ms_); mishap == Mishap::kPowerCut && at != history_.end(); ++at)
      at->second.after_power_cut = left;
    history_[time_ms] = {*left};
    synced_ms_ = time_ms;
  }

  auto VersionAt(gint64 time_ms) const { return std::prev(history_.upper_bound(time_ms)); }

  // ---- The standby ----

  void NoteSent(const RgChangePage &page) {
    synced_ms_ = std::max(synced_ms_, page.time_ms);
    for (guint i = 0; i < page.changes->len; i++) {
      const RgChange &change = *rg_change_page_at(&page, i);
      if (!rg_position_is_set(change.position)) {
        sent_[rg_position_show(page.position).text] = {page.time_ms};
        return;
      }
      Sent sent{change.time_ms};
      if (change.kind == RG_CHANGE_ROW)
        sent = {change.time_ms, change.name, Text(change.row)};
      if (change.kind == RG_CHANGE_TAKE_SNAPSHOT)
        taken_[rg_position_show(change.position).text] = change.snapshot;
      sent_.emplace(rg_position_show(change.position).text, sent);
      kinds_sent_.insert(change.kind);
    }
  }

  // A position may lie within a batch. Returns nothing at a snapshot that the primary then failed to take.
  std::optional<Contents> ContentsAt(RgPosition position) const {
    auto sent = std::make_reverse_iterator(sent_.upper_bound(rg_position_show(position).text));
    auto version = VersionAt(sent->second.time_ms);
    Contents contents = version->second.contents;
    if (taken_.count(sent->first) && !contents.definitions.count("snapshot " + taken_.at(sent->first)))
      return std::nullopt;
    if (sent->second.row.empty())
      return contents;
    Contents partial = std::prev(version)->second.contents;
    for (; !sent->second.row.empty() && sent->second.time_ms >= version->first; ++sent) {
      const auto &[time_ms, table, row] = sent->second;
      partial.tables[table].rows[row] = contents.tables[table].rows[row];
    }
    return partial;
  }

  void AdvanceStandby() {
    Risk(standby_machine_, &standby_, [this] {
      Page page;
      for (size_t count = rng_.Below(12); count > 0; count--)
        ExpectOnlyMishap(::Step(standby_, standby_link_, &page));
    });
    RgPosition origin;
    ASSERT_OK(Try([&](GError **error) { return rg_standby_get_origin(standby_.get(), &origin, error); }));
    if (auto expected = rg_position_is_set(origin) ? ContentsAt(origin) : std::nullopt) {
      EXPECT_TRUE(Shows(standby_, *expected)) << "in the standby";
    }
  }

  // ---- The followed copy. Each run of it is a new process. ----

  // Returns once a step has found no changes.
  Failure Copy(size_t max_steps) {
    RgCopy copy{};
    copy.from = primary_.get();
    copy.to = copy_.get();
    copy.jobs = 1;
    g_autoptr(RgFollowedCopy) followed = rg_followed_copy_new(&copy, copy_link_.feed(), "copy", nullptr);
    return Try([&](GError **error) {
      for (bool is_behind = true; is_behind && max_steps > 0; max_steps--) {
        g_autoptr(RgChangePage) page = rg_followed_copy_step(followed, error);
        if (page == nullptr)
          return false;
        is_behind = page->changes->len > 0 || page->lag_bytes > 0;
      }
      return true;
    });
  }

  void AdvanceCopy() {
    if (rng_.OneIn(3))
      workload_.Rebalance(copy_);
    Risk(copy_machine_, &copy_, [this] { ExpectOnlyMishap(Copy(rng_.Below(12))); });
    if (rng_.OneIn(3))
      CheckCopy();
  }

  void CheckCopy() {
    bool was_calm = std::exchange(is_calm_, true);
    EXPECT_OK(Copy(G_MAXSIZE));
    EXPECT_TRUE(Shows(copy_, Contents::Of(primary_).WithoutSnapshots())) << "in the copy";
    is_calm_ = was_calm;
  }

  // ---- The archive ----

  Failure Archive() {
    RgArchiverOptions options{};
    options.keep_ms = keep_ms_;
    return Try([&](GError **error) {
      return rg_archiver_run(archive_machine_.path().c_str(), archive_link_.feed(), &options, &archived_ms_, error);
    });
  }

  void CheckRestore(gint64 time_ms, const Version &expected) {
    TempDirectory dir;
    TestStore restored(dir.path(), Vary(StandbyOptions()));
    ASSERT_OK(Try([&](GError **error) {
      g_autoptr(RgArchive) archive = rg_archive_open(archive_machine_.path().c_str(), error);
      RgSpan plan;
      RgRestoreOptions options{};
      options.time_ms = time_ms;
      return archive && rg_restore_plan(archive, time_ms, &plan, error) &&
             rg_restore_run(archive, &plan, &options, restored.get(), error);
    }));
    if (!expected.after_power_cut || !Shows(restored, *expected.after_power_cut)) {
      EXPECT_TRUE(Shows(restored, expected.contents)) << "in a restore to " << time_ms;
    }
  }

  // It has no gap up to where the last backup has said. A mishap may leave other spans: pruned files before that one,
  // or a base after it.
  void CheckArchive() {
    if (archived_ms_ == 0)
      return;
    g_autoptr(RgArchive) archive = rg_archive_open(archive_machine_.path().c_str(), nullptr);
    ASSERT_TRUE(archive);
    g_autoptr(GArray) spans = rg_archive_list_spans(archive);
    guint kept = 0;
    while (kept < spans->len && g_array_index(spans, RgSpan, kept).last < archive->first)
      kept++;
    ASSERT_LT(kept, spans->len);
    ASSERT_GE(g_array_index(spans, RgSpan, kept).until_ms, archived_ms_);
    const RgSpan &span = g_array_index(spans, RgSpan, spans->len > 1 ? rng_.Below(spans->len) : 0);
    gint64 time_ms = span.until_ms - static_cast<gint64>(rng_.Below(span.until_ms - span.base.until_ms + 1));
    CheckRestore(time_ms, VersionAt(time_ms)->second);
  }

  Rng rng_;
  Workload workload_;
  Machine primary_machine_, standby_machine_, archive_machine_, copy_machine_;
  DiskWatch watch_;
  TestStore primary_, standby_, copy_;
  Link standby_link_{&primary_}, archive_link_{&primary_}, copy_link_{&primary_};
  const guint64 keep_ms_;
  bool is_calm_ = false;

  std::map<gint64, Version> history_;  // by the time of the call
  gint64 synced_ms_ = 0;               // no power cut may take back an earlier call
  gint64 archived_ms_ = 0;
  std::map<std::string, Sent> sent_;          // by position
  std::map<std::string, std::string> taken_;  // the snapshots among those
  std::set<RgChangeKind> kinds_sent_;
};

TEST(FollowersModel, EachEqualsThePrimaryAtItsPosition) {
  std::set<RgChangeKind> kinds;
  std::vector<unsigned> seeds = Seeds(3);
  for (unsigned seed : seeds) {
    Trial trial(seed);
    for (int step = 0; step < kSteps; step++) {
      trial.Step();
      ASSERT_FALSE(HasFailure()) << "RG_SEED=" << seed << " fails at step " << step;
    }
    trial.Finish();
    ASSERT_FALSE(HasFailure()) << "RG_SEED=" << seed << " fails at the end";
    kinds.insert(trial.kinds_sent().begin(), trial.kinds_sent().end());
  }
  EXPECT_TRUE(seeds.size() < 20 || kinds.size() == RG_N_CHANGE_KINDS) << testing::PrintToString(kinds);
}

}  // namespace
