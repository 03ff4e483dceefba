/* rg-text-parse.h: validates text, and parses the numbers and times in files and options.
 * Threads: any. */
#pragma once

#include "base/rg-slice.h"

G_BEGIN_DECLS

/* Whether @bytes are UTF-8 without a zero byte. */
gboolean rg_text_is_utf8(RgSlice bytes);

/* The same, and without control characters other than tabs and line endings. */
gboolean rg_text_is_printable(RgSlice bytes);

/* Fails, naming --encoding, unless rg_text_is_utf8(). */
gboolean rg_text_check_utf8(RgSlice bytes, GError **error);

/* Whether @text is a decimal number, with or without a sign, a fraction and an exponent. */
gboolean rg_text_is_number(RgSlice text);

/* Returns: (transfer full): @text for a message: as it is if it is short and printable, else escaped. */
char *rg_text_show(RgSlice text);

gboolean rg_text_parse_integer(RgSlice text, gint64 *number, GError **error);

/* A whole number that is not negative, or an ISO 8601 date or time as milliseconds. Without a zone it is in UTC. */
gboolean rg_text_parse_time(RgSlice text, gint64 *time, GError **error);

G_END_DECLS
