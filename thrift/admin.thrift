/*
 * What HBase's Thrift interfaces lack: regions, snapshots, status, exact copies and the change feed. Every Thrift port
 * serves it.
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

/** How far a follower of the change feed is behind. */
struct Follower {
  /** In a standby's own status: the address of its primary. */
  1: string name
  2: string position
  3: i64 lagBytes
  4: i64 lagMs
  /** It can never catch up, as the changes that it needs are gone. */
  5: bool expired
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
  /** Shown to a client that may read every table. */
  15: optional list<Follower> followers
  /** Set under `serve --follow`. */
  16: optional Follower standby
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

enum ChangeKind {
  ROW = 0
  CREATE_TABLE = 1
  ALTER_TABLE = 2
  ENABLE_TABLE = 3
  DISABLE_TABLE = 4
  TRUNCATE_TABLE = 5
  DROP_TABLE = 6
  TRUNCATE_REGION = 7
  /** At the moment that the snapshot holds. If taking it then fails, its deletion follows. */
  TAKE_SNAPSHOT = 8
  /** These two replace the table's rows with the snapshot's, which the feed does not repeat. */
  CLONE_SNAPSHOT = 9
  RESTORE_SNAPSHOT = 10
  DELETE_SNAPSHOT = 11
  CREATE_NAMESPACE = 12
  ALTER_NAMESPACE = 13
  DROP_NAMESPACE = 14
}

/** A put or a delete marker, with its final timestamp. An increment or an append is a put of the new value. */
struct ChangedCell {
  2: binary qualifier
  /** A marker's is for rowgate's own followers. */
  3: binary value
  4: i64 timestamp
  /** As in RawCell. */
  6: i8 type
  7: optional i64 ttlMs
  /** A put that a marker hid at once. */
  8: optional bool hidden
  /** A marker that removed what it covers, but hides no later put, as under NEW_VERSION_BEHAVIOR. */
  9: optional bool erasesOnly
}

struct ChangedFamily {
  1: binary name
  /** In the order in which they were written. */
  2: list<ChangedCell> cells
  /** These three let a standby answer as its primary does. */
  3: i64 stamp
  4: optional bool deletedAtStamp
  /** Without it, a hidden put may lack its flag. */
  5: optional bool marksHiddenPuts
}

enum SplitCause {
  USER = 0
  SIZE = 1
  FIRST_SPLIT = 2
}

struct Split {
  1: binary key
  2: SplitCause cause
}

/** Its settings have the field ids of THBaseService's TTableDescriptor. */
struct TableLayout {
  2: list<Family> families
  3: map<binary, binary> attributes
  5: bool enabled
  /** Only for CREATE_TABLE and TRUNCATE_TABLE. */
  6: list<Split> splits
}

struct Change {
  1: ChangeKind kind
  /** Just after this change. A server's positions sort as text, and never repeat. Unset in a base. */
  2: optional string position
  /** Of the commit. It never goes back. */
  3: i64 timeMs
  /** Of the table or the namespace. */
  4: string name
  /** For TRUNCATE_REGION, the start of the range; its end is exclusive, or empty. */
  5: optional binary row
  6: optional list<ChangedFamily> families
  7: optional binary endRow
  /** The table as it now is. */
  8: optional TableLayout layout
  /** It has more than its name only for TAKE_SNAPSHOT. */
  9: optional Snapshot snapshot
  /** Of a namespace that is created or altered. */
  10: optional map<binary, binary> configuration
}

struct ChangeRequest {
  /** A position, or "now". By default, the follower's position, or else the oldest that the server still has. */
  1: optional string since
  /**
   * The server keeps the changes after this follower's position, up to --max-feed-size. The call sets that to where it
   * starts reading, or to the position of a new base.
   */
  2: optional string follower
  /** By default, all tables and namespaces that the client may read. */
  3: optional list<binary> tables
  /** The feed has only what is on the disk. This puts every acknowledged write there first. */
  4: optional bool sync
  /**
   * Asks for a base instead: the changes that would build the server as it is now. "" begins one, and each page names
   * the next. Without sync or a follower, it may hold writes that are not yet on the disk.
   */
  5: optional string base
}

struct ChangePage {
  /** It may be empty although more follow. */
  1: list<Change> changes
  /** To go on from. In a base, that of the base. */
  2: string position
  /** Every change that was committed earlier is before the position. 0 if that is not known. */
  3: i64 timeMs
  4: i64 nowMs
  /** Of the log that could be read next. It is 0 once the reader has caught up. */
  5: i64 lagBytes
  /** Set while a base has more pages. */
  6: optional string base
  7: string clusterId
  /** The client may not read every table. */
  8: optional bool partial
  /** The server did not know the follower's name. */
  9: optional bool newFollower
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

  // ---- The change feed ----

  /**
   * The next changes, in commit order. It never waits for one. If the position or the base is no longer kept, it fails
   * with rowgate.PositionExpiredException.
   */
  ChangePage getChanges(1: required ChangeRequest request) throws (1: AdminError failure)
  void removeFollower(1: required string name) throws (1: AdminError failure)

  // ---- The server ----

  Status getStatus() throws (1: AdminError failure)
  bool getSwitch(1: required ServerSwitch which) throws (1: AdminError failure)
  /** Returns whether it was on. */
  bool setSwitch(1: required ServerSwitch which, 2: required bool on) throws (1: AdminError failure)
}
