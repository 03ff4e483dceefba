/* The benchmark's calls in Thrift 2 (service THBaseService). */
#include "clients/cli/bench/rg-bench-api.h"

static void write_table_name(RgWireWriter *out, gint16 id, RgSlice table) {
  RgColumn name = rg_column_parse(table);
  gboolean has_namespace = rg_slice_is_set(name.qualifier);
  rg_wire_write_struct_field(out, id);
  if (has_namespace)
    rg_wire_write_bytes_field(out, HB2_TTABLE_NAME_NS, name.family);
  rg_wire_write_bytes_field(out, HB2_TTABLE_NAME_QUALIFIER, has_namespace ? name.qualifier : table);
  rg_wire_write_struct_end(out);
}

static gboolean has_table(RgThriftConnection *conn, RgSlice table, gboolean *exists, GError **error) {
  rg_thrift_connection_begin(conn, "tableExists", table);
  write_table_name(&conn->out, HB2_TABLE_EXISTS_ARG_TABLE_NAME, table);
  if (!rg_thrift_connection_call(conn, T_BOOL, error))
    return FALSE;
  *exists = conn->flag;
  return TRUE;
}

static gboolean create_table(RgThriftConnection *conn, RgSlice table, GError **error) {
  RgWireWriter *out = &conn->out;
  rg_thrift_connection_begin(conn, "createTable", table);
  rg_wire_write_struct_field(out, HB2_CREATE_TABLE_ARG_DESC);
  write_table_name(out, HB2_TTABLE_DESCRIPTOR_TABLE_NAME, table);
  rg_wire_write_list_field(out, HB2_TTABLE_DESCRIPTOR_COLUMNS, T_STRUCT, 1);
  rg_wire_write_struct_begin(out);
  rg_wire_write_bytes_field(out, HB2_TCOLUMN_FAMILY_DESCRIPTOR_NAME, rg_slice_of_text(RG_BENCH_FAMILY));
  rg_wire_write_struct_end(out);
  rg_wire_write_struct_end(out);
  return rg_thrift_connection_call(conn, T_VOID, error);
}

static void write_put(RgWireWriter *out, const RgBenchPut *put, guint32 row) {
  rg_wire_write_struct_begin(out);
  rg_bench_write_key(out, HB2_TPUT_ROW, rg_bench_key(row));
  rg_wire_write_list_field(out, HB2_TPUT_COLUMN_VALUES, T_STRUCT, put->n_fields);
  RgBenchColumnName name;
  for (guint field = put->first_field; field < put->first_field + put->n_fields; field++) {
    rg_wire_write_struct_begin(out);
    rg_wire_write_bytes_field(out, HB2_TCOLUMN_VALUE_FAMILY, rg_slice_of_text(RG_BENCH_FAMILY));
    rg_wire_write_bytes_field(out, HB2_TCOLUMN_VALUE_QUALIFIER, rg_bench_qualifier(row, field, &name));
    rg_bench_write_value(out, HB2_TCOLUMN_VALUE_VALUE, row, field, put->version);
    rg_wire_write_struct_end(out);
  }
  rg_wire_write_struct_end(out);
}

static gboolean put_rows(RgThriftConnection *conn, RgSlice table, const RgBenchPut *put, GError **error) {
  if (put->n_rows == 1) {
    rg_bench_begin_on_table(conn, "put", table);
    rg_wire_write_field(&conn->out, HB2_PUT_ARG_TPUT, T_STRUCT);
  } else {
    rg_bench_begin_on_table(conn, "putMultiple", table);
    rg_wire_write_list_field(&conn->out, HB2_PUT_MULTIPLE_ARG_TPUTS, T_STRUCT, put->n_rows);
  }
  for (guint32 i = 0; i < put->n_rows; i++)
    write_put(&conn->out, put, put->first_row + i);
  return rg_thrift_connection_call(conn, T_VOID, error);
}

static void read_cell(RgWireReader *in, RgBenchCheck *check) {
  RgColumn column = {0};
  RgSlice value = {0};
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, HB2_TCOLUMN_VALUE_FAMILY, T_STRING))
      column.family = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, HB2_TCOLUMN_VALUE_QUALIFIER, T_STRING))
      column.qualifier = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, HB2_TCOLUMN_VALUE_VALUE, T_STRING))
      value = rg_wire_read_bytes(in);
    else
      rg_wire_skip_field(in, &field);
  }
  rg_bench_check_cell(check, column, value);
  check->last_value = value;
}

/* A result without a key stands for a missing row. */
static void read_row(RgWireReader *in, RgBenchCheck *check) {
  gboolean has_key = FALSE;
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, HB2_TRESULT_ROW, T_STRING)) {
      has_key = TRUE;
      rg_bench_check_key(check, rg_wire_read_bytes(in));
    } else if (rg_wire_field_is(&field, HB2_TRESULT_COLUMN_VALUES, T_LIST)) {
      for (guint left = rg_wire_read_list(in, T_STRUCT); left > 0; left--)
        read_cell(in, check);
    } else {
      rg_wire_skip_field(in, &field);
    }
  }
  if (has_key)
    rg_bench_check_end(check);
}

static gboolean get(RgThriftConnection *conn, RgSlice table, guint32 row, RgBenchCheck *check, GError **error) {
  rg_bench_begin_on_table(conn, "get", table);
  rg_wire_write_struct_field(&conn->out, HB2_GET_ARG_TGET);
  rg_bench_write_key(&conn->out, HB2_TGET_ROW, rg_bench_key(row));
  rg_wire_write_struct_end(&conn->out);
  if (!rg_thrift_connection_call(conn, T_STRUCT, error))
    return FALSE;
  read_row(&conn->in, check);
  return rg_thrift_connection_check_reply(conn, error);
}

/* Makes a call on one column, and sets @value from the TResult. A TIncrement has the ids that a TGet has here, and
 * the amount of a TColumnIncrement is 1 by default. */
static gboolean call_on_column(RgThriftConnection *conn, guint32 row, RgSlice qualifier, RgSlice *value,
                               GError **error) {
  RgWireWriter *out = &conn->out;
  rg_wire_write_struct_field(out, HB2_GET_ARG_TGET);
  rg_bench_write_key(out, HB2_TGET_ROW, rg_bench_key(row));
  rg_wire_write_list_field(out, HB2_TGET_COLUMNS, T_STRUCT, 1);
  rg_wire_write_struct_begin(out);
  rg_wire_write_bytes_field(out, HB2_TCOLUMN_FAMILY, rg_slice_of_text(RG_BENCH_FAMILY));
  rg_wire_write_bytes_field(out, HB2_TCOLUMN_QUALIFIER, qualifier);
  rg_wire_write_struct_end(out);
  rg_wire_write_struct_end(out);
  if (!rg_thrift_connection_call(conn, T_STRUCT, error))
    return FALSE;
  RgBenchCheck check = {0};
  read_row(&conn->in, &check);
  *value = check.last_value;
  return rg_thrift_connection_check_reply(conn, error);
}

static gboolean get_cell(RgThriftConnection *conn, RgSlice table, guint32 row, guint field, RgSlice *value,
                         GError **error) {
  RgBenchColumnName name;
  rg_bench_begin_on_table(conn, "get", table);
  return call_on_column(conn, row, rg_bench_qualifier(row, field, &name), value, error);
}

static gboolean increment(RgThriftConnection *conn, RgSlice table, guint32 row, gint64 *sum, GError **error) {
  RgSlice value = {0};
  rg_bench_begin_on_table(conn, "increment", table);
  gboolean succeeded = call_on_column(conn, row, rg_slice_of_text(RG_BENCH_COUNTER), &value, error);
  *sum = value.len == sizeof(gint64) ? rg_counter_decode(value.data) : 0;
  return succeeded;
}

static void begin_scan(RgThriftConnection *conn, const char *method, RgSlice table, const RgBenchScan *scan) {
  RgWireWriter *out = &conn->out;
  rg_bench_begin_on_table(conn, method, table);
  rg_wire_write_struct_field(out, HB2_OPEN_SCANNER_ARG_TSCAN);
  rg_bench_write_key(out, HB2_TSCAN_START_ROW, scan->start);
  rg_bench_write_key(out, HB2_TSCAN_STOP_ROW, scan->stop);
  rg_wire_write_i32_field(out, HB2_TSCAN_CACHING, scan->page_rows);
  if (scan->filter != NULL)
    rg_wire_write_bytes_field(out, HB2_TSCAN_FILTER_STRING, rg_slice_of_text(scan->filter));
  rg_wire_write_bool_field(out, HB2_TSCAN_REVERSED, scan->reversed);
  rg_wire_write_struct_end(out);
}

static gboolean short_scan(RgThriftConnection *conn, RgSlice table, const RgBenchScan *scan, RgBenchCheck *check,
                           GError **error) {
  begin_scan(conn, "getScannerResults", table, scan);
  rg_wire_write_i32_field(&conn->out, HB2_GET_SCANNER_RESULTS_ARG_NUM_ROWS, scan->page_rows);
  return rg_bench_call_for_rows(conn, read_row, check, error);
}

static gboolean open_scanner(RgThriftConnection *conn, RgSlice table, const RgBenchScan *scan, gint32 *id,
                             GError **error) {
  begin_scan(conn, "openScanner", table, scan);
  return rg_bench_call_for_id(conn, id, error);
}

const RgBenchApi rg_bench_thrift2 = {
    .number = 2,
    .has_table = has_table,
    .create_table = create_table,
    .put = put_rows,
    .get = get,
    .get_cell = get_cell,
    .increment = increment,
    .short_scan = short_scan,
    .open_scanner = open_scanner,
    .fetch_method = "getScannerRows",
    .close_method = "closeScanner",
    .read_row = read_row,
};
