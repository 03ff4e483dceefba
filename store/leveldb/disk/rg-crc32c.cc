#include "store/leveldb/disk/rg-crc32c.h"

#ifdef RG_USE_ISAL

#include <isa-l/crc.h>

guint32 rg_crc32c_extend(guint32 crc, RgSlice more) {
  constexpr gsize kMaxStep = 1 << 30;
  crc = ~crc;
  for (gsize done = 0; done < more.len; done += kMaxStep)
    crc = crc32_iscsi(const_cast<guint8 *>(more.data) + done, static_cast<int>(MIN(more.len - done, kMaxStep)), crc);
  return ~crc;
}

// Debian's LevelDB computes the same checksum without the processor's CRC instructions, which would cost more than
// all the rest of a scan. The linker sends its calls to leveldb::crc32c::Extend here.
guint32 ExtendForLevelDb(guint32 crc, const char *data, gsize len) asm("__wrap__ZN7leveldb6crc32c6ExtendEjPKcm");

guint32 ExtendForLevelDb(guint32 crc, const char *data, gsize len) {
  return rg_crc32c_extend(crc, rg_slice(data, len));
}

#else

#include <array>

// LevelDB does not export its checksum function.
guint32 rg_crc32c_extend(guint32 crc, RgSlice more) {
  static constexpr auto kTable = [] {
    constexpr guint32 kReversedPolynomial = 0x82F63B78;
    std::array<guint32, 256> table{};
    for (guint32 byte = 0; byte < table.size(); byte++) {
      table[byte] = byte;
      for (int bit = 0; bit < 8; bit++)
        table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? kReversedPolynomial : 0);
    }
    return table;
  }();
  crc = ~crc;
  for (gsize i = 0; i < more.len; i++)
    crc = kTable[(crc ^ more.data[i]) & 0xFF] ^ crc >> 8;
  return ~crc;
}

#endif
