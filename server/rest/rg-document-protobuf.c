/* Converts between documents and protobuf messages, driven by the descriptors generated from rest.proto. */
#include "base/rg-protobuf.h"
#include "server/rest/rest.pb-c.h"
#include "server/rest/rg-document.h"

typedef ProtobufCFieldDescriptor Field;

static gsize item_size(const Field *field) {
  return field->type == PROTOBUF_C_TYPE_MESSAGE ? sizeof(ProtobufCMessage *) : sizeof(ProtobufCBinaryData);
}

static gboolean holds_pairs(const Field *field) {
  return field->descriptor == &rest__pair__descriptor;
}

static gboolean holds_attributes(const Field *field) {
  return g_str_equal(field->name, "attributes");
}

/* ---- Reading ---- */

typedef struct {
  RgExchange *exchange;
  RgItemSink *items; /* nullable */
  gsize n_values;
} Reader;

static json_t *read_message(Reader *self, const ProtobufCMessage *message);

static json_t *read_value(Reader *self, const Field *field, const void *member) {
  self->n_values++;
  switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
      return read_message(self, *(const ProtobufCMessage *const *)member);
    case PROTOBUF_C_TYPE_BYTES:
      return rg_slice_to_json(rg_slice_of_field(*(const ProtobufCBinaryData *)member));
    case PROTOBUF_C_TYPE_BOOL:
      return json_boolean(*(const protobuf_c_boolean *)member);
    case PROTOBUF_C_TYPE_INT32:
      return json_integer(*(const gint32 *)member);
    default:
      return json_integer(*(const gint64 *)member);
  }
}

/* Takes @item. */
static void add_item(Reader *self, const Field *field, json_t *item, json_t *list) {
  if (self->items == NULL || !g_str_equal(field->name, self->items->field)) {
    json_array_append_new(list, item);
    return;
  }
  self->items->take(self->items, item);
  json_decref(item);
  self->n_values = 0;
}

static void read_list(Reader *self, const ProtobufCMessage *message, const Field *field, json_t *object) {
  const guint8 *items = G_STRUCT_MEMBER(guint8 *, message, field->offset);
  gsize n_items = G_STRUCT_MEMBER(size_t, message, field->quantifier_offset);
  json_t *list = object;
  if (!holds_attributes(field)) {
    list = holds_pairs(field) ? json_object() : json_array();
    json_object_set_new_nocheck(object, field->name, list);
  }
  for (gsize i = 0;
       i < n_items && rg_exchange_ok(self->exchange) && rg_document_check_size(self->exchange, ++self->n_values); i++) {
    if (!holds_pairs(field)) {
      add_item(self, field, read_value(self, field, items + i * item_size(field)), list);
      continue;
    }
    const Rest__Pair *pair = ((const Rest__Pair *const *)items)[i];
    json_object_setn_new_nocheck(list, (const char *)rg_slice_of_field(pair->key).data, pair->key.len,
                                 rg_slice_to_json(rg_slice_of_field(pair->value)));
  }
}

static json_t *read_message(Reader *self, const ProtobufCMessage *message) {
  json_t *object = json_object();
  const ProtobufCMessageDescriptor *type = message->descriptor;
  for (const Field *field = type->fields; field < type->fields + type->n_fields; field++) {
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
      read_list(self, message, field, object);
    else if (G_STRUCT_MEMBER(protobuf_c_boolean, message, field->quantifier_offset))
      json_object_set_new_nocheck(object, g_str_equal(field->name, "text") ? "$" : field->name,
                                  read_value(self, field, G_STRUCT_MEMBER_P(message, field->offset)));
  }
  return object;
}

json_t *rg_document_from_protobuf(RgExchange *exchange, RgSlice bytes, const ProtobufCMessageDescriptor *type,
                                  RgItemSink *items) {
  g_auto(RgArena) arena = {0};
  gsize max_bytes = bytes.len + rg_budget_limit_bytes(exchange->call->budget);
  const void *message = rg_protobuf_unpack(type, bytes, "the body", &arena, max_bytes, &exchange->error);
  g_autoptr(json_t) document = message ? read_message(&(Reader){exchange, items, 0}, message) : NULL;
  return rg_exchange_ok(exchange) ? g_steal_pointer(&document) : NULL;
}

/* ---- Writing ---- */

static ProtobufCMessage *write_message(json_t *object, const ProtobufCMessageDescriptor *type, RgArena *arena);

/* Settings are stored as strings, even those whose protobuf field is a number. */
static gint64 integer_of(const json_t *value) {
  return json_is_string(value) ? g_ascii_strtoll(json_string_value(value), NULL, 10) : json_integer_value(value);
}

static void write_value(json_t *value, const Field *field, void *member, RgArena *arena) {
  switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
      *(ProtobufCMessage **)member = write_message(value, field->descriptor, arena);
      break;
    case PROTOBUF_C_TYPE_BYTES:
      *(ProtobufCBinaryData *)member = rg_slice_to_field(rg_slice_of_json(value));
      break;
    case PROTOBUF_C_TYPE_BOOL:
      *(protobuf_c_boolean *)member = rg_http_text_is(rg_slice_of_json(value), "true");
      break;
    case PROTOBUF_C_TYPE_DOUBLE:
      *(double *)member = json_number_value(value);
      break;
    case PROTOBUF_C_TYPE_INT32:
      *(gint32 *)member = (gint32)integer_of(value);
      break;
    default:
      *(gint64 *)member = integer_of(value);
  }
}

static void write_pairs(json_t *object, const Field *field, ProtobufCMessage *message, RgArena *arena) {
  Rest__Pair **pairs = rg_arena_new(arena, Rest__Pair *, json_object_size(object));
  gsize n_pairs = 0;
  const char *key;
  json_t *value;
  json_object_foreach(object, key, value) {
    if (!json_is_string(value) || (holds_attributes(field) && g_str_equal(key, "name")))
      continue;
    Rest__Pair *pair = pairs[n_pairs++] = rg_arena_new(arena, Rest__Pair, 1);
    rest__pair__init(pair);
    pair->key = rg_slice_to_field(rg_slice_of_text(key));
    pair->value = rg_slice_to_field(rg_slice_of_json(value));
  }
  G_STRUCT_MEMBER(Rest__Pair **, message, field->offset) = pairs;
  G_STRUCT_MEMBER(size_t, message, field->quantifier_offset) = n_pairs;
}

static void write_list(const json_t *list, const Field *field, ProtobufCMessage *message, RgArena *arena) {
  guint8 *items = rg_arena_alloc(arena, json_array_size(list) * item_size(field));
  for (gsize i = 0; i < json_array_size(list); i++)
    write_value(json_array_get(list, i), field, items + i * item_size(field), arena);
  G_STRUCT_MEMBER(guint8 *, message, field->offset) = items;
  G_STRUCT_MEMBER(size_t, message, field->quantifier_offset) = json_array_size(list);
}

static ProtobufCMessage *write_message(json_t *object, const ProtobufCMessageDescriptor *type, RgArena *arena) {
  ProtobufCMessage *message = rg_arena_alloc(arena, type->sizeof_message);
  protobuf_c_message_init(type, message);
  for (const Field *field = type->fields; field < type->fields + type->n_fields; field++) {
    json_t *value = holds_attributes(field) ? object : json_object_get(object, field->name);
    if (holds_pairs(field)) {
      write_pairs(value, field, message, arena);
    } else if (field->label == PROTOBUF_C_LABEL_REPEATED) {
      write_list(value, field, message, arena);
    } else if (value != NULL) {
      write_value(value, field, G_STRUCT_MEMBER_P(message, field->offset), arena);
      if (field->label == PROTOBUF_C_LABEL_OPTIONAL)
        G_STRUCT_MEMBER(protobuf_c_boolean, message, field->quantifier_offset) = TRUE;
    }
  }
  return message;
}

void rg_document_send_protobuf(RgExchange *exchange, json_t *document, const ProtobufCMessageDescriptor *type) {
  g_auto(RgArena) arena = {0};
  g_autoptr(GBytes) body = rg_protobuf_pack(write_message(document, type, &arena));
  rg_exchange_send(exchange, rg_slice_of_bytes(body));
}
