#include "store/rg-position.h"

#include "base/rg-error.h"

enum { NUMBER_DIGITS = 16, ROWS_DIGITS = 4 };

/* Every change has a position, and printf() would take longer than the rest of its encoding. */
static char *put_hex(char *at, int digits, guint64 number, char after) {
  for (int i = digits; i-- > 0; number >>= 4)
    at[i] = "0123456789abcdef"[number & 15];
  at[digits] = after;
  return at + digits + 1;
}

RgPositionText rg_position_show(RgPosition self) {
  RgPositionText shown;
  char *at = put_hex(shown.text, NUMBER_DIGITS, self.offset, '-');
  put_hex(put_hex(at, ROWS_DIGITS, self.n_rows, '-'), NUMBER_DIGITS, self.history, '\0');
  return shown;
}

static gboolean take_hex(RgSlice *rest, gsize digits, guint64 *number) {
  RgSlice part = rg_slice_cut(rest, '-');
  int all = 0;
  *number = 0;
  for (gsize i = 0; i < part.len; i++) {
    int digit = g_ascii_xdigit_value((char)part.data[i]);
    all |= digit;
    *number = *number << 4 | (digit & 15);
  }
  return part.len == digits && all >= 0;
}

gboolean rg_position_parse(RgSlice text, RgPosition *self, GError **error) {
  RgSlice rest = text;
  if (text.len == sizeof(RgPositionText) - 1 && take_hex(&rest, NUMBER_DIGITS, &self->offset) &&
      take_hex(&rest, ROWS_DIGITS, &self->n_rows) && take_hex(&rest, NUMBER_DIGITS, &self->history) &&
      rg_position_is_set(*self))
    return TRUE;
  g_autofree char *shown = rg_slice_show(text);
  return rg_fail(error, RG_ERROR_ILLEGAL_ARGUMENT,
                 "'%s' is not a position: copy one whole from a change, such as 0000000000001000-0000-0123456789abcdef",
                 shown);
}
