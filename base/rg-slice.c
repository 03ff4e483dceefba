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
