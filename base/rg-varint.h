/* rg-varint.h: base-128 varints, as in protobuf and LevelDB, and byte strings with a varint length in front.
 * The take functions advance @input, and return FALSE if it ends too soon. Threads: any. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

enum { RG_MAX_VARINT_BYTES = 10 };

/* Returns the byte after the number. */
static inline guint8 *rg_varint_put(guint8 *out, guint64 number) {
  for (; number >= 0x80; number >>= 7)
    *out++ = (guint8)(number | 0x80);
  *out++ = (guint8)number;
  return out;
}

static inline void rg_varint_append_bytes(GString *out, RgSlice bytes) {
  guint8 length[RG_MAX_VARINT_BYTES];
  rg_string_append(out, rg_slice(length, (gsize)(rg_varint_put(length, bytes.len) - length)));
  rg_string_append(out, bytes);
}

static inline gboolean rg_varint_take(RgSlice *input, guint64 *number) {
  *number = 0;
  for (guint shift = 0; shift < 64 && input->len > 0; shift += 7) {
    guint8 byte = *input->data++;
    input->len--;
    *number |= (guint64)(byte & 0x7F) << shift;
    if (G_LIKELY(byte < 0x80))
      return TRUE;
  }
  return FALSE;
}

static inline gboolean rg_varint_take_bytes(RgSlice *input, RgSlice *bytes) {
  guint64 len;
  if (!rg_varint_take(input, &len) || len > input->len)
    return FALSE;
  *bytes = rg_slice(input->data, len);
  *input = rg_slice(input->data + len, input->len - len);
  return TRUE;
}

G_END_DECLS
