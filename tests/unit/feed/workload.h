// workload.h: random calls of every kind that changes a store. Many are refused, such as a write to a disabled table.
#pragma once

#include "tests/unit/store/model.h"

class Workload {
 public:
  explicit Workload(unsigned seed) : rng_(seed) {}

  // Makes one call that may change data. A batch has each row once.
  void Change(TestStore &store);

  // Flushes, splits, merges or compacts, which a standby does too.
  void Rebalance(TestStore &store);

 private:
  std::string RandomTable(TestStore &store, bool enabled);
  std::string RandomRow() { return "r" + std::to_string(rng_.Below(rng_.OneIn(3) ? 2 : 10)); }
  Settings RandomFamily(const std::string &name);
  gint64 RandomTime();
  Cell RandomCell();
  void Write(TestStore &store, const std::string &table);
  void Alter(TestStore &store, const std::string &table);
  void TruncateRegion(TestStore &store, const std::string &table);
  void ChangeNamespace(TestStore &store);
  void ChangeSnapshot(TestStore &store, const std::string &new_table);

  Rng rng_;
};
