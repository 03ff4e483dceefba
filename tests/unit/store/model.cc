#include "model.h"

#include <algorithm>

namespace {

bool IsPut(const Cell &cell) {
  return cell.type == RG_CELL_PUT;
}

bool SameColumn(const Cell &a, const Cell &b) {
  return a.qualifier == b.qualifier && a.family == b.family;
}

bool SortsBefore(const Cell &a, const Cell &b) {
  return std::tie(a.family, a.qualifier, b.timestamp, b.type) < std::tie(b.family, b.qualifier, a.timestamp, a.type);
}

bool Hides(const Cell &marker, const Cell &cell) {
  switch (marker.type) {
    case RG_CELL_DELETE_VERSION:
      return cell.timestamp == marker.timestamp && SameColumn(marker, cell);
    case RG_CELL_DELETE_COLUMN:
      return cell.timestamp <= marker.timestamp && SameColumn(marker, cell);
    case RG_CELL_DELETE_FAMILY_VERSION:
      return cell.timestamp == marker.timestamp && marker.family == cell.family;
    case RG_CELL_DELETE_FAMILY:
      return cell.timestamp <= marker.timestamp && marker.family == cell.family;
    default:
      return false;
  }
}

bool OutlivedOwnTtl(const Cell &cell, gint64 now) {
  return cell.ttl_ms >= 0 && cell.timestamp + cell.ttl_ms < now;
}

bool OutlivedFamilyTtl(const Cell &cell, const Rules &rules, gint64 now) {
  return rules.ttl_s != RG_TTL_FOREVER && cell.timestamp + rules.ttl_s * 1000 < now;
}

bool Selects(const Query &query, const Cell &cell) {
  auto family = query.columns.find(cell.family);
  if (family == query.columns.end())
    return query.columns.empty();
  return family->second.empty() || std::count(family->second.begin(), family->second.end(), cell.qualifier) > 0;
}

}  // namespace

Settings Rules::AsSettings() const {
  return {{"VERSIONS", std::to_string(versions)},
          {"MIN_VERSIONS", std::to_string(min_versions)},
          {"TTL", std::to_string(ttl_s)},
          {"KEEP_DELETED_CELLS", keep_deleted},
          {"NEW_VERSION_BEHAVIOR", new_version_behavior ? "true" : "false"}};
}

Cells ModelRow::Read(const Query &query, gint64 now) const {
  std::vector<const Cell *> markers;
  for (const Cell &cell : cells_) {
    if (!IsPut(cell) && (cell.timestamp < query.time.max || !families_->at(cell.family).KeepsDeleted()))
      markers.push_back(&cell);
  }
  Cells visible;
  int rank = 0;
  for (const Cell &cell : cells_) {
    if (!IsPut(cell) || cell.timestamp < query.time.min || cell.timestamp >= query.time.max ||
        OutlivedOwnTtl(cell, now) || !Selects(query, cell) ||
        std::any_of(markers.begin(), markers.end(), [&](const Cell *marker) { return Hides(*marker, cell); }))
      continue;
    const Rules &rules = families_->at(cell.family);
    rank = !visible.empty() && SameColumn(visible.back(), cell) ? rank + 1 : 0;
    if (rank < rules.versions && (rank < rules.min_versions || !OutlivedFamilyTtl(cell, rules, now)))
      visible.push_back(cell);
  }
  // A filter sees the versions that the family keeps, and the query's limit counts those that it passes.
  Cells result;
  for (const Cell &cell : visible) {
    auto same_column = [&](const Cell &other) { return SameColumn(other, cell); };
    if ((!query.filter || query.filter->passes(cell)) &&
        std::count_if(result.begin(), result.end(), same_column) < query.max_versions)
      result.push_back(cell);
  }
  return result;
}

Cells ModelRow::Versions(const std::string &family, const std::string &qualifier, gint64 now) const {
  Query query;
  query.columns[family] = {qualifier};
  return Read(query, now);
}

bool ModelRow::Holds(const Condition &condition, gint64 now, gint64 *checked_time) const {
  Cells stored = Versions(condition.family, condition.qualifier, now);
  *checked_time = stored.empty() ? 0 : stored[0].timestamp;
  if (condition.value.empty())
    return (stored.empty() || stored[0].value.empty()) != (condition.op == RG_COMPARE_NOT_EQUAL);
  return !stored.empty() && rg_compare_op_holds(condition.op, condition.value.compare(stored[0].value));
}

// Turns an increment or an append into a put.
bool ModelRow::Compute(Cell *cell, RgTimeRange time, gint64 now) const {
  Query query;
  query.columns[cell->family] = {cell->qualifier};
  query.time = time;
  Cells stored = Read(query, now);
  bool increments = std::exchange(cell->type, RG_CELL_PUT) == RG_CELL_INCREMENT;
  cell->timestamp = cell->timestamp == RG_NOW ? now : cell->timestamp;
  if (stored.empty())
    return true;
  const Cell &old = stored[0];
  cell->timestamp = std::max(now, old.timestamp + 1);
  cell->ttl_ms = old.ttl_ms;
  if (!increments) {
    cell->value = old.value + cell->value;
    return true;
  }
  if (old.value.size() != 8)
    return false;
  guint64 sum = rg_counter_decode(Slice(old.value).data);
  sum += rg_counter_decode(Slice(cell->value).data);
  rg_counter_encode(static_cast<gint64>(sum), reinterpret_cast<guint8 *>(cell->value.data()));
  return true;
}

Outcome ModelRow::Apply(const Mutation &mutation, gint64 now) {
  gint64 checked_time = 0;
  if (mutation.condition && !Holds(*mutation.condition, now, &checked_time))
    return {};
  Outcome outcome{true, false, {}};
  Cells added;
  std::map<std::pair<std::string, std::string>, size_t> versions_deleted;
  for (Cell cell : mutation.cells) {
    if (cell.type == RG_CELL_INCREMENT || cell.type == RG_CELL_APPEND) {
      if (!Compute(&cell, mutation.time, now))
        return {false, true, {}};
      outcome.computed.push_back(cell);
    } else if (cell.timestamp == RG_NOW && cell.type == RG_CELL_DELETE_VERSION) {
      Cells stored = Versions(cell.family, cell.qualifier, now);
      size_t rank = versions_deleted[{cell.family, cell.qualifier}]++;
      cell.timestamp = rank < stored.size() ? stored[rank].timestamp : now;
    } else if (cell.timestamp == RG_NOW) {
      cell.timestamp = IsPut(cell) ? std::max(now, checked_time) : now;
    }
    added.push_back(cell);
  }
  std::stable_partition(added.begin(), added.end(),
                        [&](const Cell &cell) { return IsPut(cell) != mutation.puts_follow_deletes; });
  for (const Cell &cell : added)
    Add(cell);
  std::stable_sort(outcome.computed.begin(), outcome.computed.end(), SortsBefore);
  return outcome;
}

void ModelRow::Add(const Cell &cell) {
  if (cell.type == RG_CELL_DELETE_ROW) {
    for (const auto &family : *families_)
      Add({family.first, "", "", cell.timestamp, RG_CELL_DELETE_FAMILY});
    return;
  }
  const Rules &rules = families_->at(cell.family);
  if (rules.new_version_behavior && !IsPut(cell) && !rules.KeepsDeleted())
    return Erase(cell);
  if (rules.new_version_behavior && IsPut(cell)) {
    for (const Cell &marker : Cells(cells_)) {
      if (Hides(marker, cell))
        Erase(marker);
    }
  }
  auto place = std::lower_bound(cells_.begin(), cells_.end(), cell, SortsBefore);
  if (place != cells_.end() && !SortsBefore(cell, *place))
    *place = cell;
  else
    cells_.insert(place, cell);
}

void ModelRow::Erase(const Cell &marker) {
  auto goes = [&](const Cell &cell) { return IsPut(cell) ? Hides(marker, cell) : cell == marker; };
  cells_.erase(std::remove_if(cells_.begin(), cells_.end(), goes), cells_.end());
}

// Given that no read of the present changes.
bool ModelRow::MayDrop(const Cell &cell, gint64 now, bool compacted) const {
  const Rules &rules = families_->at(cell.family);
  if (!IsPut(cell)) {
    bool of_family = cell.type == RG_CELL_DELETE_FAMILY || cell.type == RG_CELL_DELETE_FAMILY_VERSION;
    auto covers = [&](const Cell &other) {
      return (other.type == RG_CELL_DELETE_FAMILY || (other.type == RG_CELL_DELETE_COLUMN && !of_family)) &&
             !(other == cell) && Hides(other, cell);
    };
    const Cell &marker = cell;
    auto needs_it = [&](const Cell &put) {
      auto hides_earlier = [&](const Cell &other) { return other.timestamp < marker.timestamp && Hides(other, put); };
      return IsPut(put) && Hides(marker, put) && !MayDrop(put, now, compacted) &&
             std::none_of(cells_.begin(), cells_.end(), hides_earlier);
    };
    if (rules.new_version_behavior && std::none_of(cells_.begin(), cells_.end(), needs_it))
      return true;
    return compacted || (!rules.KeepsDeleted() && std::any_of(cells_.begin(), cells_.end(), covers));
  }
  auto takes_a_slot = [&](const Cell &other) {
    return other.timestamp > cell.timestamp && IsPut(other) && SameColumn(other, cell) && !OutlivedOwnTtl(other, now);
  };
  return !rules.KeepsDeleted() || OutlivedOwnTtl(cell, now) || OutlivedFamilyTtl(cell, rules, now) ||
         std::count_if(cells_.begin(), cells_.end(), takes_a_slot) >= rules.versions;
}

testing::AssertionResult ModelRow::Follow(const Cells &stored, gint64 now, bool compacted) {
  if (stored == cells_)
    return testing::AssertionSuccess();
  auto next = stored.begin();
  for (const Cell &cell : cells_) {
    if (next != stored.end() && *next == cell)
      ++next;
    else if (!MayDrop(cell, now, compacted))
      return testing::AssertionFailure() << "dropped" << cell << "\nfrom " << testing::PrintToString(cells_);
  }
  if (next != stored.end())
    return testing::AssertionFailure() << "invented" << *next << "\nin " << testing::PrintToString(cells_);
  Cells visible = Read({}, now), before = std::exchange(cells_, stored);
  if (Read({}, now) == visible)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "reads differ at " << now << " between " << testing::PrintToString(before)
                                     << "\nand " << testing::PrintToString(stored);
}
