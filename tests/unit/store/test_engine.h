// test_engine.h: an engine without a store, whose databases are in directories below one. Free them before it.
#pragma once

#include "store/leveldb/engine/rg-db.h"
#include "test_store.h"

class TestEngine {
 public:
  TestEngine(std::string dir, guint64 buffer_bytes)
      : dir_(std::move(dir)),
        wal_(rg_wal_create((dir_ + "/test-wal").c_str(), nullptr)),
        engine_(rg_engine_new(wal_, buffer_bytes, 0, FALSE, nullptr)) {}
  TestEngine(const TestEngine &) = delete;

  ~TestEngine() {
    rg_engine_free(engine_);
    rg_wal_free(wal_);
  }

  RgEngine *get() const { return engine_; }

  RgDb *Open(const std::string &name, RgDbMode mode, bool compress = false) const {
    std::string path = dir_ + "/" + name;
    RgDbSpec spec{path.c_str(), mode, 1, compress, nullptr};
    return rg_db_open(engine_, &spec, nullptr);
  }

 private:
  const std::string dir_;
  RgWal *const wal_;
  RgEngine *const engine_;
};
