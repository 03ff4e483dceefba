// contents.h: all that a store holds, and what the model says that a client reads of it at a later time.
#pragma once

#include "tests/unit/store/model.h"

struct TableContents {
  Families families;
  std::map<std::string, Cells> rows;  // raw: also markers, and puts that are hidden or have expired
};

struct Contents {
  // The clock must be stopped.
  static Contents Of(TestStore &store);
  Contents WithoutSnapshots() &&;

  std::map<std::string, std::string> definitions;  // as text, by "table NAME", "namespace NAME" or "snapshot NAME"
  std::map<std::string, TableContents> tables;
};

// Whether reads of `store` now give what they would give of `expected`.
testing::AssertionResult Shows(TestStore &store, const Contents &expected);
