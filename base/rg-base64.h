/* rg-base64.h: a base64 decoder that reports bad input. GLib's skips whatever is not base64, and so returns wrong
 * bytes without an error. To encode, use g_base64_encode().
 * Threads: any. */
#pragma once

#include "base/rg-arena.h"

G_BEGIN_DECLS

/* Takes the standard alphabet, padded to groups of four. White space may stand only between groups, as in wrapped
 * lines. Returns: (transfer none): the bytes, in @arena, or the unset slice if @text is not base64. */
RgSlice rg_base64_decode(RgSlice text, RgArena *arena);

G_END_DECLS
