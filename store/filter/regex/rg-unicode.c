#include "store/filter/regex/rg-unicode.h"

#define EACH_BYTE(byte) (0x0101010101010101U * (byte))

enum {
  REPLACEMENT = 0xFFFD,
  CAPITAL_DOTTED_I = 0x130,
  COMBINING_DOT = 0x307,
  CAPITAL_SIGMA = 0x3A3,
  FINAL_SIGMA = 0x3C2,
};

static gboolean is_ascii(RgSlice bytes) {
  guint64 seen = 0;
  gsize i = 0;
  for (guint64 word; i + sizeof word <= bytes.len; i += sizeof word) {
    memcpy(&word, bytes.data + i, sizeof word);
    seen |= word;
  }
  for (; i < bytes.len; i++)
    seen |= bytes.data[i];
  return (seen & EACH_BYTE(0x80)) == 0;
}

static guint8 take_byte(RgSlice *rest) {
  rest->len--;
  return *rest->data++;
}

gunichar rg_utf8_take(RgSlice *rest) {
  guint8 lead = take_byte(rest);
  if (lead < 0x80)
    return lead;
  if (lead < 0xC2 || lead > 0xF4)
    return REPLACEMENT;
  guint n_more = 1 + (lead >= 0xE0) + (lead >= 0xF0);
  gunichar character = lead & (0x3FU >> n_more);
  /* The second byte's range rules out overlong forms, and characters past U+10FFFF. */
  guint8 low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  guint8 high = lead == 0xF4 ? 0x8F : 0xBF;
  for (; n_more > 0; n_more--, low = 0x80, high = 0xBF) {
    if (rest->len == 0 || *rest->data < low || *rest->data > high)
      return REPLACEMENT;
    character = character << 6 | (take_byte(rest) & 0x3FU);
  }
  return g_unichar_validate(character) ? character : REPLACEMENT;
}

RgSlice rg_utf8_repair(RgSlice bytes, GString *scratch) {
  if (is_ascii(bytes) || g_utf8_validate_len((const char *)bytes.data, bytes.len, NULL))
    return bytes;
  g_string_truncate(scratch, 0);
  while (bytes.len > 0)
    g_string_append_unichar(scratch, rg_utf8_take(&bytes));
  return rg_slice_of_string(scratch);
}

RgSlice rg_utf8_from_latin1(RgSlice bytes, GString *scratch) {
  if (is_ascii(bytes))
    return bytes;
  g_string_truncate(scratch, 0);
  for (gsize i = 0; i < bytes.len; i++)
    g_string_append_unichar(scratch, bytes.data[i]);
  return rg_slice_of_string(scratch);
}

static gboolean starts_with_letter(RgSlice text) {
  return text.len > 0 && g_unichar_isalpha(rg_utf8_take(&text));
}

/* Eight bytes at a time: adding sets the top bit of each byte that is at least A, and of each that is past Z. */
static void lower_ascii(RgSlice bytes, char *lower) {
  gsize i = 0;
  for (guint64 word; i + sizeof word <= bytes.len; i += sizeof word) {
    memcpy(&word, bytes.data + i, sizeof word);
    word |= ((word + EACH_BYTE(0x80 - 'A')) & ~(word + EACH_BYTE(0x7F - 'Z')) & EACH_BYTE(0x80)) >> 2;
    memcpy(lower + i, &word, sizeof word);
  }
  for (; i < bytes.len; i++)
    lower[i] = (char)(g_ascii_isupper(bytes.data[i]) ? bytes.data[i] | 0x20 : bytes.data[i]);
}

RgSlice rg_utf8_lower(RgSlice bytes, GString *scratch) {
  if (is_ascii(bytes)) {
    lower_ascii(bytes, g_string_set_size(scratch, bytes.len)->str);
    return rg_slice_of_string(scratch);
  }
  g_string_truncate(scratch, 0);
  for (gunichar previous = 0; bytes.len > 0;) {
    gunichar character = rg_utf8_take(&bytes);
    gboolean ends_word = character == CAPITAL_SIGMA && g_unichar_isalpha(previous) && !starts_with_letter(bytes);
    g_string_append_unichar(scratch, ends_word ? FINAL_SIGMA : g_unichar_tolower(character));
    if (character == CAPITAL_DOTTED_I)
      g_string_append_unichar(scratch, COMBINING_DOT);
    previous = character;
  }
  return rg_slice_of_string(scratch);
}
