// Some reads depend on when a store has compacted, in HBase too, and no follower can match those. So no alteration
// raises VERSIONS or a TTL. And the family "b", which alone has MIN_VERSIONS or is altered, never loses a version while
// an older one stays: it gets no deletes of single versions, and no cells with a TTL of their own.
#include "workload.h"

#include "base/rg-clock.h"

using namespace std::string_literals;

std::string Workload::RandomTable(TestStore &store, bool enabled) {
  g_autoptr(GPtrArray) schemas = rg_store_list_tables(store.get(), nullptr);
  std::vector<std::string> names;
  for (guint i = 0; i < schemas->len; i++) {
    const auto *schema = static_cast<RgSchema *>(schemas->pdata[i]);
    if ((schema->enabled != FALSE) == enabled)
      names.emplace_back(schema->name);
  }
  return names.empty() ? "" : rng_.Pick(names);
}

Settings Workload::RandomFamily(const std::string &name) {
  Rules rules{rng_.Pick<int>({1, 2, 5}), 0, RG_TTL_FOREVER,
              name == "k" ? rng_.Pick<std::string>({"TRUE", "TTL"}) : "FALSE", rng_.OneIn(3)};
  if (rng_.OneIn(3)) {
    rules.ttl_s = rng_.Pick<gint64>({1, 8});
    rules.min_versions = name == "b" && rng_.OneIn(2) ? 1 : 0;
  }
  return rules.AsSettings();
}

// Coarse, so that markers and puts often meet.
gint64 Workload::RandomTime() {
  return ((rg_clock_now_ms() - 1) / 800 - static_cast<gint64>(rng_.Below(4))) * 800;
}

Cell Workload::RandomCell() {
  Cell cell{rng_.Pick<std::string>({"a", "a", "b", "k"}), "q" + std::to_string(rng_.Below(rng_.OneIn(4) ? 30 : 3)), "",
            rng_.OneIn(2) ? RG_NOW : RandomTime()};
  if (!rng_.OneIn(5)) {
    cell.value = std::to_string(10'000'000 + rng_.Below(1000)) + std::string(rng_.OneIn(20) ? 300 : 0, 'v');
    cell.ttl_ms = cell.family != "b" && rng_.OneIn(10) ? static_cast<gint64>(rng_.Below(3000)) : -1;
    return cell;
  }
  cell.type = rng_.Pick<RgCellType>({RG_CELL_DELETE_VERSION, RG_CELL_DELETE_VERSION, RG_CELL_DELETE_COLUMN,
                                     RG_CELL_DELETE_COLUMN, RG_CELL_DELETE_FAMILY_VERSION,
                                     rng_.OneIn(3) ? RG_CELL_DELETE_ROW : RG_CELL_DELETE_FAMILY});
  if (cell.family == "b" && (cell.type == RG_CELL_DELETE_VERSION || cell.type == RG_CELL_DELETE_FAMILY_VERSION))
    cell.family = "a";
  if (cell.type != RG_CELL_DELETE_VERSION && cell.type != RG_CELL_DELETE_COLUMN)
    cell.qualifier = "";
  return cell;
}

void Workload::Write(TestStore &store, const std::string &table) {
  std::map<std::string, Cells> rows;
  for (size_t n_rows = rng_.OneIn(3) ? 5 : 1; n_rows > 0; n_rows--) {
    Cells &cells = rows[RandomRow()] = {};
    if (rng_.OneIn(5)) {
      cells = {{rng_.Pick<std::string>({"a", "b", "k"}), "q" + std::to_string(rng_.Below(3)), "\0\0\0\0\0\0\0\1"s,
                RG_NOW, rng_.OneIn(3) ? RG_CELL_APPEND : RG_CELL_INCREMENT}};
      continue;
    }
    cells.resize(1 + rng_.Below(rng_.OneIn(10) ? 30 : 3));
    std::generate(cells.begin(), cells.end(), [&] { return RandomCell(); });
  }
  g_auto(RgBatch) batch{};
  for (const auto &[row, cells] : rows) {
    rg_batch_add_row(&batch, Slice(row));
    for (const Cell &cell : cells) {
      RgCell borrowed = cell.Borrow();
      rg_batch_add_cell(&batch, &borrowed);
    }
  }
  rg_store_write(store.get(), Slice(table), &batch, nullptr);
}

// Drops the family "b", adds it again, or lowers its VERSIONS.
void Workload::Alter(TestStore &store, const std::string &table) {
  g_autoptr(RgSchema) schema = rg_store_describe_table(store.get(), Slice(table), nullptr);
  if (schema == nullptr)  // another thread has dropped the table
    return;
  g_autoptr(RgFamily) added = rg_family_new(rg_slice_of_text("b"), nullptr);
  for (const auto &[key, value] : RandomFamily("b"))
    rg_settings_set(added->attributes, Slice(key), Slice(value));
  RgFamily *present = rg_schema_find_family(schema, rg_slice_of_text("b"));
  if (present != nullptr)
    rg_settings_set_number(present->attributes, "VERSIONS", 1);
  RgTableAction action = !present        ? RG_TABLE_ADD_FAMILY
                         : rng_.OneIn(2) ? RG_TABLE_DELETE_FAMILY
                                         : RG_TABLE_REPLACE_SCHEMA;
  RgTableChange change{action, schema, added, rg_slice_of_text("b"), {}};
  rg_store_change_table(store.get(), Slice(table), &change, nullptr);
}

void Workload::ChangeNamespace(TestStore &store) {
  g_autoptr(RgNamespace) space = rg_namespace_new(rg_slice_of_text(rng_.OneIn(5) ? "default" : "n"), nullptr);
  rg_settings_set_number(space->configuration, "changed", rg_clock_now_ms());
  if (!rg_store_create_namespace(store.get(), space, nullptr) &&
      !(rng_.OneIn(2) && rg_store_delete_namespace(store.get(), rg_slice_of_text(space->name), nullptr)))
    rg_store_replace_namespace(store.get(), space, nullptr);
}

void Workload::ChangeSnapshot(TestStore &store, const std::string &new_table) {
  std::string name = "s" + std::to_string(rng_.Below(2));
  if (store.Snapshot(RG_SNAPSHOT_TAKE, name, RandomTable(store, !rng_.OneIn(5))).empty())
    return;
  if (rng_.OneIn(4))
    store.Snapshot(RG_SNAPSHOT_DELETE, name);
  else if (!store.Snapshot(RG_SNAPSHOT_CLONE, name, new_table).empty())
    store.Snapshot(RG_SNAPSHOT_RESTORE, name);
}

void Workload::Change(TestStore &store) {
  std::string table = RandomTable(store, true), disabled = RandomTable(store, false);
  std::string new_table = rng_.Pick<std::string>({"t", "u", "n:t"});
  size_t dice = rng_.Below(100);
  if (!disabled.empty() && rng_.OneIn(4) && dice < 70)
    store.Change(disabled, rng_.Pick<RgTableAction>({RG_TABLE_ENABLE, RG_TABLE_ENABLE, RG_TABLE_DELETE,
                                                     RG_TABLE_TRUNCATE, RG_TABLE_TRUNCATE_KEEP_REGIONS}));
  else if (dice < (disabled.empty() ? 6U : 25U))
    ChangeSnapshot(store, new_table);
  else if (table.empty() || dice >= 98)
    store.Create(new_table, {{"a", RandomFamily("a")}, {"b", RandomFamily("b")}, {"k", RandomFamily("k")}}, {"r5"});
  else if (dice >= 95)
    store.Change(table, RG_TABLE_DISABLE);
  else if (dice >= 92)
    ChangeNamespace(store);
  else if (dice >= 90)
    Alter(store, table);
  else if (dice >= 89)
    TruncateRegion(store, table);
  else
    Write(store, table);
}

void Workload::TruncateRegion(TestStore &store, const std::string &table) {
  g_autoptr(GPtrArray) regions = rg_store_list_regions(store.get(), Slice(table), nullptr);
  if (regions == nullptr)  // another thread has dropped the table
    return;
  RgRegionChange change{};
  change.action = RG_REGION_TRUNCATE;
  change.region = rg_slice_of_bytes(static_cast<RgRegionInfo *>(regions->pdata[rng_.Below(regions->len)])->name);
  rg_store_change_regions(store.get(), &change, nullptr);
}

void Workload::Rebalance(TestStore &store) {
  std::string table = RandomTable(store, true);
  size_t dice = rng_.Below(7);
  if (table.empty() || dice == 0)
    rg_local_store_flush(store.get());
  else if (dice == 1)
    rg_local_store_maintain(store.get());
  else if (dice == 2)
    store.ChangeRegions(table, RG_REGION_SPLIT, RandomRow());
  else if (dice == 3)
    store.MergeWithNext(table, rng_.Below(2));
  else
    store.ChangeRegions(table, RG_REGION_MAJOR_COMPACT);
}
