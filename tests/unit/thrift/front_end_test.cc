// Streamed rows against the generated readers, so that the IDL stays the authority; and the scanner leases.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "server/scanners/rg-scan-reply.h"
#include "server/thrift/rg-result.h"
#include "server/thrift/v1/rg-thrift1-private.h"
#include "store/rg-backend.h"

namespace {

RgSlice Slice(const std::string &text) {
  return rg_slice(text.data(), text.size());
}

std::string Text(RgSlice bytes) {
  return {reinterpret_cast<const char *>(bytes.data), bytes.len};
}

std::string Text(const GByteArray *array) {
  return Text(rg_slice_of_array(array));
}

template <typename T>
T *At(GPtrArray *list, guint index) {
  return static_cast<T *>(list->pdata[index]);
}

// A random row in storage order, with the families and bytes for which Java's order differs.
class Streamed : public testing::TestWithParam<std::tuple<bool, int>> {
 protected:
  void SetUp() override {
    std::mt19937_64 random(std::get<1>(GetParam()));
    const std::string alphabet = random() % 2 ? std::string("ab") : std::string("\0a\x7f\x80\xff", 5);
    for (const char *family : {"a", "a1", "\xc3\xa9"}) {
      for (auto n = random() % 2 * (random() % 400); n > 0; n--) {
        std::string qualifier(random() % 12, 0);
        std::generate(qualifier.begin(), qualifier.end(), [&] { return alphabet[random() % alphabet.size()]; });
        columns_[family][qualifier] = std::string(random() % 200, 'v');
      }
    }
    columns_["a"]["q"] = "";
    for (const auto &[family, qualifiers] : columns_) {
      for (const auto &[qualifier, value] : qualifiers)
        cells_.push_back({Slice(family), Slice(qualifier), Slice(value), static_cast<gint64>(random() >> 1),
                          static_cast<gint64>(random()), random() % 2 == 0, RG_CELL_PUT});
    }
    row_ = {rg_slice_of_text("key"), cells_.data(), static_cast<guint>(cells_.size()), random() % 2 == 0};
  }

  RgWireReader Put(RgPutRow put) {
    bool compact = std::get<0>(GetParam());
    bytes_.resize(rg_row_max_encoded_size(&row_));
    guint8 *at = bytes_.data();
    put(&at, compact, &row_);
    EXPECT_LE(static_cast<gsize>(at - bytes_.data()), bytes_.size());
    return rg_wire_reader(bytes_.data(), at - bytes_.data(), compact);
  }

  template <typename T>
  T *Read(RgPutRow put, GType type) {
    RgWireReader in = Put(put);
    gpointer object = rg_generated_read(&in, type, nullptr);
    EXPECT_EQ(in.at, in.end);
    return static_cast<T *>(object);
  }

  static std::string Name(const RgCell &cell) { return Text(cell.family) + ":" + Text(cell.qualifier); }

  template <typename T>
  static void ExpectCell(const T *read, const RgCell &cell) {
    ASSERT_NE(read, nullptr);
    EXPECT_EQ(Text(read->value), Text(cell.value));
    EXPECT_EQ(read->timestamp, cell.timestamp);
  }

  std::map<std::string, std::map<std::string, std::string>> columns_;
  std::vector<RgCell> cells_;
  RgRow row_ = {};
  std::vector<guint8> bytes_;
};

INSTANTIATE_TEST_SUITE_P(, Streamed, testing::Combine(testing::Bool(), testing::Range(0, 8)));

TEST_P(Streamed, Thrift1) {
  RG_AUTO_OBJECT auto *mapped = Read<Hb1TRowResult>(rg_thrift1_put_row, HB1_TYPE_T_ROW_RESULT);
  RG_AUTO_OBJECT auto *sorted = Read<Hb1TRowResult>(rg_thrift1_put_sorted_row, HB1_TYPE_T_ROW_RESULT);
  ASSERT_TRUE(mapped && sorted);
  EXPECT_EQ(Text(mapped->row), "key");
  ASSERT_EQ(g_hash_table_size(mapped->columns), cells_.size());
  ASSERT_EQ(sorted->sortedColumns->len, cells_.size());
  for (guint i = 0; i < cells_.size(); i++) {
    g_autoptr(GByteArray) name = rg_slice_to_array(Slice(Name(cells_[i])));
    ExpectCell(static_cast<Hb1TCell *>(g_hash_table_lookup(mapped->columns, name)), cells_[i]);
    EXPECT_EQ(Text(At<Hb1TColumn>(sorted->sortedColumns, i)->columnName), Name(cells_[i]));
    ExpectCell(At<Hb1TColumn>(sorted->sortedColumns, i)->cell, cells_[i]);
  }
}

TEST_P(Streamed, Thrift1MapsAreInJavasOrder) {
  RgWireReader in = Put(rg_thrift1_put_row);
  RgWireField field = {};
  while (rg_wire_read_field(&in, &field) && field.type != T_MAP)
    rg_wire_skip_field(&in, &field);
  std::vector<std::vector<gint8>> names;
  for (guint n = rg_wire_read_map(&in, T_STRING, T_STRUCT); n > 0; n--) {
    RgSlice name = rg_wire_read_bytes(&in);
    names.emplace_back(name.data, name.data + name.len);
    rg_wire_skip(&in, T_STRUCT);
  }
  EXPECT_EQ(names.size(), cells_.size());
  EXPECT_TRUE(std::is_sorted(names.begin(), names.end()));
}

TEST_P(Streamed, Thrift2AndAdmin) {
  RG_AUTO_OBJECT auto *result = Read<Hb2TResult>(rg_result_put, HB2_TYPE_T_RESULT);
  RG_AUTO_OBJECT auto *raw = Read<AdmRawRow>(rg_result_put_raw, ADM_TYPE_RAW_ROW);
  ASSERT_TRUE(result && raw);
  EXPECT_EQ(result->partial, row_.partial);
  EXPECT_EQ(raw->partial, row_.partial);
  ASSERT_EQ(result->columnValues->len, cells_.size());
  ASSERT_EQ(raw->cells->len, cells_.size());
  for (guint i = 0; i < cells_.size(); i++) {
    auto *value = At<Hb2TColumnValue>(result->columnValues, i);
    ExpectCell(value, cells_[i]);
    EXPECT_EQ(Text(value->family) + ":" + Text(value->qualifier), Name(cells_[i]));
    EXPECT_EQ(value->type, RG_CELL_PUT);
    auto *cell = At<AdmRawCell>(raw->cells, i);
    ExpectCell(cell, cells_[i]);
    EXPECT_EQ(cell->__isset_ttlMs, cells_[i].has_ttl);
    EXPECT_EQ(cell->ttlMs, cells_[i].has_ttl ? cells_[i].ttl_ms : 0);
  }
}

// Gives one row a fetch, as a scanner does whose time slices run out, and fails once before row `failing`.
struct SlowScanner {
  RgScanner base;
  int next, end, failing;

  static RgScanner *New(int end, int failing = -1) {
    static const RgScannerMethods methods = {Fetch, [](const RgScanner *) -> gsize { return 10000; },
                                             [](RgScanner *self) { g_free(self); }};
    SlowScanner scanner = {{&methods}, 0, end, failing};
    return static_cast<RgScanner *>(g_memdup2(&scanner, sizeof scanner));
  }

  static gboolean Fetch(RgScanner *scanner, RgFetch *fetch, RgSink *sink, GError **error) {
    auto *self = reinterpret_cast<SlowScanner *>(scanner);
    if (self->next == self->failing) {
      self->failing = -1;
      return rg_fail(error, RG_ERROR_BUSY, "not now");
    }
    fetch->finished = self->next == self->end;
    fetch->n_rows = !fetch->finished;
    self->next += static_cast<int>(fetch->n_rows);
    RgRow row = {};
    return fetch->finished || sink->take_row(sink, &row, error);
  }
};

class Leases : public testing::Test {
 protected:
  void TearDown() override {
    rg_leases_free(leases_);
    rg_call_free_detached(call_);
  }

  gint32 Add(RgScanner *scanner = SlowScanner::New(5)) {
    RgLease *lease = g_new0(RgLease, 1);
    lease->kind = &kind_;
    lease->scanner = scanner;
    return rg_leases_add(leases_, call_, {}, lease);
  }

  // Returns: the number of rows, "unknown", or the error.
  std::string Fetch(gint32 id, guint max_rows = 1) {
    RgLease *lease = rg_leases_take(leases_, call_, &kind_, id);
    if (lease == nullptr)
      return "unknown";
    RgSink sink = {[](RgSink *, const RgRow *, GError **) -> gboolean { return TRUE; }};
    RgFetch page = {};
    page.max_rows = max_rows;
    g_autoptr(GError) error = nullptr;
    bool filled = rg_scan_reply_fill_leased(lease, call_, &page, &sink, &error);
    rg_lease_release(lease);
    return filled ? std::to_string(page.n_rows) : error->message;
  }

  void Open(RgLeaseOptions options = {}) { leases_ = rg_leases_new(&options); }

  const RgLeaseKind kind_ = {};
  RgLeases *leases_ = nullptr;
  RgCall *call_ = rg_call_new_detached(nullptr);
};

TEST_F(Leases, APageIsFullUntilTheScanEnds) {
  Open();
  gint32 id = Add();
  EXPECT_EQ(Fetch(id, 3), "3");
  EXPECT_EQ(Fetch(id, 3), "2");
  EXPECT_EQ(Fetch(id, 3), "0");
  RgLeaseKind other = {};
  EXPECT_FALSE(rg_leases_close(leases_, call_->store, &other, id, call_));
  EXPECT_TRUE(rg_leases_close(leases_, call_->store, &kind_, id, call_));
  EXPECT_EQ(Fetch(id), "unknown");
}

TEST_F(Leases, AFailureCanBeRetriedOnlyIfItCostNoRows) {
  Open();
  gint32 clean = Add(SlowScanner::New(5, 0)), holed = Add(SlowScanner::New(5, 2));
  EXPECT_EQ(Fetch(clean, 9), "not now");
  EXPECT_EQ(Fetch(clean, 9), "5");
  EXPECT_EQ(Fetch(holed, 9), "not now");
  EXPECT_NE(Fetch(holed, 9).find("lost its place"), std::string::npos);
}

TEST_F(Leases, TheLongestIdleGoWhenTheyAreTooMany) {
  Open({0, 2, 0});
  gint32 first = Add(), second = Add();
  EXPECT_EQ(Fetch(first), "1");
  gint32 third = Add();
  EXPECT_EQ(Fetch(second), "unknown");
  EXPECT_EQ(Fetch(first), "1");
  EXPECT_EQ(Fetch(third), "1");
}

TEST_F(Leases, TheLongestIdleGoWhenTheyHoldTooMuch) {
  Open({0, 0, 35000});
  std::vector<gint32> ids(10);
  std::generate(ids.begin(), ids.end(), [&] { return Add(); });
  EXPECT_EQ(rg_leases_count(leases_), 3U);
  EXPECT_EQ(Fetch(ids[6]), "unknown");
  EXPECT_EQ(Fetch(ids[7]), "1");
}

TEST_F(Leases, OneThatIsDueIsGoneBeforeTheTimerComes) {
  Open({1, 0, 0});
  gint32 id = Add();
  g_usleep(100);
  EXPECT_EQ(Fetch(id), "unknown");
  rg_leases_expire(leases_);
  EXPECT_EQ(rg_leases_count(leases_), 0U);
}

TEST_F(Leases, OneThatIsClosedWhileTakenGoesWhenItComesBack) {
  Open();
  gint32 id = Add();
  RgLease *lease = rg_leases_take(leases_, call_, &kind_, id);
  EXPECT_TRUE(rg_leases_close(leases_, call_->store, &kind_, id, call_));
  EXPECT_EQ(Fetch(id), "unknown");
  rg_lease_release(lease);
  EXPECT_EQ(rg_leases_count(leases_), 0U);
}

TEST_F(Leases, ConcurrentFetchesShareTheRowsExactly) {
  Open();
  gint32 id = Add(SlowScanner::New(4000));
  std::atomic<int> total = 0;
  std::vector<std::thread> threads(4);
  for (auto &thread : threads) {
    thread = std::thread([&] {
      for (int n; (n = std::stoi(Fetch(id, 3))) > 0;)
        total += n;
    });
  }
  for (auto &thread : threads)
    thread.join();
  EXPECT_EQ(total, 4000);
}

}  // namespace
