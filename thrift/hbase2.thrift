/*
 * HBase's second Thrift interface, as rowgate serves it. It is the same on the wire as HBase 2.6's.
 *
 * Data calls name a table as `name` or `namespace:name`. Timestamps are milliseconds since 1970; on a write, an unset
 * timestamp or the largest i64 means now.
 *
 * A malformed argument (an empty row key, a negative timestamp, an illegal name) is a TApplicationException of type 6,
 * and a missing required field one of type 7. Nothing is written, and the connection stays usable.
 *
 * Fields marked "hint" change no answer of rowgate's own store. docs/scaling.md says which a cluster is given.
 */
namespace c_glib Hb2
namespace go hbase2
namespace java org.apache.hadoop.hbase.thrift2.generated
namespace py hbase2

// ---- Rows ----

/** From minStamp up to, but not including, maxStamp. */
struct TTimeRange {
  1: required i64 minStamp
  2: required i64 maxStamp
}

struct TColumn {
  1: required binary family
  /** In a read, unset selects the whole family. The empty qualifier is a column like any other. */
  2: optional binary qualifier
  /** Read only by deletes. */
  3: optional i64 timestamp
}

/** A cell. */
struct TColumnValue {
  1: required binary family
  2: required binary qualifier
  3: required binary value
  4: optional i64 timestamp
  /** Ignored, and never returned. */
  5: optional binary tags
  /** In replies: 4, or in a raw scan a marker: 8 version, 10 family version, 12 column, 14 family. */
  6: optional i8 type
}

struct TColumnIncrement {
  1: required binary family
  2: required binary qualifier
  3: optional i64 amount = 1
}

/** A row. If nothing matched, row is unset and there are no cells. */
struct TResult {
  1: optional binary row
  /** By family, then qualifier, then newest first. */
  2: required list<TColumnValue> columnValues
  /** Always false. */
  3: optional bool stale
  /** With batchSize: another piece of this row follows. */
  4: optional bool partial
}

enum TDeleteType {
  /** One version: that at the column's timestamp, else the newest. */
  DELETE_COLUMN = 0
  /** All versions up to the column's timestamp. An unset qualifier is the empty one, not the family. */
  DELETE_COLUMNS = 1
  /** The family's cells up to the column's timestamp. */
  DELETE_FAMILY = 2
  /** The family's cells at the column's timestamp, which must be set. */
  DELETE_FAMILY_VERSION = 3
}

/** Every write is logged before its reply. FSYNC_WAL also waits for the disk. */
enum TDurability {
  USE_DEFAULT = 0
  SKIP_WAL = 1
  ASYNC_WAL = 2
  SYNC_WAL = 3
  FSYNC_WAL = 4
}

/** A hint. */
struct TAuthorization {
  1: optional list<string> labels
}

/** A hint: only a cluster hides anything. */
struct TCellVisibility {
  1: optional string expression
}

/** A hint: every read is strong. */
enum TConsistency {
  STRONG = 1
  TIMELINE = 2
}

/** A hint. */
enum TReadType {
  DEFAULT = 1
  STREAM = 2
  PREAD = 3
}

struct TGet {
  1: required binary row
  /** Unset or empty selects everything. Order matters: [f, f:q] selects only f:q, and [f:q, f] all of f. */
  2: optional list<TColumn> columns
  /** Exactly this timestamp. Overrides timeRange. */
  3: optional i64 timestamp
  4: optional TTimeRange timeRange
  /** For each column; 1 if unset. */
  5: optional i32 maxVersions
  6: optional binary filterString
  /** `_raw_`, as in TScan. */
  7: optional map<binary, binary> attributes
  8: optional TAuthorization authorizations
  9: optional TConsistency consistency
  /** A hint. */
  10: optional i32 targetReplicaId
  /** A hint. */
  11: optional bool cacheBlocks
  /** The most cells to return from each family. */
  12: optional i32 storeLimit
  /** Cells to skip in each family. */
  13: optional i32 storeOffset
  /** Return only the row's first matching cell. */
  14: optional bool existence_only
  /** A filter in HBase's protobuf form. Overrides filterString. */
  15: optional binary filterBytes
}

struct TPut {
  1: required binary row
  2: required list<TColumnValue> columnValues
  /** For the cells that have none of their own. */
  3: optional i64 timestamp
  /** `_ttl`: the cells' life in milliseconds, as 8 big-endian bytes. Also on increments and appends. */
  5: optional map<binary, binary> attributes
  6: optional TDurability durability
  7: optional TCellVisibility cellVisibility
}

struct TDelete {
  1: required binary row
  /** Unset or empty deletes the whole row. */
  2: optional list<TColumn> columns
  /** Read only if columns is unset. */
  3: optional i64 timestamp
  4: optional TDeleteType deleteType = TDeleteType.DELETE_COLUMNS
  6: optional map<binary, binary> attributes
  7: optional TDurability durability
}

/** A counter is 8 bytes, big-endian. An absent one counts as 0. */
struct TIncrement {
  1: required binary row
  2: required list<TColumnIncrement> columns
  4: optional map<binary, binary> attributes
  5: optional TDurability durability
  6: optional TCellVisibility cellVisibility
  /** True if unset. */
  7: optional bool returnResults
}

struct TAppend {
  1: required binary row
  /** Their timestamps are ignored. */
  2: required list<TColumnValue> columns
  3: optional map<binary, binary> attributes
  4: optional TDurability durability
  5: optional TCellVisibility cellVisibility
  /** True if unset. */
  6: optional bool returnResults
}

struct TScan {
  /** Inclusive. The high key of a reversed scan. */
  1: optional binary startRow
  /** Exclusive, but equal bounds select that one row. */
  2: optional binary stopRow
  3: optional list<TColumn> columns
  /** A hint. */
  4: optional i32 caching
  5: optional i32 maxVersions = 1
  6: optional TTimeRange timeRange
  7: optional binary filterString
  /** Above 0, cuts each row into results of this many cells. */
  8: optional i32 batchSize
  /**
   * `_raw_`: one non-zero byte also returns delete markers and the cells that they hide.
   * `_even_disabled_`, which only rowgate has: one non-zero byte reads a disabled table too, as a backup must.
   * `_snapshot_`, which only rowgate has: the name of a snapshot of the table, which is read in its place.
   */
  9: optional map<binary, binary> attributes
  10: optional TAuthorization authorizations
  11: optional bool reversed
  /** A hint. */
  12: optional bool cacheBlocks
  /** Replaces timeRange for the families that it names. */
  13: optional map<binary, TTimeRange> colFamTimeRangeMap
  14: optional TReadType readType
  /** Above 0, the most rows of the whole scan. */
  15: optional i32 limit
  16: optional TConsistency consistency
  /** A hint. */
  17: optional i32 targetReplicaId
  /** A filter in HBase's protobuf form. Overrides filterString. */
  18: optional binary filterBytes
}

union TMutation {
  1: TPut put
  2: TDelete deleteSingle
}

/** One atomic change with one "now": a delete hides a put to the same column, in either order. */
struct TRowMutations {
  1: required binary row
  2: required list<TMutation> mutations
}

/** In checkAndMutate: `supplied op stored`, as unsigned bytes. */
enum TCompareOp {
  LESS = 0
  LESS_OR_EQUAL = 1
  EQUAL = 2
  NOT_EQUAL = 3
  GREATER_OR_EQUAL = 4
  GREATER = 5
  NO_OP = 6
}

// ---- Regions ----

/** The rows from startKey up to, but not including, endKey. An empty key is an open end. */
struct THRegionInfo {
  /** Always 0. */
  1: required i64 regionId
  2: required binary tableName
  3: optional binary startKey
  4: optional binary endKey
  5: optional bool offline
  6: optional bool split
  7: optional i32 replicaId
}

struct TServerName {
  1: required string hostName
  2: optional i32 port
  3: optional i64 startCode
}

struct THRegionLocation {
  1: required TServerName serverName
  2: required THRegionInfo regionInfo
}

// ---- Schemas ----

enum TBloomFilterType {
  NONE = 0
  ROW = 1
  ROWCOL = 2
  ROWPREFIX_FIXED_LENGTH = 3
}

/** All but NONE store with Snappy. */
enum TCompressionAlgorithm {
  LZO = 0
  GZ = 1
  NONE = 2
  SNAPPY = 3
  LZ4 = 4
  BZIP2 = 5
  ZSTD = 6
}

enum TDataBlockEncoding {
  NONE = 0
  PREFIX = 2
  DIFF = 3
  FAST_DIFF = 4
  ROW_INDEX_V1 = 7
}

enum TKeepDeletedCells {
  FALSE = 0
  TRUE = 1
  TTL = 2
}

struct TTableName {
  /** Unset or empty means `default`. */
  1: optional binary ns
  2: required binary qualifier
}

/**
 * A family is a map of text settings. Each typed field is a view of one attribute, and overrides it; replies fill in
 * them all. The block, cache, bloom, encoding and replication settings are reported back, but change nothing.
 */
struct TColumnFamilyDescriptor {
  1: required binary name
  2: optional map<binary, binary> attributes
  3: optional map<string, string> configuration
  4: optional i32 blockSize
  5: optional TBloomFilterType bloomnFilterType
  6: optional TCompressionAlgorithm compressionType
  7: optional i16 dfsReplication
  8: optional TDataBlockEncoding dataBlockEncoding
  9: optional TKeepDeletedCells keepDeletedCells
  /** 1 if unset. */
  10: optional i32 maxVersions
  /** This many versions outlive timeToLive. */
  11: optional i32 minVersions
  12: optional i32 scope
  /** Seconds, counted from a cell's timestamp. The largest i32, the default, means for ever. */
  13: optional i32 timeToLive
  14: optional bool blockCacheEnabled
  15: optional bool cacheBloomsOnWrite
  16: optional bool cacheDataOnWrite
  17: optional bool cacheIndexesOnWrite
  18: optional bool compressTags
  19: optional bool evictBlocksOnClose
  20: optional bool inMemory
}

struct TTableDescriptor {
  1: required TTableName tableName
  2: optional list<TColumnFamilyDescriptor> columns
  /** Such as READONLY and MAX_FILESIZE. Unknown keys are kept. */
  3: optional map<binary, binary> attributes
  4: optional TDurability durability
}

struct TNamespaceDescriptor {
  1: required string name
  2: optional map<string, string> configuration
}

// ---- The server ----

enum TLogType {
  SLOW_LOG = 1
  LARGE_LOG = 2
}

enum TFilterByOperator {
  AND = 0
  OR = 1
}

struct TLogQueryFilter {
  1: optional string regionName
  2: optional string clientAddress
  3: optional string tableName
  4: optional string userName
  5: optional i32 limit = 10
  6: optional TLogType logType = TLogType.SLOW_LOG
  7: optional TFilterByOperator filterByOperator = TFilterByOperator.OR
}

struct TOnlineLogRecord {
  1: required i64 startTime
  2: required i32 processingTime
  3: required i32 queueTime
  4: required i64 responseSize
  5: required string clientAddress
  6: required string serverClass
  7: required string methodName
  8: required string callDetails
  9: required string param
  10: required string userName
  11: required i32 multiGetsCount
  12: required i32 multiMutationsCount
  13: required i32 multiServiceCalls
  14: optional string regionName
  15: optional i64 blockBytesScanned
  16: optional i64 fsReadTime
}

enum TThriftServerType {
  ONE = 1
  TWO = 2
}

exception TIOError {
  /** Names the cause, and HBase's exception class. */
  1: optional string message
  2: optional bool canRetry
}

/** Only for scanner ids. */
exception TIllegalArgument {
  1: optional string message
}

service THBaseService {
  // ---- Reading ----

  TResult get(1: required binary table, 2: required TGet tget) throws (1: TIOError io)
  /** One result for each get, in order; a missing row gives an empty one. */
  list<TResult> getMultiple(1: required binary table, 2: required list<TGet> tgets) throws (1: TIOError io)
  /** Whether the get would return a cell. */
  bool exists(1: required binary table, 2: required TGet tget) throws (1: TIOError io)
  list<bool> existsAll(1: required binary table, 2: required list<TGet> tgets) throws (1: TIOError io)

  // ---- Writing. Each row changes atomically. ----

  void put(1: required binary table, 2: required TPut tput) throws (1: TIOError io)
  /** An unknown family fails that put alone: the others are applied, then the call throws. */
  void putMultiple(1: required binary table, 2: required list<TPut> tputs) throws (1: TIOError io)
  void deleteSingle(1: required binary table, 2: required TDelete tdelete) throws (1: TIOError io)
  /** Fails as putMultiple does. The list that it returns is always empty. */
  list<TDelete> deleteMultiple(1: required binary table, 2: required list<TDelete> tdeletes) throws (1: TIOError io)
  /** Gives the new cells. */
  TResult increment(1: required binary table, 2: required TIncrement tincrement) throws (1: TIOError io)
  /** Gives the new cells. */
  TResult append(1: required binary table, 2: required TAppend tappend) throws (1: TIOError io)
  void mutateRow(1: required binary table, 2: required TRowMutations trowMutations) throws (1: TIOError io)

  /** Puts if the column holds the value. An unset or empty value matches an absent or empty cell. */
  bool checkAndPut(1: required binary table, 2: required binary row, 3: required binary family,
      4: required binary qualifier, 5: binary value, 6: required TPut tput) throws (1: TIOError io)
  bool checkAndDelete(1: required binary table, 2: required binary row, 3: required binary family,
      4: required binary qualifier, 5: binary value, 6: required TDelete tdelete) throws (1: TIOError io)
  /** An unset or empty value tests "absent or empty", or under NOT_EQUAL the opposite. No other matches absence. */
  bool checkAndMutate(1: required binary table, 2: required binary row, 3: required binary family,
      4: required binary qualifier, 5: required TCompareOp compareOp, 6: binary value,
      7: required TRowMutations rowMutations) throws (1: TIOError io)

  // ---- Scanning ----

  /** The scanner works from any connection, and does not touch its table before the first fetch. */
  i32 openScanner(1: required binary table, 2: required TScan tscan) throws (1: TIOError io)
  /** Exactly numRows results unless the scan ends. A closed or expired id is TIllegalArgument. */
  list<TResult> getScannerRows(1: required i32 scannerId, 2: i32 numRows = 1)
      throws (1: TIOError io, 2: TIllegalArgument ia)
  /** An unknown id is no error. */
  void closeScanner(1: required i32 scannerId) throws (1: TIOError io, 2: TIllegalArgument ia)
  /** Opens, fetches once and closes. */
  list<TResult> getScannerResults(1: required binary table, 2: required TScan tscan, 3: i32 numRows = 1)
      throws (1: TIOError io)

  // ---- Regions ----

  /** The region that holds the row. */
  THRegionLocation getRegionLocation(1: required binary table, 2: required binary row, 3: bool reload)
      throws (1: TIOError io)
  /** In key order. A missing table gives an empty list. */
  list<THRegionLocation> getAllRegionLocations(1: required binary table) throws (1: TIOError io)

  // ---- Finding tables ----

  TTableDescriptor getTableDescriptor(1: required TTableName table) throws (1: TIOError io)
  /** Missing tables are skipped. An empty list gives every table. */
  list<TTableDescriptor> getTableDescriptors(1: required list<TTableName> tables) throws (1: TIOError io)
  /** A Java regular expression that must match the whole name. Unset matches all. */
  list<TTableDescriptor> getTableDescriptorsByPattern(1: string regex, 2: required bool includeSysTables)
      throws (1: TIOError io)
  list<TTableDescriptor> getTableDescriptorsByNamespace(1: required string name) throws (1: TIOError io)
  list<TTableName> getTableNamesByPattern(1: string regex, 2: required bool includeSysTables)
      throws (1: TIOError io)
  list<TTableName> getTableNamesByNamespace(1: required string name) throws (1: TIOError io)
  bool tableExists(1: TTableName tableName) throws (1: TIOError io)
  /** A missing table is an error. */
  bool isTableEnabled(1: required TTableName tableName) throws (1: TIOError io)
  bool isTableDisabled(1: required TTableName tableName) throws (1: TIOError io)
  /** Whether it exists and is enabled. */
  bool isTableAvailable(1: required TTableName tableName) throws (1: TIOError io)
  /** Whether, besides, each key starts a region. */
  bool isTableAvailableWithSplit(1: required TTableName tableName, 2: list<binary> splitKeys) throws (1: TIOError io)

  // ---- Changing tables ----

  /** n split keys, in any order, give n + 1 regions. The namespace must exist. */
  void createTable(1: required TTableDescriptor desc, 2: list<binary> splitKeys) throws (1: TIOError io)
  /** The table must be disabled. */
  void deleteTable(1: required TTableName tableName) throws (1: TIOError io)
  /** Empties a disabled table, and enables it. */
  void truncateTable(1: required TTableName tableName, 2: required bool preserveSplits) throws (1: TIOError io)
  void enableTable(1: required TTableName tableName) throws (1: TIOError io)
  void disableTable(1: required TTableName tableName) throws (1: TIOError io)
  void addColumnFamily(1: required TTableName tableName, 2: required TColumnFamilyDescriptor column)
      throws (1: TIOError io)
  /** Drops the family's data too. */
  void deleteColumnFamily(1: required TTableName tableName, 2: required binary column) throws (1: TIOError io)
  /** Replaces the family's settings: those left unset go back to their defaults. */
  void modifyColumnFamily(1: required TTableName tableName, 2: required TColumnFamilyDescriptor column)
      throws (1: TIOError io)
  /** Replaces the descriptor: families left out are dropped with their data. */
  void modifyTable(1: required TTableDescriptor desc) throws (1: TIOError io)

  // ---- Namespaces. `default` and `hbase` always exist. ----

  void createNamespace(1: required TNamespaceDescriptor namespaceDesc) throws (1: TIOError io)
  /** Replaces the configuration. */
  void modifyNamespace(1: required TNamespaceDescriptor namespaceDesc) throws (1: TIOError io)
  /** It must hold no table. */
  void deleteNamespace(1: required string name) throws (1: TIOError io)
  TNamespaceDescriptor getNamespaceDescriptor(1: required string name) throws (1: TIOError io)
  list<TNamespaceDescriptor> listNamespaceDescriptors() throws (1: TIOError io)
  list<string> listNamespaces() throws (1: TIOError io)

  // ---- The server ----

  /** On a port that serves both interfaces: the one that this connection last used, else ONE. */
  TThriftServerType getThriftServerType()
  /** A UUID that stays with the data. */
  string getClusterId()
  /** The latest slow calls, newest first; none for an empty set. Any server name means this server. */
  list<TOnlineLogRecord> getSlowLogResponses(1: set<TServerName> serverNames, 2: TLogQueryFilter logQueryFilter)
      throws (1: TIOError io)
  /** True for each server named. */
  list<bool> clearSlowLogResponses(1: set<TServerName> serverNames) throws (1: TIOError io)
}
