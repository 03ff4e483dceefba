#include "test_store.h"

#include <unistd.h>

#include <filesystem>
#include <numeric>

namespace {

struct Collector : RgSink {
  explicit Collector(Rows *into) : RgSink{Take}, rows(into) {}

  static gboolean Take(RgSink *sink, const RgRow *row, GError **) {
    Rows &rows = *static_cast<Collector *>(sink)->rows;
    if (rows.empty() || rows.back().first != Text(row->key))
      rows.emplace_back(Text(row->key), Cells());
    for (guint i = 0; i < row->n_cells; i++)
      rows.back().second.push_back(Cell::Of(row->cells[i]));
    return TRUE;
  }

  Rows *rows;
};

const RgRegionInfo &RegionAt(const GPtrArray *regions, size_t index) {
  return *static_cast<const RgRegionInfo *>(regions->pdata[index]);
}

}  // namespace

Cell Cell::Of(const RgCell &cell) {
  return {Text(cell.family), Text(cell.qualifier),           Text(cell.value), cell.timestamp,
          cell.type,         cell.has_ttl ? cell.ttl_ms : -1};
}

RgCell Cell::Borrow() const {
  return {Slice(family), Slice(qualifier), Slice(value), timestamp, ttl_ms, ttl_ms >= 0, type};
}

bool Cell::operator==(const Cell &other) const {
  return timestamp == other.timestamp && type == other.type && ttl_ms == other.ttl_ms && family == other.family &&
         qualifier == other.qualifier && value == other.value;
}

std::ostream &operator<<(std::ostream &out, const Cell &cell) {
  return out << "\n  " << cell.family << ":" << testing::PrintToString(cell.qualifier) << " @" << cell.timestamp
             << " type " << cell.type << " ttl " << cell.ttl_ms << " " << testing::PrintToString(cell.value);
}

std::vector<unsigned> Seeds(unsigned usual_count) {
  if (const char *seed = g_getenv("RG_SEED"))
    return {static_cast<unsigned>(std::stoul(seed))};
  std::vector<unsigned> seeds(g_getenv("RG_SEEDS") ? std::stoul(g_getenv("RG_SEEDS")) : usual_count);
  std::iota(seeds.begin(), seeds.end(), 1);
  return seeds;
}

TempDirectory::TempDirectory() {
  path_ = std::string(access("/dev/shm", W_OK) == 0 ? "/dev/shm" : g_get_tmp_dir()) + "/rowgate-test-XXXXXX";
  if (g_mkdtemp(path_.data()) == nullptr)
    throw std::runtime_error("cannot create " + path_);
}

TempDirectory::~TempDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Failure Fetch(RgScanner *scanner, RgFetch *fetch, Rows *rows) {
  Collector sink(rows);
  return Try([&](GError **error) { return rg_scanner_fetch(scanner, fetch, &sink, error); });
}

RgLocalOptions TestStore::Tiny() {
  RgLocalOptions options{};
  options.memory_bytes = RG_MIN_MEMORY_BYTES;
  options.page_bytes = 128;
  options.manual = TRUE;
  return options;
}

TestStore::TestStore(std::string dir, RgLocalOptions options) : dir_(std::move(dir)), options_(options) {
  // The store logs each fault, and the tests cause thousands.
  static const guint quiet G_GNUC_UNUSED = g_log_set_handler(
      nullptr, static_cast<GLogLevelFlags>(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_MESSAGE),
      [](const char *, GLogLevelFlags, const char *, gpointer) {}, nullptr);
  Reopen();
}

void TestStore::Reopen() {
  Close();
  g_autoptr(GError) error = nullptr;
  store_ = rg_local_store_open(dir_.c_str(), &options_, &error);
  if (store_ == nullptr)
    throw std::runtime_error(error->message);
}

void TestStore::Close() {
  if (store_ != nullptr)
    rg_store_free(std::exchange(store_, nullptr));
}

Failure TestStore::Create(const std::string &table, const std::map<std::string, Settings> &families,
                          const std::vector<std::string> &split_keys, const Settings &attributes) {
  g_autoptr(RgSchema) schema = rg_schema_new(Slice(table), nullptr);
  for (const auto &[key, value] : attributes)
    rg_settings_set(schema->attributes, Slice(key), Slice(value));
  for (const auto &[name, settings] : families) {
    RgFamily *family = rg_family_new(Slice(name), nullptr);
    for (const auto &[key, value] : settings)
      rg_settings_set(family->attributes, Slice(key), Slice(value));
    rg_schema_add_family(schema, family, nullptr);
  }
  std::vector<RgSlice> keys(split_keys.size());
  std::transform(split_keys.begin(), split_keys.end(), keys.begin(), Slice);
  return Try([&](GError **error) { return rg_store_create_table(store_, schema, keys.data(), keys.size(), error); });
}

Failure TestStore::Change(const std::string &table, RgTableAction action) {
  RgTableChange change{};
  change.action = action;
  return Try([&](GError **error) { return rg_store_change_table(store_, Slice(table), &change, error); });
}

Failure TestStore::Snapshot(RgSnapshotAction action, const std::string &snapshot, const std::string &table) {
  return Try(
      [&](GError **error) { return rg_store_change_snapshot(store_, action, Slice(snapshot), Slice(table), error); });
}

Failure TestStore::Write(const std::string &table, const std::string &row, const Cells &cells, bool sync) {
  g_auto(RgBatch) batch{};
  batch.sync = sync;
  rg_batch_add_row(&batch, Slice(row));
  for (const Cell &cell : cells) {
    RgCell borrowed = cell.Borrow();
    rg_batch_add_cell(&batch, &borrowed);
  }
  return Try([&](GError **error) { return rg_store_write(store_, Slice(table), &batch, error); });
}

Failure TestStore::Get(const std::string &table, const std::string &row, Cells *cells, const RgQuery &query) {
  Rows rows;
  Collector sink(&rows);
  RgGet get{Slice(row), query, FALSE};
  Failure failure = Try([&](GError **error) { return rg_store_get(store_, Slice(table), &get, 1, &sink, error); });
  *cells = rows.empty() ? Cells() : std::move(rows[0].second);
  return failure;
}

Failure TestStore::Scan(const std::string &table, Rows *rows, const RgScan &scan) {
  rows->clear();
  g_autoptr(RgScanner) scanner = rg_store_scan(store_, Slice(table), &scan, nullptr);
  RgFetch fetch{};
  return Fetch(scanner, &fetch, rows);
}

Failure TestStore::ChangeRegions(const std::string &table, RgRegionAction action, const std::string &key) {
  RgRegionChange change{action, Slice(table), {}, {}, Slice(key), FALSE, nullptr, 0};
  return Try([&](GError **error) { return rg_store_change_regions(store_, &change, error); });
}

Failure TestStore::MergeWithNext(const std::string &table, size_t index) {
  g_autoptr(GPtrArray) regions = rg_store_list_regions(store_, Slice(table), nullptr);
  if (regions == nullptr || index + 1 >= regions->len)
    return "there is no next region";
  RgRegionChange change{RG_REGION_MERGE,
                        Slice(table),
                        rg_slice_of_bytes(RegionAt(regions, index).name),
                        rg_slice_of_bytes(RegionAt(regions, index + 1).name),
                        {},
                        FALSE,
                        nullptr,
                        0};
  return Try([&](GError **error) { return rg_store_change_regions(store_, &change, error); });
}

std::vector<std::string> TestStore::RegionStarts(const std::string &table) {
  g_autoptr(GPtrArray) regions = rg_store_list_regions(store_, Slice(table), nullptr);
  std::vector<std::string> starts;
  std::string end;
  for (guint i = 0; i < regions->len; i++) {
    starts.push_back(Text(rg_slice_of_bytes(RegionAt(regions, i).start)));
    EXPECT_EQ(starts.back(), end);
    end = Text(rg_slice_of_bytes(RegionAt(regions, i).end));
    EXPECT_TRUE(i + 1 == regions->len ? end.empty() : end > starts.back());
  }
  return starts;
}
