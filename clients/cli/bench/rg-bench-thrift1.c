/* The benchmark's calls in Thrift 1 (service Hbase). */
#include "clients/cli/bench/rg-bench-api.h"

static gboolean has_table(RgThriftConnection *conn, RgSlice table, gboolean *exists, GError **error) {
  rg_thrift_connection_begin(conn, "getTableNames", table);
  if (!rg_thrift_connection_call(conn, T_LIST, error))
    return FALSE;
  *exists = FALSE;
  for (guint left = rg_wire_read_list(&conn->in, T_STRING); left > 0; left--)
    *exists |= rg_slice_equal(rg_wire_read_bytes(&conn->in), table);
  return rg_thrift_connection_check_reply(conn, error);
}

/* Thrift 1's defaults turn HBase's bloom filter and block cache off, which would be unfair to it. */
static gboolean create_table(RgThriftConnection *conn, RgSlice table, GError **error) {
  RgWireWriter *out = &conn->out;
  rg_bench_begin_on_table(conn, "createTable", table);
  rg_wire_write_list_field(out, HB1_CREATE_TABLE_ARG_COLUMN_FAMILIES, T_STRUCT, 1);
  rg_wire_write_struct_begin(out);
  rg_wire_write_bytes_field(out, HB1_COLUMN_DESCRIPTOR_NAME, rg_slice_of_text(RG_BENCH_FAMILY));
  rg_wire_write_i32_field(out, HB1_COLUMN_DESCRIPTOR_MAX_VERSIONS, 1);
  rg_wire_write_bytes_field(out, HB1_COLUMN_DESCRIPTOR_BLOOM_FILTER_TYPE, rg_slice_of_text("ROW"));
  rg_wire_write_bool_field(out, HB1_COLUMN_DESCRIPTOR_BLOCK_CACHE_ENABLED, TRUE);
  rg_wire_write_struct_end(out);
  return rg_thrift_connection_call(conn, T_VOID, error);
}

static void write_row(RgWireWriter *out, gint16 key_id, gint16 mutations_id, const RgBenchPut *put, guint32 row) {
  rg_bench_write_key(out, key_id, rg_bench_key(row));
  rg_wire_write_list_field(out, mutations_id, T_STRUCT, put->n_fields);
  RgBenchColumnName name;
  for (guint field = put->first_field; field < put->first_field + put->n_fields; field++) {
    rg_wire_write_struct_begin(out);
    rg_wire_write_bytes_field(out, HB1_MUTATION_COLUMN, rg_bench_column(row, field, &name));
    rg_bench_write_value(out, HB1_MUTATION_VALUE, row, field, put->version);
    rg_wire_write_struct_end(out);
  }
}

static gboolean put_rows(RgThriftConnection *conn, RgSlice table, const RgBenchPut *put, GError **error) {
  RgWireWriter *out = &conn->out;
  if (put->n_rows == 1) {
    rg_bench_begin_on_table(conn, "mutateRow", table);
    write_row(out, HB1_MUTATE_ROW_ARG_ROW, HB1_MUTATE_ROW_ARG_MUTATIONS, put, put->first_row);
    return rg_thrift_connection_call(conn, T_VOID, error);
  }
  rg_bench_begin_on_table(conn, "mutateRows", table);
  rg_wire_write_list_field(out, HB1_MUTATE_ROWS_ARG_ROW_BATCHES, T_STRUCT, put->n_rows);
  for (guint32 i = 0; i < put->n_rows; i++) {
    rg_wire_write_struct_begin(out);
    write_row(out, HB1_BATCH_MUTATION_ROW, HB1_BATCH_MUTATION_MUTATIONS, put, put->first_row + i);
    rg_wire_write_struct_end(out);
  }
  return rg_thrift_connection_call(conn, T_VOID, error);
}

static RgSlice read_cell_value(RgWireReader *in) {
  RgSlice value = {0};
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, HB1_TCELL_VALUE, T_STRING))
      value = rg_wire_read_bytes(in);
    else
      rg_wire_skip_field(in, &field);
  }
  return value;
}

static void read_row(RgWireReader *in, RgBenchCheck *check) {
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, HB1_TROW_RESULT_ROW, T_STRING)) {
      rg_bench_check_key(check, rg_wire_read_bytes(in));
    } else if (rg_wire_field_is(&field, HB1_TROW_RESULT_COLUMNS, T_MAP)) {
      for (guint left = rg_wire_read_map(in, T_STRING, T_STRUCT); left > 0; left--) {
        RgColumn column = rg_column_parse(rg_wire_read_bytes(in));
        rg_bench_check_cell(check, column, read_cell_value(in));
      }
    } else {
      rg_wire_skip_field(in, &field);
    }
  }
  rg_bench_check_end(check);
}

static gboolean get(RgThriftConnection *conn, RgSlice table, guint32 row, RgBenchCheck *check, GError **error) {
  rg_bench_begin_on_table(conn, "getRow", table);
  rg_bench_write_key(&conn->out, HB1_GET_ROW_ARG_ROW, rg_bench_key(row));
  return rg_bench_call_for_rows(conn, read_row, check, error);
}

static gboolean get_cell(RgThriftConnection *conn, RgSlice table, guint32 row, guint field, RgSlice *value,
                         GError **error) {
  RgBenchColumnName name;
  rg_bench_begin_on_table(conn, "get", table);
  rg_bench_write_key(&conn->out, HB1_GET_ARG_ROW, rg_bench_key(row));
  rg_wire_write_bytes_field(&conn->out, HB1_GET_ARG_COLUMN, rg_bench_column(row, field, &name));
  if (!rg_thrift_connection_call(conn, T_LIST, error))
    return FALSE;
  if (rg_wire_read_list(&conn->in, T_STRUCT) == 1)
    *value = read_cell_value(&conn->in);
  return rg_thrift_connection_check_reply(conn, error);
}

static gboolean increment(RgThriftConnection *conn, RgSlice table, guint32 row, gint64 *sum, GError **error) {
  rg_bench_begin_on_table(conn, "atomicIncrement", table);
  rg_bench_write_key(&conn->out, HB1_ATOMIC_INCREMENT_ARG_ROW, rg_bench_key(row));
  rg_wire_write_bytes_field(&conn->out, HB1_ATOMIC_INCREMENT_ARG_COLUMN,
                            rg_slice_of_text(RG_BENCH_FAMILY ":" RG_BENCH_COUNTER));
  rg_wire_write_i64_field(&conn->out, HB1_ATOMIC_INCREMENT_ARG_VALUE, 1);
  if (!rg_thrift_connection_call(conn, T_I64, error))
    return FALSE;
  *sum = rg_wire_read_i64(&conn->in);
  return TRUE;
}

static gboolean open_scanner(RgThriftConnection *conn, RgSlice table, const RgBenchScan *scan, gint32 *id,
                             GError **error) {
  RgWireWriter *out = &conn->out;
  rg_bench_begin_on_table(conn, "scannerOpenWithScan", table);
  rg_wire_write_struct_field(out, HB1_SCANNER_OPEN_WITH_SCAN_ARG_SCAN);
  rg_bench_write_key(out, HB1_TSCAN_START_ROW, scan->start);
  rg_bench_write_key(out, HB1_TSCAN_STOP_ROW, scan->stop);
  rg_wire_write_i32_field(out, HB1_TSCAN_CACHING, scan->page_rows);
  if (scan->filter != NULL)
    rg_wire_write_bytes_field(out, HB1_TSCAN_FILTER_STRING, rg_slice_of_text(scan->filter));
  rg_wire_write_bool_field(out, HB1_TSCAN_REVERSED, scan->reversed);
  rg_wire_write_struct_end(out);
  return rg_bench_call_for_id(conn, id, error);
}

static gboolean short_scan(RgThriftConnection *conn, RgSlice table, const RgBenchScan *scan, RgBenchCheck *check,
                           GError **error) {
  gint32 id;
  return open_scanner(conn, table, scan, &id, error) &&
         rg_bench_fetch(&rg_bench_thrift1, conn, id, scan->page_rows, check, error) &&
         rg_bench_close_scanner(&rg_bench_thrift1, conn, id, error);
}

const RgBenchApi rg_bench_thrift1 = {
    .number = 1,
    .has_table = has_table,
    .create_table = create_table,
    .put = put_rows,
    .get = get,
    .get_cell = get_cell,
    .increment = increment,
    .short_scan = short_scan,
    .open_scanner = open_scanner,
    .fetch_method = "scannerGetList",
    .close_method = "scannerClose",
    .read_row = read_row,
};
