/* Encodes the remote store's gets and scans, and decodes the rows of replies. */
#include "clients/c/rg-remote-private.h"
#include "store/filter/rg-filter.h"
#include "thrift/rg-generated.h"

/* TGet and TScan carry the same query under different ids. */
typedef struct {
  gint16 columns, time_range, max_versions, attributes, filter_bytes;
} QueryIds;

static const QueryIds get_ids = {HB2_TGET_COLUMNS, HB2_TGET_TIME_RANGE, HB2_TGET_MAX_VERSIONS, HB2_TGET_ATTRIBUTES,
                                 HB2_TGET_FILTER_BYTES};
static const QueryIds scan_ids = {HB2_TSCAN_COLUMNS, HB2_TSCAN_TIME_RANGE, HB2_TSCAN_MAX_VERSIONS, HB2_TSCAN_ATTRIBUTES,
                                  HB2_TSCAN_FILTER_BYTES};

static void read_cell(RgWireReader *in, RgCell *cell) {
  *cell = (RgCell){.type = RG_CELL_PUT};
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, HB2_TCOLUMN_VALUE_FAMILY, T_STRING))
      cell->family = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, HB2_TCOLUMN_VALUE_QUALIFIER, T_STRING))
      cell->qualifier = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, HB2_TCOLUMN_VALUE_VALUE, T_STRING))
      cell->value = rg_wire_read_bytes(in);
    else if (rg_wire_field_is(&field, HB2_TCOLUMN_VALUE_TIMESTAMP, T_I64))
      cell->timestamp = rg_wire_read_i64(in);
    else if (rg_wire_field_is(&field, HB2_TCOLUMN_VALUE_TYPE, T_BYTE))
      cell->type = (RgCellType)rg_wire_read_byte(in);
    else if (rg_wire_field_is(&field, ADM_RAW_CELL_TTL_MS, T_I64))
      cell->ttl_ms = rg_wire_read_i64(in);
    else
      rg_wire_skip_field(in, &field);
    cell->has_ttl |= rg_wire_field_is(&field, ADM_RAW_CELL_TTL_MS, T_I64);
  }
  if (!rg_slice_is_set(cell->family) || !rg_slice_is_set(cell->qualifier) || !rg_slice_is_set(cell->value))
    rg_wire_reader_fail(in, "has a cell without its column or value");
}

/* The array grows with the cells actually decoded, not with the count that the server claims. */
static void read_cells(RgThriftConnection *conn, RgRow *row) {
  guint count = rg_wire_read_list(&conn->in, T_STRUCT), capacity = 0;
  RgCell *cells = NULL;
  for (row->n_cells = 0; row->n_cells < count && conn->in.fault == NULL; row->n_cells++) {
    if (row->n_cells == capacity) {
      capacity = MIN(count, capacity * 4 + 256);
      RgCell *more = rg_arena_new(&conn->arena, RgCell, capacity);
      cells = cells ? memcpy(more, cells, row->n_cells * sizeof *cells) : more;
    }
    read_cell(&conn->in, &cells[row->n_cells]);
  }
  row->cells = cells;
}

gboolean rg_remote_read_row(RgThriftConnection *conn, RgRow *row, GError **error) {
  rg_arena_reset(&conn->arena);
  *row = (RgRow){0};
  for (RgWireField field = {0}; rg_wire_read_field(&conn->in, &field);) {
    if (rg_wire_field_is(&field, HB2_TRESULT_ROW, T_STRING))
      row->key = rg_wire_read_bytes(&conn->in);
    else if (rg_wire_field_is(&field, HB2_TRESULT_COLUMN_VALUES, T_LIST))
      read_cells(conn, row);
    else if (rg_wire_field_is(&field, HB2_TRESULT_PARTIAL, T_BOOL))
      row->partial = field.flag;
    else
      rg_wire_skip_field(&conn->in, &field);
  }
  return rg_thrift_connection_check_reply(conn, error);
}

static void write_time_range(RgWireWriter *out, RgTimeRange time) {
  rg_wire_write_struct_begin(out);
  rg_wire_write_i64_field(out, HB2_TTIME_RANGE_MIN_STAMP, time.min);
  rg_wire_write_i64_field(out, HB2_TTIME_RANGE_MAX_STAMP, time.max);
  rg_wire_write_struct_end(out);
}

static void write_flag_attribute(RgWireWriter *out, const char *name) {
  rg_wire_write_bytes(out, rg_slice_of_text(name));
  rg_wire_write_bytes(out, rg_slice("\xFF", 1));
}

void rg_remote_write_attributes(RgWireWriter *out, RgAttributeList list) {
  for (guint i = 0; i < list.count; i++) {
    rg_wire_write_bytes(out, list.items[i].name);
    rg_wire_write_bytes(out, list.items[i].value);
  }
}

static void write_hints(RgWireWriter *out, const RgQueryOptions *options, gboolean is_scan) {
  if (options->skips_block_cache)
    rg_wire_write_bool_field(out, is_scan ? HB2_TSCAN_CACHE_BLOCKS : HB2_TGET_CACHE_BLOCKS, FALSE);
  if (options->is_timeline)
    rg_wire_write_i32_field(out, is_scan ? HB2_TSCAN_CONSISTENCY : HB2_TGET_CONSISTENCY, HB2_T_CONSISTENCY_TIMELINE);
  if (is_scan && options->read_type != RG_READ_TYPE_DEFAULT)
    rg_wire_write_i32_field(out, HB2_TSCAN_READ_TYPE,
                            options->read_type == RG_READ_TYPE_STREAM ? HB2_T_READ_TYPE_STREAM : HB2_T_READ_TYPE_PREAD);
}

/* @scan is NULL for a get. */
static void write_query(RgWireWriter *out, const RgQuery *query, const RgScan *scan, const QueryIds *ids) {
  if (query->n_columns > 0)
    rg_wire_write_list_field(out, ids->columns, T_STRUCT, query->n_columns);
  for (guint i = 0; i < query->n_columns; i++) {
    rg_wire_write_struct_begin(out);
    rg_wire_write_bytes_field(out, HB2_TCOLUMN_FAMILY, query->columns[i].family);
    if (rg_slice_is_set(query->columns[i].qualifier))
      rg_wire_write_bytes_field(out, HB2_TCOLUMN_QUALIFIER, query->columns[i].qualifier);
    rg_wire_write_struct_end(out);
  }
  rg_wire_write_field(out, ids->time_range, T_STRUCT);
  write_time_range(out, query->time);
  rg_wire_write_i32_field(out, ids->max_versions, query->max_versions);

  gboolean even_disabled = scan != NULL && scan->even_disabled, of_snapshot = scan != NULL && scan->snapshot.len > 0;
  RgAttributeList others = query->options ? query->options->attributes : (RgAttributeList){0};
  rg_wire_write_map_field(out, ids->attributes, T_STRING, T_STRING,
                          (query->raw ? 1 : 0) + (even_disabled ? 1 : 0) + (of_snapshot ? 1 : 0) + others.count);
  rg_remote_write_attributes(out, others);
  if (of_snapshot) {
    rg_wire_write_bytes(out, rg_slice_of_text("_snapshot_"));
    rg_wire_write_bytes(out, scan->snapshot);
  }
  if (query->raw)
    write_flag_attribute(out, "_raw_");
  if (even_disabled)
    write_flag_attribute(out, "_even_disabled_");
  if (query->options != NULL)
    write_hints(out, query->options, scan != NULL);
  if (query->filter != NULL) {
    g_autoptr(GBytes) message = rg_filter_to_protobuf(query->filter);
    rg_wire_write_bytes_field(out, ids->filter_bytes, rg_slice_of_bytes(message));
  }
}

void rg_remote_write_scan(RgWireWriter *out, const RgScan *scan) {
  rg_wire_write_bytes_field(out, HB2_TSCAN_START_ROW, scan->start);
  rg_wire_write_bytes_field(out, HB2_TSCAN_STOP_ROW, scan->stop);
  write_query(out, &scan->query, scan, &scan_ids);
  if (scan->batch > 0)
    rg_wire_write_i32_field(out, HB2_TSCAN_BATCH_SIZE, (gint32)MIN(scan->batch, G_MAXINT32));
  rg_wire_write_bool_field(out, HB2_TSCAN_REVERSED, scan->reversed);
  rg_wire_write_map_field(out, HB2_TSCAN_COL_FAM_TIME_RANGE_MAP, T_STRING, T_STRUCT, scan->query.n_family_times);
  for (guint i = 0; i < scan->query.n_family_times; i++) {
    const RgFamilyTime *entry = &scan->query.family_times[i];
    rg_wire_write_bytes(out, entry->family);
    write_time_range(out, entry->time);
  }
  if (scan->limit > 0 && scan->limit <= G_MAXINT32)
    rg_wire_write_i32_field(out, HB2_TSCAN_LIMIT, (gint32)scan->limit);
}

static void write_get(RgWireWriter *out, const RgGet *get) {
  rg_wire_write_struct_begin(out);
  rg_wire_write_bytes_field(out, HB2_TGET_ROW, get->row);
  write_query(out, &get->query, NULL, &get_ids);
  rg_wire_write_i32_field(out, HB2_TGET_STORE_LIMIT,
                          get->first_cell_only && get->query.store_limit != 0 ? 1 : get->query.store_limit);
  rg_wire_write_i32_field(out, HB2_TGET_STORE_OFFSET, get->query.store_offset);
  rg_wire_write_struct_end(out);
}

gboolean rg_remote_get(RgStore *store, RgSlice table, const RgGet *gets, guint n_gets, RgSink *sink, GError **error) {
  if (!rg_table_name_check(table, error))
    return FALSE;
  g_autoptr(RgThriftConnection) conn = rg_remote_begin_on(store, "getMultiple", table);
  rg_wire_write_list_field(&conn->out, HB2_GET_MULTIPLE_ARG_TGETS, T_STRUCT, n_gets);
  for (guint i = 0; i < n_gets; i++) {
    if (gets[i].query.n_family_times > 0)
      return rg_fail(error, RG_ERROR_UNSUPPORTED, "Thrift 2 has families' time ranges only in scans");
    write_get(&conn->out, &gets[i]);
  }
  if (!rg_thrift_connection_call(conn, T_LIST, error))
    return FALSE;
  if (rg_wire_read_list(&conn->in, T_STRUCT) != n_gets)
    rg_wire_reader_fail(&conn->in, "has not one result for each get");
  for (guint i = 0; i < n_gets; i++) {
    RgRow row;
    if (!rg_remote_read_row(conn, &row, error))
      return FALSE;
    row.key = gets[i].row;
    if (gets[i].first_cell_only)
      row.n_cells = MIN(row.n_cells, 1);
    if (!sink->take_row(sink, &row, error))
      return FALSE;
  }
  return TRUE;
}
