#include "base/rg-base64.h"

static int digit_value(guint8 byte) {
  if (g_ascii_isalpha(byte))
    return byte >= 'a' ? byte - 'a' + 26 : byte - 'A';
  if (g_ascii_isdigit(byte))
    return byte - '0' + 52;
  return byte == '+' ? 62 : byte == '/' ? 63 : -1;
}

RgSlice rg_base64_decode(RgSlice text, RgArena *arena) {
  const RgSlice invalid = rg_slice(NULL, 0);
  guint8 *bytes = rg_arena_alloc(arena, text.len / 4 * 3 + 2);
  gsize len = 0, n_symbols = 0;
  guint bits = 0, n_bits = 0;
  gboolean is_padded = FALSE;
  for (gsize i = 0; i < text.len; i++) {
    int digit = digit_value(text.data[i]);
    if (digit >= 0 && !is_padded) {
      n_symbols++;
      bits = bits << 6 | (guint)digit;
      n_bits += 6;
      if (n_bits >= 8) {
        n_bits -= 8;
        bytes[len++] = (guint8)(bits >> n_bits);
      }
    } else if (text.data[i] == '=' && n_symbols % 4 >= 2) {
      n_symbols++;
      is_padded = TRUE;
    } else if (!g_ascii_isspace(text.data[i]) || n_symbols % 4 != 0) {
      return invalid;
    }
  }
  return n_symbols % 4 == 0 ? rg_slice(bytes, len) : invalid;
}
