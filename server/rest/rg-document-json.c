/* Parses JSON bodies with Jansson. The outer list of a CellSet is parsed here, so that rows are handled one at a
 * time. */
#include "server/rest/rg-document.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { READ_BYTES = 256 };

typedef struct {
  RgExchange *exchange;
  const char *what;
  RgSlice text;
  gsize at;
  gsize value_start;
  gsize n_values; /* estimated by counting commas and opening brackets, which base64 never contains */
} Reader;

static size_t read_input(void *buffer, size_t room, void *data) {
  Reader *self = data;
  const guint8 *bytes = self->text.data + self->at;
  gsize len = MIN(room, READ_BYTES);
  len = MIN(len, self->text.len - self->at);
  for (gsize i = 0; i < len; i++)
    self->n_values += (bytes[i] == ',') + (bytes[i] == '[') + (bytes[i] == '{');
  memcpy(buffer, bytes, len);
  self->at += len;
  /* Jansson holds a string twice: as it was read, and decoded. */
  return rg_document_charge(self->exchange, self->n_values, 2 * (self->at - self->value_start)) ? len : (size_t)-1;
}

static void fail(Reader *self, const char *problem) {
  rg_exchange_fail(self->exchange, 400, "%s is not valid JSON in UTF-8: %s (at byte %zu)", self->what,
                   rg_exchange_show(self->exchange, rg_slice_of_text(problem)), self->at);
}

static json_t *parse_value(Reader *self, size_t flags) {
  self->value_start = self->at;
  json_error_t problem;
  self->n_values = 0;
  json_t *value = json_load_callback(read_input, self, flags | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
  self->at = self->value_start + (gsize)problem.position;
  if (value == NULL)
    fail(self, problem.text);
  return value;
}

static void skip_spaces(Reader *self) {
  while (self->at < self->text.len && g_ascii_isspace(self->text.data[self->at]))
    self->at++;
}

static gboolean accept(Reader *self, const char *token) {
  skip_spaces(self);
  if (!rg_slice_has_prefix(rg_slice(self->text.data + self->at, self->text.len - self->at), rg_slice_of_text(token)))
    return FALSE;
  self->at += strlen(token);
  return TRUE;
}

/* Reads what follows `{"field":[`, which must be items and then the end of the list and of the object. */
static void parse_items(Reader *self, RgItemSink *items) {
  if (!accept(self, "]")) {
    do {
      g_autoptr(json_t) item = parse_value(self, JSON_DISABLE_EOF_CHECK);
      if (item != NULL)
        items->take(items, item);
    } while (rg_exchange_ok(self->exchange) && accept(self, ","));
    if (!accept(self, "]"))
      fail(self, "',' or ']' expected");
  }
  if (!accept(self, "}"))
    fail(self, "'}' expected, as the list is the only field");
  skip_spaces(self);
  if (self->at < self->text.len)
    fail(self, "end of text expected");
}

static gboolean accept_list_start(Reader *self, const char *field) {
  g_autofree char *key = g_strconcat("\"", field, "\"", NULL);
  gsize start = self->at;
  if (accept(self, "{") && accept(self, key) && accept(self, ":") && accept(self, "["))
    return TRUE;
  self->at = start;
  return FALSE;
}

json_t *rg_document_from_json(RgExchange *exchange, RgSlice text, const char *what, RgItemSink *items) {
  Reader self = {.exchange = exchange, .what = what, .text = text};
  accept(&self, BYTE_ORDER_MARK);
  g_autoptr(json_t) document = NULL;
  if (items != NULL && accept_list_start(&self, items->field)) {
    parse_items(&self, items);
    document = json_pack("{s[]}", items->field);
  } else {
    document = parse_value(&self, 0);
  }
  if (!json_is_object(document))
    rg_exchange_fail(exchange, 400, "%s must be a JSON object", what);
  return rg_exchange_ok(exchange) ? g_steal_pointer(&document) : NULL;
}
