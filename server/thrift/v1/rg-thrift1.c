#include "server/thrift/v1/rg-thrift1.h"

#include "server/thrift/v1/rg-thrift1-private.h"

static const RgArgument arguments[] = {
    [TABLE] = {"tableName", T_STRING, TRUE},
    [ROW] = {"row", T_STRING, TRUE},
    [AMOUNT] = {"value", T_I64, FALSE},
    [APPEND] = {"append", T_STRUCT, TRUE},
    [ATTRIBUTES] = {"attributes", T_MAP, FALSE},
    [BATCHES] = {"rowBatches", T_LIST, TRUE},
    [COLUMN] = {"column", T_STRING, TRUE},
    [COLUMNS] = {"columns", T_LIST, FALSE},
    [FAMILIES] = {"columnFamilies", T_LIST, TRUE},
    [INCREMENT] = {"increment", T_STRUCT, TRUE},
    [INCREMENTS] = {"increments", T_LIST, TRUE},
    [MUTATION] = {"mput", T_STRUCT, TRUE},
    [MUTATIONS] = {"mutations", T_LIST, TRUE},
    [N_ROWS] = {"nbRows", T_I32, FALSE},
    [N_VERSIONS] = {"numVersions", T_I32, FALSE},
    [PREFIX] = {"startAndPrefix", T_STRING, TRUE},
    [ROWS] = {"rows", T_LIST, TRUE},
    [SCAN] = {"scan", T_STRUCT, TRUE},
    [SCANNER] = {"id", T_I32, FALSE},
    [START] = {"startRow", T_STRING, TRUE},
    [STOP] = {"stopRow", T_STRING, TRUE},
    [TIMESTAMP] = {"timestamp", T_I64, FALSE},
    [VALUE] = {"value", T_STRING, FALSE},
};

/* Which of its argument errors a write declares depends on where HBase's gateway happens to catch them. */
enum {
  BATCH_WRITE = RG_METHOD_ILLEGAL_NAME | RG_METHOD_ILLEGAL_SIZE,
  ROW_WRITE = BATCH_WRITE | RG_METHOD_ILLEGAL_OTHER,
};

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static const RgMethod methods[] = {
    {"createTable", rg_thrift1_create_table, {TABLE, FAMILIES}, RG_METHOD_ILLEGAL_OTHER},
    {"deleteTable", rg_thrift1_change_table, {TABLE}, .variant = RG_TABLE_DELETE},
    {"enableTable", rg_thrift1_change_table, {TABLE}, .variant = RG_TABLE_ENABLE},
    {"disableTable", rg_thrift1_change_table, {TABLE}, .variant = RG_TABLE_DISABLE},
    {"isTableEnabled", rg_thrift1_is_table_enabled, {TABLE}},
    {"getTableNames", rg_thrift1_list_tables, .variant = T_LIST},
    {"getTableNamesWithIsTableEnabled", rg_thrift1_list_tables, .variant = T_MAP},
    {"getColumnDescriptors", rg_thrift1_describe_families, {TABLE}},

    {"getTableRegions", rg_thrift1_list_regions, {TABLE}},
    {"getRegionInfo", rg_thrift1_find_region, {ROW}},
    {"compact", rg_thrift1_compact, {TABLE}, .variant = RG_REGION_FLUSH},
    {"majorCompact", rg_thrift1_compact, {TABLE}, .variant = RG_REGION_MAJOR_COMPACT},

    {"get", rg_thrift1_get, {TABLE, ROW, COLUMN, ATTRIBUTES}},
    {"getVer", rg_thrift1_get, {TABLE, ROW, COLUMN, N_VERSIONS, ATTRIBUTES}},
    {"getVerTs", rg_thrift1_get, {TABLE, ROW, COLUMN, TIMESTAMP, N_VERSIONS, ATTRIBUTES}},
    {"getRow", rg_thrift1_get_row, {TABLE, ROW, ATTRIBUTES}},
    {"getRowTs", rg_thrift1_get_row, {TABLE, ROW, TIMESTAMP, ATTRIBUTES}},
    {"getRowWithColumns", rg_thrift1_get_row, {TABLE, ROW, COLUMNS, ATTRIBUTES}},
    {"getRowWithColumnsTs", rg_thrift1_get_row, {TABLE, ROW, COLUMNS, TIMESTAMP, ATTRIBUTES}},
    {"getRows", rg_thrift1_get_rows, {TABLE, ROWS, ATTRIBUTES}},
    {"getRowsTs", rg_thrift1_get_rows, {TABLE, ROWS, TIMESTAMP, ATTRIBUTES}},
    {"getRowsWithColumns", rg_thrift1_get_rows, {TABLE, ROWS, COLUMNS, ATTRIBUTES}},
    {"getRowsWithColumnsTs", rg_thrift1_get_rows, {TABLE, ROWS, COLUMNS, TIMESTAMP, ATTRIBUTES}},
    {"getRowOrBefore", rg_thrift1_get_row_or_before, {TABLE, ROW, COLUMN}, RG_METHOD_RETIRED},

    {"mutateRow", rg_thrift1_mutate_row, {TABLE, ROW, MUTATIONS, ATTRIBUTES}, ROW_WRITE},
    {"mutateRowTs", rg_thrift1_mutate_row, {TABLE, ROW, MUTATIONS, TIMESTAMP, ATTRIBUTES}, ROW_WRITE},
    {"mutateRows", rg_thrift1_mutate_rows, {TABLE, BATCHES, ATTRIBUTES}, BATCH_WRITE},
    {"mutateRowsTs", rg_thrift1_mutate_rows, {TABLE, BATCHES, TIMESTAMP, ATTRIBUTES}, BATCH_WRITE},
    {"deleteAll", rg_thrift1_delete, {TABLE, ROW, COLUMN, ATTRIBUTES}},
    {"deleteAllTs", rg_thrift1_delete, {TABLE, ROW, COLUMN, TIMESTAMP, ATTRIBUTES}},
    {"deleteAllRow", rg_thrift1_delete, {TABLE, ROW, ATTRIBUTES}},
    {"deleteAllRowTs", rg_thrift1_delete, {TABLE, ROW, TIMESTAMP, ATTRIBUTES}},
    {"atomicIncrement", rg_thrift1_atomic_increment, {TABLE, ROW, COLUMN, AMOUNT}, RG_METHOD_OTHER_IS_IO},
    {"increment", rg_thrift1_increment, {INCREMENT}},
    {"incrementRows", rg_thrift1_increment_rows, {INCREMENTS}},
    {"append", rg_thrift1_append, {APPEND}},
    {"checkAndPut",
     rg_thrift1_check_and_put,
     {TABLE, ROW, COLUMN, RG_ARG_NONE, VALUE, MUTATION, ATTRIBUTES},
     ROW_WRITE},

    {"scannerOpenWithScan", rg_thrift1_open_scan, {TABLE, SCAN, ATTRIBUTES}},
    {"scannerOpen", rg_thrift1_open_range, {TABLE, START, COLUMNS, ATTRIBUTES}},
    {"scannerOpenTs", rg_thrift1_open_range, {TABLE, START, COLUMNS, TIMESTAMP, ATTRIBUTES}},
    {"scannerOpenWithStop", rg_thrift1_open_range, {TABLE, START, STOP, COLUMNS, ATTRIBUTES}},
    {"scannerOpenWithStopTs", rg_thrift1_open_range, {TABLE, START, STOP, COLUMNS, TIMESTAMP, ATTRIBUTES}},
    {"scannerOpenWithPrefix", rg_thrift1_open_prefix, {TABLE, PREFIX, COLUMNS, ATTRIBUTES}},
    {"scannerGet", rg_thrift1_fetch, {SCANNER}},
    {"scannerGetList", rg_thrift1_fetch, {SCANNER, N_ROWS}},
    {"scannerClose", rg_thrift1_close, {SCANNER}},

    {"getThriftServerType", rg_thrift_get_server_type, .flags = RG_METHOD_THROWS_NOTHING},
    {"getClusterId", rg_thrift_get_cluster_id, .flags = RG_METHOD_THROWS_NOTHING},
};

const RgService rg_thrift1_service = {"thrift1", RG_API_THRIFT1, arguments, methods, G_N_ELEMENTS(methods)};
