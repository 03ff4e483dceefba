/* rg-key.h: the LevelDB keys of a region. docs/format.md has the grammar and the reasons.
 * Each function replaces the contents of @key, and returns them. Threads: any. */
#pragma once

#include "store/rg-cell.h"

G_BEGIN_DECLS

enum { RG_KEY_PREFIX_BYTES = 5 };

/* As timestamps: before every cell of a column, the highest that a cell can have, and after every cell. */
#define RG_COLUMN_START G_MAXINT64
#define RG_NEWEST (G_MAXINT64 - 1)
#define RG_COLUMN_END ((gint64)-1)

/* The head of a row in one family. An empty @row gives the start of all that family's heads. */
RgSlice rg_key_of_head(GString *key, guint32 family, RgSlice row);

/* A key after all heads of the family. */
RgSlice rg_key_after_heads(GString *key, guint32 family);

/* The common prefix of the keys of a wide row's pages. */
RgSlice rg_key_of_pages(GString *key, guint32 family, RgSlice row);

/* These keep the first @pages_len bytes of @key, which rg_key_of_pages() wrote.
 * A page holds the cells after the bound of the page before it, up to and including its own. */
RgSlice rg_key_set_bound(GString *key, gsize pages_len, RgSlice qualifier, gint64 timestamp);
RgSlice rg_key_set_last(GString *key, gsize pages_len);

/* The common prefix of the keys of a row's marker index, and one of those keys after @prefix_len bytes of it. */
RgSlice rg_key_of_markers(GString *key, guint32 family, RgSlice row);
RgSlice rg_key_set_marker(GString *key, gsize prefix_len, const RgCell *marker);

static inline gboolean rg_key_is_last_page(RgSlice key, gsize pages_len) {
  return key.len == pages_len + 1;
}

/* Whether the page at @key holds all that is left of its last column. */
gboolean rg_key_ends_column(RgSlice key, gsize pages_len);

static inline guint32 rg_key_family(RgSlice key) {
  guint32 big_endian;
  memcpy(&big_endian, key.data, sizeof big_endian);
  return GUINT32_FROM_BE(big_endian);
}

/* The row of a head of @family, borrowed from @key; unset for any other key. */
static inline RgSlice rg_key_head_row(RgSlice key, guint32 family) {
  if (key.len <= RG_KEY_PREFIX_BYTES || rg_key_family(key) != family || key.data[RG_KEY_PREFIX_BYTES - 1] != 0)
    return rg_slice(NULL, 0);
  return rg_slice(key.data + RG_KEY_PREFIX_BYTES, key.len - RG_KEY_PREFIX_BYTES);
}

/* Sets @row to the row of any head, page or marker. Returns FALSE if @key is none of them. */
gboolean rg_key_parse_row(RgSlice key, GString *row);

G_END_DECLS
