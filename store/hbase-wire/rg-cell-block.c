#include "store/hbase-wire/rg-cell-block.h"

#include "store/hbase-wire/rg-rpc-message.h"

enum { SIZES_BYTES = 8, KEY_TAIL_BYTES = 9, KEY_OVERHEAD_BYTES = 2 + 1 + KEY_TAIL_BYTES };

gsize rg_cell_block_size(const RgRow *row) {
  gsize size = 0;
  for (guint i = 0; i < row->n_cells; i++)
    size += rg_cell_size(&row->cells[i], row->key);
  return size;
}

static inline guint8 *put_bytes(guint8 *out, RgSlice bytes) {
  return bytes.len > 0 ? mempcpy(out, bytes.data, bytes.len) : out;
}

guint8 *rg_cell_block_write(guint8 *out, const RgRow *row) {
  for (const RgCell *cell = row->cells; cell < row->cells + row->n_cells; cell++) {
    gsize key_size = KEY_OVERHEAD_BYTES + row->key.len + cell->family.len + cell->qualifier.len;
    out = rg_rpc_store_u32(out, (guint32)(SIZES_BYTES + key_size + cell->value.len));
    out = rg_rpc_store_u32(out, (guint32)key_size);
    out = rg_rpc_store_u32(out, (guint32)cell->value.len);
    *out++ = (guint8)(row->key.len >> 8);
    *out++ = (guint8)row->key.len;
    out = put_bytes(out, row->key);
    *out++ = (guint8)cell->family.len;
    out = put_bytes(put_bytes(out, cell->family), cell->qualifier);
    rg_counter_encode(cell->timestamp, out);
    out[sizeof cell->timestamp] = (guint8)cell->type;
    out = put_bytes(out + KEY_TAIL_BYTES, cell->value);
  }
  return out;
}

static gboolean read_key(RgSlice key, RgSlice *row, RgCell *cell) {
  RgSlice size;
  if (!rg_rpc_take(&key, 2, &size) || !rg_rpc_take(&key, (gsize)size.data[0] << 8 | size.data[1], row) ||
      !rg_rpc_take(&key, 1, &size) || !rg_rpc_take(&key, size.data[0], &cell->family) || key.len < KEY_TAIL_BYTES)
    return FALSE;
  cell->qualifier = rg_slice(key.data, key.len - KEY_TAIL_BYTES);
  cell->timestamp = rg_counter_decode(key.data + cell->qualifier.len);
  cell->type = (RgCellType)key.data[key.len - 1];
  return TRUE;
}

gboolean rg_cell_block_take(RgSlice *block, RgSlice *row, RgCell *cell, GError **error) {
  RgSlice bytes, sizes, key;
  *cell = (RgCell){0};
  if (rg_rpc_take_sized(block, &bytes) && rg_rpc_take(&bytes, SIZES_BYTES, &sizes) &&
      rg_rpc_take(&bytes, rg_rpc_load_u32(sizes.data), &key) &&
      rg_rpc_take(&bytes, rg_rpc_load_u32(sizes.data + sizeof(guint32)), &cell->value) && read_key(key, row, cell))
    return TRUE;
  block->len = 0;
  return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "The cell block is malformed, or has fewer cells than the call counts");
}
