// What store/rg-store.h promises, asked of every back end.
#include <memory>
#include <random>

#include "store/filter/rg-filter.h"
#include "store/rg-alter.h"
#include "store_fixture.h"

namespace {

using namespace std::string_literals;

class StoreContract : public StoreFixture {
 protected:
  Lines Get(const char *row, const RgQuery &query) {
    Collector found;
    RgGet get = {Text(row), query, FALSE};
    EXPECT_EQ(Call(rg_store_get, Slice(table_), &get, 1, &found.sink), kOk);
    return found.cells;
  }

  int FirstFetch(const std::string &table, const RgScan &scan) {
    Collector found;
    RgFetch fetch = {};
    GError *error = nullptr;
    g_autoptr(RgScanner) scanner = rg_store_scan(store_, Slice(table), &scan, &error);
    if (scanner != nullptr)
      rg_scanner_fetch(scanner, &fetch, &found.sink, &error);
    return Code(error);
  }

  Lines RegionStarts() {
    g_autoptr(GPtrArray) regions = rg_store_list_regions(store_, Slice(table_), nullptr);
    Lines starts;
    for (guint i = 0; regions != nullptr && i < regions->len; i++)
      starts.push_back(String(rg_slice_of_bytes(static_cast<RgRegionInfo *>(regions->pdata[i])->start)));
    return starts;
  }

  int Snapshot(RgSnapshotAction action, const char *name, const std::string &table = "") {
    return Call(rg_store_change_snapshot, action, Text(name), Slice(table));
  }
};

std::string NameOf(const testing::TestParamInfo<Backend> &info) {
  return Lines{"Local", "Thrift", "Cluster"}[info.index];
}

INSTANTIATE_TEST_SUITE_P(, StoreContract, testing::Values(Backend::kLocal, Backend::kThrift, Backend::kCluster),
                         NameOf);

TEST_P(StoreContract, ScansHonourEveryKindOfBound) {
  const Lines keys = {"\0"s, "a", "a\0"s, "a\xFF", "a" + std::string(40, '\xFF'), "b", "b\0"s, "b\0\0"s, "c", "\xFF"};
  for (const std::string &key : keys) {
    Row(key);
    Cell(RG_CELL_PUT, "q");
  }
  ASSERT_EQ(Write(), kOk);
  std::mt19937 random(7);
  for (int round = 0; round < 300; round++) {
    auto bound = [&] { return random() % 5 ? keys[random() % keys.size()] : ""; };
    const std::string start = bound(), stop = bound();
    RgScan scan = rg_scan_default();
    scan.start = Slice(start);
    scan.stop = Slice(stop);
    scan.start_inclusive = random() % 2;
    scan.stop_inclusive = random() % 2;
    scan.reversed = random() % 2;
    scan.limit = random() % 4;
    Lines expected, ordered = scan.reversed ? Lines(keys.rbegin(), keys.rend()) : keys;
    for (const std::string &key : ordered) {
      bool started = start.empty() || (key == start ? scan.start_inclusive : (key > start) != scan.reversed);
      bool stopped = !stop.empty() && (key == stop ? !scan.stop_inclusive : (key > stop) != scan.reversed);
      if (started && !stopped && (scan.limit == 0 || expected.size() < scan.limit))
        expected.push_back(key);
    }
    ASSERT_EQ(Scan(scan).keys, expected) << "round " << round;
  }
}

TEST_P(StoreContract, OneBatchHoldsEveryKindOfChangeInOrder) {
  for (const char *key : {"a", "b", "c", "d"}) {
    Row(key);
    Cell(RG_CELL_PUT, "p", "old", 1);
    Cell(RG_CELL_PUT, "p", "new", 2);
    Cell(RG_CELL_PUT, "q", "x", 2);
  }
  Row("a");
  Cell(RG_CELL_DELETE_ROW, "");
  Row("b");
  Cell(RG_CELL_DELETE_VERSION, "p");
  Row("c");
  Cell(RG_CELL_DELETE_COLUMN, "p");
  Cell(RG_CELL_PUT, "r", "mixed");
  Row("d");
  Cell(RG_CELL_APPEND, "q", "y");
  const RgCondition holds = {{Text("f"), Text("q")}, RG_COMPARE_EQUAL, Text("xy"), nullptr};
  const RgCondition fails = {holds.column, RG_COMPARE_EQUAL, {}, nullptr};
  Row("d")->condition = &holds;
  Cell(RG_CELL_PUT, "p", "checked");
  Row("d")->condition = &fails;
  Cell(RG_CELL_DELETE_FAMILY, "");
  Row("e");
  rg_batch_add_increment(&batch_, holds.column, 0x3132333435363738);
  ASSERT_EQ(Write(), kOk);

  EXPECT_EQ(Scan().cells, (Lines{"b p=old", "b q=x", "c q=x", "c r=mixed", "d p=checked", "d q=xy", "e q=12345678"}));
  EXPECT_EQ(String(batch_.mutations[7].result->cells[0].value), "xy");
  EXPECT_TRUE(batch_.mutations[8].applied);
  EXPECT_FALSE(batch_.mutations[9].applied);

  g_autoptr(RgFilter) filter = rg_filter_parse_text(Text("ValueFilter(=, 'binary:x')"), nullptr);
  RgGet gets[] = {{Text("a"), rg_query_default(), FALSE},
                  {Text("b"), rg_query_default(), TRUE},
                  {Text("c"), rg_query_default(), FALSE}};
  gets[2].query.filter = filter;
  Collector found;
  ASSERT_TRUE(rg_store_get(store_, Slice(table_), gets, 3, &found.sink, nullptr));
  EXPECT_EQ(found.keys, (Lines{"a", "b", "c"}));
  EXPECT_EQ(found.cells, (Lines{"b p=old", "c q=x"}));
}

TEST_P(StoreContract, AnUnknownFamilyFailsOnlyItsRow) {
  for (const char *family : {"f", "nope", "f"}) {
    Row(std::to_string(batch_.n_mutations));
    Cell(RG_CELL_PUT, "q", "v", RG_NOW, family);
  }
  EXPECT_EQ(Write(), RG_ERROR_NO_SUCH_FAMILY);
  EXPECT_TRUE(batch_.mutations[0].applied && batch_.mutations[2].applied);
  EXPECT_NE(batch_.mutations[1].error, nullptr);
  EXPECT_EQ(Scan().keys, (Lines{"0", "2"}));
}

TEST_P(StoreContract, TableErrorsKeepTheirCodes) {
  Row("a");
  Cell(RG_CELL_PUT, "q");
  EXPECT_EQ(Change(RG_TABLE_ENABLE), RG_ERROR_TABLE_NOT_DISABLED);
  EXPECT_EQ(Change(RG_TABLE_DELETE), RG_ERROR_TABLE_NOT_DISABLED);
  EXPECT_EQ(Change(RG_TABLE_DISABLE), kOk);
  EXPECT_EQ(Change(RG_TABLE_DISABLE), RG_ERROR_TABLE_NOT_ENABLED);
  EXPECT_EQ(Write(), RG_ERROR_TABLE_NOT_ENABLED);

  g_autoptr(RgSchema) schema = rg_store_describe_table(store_, Slice(table_), nullptr);
  EXPECT_FALSE(schema->enabled);
  EXPECT_STREQ(rg_settings_get_text(rg_schema_find_family(schema, Text("f"))->attributes, "VERSIONS"), "3");
  GError *exists = nullptr, *missing = nullptr, *no_regions = nullptr;
  rg_store_create_table(store_, schema, nullptr, 0, &exists);
  rg_store_write(store_, Text("no_such_table"), &batch_, &missing);
  rg_store_list_regions(store_, Text("no_such_table"), &no_regions);
  EXPECT_EQ(Code(exists), RG_ERROR_TABLE_EXISTS);
  EXPECT_EQ(Code(missing), RG_ERROR_TABLE_NOT_FOUND);
  EXPECT_EQ(Code(no_regions), RG_ERROR_TABLE_NOT_FOUND);
}

TEST_P(StoreContract, AFailedIncrementLeavesTheRestOfItsBatchApplied) {
  PutRows({"a"});
  for (const char *key : {"0", "a", "c"}) {
    Row(key);
    rg_batch_add_increment(&batch_, {Text("f"), Text("q")}, 0x3132333435363738);
  }
  EXPECT_EQ(Write(), RG_ERROR_DO_NOT_RETRY);
  EXPECT_TRUE(batch_.mutations[0].applied && !batch_.mutations[1].applied && batch_.mutations[2].applied);
  EXPECT_FALSE(rg_batch_can_repeat(&batch_));
  EXPECT_EQ(Scan().cells, (Lines{"0 q=12345678", "a q=v", "c q=12345678"}));
}

TEST_P(StoreContract, ABatchThatIsRefusedWholeWritesNothing) {
  Row("a");
  Cell(RG_CELL_PUT, "q");
  Row("c");
  Cell(RG_CELL_PUT, "q", "v", -1);
  EXPECT_EQ(Write(), RG_ERROR_ILLEGAL_ARGUMENT);
  batch_.cells[1].timestamp = 1;
  EXPECT_EQ(Call(rg_store_write, Text("no such name"), &batch_), RG_ERROR_ILLEGAL_TABLE_NAME);
  ASSERT_EQ(Change(RG_TABLE_DISABLE), kOk);
  EXPECT_EQ(Write(), RG_ERROR_TABLE_NOT_ENABLED);
  for (guint i = 0; i < batch_.n_mutations; i++)
    EXPECT_TRUE(!batch_.mutations[i].applied && batch_.mutations[i].error == nullptr);
  ASSERT_EQ(Change(RG_TABLE_ENABLE), kOk);
  EXPECT_EQ(Scan().keys, Lines{});
}

TEST_P(StoreContract, DeletesOfTheNewestVersionEachTakeOne) {
  Row("a");
  Cell(RG_CELL_PUT, "q", "1", 1);
  Cell(RG_CELL_PUT, "q", "2", 2);
  Cell(RG_CELL_PUT, "q", "3", 3);
  for (int i = 0; i < 2; i++) {
    Row("a");
    Cell(RG_CELL_DELETE_VERSION, "q");
  }
  Commit();
  EXPECT_EQ(Scan().cells, Lines{"a q=1"});
}

TEST_P(StoreContract, MarkersAndTtlsOfOneMutationAllApply) {
  Row("a");
  for (const char *qualifier : {"brief", "column", "kept", "version"})
    Cell(RG_CELL_PUT, qualifier, "v", 10);
  batch_.cells[0].has_ttl = TRUE;
  batch_.cells[0].ttl_ms = 5;
  Cell(RG_CELL_PUT, "family", "v", 3);
  Cell(RG_CELL_PUT, "family version", "v", 7);
  Cell(RG_CELL_DELETE_COLUMN, "column", "", 11);
  Cell(RG_CELL_DELETE_VERSION, "version", "", 10);
  Cell(RG_CELL_DELETE_FAMILY, "", "", 4);
  Cell(RG_CELL_DELETE_FAMILY, "", "", 2);
  Cell(RG_CELL_DELETE_FAMILY_VERSION, "", "", 7);
  Commit();
  EXPECT_EQ(Scan().cells, Lines{"a kept=v"});
}

TEST_P(StoreContract, ConditionsCompareTheirValueWithTheStoredOne) {
  PutRows({"a"});
  for (RgCompareOp op : {RG_COMPARE_LESS, RG_COMPARE_LESS_OR_EQUAL, RG_COMPARE_EQUAL, RG_COMPARE_NOT_EQUAL,
                         RG_COMPARE_GREATER_OR_EQUAL, RG_COMPARE_GREATER}) {
    for (const char *value : {"u", "v", "w", ""}) {
      const RgCondition condition = {{Text("f"), Text("q")}, op, Text(value), nullptr};
      Row("a")->condition = &condition;
      Cell(RG_CELL_PUT, "other");
      ASSERT_EQ(Write(), kOk);
      EXPECT_EQ(batch_.mutations[0].applied,
                *value ? rg_compare_op_holds(op, *value - 'v') : op == RG_COMPARE_NOT_EQUAL)
          << op << value;
      rg_batch_reset(&batch_);
    }
  }
}

TEST_P(StoreContract, QueriesSelectColumnsVersionsAndTimes) {
  Row("a");
  Cell(RG_CELL_PUT, "", "0", 1);
  Cell(RG_CELL_PUT, "p", "1", 1);
  Cell(RG_CELL_PUT, "p", "2", 2);
  Cell(RG_CELL_PUT, "q", "3", 3);
  Cell(RG_CELL_DELETE_COLUMN, "r", "", 4);
  Commit();
  RgScan scan = rg_scan_default();
  auto expect = [&](const Lines &cells) {
    EXPECT_EQ(Get("a", scan.query), cells);
    EXPECT_EQ(Scan(scan).cells, cells);
    scan = rg_scan_default();
  };
  expect({"a =0", "a p=2", "a q=3"});
  const RgColumn unnamed = {Text("f"), Text("")};
  scan.query.columns = &unnamed;
  scan.query.n_columns = 1;
  expect({"a =0"});
  scan.query.max_versions = 2;
  scan.query.time = {1, 3};
  expect({"a =0", "a p=2", "a p=1"});
  scan.query.time = {2, 2};
  expect({});

  scan.query.store_offset = scan.query.store_limit = 1;
  EXPECT_EQ(Get("a", scan.query), Lines{"a p=2"});
  scan = rg_scan_default();
  const RgFamilyTime late = {Text("f"), {3, 9}};
  scan.query.family_times = &late;
  scan.query.n_family_times = 1;
  scan.query.raw = TRUE;
  EXPECT_EQ(Scan(scan).cells, (Lines{"a q=3", "a r="}));
}

TEST_P(StoreContract, ReadsReportTheTableBeforeTheFamily) {
  RgScan scan = rg_scan_default();
  const RgColumn unknown = {Text("nope"), {}};
  scan.query.columns = &unknown;
  scan.query.n_columns = 1;
  auto expect = [&](const std::string &table, int code) {
    Collector found;
    RgGet get = {Text("a"), scan.query, FALSE};
    EXPECT_EQ(Call(rg_store_get, Slice(table), &get, 1, &found.sink), code);
    EXPECT_EQ(FirstFetch(table, scan), code);
  };
  expect("no such name", RG_ERROR_ILLEGAL_TABLE_NAME);
  expect("missing", RG_ERROR_TABLE_NOT_FOUND);
  expect("default:" + table_, RG_ERROR_NO_SUCH_FAMILY);
  ASSERT_EQ(Change(RG_TABLE_DISABLE), kOk);
  expect(table_, RG_ERROR_TABLE_NOT_ENABLED);
  scan = rg_scan_default();
  scan.even_disabled = TRUE;
  EXPECT_EQ(FirstFetch(table_, scan),
            rg_store_supports(store_, RG_STORE_DISABLED_TABLES) ? kOk : RG_ERROR_TABLE_NOT_ENABLED);
}

TEST_P(StoreContract, ABatchedScanCutsRowsIntoPieces) {
  for (const char *key : {"a", "c"}) {
    Row(key);
    for (const char *qualifier : {"1", "2", "3"})
      Cell(RG_CELL_PUT, qualifier);
  }
  Commit();
  RgScan scan = rg_scan_default();
  scan.batch = 2;
  Collector found = Scan(scan);
  EXPECT_EQ(found.keys, (Lines{"a", "a", "c", "c"}));
  EXPECT_EQ(found.partial, (std::vector<bool>{true, false, true, false}));
}

TEST_P(StoreContract, AFetchStopsAtItsLimitAndAFailedOneLeavesNoGap) {
  PutRows({"a", "b", "c", "d", "e"});
  RgScan scan = rg_scan_default();
  g_autoptr(RgScanner) scanner = rg_store_scan(store_, Slice(table_), &scan, nullptr);
  Collector found;
  RgFetch by_rows = {}, by_bytes = {}, rest = {};
  by_rows.max_rows = 2;
  by_bytes.max_bytes = 1;
  ASSERT_TRUE(rg_scanner_fetch(scanner, &by_rows, &found.sink, nullptr));
  ASSERT_TRUE(rg_scanner_fetch(scanner, &by_bytes, &found.sink, nullptr));
  EXPECT_EQ(found.keys, (Lines{"a", "b", "c"}));
  RgSink full = {[](RgSink *, const RgRow *, GError **error) { return rg_fail(error, RG_ERROR_BUSY, "full"); }};
  EXPECT_FALSE(rg_scanner_fetch(scanner, &rest, &full, nullptr));
  EXPECT_FALSE(rg_scanner_fetch(scanner, &rest, &found.sink, nullptr));
}

TEST_P(StoreContract, AScanThatFailedBeforeItReadAnythingGoesOn) {
  PutRows({"a"});
  RgScan scan = rg_scan_default();
  g_autoptr(RgScanner) scanner = rg_store_scan(store_, Slice(table_), &scan, nullptr);
  Collector found;
  RgFetch fetch = {};
  ASSERT_EQ(Change(RG_TABLE_DISABLE), kOk);
  EXPECT_FALSE(rg_scanner_fetch(scanner, &fetch, &found.sink, nullptr));
  ASSERT_EQ(Change(RG_TABLE_ENABLE), kOk);
  EXPECT_TRUE(rg_scanner_fetch(scanner, &fetch, &found.sink, nullptr));
  EXPECT_EQ(found.keys, Lines{"a"});
}

TEST_P(StoreContract, AScanReturnsEachRowOnceAcrossASplit) {
  const Lines keys = {"a", "b", "c", "d", "e"};
  PutRows(keys);
  RgScan scan = rg_scan_default();
  g_autoptr(RgScanner) scanner = rg_store_scan(store_, Slice(table_), &scan, nullptr);
  Collector found;
  RgFetch fetch = {};
  fetch.max_rows = 2;
  ASSERT_TRUE(rg_scanner_fetch(scanner, &fetch, &found.sink, nullptr));
  RgRegionChange split = {};
  split.table = Slice(table_);
  split.key = Text("d");
  ASSERT_EQ(Call(rg_store_change_regions, &split), kOk);
  while (!fetch.finished)
    ASSERT_TRUE(rg_scanner_fetch(scanner, &fetch, &found.sink, nullptr));
  EXPECT_EQ(found.keys, keys);
  EXPECT_EQ(RegionStarts(), (Lines{"", "b", "d"}));
}

TEST_P(StoreContract, TruncatingEmptiesAndEnables) {
  for (RgTableAction action : {RG_TABLE_TRUNCATE_KEEP_REGIONS, RG_TABLE_TRUNCATE}) {
    PutRows({"a", "c"});
    EXPECT_EQ(Change(action), RG_ERROR_TABLE_NOT_DISABLED);
    ASSERT_EQ(Change(RG_TABLE_DISABLE), kOk);
    ASSERT_EQ(Change(action), kOk);
    EXPECT_EQ(Scan().keys, Lines{});
    EXPECT_EQ(RegionStarts().size(), action == RG_TABLE_TRUNCATE ? 1U : 2U);
  }
}

TEST_P(StoreContract, FamiliesComeAndGoWithTheirSettings) {
  g_autoptr(RgFamily) family = rg_family_new(Text("g"), nullptr);
  rg_settings_set(family->attributes, Text("k\xFF"), Slice("v\0"s));
  rg_settings_set_text(family->configuration, "key", "value");
  g_autoptr(RgSchema) expected = rg_store_describe_table(store_, Slice(table_), nullptr);
  rg_schema_add_family(expected, rg_family_copy(family), nullptr);
  EXPECT_EQ(Change(RG_TABLE_REPLACE_FAMILY, family), RG_ERROR_INVALID_FAMILY_OPERATION);
  EXPECT_EQ(Change(RG_TABLE_ADD_FAMILY, family), kOk);
  EXPECT_EQ(Change(RG_TABLE_ADD_FAMILY, family), RG_ERROR_INVALID_FAMILY_OPERATION);
  g_autoptr(RgSchema) found = rg_store_describe_table(store_, Slice(table_), nullptr);
  EXPECT_TRUE(rg_schema_same_families(found, expected));
  PutRows({"a"});
  EXPECT_EQ(Change(RG_TABLE_DELETE_FAMILY, nullptr, "f"), kOk);
  EXPECT_EQ(Change(RG_TABLE_DELETE_FAMILY, nullptr, "f"), RG_ERROR_INVALID_FAMILY_OPERATION);
  EXPECT_EQ(Change(RG_TABLE_DELETE_FAMILY, nullptr, "g"), RG_ERROR_INVALID_FAMILY_OPERATION);
  EXPECT_EQ(Scan().keys, Lines{});
}

TEST_P(StoreContract, AlteringKeepsWhatOthersChangedMeanwhile) {
  g_autoptr(RgSchema) before = rg_store_describe_table(store_, Slice(table_), nullptr);
  g_autoptr(RgSchema) ours = rg_schema_copy(before);
  g_autoptr(RgSchema) theirs = rg_schema_copy(before);
  rg_settings_set_flag(ours->attributes, "READONLY", TRUE);
  rg_settings_set_number(rg_schema_find_family(ours, Text("f"))->attributes, "VERSIONS", 7);
  rg_settings_set_number(rg_schema_find_family(theirs, Text("f"))->attributes, "TTL", 99);
  rg_schema_add_family(theirs, rg_family_new(Text("g"), nullptr), nullptr);
  ASSERT_EQ(Call(rg_alter_table, table_.c_str(), before, theirs), kOk);
  ASSERT_EQ(Call(rg_alter_table, table_.c_str(), before, ours), kOk);
  g_autoptr(RgSchema) found = rg_store_describe_table(store_, Slice(table_), nullptr);
  rg_settings_set_number(rg_schema_find_family(theirs, Text("f"))->attributes, "VERSIONS", 7);
  EXPECT_TRUE(rg_schema_same_families(found, theirs));
  Row("a");
  Cell(RG_CELL_PUT, "q");
  EXPECT_EQ(Write(), RG_ERROR_DO_NOT_RETRY);
}

TEST_P(StoreContract, AlteringSetsAndRemovesOnlyItsOwnAttributes) {
  g_autoptr(RgSchema) plain = rg_store_describe_table(store_, Slice(table_), nullptr);
  g_autoptr(RgSchema) ours = rg_schema_copy(plain);
  g_autoptr(RgSchema) theirs = rg_schema_copy(plain);
  rg_settings_set_text(ours->attributes, "OURS", "1");
  rg_settings_set_text(theirs->attributes, "THEIRS", "2");
  ASSERT_EQ(Call(rg_alter_table, table_.c_str(), plain, theirs), kOk);
  for (bool adds : {true, false}) {
    ASSERT_EQ(Call(rg_alter_table, table_.c_str(), adds ? plain : ours, adds ? ours : plain), kOk);
    g_autoptr(RgSchema) found = rg_store_describe_table(store_, Slice(table_), nullptr);
    EXPECT_STREQ(rg_settings_get_text(found->attributes, "OURS"), adds ? "1" : nullptr);
    EXPECT_STREQ(rg_settings_get_text(found->attributes, "THEIRS"), "2");
  }
}

TEST_P(StoreContract, NamespacesKeepTheirSettingsAndTheirTables) {
  g_autoptr(RgNamespace) space = rg_namespace_new(Text("space"), nullptr);
  g_autoptr(RgSchema) schema = rg_schema_new(Text("space:t"), nullptr);
  rg_schema_add_family(schema, rg_family_new(Text("f"), nullptr), nullptr);
  EXPECT_EQ(Call(rg_store_create_table, schema, nullptr, 0), RG_ERROR_NAMESPACE_NOT_FOUND);
  EXPECT_EQ(Call(rg_store_replace_namespace, space), RG_ERROR_NAMESPACE_NOT_FOUND);
  EXPECT_EQ(Call(rg_store_create_namespace, space), kOk);
  EXPECT_EQ(Call(rg_store_create_namespace, space), RG_ERROR_NAMESPACE_EXISTS);
  rg_settings_set_text(space->configuration, "owner", "us");
  EXPECT_EQ(Call(rg_store_replace_namespace, space), kOk);
  g_autoptr(RgNamespace) found = rg_store_describe_namespace(store_, Text("space"), nullptr);
  EXPECT_STREQ(rg_settings_get_text(found->configuration, "owner"), "us");
  EXPECT_EQ(Call(rg_store_create_table, schema, nullptr, 0), kOk);
  EXPECT_EQ(Call(rg_store_delete_namespace, Text("space")), RG_ERROR_CONSTRAINT);
  EXPECT_EQ(Call(rg_store_delete_namespace, Text("other")), RG_ERROR_NAMESPACE_NOT_FOUND);
}

TEST_P(StoreContract, ASnapshotKeepsItsMoment) {
  PutRows({"a"});
  ASSERT_EQ(Snapshot(RG_SNAPSHOT_TAKE, "s", table_), kOk);
  PutRows({"c"});
  EXPECT_EQ(Snapshot(RG_SNAPSHOT_TAKE, "s", table_), RG_ERROR_SNAPSHOT_EXISTS);
  EXPECT_EQ(Snapshot(RG_SNAPSHOT_TAKE, "other", "missing"), RG_ERROR_TABLE_NOT_FOUND);
  EXPECT_EQ(Snapshot(RG_SNAPSHOT_CLONE, "s", table_), RG_ERROR_TABLE_EXISTS);
  EXPECT_EQ(Snapshot(RG_SNAPSHOT_RESTORE, "s"), RG_ERROR_TABLE_NOT_DISABLED);
  ASSERT_EQ(Change(RG_TABLE_DISABLE), kOk);
  ASSERT_EQ(Snapshot(RG_SNAPSHOT_RESTORE, "s"), kOk);
  ASSERT_EQ(Change(RG_TABLE_ENABLE), kOk);
  EXPECT_EQ(Scan().keys, Lines{"a"});
  g_autoptr(GPtrArray) snapshots = rg_store_list_snapshots(store_, nullptr);
  ASSERT_EQ(snapshots->len, 1U);
  EXPECT_EQ(static_cast<RgSnapshotInfo *>(snapshots->pdata[0])->table, table_);
  EXPECT_EQ(Snapshot(RG_SNAPSHOT_DELETE, "s"), kOk);
  EXPECT_EQ(Snapshot(RG_SNAPSHOT_DELETE, "s"), RG_ERROR_SNAPSHOT_NOT_FOUND);
  EXPECT_EQ(Snapshot(RG_SNAPSHOT_CLONE, "s", "clone"), RG_ERROR_SNAPSHOT_NOT_FOUND);
}

TEST_P(StoreContract, ASnapshotIsReadOnlyThroughItsOwnTable) {
  PutRows({"a"});
  ASSERT_EQ(Snapshot(RG_SNAPSHOT_TAKE, "s", table_), kOk);
  PutRows({"c"});
  RgScan scan = rg_scan_default();
  scan.snapshot = Text("s");
  if (GetParam() == Backend::kCluster) {
    EXPECT_EQ(FirstFetch(table_, scan), RG_ERROR_UNSUPPORTED);
    return;
  }
  EXPECT_EQ(Scan(scan).keys, Lines{"a"});
  EXPECT_EQ(FirstFetch("other", scan), RG_ERROR_SNAPSHOT_NOT_FOUND);
  g_autoptr(GPtrArray) regions = nullptr;
  EXPECT_EQ(rg_store_get_snapshot_layout(store_, Text("s"), Text("other"), &regions, nullptr), nullptr);
  g_autoptr(RgSchema) found = rg_store_get_snapshot_layout(store_, Text("s"), Slice(table_), &regions, nullptr);
  g_autoptr(RgSchema) expected = rg_store_describe_table(store_, Slice(table_), nullptr);
  EXPECT_TRUE(rg_schema_same_families(found, expected));
  EXPECT_EQ(regions->len, 2U);
}

TEST_P(StoreContract, ASnapshotKeepsItsOptions) {
  RgSnapshotOptions options = {};
  options.ttl_s = 5000;
  options.created_ms = g_get_real_time() / 1000 - 9000;
  options.type = RG_SNAPSHOT_SKIP_FLUSH;
  options.max_file_bytes = 1 << 30;
  ASSERT_EQ(Call(rg_store_change_snapshot_with, RG_SNAPSHOT_TAKE, Text("s"), Slice(table_), &options), kOk);
  g_autoptr(RgSnapshotInfo) found = rg_store_describe_snapshot(store_, Text("s"), nullptr);
  EXPECT_EQ(found->ttl_s, options.ttl_s);
  EXPECT_EQ(found->created_ms, options.created_ms);
  EXPECT_EQ(found->type, options.type);
  EXPECT_EQ(found->max_file_bytes, options.max_file_bytes);
}

TEST_P(StoreContract, ASwitchTellsWhatItWasAndIsObeyed) {
  RgRegionChange split = {};
  split.table = Slice(table_);
  split.key = Text("d");
  for (gboolean on : {0, 1}) {
    gboolean state = on;
    ASSERT_EQ(Call(rg_store_set_switch, RG_SWITCH_SPLIT, on, &state), kOk);
    EXPECT_EQ(state, !on);
    ASSERT_EQ(Call(rg_store_get_switch, RG_SWITCH_SPLIT, &state), kOk);
    EXPECT_EQ(state, on);
    EXPECT_EQ(Call(rg_store_change_regions, &split) == kOk, on);
  }
}

TEST_P(StoreContract, RegionsAreTruncatedMergedAndCompacted) {
  PutRows({"a", "c", "e"});
  RgRegionChange change = {};
  change.table = Slice(table_);
  change.key = Text("d");
  ASSERT_EQ(Call(rg_store_change_regions, &change), kOk);
  auto region = [&](guint index) {
    g_autoptr(GPtrArray) regions = rg_store_list_regions(store_, Slice(table_), nullptr);
    return std::unique_ptr<RgRegionInfo, void (*)(RgRegionInfo *)>(
        static_cast<RgRegionInfo *>(g_ptr_array_steal_index(regions, index)), rg_region_info_free);
  };
  auto name = [&](guint index) { return rg_arena_copy(&batch_.arena, rg_slice_of_bytes(region(index)->name)); };
  change.key = {};
  change.action = RG_REGION_TRUNCATE;
  change.region = name(1);
  ASSERT_EQ(Call(rg_store_change_regions, &change), kOk);
  EXPECT_EQ(Scan().keys, (Lines{"a", "e"}));

  const RgSlice middle = name(1);
  change.action = RG_REGION_MERGE;
  change.region = name(2);
  change.other = name(0);
  change.more = &middle;
  change.n_more = 1;
  ASSERT_EQ(Call(rg_store_change_regions, &change), kOk);
  EXPECT_EQ(RegionStarts(), Lines{""});

  const gint64 before_ms = g_get_real_time() / 1000;
  change = {};
  change.action = RG_REGION_MAJOR_COMPACT;
  change.table = Slice(table_);
  ASSERT_EQ(Call(rg_store_change_regions, &change), kOk);
  if (GetParam() != Backend::kCluster) {  // HBase's list of regions does not tell
    EXPECT_GE(region(0)->compacted_ms, before_ms);
  }
}

}  // namespace
