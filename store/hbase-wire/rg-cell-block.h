/* rg-cell-block.h: cells one after another, as HBase's KeyValueCodec writes them. Numbers are big-endian.
 *
 *   cell := u32 size of the rest, u32 key size, u32 value size, key, value, [tags]
 *   key  := u16 row size, row, u8 family size, family, qualifier, i64 timestamp, u8 type
 *
 * Without tags, a cell takes exactly rg_cell_size() bytes. Threads: any. */
#pragma once

#include "store/rg-cell.h"

G_BEGIN_DECLS

static inline gboolean rg_cell_is_stored_marker(RgCellType type) {
  return type == RG_CELL_DELETE_VERSION || type == RG_CELL_DELETE_FAMILY_VERSION || type == RG_CELL_DELETE_COLUMN ||
         type == RG_CELL_DELETE_FAMILY;
}

gsize rg_cell_block_size(const RgRow *row);

/* Writes that many bytes. Returns the byte after them. */
guint8 *rg_cell_block_write(guint8 *out, const RgRow *row);

/* Takes the next cell off the front of @block, and borrows its bytes. Its type is not checked.
 * Fails with RG_ERROR_DO_NOT_RETRY, and then empties @block, as the later cells cannot be told apart. */
gboolean rg_cell_block_take(RgSlice *block, RgSlice *row, RgCell *cell, GError **error);

G_END_DECLS
