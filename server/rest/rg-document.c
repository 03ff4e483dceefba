#include "server/rest/rg-document.h"

enum { BYTES_PER_VALUE = 256, MAX_SETTINGS = 1000 };

gboolean rg_document_charge(RgExchange *exchange, gsize n_values, gsize other_bytes) {
  gsize max_values = rg_budget_limit_bytes(exchange->call->budget) / BYTES_PER_VALUE;
  if (n_values > max_values)
    return rg_exchange_fail(
        exchange, 413, "The body, or one row of it, has more than the %zu values that --memory allows", max_values);
  exchange->parser_bytes = n_values * BYTES_PER_VALUE + other_bytes;
  return rg_exchange_charge(exchange);
}

json_t *rg_document_read(RgExchange *exchange, const RgDocumentType *type, RgItemSink *items) {
  /* The starbase client sends an empty JSON string when it has no options. */
  if (exchange->request->body.len == 0 || rg_slice_is(exchange->request->body, "\"\""))
    return json_object();
  if (!rg_exchange_check_body(exchange, RG_CELL_FORMATS))
    return NULL;
  RgSlice body = rg_exchange_body(exchange);
  if (!rg_exchange_ok(exchange))
    return NULL;
  if (exchange->body_format == RG_JSON)
    return rg_document_from_json(exchange, body, "The body", items);
  if (exchange->body_format == RG_XML)
    return rg_document_from_xml(exchange, body, type->xml_root, items);
  return rg_document_from_protobuf(exchange, body, type->message, items);
}

gsize rg_document_count(const json_t *list) {
  return json_is_array(list) ? json_array_size(list) : list != NULL && !json_is_null(list);
}

json_t *rg_document_item(json_t *list, gsize index) {
  return json_is_array(list) ? json_array_get(list, index) : list;
}

gboolean rg_document_check_object(RgExchange *exchange, json_t *value, const char *what, const char *const *known) {
  if (!json_is_object(value))
    return rg_exchange_fail(exchange, 400, "%s must be an object", what);
  const char *field;
  json_t *ignored;
  json_object_foreach(value, field, ignored) {
    if (known != NULL && exchange->body_format == RG_JSON && !g_strv_contains(known, field)) {
      g_autofree char *names = g_strjoinv(", ", (char **)known);
      return rg_exchange_fail(exchange, 400, "%s has no field '%s'; its fields are %s", what,
                              rg_exchange_show(exchange, rg_slice_of_text(field)), names);
    }
  }
  return rg_exchange_ok(exchange);
}

RgSlice rg_document_text(RgExchange *exchange, json_t *value, const char *what) {
  if (exchange->body_format == RG_XML && json_array_size(value) == 1)
    value = json_array_get(value, 0);
  if (exchange->body_format == RG_XML && json_is_object(value))
    return json_object_get(value, "$") ? rg_slice_of_json(json_object_get(value, "$")) : rg_slice_of_text("");
  if (value == NULL || json_is_null(value))
    return (RgSlice){0};
  if (json_is_string(value))
    return rg_slice_of_json(value);
  if (json_is_object(value) || json_is_array(value)) {
    rg_exchange_fail(exchange, 400, "%s must be one string or number", what);
    return (RgSlice){0};
  }
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  if (json_is_integer(value))
    g_snprintf(digits, sizeof digits, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
  else if (json_is_real(value))
    g_ascii_dtostr(digits, sizeof digits, json_real_value(value));
  else
    g_strlcpy(digits, json_is_true(value) ? "true" : "false", sizeof digits);
  return rg_arena_copy(&exchange->arena, rg_slice_of_text(digits));
}

static RgSlice bytes_of_array(RgExchange *exchange, const json_t *array, const char *what) {
  guint8 *bytes = rg_arena_alloc(&exchange->arena, json_array_size(array));
  for (gsize i = 0; i < json_array_size(array); i++) {
    const json_t *item = json_array_get(array, i);
    if (!json_is_integer(item) || json_integer_value(item) < G_MININT8 || json_integer_value(item) > G_MAXUINT8)
      rg_exchange_fail(exchange, 400, "%s must be a string in base64, or a list of bytes", what);
    bytes[i] = (guint8)json_integer_value(item);
  }
  return rg_slice(bytes, json_array_size(array));
}

RgSlice rg_document_bytes(RgExchange *exchange, json_t *value, const char *what) {
  if (exchange->body_format == RG_JSON && json_is_array(value))
    return bytes_of_array(exchange, value, what);
  if (exchange->body_format != RG_PROTOBUF && (json_is_number(value) || json_is_boolean(value)))
    rg_exchange_fail(exchange, 400, "%s must be a string in base64", what);
  RgSlice text = rg_document_text(exchange, value, what);
  if (!rg_slice_is_set(text) || exchange->body_format == RG_PROTOBUF)
    return rg_arena_copy(&exchange->arena, text);
  return exchange->in_filter ? rg_exchange_unpadded_base64(exchange, text, what)
                             : rg_exchange_base64(exchange, text, what);
}

RgSlice rg_document_text_at(RgExchange *exchange, json_t *object, const char *field) {
  return rg_document_text(exchange, json_object_get(object, field), field);
}

RgSlice rg_document_bytes_at(RgExchange *exchange, json_t *object, const char *field) {
  return rg_document_bytes(exchange, json_object_get(object, field), field);
}

gint64 rg_document_number_at(RgExchange *exchange, json_t *object, const char *field, gint64 min, gint64 max,
                             gint64 fallback) {
  json_t *value = json_object_get(object, field);
  if (json_is_real(value) && json_real_value(value) >= (double)min && json_real_value(value) < (double)max)
    return (gint64)json_real_value(value);
  RgSlice text = rg_slice_trim(rg_document_text(exchange, value, field));
  return text.len > 0 ? rg_exchange_number(exchange, text, field, min, max) : fallback;
}

gboolean rg_document_flag_at(RgExchange *exchange, json_t *object, const char *field, gboolean fallback) {
  RgSlice text = rg_slice_trim(rg_document_text_at(exchange, object, field));
  if (rg_slice_is(text, "0") || rg_slice_is(text, "1"))
    return rg_slice_is(text, "1");
  return text.len > 0 ? rg_exchange_flag(exchange, text, field) : fallback;
}

gboolean rg_document_check_settings(RgExchange *exchange, gsize n_settings) {
  return n_settings <= MAX_SETTINGS ||
         rg_exchange_fail(exchange, 400, "The body has more than the limit of %d settings", MAX_SETTINGS);
}

void rg_document_read_settings(RgExchange *exchange, json_t *object, const char *const *skipped, RgSettings *settings) {
  rg_document_check_settings(exchange, json_object_size(object));
  const char *key;
  size_t key_len;
  json_t *value;
  json_object_keylen_foreach(object, key, key_len, value) {
    if (!rg_exchange_ok(exchange) || json_is_null(value) || (skipped != NULL && g_strv_contains(skipped, key)))
      continue;
    RgSlice name = rg_slice(key, key_len);
    RgSlice text = rg_document_text(exchange, value, rg_exchange_show(exchange, name));
    if (rg_slice_is_set(text))
      rg_settings_set(settings, name, text);
  }
}

/* Whether @text is UTF-8 with only characters that both JSON and XML allow. */
static gboolean is_clean(RgSlice text) {
  if (text.len > 0 && !g_utf8_validate_len((const char *)text.data, text.len, NULL))
    return FALSE;
  for (gsize i = 0; i < text.len; i += g_utf8_skip[text.data[i]]) {
    gunichar character = g_utf8_get_char((const char *)text.data + i);
    if ((character < ' ' && character != '\t' && character != '\n' && character != '\r') || (character | 1) == 0xFFFF)
      return FALSE;
  }
  return TRUE;
}

json_t *rg_document_new_text(const RgExchange *exchange, RgSlice text) {
  if (exchange->reply_format == RG_PROTOBUF || is_clean(text))
    return rg_slice_to_json(text);
  g_autoptr(GString) escaped = g_string_new(NULL);
  rg_slice_append_escaped(text, escaped);
  return json_string(escaped->str);
}

json_t *rg_document_new_bytes(const RgExchange *exchange, RgSlice bytes) {
  if (exchange->reply_format == RG_PROTOBUF)
    return rg_slice_to_json(bytes);
  g_autofree char *base64 = g_base64_encode(bytes.data, bytes.len);
  return json_string(base64);
}

void rg_document_add_settings(const RgExchange *exchange, json_t *object, const RgSettings *settings) {
  for (guint i = 0; i < rg_settings_count(settings); i++) {
    g_autoptr(json_t) key = rg_document_new_text(exchange, rg_settings_key_at(settings, i));
    if (json_object_get(object, json_string_value(key)) == NULL)
      json_object_set_new_nocheck(object, json_string_value(key),
                                  rg_document_new_text(exchange, rg_settings_value_at(settings, i)));
  }
}

void rg_document_describe_fields(json_t *object, GString *text) {
  const char *key;
  json_t *value;
  json_object_foreach(object, key, value) {
    if (json_is_string(value))
      g_string_append_printf(text, ", %s => '%s'", key, json_string_value(value));
  }
}

void rg_document_send(RgExchange *exchange, const RgDocumentType *type, json_t *document) {
  if (exchange->reply_format == RG_JSON) {
    g_autofree char *text = json_dumps(document, JSON_COMPACT);
    g_assert(text != NULL);
    rg_exchange_send(exchange, rg_slice_of_text(text));
  } else if (exchange->reply_format == RG_XML) {
    rg_document_send_xml(exchange, document, type->xml_root);
  } else {
    rg_document_send_protobuf(exchange, document, type->message);
  }
  json_decref(document);
}
