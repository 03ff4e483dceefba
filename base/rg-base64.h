/* rg-base64.h: a base64 decoder that reports bad input. GLib's skips whatever is not base64, and so returns wrong
 * bytes without an error. To encode, use g_base64_encode().
 * Threads: any. */
#pragma once

#include "base/rg-arena.h"

G_BEGIN_DECLS

typedef enum {
  RG_BASE64_STRICT,  /* the standard alphabet, padded to a multiple of four */
  RG_BASE64_LENIENT, /* also the URL-safe alphabet, white space, and any amount of padding */
} RgBase64Syntax;

/* Returns: (transfer none): the bytes, in @arena, or the unset slice if @text is not base64. */
RgSlice rg_base64_decode(RgSlice text, RgBase64Syntax syntax, RgArena *arena);

G_END_DECLS
