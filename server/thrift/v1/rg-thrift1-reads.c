/* Thrift 1's handlers for gets and scanners. */
#include "server/scanners/rg-scan-reply.h"
#include "server/thrift/rg-thrift-scanner.h"
#include "server/thrift/v1/rg-thrift1-private.h"
#include "store/filter/rg-filter.h"

static void read_columns(RgThriftCall *call, RgWireReader *in, RgQuery *query) {
  query->n_columns = rg_wire_read_list(in, T_STRING);
  if (query->n_columns == 0)
    return;
  RgColumn *columns = rg_arena_new(&call->scratch->arena, RgColumn, query->n_columns);
  for (guint i = 0; i < query->n_columns; i++)
    columns[i] = rg_column_parse(rg_wire_read_bytes(in));
  query->columns = columns;
}

/* Builds the query from whichever of the arguments `columns` and `timestamp` the method has. */
static gboolean read_query(RgThriftCall *call, RgQuery *query, GError **error) {
  *query = rg_query_default();
  if (rg_arg_is_declared(call, TIMESTAMP))
    query->time.max = rg_arg_number(call, TIMESTAMP, 0);
  RgWireReader in = rg_arg_reader(call, COLUMNS);
  read_columns(call, &in, query);
  return rg_read_check(&in, error);
}

/* ---- Gets ---- */

static gboolean read_get_query(RgThriftCall *call, RgQuery *query, GError **error) {
  RgAttributes attributes;
  if (!read_query(call, query, error) || !rg_thrift1_read_attributes(call, &attributes, error))
    return FALSE;
  query->options = rg_query_options_keep(&(RgQueryOptions){.attributes = attributes.others}, &call->scratch->arena);
  return rg_attributes_apply_to_query(&attributes, query, error);
}

static gboolean return_get(RgThriftCall *call, const RgGet *get, RgPutRow put, GError **error) {
  RgRowList list = rg_row_list_begin(call, RG_WIRE_RESULT, T_STRUCT, put);
  if (!rg_store_get(call->store, call->net->table, get, 1, &list.sink, error))
    return FALSE;
  rg_row_list_end(&list);
  return TRUE;
}

gboolean rg_thrift1_get(RgThriftCall *call, GError **error) {
  RgGet get = {.row = call->net->row};
  if (!read_get_query(call, &get.query, error))
    return FALSE;
  RgColumn column = rg_column_parse(rg_arg_bytes(call, COLUMN));
  get.query.columns = &column;
  get.query.n_columns = 1;
  if (rg_arg_is_declared(call, N_VERSIONS))
    get.query.max_versions = (gint32)rg_arg_number(call, N_VERSIONS, 0);
  if (get.query.max_versions <= 0) /* HBase reports the other errors first */
    return rg_table_name_check(call->net->table, error) && rg_row_key_check(get.row, error) &&
           rg_query_check(&get.query, error) && rg_thrift_check_versions(get.query.max_versions, error);
  return return_get(call, &get, rg_thrift1_put_cells, error);
}

gboolean rg_thrift1_get_row(RgThriftCall *call, GError **error) {
  RgGet get = {.row = call->net->row};
  return read_get_query(call, &get.query, error) && return_get(call, &get, rg_thrift1_put_row, error);
}

gboolean rg_thrift1_get_rows(RgThriftCall *call, GError **error) {
  RgWireReader in = rg_arg_reader(call, ROWS);
  guint left = rg_wire_read_list(&in, T_STRING);
  RgQuery query;
  if (!rg_read_check(&in, error) || !read_get_query(call, &query, error))
    return FALSE;
  call->n_actions = left > 1 ? left : 0;
  RgRowList list = rg_row_list_begin(call, RG_WIRE_RESULT, T_STRUCT, rg_thrift1_put_row);
  gint64 next_check_us = 0;
  do {
    RgGet gets[RG_GET_BATCH_SIZE];
    guint count = MIN(left, RG_GET_BATCH_SIZE);
    for (guint i = 0; i < count; i++)
      gets[i] = (RgGet){.row = rg_wire_read_bytes(&in), .query = query};
    left -= count;
    if (!rg_store_get(call->store, call->net->table, gets, count, &list.sink, error) ||
        (left > 0 && !rg_call_check_abandoned(call->net, &next_check_us, error)))
      return FALSE;
  } while (left > 0);
  rg_row_list_end(&list);
  return TRUE;
}

gboolean rg_thrift1_get_row_or_before(RgThriftCall *call, GError **error) {
  RgColumn family = {.family = rg_column_parse(rg_arg_bytes(call, COLUMN)).family};
  RgScan scan = rg_scan_default();
  scan.start = call->net->row;
  scan.reversed = TRUE;
  scan.query.columns = &family;
  scan.query.n_columns = 1;
  return rg_row_key_check(scan.start, error) && rg_thrift_scan_once(call, &scan, 1, rg_thrift1_put_cells, error);
}

/* ---- Scanners ---- */

static gboolean open_scanner(RgThriftCall *call, RgScan *scan, gboolean caches_blocks, RgPutRow put, GError **error) {
  RgAttributes attributes;
  if (!rg_thrift1_read_attributes(call, &attributes, error))
    return FALSE;
  RgQueryOptions options = {attributes.others, .skips_block_cache = !caches_blocks};
  scan->query.options = rg_query_options_keep(&options, &call->scratch->arena);
  return rg_attributes_apply_to_scan(&attributes, scan, error) && rg_thrift_scanner_open(call, scan, put, error);
}

gboolean rg_thrift1_open_range(RgThriftCall *call, GError **error) {
  RgScan scan = rg_scan_default();
  rg_scan_set_bounds(&scan, rg_arg_bytes(call, START), rg_arg_bytes(call, STOP));
  return read_query(call, &scan.query, error) && open_scanner(call, &scan, TRUE, rg_thrift1_put_row, error);
}

gboolean rg_thrift1_open_prefix(RgThriftCall *call, GError **error) {
  RgScan scan = rg_scan_default();
  scan.start = rg_arg_bytes(call, PREFIX);
  if (!rg_scan_check(&scan, error))
    return FALSE;
  g_autoptr(GString) stop = g_string_new(NULL);
  rg_slice_prefix_end(scan.start, stop);
  scan.stop = rg_slice_of_string(stop);
  return read_query(call, &scan.query, error) && open_scanner(call, &scan, TRUE, rg_thrift1_put_row, error);
}

gboolean rg_thrift1_open_scan(RgThriftCall *call, GError **error) {
  RgScan scan = rg_scan_default();
  RgSlice filter_text = {0};
  gboolean caches_blocks = TRUE;
  RgPutRow put = rg_thrift1_put_row;
  RgWireReader in = rg_arg_reader(call, SCAN);
  for (RgWireField field = {0}; rg_wire_read_field(&in, &field);) {
    if (rg_wire_field_is(&field, HB1_TSCAN_START_ROW, T_STRING))
      scan.start = rg_wire_read_bytes(&in);
    else if (rg_wire_field_is(&field, HB1_TSCAN_STOP_ROW, T_STRING))
      scan.stop = rg_wire_read_bytes(&in);
    else if (rg_wire_field_is(&field, HB1_TSCAN_TIMESTAMP, T_I64))
      scan.query.time.max = rg_wire_read_i64(&in);
    else if (rg_wire_field_is(&field, HB1_TSCAN_COLUMNS, T_LIST))
      read_columns(call, &in, &scan.query);
    else if (rg_wire_field_is(&field, HB1_TSCAN_FILTER_STRING, T_STRING))
      filter_text = rg_wire_read_bytes(&in);
    else if (rg_wire_field_is(&field, HB1_TSCAN_BATCH_SIZE, T_I32))
      scan.batch = rg_read_count(&in);
    else if (rg_wire_field_is(&field, HB1_TSCAN_SORT_COLUMNS, T_BOOL) && field.flag)
      put = rg_thrift1_put_sorted_row;
    else if (rg_wire_field_is(&field, HB1_TSCAN_REVERSED, T_BOOL))
      scan.reversed = field.flag;
    else if (rg_wire_field_is(&field, HB1_TSCAN_CACHE_BLOCKS, T_BOOL))
      caches_blocks = field.flag;
    else
      rg_wire_skip_field(&in, &field);
  }
  if (!rg_read_check(&in, error))
    return FALSE;
  rg_scan_set_bounds(&scan, scan.start, scan.stop);
  g_autoptr(RgFilter) filter = NULL;
  if (rg_slice_is_set(filter_text) && (filter = rg_filter_parse_text(filter_text, error)) == NULL)
    return FALSE;
  scan.query.filter = filter;
  return open_scanner(call, &scan, caches_blocks, put, error);
}

gboolean rg_thrift1_fetch(RgThriftCall *call, GError **error) {
  gint64 n_rows = rg_arg_is_declared(call, N_ROWS) ? rg_arg_number(call, N_ROWS, 0) : 1;
  return rg_thrift_scanner_fetch(call, (gint32)rg_arg_number(call, SCANNER, 0), (gint32)n_rows, error);
}

gboolean rg_thrift1_close(RgThriftCall *call, GError **error) {
  return rg_thrift_scanner_close(call, (gint32)rg_arg_number(call, SCANNER, 0)) ||
         rg_thrift_scanner_fail_unknown(call, error);
}
