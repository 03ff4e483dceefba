// model.h: HBase's rules for one row, written plainly and with no care for speed. It shares no code with the store.
#pragma once

#include <functional>

#include "test_store.h"

struct Rules {
  int versions = 1;
  int min_versions = 0;
  gint64 ttl_s = RG_TTL_FOREVER;
  std::string keep_deleted = "FALSE";
  bool new_version_behavior = false;

  bool KeepsDeleted() const { return keep_deleted != "FALSE"; }
  Settings AsSettings() const;
};
using Families = std::map<std::string, Rules>;

// A filter without state, in HBase's language and as a test of one cell.
struct CellFilter {
  std::string text;
  std::function<bool(const Cell &)> passes;
};

struct Query {
  std::map<std::string, std::vector<std::string>> columns;  // no families: all; no qualifiers: all
  RgTimeRange time{0, G_MAXINT64};
  int max_versions = G_MAXINT32;
  std::optional<CellFilter> filter;
};

struct Condition {
  std::string family, qualifier;
  RgCompareOp op;
  std::string value;
};

struct Mutation {
  std::string row;
  Cells cells;
  std::optional<Condition> condition;
  RgTimeRange time{0, G_MAXINT64};  // of increments and appends
  bool puts_follow_deletes = false;
};

struct Outcome {
  bool applied = false;
  bool refused = false;
  Cells computed;
};

class ModelRow {
 public:
  explicit ModelRow(const Families *families) : families_(families) {}

  Cells Read(const Query &query, gint64 now) const;
  // `now` is later than any time that the store has picked before.
  Outcome Apply(const Mutation &mutation, gint64 now);
  // The store may drop certain cells or keep them, and later reads can differ accordingly. This checks that `stored`,
  // the row's raw contents, is a legal choice, and then makes the model match it.
  testing::AssertionResult Follow(const Cells &stored, gint64 now, bool compacted);

 private:
  Cells Versions(const std::string &family, const std::string &qualifier, gint64 now) const;
  bool Holds(const Condition &condition, gint64 now, gint64 *checked_time) const;
  bool Compute(Cell *cell, RgTimeRange time, gint64 now) const;
  bool MayDrop(const Cell &cell, gint64 now, bool compacted) const;
  void Add(const Cell &cell);
  void Erase(const Cell &marker);

  const Families *families_;
  Cells cells_;  // puts and markers, in storage order
};
