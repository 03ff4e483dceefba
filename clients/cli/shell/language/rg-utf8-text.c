#include "clients/cli/shell/language/rg-utf8-text.h"

RgSlice rg_text_character_at(RgSlice text, gsize offset) {
  const char *start = (const char *)text.data + offset;
  gsize len = (gsize)g_utf8_skip[text.data[offset]];
  gboolean is_whole = len > 1 && len <= text.len - offset && g_utf8_validate_len(start, len, NULL);
  return rg_slice(start, is_whole ? len : 1);
}

/* Gives 0 for a stray byte. */
static gunichar decode(RgSlice character) {
  return character.len > 1 || character.data[0] < 0x80 ? g_utf8_get_char((const char *)character.data) : 0;
}

gsize rg_text_length(RgSlice text) {
  gsize length = 0;
  for (gsize i = 0; i < text.len; i += rg_text_character_at(text, i).len)
    length++;
  return length;
}

gsize rg_text_offset_of(RgSlice text, gsize index) {
  gsize offset = 0;
  for (; index > 0 && offset < text.len; index--)
    offset += rg_text_character_at(text, offset).len;
  return offset;
}

gsize rg_text_width(RgSlice text) {
  gsize width = 0;
  for (gsize i = 0; i < text.len;) {
    RgSlice character = rg_text_character_at(text, i);
    gunichar code = decode(character);
    width += g_unichar_iszerowidth(code) ? 0 : g_unichar_iswide(code) ? 2 : 1;
    i += character.len;
  }
  return width;
}

void rg_text_append_readable(RgSlice text, GString *out) {
  for (gsize i = 0; i < text.len;) {
    RgSlice character = rg_text_character_at(text, i);
    gunichar code = decode(character);
    if (code == ' ' || (g_unichar_isprint(code) && !g_unichar_isspace(code)))
      rg_string_append(out, character);
    else
      rg_slice_append_escaped(character, out);
    i += character.len;
  }
}

gboolean rg_text_has_curly_quote(RgSlice text) {
  static const char *const quotes[] = {"\u2018", "\u2019", "\u201C", "\u201D"};
  for (gsize i = 0; i < G_N_ELEMENTS(quotes); i++) {
    if (memmem(text.data, text.len, quotes[i], strlen(quotes[i])))
      return TRUE;
  }
  return FALSE;
}
