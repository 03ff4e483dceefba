/* The benchmark's calls in service THBaseService. The numbers are the field ids of thrift/hbase2.thrift. */
#include "clients/cli/bench/rg-bench-api.h"

static void write_table_name(RgWireWriter *out, gint16 id, RgSlice table) {
  RgColumn name = rg_column_parse(table);
  gboolean has_namespace = rg_slice_is_set(name.qualifier);
  rg_wire_write_struct_field(out, id);
  if (has_namespace)
    rg_wire_write_bytes_field(out, 1, name.family);
  rg_wire_write_bytes_field(out, 2, has_namespace ? name.qualifier : table);
  rg_wire_write_struct_end(out);
}

static gboolean has_table(RgThriftConnection *link, RgSlice table, gboolean *exists, GError **error) {
  rg_thrift_connection_begin(link, "tableExists", table);
  write_table_name(&link->out, 1, table);
  if (!rg_thrift_connection_call(link, T_BOOL, error))
    return FALSE;
  *exists = link->flag;
  return TRUE;
}

static gboolean create_table(RgThriftConnection *link, RgSlice table, GError **error) {
  RgWireWriter *out = &link->out;
  rg_thrift_connection_begin(link, "createTable", table);
  rg_wire_write_struct_field(out, 1);
  write_table_name(out, 1, table);
  rg_wire_write_list_field(out, 2, T_STRUCT, 1);
  rg_wire_write_struct_begin(out);
  rg_wire_write_bytes_field(out, 1, rg_slice_of_text(RG_RECORD_FAMILY));
  rg_wire_write_struct_end(out);
  rg_wire_write_struct_end(out);
  return rg_thrift_connection_call(link, T_VOID, error);
}

static void write_put(RgWireWriter *out, const RgBenchPut *put, guint32 row) {
  rg_wire_write_struct_begin(out);
  rg_bench_write_key(out, 1, rg_record_key(row));
  rg_wire_write_list_field(out, 2, T_STRUCT, put->n_fields);
  for (guint field = put->first_field; field < put->first_field + put->n_fields; field++) {
    rg_wire_write_struct_begin(out);
    rg_wire_write_bytes_field(out, 1, rg_slice_of_text(RG_RECORD_FAMILY));
    rg_wire_write_bytes_field(out, 2, rg_record_qualifier(field));
    rg_bench_write_value(out, 3, row, field, put->edition);
    rg_wire_write_struct_end(out);
  }
  rg_wire_write_struct_end(out);
}

static gboolean put_rows(RgThriftConnection *link, RgSlice table, const RgBenchPut *put, GError **error) {
  if (put->n_rows == 1) {
    rg_bench_begin_on_table(link, "put", table);
    rg_wire_write_field(&link->out, 2, T_STRUCT);
  } else {
    rg_bench_begin_on_table(link, "putMultiple", table);
    rg_wire_write_list_field(&link->out, 2, T_STRUCT, put->n_rows);
  }
  for (guint32 i = 0; i < put->n_rows; i++)
    write_put(&link->out, put, put->first_row + i);
  return rg_thrift_connection_call(link, T_VOID, error);
}

static void read_cell(RgWireReader *in, RgRecordCheck *check) {
  RgColumn column = {0};
  RgSlice value = {0};
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, 1, T_STRING))
      column.family = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, 2, T_STRING))
      column.qualifier = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, 3, T_STRING))
      value = rg_wire_read_bytes(in);
    else
      rg_wire_skip_field(in, &field);
  }
  rg_record_check_cell(check, column, value);
}

/* A result without a key stands for a missing row. */
static void read_row(RgWireReader *in, RgRecordCheck *check) {
  gboolean has_key = FALSE;
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, 1, T_STRING)) {
      has_key = TRUE;
      rg_record_check_key(check, rg_wire_read_bytes(in));
    } else if (rg_wire_field_is(&field, 2, T_LIST)) {
      for (guint left = rg_wire_read_list(in, T_STRUCT); left > 0; left--)
        read_cell(in, check);
    } else {
      rg_wire_skip_field(in, &field);
    }
  }
  if (has_key)
    rg_record_check_end(check);
}

static gboolean get(RgThriftConnection *link, RgSlice table, guint32 row, RgRecordCheck *check, GError **error) {
  rg_bench_begin_on_table(link, "get", table);
  rg_wire_write_struct_field(&link->out, 2);
  rg_bench_write_key(&link->out, 1, rg_record_key(row));
  rg_wire_write_struct_end(&link->out);
  if (!rg_thrift_connection_call(link, T_STRUCT, error))
    return FALSE;
  read_row(&link->in, check);
  return rg_thrift_connection_check_reply(link, error);
}

static void begin_scan(RgThriftConnection *link, const char *method, RgSlice table, const RgBenchScan *scan) {
  RgWireWriter *out = &link->out;
  rg_bench_begin_on_table(link, method, table);
  rg_wire_write_struct_field(out, 2);
  rg_bench_write_key(out, 1, scan->start);
  rg_bench_write_key(out, 2, scan->stop);
  rg_wire_write_i32_field(out, 4, scan->page_rows); /* caching */
  rg_wire_write_bool_field(out, 11, scan->reversed);
  rg_wire_write_struct_end(out);
}

static gboolean short_scan(RgThriftConnection *link, RgSlice table, const RgBenchScan *scan, RgRecordCheck *check,
                           GError **error) {
  begin_scan(link, "getScannerResults", table, scan);
  rg_wire_write_i32_field(&link->out, 3, scan->page_rows);
  return rg_bench_call_for_rows(link, read_row, check, error);
}

static gboolean open_scanner(RgThriftConnection *link, RgSlice table, const RgBenchScan *scan, gint32 *id,
                             GError **error) {
  begin_scan(link, "openScanner", table, scan);
  return rg_bench_call_for_id(link, id, error);
}

const RgBenchApi rg_bench_thrift2 = {
    .number = 2,
    .has_table = has_table,
    .create_table = create_table,
    .put = put_rows,
    .get = get,
    .short_scan = short_scan,
    .open_scanner = open_scanner,
    .fetch_method = "getScannerRows",
    .close_method = "closeScanner",
    .read_row = read_row,
};
