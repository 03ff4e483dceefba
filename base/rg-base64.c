#include "base/rg-base64.h"

static int digit_value(guint8 byte, gboolean lenient) {
  if (g_ascii_isalpha(byte))
    return byte >= 'a' ? byte - 'a' + 26 : byte - 'A';
  if (g_ascii_isdigit(byte))
    return byte - '0' + 52;
  if (byte == '+' || (lenient && byte == '-'))
    return 62;
  return byte == '/' || (lenient && byte == '_') ? 63 : -1;
}

RgSlice rg_base64_decode(RgSlice text, RgBase64Syntax syntax, RgArena *arena) {
  const RgSlice invalid = rg_slice(NULL, 0);
  gboolean lenient = syntax == RG_BASE64_LENIENT;
  guint8 *bytes = rg_arena_alloc(arena, text.len / 4 * 3 + 2);
  gsize len = 0, padding = 0;
  guint bits = 0, n_bits = 0;
  for (gsize i = 0; i < text.len; i++) {
    int digit = digit_value(text.data[i], lenient);
    if (digit >= 0 && padding == 0) {
      bits = bits << 6 | (guint)digit;
      n_bits += 6;
      if (n_bits >= 8) {
        n_bits -= 8;
        bytes[len++] = (guint8)(bits >> n_bits);
      }
    } else if (text.data[i] == '=') {
      padding++;
    } else if (!lenient || !g_ascii_isspace(text.data[i])) {
      return invalid;
    }
  }
  gboolean is_padded = text.len % 4 == 0 && padding <= 2;
  return n_bits != 6 && (lenient || is_padded) ? rg_slice(bytes, len) : invalid;
}
