#include <math.h>

#include "clients/cli/shell/language/rg-methods.h"

static RgValue *refuse_overflow(GError **error) {
  return rg_raise(error, RG_SCRIPT_LIMIT, "the result does not fit an integer of 64 bits");
}

static RgValue *integer_power(gint64 base, gint64 exponent, GError **error) {
  gint64 result = 1;
  for (; exponent > 0; exponent /= 2) {
    if ((exponent % 2 == 1 && __builtin_mul_overflow(result, base, &result)) ||
        (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
      return refuse_overflow(error);
  }
  return rg_value_new_integer(result);
}

/* Ruby rounds a quotient down, so a remainder has the sign of the divisor. */
static RgValue *integer_divide(gint64 a, gint64 b, gboolean wants_remainder, GError **error) {
  if (b == 0)
    return rg_raise(error, RG_SCRIPT_ZERO_DIVISION, "divided by 0");
  if (a == G_MININT64 && b == -1)
    return wants_remainder ? rg_value_new_integer(0) : refuse_overflow(error);
  gboolean rounds_down = a % b != 0 && (a < 0) != (b < 0);
  return rg_value_new_integer(wants_remainder ? a % b + (rounds_down ? b : 0) : a / b - rounds_down);
}

static RgValue *integer_operate(char sign, gint64 a, gint64 b, GError **error) {
  if (sign == '/' || sign == '%')
    return integer_divide(a, b, sign == '%', error);
  gint64 result = 0;
  gboolean overflows = sign == '+'   ? __builtin_add_overflow(a, b, &result)
                       : sign == '-' ? __builtin_sub_overflow(a, b, &result)
                                     : __builtin_mul_overflow(a, b, &result);
  return overflows ? refuse_overflow(error) : rg_value_new_integer(result);
}

static RgValue *number_operate(const RgInvocation *call, GError **error) {
  const RgValue *left = call->receiver, *right = call->args[0];
  char sign = *call->name;
  if (left->type == RG_VALUE_INTEGER && right->type == RG_VALUE_INTEGER)
    return integer_operate(sign, left->integer, right->integer, error);
  double a = rg_value_real(left), b = rg_value_real(right);
  if (sign == '%')
    return rg_value_new_float(fmod(a, b) + (fmod(a, b) != 0 && (a < 0) != (b < 0) ? b : 0));
  return rg_value_new_float(sign == '+' ? a + b : sign == '-' ? a - b : sign == '*' ? a * b : a / b);
}

static RgValue *number_power(const RgInvocation *call, GError **error) {
  const RgValue *base = call->receiver, *exponent = call->args[0];
  if (base->type == RG_VALUE_INTEGER && exponent->type == RG_VALUE_INTEGER && exponent->integer >= 0)
    return integer_power(base->integer, exponent->integer, error);
  return rg_value_new_float(pow(rg_value_real(base), rg_value_real(exponent)));
}

static RgValue *number_negate(const RgInvocation *call, GError **error) {
  const RgValue *self = call->receiver;
  return self->type == RG_VALUE_FLOAT ? rg_value_new_float(-self->real) : integer_operate('-', 0, self->integer, error);
}

static RgValue *number_abs(const RgInvocation *call, GError **error) {
  return rg_value_real(call->receiver) < 0 ? number_negate(call, error) : rg_value_ref(call->receiver);
}

static RgValue *number_to_i(const RgInvocation *call, GError **error) {
  if (call->receiver->type == RG_VALUE_INTEGER)
    return rg_value_ref(call->receiver);
  double whole = g_str_equal(call->name, "round") ? round(call->receiver->real) : trunc(call->receiver->real);
  return fabs(whole) < 0x1p63 ? rg_value_new_integer((gint64)whole) : refuse_overflow(error);
}

static RgValue *number_to_f(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return rg_value_new_float(rg_value_real(call->receiver));
}

const RgScriptMethod rg_number_methods[] = {
    {"+", "n", number_operate}, {"-", "n", number_operate}, {"*", "n", number_operate}, {"/", "n", number_operate},
    {"%", "n", number_operate}, {"**", "n", number_power},  {"-@", "", number_negate},  {"abs", "", number_abs},
    {"to_i", "", number_to_i},  {"round", "", number_to_i}, {"to_f", "", number_to_f},  {0},
};

static RgValue *integer_to_s(const RgInvocation *call, GError **error) {
  gint64 number = call->receiver->integer, base = call->n_args ? call->args[0]->integer : 10;
  if (base < 2 || base > 36)
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "a base must be 2 to 36");
  GString *digits = g_string_new(NULL);
  do
    g_string_prepend_c(digits, "0123456789abcdefghijklmnopqrstuvwxyz"[ABS(number % base)]);
  while ((number /= base) != 0);
  return rg_value_take_string(call->receiver->integer < 0 ? g_string_prepend_c(digits, '-') : digits, error);
}

static RgValue *integer_chr(const RgInvocation *call, GError **error) {
  guint8 byte = (guint8)call->receiver->integer;
  if (byte != call->receiver->integer)
    return rg_raise(error, RG_SCRIPT_LIMIT, "`chr' needs a number from 0 to 255");
  return rg_value_new_string(rg_slice(&byte, 1));
}

static RgValue *integer_parity(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return rg_value_new_boolean((call->receiver->integer % 2 == 0) == g_str_equal(call->name, "even?"));
}

/* With a block these loop; without one they give the numbers, as in `3.times.map { ... }`. */
static RgValue *count_through(const RgInvocation *call, gint64 first, gint64 last, gint64 step, GError **error) {
  if (step == 0)
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "a step cannot be 0");
  g_autoptr(RgValue) numbers = rg_value_new_array();
  for (gint64 i = first; step > 0 ? i <= last : i >= last;) {
    g_autoptr(RgValue) number = rg_value_new_integer(i);
    g_autoptr(RgValue) turn = call->block ? rg_invocation_yield(call, &number, 1, error) : NULL;
    if (!(call->block ? turn != NULL : rg_value_push(numbers, number, error)) || !rg_host_check(call->host, error))
      return NULL;
    if (__builtin_add_overflow(i, step, &i))
      break;
  }
  return rg_value_ref(call->block ? call->receiver : numbers);
}

static RgValue *integer_times(const RgInvocation *call, GError **error) {
  return count_through(call, 0, MAX(call->receiver->integer, 0) - 1, 1, error);
}

static RgValue *integer_step(const RgInvocation *call, GError **error) {
  gint64 step = call->n_args > 1 ? call->args[1]->integer : g_str_equal(call->name, "downto") ? -1 : 1;
  return count_through(call, call->receiver->integer, call->args[0]->integer, step, error);
}

const RgScriptMethod rg_integer_methods[] = {
    {"to_s", "|i", integer_to_s},    {"chr", "", integer_chr},        {"even?", "", integer_parity},
    {"odd?", "", integer_parity},    {"times", "&?", integer_times},  {"upto", "i&?", integer_step},
    {"downto", "i&?", integer_step}, {"step", "i|i&?", integer_step}, {0},
};

static RgValue *range_step(const RgInvocation *call, GError **error) {
  const RgValue *range = call->receiver;
  if (range->range.first->type != RG_VALUE_INTEGER || call->args[0]->integer <= 0)
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "`step' needs a range of integers and a positive step");
  gint64 last = range->range.last->integer;
  last -= range->range.exclusive && last > G_MININT64;
  return count_through(call, range->range.first->integer, last, call->args[0]->integer, error);
}

static RgValue *range_includes(const RgInvocation *call, GError **error) {
  const RgValue *range = call->receiver;
  int from_first = 0, from_last = 0;
  if (!rg_value_compare(call->args[0], range->range.first, &from_first, error) ||
      !rg_value_compare(call->args[0], range->range.last, &from_last, error))
    return NULL;
  return rg_value_new_boolean(from_first >= 0 && from_last < !range->range.exclusive);
}

const RgScriptMethod rg_range_methods[] = {{"step", "i&?", range_step}, {"include?", "v", range_includes}, {0}};
