/* The linker's --wrap puts these functions in place of mruby's own, where Debian's build gives answers that Ruby does
 * not. */
#include <mruby.h>
#include <mruby/range.h>
#include <mruby/string.h>

#include "clients/cli/shell/language/rg-utf8-text.h"

/* mruby packs a float into a word by dropping its last two bits, so that (0.1 * 10).to_i is 0.
 * Here the word has two bits of tag, and a third that says that the other 61 hold a whole double, with its exponent cut
 * to 8 bits. Only a double beyond 2^-127 to 2^128 loses its last bits, which come back if it is a short decimal. */
#ifndef MRB_WORDBOX_NO_FLOAT_TRUNCATE
enum { FRACTION_BITS = 52, EXPONENT_BASE = 1023 - 127, TAG = 2, IS_WHOLE = 4 };
#define SIGN (G_GUINT64_CONSTANT(1) << 63)
#define BASE ((guint64)EXPONENT_BASE << FRACTION_BITS)

typedef union {
  double real;
  guint64 bits;
} Double;

mrb_value rg_float_box(mrb_state *mrb, double real) __asm__("__wrap_mrb_word_boxing_float_value");
mrb_value rg_float_box(G_GNUC_UNUSED mrb_state *mrb, double real) {
  guint64 bits = (Double){real}.bits, rebased = (bits & ~SIGN) - BASE;
  gboolean fits = rebased >> (FRACTION_BITS + 8) == 0;
  return (mrb_value){fits ? (bits & SIGN) | rebased << 3 | IS_WHOLE | TAG : (bits & ~G_GUINT64_CONSTANT(7)) | TAG};
}

double rg_float_unbox(mrb_value value) __asm__("__wrap_mrb_word_boxing_value_float");
double rg_float_unbox(mrb_value value) {
  guint64 word = value.w & ~G_GUINT64_CONSTANT(7);
  if (value.w & IS_WHOLE)
    return (Double){.bits = (word & SIGN) | (((word & ~SIGN) >> 3) + BASE)}.real;
  Double cut = {.bits = word};
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  Double decimal = {cut.real == 0 ? cut.real
                                  : g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.14g", cut.real), NULL)};
  return decimal.bits >> 3 == word >> 3 ? decimal.real : cut.real;
}
#endif

/* Its reading of decimals is inexact. The function has one name in 3.1, and another since. */
double rg_float_parse(const char *text, char **end) __asm__("__wrap_mrb_float_read");
double rg_float_parse(const char *text, char **end) {
  return g_ascii_strtod(text, end);
}

mrb_bool rg_float_read(const char *text, char **end, double *real) __asm__("__wrap_mrb_read_float");
mrb_bool rg_float_read(const char *text, char **end, double *real) {
  char *stop = NULL;
  *real = g_ascii_strtod(text, &stop);
  if (end != NULL)
    *end = stop;
  return stop != text;
}

/* The instruction for `text[index]` bypasses String#[], and would count bytes. */
mrb_value rg_string_index_bytes(mrb_state *mrb, mrb_value string, mrb_value index,
                                mrb_value length) __asm__("__real_mrb_str_aref");
mrb_value rg_string_index(mrb_state *mrb, mrb_value string, mrb_value index,
                          mrb_value length) __asm__("__wrap_mrb_str_aref");
mrb_value rg_string_index(mrb_state *mrb, mrb_value string, mrb_value index, mrb_value length) {
  RgSlice text = rg_slice(RSTRING_PTR(string), (gsize)RSTRING_LEN(string));
  mrb_int size = (mrb_int)rg_text_length(text), first = 0, count = 1;
  if (size == RSTRING_LEN(string) || mrb_string_p(index) || !mrb_undef_p(length) ||
      mrb_obj_class(mrb, string) != mrb->string_class)
    return rg_string_index_bytes(mrb, string, index, length);
  if (mrb_integer_p(index))
    first = mrb_integer(index) + (mrb_integer(index) < 0 ? size : 0);
  if (mrb_integer_p(index) ? first < 0 || first >= size
                           : mrb_range_beg_len(mrb, index, &first, &count, size, TRUE) != MRB_RANGE_OK)
    return mrb_nil_value();
  gsize start = rg_text_offset_of(text, (gsize)first), end = rg_text_offset_of(text, (gsize)(first + count));
  return mrb_str_new(mrb, RSTRING_PTR(string) + start, (mrb_int)(end - start));
}
