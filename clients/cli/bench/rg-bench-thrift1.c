/* The benchmark's calls in service Hbase. The numbers are the field ids of thrift/hbase1.thrift. */
#include "clients/cli/bench/rg-bench-api.h"

static gboolean has_table(RgThriftConnection *link, RgSlice table, gboolean *exists, GError **error) {
  rg_thrift_connection_begin(link, "getTableNames", table);
  if (!rg_thrift_connection_call(link, T_LIST, error))
    return FALSE;
  *exists = FALSE;
  for (guint left = rg_wire_read_list(&link->in, T_STRING); left > 0; left--)
    *exists |= rg_slice_equal(rg_wire_read_bytes(&link->in), table);
  return rg_thrift_connection_check_reply(link, error);
}

/* Thrift 1's defaults turn HBase's bloom filter and block cache off, which would be unfair to it. */
static gboolean create_table(RgThriftConnection *link, RgSlice table, GError **error) {
  RgWireWriter *out = &link->out;
  rg_bench_begin_on_table(link, "createTable", table);
  rg_wire_write_list_field(out, 2, T_STRUCT, 1);
  rg_wire_write_struct_begin(out);
  rg_wire_write_bytes_field(out, 1, rg_slice_of_text(RG_RECORD_FAMILY));
  rg_wire_write_i32_field(out, 2, 1); /* maxVersions */
  rg_wire_write_bytes_field(out, 5, rg_slice_of_text("ROW"));
  rg_wire_write_bool_field(out, 8, TRUE); /* blockCacheEnabled */
  rg_wire_write_struct_end(out);
  return rg_thrift_connection_call(link, T_VOID, error);
}

/* The row's key as field @id, and its mutations as the next. */
static void write_row(RgWireWriter *out, gint16 id, const RgBenchPut *put, guint32 row) {
  rg_bench_write_key(out, id, rg_record_key(row));
  rg_wire_write_list_field(out, id + 1, T_STRUCT, put->n_fields);
  for (guint field = put->first_field; field < put->first_field + put->n_fields; field++) {
    rg_wire_write_struct_begin(out);
    rg_wire_write_bytes_field(out, 2, rg_record_column(field));
    rg_bench_write_value(out, 3, row, field, put->edition);
    rg_wire_write_struct_end(out);
  }
}

static gboolean put_rows(RgThriftConnection *link, RgSlice table, const RgBenchPut *put, GError **error) {
  RgWireWriter *out = &link->out;
  if (put->n_rows == 1) {
    rg_bench_begin_on_table(link, "mutateRow", table);
    write_row(out, 2, put, put->first_row);
    return rg_thrift_connection_call(link, T_VOID, error);
  }
  rg_bench_begin_on_table(link, "mutateRows", table);
  rg_wire_write_list_field(out, 2, T_STRUCT, put->n_rows);
  for (guint32 i = 0; i < put->n_rows; i++) {
    rg_wire_write_struct_begin(out);
    write_row(out, 1, put, put->first_row + i);
    rg_wire_write_struct_end(out);
  }
  return rg_thrift_connection_call(link, T_VOID, error);
}

static void read_cell(RgWireReader *in, RgRecordCheck *check) {
  RgColumn column = rg_column_parse(rg_wire_read_bytes(in));
  RgSlice value = {0};
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, 1, T_STRING))
      value = rg_wire_read_bytes(in);
    else
      rg_wire_skip_field(in, &field);
  }
  rg_record_check_cell(check, column, value);
}

static void read_row(RgWireReader *in, RgRecordCheck *check) {
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, 1, T_STRING)) {
      rg_record_check_key(check, rg_wire_read_bytes(in));
    } else if (rg_wire_field_is(&field, 2, T_MAP)) {
      for (guint left = rg_wire_read_map(in, T_STRING, T_STRUCT); left > 0; left--)
        read_cell(in, check);
    } else {
      rg_wire_skip_field(in, &field);
    }
  }
  rg_record_check_end(check);
}

static gboolean get(RgThriftConnection *link, RgSlice table, guint32 row, RgRecordCheck *check, GError **error) {
  rg_bench_begin_on_table(link, "getRow", table);
  rg_bench_write_key(&link->out, 2, rg_record_key(row));
  return rg_bench_call_for_rows(link, read_row, check, error);
}

static gboolean open_scanner(RgThriftConnection *link, RgSlice table, const RgBenchScan *scan, gint32 *id,
                             GError **error) {
  RgWireWriter *out = &link->out;
  rg_bench_begin_on_table(link, "scannerOpenWithScan", table);
  rg_wire_write_struct_field(out, 2);
  rg_bench_write_key(out, 1, scan->start);
  rg_bench_write_key(out, 2, scan->stop);
  rg_wire_write_i32_field(out, 5, scan->page_rows); /* caching */
  rg_wire_write_bool_field(out, 9, scan->reversed);
  rg_wire_write_struct_end(out);
  return rg_bench_call_for_id(link, id, error);
}

static gboolean short_scan(RgThriftConnection *link, RgSlice table, const RgBenchScan *scan, RgRecordCheck *check,
                           GError **error) {
  gint32 id;
  return open_scanner(link, table, scan, &id, error) &&
         rg_bench_fetch(&rg_bench_thrift1, link, id, scan->page_rows, check, error) &&
         rg_bench_close_scanner(&rg_bench_thrift1, link, id, error);
}

const RgBenchApi rg_bench_thrift1 = {
    .number = 1,
    .has_table = has_table,
    .create_table = create_table,
    .put = put_rows,
    .get = get,
    .short_scan = short_scan,
    .open_scanner = open_scanner,
    .fetch_method = "scannerGetList",
    .close_method = "scannerClose",
    .read_row = read_row,
};
