#include "base/rg-convert.h"

#define GZIP_MAGIC "\x1F\x8B"

enum { MIN_STEP_BYTES = 256, MAX_STEP_BYTES = 64 * 1024, FASTEST_LEVEL = 1 };

gboolean rg_is_gzip(RgSlice bytes) {
  return rg_slice_has_prefix(bytes, rg_slice_of_text(GZIP_MAGIC));
}

GConverter *rg_gzip_compressor_new(void) {
  return G_CONVERTER(g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, FASTEST_LEVEL));
}

GConverter *rg_gzip_decompressor_new(void) {
  return G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP));
}

GConverter *rg_zlib_decompressor_new(void) {
  return G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB));
}

GConverter *rg_charset_decoder_new(const char *encoding) {
  return G_CONVERTER(g_charset_converter_new("UTF-8", encoding, NULL));
}

/* One call of the converter. The output space follows the size of the input, so that a small input allocates little. */
static GConverterResult convert_step(GConverter *converter, RgSlice *input, GConverterFlags flags, GString *out,
                                     GError **error) {
  gsize old_len = out->len, space = MIN(MIN_STEP_BYTES + 4 * input->len, MAX_STEP_BYTES);
  gsize n_read = 0, n_written = 0;
  g_string_set_size(out, old_len + space);
  GConverterResult result = g_converter_convert(converter, input->data, input->len, out->str + old_len, space, flags,
                                                &n_read, &n_written, error);
  g_string_truncate(out, old_len + n_written);
  if (n_read > 0)
    *input = rg_slice(input->data + n_read, input->len - n_read);
  return result;
}

RgConvertResult rg_convert(GConverter *converter, RgSlice *input, GConverterFlags flags, GString *out,
                           gsize max_bytes) {
  gboolean at_end = (flags & G_CONVERTER_INPUT_AT_END) != 0;
  for (;;) {
    g_autoptr(GError) error = NULL;
    GConverterResult result = convert_step(converter, input, flags, out, &error);
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT))
      return at_end ? RG_CONVERT_TRUNCATED : RG_CONVERT_NEEDS_INPUT;
    if (result == G_CONVERTER_ERROR)
      return RG_CONVERT_INVALID;
    if (out->len > max_bytes)
      return RG_CONVERT_OVER_LIMIT;
    if (result == G_CONVERTER_CONVERTED)
      continue;
    /* Only the next byte tells whether another gzip member follows. Until it comes, a decompressor stays finished. */
    if (input->len == 0)
      return at_end ? RG_CONVERT_FINISHED : RG_CONVERT_NEEDS_INPUT;
    if (input->data[0] != GZIP_MAGIC[0])
      return RG_CONVERT_FINISHED;
    g_converter_reset(converter);
  }
}
