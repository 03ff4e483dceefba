/* rg-cell-block.h: cells one after another, as HBase's KeyValueCodec writes them. Numbers are big-endian.
 *
 *   cell := u32 size of the rest, u32 key size, u32 value size, key, value, [tags]
 *   key  := u16 row size, row, u8 family size, family, qualifier, i64 timestamp, u8 type
 *   tags := u16 size of the rest, {u16 size of the rest of the tag, u8 type, value}
 *
 * The only tag that rowgate keeps is a cell's TTL. Without tags, a cell takes exactly rg_cell_size() bytes.
 * Threads: any. */
#pragma once

#include "store/rg-cell.h"

G_BEGIN_DECLS

#define RG_CODEC "org.apache.hadoop.hbase.codec.KeyValueCodec"
#define RG_CODEC_WITH_TAGS RG_CODEC "WithTags"

static inline gboolean rg_cell_is_stored_marker(RgCellType type) {
  return type == RG_CELL_DELETE_VERSION || type == RG_CELL_DELETE_FAMILY_VERSION || type == RG_CELL_DELETE_COLUMN ||
         type == RG_CELL_DELETE_FAMILY;
}

gsize rg_cell_block_size(const RgRow *row);

/* Writes that many bytes. Returns the byte after them. */
guint8 *rg_cell_block_write(guint8 *out, const RgRow *row);

/* The same with tags, which take rg_cell_block_tags_size() more bytes. */
gsize rg_cell_block_tags_size(const RgRow *row);
guint8 *rg_cell_block_write_with_tags(guint8 *out, const RgRow *row);

/* Takes the next cell off the front of @block, and borrows its bytes. Its type is not checked. @tags is for
 * rg_cell_read_tags(). Fails with RG_ERROR_DO_NOT_RETRY, and then empties @block, as the later cells cannot be told
 * apart. */
gboolean rg_cell_block_take(RgSlice *block, RgSlice *row, RgCell *cell, RgSlice *tags, GError **error);

/* Gives @cell the TTL in @tags, which lack their overall size. Fails with RG_ERROR_DO_NOT_RETRY if they are malformed.
 * Fails with RG_ERROR_UNSUPPORTED if one is of another type, but sets the TTL all the same. */
gboolean rg_cell_read_tags(RgCell *cell, RgSlice tags, GError **error);

/* Whether @tags hold a visibility label or an ACL. */
gboolean rg_cell_tags_protect(RgSlice tags);

G_END_DECLS
