/*
 * HBase's first Thrift interface, as rowgate serves it. It is the same on the wire as HBase 2.6's.
 *
 * A column is `family:qualifier`, split at the first colon. In reads and deletes `family` alone means the whole
 * family, and `family:` the column with the empty qualifier. Timestamps are milliseconds since 1970.
 *
 * A malformed argument (an empty row key, a negative timestamp, an illegal table name) is IllegalArgument in the
 * writes that say so, and elsewhere a TApplicationException of type 6. The connection stays usable.
 */
namespace c_glib Hb1
namespace go hbase1
namespace java org.apache.hadoop.hbase.thrift.generated
namespace py hbase1

/** One version of one column. */
struct TCell {
  1: binary value
  2: i64 timestamp
}

/** A column family. */
struct ColumnDescriptor {
  /** `f`, `f:` and `f:x` all create family `f`. Replies spell it `f:`. */
  1: binary name
  2: i32 maxVersions = 3
  /** NONE, GZ, SNAPPY, LZ4, ZSTD, LZO, BZIP2, LZMA or BROTLI, in any case. All but NONE store with Snappy. */
  3: string compression = "NONE"
  4: bool inMemory
  /** NONE, ROW or ROWCOL. The cache and bloom settings are reported back, but change nothing. */
  5: string bloomFilterType = "NONE"
  /** Ignored, and 0 in replies. */
  6: i32 bloomFilterVectorSize
  /** Ignored, and 0 in replies. */
  7: i32 bloomFilterNbHashes
  8: bool blockCacheEnabled
  /** Seconds, counted from a cell's timestamp. The default, 0 and negative numbers mean for ever. */
  9: i32 timeToLive = 2147483647
}

/** The rows from startKey up to, but not including, endKey. An empty key is an open end. */
struct TRegionInfo {
  1: binary startKey
  2: binary endKey
  /** When the region was made. */
  3: i64 id
  /** `table,startKey,id.hash.` */
  4: binary name
  /** Always 1. */
  5: i8 version
  6: binary serverName
  7: i32 port
}

/** A put or a delete of one column, or a delete of one family. */
struct Mutation {
  1: bool isDelete
  2: binary column
  3: binary value
  /** Passed on to a cluster. rowgate's own store logs every write. */
  4: bool writeToWAL = true
}

struct BatchMutation {
  1: binary row
  2: list<Mutation> mutations
}

struct TIncrement {
  1: binary table
  2: binary row
  /** Needs its colon. */
  3: binary column
  4: i64 ammount
}

struct TColumn {
  1: binary columnName
  2: TCell cell
}

/** A row, with the newest matching version of each column. */
struct TRowResult {
  1: binary row
  /** Set unless the scan asked for sortColumns. */
  2: optional map<binary, TCell> columns
  /** In storage order: by family, then qualifier. */
  3: optional list<TColumn> sortedColumns
}

struct TScan {
  /** Inclusive. The high key of a reversed scan. */
  1: optional binary startRow
  /** Exclusive, but equal bounds select that one row. */
  2: optional binary stopRow
  /** Only versions older than this. */
  3: optional i64 timestamp
  /** Unset or empty selects everything. */
  4: optional list<binary> columns
  /** Changes no answer. */
  5: optional i32 caching
  6: optional binary filterString
  /** Above 0, cuts each row into results of this many cells. */
  7: optional i32 batchSize
  8: optional bool sortColumns
  9: optional bool reversed
  /** Passed on to a cluster; it changes no answer. */
  10: optional bool cacheBlocks
}

struct TAppend {
  1: binary table
  2: binary row
  /** Each needs its colon, and has its bytes at the same place in values. */
  3: list<binary> columns
  4: list<binary> values
}

exception IOError {
  /** The full name of HBase's exception class, a colon, and the cause. */
  1: string message
  2: bool canRetry
}

exception IllegalArgument {
  1: string message
}

exception AlreadyExists {
  1: string message
}

enum TThriftServerType {
  ONE = 1
  TWO = 2
}

/** Of the attributes only `_ttl` (on puts: milliseconds, 8 bytes big-endian) and `_raw_` (on reads) are read. */
service Hbase {
  // ---- Tables ----

  /** Makes an enabled table of one region, and its namespace if that is missing. */
  void createTable(1: binary tableName, 2: list<ColumnDescriptor> columnFamilies)
      throws (1: IOError io, 2: IllegalArgument ia, 3: AlreadyExists exist)
  /** The table must be disabled. */
  void deleteTable(1: binary tableName) throws (1: IOError io)
  /** Fails if the table is enabled already. */
  void enableTable(1: binary tableName) throws (1: IOError io)
  /** Fails if the table is disabled already. */
  void disableTable(1: binary tableName) throws (1: IOError io)
  bool isTableEnabled(1: binary tableName) throws (1: IOError io)
  /** Disabled tables too, sorted by `namespace:name`. `default:` is not shown. */
  list<binary> getTableNames() throws (1: IOError io)
  map<binary, bool> getTableNamesWithIsTableEnabled() throws (1: IOError io)
  /** The keys end in a colon. */
  map<binary, ColumnDescriptor> getColumnDescriptors(1: binary tableName) throws (1: IOError io)

  // ---- Regions ----

  /** In key order. A missing table gives an empty list. */
  list<TRegionInfo> getTableRegions(1: binary tableName) throws (1: IOError io)
  /** Takes `table,row,99999999999999`, and gives the last region whose name is not after that. */
  TRegionInfo getRegionInfo(1: binary row) throws (1: IOError io)
  /** Flushes a table or a region. */
  void compact(1: binary tableNameOrRegionName) throws (1: IOError io)
  /** Queues a sweep, which drops delete markers and expired cells. */
  void majorCompact(1: binary tableNameOrRegionName) throws (1: IOError io)

  // ---- Reading. A timestamp is an exclusive upper bound. ----

  /** The newest version of the column, or of each column of the family. */
  list<TCell> get(1: binary tableName, 2: binary row, 3: binary column, 4: map<binary, binary> attributes)
      throws (1: IOError io)
  /** Up to numVersions of each column, newest first. */
  list<TCell> getVer(1: binary tableName, 2: binary row, 3: binary column, 4: i32 numVersions,
      5: map<binary, binary> attributes) throws (1: IOError io)
  list<TCell> getVerTs(1: binary tableName, 2: binary row, 3: binary column, 4: i64 timestamp, 5: i32 numVersions,
      6: map<binary, binary> attributes) throws (1: IOError io)

  /** No result, or one. */
  list<TRowResult> getRow(1: binary tableName, 2: binary row, 3: map<binary, binary> attributes)
      throws (1: IOError io)
  list<TRowResult> getRowTs(1: binary tableName, 2: binary row, 3: i64 timestamp, 4: map<binary, binary> attributes)
      throws (1: IOError io)
  /** Order matters: [f, f:q] selects only f:q, and [f:q, f] all of f. */
  list<TRowResult> getRowWithColumns(1: binary tableName, 2: binary row, 3: list<binary> columns,
      4: map<binary, binary> attributes) throws (1: IOError io)
  list<TRowResult> getRowWithColumnsTs(1: binary tableName, 2: binary row, 3: list<binary> columns, 4: i64 timestamp,
      5: map<binary, binary> attributes) throws (1: IOError io)

  /** In the order asked for. Missing rows are left out. */
  list<TRowResult> getRows(1: binary tableName, 2: list<binary> rows, 3: map<binary, binary> attributes)
      throws (1: IOError io)
  list<TRowResult> getRowsTs(1: binary tableName, 2: list<binary> rows, 3: i64 timestamp,
      4: map<binary, binary> attributes) throws (1: IOError io)
  list<TRowResult> getRowsWithColumns(1: binary tableName, 2: list<binary> rows, 3: list<binary> columns,
      4: map<binary, binary> attributes) throws (1: IOError io)
  list<TRowResult> getRowsWithColumnsTs(1: binary tableName, 2: list<binary> rows, 3: list<binary> columns,
      4: i64 timestamp, 5: map<binary, binary> attributes) throws (1: IOError io)

  /** The family's cells in the last row at or before this one that has any. HBase 2 retired this call. */
  list<TCell> getRowOrBefore(1: binary tableName, 2: binary row, 3: binary family) throws (1: IOError io)

  // ---- Writing. A put's timestamp is exact; a delete hides all up to and including its own. ----

  /** One atomic change: the deletes, then the puts. A put whose column has no colon is skipped. */
  void mutateRow(1: binary tableName, 2: binary row, 3: list<Mutation> mutations, 4: map<binary, binary> attributes)
      throws (1: IOError io, 2: IllegalArgument ia)
  /** Deletes and puts share the timestamp, so a delete hides a put to the same column. */
  void mutateRowTs(1: binary tableName, 2: binary row, 3: list<Mutation> mutations, 4: i64 timestamp,
      5: map<binary, binary> attributes) throws (1: IOError io, 2: IllegalArgument ia)
  /** The puts of all rows, then, if none failed, all the deletes. A put's column needs its colon. */
  void mutateRows(1: binary tableName, 2: list<BatchMutation> rowBatches, 3: map<binary, binary> attributes)
      throws (1: IOError io, 2: IllegalArgument ia)
  void mutateRowsTs(1: binary tableName, 2: list<BatchMutation> rowBatches, 3: i64 timestamp,
      4: map<binary, binary> attributes) throws (1: IOError io, 2: IllegalArgument ia)

  /** Deletes every version of a column or a family. */
  void deleteAll(1: binary tableName, 2: binary row, 3: binary column, 4: map<binary, binary> attributes)
      throws (1: IOError io)
  void deleteAllTs(1: binary tableName, 2: binary row, 3: binary column, 4: i64 timestamp,
      5: map<binary, binary> attributes) throws (1: IOError io)
  void deleteAllRow(1: binary tableName, 2: binary row, 3: map<binary, binary> attributes) throws (1: IOError io)
  void deleteAllRowTs(1: binary tableName, 2: binary row, 3: i64 timestamp, 4: map<binary, binary> attributes)
      throws (1: IOError io)

  /** Adds to a counter (8 bytes, big-endian; absent counts as 0), and gives the sum. */
  i64 atomicIncrement(1: binary tableName, 2: binary row, 3: binary column, 4: i64 value)
      throws (1: IOError io, 2: IllegalArgument ia)
  void increment(1: TIncrement increment) throws (1: IOError io)
  /** In order, stopping at the first failure. */
  void incrementRows(1: list<TIncrement> increments) throws (1: IOError io)
  /** Gives the new cells in storage order. */
  list<TCell> append(1: TAppend append) throws (1: IOError io)
  /** Puts if the column holds the value. An unset or empty value matches an absent or empty cell. */
  bool checkAndPut(1: binary tableName, 2: binary row, 3: binary column, 5: binary value, 6: Mutation mput,
      7: map<binary, binary> attributes) throws (1: IOError io, 2: IllegalArgument ia)

  // ---- Scanning. A scanner works from any connection, and does not touch its table before the first fetch. ----

  i32 scannerOpenWithScan(1: binary tableName, 2: TScan scan, 3: map<binary, binary> attributes)
      throws (1: IOError io)
  i32 scannerOpen(1: binary tableName, 2: binary startRow, 3: list<binary> columns,
      4: map<binary, binary> attributes) throws (1: IOError io)
  i32 scannerOpenTs(1: binary tableName, 2: binary startRow, 3: list<binary> columns, 4: i64 timestamp,
      5: map<binary, binary> attributes) throws (1: IOError io)
  i32 scannerOpenWithStop(1: binary tableName, 2: binary startRow, 3: binary stopRow, 4: list<binary> columns,
      5: map<binary, binary> attributes) throws (1: IOError io)
  i32 scannerOpenWithStopTs(1: binary tableName, 2: binary startRow, 3: binary stopRow, 4: list<binary> columns,
      5: i64 timestamp, 6: map<binary, binary> attributes) throws (1: IOError io)
  i32 scannerOpenWithPrefix(1: binary tableName, 2: binary startAndPrefix, 3: list<binary> columns,
      4: map<binary, binary> attributes) throws (1: IOError io)

  /** The next row; an empty list at the end. */
  list<TRowResult> scannerGet(1: i32 id) throws (1: IOError io, 2: IllegalArgument ia)
  /** Exactly nbRows results unless the scan ends. A closed or expired id is IllegalArgument. */
  list<TRowResult> scannerGetList(1: i32 id, 2: i32 nbRows) throws (1: IOError io, 2: IllegalArgument ia)
  void scannerClose(1: i32 id) throws (1: IOError io, 2: IllegalArgument ia)

  // ---- The server ----

  /** On a port that serves both interfaces: the one that this connection last used, else ONE. */
  TThriftServerType getThriftServerType()
  /** A UUID that stays with the data. */
  string getClusterId()
}
