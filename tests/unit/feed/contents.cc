#include "contents.h"

#include "base/rg-clock.h"
#include "clients/cli/transfer/rg-followed-copy.h"

namespace {

std::string Show(const RgSettings *settings) {
  std::string text;
  for (guint i = 0; i < rg_settings_count(settings); i++) {
    if (!rg_slice_is(rg_settings_key_at(settings, i), RG_COPY_ATTRIBUTE))
      text += " " + Text(rg_settings_key_at(settings, i)) + "=" + Text(rg_settings_value_at(settings, i));
  }
  return text;
}

Rules RulesOf(const RgFamily &family) {
  auto number = [&](const char *key, gint64 usual) { return rg_settings_get_number(family.attributes, key, usual); };
  return {static_cast<int>(number("VERSIONS", 1)), static_cast<int>(number("MIN_VERSIONS", 0)),
          number("TTL", RG_TTL_FOREVER),
          Has(Show(family.attributes), "KEEP_DELETED_CELLS=T") ? "TRUE" : "FALSE"};  // reads treat TTL as TRUE
}

// Takes `array`.
template <typename Item>
void ForEach(GPtrArray *array, const std::function<void(const Item &)> &visit) {
  for (guint i = 0; i < array->len; i++)
    visit(*static_cast<Item *>(array->pdata[i]));
  g_ptr_array_unref(array);
}

// Leaves the tables without rows.
Contents ReadCatalog(TestStore &store) {
  Contents contents;
  ForEach<RgSchema>(rg_store_list_tables(store.get(), nullptr), [&](const RgSchema &schema) {
    std::string &text = contents.definitions[std::string("table ") + schema.name];
    text = (schema.enabled ? "enabled" : "disabled") + Show(schema.attributes);
    ForEach<RgFamily>(g_ptr_array_ref(schema.families), [&](const RgFamily &family) {
      text += std::string("; ") + family.name + Show(family.attributes);
      contents.tables[schema.name].families[family.name] = RulesOf(family);
    });
  });
  ForEach<RgNamespace>(rg_store_list_namespaces(store.get(), nullptr), [&](const RgNamespace &space) {
    contents.definitions[std::string("namespace ") + space.name] = Show(space.configuration);
  });
  ForEach<RgSnapshotInfo>(rg_store_list_snapshots(store.get(), nullptr), [&](const RgSnapshotInfo &info) {
    contents.definitions[std::string("snapshot ") + info.name] = info.table + (" " + std::to_string(info.created_ms));
  });
  return contents;
}

std::map<std::string, Cells> ReadRows(TestStore &store, const std::string &table, bool raw) {
  RgScan scan = rg_scan_default();
  scan.even_disabled = TRUE;
  scan.query.raw = raw;
  scan.query.max_versions = G_MAXINT32;
  Rows rows;
  EXPECT_OK(store.Scan(table, &rows, scan));
  return {std::make_move_iterator(rows.begin()), std::make_move_iterator(rows.end())};
}

// The cells that bear on the column of `cell`.
std::string ShowColumn(const Cells &cells, const Cell &cell) {
  Cells column;
  std::copy_if(cells.begin(), cells.end(), std::back_inserter(column), [&](const Cell &other) {
    return other.family == cell.family && (other.qualifier == cell.qualifier || other.qualifier.empty());
  });
  return testing::PrintToString(column);
}

// Takes two lists that differ.
Cell FirstDifference(const Cells &a, const Cells &b) {
  auto [in_a, in_b] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
  return in_a == a.end() || std::find(b.begin(), b.end(), *in_a) != b.end() ? *in_b : *in_a;
}

}  // namespace

// With the clock turned back, nothing has expired.
Contents Contents::Of(TestStore &store) {
  Contents contents = ReadCatalog(store);
  gint64 now = rg_clock_now_ms();
  rg_clock_stop_at(1);
  for (auto &[name, table] : contents.tables)
    table.rows = ReadRows(store, name, true);
  rg_clock_stop_at(now);
  return contents;
}

Contents Contents::WithoutSnapshots() && {
  definitions.erase(definitions.lower_bound("snapshot "), definitions.lower_bound("table "));
  return std::move(*this);
}

testing::AssertionResult Shows(TestStore &store, const Contents &expected) {
  Contents catalog = ReadCatalog(store);
  if (catalog.definitions != expected.definitions)
    return testing::AssertionFailure() << "it has " << testing::PrintToString(catalog.definitions) << "\ninstead of "
                                       << testing::PrintToString(expected.definitions);
  for (const auto &[name, table] : expected.tables) {
    std::map<std::string, Cells> rows = ReadRows(store, name, false);
    for (const auto &[key, stored] : table.rows) {
      ModelRow model(&table.families);
      model.Apply({key, stored, std::nullopt}, rg_clock_now_ms());
      if (Cells wanted = model.Read({}, rg_clock_now_ms()); rows[key] != wanted) {
        Cell cell = FirstDifference(rows[key], wanted);
        return testing::AssertionFailure() << "at " << rg_clock_now_ms() << ", row " << key << " of " << name << " ("
                                           << catalog.definitions["table " + name] << ") differs in " << cell
                                           << "\nIt holds " << ShowColumn(ReadRows(store, name, true)[key], cell)
                                           << "\nwhere the source held " << ShowColumn(stored, cell);
      }
      rows.erase(key);
    }
    if (!rows.empty())
      return testing::AssertionFailure() << name << " also has " << testing::PrintToString(rows);
  }
  return testing::AssertionSuccess();
}
