/* Ruby's sprintf: %[flags][width][.precision] and one of d i u x X o f e g s. */
#include <math.h>

#include "clients/cli/shell/language/rg-methods.h"
#include "clients/cli/shell/language/rg-utf8-text.h"

enum { MAX_WIDTH = 1000 * 1000, MAX_PRECISION = 1000 };

typedef struct {
  gboolean left, zeros;
  const char *plus; /* what stands before a number that is not negative */
  int width;
  int precision; /* negative: none */
  char letter;
} Directive;

static int read_count(const char **at) {
  int count = 0;
  for (; g_ascii_isdigit(**at); ++*at)
    count = MIN(count * 10 + (**at - '0'), MAX_WIDTH + 1);
  return count;
}

/* The zero byte after a string ends a directive that is cut short. */
static gboolean read_directive(const char **at, Directive *self, GError **error) {
  *self = (Directive){.plus = "", .precision = -1};
  for (; **at != '\0' && strchr("-0+ ", **at); ++*at) {
    self->left |= **at == '-';
    self->zeros |= **at == '0';
    self->plus = **at == '+' ? "+" : **at == ' ' ? " " : self->plus;
  }
  self->width = read_count(at);
  if (**at == '.') {
    ++*at;
    self->precision = read_count(at);
  }
  self->letter = *(*at)++;
  if (self->letter == '\0' || strchr("diuxXofegs", self->letter) == NULL)
    return rg_refuse(error, RG_SCRIPT_ARGUMENT, "after %% a format needs one of d, x, X, o, f, e, g, s or %%");
  if (self->width > MAX_WIDTH || self->precision > MAX_PRECISION)
    return rg_refuse(error, RG_SCRIPT_LIMIT, "a format's width can be at most %d, and its precision %d", MAX_WIDTH,
                     MAX_PRECISION);
  return TRUE;
}

static gboolean append_digits(const Directive *self, const RgValue *value, gboolean *negative, GString *out,
                              GError **error) {
  gint64 whole = value->type == RG_VALUE_INTEGER ? value->integer : 0;
  gboolean is_numeral = value->type == RG_VALUE_STRING &&
                        g_ascii_string_to_signed(value->string->str, 10, G_MININT64, G_MAXINT64, &whole, NULL);
  double real = value->type == RG_VALUE_FLOAT ? value->real : (double)whole;
  int precision = self->precision;
  if (!is_numeral && !rg_value_is_number(value))
    return rg_refuse(error, RG_SCRIPT_TYPE, "%%%c needs a number, not %s", self->letter, rg_value_kind(value));
  *negative = real < 0;
  if (strchr("feg", self->letter)) {
    g_string_append_printf(out,
                           self->letter == 'f'   ? "%.*f"
                           : self->letter == 'e' ? "%.*e"
                                                 : "%.*g",
                           precision, fabs(real));
    return TRUE;
  }
  if (value->type == RG_VALUE_FLOAT && !(fabs(real) < 0x1p63))
    return rg_refuse(error, RG_SCRIPT_LIMIT, "the number does not fit an integer of 64 bits");
  whole = value->type == RG_VALUE_FLOAT ? (gint64)real : whole;
  *negative = whole < 0;
  unsigned long long size = whole < 0 ? -(guint64)whole : (guint64)whole;
  g_string_append_printf(out,
                         self->letter == 'x'   ? "%.*llx"
                         : self->letter == 'X' ? "%.*llX"
                         : self->letter == 'o' ? "%.*llo"
                                               : "%.*llu",
                         precision, size);
  return TRUE;
}

static gboolean append_field(const Directive *self, const RgValue *value, GString *out, GError **error) {
  g_autoptr(GString) body = g_string_new(NULL);
  const char *sign = "";
  gboolean is_text = self->letter == 's', negative = FALSE;
  if (is_text) {
    rg_value_append_text(value, body);
    if (self->precision >= 0)
      g_string_truncate(body, rg_text_offset_of(rg_slice_of_string(body), (gsize)self->precision));
  } else if (append_digits(self, value, &negative, body, error)) {
    sign = negative ? "-" : self->plus;
  } else {
    return FALSE;
  }
  gsize length = rg_text_length(rg_slice_of_string(body)) + strlen(sign);
  gsize padding = MAX((gsize)self->width, length) - length;
  gboolean with_zeros = self->zeros && !self->left && !is_text;
  rg_text_append_repeated(' ', self->left || with_zeros ? 0 : padding, out);
  g_string_append(out, sign);
  rg_text_append_repeated('0', with_zeros ? padding : 0, out);
  rg_string_append(out, rg_slice_of_string(body));
  rg_text_append_repeated(' ', self->left ? padding : 0, out);
  return TRUE;
}

RgValue *rg_value_format(RgSlice format, RgValue *const *args, guint n_args, GError **error) {
  g_autoptr(GString) out = g_string_new(NULL);
  const char *at = (const char *)format.data, *end = at + format.len;
  for (guint used = 0; at < end && out->len <= RG_MAX_STRING_BYTES;) {
    char byte = *at++;
    if (byte != '%' || *at == '%') {
      g_string_append_c(out, byte);
      at += byte == '%';
      continue;
    }
    Directive directive;
    if (!read_directive(&at, &directive, error))
      return NULL;
    if (used == n_args)
      return rg_raise(error, RG_SCRIPT_ARGUMENT, "the format needs more than %u values", n_args);
    if (!append_field(&directive, args[used++], out, error))
      return NULL;
  }
  return rg_value_take_string(g_steal_pointer(&out), error);
}
