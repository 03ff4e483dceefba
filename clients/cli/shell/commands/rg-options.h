/* rg-options.h: reading the `{KEY => value}` of a command. Numbers and booleans may come in quotes.
 * A getter leaves its result alone if @options is NULL, or the key is absent or nil. What it gives is borrowed.
 * Threads: that of the values. */
#pragma once

#include "base/rg-arena.h"
#include "clients/cli/shell/language/rg-value.h"
#include "store/rg-request-options.h"

G_BEGIN_DECLS

/* Lists of keys are written as one string, with a space between them. */
#define RG_CELL_OPTIONS "COLUMN COLUMNS VERSIONS TIMESTAMP TIMERANGE FILTER FORMATTER FORMATTER_CLASS MAXLENGTH"
#define RG_RANGE_OPTIONS "STARTROW STOPROW ENDROW STARTKEY ENDKEY ROWPREFIXFILTER LIMIT REVERSED RAW BATCH"
#define RG_HINT_OPTIONS \
  "CACHE CACHE_BLOCKS CONSISTENCY ISOLATION_LEVEL READ_TYPE MAX_RESULT_SIZE ATTRIBUTES ALLOW_PARTIAL_RESULTS"

/* Adds, as static strings, the names of all options: a script knows them as constants. */
void rg_options_list_names(GPtrArray *names);

/* Fails if @options has a key that is not among @known, and suggests another. */
gboolean rg_options_check(const RgValue *options, const char *known, GError **error);

/* Returns: (transfer none) (nullable) */
RgValue *rg_option(const RgValue *options, const char *key);

gboolean rg_option_integer(const RgValue *options, const char *key, gint64 least, gint64 most, gint64 *integer,
                           GError **error);
gboolean rg_option_flag(const RgValue *options, const char *key, gboolean *flag, GError **error);
gboolean rg_option_bytes(const RgValue *options, const char *key, RgArena *arena, RgSlice *bytes, GError **error);

/* Reads ATTRIBUTES, a hash. The list lives in @arena. */
gboolean rg_option_attributes(const RgValue *options, RgArena *arena, RgAttributeList *list, GError **error);

/* The same for a value by itself, which @what names in a failure. */
gboolean rg_value_get_integer(const RgValue *value, const char *what, gint64 least, gint64 most, gint64 *integer,
                              GError **error);
gboolean rg_value_get_flag(const RgValue *value, const char *what, gboolean *flag, GError **error);

/* A number or a boolean gives its text, in @arena. A zero byte follows the bytes. */
gboolean rg_value_get_bytes(const RgValue *value, const char *what, RgArena *arena, RgSlice *bytes, GError **error);

/* Fails with "@what must be @expected, not @value". */
gboolean rg_value_refuse(const RgValue *value, const char *what, const char *expected, GError **error);

G_END_DECLS
