/*
 * What HBase's Thrift interfaces lack: regions, snapshots, status and exact copies. Every Thrift port serves it.
 *
 * A table is `name` or `namespace:name`. A region is given by its name, or by the hash in its name. Where a call takes
 * both, either may be unset: a table alone means all its regions.
 *
 * A released call never gains an argument: an older server would ignore it, and generated code would demand it.
 */
namespace c_glib Adm
namespace go admin
namespace java rowgate.admin
namespace py rowgate_admin

/** Every failure, a malformed argument too. */
exception AdminError {
  /** The full name of HBase's exception class for the cause, a colon, and a sentence. */
  1: string message
  2: bool canRetry
}

/** The rows from startKey up to, but not including, endKey. An empty key is an open end. */
struct Region {
  1: binary name
  2: binary startKey
  3: binary endKey
  /** When it was made, in milliseconds. */
  4: i64 id
  5: i64 sizeBytes
  /** Both counts run from the start of the server, or the making of the region. */
  6: i64 rowsRead
  7: i64 rowsWritten
  /** Why it refuses writes, or all calls. */
  8: optional string fault
  /** It starts at a boundary that no user chose, which changes no answer and may be merged away. */
  9: bool automatic
  /** Changes when the table is truncated, restored or made again. 0 if unknown. */
  10: i64 tableCreatedMs
  /** A major compaction is queued or running. */
  11: optional bool compacting
  /** When the last one ended. 0 if none has. */
  12: optional i64 compactedMs
}

/** Whether HBase flushes first. rowgate's own snapshots hold every write, whatever their type. */
enum SnapshotType {
  FLUSH = 0
  SKIP_FLUSH = 1
  DISABLED = 2
}

struct Snapshot {
  1: string name
  2: string table
  3: i64 createdMs
  /** If positive, it cannot be used after so long, and is then deleted. */
  4: optional i64 ttlSeconds
  5: optional SnapshotType type
  6: optional string owner
  /** Replaces the table's MAX_FILESIZE. */
  7: optional i64 maxFileBytes
}

/** It has the field ids of THBaseService's TColumnFamilyDescriptor. */
struct Family {
  1: binary name
  2: map<binary, binary> attributes
  3: map<string, string> configuration
}

/** The table that a snapshot holds. Its settings have the field ids of THBaseService's TTableDescriptor. */
struct SnapshotLayout {
  2: list<Family> families
  3: map<binary, binary> attributes
  /** In key order. Their tableCreatedMs is the snapshot's time. */
  5: list<Region> regions
}

/** HBase's switches. All are on at first. */
enum ServerSwitch {
  SPLIT = 0
  MERGE = 1
  COMPACTION = 2
  SNAPSHOT_CLEANUP = 3
  BALANCER = 4
  NORMALIZER = 5
  CATALOG_JANITOR = 6
  CLEANER_CHORE = 7
  RPC_THROTTLE = 8
  PEER_MODIFICATION = 9
}

enum RegionAction {
  SPLIT = 0
  MERGE = 1
  FLUSH = 2
  SWEEP = 3
}

/** A finished split, merge or sweep. */
struct RegionEvent {
  1: RegionAction action
  2: string table
  3: binary startKey
  4: binary endKey
  5: i32 regionsBefore
  6: i32 regionsAfter
  7: i64 finishedMs
  8: i64 durationUs
  /** How long it kept writers out. */
  9: i64 pauseUs
}

/** Counts run from the start of the server. */
struct Status {
  1: string clusterId
  2: i64 memoryBudgetBytes
  3: i64 memtableBytes
  4: i64 cacheBytes
  5: i64 splits
  6: i64 merges
  7: i64 sweeps
  8: i64 writeStalls
  9: i64 writeStallUs
  10: i32 faultyRegions
  /** The cause of one current fault. */
  11: optional string fault
  /** The latest few, oldest first. */
  12: list<RegionEvent> events
  /** rowgate's version. */
  13: string version
  /** Set under `serve --cluster`. HBase then keeps the data, and the counts above stay zero. */
  14: optional bool isCluster
}

/** A cell or a delete marker as it is stored. It extends THBaseService's TColumnValue, with the same field ids. */
struct RawCell {
  1: required binary family
  2: required binary qualifier
  3: required binary value
  4: required i64 timestamp
  /** 4, or a marker: 8 version, 10 family version, 12 column, 14 family. */
  6: required i8 type
  /** The cell's own life in milliseconds, counted from its timestamp. */
  7: optional i64 ttlMs
}

/** It has the field ids of THBaseService's TResult. */
struct RawRow {
  1: required binary row
  2: required list<RawCell> cells
  /** Another piece of this row follows. Writes ignore it. */
  4: optional bool partial
}

struct RawPage {
  1: required list<RawRow> rows
  /** Only this tells that the scan has ended: a page may be short, or empty, before that. */
  2: required bool finished
}

service Admin {
  // ---- Regions. Reads and writes go on during each change. ----

  /** In key order. */
  list<Region> listRegions(1: required binary table) throws (1: AdminError failure)
  /** Splits at the key, else in the middle. A region too small to have a middle stays whole. */
  void splitRegion(1: binary table, 2: binary region, 3: binary key) throws (1: AdminError failure)
  /** The two must be neighbours. */
  void mergeRegions(1: binary table, 2: required binary region, 3: required binary other)
      throws (1: AdminError failure)
  /** From 2 to 1,000 neighbours, in any order. */
  void mergeManyRegions(1: binary table, 2: required list<binary> regions) throws (1: AdminError failure)
  /** Deletes all its rows. */
  void truncateRegion(1: binary table, 2: required binary region) throws (1: AdminError failure)
  /** Writes what is only in memory and in the log to table files. */
  void flushRegions(1: binary table, 2: binary region) throws (1: AdminError failure)
  /** Drops delete markers, expired cells and deleted families. With background, it returns once that is queued. */
  void sweepRegions(1: binary table, 2: binary region, 3: bool background) throws (1: AdminError failure)

  // ---- Snapshots ----

  void takeSnapshot(1: required binary snapshot, 2: required binary table) throws (1: AdminError failure)
  /** takeSnapshot with options. A createdMs of 0 means now. */
  void createSnapshot(1: required Snapshot description) throws (1: AdminError failure)
  /** Sorted by name. */
  list<Snapshot> listSnapshots() throws (1: AdminError failure)
  /** Makes a new table. */
  void cloneSnapshot(1: required binary snapshot, 2: required binary table) throws (1: AdminError failure)
  /** Replaces the table that it was taken from, which must be disabled or gone. */
  void restoreSnapshot(1: required binary snapshot) throws (1: AdminError failure)
  void deleteSnapshot(1: required binary snapshot) throws (1: AdminError failure)

  // ---- Exact copies ----

  /** The snapshot must be of this table. To read its cells, scan the table with the attribute `_snapshot_`. */
  SnapshotLayout getSnapshotLayout(1: required binary snapshot, 2: required binary table)
      throws (1: AdminError failure)
  /**
   * The next rows of a scanner from THBaseService's openScanner: at most maxRows, about 4 MiB, and a second's work.
   * Open the scanner with the attribute `_raw_` and a large maxVersions to get markers and old versions too.
   */
  RawPage getRawRows(1: required i32 scannerId, 2: required i32 maxRows) throws (1: AdminError failure)
  /** Stores the cells as they are, each row atomically. With sync, they are on the disk before the reply. */
  void putRawRows(1: required binary table, 2: required list<RawRow> rows, 3: bool sync)
      throws (1: AdminError failure)

  // ---- The server ----

  Status getStatus() throws (1: AdminError failure)
  bool getSwitch(1: required ServerSwitch which) throws (1: AdminError failure)
  /** Returns whether it was on. */
  bool setSwitch(1: required ServerSwitch which, 2: required bool on) throws (1: AdminError failure)
}
