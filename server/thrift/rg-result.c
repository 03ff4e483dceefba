#include "server/thrift/rg-result.h"

RG_WIRE_INLINE guint8 *put_cell(guint8 *at, gboolean compact, const RgCell *cell, gboolean raw) {
  at = rg_wire_put_bytes_field(at, compact, cell->family, HB2_TCOLUMN_VALUE_FAMILY, 0);
  at = rg_wire_put_bytes_field(at, compact, cell->qualifier, HB2_TCOLUMN_VALUE_QUALIFIER, HB2_TCOLUMN_VALUE_FAMILY);
  at = rg_wire_put_bytes_field(at, compact, cell->value, HB2_TCOLUMN_VALUE_VALUE, HB2_TCOLUMN_VALUE_QUALIFIER);
  at = rg_wire_put_i64_field(at, compact, cell->timestamp, HB2_TCOLUMN_VALUE_TIMESTAMP, HB2_TCOLUMN_VALUE_VALUE);
  at = rg_wire_put_field(at, compact, T_BYTE, HB2_TCOLUMN_VALUE_TYPE, HB2_TCOLUMN_VALUE_TIMESTAMP);
  *at++ = (guint8)cell->type;
  if (raw && cell->has_ttl)
    at = rg_wire_put_i64_field(at, compact, cell->ttl_ms, ADM_RAW_CELL_TTL_MS, ADM_RAW_CELL_TYPE);
  return rg_wire_put_stop(at);
}

RG_WIRE_INLINE guint put_row(guint8 **cursor, gboolean compact, const RgRow *row, gboolean raw) {
  guint8 *at = *cursor;
  gint16 last_id = row->n_cells > 0 ? HB2_TRESULT_ROW : 0;
  if (row->n_cells > 0)
    at = rg_wire_put_bytes_field(at, compact, row->key, HB2_TRESULT_ROW, 0);
  at = rg_wire_put_list(rg_wire_put_field(at, compact, T_LIST, HB2_TRESULT_COLUMN_VALUES, last_id), compact, T_STRUCT,
                        row->n_cells);
  for (guint i = 0; i < row->n_cells; i++)
    at = put_cell(at, compact, &row->cells[i], raw);
  if (!raw)
    at = rg_wire_put_bool_field(at, compact, FALSE, HB2_TRESULT_STALE, HB2_TRESULT_COLUMN_VALUES);
  *cursor = rg_wire_put_stop(rg_wire_put_bool_field(at, compact, row->partial, HB2_TRESULT_PARTIAL,
                                                    raw ? ADM_RAW_ROW_CELLS : HB2_TRESULT_STALE));
  return 1;
}

guint rg_result_put(guint8 **at, gboolean compact, const RgRow *row) {
  return compact ? put_row(at, TRUE, row, FALSE) : put_row(at, FALSE, row, FALSE);
}

guint rg_result_put_raw(guint8 **at, gboolean compact, const RgRow *row) {
  return put_row(at, compact, row, TRUE);
}

RgCell rg_result_read_cell(RgWireReader *in) {
  RgCell cell = {.timestamp = RG_NO_TIMESTAMP};
  for (RgWireField field = {0}; rg_wire_read_field(in, &field);) {
    if (rg_wire_field_is(&field, HB2_TCOLUMN_VALUE_FAMILY, T_STRING)) {
      cell.family = rg_wire_read_bytes(in);
    } else if (rg_wire_field_is(&field, HB2_TCOLUMN_VALUE_QUALIFIER, T_STRING)) {
      cell.qualifier = rg_wire_read_bytes(in);
    } else if (rg_wire_field_is(&field, HB2_TCOLUMN_VALUE_VALUE, T_STRING)) {
      cell.value = rg_wire_read_bytes(in);
    } else if (rg_wire_field_is(&field, HB2_TCOLUMN_VALUE_TIMESTAMP, T_I64)) {
      gint64 timestamp = rg_wire_read_i64(in);
      cell.timestamp = MAX(timestamp, RG_NO_TIMESTAMP + 1); /* still negative, and so still refused */
    } else if (rg_wire_field_is(&field, HB2_TCOLUMN_VALUE_TYPE, T_BYTE)) {
      cell.type = (RgCellType)rg_wire_read_byte(in);
    } else if (rg_wire_field_is(&field, ADM_RAW_CELL_TTL_MS, T_I64)) {
      cell.ttl_ms = rg_wire_read_i64(in);
      cell.has_ttl = TRUE;
    } else {
      rg_wire_skip_field(in, &field);
    }
  }
  RG_READ_REQUIRE(in, cell.family.data, "family", "TColumnValue");
  RG_READ_REQUIRE(in, cell.qualifier.data, "qualifier", "TColumnValue");
  RG_READ_REQUIRE(in, cell.value.data, "value", "TColumnValue");
  return cell;
}
