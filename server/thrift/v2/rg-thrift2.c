#include "server/thrift/v2/rg-thrift2.h"

#include "server/thrift/v2/rg-thrift2-private.h"

static const RgArgument arguments[] = {
    [TABLE] = {"table", T_STRING, TRUE},
    [ROW] = {"row", T_STRING, TRUE},
    [APPEND] = {"tappend", T_STRUCT, TRUE},
    [COMPARE_OP] = {"compareOp", T_I32, TRUE},
    [DELETE] = {"tdelete", T_STRUCT, TRUE},
    [DELETES] = {"tdeletes", T_LIST, TRUE},
    [DESCRIPTOR] = {"desc", T_STRUCT, TRUE},
    [FAMILY] = {"family", T_STRING, TRUE},
    [FAMILY_DESCRIPTOR] = {"column", T_STRUCT, TRUE},
    [FAMILY_NAME] = {"column", T_STRING, TRUE},
    [GET] = {"tget", T_STRUCT, TRUE},
    [GETS] = {"tgets", T_LIST, TRUE},
    [INCREMENT] = {"tincrement", T_STRUCT, TRUE},
    [LOG_FILTER] = {"logQueryFilter", T_STRUCT, FALSE},
    [NAME] = {"tableName", T_STRUCT, TRUE},
    [NAMES] = {"tables", T_LIST, TRUE},
    [NAMESPACE] = {"name", T_STRING, TRUE},
    [NAMESPACE_DESCRIPTOR] = {"namespaceDesc", T_STRUCT, TRUE},
    [N_ROWS] = {"numRows", T_I32, FALSE},
    [PRESERVE_SPLITS] = {"preserveSplits", T_BOOL, TRUE},
    [PUT] = {"tput", T_STRUCT, TRUE},
    [PUTS] = {"tputs", T_LIST, TRUE},
    [QUALIFIER] = {"qualifier", T_STRING, TRUE},
    [REGEX] = {"regex", T_STRING, FALSE},
    [RELOAD] = {"reload", T_BOOL, FALSE},
    [ROW_MUTATIONS] = {"rowMutations", T_STRUCT, TRUE},
    [SCAN] = {"tscan", T_STRUCT, TRUE},
    [SCANNER] = {"scannerId", T_I32, TRUE},
    [SERVERS] = {"serverNames", T_SET, FALSE},
    [SPLIT_KEYS] = {"splitKeys", T_LIST, FALSE},
    [VALUE] = {"value", T_STRING, FALSE},
    [WITH_SYSTEM] = {"includeSysTables", T_BOOL, TRUE},
};

enum { BY_MASTER = RG_METHOD_CLASS_FIRST }; /* in HBase these fail in the master, whose errors start with their class */

#define CHECKED_CELL TABLE, ROW, FAMILY, QUALIFIER

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static const RgMethod methods[] = {
    {"get", rg_thrift2_get, {TABLE, GET}},
    {"getMultiple", rg_thrift2_get_multiple, {TABLE, GETS}},
    {"exists", rg_thrift2_get, {TABLE, GET}, .variant = IN_BRIEF},
    {"existsAll", rg_thrift2_get_multiple, {TABLE, GETS}, .variant = IN_BRIEF},

    {"put", rg_thrift2_mutate, {TABLE, PUT}, .variant = PUT},
    {"putMultiple", rg_thrift2_mutate_multiple, {TABLE, PUTS}, .variant = PUT},
    {"deleteSingle", rg_thrift2_mutate, {TABLE, DELETE}, .variant = DELETE},
    {"deleteMultiple", rg_thrift2_mutate_multiple, {TABLE, DELETES}, .variant = DELETE},
    {"increment", rg_thrift2_mutate, {TABLE, INCREMENT}, .variant = INCREMENT},
    {"append", rg_thrift2_mutate, {TABLE, APPEND}, .variant = APPEND},
    {"mutateRow", rg_thrift2_mutate, {TABLE, ROW_MUTATIONS}, .variant = ROW_MUTATIONS},
    {"checkAndPut", rg_thrift2_check_and_mutate, {CHECKED_CELL, VALUE, PUT}, .variant = PUT},
    {"checkAndDelete", rg_thrift2_check_and_mutate, {CHECKED_CELL, VALUE, DELETE}, .variant = DELETE},
    {"checkAndMutate", rg_thrift2_check_and_mutate, {CHECKED_CELL, COMPARE_OP, VALUE, ROW_MUTATIONS}, 0, ROW_MUTATIONS},

    {"openScanner", rg_thrift2_scan, {TABLE, SCAN}},
    {"getScannerRows", rg_thrift2_fetch, {SCANNER, N_ROWS}},
    {"closeScanner", rg_thrift2_close, {SCANNER}},
    {"getScannerResults", rg_thrift2_scan, {TABLE, SCAN, N_ROWS}},

    {"getRegionLocation", rg_thrift2_locate_region, {TABLE, ROW, RELOAD}},
    {"getAllRegionLocations", rg_thrift2_locate_regions, {TABLE}},

    {"getTableDescriptor", rg_thrift2_get_descriptor, {NAME}},
    {"getTableDescriptors", rg_thrift2_list_by_names, {NAMES}},
    {"getTableDescriptorsByPattern", rg_thrift2_list_by_pattern, {REGEX, WITH_SYSTEM}},
    {"getTableDescriptorsByNamespace", rg_thrift2_list_by_namespace, {NAMESPACE}},
    {"getTableNamesByPattern", rg_thrift2_list_by_pattern, {REGEX, WITH_SYSTEM}, .variant = IN_BRIEF},
    {"getTableNamesByNamespace", rg_thrift2_list_by_namespace, {NAMESPACE}, .variant = IN_BRIEF},
    {"tableExists", rg_thrift2_test_table, {NAME}, .variant = EXISTS},
    {"isTableEnabled", rg_thrift2_test_table, {NAME}, .variant = IS_ENABLED},
    {"isTableDisabled", rg_thrift2_test_table, {NAME}, .variant = IS_DISABLED},
    {"isTableAvailable", rg_thrift2_test_table, {NAME}, .variant = IS_AVAILABLE},
    {"isTableAvailableWithSplit", rg_thrift2_test_table, {NAME, SPLIT_KEYS}, .variant = IS_AVAILABLE},

    {"createTable", rg_thrift2_create_table, {DESCRIPTOR, SPLIT_KEYS}},
    {"deleteTable", rg_thrift2_change_table, {NAME}, BY_MASTER, RG_TABLE_DELETE},
    {"truncateTable", rg_thrift2_change_table, {NAME, PRESERVE_SPLITS}, BY_MASTER, RG_TABLE_TRUNCATE},
    {"enableTable", rg_thrift2_change_table, {NAME}, .variant = RG_TABLE_ENABLE},
    {"disableTable", rg_thrift2_change_table, {NAME}, BY_MASTER, RG_TABLE_DISABLE},
    {"addColumnFamily", rg_thrift2_change_table, {NAME, FAMILY_DESCRIPTOR}, BY_MASTER, RG_TABLE_ADD_FAMILY},
    {"deleteColumnFamily", rg_thrift2_change_table, {NAME, FAMILY_NAME}, BY_MASTER, RG_TABLE_DELETE_FAMILY},
    {"modifyColumnFamily", rg_thrift2_change_table, {NAME, FAMILY_DESCRIPTOR}, BY_MASTER, RG_TABLE_REPLACE_FAMILY},
    {"modifyTable", rg_thrift2_modify_table, {DESCRIPTOR}, BY_MASTER},

    {"createNamespace", rg_thrift2_create_namespace, {NAMESPACE_DESCRIPTOR}, RG_METHOD_OTHER_IS_IO},
    {"modifyNamespace", rg_thrift2_modify_namespace, {NAMESPACE_DESCRIPTOR}, RG_METHOD_OTHER_IS_IO},
    {"deleteNamespace", rg_thrift2_delete_namespace, {NAMESPACE}},
    {"getNamespaceDescriptor", rg_thrift2_get_namespace, {NAMESPACE}},
    {"listNamespaceDescriptors", rg_thrift2_list_namespaces},
    {"listNamespaces", rg_thrift2_list_namespaces, .variant = IN_BRIEF},

    {"getThriftServerType", rg_thrift_get_server_type, .flags = RG_METHOD_THROWS_NOTHING},
    {"getClusterId", rg_thrift_get_cluster_id, .flags = RG_METHOD_THROWS_NOTHING},
    {"getSlowLogResponses", rg_thrift2_get_slow_log, {SERVERS, LOG_FILTER}},
    {"clearSlowLogResponses", rg_thrift2_clear_slow_log, {SERVERS}},
};

const RgService rg_thrift2_service = {"thrift2", RG_API_THRIFT2, arguments, methods, G_N_ELEMENTS(methods)};
