// Each scenario runs once for each of its I/O calls: with that call failing, and with the power cut just before it.
// Afterwards the store must be in a state that its answers allow: a step that succeeded has happened, and one that
// failed or was cut off has happened wholly or not at all.
#include <mutex>
#include <set>

#include "disk_model.h"

namespace {

// The rows of each table, and of each snapshot under its name. A disabled table has the row kDisabled.
using Table = std::map<std::string, std::string>;
using State = std::map<std::string, Table>;
using States = std::set<State>;
const char *const kDisabled = "(disabled)";

struct Step {
  std::function<Failure(TestStore &)> run;
  std::function<void(State &)> effect = [](State &) {};
};

struct Scenario {
  const char *name;
  std::vector<Step> steps;
  std::vector<Step> during_copy = {};  // run once a region rewrite has copied its rows, so that they must be replayed
  bool needs_snapshot = false;         // "old", of an earlier state of table t
};

std::ostream &operator<<(std::ostream &out, const Scenario &scenario) {
  return out << scenario.name;
}

// ---- Steps ----

Cells RowOf(const std::string &value) {
  return {{"f", "a", value}, {"f", "b", std::string(150, 'b')}, {"g", "c", value}};
}

Step Put(const std::string &table, const std::string &row, const std::string &value, bool sync = true) {
  return {[=](TestStore &store) { return store.Write(table, row, RowOf(value), sync); },
          [=](State &state) { state[table][row] = value; }};
}

Step Delete(const std::string &row) {
  return {[=](TestStore &store) {
            return store.Write("t", row, {{"", "", "", RG_NOW, RG_CELL_DELETE_ROW}}, true);
          },
          [=](State &state) { state["t"].erase(row); }};
}

Step ChangeRegions(RgRegionAction action, const std::string &key = "") {
  return {[=](TestStore &store) { return store.ChangeRegions("t", action, key); }};
}

Step Create(const std::string &table) {
  return {[=](TestStore &store) {
            return store.Create(table, {{"f", {}}, {"g", {}}}, {"m"});
          },
          [=](State &state) { state[table]; }};
}

Step Change(RgTableAction action, void (*effect)(State &)) {
  return {[=](TestStore &store) { return store.Change("t", action); }, effect};
}

Step Disable() {
  return Change(RG_TABLE_DISABLE, [](State &state) { state["t"][kDisabled]; });
}

Step Snapshot(RgSnapshotAction action, const std::string &name, void (*effect)(State &)) {
  return {[=](TestStore &store) { return store.Snapshot(action, name, "t"); }, effect};
}

Step TakeSnapshot(const std::string &name) {
  return {[=](TestStore &store) { return store.Snapshot(RG_SNAPSHOT_TAKE, name, "t"); },
          [=](State &state) { state[name] = state["t"]; }};
}

// An unsynced write is durable once the background work has run.
Step PutAndWait(const std::string &row, const std::string &value) {
  Step step = Put("t", row, value, false);
  step.run = [put = step.run](TestStore &store) {
    Failure failure = put(store);
    rg_local_store_maintain(store.get());
    return failure;
  };
  return step;
}

std::vector<Scenario> Scenarios() {
  Step merge = {[](TestStore &store) { return store.MergeWithNext("t", 0); }};
  Step restore = Snapshot(RG_SNAPSHOT_RESTORE, "old", [](State &state) { (state["t"] = state["old"])[kDisabled]; });
  Step forget = Snapshot(RG_SNAPSHOT_DELETE, "old", [](State &state) { state.erase("old"); });
  std::vector<Step> writes = {Put("t", "b", "meanwhile"), Delete("k")};
  return {
      {"Write",
       {Put("t", "a", "1"), Put("t", "z", std::string(40000, 'z')), PutAndWait("b", "2"),
        ChangeRegions(RG_REGION_FLUSH), Delete("a"), Put("t", "b", "3")}},
      {"Create", {Create("u"), Put("u", "a", "1")}},
      {"Split", {Put("t", "a", "1"), ChangeRegions(RG_REGION_SPLIT, "f"), Put("t", "c", "2")}, writes},
      {"Merge", {merge, Put("t", "c", "2")}, writes},
      {"Drop", {Disable(), Change(RG_TABLE_DELETE, [](State &state) { state.erase("t"); })}},
      {"Snapshot", {TakeSnapshot("new"), forget}, {}, true},
      {"Restore", {Disable(), restore}, {}, true},
  };
}

// ---- Looking at a store ----

Table ReadTable(TestStore &store, const std::string &name) {
  RgScan scan = rg_scan_default();
  scan.even_disabled = TRUE;
  Rows rows;
  EXPECT_OK(store.Scan(name, &rows, scan));
  store.RegionStarts(name);
  Table table;
  for (const auto &[key, cells] : rows) {
    EXPECT_TRUE(cells.size() == 3 && cells[0].value == cells[2].value) << "row " << key << " is torn";
    table[key] = cells[0].value;
  }
  return table;
}

State ReadTables(TestStore &store) {
  State state;
  g_autoptr(GPtrArray) schemas = rg_store_list_tables(store.get(), nullptr);
  for (guint i = 0; i < schemas->len; i++) {
    const auto *schema = static_cast<RgSchema *>(schemas->pdata[i]);
    state[schema->name] = ReadTable(store, schema->name);
    if (!schema->enabled)
      state[schema->name][kDisabled];
  }
  return state;
}

// It reads each snapshot by cloning it.
State ReadAll(TestStore &store) {
  g_autoptr(GPtrArray) snapshots = rg_store_list_snapshots(store.get(), nullptr);
  for (guint i = 0; i < snapshots->len; i++) {
    const char *name = static_cast<RgSnapshotInfo *>(snapshots->pdata[i])->name;
    EXPECT_OK(store.Snapshot(RG_SNAPSHOT_CLONE, name, name));
  }
  return ReadTables(store);
}

States WithoutSnapshots(const States &states) {
  States tables;
  for (State state : states) {
    state.erase("old");
    state.erase("new");
    tables.insert(state);
  }
  return tables;
}

Failure FaultOf(TestStore &store) {
  g_autoptr(RgStoreStatus) status = rg_store_get_status(store.get(), nullptr);
  return status->fault ? status->fault : "";
}

Failure TendAndGetFault(TestStore &store) {
  rg_local_store_maintain(store.get());
  return FaultOf(store);
}

Failure ScrubAndGetFault(TestStore &store) {
  EXPECT_TRUE(rg_local_store_scrub(store.get(), G_MAXUINT64));
  return FaultOf(store);
}

void ExpectAmong(const State &state, const States &allowed) {
  EXPECT_EQ(allowed.count(state), 1U) << testing::PrintToString(state).substr(0, 800) << "\nis none of "
                                      << testing::PrintToString(allowed).substr(0, 2000);
}

// ---- One attempt ----

struct PowerCut {
  Image image;
  States allowed;
  int call;
};

enum class Lasts { kOnce, kUntilCleared };

class Attempt {
 public:
  // A negative `failing_call` fails none.
  Attempt(const Scenario &scenario, const Image &image, const State &state, int failing_call, Lasts lasts)
      : scenario_(scenario),
        failing_call_(failing_call),
        lasts_(lasts),
        allowed_({state}),
        disk_(dir_.path(), image),
        watch_([this](const DiskCall &call) { return Watch(call); }) {
    WriteImage(image, dir_.path());
  }

  void CutPowerAtEachCall(Rng *rng) { luck_ = rng; }

  // Returns whether the failing call was reached.
  bool Play() {
    store_.emplace(dir_.path());
    SetArmed(true);
    for (const Step &step : scenario_.steps)
      Take(step);
    if (lasts_ == Lasts::kOnce)
      SetArmed(false);
    ExpectAmong(ReadTables(*store_), WithoutSnapshots(allowed_));
    SetArmed(false);
    return failed_;
  }

  void ExpectRecovery() {
    // The catalog backs off between two attempts to reopen.
    for (int tries = 1; !TendAndGetFault(*store_).empty(); tries++, g_usleep(10000))
      ASSERT_LT(tries, 1000) << TendAndGetFault(*store_);
    for (const auto &[name, table] : ReadTables(*store_)) {
      for (const char *row : {"after", "recovery"})
        EXPECT_OK(table.count(kDisabled) ? "" : Take(Put(name, row, "1")));
    }
    std::lock_guard lock(mutex_);
    CutPower(nullptr);
  }

  // Also lists the directory as it is after a clean stop.
  std::vector<PowerCut> Finish() {
    store_.reset();
    cuts_.push_back({ReadImage(dir_.path()), allowed_, -1});
    return std::move(cuts_);
  }

 private:
  void SetArmed(bool armed) {
    std::lock_guard lock(mutex_);
    armed_ = armed;
  }

  static States After(const Step &step, const States &states) {
    States changed;
    for (State state : states) {
      step.effect(state);
      changed.insert(state);
    }
    return changed;
  }

  Failure Take(const Step &step) {
    std::unique_lock lock(mutex_);
    allowed_.merge(After(step, allowed_));
    lock.unlock();
    Failure failure = step.run(*store_);
    lock.lock();
    if (failure.empty())
      allowed_ = After(step, allowed_);  // effects are idempotent
    EXPECT_TRUE(failure.empty() || failed_) << failure;
    if (!failure.empty() && !std::exchange(refused_, true)) {
      EXPECT_NE(failure.find("No space left on device"), Failure::npos) << "does not name the cause: " << failure;
    }
    return failure;
  }

  void CutPower(Rng *rng) {
    Image image = disk_.AfterPowerCut(rng);
    if (cuts_.empty() || image != cuts_.back().image || allowed_ != cuts_.back().allowed)
      cuts_.push_back({std::move(image), allowed_, calls_});
  }

  int Watch(const DiskCall &call) {
    if (call.op == RG_DISK_SYNC_DIR && call.path == dir_.path() + "/regions" && !std::exchange(copied_, true)) {
      for (const Step &step : scenario_.during_copy)
        Take(step);
    }
    std::lock_guard lock(mutex_);
    if (armed_ && luck_ != nullptr) {
      CutPower(nullptr);
      for (int draws = call.op == RG_DISK_SYNC_DIR ? 4 : 1; draws > 0; draws--)
        CutPower(luck_);
    }
    // A disk that goes on failing can still be read.
    bool counts = armed_ && (lasts_ == Lasts::kOnce || call.op != RG_DISK_OPEN);
    bool fails = counts && (calls_++ == failing_call_ || (failed_ && lasts_ == Lasts::kUntilCleared));
    failed_ |= fails;
    disk_.Record(call, fails);
    return fails ? ENOSPC : 0;
  }

  const Scenario &scenario_;
  const int failing_call_;
  const Lasts lasts_;
  Rng *luck_ = nullptr;
  bool copied_ = false;
  TempDirectory dir_;

  std::mutex mutex_;  // guards from here to the watch
  States allowed_;
  DiskModel disk_;
  std::vector<PowerCut> cuts_;
  int calls_ = 0;
  bool armed_ = false, failed_ = false, refused_ = false;

  DiskWatch watch_;
  std::optional<TestStore> store_;
};

class Faults : public testing::TestWithParam<Scenario> {
 protected:
  // Table t has two regions. Some of its rows are in table files, and some only in the WAL.
  void SetUp() override {
    TestStore store(dir_.path());
    Step snapshot = GetParam().needs_snapshot ? TakeSnapshot("old") : Put("t", "a", "0");
    for (const Step &step : {Create("t"), Put("t", "a", "0"), Put("t", "x", "0"), snapshot, Put("t", "k", "0"),
                             ChangeRegions(RG_REGION_FLUSH), Put("t", "e", "0"), Put("t", "x", "changed")}) {
      ASSERT_OK(step.run(store));
      step.effect(state_);
    }
    image_ = ReadLiveImage(dir_.path());
  }

  void ExpectToReopen(const std::vector<PowerCut> &cuts) {
    for (auto cut = cuts.begin(); cut != cuts.end() && !HasFailure(); ++cut) {
      SCOPED_TRACE(cut->call < 0 ? "after a clean stop" : "power cut before call " + std::to_string(cut->call));
      WriteImage(cut->image, dir_.path());
      EXPECT_NO_THROW({
        TestStore store(dir_.path());
        EXPECT_EQ(ScrubAndGetFault(store), "") << "a crash is no damage";
        ExpectAmong(ReadAll(store), cut->allowed);
      });
    }
  }

  void FailEachCall(Lasts lasts) {
    int call = 0;
    for (bool reached = true; reached && !HasFailure(); call++) {
      SCOPED_TRACE("failing call " + std::to_string(call));
      std::optional<Attempt> run(std::in_place, GetParam(), image_, state_, call, lasts);
      reached = run->Play();
      run->ExpectRecovery();
      std::vector<PowerCut> cuts = run->Finish();
      run.reset();
      ExpectToReopen(cuts);
    }
    EXPECT_GT(call, 5);
  }

  TempDirectory dir_;
  Image image_;
  State state_;
};

TEST_P(Faults, OneCallFails) {
  FailEachCall(Lasts::kOnce);
}

TEST_P(Faults, CallsFailUntilCleared) {
  FailEachCall(Lasts::kUntilCleared);
}

TEST_P(Faults, PowerIsCut) {
  for (unsigned seed : Seeds(1)) {
    SCOPED_TRACE("RG_SEED=" + std::to_string(seed));
    Rng rng(seed);
    std::optional<Attempt> run(std::in_place, GetParam(), image_, state_, -1, Lasts::kOnce);
    run->CutPowerAtEachCall(&rng);
    run->Play();
    std::vector<PowerCut> cuts = run->Finish();
    run.reset();
    EXPECT_GT(cuts.size(), 5U);
    ExpectToReopen(cuts);
  }
}

INSTANTIATE_TEST_SUITE_P(, Faults, testing::ValuesIn(Scenarios()), testing::PrintToStringParamName());

// A crash during the first start has no data to lose, but must not leave a directory that the second start refuses.
TEST(FirstStart, CanBeCutOffAnywhere) {
  TempDirectory dir;
  DiskModel disk(dir.path(), {});
  Rng rng(1);
  std::set<Image> images;
  {
    DiskWatch watch([&](const DiskCall &call) {
      images.insert({disk.AfterPowerCut(nullptr), disk.AfterPowerCut(&rng), disk.AfterPowerCut(&rng)});
      disk.Record(call, false);
      return 0;
    });
    TestStore store(dir.path());
  }
  for (const Image &image : images) {
    WriteImage(image, dir.path());
    TestStore store(dir.path());
    ASSERT_OK(Create("t").run(store));
  }
}

Rows ReadReleased(const std::string &dir) {
  TestStore store(dir);
  Rows rows;
  EXPECT_OK(store.Scan("shop:orders", &rows));
  return rows;
}

// The sample was left by `kill -9`, so some of its rows are only in LevelDB's logs.
TEST(Migration, CanFailOrBeCutOffAnywhere) {
  TempDirectory dir;
  std::string unpack = "tar -xzf " RG_TESTS_DIR "/released/format-1.tar.gz --strip-components=1 -C " + dir.path();
  ASSERT_TRUE(g_spawn_command_line_sync(unpack.c_str(), nullptr, nullptr, nullptr, nullptr));
  const Image released = ReadImage(dir.path());
  const Rows rows = ReadReleased(dir.path());
  ASSERT_EQ(rows.back().first, "zebra");

  std::map<Image, bool> cuts;  // and whether a new write had been acknowledged
  Rng rng(1);
  for (int failing_call = -1, calls = 0; failing_call < std::min(calls, 25); failing_call++) {
    WriteImage(released, dir.path());
    DiskModel disk(dir.path(), released);
    std::mutex mutex;
    std::atomic<bool> is_written{false};
    calls = 0;
    DiskWatch watch([&](const DiskCall &call) {
      std::lock_guard lock(mutex);
      if (failing_call < 0)
        cuts[disk.AfterPowerCut(&rng)] |= is_written;
      bool fails = call.op != RG_DISK_OPEN && calls++ == failing_call;
      disk.Record(call, fails);
      return fails ? ENOSPC : 0;
    });
    TestStore store(dir.path());
    is_written = store.Write("shop:orders", "zz", {{"d", "q", "new"}}, true).empty();
    std::lock_guard lock(mutex);
    cuts[disk.AfterPowerCut(&rng)] |= is_written;
    EXPECT_TRUE(is_written || failing_call >= 0);
  }
  for (const auto &[image, is_written] : cuts) {
    WriteImage(image, dir.path());
    Rows found = ReadReleased(dir.path());
    bool has_new = !found.empty() && found.back().first == "zz";
    found.resize(found.size() - has_new);
    ASSERT_TRUE(found == rows && (has_new || !is_written));
    ASSERT_TRUE(Has(ReadImage(dir.path()).at("FORMAT"), "format 2"));
  }
}

}  // namespace
