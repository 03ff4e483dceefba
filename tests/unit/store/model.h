// model.h: HBase's rules for one row, written plainly and with no care for speed. It shares no code with the store.
#pragma once

#include "test_store.h"

struct Rules {
  int versions = 1;
  int min_versions = 0;
  gint64 ttl_s = RG_TTL_FOREVER;
  bool keep_deleted = false;

  Settings AsSettings() const;
};
using Families = std::map<std::string, Rules>;

struct Query {
  std::map<std::string, std::vector<std::string>> columns;  // no families: all; no qualifiers: all
  RgTimeRange time{0, G_MAXINT64};
  int max_versions = G_MAXINT32;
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
  bool Compute(Cell *cell, gint64 now) const;
  bool MayDrop(const Cell &cell, gint64 now, bool compacted) const;
  void Add(const Cell &cell);

  const Families *families_;
  Cells cells_;  // puts and markers, in storage order
};
