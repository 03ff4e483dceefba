/* rg-convert.h: gzip, zlib and character sets. GIO's converters do the work, and rg_convert() is the one loop that
 * drives them. GConverterInputStream is not used, because it silently stops after the first member of a gzip file.
 * Threads: a converter serves one at a time. */
#pragma once

#include <gio/gio.h>

#include "base/rg-slice.h"

G_BEGIN_DECLS

/* Whether @bytes start with gzip's magic number. */
gboolean rg_is_gzip(RgSlice bytes);

/* The constructors return (transfer full) a converter. g_converter_reset() prepares it for another stream. */
GConverter *rg_gzip_compressor_new(void); /* at the fastest level */
GConverter *rg_gzip_decompressor_new(void);
GConverter *rg_zlib_decompressor_new(void);

/* Converts text in @encoding to UTF-8. Returns NULL if the encoding is unknown. */
GConverter *rg_charset_decoder_new(const char *encoding);

typedef enum {
  RG_CONVERT_FINISHED,    /* the stream is complete; any bytes that follow it are left in the input */
  RG_CONVERT_NEEDS_INPUT, /* call again with what is left of the input, followed by more */
  RG_CONVERT_OVER_LIMIT,  /* the output is longer than allowed; a further call continues where this one stopped */
  RG_CONVERT_TRUNCATED,   /* the input ends inside the stream or inside a character */
  RG_CONVERT_INVALID,     /* the input is damaged, or in another format */
} RgConvertResult;

/* Converts bytes from the front of @input, advances it past them, and appends the result to @out. It stops as soon as
 * @out is longer than @max_bytes, by 64 KiB at most. Concatenated gzip members are read as one stream.
 * @flags are G_CONVERTER_INPUT_AT_END if no input will follow, or G_CONVERTER_FLUSH to make a compressor emit all that
 * it has been given so far. */
RgConvertResult rg_convert(GConverter *converter, RgSlice *input, GConverterFlags flags, GString *out, gsize max_bytes);

G_END_DECLS
