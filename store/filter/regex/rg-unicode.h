/* rg-unicode.h: bytes read as text the way Java reads them. A zero byte is an ordinary character.
 * Threads: any. */
#pragma once

#include "base/rg-slice.h"

/* Takes one character from the front of @rest, which is not empty. An invalid sequence gives U+FFFD. */
gunichar rg_utf8_take(RgSlice *rest);

/* These return valid UTF-8: either @bytes themselves, or the contents of @scratch. */
RgSlice rg_utf8_repair(RgSlice bytes, GString *scratch);
RgSlice rg_utf8_from_latin1(RgSlice bytes, GString *scratch);
RgSlice rg_utf8_lower(RgSlice bytes, GString *scratch);

/* Replaces @scratch if a long value has made it large. */
static inline void rg_scratch_trim(GString **scratch) {
  if (G_UNLIKELY((*scratch)->allocated_len > 64 * 1024)) {
    g_string_free(*scratch, TRUE);
    *scratch = g_string_new(NULL);
  }
}
