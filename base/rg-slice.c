#include "base/rg-slice.h"

enum { MAX_SHOWN_BYTES = 200 };

void rg_slice_append_escaped(RgSlice self, GString *out) {
  for (gsize i = 0; i < self.len; i++) {
    guint8 byte = self.data[i];
    if (byte >= ' ' && byte <= '~' && byte != '\\') {
      g_string_append_c(out, (char)byte);
    } else {
      const char *digits = "0123456789ABCDEF";
      const char escape[] = {'\\', 'x', digits[byte >> 4], digits[byte & 15]};
      g_string_append_len(out, escape, sizeof escape);
    }
  }
}

void rg_slice_append_unescaped(RgSlice self, GString *out) {
  for (gsize i = 0; i < self.len; i++) {
    const char *at = (const char *)self.data + i;
    if (self.len - i >= 4 && at[0] == '\\' && at[1] == 'x' && g_ascii_isxdigit(at[2]) && g_ascii_isxdigit(at[3])) {
      g_string_append_c(out, (char)(g_ascii_xdigit_value(at[2]) * 16 + g_ascii_xdigit_value(at[3])));
      i += 3;
    } else {
      g_string_append_c(out, *at);
    }
  }
}

RgSlice rg_slice_skip_bom(RgSlice self) {
  const RgSlice bom = rg_slice_of_text("\xEF\xBB\xBF");
  return rg_slice_has_prefix(self, bom) ? rg_slice(self.data + bom.len, self.len - bom.len) : self;
}

char *rg_slice_show(RgSlice self) {
  GString *out = g_string_new(NULL);
  rg_slice_append_escaped(rg_slice(self.data, MIN(self.len, MAX_SHOWN_BYTES)), out);
  if (self.len > MAX_SHOWN_BYTES)
    g_string_append_printf(out, "... (%zu bytes)", self.len);
  return g_string_free(out, FALSE);
}

void rg_slice_prefix_end(RgSlice prefix, GString *out) {
  while (prefix.len > 0 && prefix.data[prefix.len - 1] == 0xFF)
    prefix.len--;
  rg_string_assign(out, prefix);
  if (prefix.len > 0)
    ((guint8 *)out->str)[prefix.len - 1]++;
}
