/* Encodes the store's cells as Thrift 1's TCell and TRowResult. */
#include <stdlib.h>

#include "server/thrift/v1/rg-thrift1-private.h"

/* ---- The order of a row's map ---- */

static inline gint8 text_byte(const RgColumn *column, gsize index) {
  if (index < column->family.len)
    return (gint8)column->family.data[index];
  return (gint8)(index == column->family.len ? ':' : column->qualifier.data[index - column->family.len - 1]);
}

int rg_thrift1_compare_columns(RgColumn a, RgColumn b) {
  gsize len_a = a.family.len + 1 + a.qualifier.len, len_b = b.family.len + 1 + b.qualifier.len;
  for (gsize i = 0; i < MIN(len_a, len_b); i++) {
    int order = text_byte(&a, i) - text_byte(&b, i);
    if (order != 0)
      return order;
  }
  return (len_a > len_b) - (len_a < len_b);
}

static int compare_cells(const RgCell *a, const RgCell *b) {
  return rg_thrift1_compare_columns((RgColumn){a->family, a->qualifier}, (RgColumn){b->family, b->qualifier});
}

static inline gboolean is_ascii(RgSlice bytes) {
  guint32 bits = 0, word;
  if (bytes.len < sizeof word) {
    for (gsize i = 0; i < bytes.len; i++)
      bits |= bytes.data[i];
    return bits < 0x80;
  }
  for (gsize i = 0; i < bytes.len; i += sizeof word) {
    memcpy(&word, bytes.data + MIN(i, bytes.len - sizeof word), sizeof word);
    bits |= word;
  }
  return (bits & 0x80808080) == 0;
}

/* Storage order differs from the map's order only for bytes above 0x7F, for families such as `a` and `a1`, and for the
 * delete markers of a raw scan, which repeat a column. Only in those cases are two cells compared. */
static gboolean is_in_map_order(const RgRow *row) {
  for (guint i = 1; i < row->n_cells; i++) {
    const RgCell *before = &row->cells[i - 1], *cell = &row->cells[i];
    gboolean same_family = cell->family.data == before->family.data && cell->family.len == before->family.len;
    gboolean plain =
        same_family && cell->type == RG_CELL_PUT && before->type == RG_CELL_PUT && is_ascii(cell->qualifier);
    if (!plain && compare_cells(before, cell) >= 0)
      return FALSE;
  }
  return TRUE;
}

static int compare_cell_pointers(const void *a, const void *b) {
  const RgCell *left = *(const RgCell *const *)a, *right = *(const RgCell *const *)b;
  int order = compare_cells(left, right);
  return order ? order : (left > right) - (left < right);
}

/* Returns: (transfer container): the cells in the map's order. Of a repeated column the last stays, as in HBase. */
static const RgCell **sort_for_map(const RgRow *row, guint *count) {
  const RgCell **cells = g_new(const RgCell *, row->n_cells);
  for (guint i = 0; i < row->n_cells; i++)
    cells[i] = &row->cells[i];
  qsort((void *)cells, row->n_cells, sizeof *cells, compare_cell_pointers);
  *count = 0;
  for (guint i = 0; i < row->n_cells; i++) {
    if (i + 1 == row->n_cells || compare_cells(cells[i], cells[i + 1]) != 0)
      cells[(*count)++] = cells[i];
  }
  return cells;
}

/* ---- Encoding ---- */

RG_WIRE_INLINE guint8 *put_cell(guint8 *at, gboolean compact, const RgCell *cell) {
  at = rg_wire_put_bytes_field(at, compact, cell->value, HB1_TCELL_VALUE, 0);
  at = rg_wire_put_i64_field(at, compact, cell->timestamp, HB1_TCELL_TIMESTAMP, HB1_TCELL_VALUE);
  return rg_wire_put_stop(at);
}

RG_WIRE_INLINE guint8 *put_column_name(guint8 *at, gboolean compact, const RgCell *cell) {
  at = rg_wire_put_size(at, compact, cell->family.len + 1 + cell->qualifier.len);
  at = rg_wire_put_raw(at, cell->family);
  *at++ = ':';
  return rg_wire_put_raw(at, cell->qualifier);
}

RG_WIRE_INLINE guint8 *put_key(guint8 *at, gboolean compact, const RgRow *row) {
  return rg_wire_put_bytes_field(at, compact, row->key, HB1_TROW_RESULT_ROW, 0);
}

RG_WIRE_INLINE guint put_cells(guint8 **cursor, gboolean compact, const RgRow *row) {
  for (guint i = 0; i < row->n_cells; i++)
    *cursor = put_cell(*cursor, compact, &row->cells[i]);
  return row->n_cells;
}

RG_WIRE_INLINE guint put_row(guint8 **cursor, gboolean compact, const RgRow *row) {
  guint count = row->n_cells;
  if (count == 0)
    return 0;
  const RgCell **sorted = is_in_map_order(row) ? NULL : sort_for_map(row, &count);
  guint8 *at =
      rg_wire_put_field(put_key(*cursor, compact, row), compact, T_MAP, HB1_TROW_RESULT_COLUMNS, HB1_TROW_RESULT_ROW);
  at = rg_wire_put_map(at, compact, T_STRING, T_STRUCT, count);
  for (guint i = 0; i < count; i++) {
    const RgCell *cell = sorted ? sorted[i] : &row->cells[i];
    at = put_cell(put_column_name(at, compact, cell), compact, cell);
  }
  *cursor = rg_wire_put_stop(at);
  if (sorted != NULL)
    g_free((void *)sorted);
  return 1;
}

RG_WIRE_INLINE guint put_sorted_row(guint8 **cursor, gboolean compact, const RgRow *row) {
  guint8 *at = rg_wire_put_field(put_key(*cursor, compact, row), compact, T_LIST, HB1_TROW_RESULT_SORTED_COLUMNS,
                                 HB1_TROW_RESULT_ROW);
  at = rg_wire_put_list(at, compact, T_STRUCT, row->n_cells);
  for (guint i = 0; i < row->n_cells; i++) {
    at = put_column_name(rg_wire_put_field(at, compact, T_STRING, HB1_TCOLUMN_COLUMN_NAME, 0), compact, &row->cells[i]);
    at = put_cell(rg_wire_put_field(at, compact, T_STRUCT, HB1_TCOLUMN_CELL, HB1_TCOLUMN_COLUMN_NAME), compact,
                  &row->cells[i]);
    at = rg_wire_put_stop(at);
  }
  *cursor = rg_wire_put_stop(at);
  return 1;
}

/* Each form is compiled once for each protocol. */

guint rg_thrift1_put_cells(guint8 **at, gboolean compact, const RgRow *row) {
  return compact ? put_cells(at, TRUE, row) : put_cells(at, FALSE, row);
}

guint rg_thrift1_put_row(guint8 **at, gboolean compact, const RgRow *row) {
  return compact ? put_row(at, TRUE, row) : put_row(at, FALSE, row);
}

guint rg_thrift1_put_sorted_row(guint8 **at, gboolean compact, const RgRow *row) {
  return compact ? put_sorted_row(at, TRUE, row) : put_sorted_row(at, FALSE, row);
}
