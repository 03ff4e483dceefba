/* Converts between documents and protobuf messages, driven by the descriptors generated from rest.proto. */
#include "base/rg-protobuf.h"
#include "server/rest/rest.pb-c.h"
#include "server/rest/rg-document.h"

typedef ProtobufCFieldDescriptor Field;

static gsize item_size(const Field *field) {
  return field->type == PROTOBUF_C_TYPE_MESSAGE ? sizeof(ProtobufCMessage *) : sizeof(ProtobufCBinaryData);
}

/* The fields that have another name in JSON, by their numbers. */
static const struct {
  const ProtobufCMessageDescriptor *type;
  const char *names[8];
} json_names[] = {
    {&rest__cell__descriptor, {[4] = "$"}},
    {&rest__cell_set__row__descriptor, {[2] = "Cell"}},
    {&rest__cell_set__descriptor, {[1] = "Row"}},
    {&rest__scanner__descriptor, {[3] = "column"}},
    {&rest__column_schema__descriptor, {[3] = "TTL", "VERSIONS", "COMPRESSION"}},
    {&rest__table_schema__descriptor, {[3] = "ColumnSchema", "IN_MEMORY", "READONLY"}},
    {&rest__table_info__descriptor, {[2] = "Region"}},
    {&rest__table_list__descriptor, {[1] = "table"}},
    {&rest__namespaces__descriptor, {[1] = "Namespace"}},
    {&rest__namespace_properties__descriptor, {[1] = "properties"}},
    {&rest__version__descriptor, {[1] = "REST", "JVM", "OS", "Server", "Jersey", "Version", "Revision"}},
    {&rest__storage_cluster_status__descriptor, {[1] = "LiveNodes", "DeadNodes"}},
    {&rest__storage_cluster_status__node__descriptor, {[6] = "Region"}},
};

static const char *json_name(const ProtobufCMessageDescriptor *type, const Field *field) {
  for (gsize i = 0; i < G_N_ELEMENTS(json_names) && field->id < G_N_ELEMENTS(json_names->names); i++) {
    if (json_names[i].type == type && json_names[i].names[field->id] != NULL)
      return json_names[i].names[field->id];
  }
  return field->name;
}

/* In JSON, attributes are fields of the enclosing object. */
static gboolean holds_attributes(const Field *field) {
  return field->descriptor == &rest__table_schema__attribute__descriptor ||
         field->descriptor == &rest__column_schema__attribute__descriptor;
}

/* A list of pairs stands for the fields of an object. */
static gboolean holds_pairs(const Field *field) {
  return holds_attributes(field) || field->descriptor == &rest__namespace_properties__property__descriptor;
}

enum { KEY, VALUE };

static ProtobufCBinaryData *part_of(ProtobufCMessage *pair, guint part) {
  return G_STRUCT_MEMBER_P(pair, pair->descriptor->fields[part].offset);
}

/* ---- Reading ---- */

typedef struct {
  RgExchange *exchange;
  RgItemSink *items; /* nullable */
  RgArena arena;     /* holds the unpacked message */
  gsize max_arena_bytes;
  gsize n_values;
  gsize text_bytes; /* copied into the tree */
} Reader;

static gboolean charge(Reader *self, gsize more_bytes) {
  return rg_document_charge(self->exchange, self->n_values, self->arena.bytes_taken + self->text_bytes + more_bytes);
}

static void *allocate(void *data, size_t size) {
  Reader *self = data;
  if (self->arena.bytes_taken + size > self->max_arena_bytes)
    rg_exchange_fail(self->exchange, 413, "The body has more values than --memory allows");
  return charge(self, size) ? rg_arena_alloc(&self->arena, size) : NULL;
}

static void leave_in_arena(void *data G_GNUC_UNUSED, void *piece G_GNUC_UNUSED) {}

static json_t *read_bytes(Reader *self, const ProtobufCBinaryData *bytes) {
  self->text_bytes += bytes->len;
  return charge(self, 0) ? rg_slice_to_json(rg_slice_of_field(*bytes)) : NULL;
}

static json_t *read_message(Reader *self, const ProtobufCMessage *message);

static json_t *read_value(Reader *self, const Field *field, const void *member) {
  self->n_values++;
  switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
      return read_message(self, *(const ProtobufCMessage *const *)member);
    case PROTOBUF_C_TYPE_BYTES:
      return read_bytes(self, member);
    case PROTOBUF_C_TYPE_BOOL:
      return json_boolean(*(const protobuf_c_boolean *)member);
    case PROTOBUF_C_TYPE_INT32:
      return json_integer(*(const gint32 *)member);
    default:
      return json_integer(*(const gint64 *)member);
  }
}

/* Takes @item. */
static void add_item(Reader *self, const char *name, json_t *item, json_t *list) {
  if (self->items == NULL || !g_str_equal(name, self->items->field)) {
    json_array_append_new(list, item);
    return;
  }
  self->items->take(self->items, item);
  json_decref(item);
  self->n_values = self->text_bytes = 0;
}

static void read_list(Reader *self, const ProtobufCMessage *message, const Field *field, json_t *object) {
  const guint8 *items = G_STRUCT_MEMBER(guint8 *, message, field->offset);
  gsize n_items = G_STRUCT_MEMBER(size_t, message, field->quantifier_offset);
  const char *name = json_name(message->descriptor, field);
  json_t *list = object;
  if (!holds_attributes(field)) {
    list = holds_pairs(field) ? json_object() : json_array();
    json_object_set_new_nocheck(object, name, list);
  }
  for (gsize i = 0; i < n_items && charge(self, 0); i++) {
    self->n_values++;
    if (!holds_pairs(field)) {
      add_item(self, name, read_value(self, field, items + i * item_size(field)), list);
      continue;
    }
    ProtobufCMessage *pair = ((ProtobufCMessage *const *)items)[i];
    RgSlice key = rg_slice_of_field(*part_of(pair, KEY));
    self->text_bytes += key.len;
    json_object_setn_new_nocheck(list, (const char *)key.data, key.len, read_bytes(self, part_of(pair, VALUE)));
  }
}

static json_t *read_message(Reader *self, const ProtobufCMessage *message) {
  json_t *object = json_object();
  const ProtobufCMessageDescriptor *type = message->descriptor;
  for (const Field *field = type->fields; field < type->fields + type->n_fields; field++) {
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
      read_list(self, message, field, object);
    else if (G_STRUCT_MEMBER(protobuf_c_boolean, message, field->quantifier_offset))
      json_object_set_new_nocheck(object, json_name(type, field),
                                  read_value(self, field, G_STRUCT_MEMBER_P(message, field->offset)));
  }
  return object;
}

json_t *rg_document_from_protobuf(RgExchange *exchange, RgSlice bytes, const ProtobufCMessageDescriptor *type,
                                  RgItemSink *items) {
  Reader self = {exchange, items, .max_arena_bytes = bytes.len + rg_budget_limit_bytes(exchange->call->budget)};
  ProtobufCAllocator allocator = {allocate, leave_in_arena, &self};
  const ProtobufCMessage *message = protobuf_c_message_unpack(type, &allocator, bytes.len, bytes.data);
  if (message == NULL)
    rg_exchange_fail(exchange, 400, "The protobuf message of the body is malformed, or lacks a required field");
  g_autoptr(json_t) document = message ? read_message(&self, message) : NULL;
  rg_arena_clear(&self.arena);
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

static ProtobufCMessage *new_message(const ProtobufCMessageDescriptor *type, RgArena *arena) {
  ProtobufCMessage *message = rg_arena_alloc(arena, type->sizeof_message);
  protobuf_c_message_init(type, message);
  return message;
}

static void write_pairs(json_t *object, const Field *field, ProtobufCMessage *message, RgArena *arena) {
  ProtobufCMessage **pairs = rg_arena_new(arena, ProtobufCMessage *, json_object_size(object));
  gsize n_pairs = 0;
  const char *key;
  json_t *value;
  json_object_foreach(object, key, value) {
    if (!json_is_string(value) || (holds_attributes(field) && g_str_equal(key, "name")))
      continue;
    ProtobufCMessage *pair = pairs[n_pairs++] = new_message(field->descriptor, arena);
    *part_of(pair, KEY) = rg_slice_to_field(rg_slice_of_text(key));
    *part_of(pair, VALUE) = rg_slice_to_field(rg_slice_of_json(value));
  }
  G_STRUCT_MEMBER(ProtobufCMessage **, message, field->offset) = pairs;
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
  ProtobufCMessage *message = new_message(type, arena);
  for (const Field *field = type->fields; field < type->fields + type->n_fields; field++) {
    json_t *value = holds_attributes(field) ? object : json_object_get(object, json_name(type, field));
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
