/* rg-utf8-text.h: bytes that are mostly UTF-8. A byte that is not valid there counts as a character of its own.
 * Threads: any. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

/* The character that starts at @offset, which must lie inside @text. */
RgSlice rg_text_character_at(RgSlice text, gsize offset);

gsize rg_text_length(RgSlice text);

/* The offset of the character with this @index, or the end. */
gsize rg_text_offset_of(RgSlice text, gsize index);

/* How many columns of a terminal the text takes. */
gsize rg_text_width(RgSlice text);

/* Appends printable characters as they are, and the bytes of all others as \xNN. */
void rg_text_append_readable(RgSlice text, GString *out);

/* Web pages and word processors put these in place of straight quotes. */
gboolean rg_text_has_curly_quote(RgSlice text);
#define RG_CURLY_ADVICE "retype it as a straight ' or \""

G_END_DECLS
