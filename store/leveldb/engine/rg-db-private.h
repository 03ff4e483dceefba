// rg-db-private.h: the state of one database: two write buffers in front of a LevelDB.
//
// Writes go to the active buffer. A flush freezes that, copies it to LevelDB's memtable in key order, and has LevelDB
// write the memtable to a table file. Invariants:
// 1. Buffers get logged writes in the order of the WAL, and a flush reaches the disk whole or not at all. So the table
//    files hold exactly the records up to the checkpoint.
// 2. A snapshot is a sequence number. It sees the buffers up to that number, over LevelDB as of the last flush.
// 3. A flush gives each open snapshot a LevelDB snapshot in exchange, so an idle scanner holds no buffer.
// Threads: any. Lock order: flush_mutex, write_mutex, then either the WAL's lock or mutex, then LevelDB's own.
#pragma once

#include <leveldb/db.h>

#include <list>

#include "store/leveldb/engine/rg-env.h"
#include "store/leveldb/engine/rg-write-buffer.h"

namespace rg {

using SharedBuffer = std::shared_ptr<WriteBuffer>;
using SharedSnapshot = std::shared_ptr<const leveldb::Snapshot>;

}  // namespace rg

// Views that are opened with no write between them share one. Guarded by RgDb::mutex.
struct RgDbSnapshot {
  uint64_t sequence;
  int references;
  rg::SharedSnapshot flushed;  // once set, it has all that the snapshot sees
  std::list<RgDbSnapshot>::iterator place;
};

struct RgDb {
  RgDb(RgEngine *owner, const RgDbSpec &spec) : engine(owner), stream(spec.stream), compress(spec.compress) {}

  // Copies the buffer to LevelDB, and schedules the writing of its table file. First waits for the previous one.
  leveldb::Status BeginFlush();
  // LevelDB reports a failed flush only to writers, so this makes an empty write if a flush has stopped unfinished.
  void PollBackgroundError();
  leveldb::Status Write(leveldb::WriteBatch *writes);
  rg::SharedSnapshot SnapshotLevelDb();
  leveldb::ReadOptions ReadingAt(const rg::SharedSnapshot &snapshot) const;
  bool CheckRead(const leveldb::Status &status, GError **error);
  // These need `mutex`.
  RgDbSnapshot *OpenSnapshot();
  void CloseSnapshot(RgDbSnapshot *snapshot);

  RgEngine *const engine;
  const uint64_t stream;
  const bool compress;
  std::unique_ptr<rg::Env> env;
  std::unique_ptr<leveldb::DB> db;
  rg::Fault damage;  // the first corruption that a read has met
  std::atomic<int> references{1};

  std::mutex flush_mutex;
  std::mutex write_mutex;  // guards the one below
  uint64_t position = 0;   // in the WAL, of the last logged write

  std::mutex mutex;                 // guards the next group, and the buffers' contents
  rg::SharedBuffer active, frozen;  // each is null while it would be empty
  rg::SharedSnapshot base;
  uint64_t sequence = 0;
  std::list<RgDbSnapshot> snapshots;  // oldest first
  std::list<RgDbSnapshot> flushed_snapshots;

  // For the engine, which decides when to flush. Those that are not atomic are guarded by its mutex.
  std::atomic<int64_t> active_bytes{0};
  std::atomic<int64_t> frozen_bytes{0};     // until the table file is written
  std::atomic<int64_t> uncharged_bytes{0};  // those two, after a fault
  std::atomic<int64_t> active_writes{0};
  std::atomic<uint64_t> first_position{0};  // of the active buffer's logged writes, or 0
  std::atomic<bool> written{false};         // since the last tick of rg-wal-sync
  std::atomic<bool> flushing{false};        // LevelDB has a table file to write
  std::atomic<bool> is_compacting{false};
  std::atomic<uint64_t> seals{0};
  std::atomic<int> jobs{0};  // queued or running
  std::atomic<int> idle_ticks{0};
  std::atomic<int> level0_files{0};  // when it was last considered for a flush
  int64_t overhead_bytes = 0;
  int pins = 0;  // uses by the engine's threads, which RgEngine::Close() waits for
  bool closing = false;
  void (*work)(void *) = nullptr;  // LevelDB queues one job at a time
  void *work_arg = nullptr;
};
