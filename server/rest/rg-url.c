/* Parses path segments and query parameters, and the numbers, flags and base64 that also occur in bodies. */
#include <stdlib.h>

#include "base/rg-base64.h"
#include "server/rest/rg-exchange.h"
#include "store/filter/rg-filter.h"

static RgSlice unescape(RgExchange *self, RgSlice text, guint8 plus) {
  guint8 *bytes = rg_arena_alloc(&self->arena, text.len);
  gsize len = 0;
  for (gsize i = 0; i < text.len; i++) {
    const char *at = (const char *)text.data + i;
    if (at[0] == '%' && i + 2 < text.len && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2])) {
      bytes[len++] = (guint8)(g_ascii_xdigit_value(at[1]) << 4 | g_ascii_xdigit_value(at[2]));
      i += 2;
    } else {
      bytes[len++] = at[0] == '+' ? plus : text.data[i];
    }
  }
  return rg_slice(bytes, len);
}

RgSlice rg_exchange_unescape(RgExchange *self, RgSlice text) {
  return unescape(self, text, ' ');
}

static RgSlice decode_base64(RgExchange *self, RgSlice text, RgSlice given, const char *what) {
  RgSlice bytes = rg_base64_decode(text, &self->arena);
  if (rg_slice_is_set(bytes))
    return bytes;
  rg_exchange_refuse(self, what, "base64", given);
  return rg_slice_of_text("");
}

RgSlice rg_exchange_base64(RgExchange *self, RgSlice text, const char *what) {
  return decode_base64(self, text, text, what);
}

/* Returns: (transfer none): a copy of @text, padded to a multiple of four. With @is_url, in the standard alphabet. */
static RgSlice to_standard_base64(RgExchange *self, RgSlice text, gboolean is_url) {
  gsize len = (text.len + 3) / 4 * 4;
  guint8 *copy = rg_arena_alloc(&self->arena, len);
  for (gsize i = 0; i < len; i++) {
    guint8 byte = i < text.len ? text.data[i] : '=';
    copy[i] = is_url && byte == '-' ? '+' : is_url && byte == '_' ? '/' : byte;
  }
  return rg_slice(copy, len);
}

RgSlice rg_exchange_unpadded_base64(RgExchange *self, RgSlice text, const char *what) {
  return decode_base64(self, to_standard_base64(self, text, FALSE), text, what);
}

/* The two alphabets cannot be confused, so a URL may use either. */
static RgSlice url_base64(RgExchange *self, RgSlice escaped, const char *what) {
  RgSlice text = unescape(self, escaped, '+');
  return decode_base64(self, to_standard_base64(self, text, TRUE), text, what);
}

gboolean rg_exchange_asks_for_base64_keys(RgExchange *self) {
  static const char *const names[] = {"b64", "base64", "b64url", "base64url", "b64basic", "base64basic"};
  RgSlice encoding = rg_http_request_header(self->request, "Encoding");
  if (encoding.len == 0)
    encoding = rg_exchange_parameter(self, "e");
  if (encoding.len == 0 || rg_http_text_is(encoding, "url"))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
    if (rg_http_text_is(encoding, names[i]))
      return TRUE;
  }
  return rg_exchange_refuse(self, "The encoding of keys", "b64 or base64", encoding);
}

RgSlice rg_exchange_key(RgExchange *self, RgSlice text) {
  return self->base64_keys ? url_base64(self, text, "With this encoding, each key and column")
                           : rg_exchange_unescape(self, text);
}

RgColumn rg_exchange_column(RgExchange *self, RgSlice text) {
  RgColumn plain = rg_column_parse(rg_exchange_unescape(self, text));
  return !self->base64_keys || rg_slice_is_set(plain.qualifier) ? plain : rg_column_parse(rg_exchange_key(self, text));
}

gint64 rg_exchange_number(RgExchange *self, RgSlice text, const char *what, gint64 min, gint64 max) {
  char digits[32] = "";
  if (text.len > 0 && text.len < sizeof digits)
    memcpy(digits, text.data, text.len);
  gint64 number;
  if (strlen(digits) == text.len && g_ascii_string_to_signed(digits, 10, min, max, &number, NULL))
    return number;
  g_autofree char *wanted = g_strdup_printf("a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, min, max);
  rg_exchange_refuse(self, what, wanted, text);
  return min;
}

gboolean rg_exchange_flag(RgExchange *self, RgSlice text, const char *what) {
  if (rg_http_text_is(text, "false"))
    return FALSE;
  return rg_http_text_is(text, "true") || rg_exchange_refuse(self, what, "true or false", text);
}

RgSlice rg_query_string_next(RgSlice *query, const char *name) {
  while (query->len > 0) {
    RgSlice value = rg_slice_cut(query, '&');
    if (rg_slice_is(rg_slice_cut(&value, '='), name))
      return rg_slice_is_set(value) ? value : rg_slice_of_text("");
  }
  return (RgSlice){0};
}

RgSlice rg_exchange_parameter(const RgExchange *self, const char *name) {
  RgSlice query = self->request->query;
  return rg_query_string_next(&query, name);
}

gint64 rg_exchange_number_parameter(RgExchange *self, const char *name, gint64 min, gint64 max, gint64 fallback) {
  RgSlice text = rg_exchange_parameter(self, name);
  return text.len > 0 ? rg_exchange_number(self, text, name, min, max) : fallback;
}

gboolean rg_exchange_flag_parameter(RgExchange *self, const char *name) {
  RgSlice text = rg_exchange_parameter(self, name);
  return text.len > 0 && rg_exchange_flag(self, text, name);
}

static int compare_columns(const void *a, const void *b) {
  const RgColumn *left = a;
  const RgColumn *right = b;
  int order = rg_slice_compare(left->family, right->family);
  if (order == 0)
    order = rg_slice_is_set(left->qualifier) - rg_slice_is_set(right->qualifier);
  return order ? order : rg_slice_compare(left->qualifier, right->qualifier);
}

void rg_exchange_columns(RgExchange *self, RgSlice list, RgQuery *query) {
  if (list.len == 0)
    return;
  RgColumn *columns = rg_arena_new(&self->arena, RgColumn, query->n_columns + list.len / 2 + 1);
  guint n_columns = 0;
  for (; n_columns < query->n_columns; n_columns++)
    columns[n_columns] = query->columns[n_columns];
  while (list.len > 0) {
    RgSlice text = rg_slice_cut(&list, ',');
    if (text.len > 0)
      columns[n_columns++] = rg_exchange_column(self, text);
  }
  /* HBase sorts them, so that both `f,f:q` and `f:q,f` select f:q. */
  qsort(columns, n_columns, sizeof *columns, compare_columns);
  query->columns = columns;
  query->n_columns = n_columns;
}

void rg_exchange_time_range(RgExchange *self, RgSlice text, RgQuery *query) {
  if (text.len == 0)
    return;
  RgSlice end = rg_exchange_unescape(self, text);
  if (memchr(end.data, ',', end.len) != NULL)
    query->time.min = rg_exchange_number(self, rg_slice_cut(&end, ','), "A time", 0, G_MAXINT64);
  query->time.max = rg_exchange_number(self, end, "A time", 0, G_MAXINT64);
}

RgFilter *rg_exchange_filter_parameter(RgExchange *self) {
  RgSlice encoded = rg_exchange_parameter(self, "filter_b64");
  RgSlice text = encoded.len > 0 ? url_base64(self, encoded, "filter_b64")
                                 : rg_exchange_unescape(self, rg_exchange_parameter(self, "filter"));
  return text.len > 0 && rg_exchange_ok(self) ? rg_filter_parse_text(text, &self->error) : NULL;
}
