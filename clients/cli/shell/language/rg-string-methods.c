#include <errno.h>

#include "clients/cli/shell/language/rg-methods.h"
#include "clients/cli/shell/language/rg-utf8-text.h"

static RgSlice text_of(const RgInvocation *call) {
  return rg_value_bytes(call->receiver);
}

static const guint8 *find(RgSlice text, RgSlice part) {
  return memmem(text.data, text.len, part.data, part.len);
}

static RgSlice after(RgSlice text, gsize offset) {
  return rg_slice(text.data + offset, text.len - offset);
}

/* Stops soon after the limit, which rg_value_take_string() then reports. */
static void append_cycled(RgSlice piece, guint64 n_bytes, GString *out) {
  n_bytes = MIN(n_bytes, (guint64)RG_MAX_STRING_BYTES + 1);
  g_string_set_size(out, out->len + n_bytes);
  char *start = out->str + out->len - n_bytes;
  memcpy(start, piece.data, MIN(n_bytes, piece.len));
  for (gsize done = piece.len; done < n_bytes; done *= 2)
    memcpy(start + done, start, MIN(done, n_bytes - done));
}

static RgValue *string_add(const RgInvocation *call, GError **error) {
  GString *out = g_string_new(NULL);
  rg_string_append(out, text_of(call));
  rg_string_append(out, rg_value_bytes(call->args[0]));
  return rg_value_take_string(out, error);
}

static RgValue *string_repeat(const RgInvocation *call, GError **error) {
  if (call->args[0]->integer < 0)
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "a string cannot be repeated a negative number of times");
  GString *out = g_string_new(NULL);
  append_cycled(text_of(call), text_of(call).len * (guint64)MIN(call->args[0]->integer, G_MAXINT32), out);
  return rg_value_take_string(out, error);
}

static RgValue *string_format(const RgInvocation *call, GError **error) {
  const RgValue *values = call->args[0];
  if (values->type == RG_VALUE_ARRAY)
    return rg_value_format(text_of(call), (RgValue *const *)values->items->pdata, values->items->len, error);
  return rg_value_format(text_of(call), call->args, 1, error);
}

static RgValue *string_slice(const RgInvocation *call, GError **error) {
  gsize start = 0, count = 0;
  if (!rg_invocation_span(call, rg_text_length(text_of(call)), &start, &count, error))
    return *error ? NULL : rg_value_new_nil();
  RgSlice tail = after(text_of(call), rg_text_offset_of(text_of(call), start));
  return rg_value_new_string(rg_slice(tail.data, rg_text_offset_of(tail, count)));
}

static RgValue *string_length(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return rg_value_new_integer((gint64)rg_text_length(text_of(call)));
}

static RgValue *string_is_empty(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return rg_value_new_boolean(text_of(call).len == 0);
}

static RgValue *string_reverse(const RgInvocation *call, GError **error) {
  RgSlice text = text_of(call);
  GString *out = g_string_set_size(g_string_new(NULL), text.len);
  for (gsize i = 0; i < text.len;) {
    RgSlice character = rg_text_character_at(text, i);
    i += character.len;
    memcpy(out->str + text.len - i, character.data, character.len);
  }
  return rg_value_take_string(out, error);
}

static RgValue *string_justify(const RgInvocation *call, GError **error) {
  RgSlice text = text_of(call), pad = call->n_args > 1 ? rg_value_bytes(call->args[1]) : rg_slice_of_text(" ");
  gsize length = rg_text_length(text), pad_length = rg_text_length(pad);
  if (pad_length == 0)
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "the padding cannot be empty");
  gsize missing = (gsize)CLAMP(call->args[0]->integer, (gint64)length, G_MAXINT32) - length;
  gboolean pads_left = *call->name == 'r';
  GString *out = g_string_new(NULL);
  if (!pads_left)
    rg_string_append(out, text);
  append_cycled(pad, missing / pad_length * pad.len + rg_text_offset_of(pad, missing % pad_length), out);
  if (pads_left)
    rg_string_append(out, text);
  return rg_value_take_string(out, error);
}

static RgValue *string_change_case(const RgInvocation *call, GError **error) {
  RgSlice text = text_of(call);
  gboolean up = *call->name == 'u';
  GString *out = g_string_sized_new(text.len);
  for (gsize i = 0; i < text.len;) {
    RgSlice character = rg_text_character_at(text, i);
    const char *start = (const char *)character.data;
    if (character.len > 1)
      g_string_append_unichar(out, (up ? g_unichar_toupper : g_unichar_tolower)(g_utf8_get_char(start)));
    else
      g_string_append_c(out, (up ? g_ascii_toupper : g_ascii_tolower)(*start));
    i += character.len;
  }
  return rg_value_take_string(out, error);
}

static RgSlice skip_spaces(RgSlice text) {
  while (text.len > 0 && g_ascii_isspace(text.data[0]))
    text = after(text, 1);
  return text;
}

static RgValue *string_strip(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  RgSlice text = skip_spaces(text_of(call));
  while (text.len > 0 && g_ascii_isspace(text.data[text.len - 1]))
    text.len--;
  return rg_value_new_string(text);
}

static RgValue *string_includes(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return rg_value_new_boolean(find(text_of(call), rg_value_bytes(call->args[0])) != NULL);
}

static RgValue *string_starts_with(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return rg_value_new_boolean(rg_slice_has_prefix(text_of(call), rg_value_bytes(call->args[0])));
}

static RgValue *string_ends_with(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  RgSlice text = text_of(call), end = rg_value_bytes(call->args[0]);
  return rg_value_new_boolean(text.len >= end.len && rg_slice_equal(after(text, text.len - end.len), end));
}

/* Cuts the next field off @text. An unset @separator is any run of spaces; an empty one cuts after a character. */
static RgSlice take_field(RgSlice *text, RgSlice separator) {
  RgSlice field = *text;
  if (!rg_slice_is_set(separator)) {
    for (field.len = 0; field.len < text->len && !g_ascii_isspace(field.data[field.len]);)
      field.len++;
    *text = skip_spaces(after(*text, field.len));
    return field;
  }
  const guint8 *end = separator.len ? find(*text, separator) : text->data + rg_text_character_at(*text, 0).len;
  field.len = end ? (gsize)(end - field.data) : field.len;
  *text = after(*text, field.len + (end ? separator.len : 0));
  return field;
}

static RgValue *string_split(const RgInvocation *call, GError **error) {
  gboolean at_spaces = call->n_args == 0 || rg_slice_equal(rg_value_bytes(call->args[0]), rg_slice_of_text(" "));
  RgSlice separator = at_spaces ? rg_slice(NULL, 0) : rg_value_bytes(call->args[0]);
  RgSlice text = at_spaces ? skip_spaces(text_of(call)) : text_of(call);
  while (separator.len > 0 && text.len >= separator.len &&
         rg_slice_equal(after(text, text.len - separator.len), separator))
    text.len -= separator.len; /* Ruby drops empty fields at the end */
  g_autoptr(RgValue) fields = rg_value_new_array();
  while (text.len > 0) {
    g_autoptr(RgValue) field = rg_value_new_string(take_field(&text, separator));
    if (!rg_value_push(fields, field, error) || !rg_host_check(call->host, error))
      return NULL;
  }
  return g_steal_pointer(&fields);
}

static RgValue *string_replace(const RgInvocation *call, GError **error) {
  RgSlice text = text_of(call), old = rg_value_bytes(call->args[0]);
  if (old.len == 0)
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "the text to replace cannot be empty");
  GString *out = g_string_new(NULL);
  for (const guint8 *found; out->len <= RG_MAX_STRING_BYTES && (found = find(text, old));) {
    rg_string_append(out, rg_slice(text.data, (gsize)(found - text.data)));
    rg_string_append(out, rg_value_bytes(call->args[1]));
    text = after(text, (gsize)(found - text.data) + old.len);
    if (g_str_equal(call->name, "sub"))
      break;
  }
  rg_string_append(out, text);
  return rg_value_take_string(out, error);
}

static RgValue *string_to_i(const RgInvocation *call, GError **error) {
  gint64 base = call->n_args ? call->args[0]->integer : 10;
  if (base < 2 || base > 36)
    return rg_raise(error, RG_SCRIPT_ARGUMENT, "a base must be 2 to 36");
  errno = 0;
  gint64 number = g_ascii_strtoll(call->receiver->string->str, NULL, (guint)base);
  if (errno == ERANGE)
    return rg_raise(error, RG_SCRIPT_LIMIT, "the number does not fit an integer of 64 bits");
  return rg_value_new_integer(number);
}

static RgValue *string_to_f(const RgInvocation *call, G_GNUC_UNUSED GError **error) {
  return rg_value_new_float(g_ascii_strtod(call->receiver->string->str, NULL));
}

const RgScriptMethod rg_string_methods[] = {
    {"+", "s", string_add},
    {"*", "i", string_repeat},
    {"%", "v", string_format},
    {"[]", "v|i", string_slice},
    {"length", "", string_length},
    {"size", "", string_length},
    {"empty?", "", string_is_empty},
    {"reverse", "", string_reverse},
    {"rjust", "i|s", string_justify},
    {"ljust", "i|s", string_justify},
    {"upcase", "", string_change_case},
    {"downcase", "", string_change_case},
    {"strip", "", string_strip},
    {"include?", "s", string_includes},
    {"start_with?", "s", string_starts_with},
    {"end_with?", "s", string_ends_with},
    {"split", "|s", string_split},
    {"sub", "ss", string_replace},
    {"gsub", "ss", string_replace},
    {"to_i", "|i", string_to_i},
    {"to_f", "", string_to_f},
    {0},
};
