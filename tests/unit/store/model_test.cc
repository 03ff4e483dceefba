// Random work on a store with tiny pages and regions, checked against the model. RG_SEED=n replays a failed run.
#include "model.h"
#include "disk_model.h"

#include <deque>
#include <memory>
#include <set>

#include "base/rg-clock.h"
#include "store/filter/rg-filter.h"

using namespace std::string_literals;

namespace {

constexpr gint64 kStart = 1'000'000, kFarFuture = 9'000'000'000;
constexpr int kSteps = 500;

// A query in both forms.
struct Selection {
  RgQuery Borrow() {
    borrowed.clear();
    for (const auto &[family, qualifiers] : query.columns) {
      if (qualifiers.empty())
        borrowed.push_back({Slice(family), {}});
      for (const std::string &qualifier : qualifiers)
        borrowed.push_back({Slice(family), Slice(qualifier)});
    }
    RgQuery result = rg_query_default();
    result.columns = borrowed.data();
    result.n_columns = borrowed.size();
    result.time = query.time;
    result.max_versions = query.max_versions;
    if (query.filter) {
      filter.reset(rg_filter_parse_text(Slice(query.filter->text), nullptr), rg_filter_unref);
      EXPECT_TRUE(result.filter = filter.get()) << query.filter->text;
    }
    return result;
  }

  Query query;
  std::shared_ptr<RgFilter> filter;
  std::vector<RgColumn> borrowed;
};

// A scanner takes its snapshots during its fetches, so each row must be as it was at one of them.
struct OpenScan {
  std::unique_ptr<RgScanner, void (*)(RgScanner *)> scanner{nullptr, rg_scanner_free};
  Selection selection;
  std::vector<std::string> keys;  // within its bounds, in its order
  std::map<std::string, std::vector<Cells>> allowed;
  Rows rows;
};

class Trial {
 public:
  explicit Trial(unsigned seed) : rng_(seed), store_(dir_.path(), Options()) {
    families_ = {{"a", RandomRules()}, {"a1", RandomRules()}, {"b", RandomRules()}};
    std::map<std::string, Settings> settings = Schema();
    settings["b"]["COMPRESSION"] = rng_.OneIn(3) ? "SNAPPY" : "NONE";
    Tick();
    EXPECT_OK(store_.Create("t", settings));
    while (rows_.size() < 24)
      rows_.emplace(RandomKey(), &families_);
  }

  ~Trial() { rg_clock_stop_at(0); }

  void Step() {
    Tick();
    size_t dice = rng_.Below(100);
    if (dice < 55)
      WriteBatch();
    else if (dice < 70)
      Get();
    else if (dice < 92)
      AdvanceScan();
    else if (dice < 98)
      Rebalance();
    else if (rng_.OneIn(2))
      HeatRow();
    else if (rng_.OneIn(3))
      CompareCopies();
    else
      Reopen();
  }

  void Finish() {
    Reopen();
    CompareCopies();
  }

 private:
  std::map<std::string, Settings> Schema() const {
    std::map<std::string, Settings> settings;
    for (const auto &[name, rules] : families_)
      settings[name] = rules.AsSettings();
    return settings;
  }

  RgLocalOptions Options() {
    RgLocalOptions options = TestStore::Tiny();
    options.page_bytes = rng_.Pick<gsize>({16, 64, 200, 4096});
    options.region_max_bytes = rng_.Pick<guint64>({2000, 8000});
    return options;
  }

  Rules RandomRules() {
    Rules rules{rng_.Pick<int>({1, 1, 3, 100}), 0, RG_TTL_FOREVER,
                rng_.Pick<std::string>({"FALSE", "FALSE", "FALSE", "TRUE", "TTL"}), rng_.OneIn(3)};
    if (rng_.OneIn(2)) {
      rules.ttl_s = rng_.Pick<gint64>({1, 8});
      rules.min_versions = std::min(rules.versions, static_cast<int>(rng_.Below(3)));
    }
    return rules;
  }

  void Tick() { rg_clock_stop_at(now_ += rng_.OneIn(100) ? 3000 : 1 + static_cast<gint64>(rng_.Below(40))); }

  std::string RandomKey() {
    std::string key(1 + rng_.Below(3), 0);
    for (char &byte : key)
      byte = "\0\1r\xFF"[rng_.Below(4)];
    return key;
  }

  // Some rows are much busier than others, and so grow wide.
  std::string RandomRow() { return std::next(rows_.begin(), rng_.Below(rng_.OneIn(3) ? 3 : 24) * 7 % 24)->first; }
  std::string RandomFamily() { return std::next(families_.begin(), rng_.Below(families_.size()))->first; }

  std::string RandomQualifier() {
    static const std::vector<std::string> common = {"", "\0"s, "q", "q\0"s, "\xFF"};
    return rng_.OneIn(4) ? "q" + std::to_string(rng_.Below(30)) : rng_.Pick(common);
  }

  std::string RandomValue() {
    return std::string(rng_.OneIn(30) ? 300 : rng_.Pick<size_t>({0, 1, 8, 8, 8}), "abc"[rng_.Below(3)]);
  }

  // Coarse, so that markers and puts often meet.
  gint64 RandomTime() {
    if (rng_.OneIn(40))
      return rng_.OneIn(2) ? 0 : kFarFuture + static_cast<gint64>(rng_.Below(3));
    return ((now_ - 1) / 400 - static_cast<gint64>(rng_.Below(8))) * 400;
  }

  Cell RandomCell(bool may_use_now) {
    Cell cell{RandomFamily(), RandomQualifier(), "", may_use_now && rng_.OneIn(2) ? RG_NOW : RandomTime()};
    if (!rng_.OneIn(7)) {
      cell.value = RandomValue();
      cell.ttl_ms = rng_.OneIn(10) ? static_cast<gint64>(rng_.Below(3000)) : -1;
      return cell;
    }
    cell.type = rng_.Pick<RgCellType>({RG_CELL_DELETE_VERSION, RG_CELL_DELETE_VERSION, RG_CELL_DELETE_VERSION,
                                       RG_CELL_DELETE_COLUMN, RG_CELL_DELETE_COLUMN, RG_CELL_DELETE_FAMILY_VERSION,
                                       rng_.OneIn(3) ? RG_CELL_DELETE_ROW : RG_CELL_DELETE_FAMILY});
    if (cell.type != RG_CELL_DELETE_VERSION && cell.type != RG_CELL_DELETE_COLUMN)
      cell.qualifier = "";
    return cell;
  }

  Mutation RandomMutation(const std::string &row, bool may_use_now) {
    Mutation mutation{row, {}, std::nullopt};
    if (rng_.OneIn(5))
      mutation.condition = {RandomFamily(), RandomQualifier(), RgCompareOp(rng_.Below(6)), RandomValue()};
    if (may_use_now && rng_.OneIn(5)) {
      RgCellType type = rng_.OneIn(3) ? RG_CELL_APPEND : RG_CELL_INCREMENT;
      mutation.cells = {
          {RandomFamily(), RandomQualifier(), "\x7F\0\0\0\0\0\0\1"s, rng_.OneIn(4) ? RandomTime() : RG_NOW, type}};
      if (rng_.OneIn(3))
        mutation.time = RandomRange();
      return mutation;
    }
    mutation.puts_follow_deletes = !may_use_now && rng_.OneIn(2);
    for (size_t count = 1 + rng_.Below(rng_.OneIn(10) ? 50 : 4); count > 0; count--)
      mutation.cells.push_back(RandomCell(may_use_now));
    return mutation;
  }

  RgTimeRange RandomRange() {
    auto [min, max] = std::minmax({rng_.OneIn(2) ? 0 : RandomTime(), RandomTime() + 1});
    return {min, max};
  }

  CellFilter RandomFilter() {
    std::string value = RandomValue(), name = "q" + std::to_string(rng_.Below(4)), family = RandomFamily();
    gint64 time = RandomTime();
    switch (rng_.Below(7)) {
      case 0:
        return {"ValueFilter(>=, 'binary:" + value + "')", [=](const Cell &cell) { return cell.value >= value; }};
      case 1:
        return {"ColumnPrefixFilter('" + name + "')",
                [=](const Cell &cell) { return cell.qualifier.rfind(name, 0) == 0; }};
      case 2:
        return {"QualifierFilter(<, 'binary:" + name + "')", [=](const Cell &cell) { return cell.qualifier < name; }};
      case 3:
        return {"FamilyFilter(!=, 'binary:" + family + "')", [=](const Cell &cell) { return cell.family != family; }};
      case 4:
        return {"TimestampsFilter(" + std::to_string(time) + ")",
                [=](const Cell &cell) { return cell.timestamp == time; }};
      default:
        CellFilter a = RandomFilter(), b = RandomFilter();
        bool both = rng_.OneIn(2);
        return {"(" + a.text + (both ? ") AND (" : ") OR (") + b.text + ")", [=](const Cell &cell) {
                  return both ? a.passes(cell) && b.passes(cell) : a.passes(cell) || b.passes(cell);
                }};
    }
  }

  Query RandomQuery() {
    Query query;
    for (size_t count = rng_.OneIn(2) ? rng_.Below(4) : 0; count > 0; count--) {
      std::vector<std::string> &qualifiers = query.columns[RandomFamily()];
      for (size_t n = rng_.Below(4); n > 0; n--)
        qualifiers.push_back(RandomQualifier());
    }
    if (rng_.OneIn(3))
      query.time = RandomRange();
    if (rng_.OneIn(3))
      query.filter = RandomFilter();
    query.max_versions = rng_.Pick<int>({1, 2, G_MAXINT32});
    return query;
  }

  // A raw read with the clock turned back shows all that is stored, because nothing has expired yet.
  Cells Stored(TestStore &store, const std::string &table, const std::string &row) const {
    RgQuery raw = Selection().Borrow();
    raw.raw = TRUE;
    Cells stored;
    rg_clock_stop_at(1);
    EXPECT_OK(store.Get(table, row, &stored, raw));
    rg_clock_stop_at(now_);
    return stored;
  }

  void Follow(const std::string &row, bool compacted) {
    EXPECT_TRUE(rows_.at(row).Follow(Stored(store_, "t", row), now_, compacted))
        << "in row " << testing::PrintToString(row);
  }

  void FollowAll(bool compacted) {
    for (const auto &row : rows_)
      Follow(row.first, compacted);
  }

  void ExpectOutcome(const Mutation &mutation, const RgMutation &actual) {
    Outcome expected = rows_.at(mutation.row).Apply(mutation, now_);
    EXPECT_EQ(actual.applied, expected.applied);
    EXPECT_EQ(actual.error != nullptr, expected.refused);
    Cells computed;
    for (guint i = 0; actual.result && i < actual.result->n_cells; i++)
      computed.push_back(Cell::Of(actual.result->cells[i]));
    EXPECT_EQ(computed, expected.computed);
  }

  void WriteBatch() {
    std::deque<Mutation> mutations;
    std::deque<RgCondition> conditions;
    std::set<std::string> touched;
    g_auto(RgBatch) batch{};
    for (size_t count = rng_.OneIn(4) ? 8 : 1; count > 0; count--) {
      std::string row = RandomRow();
      const Mutation &mutation = mutations.emplace_back(RandomMutation(row, touched.insert(row).second));
      RgMutation *added = rg_batch_add_row(&batch, Slice(mutation.row));
      added->time = &mutation.time;
      added->puts_follow_deletes = mutation.puts_follow_deletes;
      if (const auto &wanted = mutation.condition) {
        RgCondition &condition = conditions.emplace_back();
        condition.column = {Slice(wanted->family), Slice(wanted->qualifier)};
        condition.op = wanted->op;
        condition.value = Slice(wanted->value);
        added->condition = &condition;
      }
      for (const Cell &cell : mutation.cells) {
        RgCell borrowed = cell.Borrow();
        rg_batch_add_cell(&batch, &borrowed);
      }
    }
    rg_store_write(store_.get(), rg_slice_of_text("t"), &batch, nullptr);
    for (size_t i = 0; i < mutations.size(); i++)
      ExpectOutcome(mutations[i], batch.mutations[i]);
    for (const std::string &row : touched)
      Follow(row, false);
  }

  // Scans take other paths past an entry that has been rewritten very often.
  void HeatRow() {
    Mutation mutation{RandomRow(), {{RandomFamily(), RandomQualifier(), "hot", RG_NOW}}, std::nullopt};
    for (int i = 0; i < 310; i++) {
      rg_clock_stop_at(++now_);
      mutation.cells[0].timestamp = now_ / 400 * 400;
      Cells cells = mutation.cells;
      // A marker that hides nothing makes even a wide row's head change.
      cells.push_back({cells[0].family, "", "", 1, RG_CELL_DELETE_FAMILY_VERSION});
      ASSERT_OK(store_.Write("t", mutation.row, cells));
      rows_.at(mutation.row).Apply({mutation.row, cells, std::nullopt}, now_);
    }
    Follow(mutation.row, false);
  }

  void Get(TestStore &store, const std::string &table, const std::string &row, const ModelRow &model) {
    Selection selection{RandomQuery(), {}, {}};
    Cells cells;
    ASSERT_OK(store.Get(table, row, &cells, selection.Borrow()));
    EXPECT_EQ(cells, model.Read(selection.query, now_));
  }

  void Get() {
    std::string row = RandomRow();
    Get(store_, "t", row, rows_.at(row));
  }

  // A copy may lack only what a flush or, if `compacted`, a major compaction could have dropped.
  void ExpectCopy(TestStore &store, const std::string &table, bool compacted) {
    for (auto [row, model] : rows_) {
      EXPECT_TRUE(model.Follow(Stored(store, table, row), now_, compacted)) << "in a copy, " << table;
      Get(store, table, row, model);
    }
  }

  // As a backup does: a raw scan in pieces, written while NEW_VERSION_BEHAVIOR is off.
  void CopyRawScanTo(TestStore &other) {
    std::map<std::string, Settings> settings = Schema();
    for (auto &family : settings)
      family.second.erase("NEW_VERSION_BEHAVIOR");
    ASSERT_OK(other.Create("backup", settings));
    RgScan scan = rg_scan_default();
    scan.query.raw = TRUE;
    scan.query.max_versions = G_MAXINT32;
    scan.batch = rng_.Pick<guint>({1, 3, 20});
    g_autoptr(RgScanner) scanner = rg_store_scan(store_.get(), rg_slice_of_text("t"), &scan, nullptr);
    RgFetch fetch{};
    for (fetch.max_rows = 1; !fetch.finished;) {
      Rows piece;
      ASSERT_OK(Fetch(scanner, &fetch, &piece));
      for (const auto &[row, cells] : piece)
        ASSERT_OK(other.Write("backup", row, cells));
    }
  }

  void CompareCopies() {
    std::string clone = "clone" + std::to_string(now_);
    ASSERT_OK(store_.Snapshot(RG_SNAPSHOT_TAKE, clone, "t"));
    ASSERT_OK(store_.Snapshot(RG_SNAPSHOT_CLONE, clone, clone));
    ExpectCopy(store_, clone, true);
    TempDirectory dir;
    TestStore other(dir.path(), Options());
    CopyRawScanTo(other);
    ExpectCopy(other, "backup", false);
  }

  void Open(OpenScan &open) {
    open.selection.query = RandomQuery();
    std::string start = rng_.OneIn(2) ? RandomKey() : "", stop = rng_.OneIn(3) ? RandomKey() : "";
    RgScan scan = rg_scan_default();
    scan.start = Slice(start);
    scan.stop = Slice(stop);
    scan.start_inclusive = rng_.OneIn(2);
    scan.stop_inclusive = rng_.OneIn(2);
    scan.reversed = rng_.OneIn(2);
    scan.batch = rng_.Pick<guint>({0, 0, 2, 9});
    scan.query = open.selection.Borrow();
    open.scanner.reset(rg_store_scan(store_.get(), rg_slice_of_text("t"), &scan, nullptr));

    auto in_order = [&](const std::string &a, const std::string &b, bool inclusive) {
      return a.empty() || b.empty() || (a == b ? inclusive : (a > b) == static_cast<bool>(scan.reversed));
    };
    for (const auto &row : rows_) {
      if (in_order(start, row.first, scan.start_inclusive) && in_order(row.first, stop, scan.stop_inclusive))
        open.keys.insert(scan.reversed ? open.keys.begin() : open.keys.end(), row.first);
    }
  }

  void AdvanceScan() {
    OpenScan &open = scans_[rng_.Below(3)];
    if (!open.scanner)
      Open(open);
    auto first_due = std::find(open.keys.begin(), open.keys.end(), open.rows.empty() ? "" : open.rows.back().first);
    for (auto key = open.rows.empty() ? open.keys.begin() : first_due; key != open.keys.end(); ++key)
      open.allowed[*key].push_back(rows_.at(*key).Read(open.selection.query, now_));
    RgFetch fetch{};
    fetch.max_rows = rng_.Pick<guint>({0, 1, 3, 10});
    fetch.max_bytes = rng_.Pick<gsize>({0, 0, 500});
    ASSERT_OK(Fetch(open.scanner.get(), &fetch, &open.rows));
    if (!fetch.finished)
      return;
    auto row = open.rows.begin();
    for (const std::string &key : open.keys) {
      Cells cells = row != open.rows.end() && row->first == key ? (row++)->second : Cells();
      const std::vector<Cells> &allowed = open.allowed[key];
      EXPECT_GT(std::count(allowed.begin(), allowed.end(), cells), 0)
          << testing::PrintToString(std::tuple(key, cells, "is none of", allowed));
    }
    EXPECT_TRUE(row == open.rows.end()) << "out of place: " << testing::PrintToString(*row);
    open = OpenScan();
  }

  void Rebalance() {
    std::vector<std::string> starts = store_.RegionStarts("t");
    std::string key = RandomKey();
    size_t dice = rng_.Below(8);
    Failure failure;
    if (dice == 0)
      failure = store_.ChangeRegions("t", RG_REGION_MAJOR_COMPACT, key);
    else if (dice <= 2)
      rg_local_store_maintain(store_.get());
    else if (dice == 3)
      failure = store_.ChangeRegions("t", RG_REGION_FLUSH);
    else if (dice <= 5 && std::count(starts.begin(), starts.end(), key) == 0)
      failure = store_.ChangeRegions("t", RG_REGION_SPLIT, key);
    else if (starts.size() > 1)
      failure = store_.MergeWithNext("t", rng_.Below(starts.size() - 1));
    EXPECT_OK(failure);
    FollowAll(dice <= 2);
  }

  void Reopen() {
    for (OpenScan &open : scans_)
      open = OpenScan();
    if (rng_.OneIn(3))
      store_.Reopen();
    else
      KillAndReopen(store_);
    FollowAll(false);  // so each region replays the WAL while the clock is turned back
  }

  Rng rng_;
  gint64 now_ = kStart;
  TempDirectory dir_;
  TestStore store_;
  Families families_;
  std::map<std::string, ModelRow> rows_;
  OpenScan scans_[3];
};

TEST(Model, AgreesWithTheStore) {
  for (unsigned seed : Seeds(5)) {
    Trial trial(seed);
    for (int step = 0; step < kSteps; step++) {
      trial.Step();
      ASSERT_FALSE(HasFailure()) << "RG_SEED=" << seed << " fails at step " << step;
    }
    trial.Finish();
    ASSERT_FALSE(HasFailure()) << "RG_SEED=" << seed << " fails at the end";
  }
}

// With a clock that hardly moves, the stamps alone keep the order of the calls, also across major compactions and
// restarts.
TEST(Model, TheLaterCallWinsWithinAMillisecond) {
  for (unsigned seed : Seeds(3)) {
    Rng rng(seed);
    TempDirectory dir;
    TestStore store(dir.path());
    rg_clock_stop_at(kStart);
    ASSERT_OK(store.Create("t", {{"f", {}}, {"g", {{"VERSIONS", "3"}}}}));
    std::map<std::pair<std::string, std::string>, std::string> expected, actual;
    for (int step = 0; step < 1500 && !HasFailure(); step++) {
      Cell cell{rng.OneIn(2) ? "f" : "g", std::to_string(rng.Below(4)), std::string(40, 'a' + step % 26)};
      cell.type = rng.Pick<RgCellType>({RG_CELL_PUT, RG_CELL_PUT, RG_CELL_PUT, RG_CELL_APPEND, RG_CELL_APPEND,
                                        RG_CELL_DELETE_COLUMN, RG_CELL_DELETE_FAMILY, RG_CELL_DELETE_ROW});
      EXPECT_OK(store.Write("t", "r", {cell}));
      for (auto column = expected.begin(); column != expected.end();) {
        bool hit = cell.type == RG_CELL_DELETE_ROW ||
                   (column->first.first == cell.family &&
                    (cell.type == RG_CELL_DELETE_FAMILY || column->first.second == cell.qualifier));
        column = hit && cell.type != RG_CELL_APPEND ? expected.erase(column) : std::next(column);
      }
      if (cell.type == RG_CELL_PUT || cell.type == RG_CELL_APPEND)
        expected[{cell.family, cell.qualifier}] += cell.value;
      if (rng.OneIn(300))
        store.Reopen();
      EXPECT_OK(rng.OneIn(300) ? store.ChangeRegions("t", RG_REGION_MAJOR_COMPACT) : "");

      Cells cells;
      EXPECT_OK(store.Get("t", "r", &cells));
      actual.clear();
      for (const Cell &found : cells) {
        actual[{found.family, found.qualifier}] = found.value;
        EXPECT_LE(found.timestamp, rg_clock_now_ms() + 100);
      }
      EXPECT_EQ(actual, expected) << "RG_SEED=" << seed << " fails at step " << step;
    }
    rg_clock_stop_at(0);
  }
}

}  // namespace
