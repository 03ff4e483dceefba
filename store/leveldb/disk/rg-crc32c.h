/* rg-crc32c.h: the checksum of the WAL's records and of LevelDB's files. Threads: any. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

/* The checksum of the bytes that gave @crc (0 for none), followed by @more. */
guint32 rg_crc32c_extend(guint32 crc, RgSlice more);

/* Reads a checksum as LevelDB stores it: in 4 bytes, rotated and with a constant added. */
static inline guint32 rg_crc32c_unmask(const guint8 *stored) {
  guint32 masked;
  memcpy(&masked, stored, sizeof masked);
  guint32 rotated = GUINT32_FROM_LE(masked) - 0xA282EAD8U;
  return rotated >> 17 | rotated << 15;
}

G_END_DECLS
