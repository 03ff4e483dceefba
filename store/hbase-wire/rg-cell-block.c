#include "store/hbase-wire/rg-cell-block.h"

#include "store/hbase-wire/rg-rpc-message.h"

enum { SIZES_BYTES = 8, KEY_TAIL_BYTES = 9, KEY_OVERHEAD_BYTES = 2 + 1 + KEY_TAIL_BYTES };

enum { TTL_TAG_TYPE = 8, TTL_TAG_BYTES = 1 + 8, TTL_TAGS_BYTES = 2 + 2 + TTL_TAG_BYTES };

gsize rg_cell_block_size(const RgRow *row) {
  gsize size = 0;
  for (guint i = 0; i < row->n_cells; i++)
    size += rg_cell_size(&row->cells[i], row->key);
  return size;
}

static inline guint8 *put_u16(guint8 *out, gsize number) {
  out[0] = (guint8)(number >> 8);
  out[1] = (guint8)number;
  return out + 2;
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
    out = put_bytes(put_u16(out, row->key.len), row->key);
    *out++ = (guint8)cell->family.len;
    out = put_bytes(put_bytes(out, cell->family), cell->qualifier);
    rg_counter_encode(cell->timestamp, out);
    out[sizeof cell->timestamp] = (guint8)cell->type;
    out = put_bytes(out + KEY_TAIL_BYTES, cell->value);
  }
  return out;
}

gsize rg_cell_block_tags_size(const RgRow *row) {
  gsize size = 0;
  for (guint i = 0; i < row->n_cells; i++)
    size += row->cells[i].has_ttl ? TTL_TAGS_BYTES : 0;
  return size;
}

guint8 *rg_cell_block_write_with_tags(guint8 *out, const RgRow *row) {
  for (const RgCell *cell = row->cells; cell < row->cells + row->n_cells; cell++) {
    guint8 *size = out;
    out = rg_cell_block_write(out, &(RgRow){row->key, cell, 1, FALSE});
    if (!cell->has_ttl)
      continue;
    rg_rpc_store_u32(size, rg_rpc_load_u32(size) + TTL_TAGS_BYTES);
    out = put_u16(put_u16(out, 2 + TTL_TAG_BYTES), TTL_TAG_BYTES);
    *out = TTL_TAG_TYPE;
    rg_counter_encode(cell->ttl_ms, out + 1);
    out += TTL_TAG_BYTES;
  }
  return out;
}

/* Takes as many bytes as the 16-bit number before them says. */
static inline gboolean take_short(RgSlice *input, RgSlice *taken) {
  RgSlice size;
  return rg_rpc_take(input, 2, &size) && rg_rpc_take(input, (gsize)size.data[0] << 8 | size.data[1], taken);
}

static gboolean read_key(RgSlice key, RgSlice *row, RgCell *cell) {
  RgSlice size;
  if (!take_short(&key, row) || !rg_rpc_take(&key, 1, &size) || !rg_rpc_take(&key, size.data[0], &cell->family) ||
      key.len < KEY_TAIL_BYTES)
    return FALSE;
  cell->qualifier = rg_slice(key.data, key.len - KEY_TAIL_BYTES);
  cell->timestamp = rg_counter_decode(key.data + cell->qualifier.len);
  cell->type = (RgCellType)key.data[key.len - 1];
  return TRUE;
}

gboolean rg_cell_block_take(RgSlice *block, RgSlice *row, RgCell *cell, RgSlice *tags, GError **error) {
  RgSlice bytes, sizes, key;
  *cell = (RgCell){0};
  *tags = (RgSlice){0};
  if (rg_rpc_take_sized(block, &bytes) && rg_rpc_take(&bytes, SIZES_BYTES, &sizes) &&
      rg_rpc_take(&bytes, rg_rpc_load_u32(sizes.data), &key) &&
      rg_rpc_take(&bytes, rg_rpc_load_u32(sizes.data + sizeof(guint32)), &cell->value) && read_key(key, row, cell) &&
      (bytes.len == 0 || take_short(&bytes, tags)))
    return TRUE;
  block->len = 0;
  return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "The cell block is malformed, or has fewer cells than the call counts");
}

gboolean rg_cell_read_tags(RgCell *cell, RgSlice tags, GError **error) {
  int other_type = -1;
  while (tags.len > 0) {
    RgSlice tag;
    if (!take_short(&tags, &tag) || tag.len == 0 || (tag.data[0] == TTL_TAG_TYPE && tag.len != TTL_TAG_BYTES))
      return rg_fail(error, RG_ERROR_DO_NOT_RETRY, "The tags of a cell are malformed");
    if (tag.data[0] != TTL_TAG_TYPE) {
      other_type = tag.data[0];
    } else if (!cell->has_ttl) {
      cell->has_ttl = TRUE;
      cell->ttl_ms = rg_counter_decode(tag.data + 1);
    }
  }
  return other_type < 0 || rg_fail(error, RG_ERROR_UNSUPPORTED,
                                   "A cell tag of type %d is not supported: only a TTL can be stored", other_type);
}

gboolean rg_cell_tags_protect(RgSlice tags) {
  enum { ACL = 1, LABELS = 2, LABELS_AS_TEXT = 7 };
  for (RgSlice tag; take_short(&tags, &tag) && tag.len > 0;) {
    if (tag.data[0] == ACL || tag.data[0] == LABELS || tag.data[0] == LABELS_AS_TEXT)
      return TRUE;
  }
  return FALSE;
}
