/* Values as Ruby prints them. */
#include <math.h>

#include "clients/cli/shell/language/rg-utf8-text.h"
#include "clients/cli/shell/language/rg-value.h"

enum { MAX_SHOWN_BYTES = 80 };

static void append_float(double real, GString *out) {
  if (!isfinite(real)) {
    g_string_append(out, isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity");
    return;
  }
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  int decimals = -1;
  do /* finds the fewest digits that read back the same */
    g_snprintf(text, sizeof text, "%.*e", ++decimals, real);
  while (g_ascii_strtod(text, NULL) != real);
  gboolean is_plain = real == 0 || (fabs(real) >= 1e-4 && fabs(real) < 1e16);
  if (is_plain)
    decimals -= (int)g_ascii_strtoll(strchr(text, 'e') + 1, NULL, 10);
  g_string_append_printf(out, is_plain ? "%.*f" : "%.*e", MAX(decimals, 1), real);
}

static void append_quoted(RgSlice text, gsize limit, GString *out) {
  static const char specials[] = "\"\\\n\t\r\033", letters[] = "\"\\ntre";
  g_string_append_c(out, '"');
  for (gsize i = 0; i < text.len && out->len <= limit;) {
    RgSlice character = rg_text_character_at(text, i);
    const char *special = memchr(specials, text.data[i], sizeof specials - 1);
    if (special)
      g_string_append_c(g_string_append_c(out, '\\'), letters[special - specials]);
    else
      rg_text_append_readable(character, out);
    i += character.len;
  }
  g_string_append_c(out, '"');
}

static void append_inspected(const RgValue *self, gsize limit, GString *out);

static void append_items(const RgValue *self, gsize limit, GString *out) {
  gboolean is_hash = self->type == RG_VALUE_HASH;
  g_string_append_c(out, is_hash ? '{' : '[');
  for (guint i = 0; i < self->items->len && out->len <= limit; i++) {
    if (i > 0)
      g_string_append(out, is_hash && i % 2 == 1 ? "=>" : ", ");
    append_inspected(rg_value_at(self, i), limit, out);
  }
  g_string_append_c(out, is_hash ? '}' : ']');
}

static void append_inspected(const RgValue *self, gsize limit, GString *out) {
  switch (self->type) {
    case RG_VALUE_NIL:
      g_string_append(out, "nil");
      break;
    case RG_VALUE_BOOLEAN:
      g_string_append(out, self->boolean ? "true" : "false");
      break;
    case RG_VALUE_INTEGER:
      g_string_append_printf(out, "%" G_GINT64_FORMAT, self->integer);
      break;
    case RG_VALUE_FLOAT:
      append_float(self->real, out);
      break;
    case RG_VALUE_STRING:
      append_quoted(rg_value_bytes(self), limit, out);
      break;
    case RG_VALUE_OBJECT:
      g_string_append(out, self->object.label);
      break;
    default:
      append_items(self, limit, out);
  }
}

void rg_value_append_inspected(const RgValue *self, GString *out) {
  append_inspected(self, RG_MAX_STRING_BYTES, out);
}

void rg_value_append_text(const RgValue *self, GString *out) {
  if (self->type == RG_VALUE_NIL || out->len > RG_MAX_STRING_BYTES)
    return;
  if (self->type == RG_VALUE_STRING)
    rg_string_append(out, rg_value_bytes(self));
  else
    rg_value_append_inspected(self, out);
}

char *rg_value_show(const RgValue *self) {
  GString *out = g_string_new(NULL);
  append_inspected(self, MAX_SHOWN_BYTES, out);
  if (out->len > MAX_SHOWN_BYTES + 1)
    g_string_append(out, "...");
  return g_string_free(out, FALSE);
}
