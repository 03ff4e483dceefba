#include "store/leveldb/rows/rg-key.h"

enum { HEADS = 0, PAGES = 1, MARKERS = 2 };
enum { BOUNDED_PAGE = 1, LAST_PAGE = 2 };
enum { ESCAPED_ZERO = 0xFF, TERMINATOR = 0x01 };

static RgSlice start_key(GString *key, guint32 family, guint8 space, RgSlice tail) {
  guint32 big_endian = GUINT32_TO_BE(family);
  g_string_set_size(key, RG_KEY_PREFIX_BYTES + tail.len);
  memcpy(key->str, &big_endian, sizeof big_endian);
  key->str[RG_KEY_PREFIX_BYTES - 1] = (char)space;
  if (tail.len > 0)
    memcpy(key->str + RG_KEY_PREFIX_BYTES, tail.data, tail.len);
  return rg_slice_of_string(key);
}

/* Escapes and terminates @bytes, so that keys sort by @bytes first, whatever is appended later. */
static void append_terminated(GString *key, RgSlice bytes) {
  const guint8 *zero;
  while (bytes.len > 0 && (zero = memchr(bytes.data, 0, bytes.len)) != NULL) {
    gsize through = zero - bytes.data + 1;
    rg_string_append(key, rg_slice(bytes.data, through));
    g_string_append_c(key, (char)ESCAPED_ZERO);
    bytes = rg_slice(zero + 1, bytes.len - through);
  }
  rg_string_append(key, bytes);
  g_string_append_c(key, 0);
  g_string_append_c(key, TERMINATOR);
}

RgSlice rg_key_of_head(GString *key, guint32 family, RgSlice row) {
  return start_key(key, family, HEADS, row);
}

RgSlice rg_key_after_heads(GString *key, guint32 family) {
  return start_key(key, family, PAGES, rg_slice(NULL, 0));
}

RgSlice rg_key_of_pages(GString *key, guint32 family, RgSlice row) {
  rg_key_after_heads(key, family);
  append_terminated(key, row);
  return rg_slice_of_string(key);
}

static void append_place(GString *key, RgSlice qualifier, gint64 timestamp) {
  append_terminated(key, qualifier);
  guint64 age = GUINT64_TO_BE((guint64)G_MAXINT64 - (guint64)timestamp);
  rg_string_append(key, rg_slice(&age, sizeof age));
}

RgSlice rg_key_set_bound(GString *key, gsize pages_len, RgSlice qualifier, gint64 timestamp) {
  g_string_truncate(key, pages_len);
  g_string_append_c(key, BOUNDED_PAGE);
  append_place(key, qualifier, timestamp);
  return rg_slice_of_string(key);
}

RgSlice rg_key_set_last(GString *key, gsize pages_len) {
  g_string_truncate(key, pages_len);
  g_string_append_c(key, LAST_PAGE);
  return rg_slice_of_string(key);
}

RgSlice rg_key_of_markers(GString *key, guint32 family, RgSlice row) {
  start_key(key, family, MARKERS, rg_slice(NULL, 0));
  append_terminated(key, row);
  return rg_slice_of_string(key);
}

RgSlice rg_key_set_marker(GString *key, gsize prefix_len, const RgCell *marker) {
  g_string_truncate(key, prefix_len);
  append_place(key, marker->qualifier, marker->timestamp);
  g_string_append_c(key, (char)(G_MAXUINT8 - marker->type));
  return rg_slice_of_string(key);
}

gboolean rg_key_ends_column(RgSlice key, gsize pages_len) {
  return key.len <= pages_len + sizeof(guint64) || key.data[key.len - sizeof(guint64)] >= 0x80;
}

gboolean rg_key_parse_row(RgSlice key, GString *row) {
  if (key.len <= RG_KEY_PREFIX_BYTES)
    return FALSE;
  RgSlice head_row = rg_key_head_row(key, rg_key_family(key));
  rg_string_assign(row, head_row);
  if (key.data[RG_KEY_PREFIX_BYTES - 1] != PAGES && key.data[RG_KEY_PREFIX_BYTES - 1] != MARKERS)
    return rg_slice_is_set(head_row);
  for (gsize i = RG_KEY_PREFIX_BYTES; i + 1 < key.len; i++) {
    guint8 byte = key.data[i];
    if (byte == 0 && key.data[++i] != ESCAPED_ZERO)
      return key.data[i] == TERMINATOR;
    g_string_append_c(row, (char)byte);
  }
  return FALSE;
}
